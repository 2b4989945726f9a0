"""What an evaluator may take into another process, by a fork or by pickling.

The engine renews its own randomness and threads after a fork; see `forks.hpp`.
"""

import copyreg
import mmap
import os
from functools import cache
from pathlib import Path
from typing import NoReturn, Protocol
from weakref import WeakSet

from cipherbench._engine import Engine, HostTransform, Polys
from cipherbench.errors import BadInput, CannotMeasure


class Runtime:
    """A library that cannot run in a process forked from one that has started it."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._process: int | None = None

    def enter(self) -> None:
        """To be called before each use. Raises CannotMeasure in such a process."""
        if self._process is None:
            self._process = os.getpid()
        elif self._process != os.getpid():
            raise self.refusal()

    def refusal(self) -> CannotMeasure:
        return CannotMeasure(
            f"{self._name} cannot run in a process that was forked after it had started; use"
            ' multiprocessing\'s "spawn" method, and make an evaluator in each worker'
        )


CUDA = Runtime("CUDA")


@cache
def holds_cuda(library: Path) -> bool:
    """Whether a shared library has the section in which nvcc puts its kernels."""
    try:
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            return data.rfind(b".nv_fatbin\0") >= 0
    except (OSError, ValueError):  # Loading the library will say what is wrong with it.
        return False


class LostEngine:
    """Stands in for a GPU's engine in a forked process, and refuses every call."""

    def __init__(self, engine: object) -> None:
        self._kept = engine  # Destroying it would call CUDA too.

    def __getattr__(self, name: str) -> NoReturn:
        raise CUDA.refusal()


class ForkAware(Protocol):
    def before_fork(self) -> None: ...

    def in_forked_process(self) -> None: ...


fork_aware = WeakSet[ForkAware]()
"""Each member is told of every fork, for as long as it lives."""


def _before_fork() -> None:
    for member in list(fork_aware):
        member.before_fork()


def _in_forked_process() -> None:
    for member in list(fork_aware):
        member.in_forked_process()


def _refuse_copy(native: object) -> NoReturn:
    raise BadInput(
        "the engine's evaluators and ciphertexts cannot be pickled or deep-copied; let each process"
        " make an evaluator or inherit one by a fork, and pass decrypted values between them"
    )


os.register_at_fork(before=_before_fork, after_in_child=_in_forked_process)
for _native in (Engine, HostTransform, Polys):
    copyreg.pickle(_native, _refuse_copy)
