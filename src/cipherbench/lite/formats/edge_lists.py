"""Reads graphs that have one arc on each line, as SNAP, KONECT and NetworkX write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.errors import BadInput
from cipherbench.files.numerals import readings
from cipherbench.lite.formats.lines import Lines, mirrored
from cipherbench.lite.sparse import Entries

_KONECT = re.compile(r"% ?(sym|asym) (\w*weighted|positive|\w*signed)\b")
_SOURCE = re.compile(r"(from|source|src|start|node|id).*|u")
_WEIGHT_NAMES = {"weight", "w", "cost", "distance", "length", "value"}
_DELIMITED = re.compile(r"\d+ ?[,;] ?\d")
_TARGET = re.compile(r"(to|target|dst|dest|end|node|id).*|v")


@dataclass(frozen=True, eq=False, kw_only=True)
class EdgeList(Entries):
    ids: NDArray[np.int64]
    """The file's name for each vertex, in order."""
    doubt: str = ""
    """Why its weights cannot be read, which matters only to a benchmark that reads them."""

    def vertex(self, name: object) -> int:
        """Give the number, from 1, of the vertex with this id. Raises BadInput."""
        if not (str(name).isdecimal() and (number := int(str(name))) in self.ids):
            raise BadInput(f"source = {name}: must be the id of a vertex in {self.path}")
        return int(np.searchsorted(self.ids, number)) + 1


class _Doubt(BadInput):
    """The arcs can be read, but not their weights."""


def _first_lines(file: Lines) -> tuple[str, str]:
    """Return the comments at the top of a file, and the first line that is no comment."""
    comments = takewhile(lambda words: words[0][0] in "#%", file.words())
    return "\n".join(map(" ".join, comments)), " ".join(next(file.words("#%"), []))


def _fields(line: str, first: str) -> list[str]:
    """Split a line at the separator that the file's first line has."""
    separator = next((mark for mark in ";," if mark in first), None)
    return [part.strip('" ') for part in line.split(separator)]


def _is_header(first: str) -> bool:
    """Another third column could be a time or a kind, and must not be taken for a weight."""
    names = _fields(first, first)
    is_short = len(names) in (2, 3) and _WEIGHT_NAMES.issuperset(names[2:])
    return is_short and bool(_SOURCE.fullmatch(names[0])) and not names[1].isdecimal()


def is_announced(file: Lines) -> bool:
    """Tell whether a file starts as only an edge list does."""
    comments, first = _first_lines(file)
    if _is_header(first) or _DELIMITED.match(first):
        return True
    marked = comments.startswith("#") or _KONECT.match(comments) or "{" in first
    return bool(marked) and first[:1].isdecimal()


def _weighted(file: Lines, lines: Iterator[list[str]]) -> Iterator[list[str]]:
    """Replace NetworkX's dictionary of each edge's attributes by the weight in it."""
    names = set(re.findall(r"""['"](\w+)['"] *:""", file.text.lower())) & _WEIGHT_NAMES
    if len(names) > 1 and "weight" not in names:
        raise _Doubt(
            file.error(f"{' or '.join(sorted(names))} could be the weight; name it weight")
        )
    name = names.pop() if len(names) == 1 else "weight"
    pattern = re.compile(rf"""['"]{name}['"] ?: ?(?:np\.\w+\()?([^,}})]+)""")
    for words in lines:
        weight = pattern.search(" ".join(words))
        if weight and name != "weight" and not readings(weight[1].strip()):
            raise _Doubt(file.error(f"{name} = {weight[1]:.40}: must be a number"))
        yield [*words[:2], weight[1] if weight else "1"]


def _ungrouped(file: Lines, lines: Iterator[list[str]]) -> Iterator[list[str]]:
    """Refuse a weight such as 12.000. Where semicolons separate, a point may group thousands."""
    for words in lines:
        if "." in words[-1] and len(readings(words[-1])) > 1:
            rule = "the point may be decimal or group thousands, so write it without one"
            raise _Doubt(file.error(f"value = {words[-1]}: {rule}"))
        yield words


