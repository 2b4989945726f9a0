"""Finds users' variants, workloads, sets and exhibits. docs/extending.md has the layout."""

import os
import runpy
import sys
import traceback
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from pathlib import Path
from typing import Any, TypeVar

from cipherbench.errors import BadInput

SEARCH_PATH = "CIPHERBENCH_VARIANT_PATH"
FOLDER = Path("plugins")
"""Searched too, under the current folder."""
K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
_seen: ContextVar[dict[Hashable, Any]] = ContextVar("seen")


@contextmanager
def snapshot() -> Iterator[None]:
    """Within it the disk is asked each question once, as a sweep asks them for every cell."""
    token = _seen.set(_seen.get({}))
    try:
        yield
    finally:
        _seen.reset(token)


def remembered(key: Hashable, ask: Callable[[], T]) -> T:
    """Within a snapshot, ask only the first time for each key."""
    seen: dict[Hashable, T] = _seen.get({})
    if key not in seen:
        seen[key] = ask()
    return seen[key]


def _once_a_snapshot(ask: Callable[[K], T]) -> Callable[[K], T]:
    @wraps(ask)
    def once(about: K) -> T:
        return remembered((ask, about), lambda: ask(about))

    return once


@_once_a_snapshot
def files(pattern: str) -> list[Path]:
    """Those that match in the folder of any plug-in."""
    roots = [*map(Path, filter(None, os.environ.get(SEARCH_PATH, "").split(os.pathsep))), FOLDER]
    present = dict.fromkeys(root.resolve() for root in roots if root.is_dir())
    return [path for root in present for path in sorted(root.glob(f"[!.]*/{pattern}"))]


def until_edited(load: Callable[[Path], T]) -> Callable[[Path], T]:
    """Remembers what a file gave."""
    remembered = cache(lambda path, *version: load(path))

    @wraps(load)
    def current(path: Path) -> T:
        status = path.stat()
        return remembered(path, status.st_ino, status.st_ctime_ns, status.st_size)

    return _once_a_snapshot(current)


class _Neighbours:
    """Finds the modules in one folder. It is asked last, so that none hides an installed one."""

    def __init__(self, folder: Path) -> None:
        self._finder = FileFinder(str(folder), (SourceFileLoader, [".py"]))
        self.found: set[str] = set()

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if spec := None if path else self._finder.find_spec(name):
            self.found.add(name)
        return spec


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let a file import those beside it, and then forget them: another may have their names."""
    neighbours, wrote_none = _Neighbours(folder), sys.dont_write_bytecode
    sys.meta_path.append(neighbours)
    sys.dont_write_bytecode = True  # Bytecode would hide an edit within one second.
    try:
        yield
    finally:
        sys.meta_path.remove(neighbours)
        sys.dont_write_bytecode = wrote_none
        for name in [name for name in sys.modules if name.partition(".")[0] in neighbours.found]:
            del sys.modules[name]


def defined_in(path: Path, name: str, kind: type[T]) -> T:
    """Runs a Python file, and returns the value that it gives this name. Raises BadInput."""
    try:
        with _importing_from(path.resolve().parent):
            found = runpy.run_path(str(path)).get(name)
    except Exception as error:
        raise blamed(path, error) from None
    if not isinstance(found, kind):
        raise BadInput(f"{path}: must set `{name}` to an instance of {kind.__name__}")
    return found


def blamed(path: Path, error: Exception) -> BadInput:
    """An exception from a user's Python file, as one line that says where in it."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
    return BadInput(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}")
