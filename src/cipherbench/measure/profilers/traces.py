"""The files that Nsight leaves, which are kept beside a platform's records."""

import hashlib
import shutil
from pathlib import Path

from cipherbench.files import replacing
from cipherbench.records import Cell, Record, slug

LEFT = {"profile": ("trace.nsys-rep", "trace.sqlite"), "counters": ("counters.ncu-rep",)}
"""By kind of cell, the files in its folder. The first is the report that Nsight's viewer opens."""


def stem(cell: Cell) -> str:
    words = slug(" ".join([cell.workload, cell.params, cell.variant, cell.options_text]))
    return f"{words[:150]}-{hashlib.sha256(str(cell).encode()).hexdigest()[:6]}"


def paths(folder: Path, cell: Cell) -> list[Path]:
    """Name the files that a cell's latest profile has in a platform's folder of profiles."""
    return [folder / f"{stem(cell)}{Path(name).suffix}" for name in LEFT.get(cell.kind, ())]


def digest(report: Path) -> str:
    with report.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def keep(cell_folder: Path, folder: Path, cell: Cell, is_private: bool = False) -> str:
    """Move a cell's files to `folder`, and return its report's digest if it has left one.

    Private files may then be read by their owner alone.
    """
    left = [cell_folder / name for name in LEFT.get(cell.kind, ())]
    if not (left and left[0].is_file()):
        return ""
    folder.mkdir(parents=True, exist_ok=True)
    found = digest(left[0])
    # The report goes last, so that it is never beside the export of an earlier run.
    paths(folder, cell)[0].unlink(missing_ok=True)
    for source, target in reversed(list(zip(left, paths(folder, cell), strict=True))):
        target.unlink(missing_ok=True)
        if source.is_file():
            if is_private:
                source.chmod(0o600)
            with replacing(target) as partial:
                partial.touch(0o600)  # A move between file systems sets the mode only at its end.
                shutil.move(source, partial)
    return found


def of_record(folder: Path, record: Record) -> list[Path]:
    """List the files from which this very record was reduced, if they are in the folder."""
    present = [path for path in paths(folder, record.cell) if path.is_file()]
    is_its_own = record.trace and present and digest(present[0]) == record.trace
    return present if is_its_own else []
