"""Keeps two measurements on one machine from disturbing each other."""

import fcntl
import math
import os
import sys
import tempfile
import time
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cipherbench.host import machine

_POLL_S = 0.05


def lock_paths(device: str, cards: Container[int] = (0,)) -> list[Path]:
    """A GPU cell takes its cards. A CPU cell also takes the host, since it uses every core."""
    # In one order for all processes, whichever cards each of them sees.
    gpus = sorted(gpu.uuid for number, gpu in enumerate(machine.gpus()) if number in cards)
    # A cluster's nodes may share their temporary folder.
    host = f"cpu-{node}" if (node := os.environ.get("SLURMD_NODENAME")) else "cpu"
    names = [host] * (device == "cpu") + gpus
    return [Path(tempfile.gettempdir()) / f"cipherbench-{name}.lock" for name in names]


def _open(path: Path) -> int:
    """Open a lock file that may be another user's, and first make it if there is none.

    Linux may refuse to open such a file in the temporary folder with O_CREAT, even to root. A lock
    needs only the right to read, and on NFS the right to write.
    """
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent) as new, suppress(FileExistsError):
            os.fchmod(new.fileno(), 0o666)
            path.hardlink_to(new.name)
    return os.open(path, os.O_NOFOLLOW | (os.O_RDWR if os.access(path, os.W_OK) else os.O_RDONLY))


def _try_to_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def exclusive(device: str, timeout_s: float = -1, cards: Container[int] = (0,)) -> Iterator[None]:
    """Raises TimeoutError if the wait is longer than a `timeout_s` that is not negative."""
    deadline = time.monotonic() + timeout_s if timeout_s >= 0 else math.inf
    with ExitStack() as held:
        for path in lock_paths(device, cards):
            descriptor = _open(path)
            held.callback(os.close, descriptor)
            held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # A forked child may have it too.
            if not _try_to_lock(descriptor):
                print(f"waiting for another measurement to release {path}", file=sys.stderr)
            while not _try_to_lock(descriptor):
                if time.monotonic() > deadline:
                    raise TimeoutError
                time.sleep(_POLL_S)
        yield
