"""However a command ends, it leaves nothing behind, and only a regression exits with 1."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from batch import measured

from cipherbench.host import machine
from cipherbench.measure import lock
from cipherbench.measure.cleanup import cell_folder
from cipherbench.records import Cell
from cipherbench.store import Store
from cipherbench.workflow.outcomes import exit_code

RUN = "run hadd --variant mock --params toy --input secret.csv --set fault=parent"
STUDY = "{title: Study, workloads: [%s], params: [toy], variants: [%s], vary: {%s}}"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def hanging(cli, mock, tmp_path, monkeypatch):
    """A command whose program has a child, both asleep, and the folder of its temporary files."""
    scratch, note = tmp_path / "scratch", tmp_path / "pid"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    Path("secret.csv").write_text("a,b\n1,2\n")
    command = [sys.executable, "-m", "cipherbench", *RUN.split()]
    harness = subprocess.Popen(command, env=os.environ | {"MOCK_PID_FILE": str(note)})
    wait_for(lambda: note.exists() and note.read_text())
    assert list(scratch.glob("*/input-0.npy"))
    yield harness, psutil.Process(int(note.read_text())), scratch
    harness.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_removes_the_cleartext_and_the_programs_children(hanging, number):
    harness, child, scratch = hanging
    harness.send_signal(number)
    assert harness.wait() == 128 + number
    assert not list(scratch.glob("*/*"))
    wait_for(lambda: is_gone(child))


def test_the_next_run_clears_what_sigkill_left_but_not_a_running_cell(cli, hanging):
    harness, child, scratch = hanging
    with cell_folder():
        assert list(scratch.glob("*/input-0.npy")) and not is_gone(child)
    harness.kill()
    harness.wait()
    assert list(scratch.glob("*/input-0.npy")) and not is_gone(child)
    assert cli("run hadd --variant mock --params toy").code == 0
    assert not list(scratch.glob("*/*"))
    wait_for(lambda: is_gone(child))


def study(workload, variant, vary=""):
    Path("plugins/study").mkdir(parents=True)
    Path("plugins/study/exhibit.yaml").write_text(STUDY % (workload, variant, vary))
    return "reproduce study --no-draw"


@pytest.mark.parametrize(("build", "code"), [("/bin/false", 4), ("/no/such/compiler", 0)])
def test_a_sweep_fails_on_a_broken_build_but_skips_a_missing_tool(cli, build, code):
    line = study("ntt", "broken")
    Path("plugins/broken").mkdir()
    program = f"program: {{build: [{build}], command: [/bin/true]}}"
    Path("plugins/broken/variant.yaml").write_text(
        f"description: Broken.\nkind: ours\ndevice: cpu\n{program}"
    )
    ran = cli(line)
    assert (ran.code, "does not build" in ran.out) == (code, True)


@pytest.mark.parametrize(("for_memory", "code"), [(False, 4), (True, 0)])
def test_a_killed_program_fails_a_sweep_unless_memory_ran_out(
    cli, mock, monkeypatch, for_memory, code
):
    counts = iter([7, 7 + for_memory])
    monkeypatch.setattr(machine, "oom_kills", lambda: next(counts))
    cell = Cell(workload="hadd", params="toy", variant="mock", options={"fault": "killed"})
    (record,) = measured(Store(Path(), "here"), [cell])
    assert exit_code([record.status], may_skip=True) == code
    assert (record.status == "out_of_memory") == for_memory


@pytest.mark.parametrize(
    ("old", "new", "code", "message"),
    [
        (
            "cube = ",
            "evaluator.decrypt(a); cube = ",
            2,
            "mine.py, line 21: BadInput: the tracer holds no values",
        ),
        ("a, p = ", "a, p = 1 / 0, ", 2, "mine.py, line 27: ZeroDivisionError"),
        ("workload = ", "raise SystemExit(1)\nworkload = ", 4, "mine.py, line 33: SystemExit: 1"),
    ],
    ids=["decrypts", "its oracle raises", "exits"],
)
def test_a_faulty_workload_is_a_message_and_never_exit_1(cli, old, new, code, message):
    source = (Path(__file__).parents[2] / "examples/cubic.py").read_text()
    Path("mine.py").write_text(source.replace(old, new))
    ran = cli("run mine.py --variant cpu --params toy")
    assert (ran.code, ran.err.count("\n"), message in ran.err) == (code, 1, True), ran.err


def test_the_lock_file_is_open_to_all_whatever_the_umask(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    old = os.umask(0o077)
    try:
        with lock.exclusive("cpu"):
            modes = {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    finally:
        os.umask(old)
    assert modes == {0o666}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")
@pytest.mark.parametrize("mode", [0o666, 0o644])
def test_two_users_take_turns(monkeypatch, mode):
    shared = Path(tempfile.mkdtemp(dir="/tmp"))
    shared.chmod(0o1777)
    monkeypatch.setattr(tempfile, "tempdir", str(shared))

    def as_another_user():
        if (child := os.fork()) == 0:
            code = 9
            try:
                os.setuid(65534)
                with lock.exclusive("cpu", 0.1):
                    code = 0
            except TimeoutError:
                code = 1
            finally:
                os._exit(code)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    try:
        with lock.exclusive("cpu"):
            for path in shared.iterdir():
                path.chmod(mode)
            assert as_another_user() == 1
        assert as_another_user() == 0
    finally:
        shutil.rmtree(shared)


@pytest.fixture
def snakemake(cli):
    """The command that runs the workflow on a copy of the mock, which may be edited."""
    root = Path(__file__).parents[2]
    shutil.copytree(root / "workflows", "workflows")
    shutil.copy(root / "Snakefile", ".")
    shutil.copytree(root / "tests/mock/mock", "plugins/mock")
    words = "-m snakemake --profile workflows/local --config targets=study draw=false"
    return [sys.executable, *words.split()]


def test_the_workflow_fails_on_a_crash_even_if_the_cell_once_passed(cli, snakemake):
    assert cli(study("hadd", "mock")).code == 0
    Path("plugins/mock/mock.py").write_text("raise SystemExit(9)")
    done = subprocess.run(snakemake, capture_output=True, text=True)
    assert (done.returncode, "Lost hadd toy mock: crashed" in done.stderr) == (4, True)


def test_a_hangup_removes_the_workflows_cell_too(snakemake, tmp_path):
    study("hadd", "mock", "fault: [parent]")
    (scratch := tmp_path / "scratch").mkdir()
    note = tmp_path / "pid"
    environment = os.environ | {"MOCK_PID_FILE": str(note), "TMPDIR": str(scratch)}
    process = subprocess.Popen(snakemake, env=environment, start_new_session=True)
    wait_for(lambda: note.exists() and note.read_text())
    child = psutil.Process(int(note.read_text()))
    assert list(scratch.glob("*/input-0.npy"))
    os.killpg(process.pid, signal.SIGHUP)
    process.wait()
    wait_for(lambda: is_gone(child) and not list(scratch.glob("*/input-0.npy")))
