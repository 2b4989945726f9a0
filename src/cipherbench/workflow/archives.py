"""Zip files of records, and perhaps of the Nsight files that those were reduced from."""

import hashlib
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from cipherbench.errors import BadInput
from cipherbench.files import DAMAGED, MIB, printable, replacing
from cipherbench.files.outputs import destination
from cipherbench.measure.profilers import traces
from cipherbench.records import Record
from cipherbench.store import MAX_RECORD_BYTES, parse_record, read_record

MAX_RECORDS = 100_000
MAX_UNPACKED_BYTES = 1024 * MIB
MAX_PROFILE_BYTES = 64 * 1024 * MIB
_PROFILES = "profiles/"


def is_hidden(name: str) -> bool:
    """Tell a dot file, such as the `._NAME.json` that macOS puts beside a record."""
    return Path(name).name.startswith(".")


def _files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """List its files, apart from those of profiles."""
    files = (m for m in archive.infolist() if not m.filename.endswith("/"))
    return [m for m in files if not (is_hidden(m.filename) or _is_profile(m))]


def _is_profile(member: zipfile.ZipInfo) -> bool:
    suffixes = tuple(Path(name).suffix for names in traces.LEFT.values() for name in names)
    return member.filename.startswith(_PROFILES) and member.filename.endswith(suffixes)


def _profile_name(record: Record, path: Path) -> str:
    return f"{_PROFILES}{record.trace}/{path.name}"


def _check_profiles_size(path: Path, archive: zipfile.ZipFile) -> None:
    if sum(m.file_size for m in filter(_is_profile, archive.infolist())) > MAX_PROFILE_BYTES:
        raise BadInput(f"{path}: an archive may hold {MAX_PROFILE_BYTES >> 30} GiB of profiles")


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


def add_to_archive(
    path: Path, records: Sequence[Path], profiles: Iterable[tuple[Record, Path]] = ()
) -> None:
    """Write record files into a new archive, or beside all that an archive of records has.

    `profiles` are Nsight's files, each with its record. Raises BadInput, and changes nothing, if
    the path holds any other file.
    """
    real = destination(path)
    has_content = real.exists() and real.stat().st_size > 0
    if has_content and not _holds_only_records(path):
        raise BadInput(f"{path}: exists and is not an archive of records; choose another name")
    with replacing(real) as new:
        if has_content:
            shutil.copyfile(real, new)
        with zipfile.ZipFile(new, "a", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            members = {member.filename: member for member in archive.infolist()}
            for file in records:
                data, name = file.read_bytes(), printable(file.name)
                there = _record(archive, members[name], name) if name in members else None
                if there is not None and there != read_record(file):  # Both are kept.
                    name = f"{hashlib.sha256(data).hexdigest()[:8]}/{name}"
                if name not in members:
                    archive.write(file, name)
            for record, file in profiles:
                if (name := _profile_name(record, file)) not in members:
                    archive.write(file, name)
            _check_size(path, _files(archive))
            _check_profiles_size(path, archive)


def unpack_profiles(path: Path, record: Record, folder: Path) -> None:
    """Put a record's Nsight files into a folder, if the archive has them. Raises BadInput.

    Their names come from the record's cell, so an archive cannot choose where a file goes.
    """
    with _opened(path) as archive:
        names = [_profile_name(record, file) for file in traces.paths(folder, record.cell)]
        if not names or names[0] not in archive.namelist():
            return
        _check_profiles_size(path, archive)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".") as scratch:
            files = [Path(scratch, name) for name in traces.LEFT[record.cell.kind]]
            try:
                for name, file in zip(names, files, strict=True):
                    if name in archive.namelist():
                        with archive.open(name) as source, file.open("wb") as target:
                            shutil.copyfileobj(source, target)
            except DAMAGED as error:
                raise BadInput(f"{path}, {name}: is damaged: {error}") from None
            if traces.digest(files[0]) != record.trace:
                raise BadInput(f"{path}, {names[0]}: is not the report that its record names")
            traces.keep(Path(scratch), folder, record.cell)
