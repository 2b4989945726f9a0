"""Reads a matrix or a graph. A file's first lines tell its format."""

from pathlib import Path

from cipherbench.errors import BadInput
from cipherbench.files import MIB, check_name, read_text
from cipherbench.lite.formats import edge_lists
from cipherbench.lite.formats.dimacs import read_dimacs
from cipherbench.lite.formats.lines import Lines
from cipherbench.lite.formats.matrix_market import read_matrix_market
from cipherbench.lite.formats.metis import read_metis
from cipherbench.lite.sparse import Entries

MAX_BYTES = 128 * MIB
_NEVER_EDGE_LISTS = {".graph", ".metis", ".mtx"}


def read_entries(path: Path) -> Entries:
    """Read a Matrix Market, DIMACS or METIS file, or an edge list.

    Raises BadInput, naming the line.
    """
    check_name(path)
    file = Lines(path, read_text(path, MAX_BYTES))
    if (first := next(file.words(), None)) is None:
        raise BadInput(f"{path}: the file is empty")
    if first[0].lstrip("%") == "matrixmarket":
        return read_matrix_market(file)
    if edge_lists.is_announced(file):
        return edge_lists.read_edge_list(file)
    if not next(file.words("%#"), ["0"])[0].isdecimal():
        return read_dimacs(file)
    try:
        return read_metis(file)
    except BadInput as error:
        if _NEVER_EDGE_LISTS & set(map(str.lower, path.suffixes)):
            raise
        if found := edge_lists.read_unannounced(Lines(path, file.text)):
            return found
        raise BadInput(
            f"{error}. If this is an edge list, start it with a line `# edges`"
        ) from None
