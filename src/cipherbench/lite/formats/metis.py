"""Reads METIS graphs, which list the neighbours of one vertex on each line."""

from collections.abc import Iterator

import numpy as np

from cipherbench.lite.formats.lines import MAX_SIDE, Lines
from cipherbench.lite.sparse import Entries

_BLANKS = "; in METIS a blank line is a vertex without neighbours"


def _neighbour_lists(file: Lines, vertices: int) -> Iterator[list[str]]:
    """A blank line is a vertex without neighbours, unless the other lines are enough."""
    filled = sum(1 for _ in file.words("%")) - 1
    lines = file.words("%", blanks=filled < vertices)
    next(words for words in lines if words)
    kept = (words for number, words in enumerate(lines) if words or number < vertices)
    return file.counted(kept, vertices, "vertices", _BLANKS)


def read_metis(file: Lines) -> Entries:
    """Raises BadInput."""
    words, header = next(file.words("%"), []), file.line
    if not 2 <= len(words) <= 4:
        raise file.expected("METIS's `VERTICES EDGES`, or a Matrix Market banner on line 1", words)
    n, edges = file.whole("vertices", words[0], 1, MAX_SIDE), file.count("edges", words[1])
    flags = words[2].zfill(3) if words[2:] else "000"
    if len(flags) != 3 or set(flags) - {"0", "1"}:
        raise file.error(
            f"fmt = {words[2]:.40}: must be up to three digits, each 0 or 1."
            " Without a %%MatrixMarket banner, this is read as METIS"
        )
    constraints = file.count("ncon", words[3]) if words[3:] else 1
    skipped, step = int(flags[0]) + int(flags[1]) * constraints, 1 + int(flags[2])
    for i, words in enumerate(_neighbour_lists(file, n), 1):
        if len(words) < skipped or (len(words) - skipped) % step:
            raise file.error(f"a weight that fmt = {flags} asks for is missing")
        for at in range(skipped, len(words), step):
            weight = file.number(words[at + 1]) if step == 2 else 1
            file.add(i, file.whole("vertex", words[at], 1, n), weight)
    found = file.entries((n, n))
    _check_both_ways(file, found)
    if len(file) != 2 * edges:
        file.line = header
        raise file.error(f"edges = {edges}: the file has {len(file) / 2:.12g}")
    return found


def _check_both_ways(file: Lines, found: Entries) -> None:
    assert found.lines is not None
    rows, columns, n = found.rows.astype(np.int64), found.columns.astype(np.int64), found.shape[0]
    arcs, reversed_arcs = rows * n + columns, columns * n + rows
    if np.array_equal(np.sort(arcs), np.sort(reversed_arcs)):  # Far quicker than isin.
        return
    for at in np.flatnonzero(~np.isin(reversed_arcs, arcs))[:1]:
        file.line, i, j = int(found.lines[at]), rows[at] + 1, columns[at] + 1
        raise file.error(f"vertex {i} lists {j}, but {j} does not list {i}{_BLANKS}")
