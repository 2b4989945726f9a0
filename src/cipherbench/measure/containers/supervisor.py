"""The first process of a cell's container: `supervisor.py CPUS PROGRAM...`.

It is the parent that the harness is to a native program. It leaves a file when the program has
stopped itself, and wakes it for a line of input. The end of input ends the container, so that none
outlives a harness that was killed. It runs alone in any image, and imports nothing of ours.
"""

import os
import signal
import sys
import threading
from pathlib import Path

PAUSED = "paused"


def _obey(program: int) -> None:
    while os.read(0, 1):
        os.kill(program, signal.SIGCONT)
    os._exit(128 + signal.SIGHUP)


def _take_cpus(listed: str) -> None:
    """An engine that cannot apply a CPU set only warns, and the record would name the wrong one."""
    cpus = set(map(int, listed.split(",")))
    os.sched_setaffinity(0, cpus)
    if (given := os.sched_getaffinity(0)) != cpus:
        sys.exit(f"the container has {len(given)} of the harness's {len(cpus)} CPUs")


def main(cpus: str, *command: str) -> None:
    _take_cpus(cpus)
    folder = Path(__file__).parent
    search_path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    signal.signal(signal.SIGTERM, lambda *_: os._exit(128 + signal.SIGTERM))
    program = os.posix_spawnp(
        command[0],
        command,
        os.environ | {"PYTHONPATH": search_path},
        file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
        setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
    )
    threading.Thread(target=_obey, args=[program], daemon=True).start()
    while True:
        child, status = os.waitpid(-1, os.WUNTRACED)  # Orphans come to the first process too.
        if child == program and os.WIFSTOPPED(status):
            (folder / PAUSED).touch()
        elif child == program:
            code = os.waitstatus_to_exitcode(status)
            os._exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    main(*sys.argv[1:])
