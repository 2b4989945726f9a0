"""Where each platform's records live, and which of them is current for a cell."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from cipherbench import home, machine
from cipherbench.errors import BadInput
from cipherbench.files import MIB, read_text, validate, write_atomically
from cipherbench.records import FORMAT, WRONG, Cell, Platform, Record, hosts_of, slug

REFERENCE = "h100"
MAX_RECORD_BYTES = MIB


def this_platform() -> Platform:
    gpu = machine.gpu()
    return Platform(
        gpu=gpu.name if gpu else None,
        cpu=machine.cpu_model(),
        threads=machine.threads(),
        memory_bytes=machine.memory_bytes(),
        gpu_memory_bytes=gpu.memory_bytes if gpu else None,
        driver=gpu.driver if gpu else None,
    )


def parse_record(text: str | bytes, source: object) -> Record:
    """Raises BadInput."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{source}: not a whole JSON record: {error}") from None
    if isinstance(data, dict) and data.get("format") != FORMAT:
        raise BadInput(f"{source}: format = {data.get('format')}: this release reads {FORMAT}")
    return validate(Record, data, source)


def read_record(path: Path) -> Record:
    return parse_record(read_text(path, MAX_RECORD_BYTES), path)


def record_text(record: Record) -> str:
    """JSON with one line for each field."""
    fields = record.model_dump(mode="json").items()
    return "{\n" + ",\n".join(f' "{name}": {json.dumps(value)}' for name, value in fields) + "\n}\n"


def _prefix(cell: Cell) -> str:
    return ".".join(
        slug(w)[:40] or "_" for w in (cell.workload, cell.params, cell.variant, cell.kind)
    )


def record_name(record: Record) -> str:
    """The cell, a digest of the cell and its sources, and the time, so that no name is reused."""
    cell, origin = record.cell, record.provenance
    content = f"{cell} {origin.sources} {origin.parameters} {record.platform}"
    digest = hashlib.sha256(content.encode()).hexdigest()[:10]
    return f"{_prefix(cell)}.{digest}.{origin.time:%Y%m%dT%H%M%S%f}.json"


def _rank(record: Record) -> tuple[bool, datetime]:
    return record.ok or record.status in WRONG, record.provenance.time


def current(records: Iterable[Record]) -> dict[Cell, Record]:
    """The newest record of each cell. A failed attempt does not hide an earlier finding."""
    return {record.cell: record for record in sorted(records, key=_rank)}


class _Index:
    """What has been read of a store. Records are never edited, so none is read twice."""

    def __init__(self) -> None:
        self.stamp: int | None = None
        self.forget()

    def forget(self) -> None:
        self.names: set[str] = set()
        self._unread: dict[str, list[tuple[Path, str]]] = defaultdict(list)
        self._by_name: dict[str, Record] = {}
        self._current: dict[Cell, Record] = {}

    def note(self, folder: Path, name: str) -> None:
        if name not in self.names:
            self.names.add(name)
            # A file that was renamed may be of any cell.
            prefix = name.rsplit(".", 3)[0] if name.count(".") == 6 else ""
            self._unread[prefix].append((folder, name))

    def _read(self, prefix: str) -> None:
        for folder, name in self._unread.get(prefix, ()):
            self._by_name[name] = record = read_record(folder / name)
            old = self._current.setdefault(record.cell, record)
            if old is not record and _rank(old) <= _rank(record):
                self._current[record.cell] = record
        self._unread.pop(prefix, None)

    def find(self, cell: Cell) -> Record | None:
        """Reads only the files whose names could be this cell's."""
        if self._unread:
            self._read(_prefix(cell))
            self._read("")
        return self._current.get(cell)

    def everything(self) -> list[Record]:
        for prefix in list(self._unread):
            self._read(prefix)
        return [self._by_name[name] for name in sorted(self._by_name)]


