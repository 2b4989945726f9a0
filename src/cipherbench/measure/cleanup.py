"""Leaves neither a user's cleartext nor a running program behind, however a cell ends."""

import ctypes
import fcntl
import os
import shutil
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

MARKER = "CIPHERBENCH_CELL"
"""The variable that names a cell's folder, in the environment of all of that cell's processes."""
_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None)


class Terminated(SystemExit):
    """A signal has asked this process to end. The code is the one that a shell would give."""

    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.signal = number


def _free_signals() -> list[signal.Signals]:
    """A signal that is ignored, as under `nohup`, or that has a handler, is left as it is."""
    is_main = threading.current_thread() is threading.main_thread()
    return [s for s in _ENDING_SIGNALS if is_main and signal.getsignal(s) == signal.SIG_DFL]


@contextmanager
def ending_on_signals() -> Iterator[None]:
    """In this block, SIGTERM and SIGHUP raise Terminated, so that everything is closed in order."""
    taken = _free_signals()

    def terminate(number: int, _: object) -> None:
        for each in taken:  # A second signal must not cut the clearing up short.
            signal.signal(each, signal.SIG_IGN)
        for child in psutil.Process().children(recursive=True):  # Such as a plug-in's build.
            with suppress(psutil.Error):
                child.terminate()
        raise Terminated(number)

    for number in taken:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def end_with_parent(number: int = signal.SIGTERM) -> None:
    """Have Linux send this process a signal when its parent ends, even by SIGKILL."""
    _LIBC.prctl(_PR_SET_PDEATHSIG, number)


def _prefix() -> str:
    """A cluster's nodes may share their temporary folder, but not their locks on a folder."""
    return f"cipherbench-cell-{socket.gethostname()}-"


def processes_of(folder: Path) -> Iterator[psutil.Process]:
    """Find every process of the cell that has this folder, even one that has left its session."""
    entry = os.fsencode(f"{MARKER}={folder}\0")
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError, psutil.Error):  # The process has ended, or is another user's.
            if entry in path.read_bytes():
                yield psutil.Process(int(path.parent.name))


def _remove(folder: Path) -> None:
    """End every process of this cell, and delete its files."""
    for process in processes_of(folder):
        with suppress(psutil.Error):
            process.kill()
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def clear_abandoned() -> None:
    """Remove this user's cells whose harness was killed, which is what frees a cell's lock."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_prefix()}*"):
        with suppress(OSError), _opened(folder) as descriptor:
            # An empty folder may be new, and about to be locked.
            if os.fstat(descriptor).st_uid == os.getuid() and any(folder.iterdir()):
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
                _remove(folder)


@contextmanager
def cell_folder() -> Iterator[Path]:
    """Make a private folder for one cell. Afterwards it is gone, with the cell's processes."""
    clear_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_prefix()))
    with _opened(folder) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield folder
        finally:
            _remove(folder)
