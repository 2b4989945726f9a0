"""Moves records between hosts."""

import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from cipherbench.errors import BadInput
from cipherbench.measure.profilers import traces
from cipherbench.records import Record, hosts_of
from cipherbench.store import Store, read_record, record_name, record_text
from cipherbench.workflow.archives import add_to_archive, is_hidden, read_archive, unpack_profiles

PassOver = Callable[[BadInput], None]
"""Is told of each file that a transfer leaves out, and why."""


def read_or_error(path: Path) -> Record | BadInput:
    try:
        return read_record(path)
    except BadInput as error:
        return error


def export_records(
    store: Store, target: Path, pass_over: PassOver, with_profiles: bool = False
) -> tuple[int, int]:
    """Add a platform's records that parse to a zip file, and on request their Nsight files.

    Return how many there are of each.
    """
    records = {}
    for path in store.paths():
        if isinstance(found := read_or_error(path), BadInput):
            pass_over(found)
        else:
            records[path] = found
    if not records:
        raise BadInput(f"{store.records_folder}: there are no records to export")
    profiles: list[tuple[Record, Path]] = []
    for record in (record for record in records.values() if with_profiles and record.trace):
        files = traces.of_record(store.profiles_folder, record)
        if files and record.trace_is_private:
            pass_over(BadInput(f"{files[0]}: may hold other processes' environment variables"))
        else:
            profiles += ((record, path) for path in files)
    add_to_archive(target, list(records), profiles)
    return len(records), len(profiles)


def _is_drawn(path: Path) -> bool:
    """Tell a file that drawing a platform's report leaves beside its records."""
    return path.parent.name == "findings" and path.parent.with_name("records").is_dir()


def _read(path: Path) -> Iterator[tuple[object, Record | BadInput]]:
    """Yield each place that should hold a record, with the record or what is wrong there."""
    if path.is_dir():
        files = (p for p in sorted(path.rglob("*.json")) if not (is_hidden(p.name) or _is_drawn(p)))
        yield from ((file, read_or_error(file)) for file in files)
    elif path.suffix.lower() == ".json" or not path.exists():
        yield path, read_or_error(path)
    else:
        try:
            yield from read_archive(path)
        except BadInput as error:
            yield path, error


def _incoming(
    root: Path, paths: Sequence[Path], platform: str | None, pass_over: PassOver
) -> dict[Store, list[Record]]:
    chosen, incoming = Store(root, platform) if platform else None, defaultdict(list)
    for path in paths:
        empty = path, BadInput(f"{path}: holds no records")
        read = list(_read(path)) or [empty]
        hosts = {host.name for host in hosts_of(r for _, r in read if isinstance(r, Record))}
        for source, found in read:
            if isinstance(found, BadInput):
                pass_over(found)
                continue
            # A model's record is the same on any host, so it stays with those that it came with.
            name = next(iter(hosts)) if len(hosts) == 1 else found.platform.name
            try:  # An edit may leave valid fields that name no platform, or cannot be written.
                store = chosen or Store(root, name)
                record_name(found), record_text(found)
            except ValueError as error:
                pass_over(BadInput(f"{source}: cannot be stored: {error}"))
            else:
                incoming[store].append(found)
    return incoming


def add_record(store: Store, record: Record, pass_over: PassOver) -> Path | None:
    """Store a record and return its path, unless a different file already has its name."""
    path = store.records_folder / record_name(record)
    if path.exists() and read_or_error(path) != record:
        pass_over(BadInput(f"{path}: differs from the incoming record of that name, and stays"))
        return None
    return store.add(record)


def import_records(
    root: Path, paths: Sequence[Path], platform: str | None, pass_over: PassOver
) -> dict[str, int]:
    """Merge zip files, folders or single records, and return the number of new ones by platform.

    Raises BadInput, and stores nothing, if a platform would join hosts with different GPUs.
    """
    incoming = _incoming(root, paths, platform, pass_over)
    for store, records in incoming.items():
        store.check_joins(hosts_of(records))
    added = {}
    for store, records in incoming.items():
        before = len(store.paths())
        for record in records:
            add_record(store, record, pass_over)
        added[store.name] = len(store.paths()) - before
        _import_profiles(store, records, paths, pass_over)
    return added


def _import_profiles(
    store: Store, records: Sequence[Record], paths: Sequence[Path], pass_over: PassOver
) -> None:
    """Unpack the Nsight files of those incoming records that are now current."""
    archives, folder = list(filter(zipfile.is_zipfile, paths)), store.profiles_folder
    for record in store.latest(r.cell for r in records if r.trace).values():
        for path in archives:
            try:
                if not traces.of_record(folder, record):
                    unpack_profiles(path, record, folder)
            except BadInput as error:
                pass_over(error)
