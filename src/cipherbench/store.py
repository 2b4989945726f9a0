"""Where each platform's records live, and which of them is current for a cell."""

import hashlib
import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from pathlib import Path

from cipherbench import home
from cipherbench.errors import BadInput
from cipherbench.files import MIB, read_text, validate, write_atomically
from cipherbench.host import machine
from cipherbench.records import FORMAT, WRONG, Cell, Platform, Record, hosts_of, slug

REFERENCE = "h100"
MAX_RECORD_BYTES = MIB


def this_platform() -> Platform:
    gpu = machine.gpu()
    return Platform(
        gpu=gpu.name if gpu else None,
        cpu=machine.cpu_model(),
        cpu_id=machine.cpu_id(),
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
    record = validate(Record, data, source)
    if flaw := record.flaw:
        raise BadInput(f"{source}: {flaw}")
    return record


def read_record(path: Path) -> Record:
    return parse_record(read_text(path, MAX_RECORD_BYTES), path)


@cache
def _say_once(text: str) -> None:
    print(text, file=sys.stderr)


def _read_or_pass_over(path: Path) -> Record | None:
    """A file that is damaged, or from a later release, is named and left as it is."""
    try:
        return read_record(path)
    except BadInput as error:
        _say_once(f"cipherbench: passing over {error}")
        return None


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


def _current_of(records: Sequence[Record]) -> Record:
    """Choose among the records of one cell. docs/formats.md gives the rule."""
    if len(records) == 1:
        return records[0]
    findings = [r for r in records if r.ok or r.status in WRONG]
    newest = max(findings or records, key=lambda r: r.provenance.time)
    alike = [r for r in findings if r.version == newest.version]
    if wrong := [r for r in alike if r.status == "wrong_result"]:
        return max(wrong, key=lambda r: r.provenance.time)
    if not newest.ok:
        return newest
    sound = [r for r in alike if r.ok and r.provenance.image == newest.provenance.image]
    # The paper's scale is preferred only within one build, since an earlier compiler's is stale.
    latest = max(sound, key=lambda r: (not r.disturbance, not r.debug, r.provenance.time))
    build = attrgetter("provenance.compiler", "provenance.flags")
    return max(
        (r for r in sound if build(r) == build(latest)),
        key=lambda r: (not r.disturbance, not r.debug, r.scale == "paper", r.provenance.time),
    )


def current(records: Iterable[Record]) -> dict[Cell, Record]:
    """The record that stands for each cell, from the oldest to the newest."""
    by_cell = defaultdict(list)
    for record in records:
        by_cell[record.cell].append(record)
    chosen = sorted(map(_current_of, by_cell.values()), key=lambda r: r.provenance.time)
    return {record.cell: record for record in chosen}


class _Index:
    """What has been read of a store. Records are never edited, so none is read twice."""

    def __init__(self) -> None:
        self.stamp: int | None = None
        self.forget()

    def forget(self) -> None:
        self.names: set[str] = set()
        self._unread: dict[str, list[tuple[Path, str]]] = defaultdict(list)
        self._by_name: dict[str, Record] = {}
        self._by_cell: dict[Cell, list[Record]] = defaultdict(list)

    def note(self, folder: Path, name: str) -> None:
        if name not in self.names:
            self.names.add(name)
            # A file that was renamed may be of any cell.
            prefix = name.rsplit(".", 3)[0] if name.count(".") == 6 else ""
            self._unread[prefix].append((folder, name))

    def _read(self, prefix: str) -> None:
        for folder, name in self._unread.get(prefix, ()):
            if record := _read_or_pass_over(folder / name):
                self._by_name[name] = record
                self._by_cell[record.cell].append(record)
        self._unread.pop(prefix, None)

    def find(self, cell: Cell) -> Record | None:
        """Reads only the files whose names could be this cell's."""
        if self._unread:
            self._read(_prefix(cell))
            self._read("")
        return _current_of(self._by_cell[cell]) if cell in self._by_cell else None

    def everything(self) -> dict[str, Record]:
        """Read every record, and give them in the order of their files' names."""
        for prefix in list(self._unread):
            self._read(prefix)
        return dict(sorted(self._by_name.items()))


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

    @property
    def profiles_folder(self) -> Path:
        return self.folder("results") / "profiles"

    def _listing(self) -> dict[str, Path]:
        """The folder of each record, by its name."""
        folders = [self.records_folder]
        if self.name == REFERENCE:
            folders.append(Store(home.data(), REFERENCE).records_folder)
        return {
            name: folder
            for folder in filter(Path.is_dir, folders)
            for name in os.listdir(folder)  # noqa: PTH208 (making paths takes ten times as long)
            if name.endswith(".json") and not name.startswith(".")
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
        return list(self._indexed(self._stamp()).everything().values())

    def files_of(self, records: Iterable[Record]) -> dict[Cell, Path]:
        """Find the file of each of these stored records, which a user may have renamed."""
        identity = attrgetter("cell", "provenance.time", "status")
        stored, folders = self._indexed(self._stamp()).everything(), self._listing()
        names = {identity(record): name for name, record in stored.items()}
        return {r.cell: folders[names[identity(r)]] / names[identity(r)] for r in records}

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

    def keep(self, record: Record) -> Record:
        """Store a new measurement, and return what it must be reported as.

        That is the record itself, unless the same sources have given a wrong result before. A
        failure that only repeats the cell's current record is not stored again.
        """
        old = self.latest([record.cell]).get(record.cell)
        outcome = attrgetter("version", "status", "reason")
        if record.ok or old is None or outcome(old) != outcome(record):
            self.add(record)
        now = self.latest([record.cell]).get(record.cell, record)
        if not (record.ok and now.status == "wrong_result"):
            return record
        reason = (
            f"it passed now, but the same sources gave a wrong result on {now.provenance.time:%F}:"
            f" {now.reason}. That stands until they change, or until {record_name(now)} is deleted"
        )
        return now.model_copy(update={"reason": reason})


class NodeStore(Store):
    """A store as one job of a cluster sees it, while others add the records of other cells."""

    def _stamp(self) -> int:
        return 0

    def join(self, host: Platform) -> None:
        """Raises BadInput unless the host has this platform's GPU model.

        Any one record names that model. Until there is one, the first node to ask decides it.
        """
        records = (_read_or_pass_over(folder / name) for name, folder in self._listing().items())
        if first := next(hosts_of(filter(None, records)), None):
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


def existing_store(root: Path, name: str | None = None) -> Store:
    """The store of a platform, by default this machine. Raises BadInput if it has no records."""
    store = Store(root, name or this_platform().name)
    if not store.paths():
        known = ", ".join(platform_names(root))
        raise BadInput(f"platform = {store.name}: has no records; these have: {known}")
    return store
