"""Writes to paths that a user names. Only an earlier output of the same kind is replaced."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from cipherbench.errors import BadInput
from cipherbench.files import MIB, pictures, write_atomically

_LARGEST = 64 * MIB
"""A larger file is none of these outputs, and is not read."""


def destination(path: Path) -> Path:
    """Return the file that a path leads to through any links.

    Raises BadInput unless a regular file can be written there.
    """
    real = Path(os.path.realpath(path))
    if path.is_dir():
        raise BadInput(f"{path}: is a folder; name a file")
    if (path.exists() or real.is_symlink()) and not real.is_file():
        raise BadInput(f"{path}: is not a regular file; name another")
    folder = next(parent for parent in real.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise BadInput(f"{path}: {folder} is not a folder that you may write to")
    return real


class Output(NamedTuple):
    """One kind of file that a command writes."""

    description: str
    recognises: Callable[[bytes], bool]

    def check(self, path: Path) -> None:
        """Raise BadInput unless the path is free, or holds an empty file or one of this kind."""
        real = destination(path)
        size = real.stat().st_size if real.exists() else 0
        if size and not (size <= _LARGEST and self.recognises(real.read_bytes())):
            raise BadInput(
                f"{path}: exists and is not {self.description}; remove it, or choose another name"
            )

    def write(self, path: Path, content: str | bytes) -> None:
        """Check the path again, as a file may have come while the command ran, and write it."""
        self.check(path)
        write_atomically(destination(path), content)


def _is_gate_markdown(content: bytes) -> bool:
    """A report has its heading and then only tables, so that notes added to one protect it."""
    heading, *rest = content.splitlines()
    return heading.startswith(b"### Gate: ") and all(re.match(rb"\||$", line) for line in rest)


def _is_gate_junit(content: bytes) -> bool:
    try:
        suites = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError):
        return False
    return [suite.get("name") for suite in suites] == ["cipherbench gate"]


PICTURE = Output("a picture that cipherbench wrote", pictures.is_ours)
GATE_MARKDOWN = Output("a Markdown report of the gate", _is_gate_markdown)
GATE_JUNIT = Output("a JUnit report of the gate", _is_gate_junit)


def check_all(paths: dict[Output, Path]) -> None:
    """Check the outputs of one command, which must also be different files. Raises BadInput."""
    taken = set()
    for output, path in paths.items():
        output.check(path)
        if (real := destination(path)) in taken:
            raise BadInput(f"{path}: is named for two outputs; give each a file of its own")
        taken.add(real)
