"""Moves records between hosts, and into the committed reference."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from cipherbench import home
from cipherbench.errors import BadInput
from cipherbench.exhibits import EXHIBITS
from cipherbench.files import write_atomically
from cipherbench.machine import LIMITED
from cipherbench.records import Record, hosts_of
from cipherbench.store import (
    MAX_RECORD_BYTES,
    REFERENCE,
    Store,
    current,
    parse_record,
    read_record,
)
from cipherbench.sweep import cells_of

MAX_RECORDS = 100_000


def export_records(store: Store, target: Path) -> int:
    """Write a platform's records as one zip file, and return how many."""
    paths = store.paths()
    if not paths:
        raise BadInput(f"{store.records_folder}: there are no records to export")
    if target.exists() and not zipfile.is_zipfile(target):
        raise BadInput(f"{target}: exists and is not a zip file; choose another name")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in paths:
            archive.write(path, path.name)
    write_atomically(target, content.getvalue())
    return len(paths)


def _is_record(name: str) -> bool:
    return name.endswith(".json") and not Path(name).name.startswith(".")


def _read_archive(path: Path) -> list[Record]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if _is_record(member.filename)]
            if len(members) > MAX_RECORDS or any(m.file_size > MAX_RECORD_BYTES for m in members):
                raise BadInput(f"{path}: the limit is {MAX_RECORDS} records of 1 MiB each")
            return [parse_record(archive.read(m), f"{path}, {m.filename}") for m in members]
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise BadInput(f"{path}: not a readable zip file: {error}") from None


def _read(path: Path) -> list[Record]:
    if path.is_dir():
        found = [read_record(p) for p in sorted(path.rglob("*.json")) if _is_record(p.name)]
    elif path.suffix.lower() == ".json" or not path.exists():
        found = [read_record(path)]
    else:
        found = _read_archive(path)
    if not found:
        raise BadInput(f"{path}: holds no records")
    return found


def import_records(root: Path, paths: Sequence[Path], platform: str | None) -> dict[str, int]:
    """Merge zip files, folders or single records, all or none. Returns the new ones by platform."""
    incoming = defaultdict(list)
    for record in (record for path in paths for record in _read(path)):
        incoming[Store(root, platform or record.platform.name)].append(record)
    for store, records in incoming.items():
        store.check_joins(hosts_of(records))
    added = {}
    for store, records in incoming.items():
        before = len(store.paths())
        for record in records:
            store.add(record)
        added[store.name] = len(store.paths()) - before
    return added


def promote(source: Store) -> tuple[Store, int]:
    """Make a platform's verified records of exhibit cells the reference for those cells."""
    checkout = home.checkout()
    if checkout is None:
        raise BadInput("promoting changes the repository: run it from a checkout's own .venv")
    reference = Store(checkout, REFERENCE)
    wanted = set(cells_of(EXHIBITS.values(), "paper"))
    chosen = {c: r for c, r in current(source.records()).items() if c in wanted and r.ok}
    if not chosen:
        raise BadInput(f"platform = {source.name}: has no verified record that an exhibit uses")
    for record in chosen.values():
        commit = record.provenance.commit
        gpu = record.platform.gpu or ""
        if record.cell.kind != "model" and ("H100" not in gpu or gpu.startswith(LIMITED)):
            raise BadInput(f"{record.cell}: the reference needs an H100, not {record.platform}")
        if record.debug or commit == "unknown" or commit.endswith("-dirty"):
            raise BadInput(
                f"{record.cell}: the reference needs a release build of committed sources,"
                f" not {record.provenance.build_type} at {commit}"
            )
    reference.check_joins(hosts_of(chosen.values()))
    kept = {reference.add(record) for record in chosen.values()}
    for path in set(reference.paths()) - kept:
        if read_record(path).cell in chosen:
            path.unlink()
    return reference, len(chosen)
