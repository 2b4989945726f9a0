"""Finds the files that a plug-in's compiler may read, wherever they are.

It needs no compiler, since records are judged on machines that have none. It reads no conditions,
so it may find too many. Files on the compiler's own search paths are left out.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from cipherbench.host import plugins

_NAMED = re.compile(rb'(?m)^[ \t]*#[ \t]*(?:include\w*|embed|define[ \t]+\w+)[ \t]*[<"]([^>"\n]+)')
"""A macro may hold the name that a later line includes."""
_BEFORE_A_PATH = re.compile(r"^(@|-I|-L|-isystem|-iquote|-idirafter|-include)")
_COMPILED = {".a", ".o", ".so"}


@plugins.until_edited
def _names_in(path: Path) -> list[str]:
    text = b"" if path.suffix in _COMPILED else path.read_bytes()
    return list(map(os.fsdecode, _NAMED.findall(text)))


def _names_among(words: Iterable[str]) -> list[str]:
    """List all in a compiler's arguments that could name a file or a folder."""
    parts = [part for word in words for part in (word, *re.split("[,=]", word))]
    archives = [f"lib{part[2:]}.a" for part in parts if part.startswith("-l")]
    return [*archives, *(_BEFORE_A_PATH.sub("", part).strip('"<>') for part in parts)]


def reached(folder: Path, words: Sequence[str], roots: Iterable[Path]) -> set[Path]:
    """Find the roots, the files that a command in `folder` names, and all that those include."""
    names = _names_among(words)
    searched = dict.fromkeys(filter(os.path.isdir, (folder / name for name in names)))

    def files(name: str, beside: Path) -> Iterable[Path]:
        return filter(os.path.isfile, (place / name for place in (beside, *searched)))

    waiting = [*roots, *(path for name in names for path in files(name, folder))]
    seen: set[Path] = set()
    while waiting:
        # An include is looked for beside a symbolic link, and not beside its target.
        path = (found := waiting.pop()).parent.resolve() / found.name
        if path not in seen:
            seen.add(path)
            waiting += (other for name in _names_in(path) for other in files(name, path.parent))
    return seen
