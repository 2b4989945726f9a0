"""Digests of the Python that a cell runs: the top-level definitions that its entry points reach.

A digest covers the text of each definition, and not the file that holds it. Moving code, or editing
a definition that nothing reached uses, therefore changes no digest.
"""

import ast
import hashlib
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cipherbench.host import plugins, sources

PACKAGES = Path(__file__).parents[2]
_OURS = ("cipherbench", "cipherbench_kit")
_PLUMBING = ("data", "errors", "files", "home", "host", "variants")
"""No time depends on these parts of the package."""
_REGISTRIES = {"WORKLOADS", "LITE_WORKLOADS", "LAYOUTS", "ORDINARY_LAYOUTS", "find_workload"}
"""They lead to every workload. The one that a cell runs is an entry point of its own."""
_WHOLE = "*"
_ON_IMPORT = ""


class Definition(NamedTuple):
    """A top-level name in a file, or by default all of the file."""

    path: Path
    name: str = _WHOLE


class _Statement(NamedTuple):
    text: bytes
    uses: set[tuple[str, ...]]
    """The dotted names in it."""


@dataclass
class _Module:
    statements: dict[str, list[_Statement]] = field(default_factory=lambda: defaultdict(list))
    """By the name that they define. Those that define none run on import."""
    imports: dict[str, tuple[str, ...]] = field(default_factory=dict)


def _dotted(node: ast.AST) -> tuple[str, ...]:
    if isinstance(node, ast.Attribute):
        return (*start, node.attr) if (start := _dotted(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return [n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name)]
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_main = isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
    if is_text or isinstance(node, ast.Import | ast.ImportFrom):
        return []
    return ["__main__" if is_main else _ON_IMPORT]


def _note(node: ast.AST, uses: set[tuple[str, ...]], module: _Module) -> None:
    if isinstance(node, ast.Import):
        for alias in node.names:
            parts = tuple(alias.name.split("."))
            module.imports[alias.asname or parts[0]] = parts if alias.asname else parts[:1]
    elif isinstance(node, ast.ImportFrom):
        start = tuple(node.module.split(".")) if node.module else ()
        module.imports |= {a.asname or a.name: (*start, a.name) for a in node.names}
    elif dotted := _dotted(node):
        uses.add(dotted)
    else:
        for child in ast.iter_child_nodes(node):
            _note(child, uses, module)


@plugins.until_edited
def _parsed(path: Path) -> _Module:
    module, text = _Module(), path.read_bytes()
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # A plug-in may be written for another Python.
        module.statements[_ON_IMPORT].append(_Statement(text, set()))
        return module
    lines = text.splitlines()
    for node in tree.body:
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        statement = _Statement(b"\n".join(lines[first - 1 : node.end_lineno]), set())
        _note(node, statement.uses, module)
        for name in _defined(node):
            module.statements[name].append(statement)
    return module


def _file(stem: Path) -> Path | None:
    return next(filter(Path.is_file, [Path(f"{stem}.py"), stem / "__init__.py"]), None)


@cache
def _is_ours(path: Path) -> bool:
    return any(path.is_relative_to(PACKAGES / name) for name in _OURS)


@cache
def _is_in_package(path: Path) -> bool:
    """An installed variant's script is ours too, but lies in a plain folder."""
    return _is_ours(path) and (path.parent / "__init__.py").exists()


@cache
def _in_packages(dotted: tuple[str, ...], root: Path) -> Definition | None:
    return None if dotted[1:2] and dotted[1] in _PLUMBING else _entry_under(root, dotted)


def _entry_under(root: Path, dotted: tuple[str, ...]) -> Definition | None:
    for length in range(len(dotted), 0, -1):
        if path := _file(root.joinpath(*dotted[:length])):
            return Definition(path, *dotted[length : length + 1])
    return None


def _imported(dotted: tuple[str, ...], by: Path) -> Definition | None:
    """Find a name in our packages, or in a file beside a script. Libraries are left out."""
    if dotted[0] in _OURS:
        return _in_packages(dotted, PACKAGES)
    return None if _is_in_package(by) else _entry_under(by.parent, dotted)


def _texts(entries: Iterable[Definition]) -> Iterator[bytes]:
    seen: set[Definition] = set()
    waiting: list[Definition | None] = list(entries)
    while waiting:
        if (entry := waiting.pop()) is None or entry in seen:
            continue
        seen.add(entry)
        path, name = entry
        if name in _REGISTRIES and _is_ours(path):
            continue
        module = _parsed(path)
        waiting.append(Definition(path, _ON_IMPORT))
        if name == _WHOLE:
            waiting += (Definition(path, each) for each in module.statements)
        if name in module.imports:
            waiting.append(_imported(module.imports[name], path))
        for text, uses in module.statements.get(name, ()):
            yield text
            for first, *rest in uses:
                if first in module.imports:
                    waiting.append(_imported((*module.imports[first], *rest), path))
                if first in module.statements:
                    waiting.append(Definition(path, first))


@cache
def ours(module: str, name: str) -> Definition:
    """Name a definition in this installation, without importing its module."""
    entry = _entry_under(PACKAGES, (*module.split("."), name))
    assert entry is not None
    assert name in _parsed(entry.path).statements, entry
    return entry


def defining(value: object) -> Definition:
    """Find what made one of our objects: its assignment beside its class, or else that class."""
    named = value if hasattr(value, "__name__") else type(value)
    bound = (k for k, other in vars(sys.modules[named.__module__]).items() if other is value)
    return ours(named.__module__, next(bound, getattr(named, "__name__", "")))


@cache
def _digest_of_ours(entries: tuple[Definition, ...]) -> str:
    return sources.combined(set(_texts(entries)))


def digest(*entries: Definition) -> str:
    """Hash these definitions and all that they use, in turn."""
    if all(_is_ours(entry.path) for entry in entries):  # This process has loaded them for good.
        return _digest_of_ours(entries)
    return plugins.remembered(entries, lambda: sources.combined(set(_texts(entries))))


@plugins.until_edited
def _texts_in(path: Path) -> set[str]:
    nodes = ast.walk(ast.parse(path.read_bytes()))
    return {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}


@plugins.until_edited
def contents(path: Path) -> str:
    """Hash a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def data_beside(path: Path) -> list[str]:
    """Hash each file that a script names in a string, as a path from its own folder."""
    named = (path.parent / text for text in sorted(_texts_in(path)))
    return [contents(file) for file in filter(os.path.isfile, named)]
