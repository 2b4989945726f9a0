"""The addresses by which a number leads to its records. They start in the folder of pages."""

import base64
import hashlib
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from cipherbench.records import Cell
from cipherbench.store import REFERENCE, Store
from cipherbench.tables import counted


class Link(NamedTuple):
    text: str
    address: str


def anchor(cell: Cell | str) -> str:
    """Name a cell's entry on the page of measurements. The name is the same on every platform."""
    return base64.b32encode(hashlib.sha256(str(cell).encode()).digest()[:5]).decode().lower()


class RecordLinks:
    """Makes links to the entries of those cells that a platform has records of.

    A link's query lets the page's script hide the other entries. Without the script, its fragment
    still leads to the first of them.
    """

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._anchors = {name: anchor(name) for name in map(str, cells)}

    def _present(self, cells: Iterable[Cell | str]) -> list[str]:
        names = dict.fromkeys(map(str, cells))
        return [self._anchors[name] for name in names if name in self._anchors]

    def to_cells(self, cells: Iterable[Cell | str]) -> Link | None:
        if not (found := self._present(cells)):
            return None
        address = f"measurements.html?only={'.'.join(found)}#{found[0]}"
        return Link(counted(len(found), "record"), address)

    def to_exhibit(self, exhibit: str, cells: Iterable[Cell]) -> Link | None:
        if not (found := self._present(cells)):
            return None
        address = f"measurements.html?exhibit={quote(exhibit)}#{found[0]}"
        return Link(counted(len(found), "record"), address)


def record_address(store: Store, file: Path) -> str:
    """Give the address of a record's file. `provide_records` makes the reference's lead to it."""
    return f"{'records' if store.name == REFERENCE else '../records'}/{quote(file.name)}"


def provide_records(store: Store, files: Mapping[Cell, Path], folder: Path) -> None:
    """Make the reference's records reachable as `records` in its folder of pages.

    Outside the checkout they lie in the installed package, whose path no page may hold, since the
    pages are the same wherever they are drawn. There `records` holds copies. Where the records
    are beside the pages, it is a link to their folder.
    """
    if store.name != REFERENCE:
        return
    place = folder / "records"
    is_beside = all((store.records_folder / file.name).exists() for file in files.values())
    if place.is_symlink() or place.is_file():  # Git may check out a link as a plain file.
        place.unlink()
    elif place.exists():
        shutil.rmtree(place)
    if is_beside:
        place.symlink_to("../records", target_is_directory=True)
        return
    place.mkdir()
    for file in files.values():
        shutil.copyfile(file, place / file.name)