@dataclass(frozen=True)
class Store:
    """One platform's folders under `root`."""

    root: Path
    name: str
    _index: _Index = field(default_factory=_Index, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,99}", self.name, re.ASCII):
            raise BadInput(f"platform = {self.name}: use up to 100 letters, digits, _, . and -")

    def folder(self, kind: str) -> Path:
        return self.root / kind / self.name

    @property
    def records_folder(self) -> Path:
        return self.folder("results") / "records"

    def _listing(self) -> dict[str, Path]:
        """The folder of each record, by its name."""
        folders = [self.records_folder]
        if self.name == REFERENCE:
            folders.append(Store(home.data(), REFERENCE).records_folder)
        return {
            name: folder
            for folder in filter(Path.is_dir, folders)
            for name in os.listdir(folder)  # noqa: PTH208 (making paths takes ten times as long)
            if name.endswith(".json")
        }

    def _stamp(self) -> int:
        """Changes when any process adds or removes a record."""
        return self.records_folder.stat().st_mtime_ns if self.records_folder.is_dir() else 0

    def paths(self) -> list[Path]:
        """The stored records. The reference platform's also come with the installation."""
        return [folder / name for name, folder in sorted(self._listing().items())]

    def _indexed(self, stamp: int) -> _Index:
        index, listing = self._index, self._listing()
        if not index.names <= listing.keys():
            index.forget()
        for name in sorted(listing.keys() - index.names):
            index.note(listing[name], name)
        index.stamp = stamp
        return index

    def records(self) -> list[Record]:
        return self._indexed(self._stamp()).everything()

    def latest(self, cells: Iterable[Cell]) -> dict[Cell, Record]:
        """The current record of those cells that have one. Cheap to ask again and again."""
        stamp = self._stamp()
        index = self._index if stamp == self._index.stamp else self._indexed(stamp)
        return {cell: record for cell in cells if (record := index.find(cell))}

    def check_joins(self, platforms: Iterable[Platform]) -> None:
        """Raises BadInput unless these hosts and those already here all have one GPU model."""
        self._check_gpus([*platforms, *hosts_of(self.records())])

    def _check_gpus(self, platforms: Iterable[Platform]) -> None:
        if len(gpus := {platform.gpu or "no GPU" for platform in platforms}) > 1:
            raise BadInput(
                f"platform = {self.name}: joins only hosts with the same GPU,"
                f" not {' and '.join(sorted(gpus))}"
            )

    def add(self, record: Record) -> Path:
        path = self.records_folder / record_name(record)
        if not path.exists():
            up_to_date = self._stamp() == self._index.stamp
            write_atomically(path, record_text(record))
            if up_to_date:
                self._index.stamp = self._stamp()
                self._index.note(path.parent, path.name)
        return path


class NodeStore(Store):
    """A store as one job of a cluster sees it, while others add the records of other cells."""

    def _stamp(self) -> int:
        return 0

    def join(self, host: Platform) -> None:
        """Raises BadInput unless the host has this platform's GPU model.

        Any one record names that model. Until there is one, the first node to ask decides it.
        """
        records = (read_record(folder / name) for name, folder in self._listing().items())
        if first := next(hosts_of(records), None):
            self._check_gpus([host, first])
            return
        claim = self.records_folder / ".first-host"
        write_atomically(claim, host.model_dump_json(), replace=False)
        try:
            self._check_gpus([host, Platform.model_validate_json(claim.read_bytes())])
        except BadInput as error:
            raise BadInput(f"{error}; the first node's is noted in {claim}") from None


def platform_names(root: Path) -> list[str]:
    """The platforms that have records."""
    names = {path.parent.name for path in root.glob("results/*/records")} | {REFERENCE}
    return sorted(name for name in names if Store(root, name).paths())


def local_store(root: Path, name: str | None = None) -> Store:
    """The store that this machine's measurements go to. Raises BadInput if it may not join it."""
    host = this_platform()
    store = Store(root, name or host.name)
    store.check_joins([host])
    return store
