"""What one job does with its batch of cells."""

import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import psutil
import pytest
from batch import due, measured

from cipherbench.exhibits import EXHIBITS
from cipherbench.host import machine
from cipherbench.measure.lock import exclusive
from cipherbench.records import Cell
from cipherbench.store import Store, current
from cipherbench.variants import SEARCH_PATH
from cipherbench.workflow.outcomes import exit_code
from cipherbench.workflow.planning import Policy, make_plan

TESTS = Path(__file__).parents[1]
SWEEP = """
import sys
from pathlib import Path
from batch import measured
from cipherbench.records import Cell
from cipherbench.store import Store

store = Store(Path(sys.argv[1]), "here")
names = {"workload": "hadd", "params": "toy", "variant": "mock"}
measured(store, [Cell(**names, options={"fault": fault}) for fault in sys.argv[2:]])
"""


def cells(*faults):
    return [
        Cell(workload="hadd", params="toy", variant="mock", options={"fault": f}) for f in faults
    ]


def start(store, *faults, **keys):
    command = [sys.executable, "-c", SWEEP, store.root, *faults]
    return subprocess.Popen(command, cwd=TESTS, text=True, **keys)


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
    shutil.copytree(TESTS / "mock", tmp_path / "mine")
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
    records = measured(store, cells("slow_set_up", "a", "b"))
    events = pausing.read_text().splitlines()
    assert sorted(events[:3]) == ["ready a", "ready b", "ready slow_set_up"]
    assert events[3:] == ["timed slow_set_up", "timed a", "timed b"]
    assert all(record.ok for record in records)


def test_cells_set_up_together_although_another_variants_stands_between_them(store, pausing):
    first, last = cells("slow_set_up", "a")
    other = Cell(workload="hadd", params="toy", variant="cpu")
    assert [r.cell for r in measured(store, [first, other, last])] == [first, last, other]
    together = ["ready a", "ready slow_set_up", "timed slow_set_up", "timed a"]
    assert pausing.read_text().splitlines() == together


@pytest.mark.parametrize("pauses", [True, False])
def test_profiles_set_up_together_only_if_their_program_pauses_in_them(
    store, own_mock, pausing, nsys, monkeypatch, pauses
):
    manifest, key = own_mock / "variant.yaml", f"pauses_in_profiles: {pauses}"
    manifest.write_text(manifest.read_text().replace("program:", f"program:\n  {key}"))
    monkeypatch.setenv("CIPHERBENCH_PROFILE_VARIABLES", "MOCK_EVENTS")
    wanted = [cell.model_copy(update={"kind": "profile"}) for cell in cells("slow_set_up", "a")]
    assert [bool(record.kernels) for record in measured(store, wanted)] == [True, True]
    together = ["ready a", "ready slow_set_up", "timed slow_set_up", "timed a"]
    alone = ["ready slow_set_up", "timed slow_set_up", "ready a", "timed a"]
    assert pausing.read_text().splitlines() == (together if pauses else alone)


def test_cells_set_up_alone_where_memory_fits_only_one(store, pausing, monkeypatch):
    monkeypatch.setattr(machine, "free_memory_bytes", lambda: 1.5e9)
    measured(store, cells("a", "b"))
    assert pausing.read_text().splitlines() == ["ready a", "timed a", "ready b", "timed b"]


@pytest.mark.parametrize(("fault", "done"), [("hang", []), ("late_hang", ["a"])])
def test_the_budget_ends_paused_programs(store, pausing, fault, done):
    before = set(psutil.Process().children())
    records = measured(store, cells("a", fault, "b"), budget_s=5)
    assert [record.cell for record in records] == list(current(store.records())) == cells(*done)
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize("together", [False, True])
def test_a_fault_costs_one_cell_and_the_next_run_retries_only_it(store, request, together):
    if together:
        request.getfixturevalue("pausing")
    wanted = cells("a", "crash", "hang", "memory", "last_slot", "b")
    records = measured(store, wanted, timeout_s=4)
    statuses = ["ok", "crashed", "timeout", "out_of_memory", "wrong_result", "ok"]
    assert [record.status for record in records] == statuses
    assert [exit_code(statuses[:n], may_skip=True) for n in (1, 2, 6)] == [0, 4, 3]
    assert list(due(store, wanted)) == wanted[1:-1]


def test_a_killed_job_leaves_no_program_running(store, tmp_path):
    note = tmp_path / "pid"
    process = start(store, "a", "hang", env=os.environ | {"MOCK_PID_FILE": str(note)})
    wait_for(lambda: note.exists() and note.read_text())
    program = psutil.Process(int(note.read_text()))
    process.kill()
    process.wait()
    wait_for(lambda: not program.is_running() or program.status() == psutil.STATUS_ZOMBIE)
    assert list(due(store, cells("a", "hang"))) == cells("hang")


def test_the_budget_stops_a_cell_without_blaming_it(store):
    records = measured(store, cells("a", "hang", "b"), budget_s=5)
    assert [record.cell for record in records] == list(current(store.records())) == cells("a")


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


def test_changed_sources_are_measured_again_and_the_old_record_stays(store, own_mock):
    measured(store, cells("a"))
    (first,) = store.paths()
    content = first.read_bytes()
    assert not measured(store, cells("a"))
    with (own_mock / "mock.py").open("a") as file:
        file.write("# Changed.\n")
    records = measured(store, cells("a"))
    assert list(current(store.records()).values()) == records
    assert (len(store.paths()), first.read_bytes()) == (2, content)


def test_a_refresh_replaces_a_current_record_of_either_scale(store):
    measured(store, cells("a"), scale="paper")
    now = datetime.now(UTC)
    records = measured(store, cells("a"), refresh_before=now)
    assert (list(current(store.records()).values()), records[0].scale) == (records, "paper")
    assert not due(store, cells("a"), refresh_before=now)


def test_a_stale_record_that_cannot_be_replaced_is_left(store, own_mock):
    measured(store, cells("a"))
    manifest = own_mock / "variant.yaml"
    manifest.write_text(manifest.read_text().replace("[numpy]", "[absent]").replace("none", "b"))
    (own_mock / "more.py").touch()
    plan = make_plan(store, cells("a"), Policy())
    assert (plan.due, plan.blocked) == ({}, cells("a"))


def test_paper_scale_serves_quick_but_not_the_reverse(store):
    counts = [
        len(measured(store, cells("a"), scale=scale)) for scale in ("quick", "paper", "quick")
    ]
    assert counts == [1, 1, 0]
    assert all(set(e.cells("quick")) <= set(e.cells("paper")) for e in EXHIBITS.values())


def test_gpu_cells_are_not_planned_without_a_gpu(store, monkeypatch):
    monkeypatch.setattr(machine, "gpu", lambda: None)
    wanted = [Cell(workload="hadd", params="toy", variant="tuned")]
    plan = make_plan(store, wanted, Policy())
    assert (plan.due, plan.need_gpu) == ({}, wanted)
