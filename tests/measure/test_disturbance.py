"""A busy host is noticed, and a disturbed time backs no ratio."""

import shutil
import time
from pathlib import Path

import psutil
import pytest
from batch import due, measured
from other_work import every_core_busy, needs_accounts, running

import cipherbench_kit
from cipherbench.host import machine
from cipherbench.measure import disturbance, runner
from cipherbench.measure.job import make_job
from cipherbench.records import Cell
from cipherbench.store import Store

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def watching(monkeypatch):
    monkeypatch.delenv(disturbance.IGNORE)
    monkeypatch.setattr(runner, "_QUIET_WAIT_S", 0)


@pytest.fixture
def busy():
    with every_core_busy():
        yield


@pytest.fixture
def scripted(monkeypatch):
    """The other work that each attempt meets, in cores. The host is quiet between attempts."""
    loads, find = [], disturbance.find
    monkeypatch.setattr(disturbance, "find", lambda r, _, cards: find(r, loads.pop(0), cards))
    monkeypatch.setattr(disturbance, "other_cores_now", lambda: 0)
    monkeypatch.setattr(disturbance, "WIDEST_INTERVAL", 1e9)
    return loads


@needs_accounts
def test_other_work_on_every_core_leaves_a_time_but_no_speedup(cli, busy, rows):
    ran = cli("compare cpu cpu:fuse=false --params toy")
    assert ran.code == 0
    for row in rows("comparisons/*/*.csv"):
        assert (bool(row["Time (us)"]), row["Speedup"]) == (True, "")
        assert "disturbed: other work kept" in row["Notes"]


@needs_accounts
def test_a_program_without_the_kit_is_watched_by_the_harness(cli, busy):
    shutil.copytree(ROOT / "src/cipherbench/variants/templates/program", "plugins/own")
    assert (
        "other work kept" in cli("run ntt --variant own --params toy --json").record["disturbance"]
    )


@needs_accounts
def test_a_sessions_own_work_is_not_other_work():
    code = "import os; os.setsid(); print(flush=True)\nwhile True: pass"
    with running(code, 1) as (process,):
        spinner = psutil.Process(process.pid)
        own, other = (cipherbench_kit.HostLoad(s, machine.CPUS) for s in (spinner.pid, None))
        before, start = sum(spinner.cpu_times()[:2]), time.monotonic()
        time.sleep(1)
        used = (sum(spinner.cpu_times()[:2]) - before) / (time.monotonic() - start)
        assert other.other_cores() - own.other_cores() == pytest.approx(used, abs=0.15)


@pytest.mark.parametrize(
    ("loads", "is_disturbed"), [([0], False), ([999, 999, 0], False), ([999] * 3, True)]
)
def test_a_disturbed_cell_is_tried_again_up_to_three_times(mock, scripted, loads, is_disturbed):
    scripted += loads
    record = runner.measure(make_job("hadd", "toy", "mock")).record
    assert (record.ok, bool(record.disturbance), scripted) == (True, is_disturbed, [])


def test_an_interval_that_does_not_converge_is_a_disturbance(mock, monkeypatch):
    monkeypatch.setattr(disturbance, "allowed_cores", lambda threads: 1e9)
    record = runner.measure(make_job("hadd", "toy", "mock", {"fault": "wide"})).record
    assert record.disturbance == "the interval did not converge, and spans ±50%"


@pytest.mark.parametrize(("fault", "is_disturbed"), [("cold", False), ("spike", True)])
def test_only_the_first_sample_may_be_slow(mock, monkeypatch, fault, is_disturbed):
    monkeypatch.setattr(disturbance, "allowed_cores", lambda threads: 1e9)
    record = runner.measure(make_job("hadd", "toy", "mock", {"fault": fault})).record
    assert (bool(record.disturbance), record.interval_s[1]) == (is_disturbed, 9e-3)


