"""Reads DIMACS graphs: the arcs of shortest paths and flows, and the edges of colourings."""

from cipherbench.lite.formats.lines import MAX_SIDE, Lines
from cipherbench.lite.sparse import Entries

_NOT_ARCS = {"n", "v", "d", "x"}
"""These lines give a vertex's weight or place, or describe how the graph was generated."""
_PACE_PROBLEMS = {"tw", "td", "tdp", "ds", "cep"}
"""The PACE challenges write an edge without its `e`."""


def read_dimacs(file: Lines) -> Entries:
    """Raises BadInput."""
    lines = file.words("c%#")
    if len(words := next(lines, [])) != 4 or words[0] != "p":
        edge_list = "an edge list's header `from,to[,weight]` with no other columns"
        raise file.expected(f"DIMACS's `p sp VERTICES ARCS`, or {edge_list}", words)
    n = file.whole("vertices", words[2], 1, MAX_SIDE)
    arcs = file.count("arcs", words[3])
    if words[1] in _PACE_PROBLEMS:
        lines = (["e", *words] if words[0].isdecimal() else words for words in lines)
    for words in file.counted((w for w in lines if w[0] not in _NOT_ARCS), arcs, "arcs"):
        if (words[0], len(words)) not in (("a", 4), ("e", 3), ("e", 4)):
            raise file.expected("`a FROM TO WEIGHT` or `e FROM TO`", words)
        i, j = file.whole("vertex", words[1], 1, n), file.whole("vertex", words[2], 1, n)
        weight = file.number(words[3]) if len(words) == 4 else 1
        file.add(i, j, weight)
        if words[0] == "e" and i != j:
            file.add(j, i, weight)
    return file.entries((n, n))
