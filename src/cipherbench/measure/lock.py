"""Keeps two measurements on one machine from disturbing each other."""

import os
import sys
import tempfile
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cipherbench import machine


def lock_paths(device: str, cards: Container[int] = (0,)) -> list[Path]:
    """A GPU cell takes its cards. A CPU cell also takes the host, since it uses every core."""
    # In one order for all processes, whichever cards each of them sees.
    gpus = sorted(gpu.uuid for number, gpu in enumerate(machine.gpus()) if number in cards)
    # A cluster's nodes may share their temporary folder.
    host = f"cpu-{node}" if (node := os.environ.get("SLURMD_NODENAME")) else "cpu"
    names = [host] * (device == "cpu") + gpus
    return [Path(tempfile.gettempdir()) / f"cipherbench-{name}.lock" for name in names]


@contextmanager
def exclusive(device: str, timeout_s: float = -1, cards: Container[int] = (0,)) -> Iterator[None]:
    """Raises TimeoutError if the wait is longer than a `timeout_s` that is not negative."""
    with ExitStack() as held:
        for path in lock_paths(device, cards):
            lock = FileLock(path, mode=0o666)
            try:
                held.enter_context(lock.acquire(blocking=False))
            except Timeout:
                print(f"waiting for another measurement to release {path}", file=sys.stderr)
                held.enter_context(lock.acquire(timeout_s))
        yield