def test_a_sweep_withholds_it_from_exhibits_and_measures_it_again(cli, mock, scripted, rows):
    Path("plugins/study").mkdir(parents=True)
    study = "{title: Study, workloads: [hadd], params: [toy], variants: [cpu, mock]}"
    Path("plugins/study/exhibit.yaml").write_text(study)
    store = Store(Path(), "here")
    cells = [Cell(workload="hadd", params="toy", variant=name) for name in ("cpu", "mock")]
    scripted += [0, 999, 999, 999]
    assert [bool(record.disturbance) for record in measured(store, cells)] == [False, True]
    assert cli("report --platform here").code == 0
    assert "disturbed" in rows("paper_tables/here/measurements.csv")[1]["cautions"]
    _, withheld = rows("paper_tables/here/study.csv")
    assert "withheld: disturbed" in withheld.values()
    assert not any(text[:1].isdigit() for text in withheld.values())
    assert due(store, cells) == {cells[1]: "its time was disturbed"}
    scripted += [0]
    measured(store, cells)
    assert due(store, cells) == {}


def test_a_run_says_how_many_times_were_disturbed(cli, mock):
    Path("plugins/study").mkdir(parents=True)
    keys = "title: Study, workloads: [hadd], params: [toy], variants: [mock], vary: {fault: [wide]}"
    Path("plugins/study/exhibit.yaml").write_text(f"{{{keys}}}")
    assert "1 of the times were disturbed" in cli("reproduce study --no-draw").out


@pytest.mark.parametrize(
    ("cpus", "threads", "allowed"), [(2, 2, 0.3), (2, 1, 0.5), (16, 16, 1.6), (16, 1, 7.5)]
)
def test_how_much_other_work_is_allowed(monkeypatch, cpus, threads, allowed):
    monkeypatch.setattr(machine, "CPUS", set(range(cpus)))
    assert disturbance.allowed_cores(threads) == pytest.approx(allowed)


@pytest.mark.parametrize(("other_cores", "policy"), [(0, None), (999, "passive")])
def test_idle_threads_are_put_to_sleep_only_beside_other_work(
    cli, monkeypatch, other_cores, policy
):
    monkeypatch.setattr(disturbance, "other_cores_now", lambda: other_cores)
    monkeypatch.setattr(disturbance, "find", lambda *_: "")
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    program = Path(shutil.copytree(ROOT / "tests/mock/mock", "plugins/idle"), "mock.py")
    check = f"import os; assert os.environ.get('OMP_WAIT_POLICY') == {policy!r}\n"
    program.write_text(check + program.read_text())
    ran = cli("run hadd --variant idle --params toy")
    assert ran.code == 0, ran.err


def test_idle_threads_go_to_sleep(cli, monkeypatch):
    monkeypatch.setenv(disturbance.IGNORE, "1")
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    shutil.copytree(ROOT / "tests/mock/mock", "plugins/idle")
    idles = (
        "import time, cipherbench\n"
        "e = cipherbench.evaluator('toy', threads=2); e.encrypt([1]); start = time.process_time()\n"
        "time.sleep(0.5); assert time.process_time() - start < 0.05\n"
    )
    program = Path("plugins/idle/mock.py")
    program.write_text(idles + program.read_text())
    ran = cli("run hadd --variant idle --params toy")
    assert ran.code == 0, ran.err


@pytest.mark.gpu
@pytest.mark.skipif(not machine.gpu(), reason="needs an NVIDIA GPU")
def test_another_process_on_the_card_is_a_disturbance(cli, monkeypatch):
    monkeypatch.setattr(disturbance, "allowed_cores", lambda threads: 1e9)
    code = (
        "import cipherbench; e = cipherbench.evaluator('gme-48', 'tuned'); x = e.encrypt([1])\n"
        "e.multiply(x, x); print(flush=True)\nwhile True: e.multiply(x, x)"
    )
    line = "run hmult --variant tuned --params gme-48 --json"
    with running(code, 1):
        assert cli(line).record["disturbance"] == "another process was using the GPU"
