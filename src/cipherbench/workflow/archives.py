"""Zip files of records."""

import hashlib
import io
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from cipherbench.errors import BadInput
from cipherbench.files import DAMAGED, MIB, printable, write_atomically
from cipherbench.files.outputs import destination
from cipherbench.records import Record
from cipherbench.store import MAX_RECORD_BYTES, parse_record, read_record

MAX_RECORDS = 100_000
MAX_UNPACKED_BYTES = 1024 * MIB


def is_hidden(name: str) -> bool:
    """Tell a dot file, such as the `._NAME.json` that macOS puts beside a record."""
    return Path(name).name.startswith(".")


def _files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [
        m for m in archive.infolist() if not (m.filename.endswith("/") or is_hidden(m.filename))
    ]


def _check_size(path: Path, members: Sequence[zipfile.ZipInfo]) -> None:
    if len(members) > MAX_RECORDS or sum(m.file_size for m in members) > MAX_UNPACKED_BYTES:
        raise BadInput(
            f"{path}: an archive may hold {MAX_RECORDS:,} records, and"
            f" {MAX_UNPACKED_BYTES // MIB} MiB once unpacked"
        )


def _record(archive: zipfile.ZipFile, member: zipfile.ZipInfo, source: str) -> Record | BadInput:
    if member.file_size > MAX_RECORD_BYTES:
        return BadInput(f"{source}: is larger than the limit of {MAX_RECORD_BYTES // MIB} MiB")
    try:
        with archive.open(member) as file:
            return parse_record(file.read(MAX_RECORD_BYTES), source)
    except BadInput as error:
        return error
    except DAMAGED as error:
        return BadInput(f"{source}: is damaged: {error}")


def _opened(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except DAMAGED as error:
        raise BadInput(f"{path}: not a readable zip file: {error}") from None


def read_archive(path: Path) -> Iterator[tuple[str, Record | BadInput]]:
    """Yield the place of each JSON file in an archive, with its record or what is wrong with it.

    Raises BadInput if the archive as a whole cannot be read.
    """
    with _opened(path) as archive:
        members = [member for member in _files(archive) if member.filename.endswith(".json")]
        _check_size(path, members)
        for member in members:
            source = f"{path}, {member.filename}"
            yield source, _record(archive, member, source)


def _holds_only_records(path: Path) -> bool:
    """One record that parses is enough, since the others may be of a later format."""
    if not zipfile.is_zipfile(path):
        return False
    with _opened(path) as archive:
        if not all(member.filename.endswith(".json") for member in _files(archive)):
            return False
    return any(isinstance(found, Record) for _, found in read_archive(path))


def add_to_archive(path: Path, records: Sequence[Path]) -> None:
    """Write record files into a new archive, or beside all that an archive of records has.

    Raises BadInput, and changes nothing, if the path holds any other file.
    """
    real = destination(path)
    if real.exists() and not _holds_only_records(path):
        raise BadInput(f"{path}: exists and is not an archive of records; choose another name")
    content = io.BytesIO(real.read_bytes() if real.exists() else b"")
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        members = {member.filename: member for member in archive.infolist()}
        for file in records:
            data, name = file.read_bytes(), printable(file.name)
            there = _record(archive, members[name], name) if name in members else None
            if there is not None and there != read_record(file):  # Both are kept.
                name = f"{hashlib.sha256(data).hexdigest()[:8]}/{name}"
            if name not in members:
                archive.write(file, name)
        _check_size(path, _files(archive))
    write_atomically(real, content.getvalue())
