"""Whole runs, through Snakemake."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import yaml
from slurm import wait_for

from cipherbench.store import Store, current

ROOT = Path(__file__).parents[2]
HERE = "--config targets=study platform=here"


@pytest.fixture
def study(cli):
    """Declares a sweep on a copy of the mock, which may be edited."""
    shutil.copytree(ROOT / "tests/mock/mock", "plugins/mock")
    Path("plugins/study/sets").mkdir(parents=True)

    def declare(params=("toy",), variants=("mock",), **vary):
        keys = {"title": "Study", "workloads": ["hadd"], "vary": vary}
        keys |= {"params": list(params), "variants": list(variants)}
        Path("plugins/study/exhibit.yaml").write_text(yaml.safe_dump(keys, sort_keys=False))

    return declare


def stored():
    return {path.name: path.read_bytes() for path in Store(Path(), "here").paths()}


def drawn():
    return {path: path.stat().st_mtime_ns for path in Path().glob("paper_tables/here/*")}


def measured(output):
    return re.findall(r"(?m)^\[\d+/\d+, \d+m\d\ds left\] (.*?): ", output)


def test_a_run_draws_everything_once_and_no_flag_deletes_a_record(snakemake, study):
    study(seed=[1, 2, 3])
    code, output = snakemake(f"{HERE} cells_per_job=2")
    assert (code, "Report from the records of here" in output) == (0, True), output
    assert re.findall(r"\[(\d)/3,", output) == ["1", "2", "3"]
    assert measured(output) == [f"hadd toy mock seed={seed}" for seed in (1, 2, 3)]
    manifests = sorted(Path().glob("results/here/manifests/measure/*.json"))
    named = [cell["record"] for m in manifests for cell in json.loads(m.read_text())["measured"]]
    records, tables = stored(), drawn()
    assert (len(manifests), sorted(named)) == (2, sorted(records))
    assert "seed=3" in Path("results/here/logs/measure", f"{manifests[1].stem}.log").read_text()
    assert Path("figures/here/study.pdf").exists()

    code, output = snakemake(HERE)
    assert (code, "Nothing to be done" in output, drawn()) == (0, True, tables)
    assert "results/here/report.html" in output
    assert "report.html" not in snakemake(f"-n {HERE}")[1]
    Path("figures/here/study.pdf").unlink()
    assert re.findall(r"(?m)^(?:local)?rule (\w+)", snakemake(f"-n {HERE}")[1]) == [
        *("exhibits_plugins", "report", "all")
    ]

    Path("results/here/notes.yaml").write_text("notes: [{about: [study], text: It ran hot.}]")
    assert snakemake(HERE)[0] == 0
    assert "It ran hot." in Path("results/here/report/plugins.html").read_text()

    refresh = f"{HERE} refresh=true draw=false"
    for flags in (f"--delete-all-output {HERE}", f"--delete-all-output {refresh}"):
        assert snakemake(flags)[0] == 0
    assert not Path("results/here/report.html").exists()
    assert not Path("results/here/report/claims.html").exists()
    assert stored() == records
    assert len(measured(snakemake(f"--forceall {refresh}")[1])) == 3
    assert records.items() < stored().items()


def test_an_edit_measures_only_the_cells_that_it_affects(cli, study):
    for name in ("one", "two"):
        Path(f"plugins/study/sets/{name}.yaml").write_text("{scheme: ckks, log_n: 10, levels: 1}")
    study(params=["one", "two"], variants=["cpu", "mock"])
    line = "reproduce study --platform here --no-draw"
    assert len(measured(cli(line).out)) == 4
    Path("plugins/study/sets/two.yaml").write_text("{scheme: ckks, log_n: 10, levels: 2}")
    with Path("plugins/mock/mock.py").open("a") as program:
        program.write("# Edited.\n")
    before, said = stored(), cli(f"{line} --dry-run").out
    changed = "2, each because its variant's sources have changed"
    assert f"{changed}\n    hadd one mock\n    hadd two mock" in said
    assert "1 because its parameters have changed\n    hadd two cpu" in said
    assert stored() == before
    assert measured(cli(line).out) == ["hadd one mock", "hadd two cpu", "hadd two mock"]


def test_a_figure_is_a_target_that_draws_that_one_alone(snakemake):
    code, output = snakemake("figures/h100/neo-fig-14.pdf")
    assert code == 0, output
    assert sorted(path.name for path in Path().glob("figures/*/*")) == [
        *("neo-fig-14.pdf", "neo-fig-14.svg")
    ]
    for path in Path().glob("figures/h100/*"):
        assert path.read_bytes() == (ROOT / path).read_bytes()
    assert not list(Path().glob("results/*/records"))
    assert "Nothing to be done" in snakemake("figures/h100/neo-fig-14.pdf")[1]


def test_a_named_file_measures_only_the_cells_of_its_exhibit(snakemake, study):
    study(seed=[1])
    code, output = snakemake("paper_tables/here/study.tex --config platform=here")
    assert (code, measured(output)) == (0, ["hadd toy mock seed=1"]), output
    assert "measured" in Path("paper_tables/here/study.tex").read_text()
    output = snakemake("-n paper_tables/here/gme-tab-3.csv --config platform=here")[1]
    assert ("Plan: 0 cells" in output, "rule exhibits_gme" in output) == (True, True)


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("figures/h100/neo-fig-99.pdf", 2, "neo-fig-99: must be one of the systems"),
        ("figures/absent/neo-fig-14.pdf", 2, "platform = absent: has no records"),
        ("figures/h100/neo-tab-4.pdf", 4, "neo-tab-4 has no figure on h100. It is a table."),
        ("--config budget=soon", 2, "budget = 'soon': must be a time above zero"),
    ],
)
def test_what_cannot_be_made_is_explained(snakemake, line, code, message):
    found, output = snakemake(line)
    assert (found, message in output) == (code, True), output


def test_timed_jobs_never_overlap_however_many_cores_are_given(snakemake, study):
    study(fault=["slow_set_up"], seed=[1, 2, 3])
    code, output = snakemake(f"--cores 64 --resources gpu=8 {HERE} cells_per_job=1 draw=false")
    # The lock of a measurement would hide an overlap of jobs from the records.
    assert (code, "waiting for another" in output) == (0, False), output
    events = re.findall(r"(?m)^(?:local)?(rule measure|Finished jobid: [1-9])", output)
    assert [event[0] for event in events] == list("rFrFrF")


def test_the_budget_spans_jobs_and_the_next_run_resumes(cli, study, snakemake):
    study(fault=["a", "hang", "b"])
    code, output = snakemake(f"{HERE} cells_per_job=1 draw=false budget=12s")
    assert (code, measured(output)) == (0, ["hadd toy mock fault=a"]), output
    assert "The budget is spent with 2 cells to go" in output
    ran = cli("reproduce study --platform here --no-draw --timeout 5s")
    assert (ran.code, "Lost hadd toy mock fault=hang: timeout" in ran.err) == (4, True)
    assert measured(ran.out) == ["hadd toy mock fault=hang", "hadd toy mock fault=b"]


def test_a_refresh_that_is_stopped_resumes_and_then_starts_anew(cli, study):
    study(seed=[1, 2])
    line = "reproduce study --platform here --no-draw --refresh"
    assert len(measured(cli(line).out)) == 2
    assert "with 2 cells to go" in cli(f"{line} --budget 0.001s").out
    cli("run hadd --variant mock --params toy --platform here --set seed=1")
    assert measured(cli(line).out) == ["hadd toy mock seed=2"]
    assert "Plan: 2 cells" in cli(f"{line} --dry-run").out


def test_a_wrong_result_gives_3_after_the_other_cells(cli, study):
    study(fault=["last_slot", "raise", "a"])
    ran = cli("reproduce study --platform here --no-draw")
    assert (ran.code, len(measured(ran.out)), ran.err.count("Lost ")) == (3, 3, 2)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_killed_run_leaves_nothing_running_and_resumes(cli, study, tmp_path, number):
    study(fault=["a", "parent", "b"])
    (scratch := tmp_path / "scratch").mkdir()
    note, line = tmp_path / "pid", "reproduce study --platform here --no-draw"
    environment = os.environ | {"MOCK_PID_FILE": str(note), "TMPDIR": str(scratch)}
    command = [sys.executable, "-m", "cipherbench", *line.split()]
    process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
    wait_for(lambda: note.exists() and note.read_text(), "the second cell")
    started = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    assert process.wait() == (-number if number == signal.SIGKILL else 128 + number)
    assert number == signal.SIGKILL or len(process.stderr.readlines()) == 1

    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(is_gone, started)), "the run's processes")
    assert not list(scratch.glob("*/input-0.npy"))
    assert [str(cell) for cell in current(Store(Path(), "here").records())] == [
        "hadd toy mock fault=a"
    ]
    ran = cli(f"{line} --timeout 3s")
    assert measured(ran.out) == ["hadd toy mock fault=parent", "hadd toy mock fault=b"], ran.err


def test_two_runs_in_one_folder_take_turns(study):
    study(fault=["slow_set_up"], seed=[1, 2])
    command = [sys.executable, "-m", "cipherbench", "reproduce", "study", "--platform", "here"]
    runs = [subprocess.Popen([*command, "--no-draw"], stdout=subprocess.PIPE) for _ in range(2)]
    counts = sorted(len(measured(run.communicate()[0].decode())) for run in runs)
    assert ([run.returncode for run in runs], counts, len(stored())) == ([0, 0], [0, 2], 2)


def test_results_go_to_any_folder_while_plugins_stay_here(cli, study):
    study(seed=[1])
    out = Path(os.fsdecode(b"my {r\xe9sults}, $HOME; 'here'"))
    ran = cli("reproduce study --platform 007 --no-draw --out", out)
    assert (ran.code, len(Store(out, "007").paths())) == (0, 1), ran.err
    assert sorted(path.name for path in Path().iterdir()) == [out.name, "plugins"]
