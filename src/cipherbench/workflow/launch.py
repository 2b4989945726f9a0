"""Starts Snakemake on the workflow that this installation ships."""

import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import IO, TextIO

import psutil

from cipherbench import home
from cipherbench.errors import BadInput, CipherbenchError
from cipherbench.host import machine
from cipherbench.measure.cleanup import end_with_parent
from cipherbench.workflow import settings

_OUR_CODES = (0, 2, 3, 4)
_ENDING_S = 30
_GREETING = "Using profile "
"""Snakemake prints this line whatever its settings."""


def find_profile(name: str) -> Path:
    """Find one of our Snakemake profiles by name, or else a folder. Raises BadInput."""
    ours = {path.parent.name: path.parent for path in home.data().glob("workflows/*/config.yaml")}
    if name not in ours and not Path(name, "config.yaml").is_file():
        known = ", ".join(sorted(ours))
        raise BadInput(f"--workflow {name}: must be one of {known}, or a folder with a config.yaml")
    return ours.get(name, Path(name).absolute())


def _relay(source: IO[str], target: TextIO, is_stopping: Event) -> None:
    for line in (line for line in source if not line.startswith(_GREETING)):
        if is_stopping.is_set():  # Snakemake reports the jobs that we end as failures.
            continue
        with suppress(OSError):  # The run goes on if its reader has gone.
            print(line, end="", file=target, flush=True)


def _in_child() -> None:
    end_with_parent(signal.SIGKILL)
    psutil.Process().cpu_affinity(sorted(machine.CPUS))


def _stop(snakemake: subprocess.Popen[str]) -> None:
    """SIGTERM ends our jobs and lets no more start, and SIGINT cancels those on a cluster."""
    with suppress(psutil.Error):
        for process in [root := psutil.Process(snakemake.pid), *root.children(recursive=True)]:
            with suppress(psutil.Error):
                process.terminate()
    snakemake.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        snakemake.wait(_ENDING_S)
    snakemake.kill()


def run(profile: Path, out: Path, config: Mapping[str, object], flags: Sequence[str] = ()) -> int:
    """Run the workflow with its results under `out`, and return one of our exit codes."""
    packed = settings.pack({**config, "start": Path.cwd(), "quiet": True})
    command = [sys.executable, "-P", "-m", "snakemake", f"--snakefile={home.data() / 'Snakefile'}"]
    command += [f"--profile={profile}", f"--directory={out.absolute()}", *flags]
    command += ["--config", packed]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
        preexec_fn=_in_child,
    ) as snakemake:
        pipes = (snakemake.stdout, sys.stdout), (snakemake.stderr, sys.stderr)
        is_stopping = Event()
        relays = [Thread(target=_relay, args=(*pair, is_stopping)) for pair in pipes]
        for relay in relays:
            relay.start()
        try:
            code = snakemake.wait()
        except BaseException:
            is_stopping.set()
            _stop(snakemake)
            raise
        finally:
            for relay in relays:  # They end when the last job has cleared up and gone.
                relay.join()
    return code if code in _OUR_CODES else CipherbenchError.exit_code
