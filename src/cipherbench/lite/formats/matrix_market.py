"""Reads Matrix Market files.

NumPy parses the entries. SciPy's `mmread` does not, because it drops what follows the start of a
number without a word: it reads `0,5` as 0 and `1.0D+02` as 1.
"""

import numpy as np

from cipherbench.lite.formats.lines import MAX_SIDE, Lines, mirrored
from cipherbench.lite.sparse import Entries

_FIELDS = ("real", "double", "integer", "unsigned-integer")
_SYMMETRIES = {"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}
"""The sign of the mirror image of an entry, or 0 if it has none."""


def _banner(file: Lines) -> tuple[bool, bool, int]:
    """Return whether the file lists every entry, whether it has values, and its symmetry."""
    words = next(file.words())
    if len(words) != 5 or words[1] != "matrix" or words[2] not in ("coordinate", "array"):
        raise file.expected("`%%MatrixMarket matrix coordinate|array FIELD SYMMETRY`", words)
    dense, field, symmetry = words[2] == "array", words[3], words[4]
    fields = _FIELDS if dense else (*_FIELDS, "pattern")
    for name, word, known in (("field", field, fields), ("symmetry", symmetry, (*_SYMMETRIES,))):
        if word not in known:
            raise file.error(f"{name} = {word:.40}: must be one of {', '.join(known)}")
    return dense, field != "pattern", _SYMMETRIES[symmetry]


def read_matrix_market(file: Lines) -> Entries:
    """Raises BadInput."""
    dense, valued, mirror = _banner(file)
    lines = file.words("%")
    if len(words := next(lines, [])) != (2 if dense else 3):
        raise file.expected("`ROWS COLUMNS`" if dense else "`ROWS COLUMNS ENTRIES`", words)
    m, n = file.whole("rows", words[0], 1, MAX_SIDE), file.whole("columns", words[1], 1, MAX_SIDE)
    if mirror and m != n:
        raise file.error(f"a symmetric matrix must be square, not {m} by {n}")
    if dense:
        count = n * (n + mirror) // 2 if mirror else m * n
        table, at = file.table(file.counted(lines, count, "entries"), ["value"])
        # The values run down each column, and from the diagonal on if they are mirrored.
        places = np.triu_indices(n, int(mirror < 0)) if mirror else np.divmod(np.arange(count), m)
        columns, rows, values, at = (x[table["value"] != 0] for x in (*places, table["value"], at))
    else:
        form = ["row", "column", "value"] if valued else ["row", "column"]
        count = file.count("entries", words[2])
        table, at = file.table(file.counted(lines, count, "entries"), form)
        for name, size in (("row", m), ("column", n)):
            file.require(name, table, table[name] <= size, at, f"from 1 to {size}")
        rows, columns = table["row"] - 1, table["column"] - 1
        values = table["value"].copy() if valued else np.ones(count)
    found = Entries((m, n), rows.astype(np.int32), columns.astype(np.int32), values, file.path, at)
    return mirrored(found, mirror) if mirror else found
