import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from cipherbench.exhibits import EXHIBITS
from cipherbench.host import machine
from cipherbench.measure.lock import exclusive
from cipherbench.records import Cell
from cipherbench.store import Store, current
from cipherbench.variants import SEARCH_PATH
from cipherbench.workflow import sweep

SWEEP = """
import sys
from pathlib import Path
from cipherbench.workflow import sweep
from cipherbench.records import Cell
from cipherbench.store import Store

store = Store(Path(sys.argv[1]), "here")
names = {"workload": "hadd", "params": "toy", "variant": "mock"}
cells = [Cell(**names, options={"fault": fault}) for fault in sys.argv[2:]]
sweep.run_plan(store, sweep.make_plan(store, cells, "quick"), print)
"""


def cells(*faults):
    return [
        Cell(workload="hadd", params="toy", variant="mock", options={"fault": f}) for f in faults
    ]


def run(store, wanted, scale="quick", refresh=False, **limits):
    said = []
    plan = sweep.make_plan(store, wanted, scale, refresh)
    return plan, sweep.run_plan(store, plan, said.append, **limits), "\n".join(said)


def start(store, *faults, **keys):
    return subprocess.Popen([sys.executable, "-c", SWEEP, store.root, *faults], text=True, **keys)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def store(tmp_path, mock):
    return Store(tmp_path, "here")


@pytest.fixture
def own_mock(store, tmp_path, monkeypatch):
    """The folder of a copy of the mock, which takes its place and may be edited."""
    shutil.copytree(Path(__file__).parent / "mock", tmp_path / "mine")
    monkeypatch.setenv(SEARCH_PATH, str(tmp_path / "mine"))
    return tmp_path / "mine/mock"


@pytest.fixture
def pausing(own_mock, tmp_path, monkeypatch):
    """Lets the mock's cells set up together. Gives the file in which they note their progress."""
    manifest = own_mock / "variant.yaml"
    manifest.write_text(manifest.read_text().replace("program:", "program:\n  pauses: true"))
    monkeypatch.setenv("MOCK_EVENTS", str(tmp_path / "events"))
    monkeypatch.setattr(machine, "threads", lambda: 8)
    return tmp_path / "events"


def test_cells_that_set_up_together_are_timed_one_by_one_when_all_are_ready(store, pausing):
    _, records, _ = run(store, cells("slow_set_up", "a", "b"))
    events = pausing.read_text().splitlines()
    assert sorted(events[:3]) == ["ready a", "ready b", "ready slow_set_up"]
    assert events[3:] == ["timed slow_set_up", "timed a", "timed b"]
    assert all(record.ok for record in records)


def test_cells_set_up_alone_where_memory_fits_only_one(store, pausing, monkeypatch):
    monkeypatch.setattr(machine, "free_memory_bytes", lambda: 1.5e9)
    run(store, cells("a", "b"))
    assert pausing.read_text().splitlines() == ["ready a", "timed a", "ready b", "timed b"]


@pytest.mark.parametrize(("fault", "done"), [("hang", []), ("late_hang", ["a"])])
def test_the_budget_ends_paused_programs(store, pausing, fault, done):
    before = set(psutil.Process().children())
    _, records, _ = run(store, cells("a", fault, "b"), budget_s=5)
    assert [record.cell for record in records] == list(current(store.records())) == cells(*done)
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize("together", [False, True])
def test_a_fault_costs_one_cell_and_the_next_run_retries_only_it(store, request, together):
    if together:
        request.getfixturevalue("pausing")
    wanted = cells("a", "crash", "hang", "memory", "last_slot", "b")
    _, records, said = run(store, wanted, timeout_s=4)
    statuses = ["ok", "crashed", "timeout", "out_of_memory", "wrong_result", "ok"]
    assert [record.status for record in records] == statuses
    assert "hadd toy mock fault=hang: timeout" in said
    assert [sweep.exit_code(records[:n], may_skip=True) for n in (1, 2, 6)] == [0, 4, 3]
    assert [job.cell for job in sweep.make_plan(store, wanted, "quick").jobs] == wanted[1:-1]


def test_a_killed_sweep_leaves_no_program_running_and_resumes(store, tmp_path):
    note = tmp_path / "pid"
    process = start(store, "a", "hang", env=os.environ | {"MOCK_PID_FILE": str(note)})
    wait_for(lambda: note.exists() and note.read_text())
    program = psutil.Process(int(note.read_text()))
    process.kill()
    process.wait()
    wait_for(lambda: not program.is_running() or program.status() == psutil.STATUS_ZOMBIE)
    plan, records, _ = run(store, cells("a", "b"))
    assert (plan.done, [record.cell for record in records]) == (cells("a"), cells("b"))


def test_the_budget_stops_a_cell_without_blaming_it(store):
    _, records, said = run(store, cells("a", "hang", "b"), budget_s=5)
    assert [record.cell for record in records] == list(current(store.records())) == cells("a")
    assert "2 cells to go" in said


def test_a_second_sweep_waits_and_does_not_repeat_the_first(store):
    with exclusive("cpu"):
        processes = [start(store, "a", stderr=subprocess.PIPE) for _ in range(2)]
        for process in processes:
            assert "waiting for another measurement" in process.stderr.readline()
        assert not store.paths()
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    assert len(store.paths()) == 1


def test_changed_sources_are_listed_until_a_refresh(store, own_mock):
    run(store, cells("a"))
    (first,) = store.paths()
    content = first.read_bytes()
    assert not run(store, cells("a"), refresh=True)[1]
    with (own_mock / "mock.py").open("a") as file:
        file.write("# Changed.\n")
    plan, records, _ = run(store, cells("a"))
    assert (plan.stale, records) == (cells("a"), [])
    _, records, _ = run(store, cells("a"), refresh=True)
    assert list(current(store.records()).values()) == records
    assert first.read_bytes() == content


def test_paper_scale_serves_quick_but_not_the_reverse(store):
    counts = [len(run(store, cells("a"), scale)[1]) for scale in ("quick", "paper", "quick")]
    assert counts == [1, 1, 0]
    assert all(set(e.cells("quick")) <= set(e.cells("paper")) for e in EXHIBITS.values())


def test_gpu_cells_are_not_planned_without_a_gpu(store, monkeypatch):
    monkeypatch.setattr(machine, "gpu", lambda: None)
    wanted = [Cell(workload="hadd", params="toy", variant="tuned")]
    plan = sweep.make_plan(store, wanted, "quick")
    assert (plan.jobs, plan.need_gpu) == ([], wanted)