def _check_header(file: Lines, comments: str, first: str, width: int) -> None:
    """Refuse rows that do not mean what their header says, also if that is a comment."""
    if _is_header(first):
        if (named := len(_fields(first, first))) != width:
            raise file.error(f"has {width} fields, but the header {named}")
        return
    header = comments.rpartition("\n")[2].lstrip("#% ")
    names = _fields(header, header)
    names_ends = len(names) == 3 and _SOURCE.fullmatch(names[0]) and _TARGET.fullmatch(names[1])
    if names_ends and width == 3 and names[2] not in _WEIGHT_NAMES:
        raise _Doubt(
            file.error(f"the third column is {names[2]!r:.40}; name it weight, or remove it")
        )


def _arcs(file: Lines, with_weights: bool = True) -> tuple[NDArray[Any], NDArray[np.int32]]:
    comments, first = _first_lines(file)
    lines: Iterator[list[str]] = file.words("#%")
    if _is_header(first):
        next(lines)
    if "{" in first:
        lines = _weighted(file, lines) if with_weights else lines
    elif _is_header(first) or _DELIMITED.match(first):
        lines = (_fields(" ".join(words), first) for words in lines)
        lines = _ungrouped(file, lines) if with_weights and ";" in first else lines
    elif _KONECT.match(comments):  # Its fourth column is a time.
        lines = (words[:3] for words in lines)
    if not with_weights:
        lines = (words[:2] for words in lines)
    words = next(lines, [])
    form = ["from", "to", "value"] if len(words) > 2 else ["from", "to"]
    if not words:
        raise file.error("the file has a header but no arcs")
    if with_weights and "{" not in first:
        _check_header(file, comments, first, len(words))
    return file.table(chain([words], lines), form, lowest=0)


def _graph(file: Lines, table: NDArray[Any], lines: NDArray[np.int32]) -> EdgeList:
    """Number the vertices in the order of their ids, which need not be consecutive."""
    comments, _ = _first_lines(file)
    if (edges := re.search(r"\bedges: (\d{1,18})\b", comments)) and len(table) < int(edges[1]):
        file.line = int(lines[-1])
        raise file.error(f"the file ends after {len(table)} of the {edges[1]} edges in its header")
    ids, ends = np.unique([table["from"], table["to"]], return_inverse=True)
    n, first = len(ids), min(ids[0], 1)
    # A header may count vertices that have no arcs. Their ids are then the gaps.
    nodes = re.search(r"\bnodes: (\d{1,8})\b", comments)
    if nodes and int(nodes[1]) > ids[-1] - first:
        n, ends = int(nodes[1]), ids[ends] - first
        ids = np.arange(first, first + n)
    rows, columns = ends.reshape(2, -1).astype(np.int32)
    values = table["value"].copy() if len(table[0]) > 2 else np.ones(len(table))
    found = Entries((n, n), rows, columns, values, file.path, lines)
    kind = re.search(r"\b(a?sym|(?:un)?directed)\b", comments)
    is_mirrored = kind and kind[1] in ("sym", "undirected")
    return EdgeList(**vars(mirrored(found) if is_mirrored else found), ids=ids)


def read_edge_list(file: Lines) -> Entries:
    """Raises BadInput."""
    try:
        return _graph(file, *_arcs(file))
    except _Doubt as doubt:
        return replace(_graph(file, *_arcs(file, with_weights=False)), doubt=str(doubt))


def _may_start_with_sizes(table: NDArray[Any]) -> bool:
    """Tell whether the first line could be a header that counts the vertices or the other lines."""
    first, ids = table[0], np.array([table["from"][1:], table["to"][1:]])
    if not ids.size:
        return False
    counts_lines = first[-1] == len(table) - 1 and max(first["from"], first["to"]) >= ids.max()
    return bool(counts_lines or (ids.min() > 0 and first["from"] >= ids.max()))


def read_unannounced(file: Lines) -> Entries | None:
    """Read bare lines of numbers as an edge list, or return None if they may be something else.

    A comment with % may be what is left of a Matrix Market banner.
    """
    if _first_lines(file)[0]:
        return None
    try:
        table, lines = _arcs(file)
    except BadInput:
        return None
    return None if _may_start_with_sizes(table) else _graph(file, table, lines)
