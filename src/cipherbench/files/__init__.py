"""Reading what users write, and writing so that no reader sees half a file."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, TypeVar

import numpy as np
import yaml
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from cipherbench.errors import BadInput
from cipherbench.files.yaml_loader import Loader

MIB = 1 << 20
MAX_ARRAY_BYTES = 256 * MIB
DAMAGED = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
"""What the standard library raises for a damaged or encrypted archive or compressed file."""
DAMAGED_ARRAYS = (*DAMAGED, TypeError, SyntaxError, TokenError, MemoryError, OverflowError)
"""NumPy adds these for an array whose header is damaged."""
_PACKED: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
M = TypeVar("M", bound=BaseModel)


class Strict(BaseModel):
    """An immutable model for which unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def printable(text: object) -> str:
    """Replace each control character by a space, and each undecodable byte of a path by `?`."""
    return _CONTROL.sub(" ", str(text)).encode(errors="replace").decode()


def check_name(path: Path) -> None:
    """Raise BadInput if the name of an input file cannot be written into a record."""
    if re.search("[\ud800-\udfff]", path.name):
        raise BadInput(f"{printable(path)}: the file's name is not UTF-8; rename the file")


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes, and unpack it if gzip, bzip2 or xz has packed it.

    The limit holds for the unpacked bytes too. Raises BadInput.
    """
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    too_large = f"larger than the limit of {limit / MIB:g} MiB"
    if len(content) > limit:
        raise BadInput(f"{path}: the file is {too_large}")
    for signature, opener in _PACKED.items():
        if re.match(signature, content):
            try:
                with opener(io.BytesIO(content)) as unpacked:
                    content = unpacked.read(limit + 1)
            except DAMAGED as error:
                raise BadInput(f"{path}: the compressed file is damaged: {error}") from None
            if len(content) > limit:
                raise BadInput(f"{path}: the unpacked file is {too_large}")
            break
    return content


def _is_binary(start: bytes) -> bool:
    """Text may have a stray control character, but a tenth of random bytes are such."""
    return len(re.findall(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]", start)) > 1 + len(start) / 50


def read_text(path: Path, limit: int) -> str:
    """Read a UTF-8 file as `read_bytes` does. Raises BadInput, also for a binary file.

    A byte that is not UTF-8 becomes U+FFFD, so it does harm only in a field that is used.
    """
    content = read_bytes(path, limit)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BadInput(f"{path}: the text is in UTF-16; save the file as UTF-8")
    if _is_binary(content[:8192]):
        raise BadInput(
            f"{path}: is a binary file, and must be text; unpack an archive, or export a"
            " spreadsheet as CSV"
        )
    return content.decode("utf-8-sig", errors="replace")


def unpack_arrays(file: IO[bytes]) -> dict[str, NDArray[Any]]:
    """Read the arrays of an open .npz file by name. Raises one of DAMAGED_ARRAYS."""
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_ARRAY_BYTES:
            raise ValueError(f"it unpacks past the limit of {MAX_ARRAY_BYTES // MIB} MiB")
    with np.lib.npyio.NpzFile(file) as arrays:
        return {name: np.asarray(array) for name, array in arrays.items()}


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Read the arrays of an .npz file by name. Raises BadInput, also past MAX_ARRAY_BYTES."""
    try:
        with path.open("rb") as file:
            return unpack_arrays(file)
    except DAMAGED_ARRAYS as error:
        raise BadInput(f"{path}: not a file of NumPy arrays: {error}") from None


def read_yaml(path: Path) -> object:
    """Read the one document of a YAML file of up to 64 KiB. Raises BadInput."""
    check_name(path)
    text = read_text(path, MIB // 16)
    try:
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{path}, line {line}: not valid YAML: {error.problem}") from None
    # PyYAML lets the last two through for a value that does not fit its explicit tag.
    except (yaml.YAMLError, ValueError, RecursionError, LookupError, AttributeError) as error:
        raise BadInput(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


def validate(model: type[M], data: object, source: object) -> M:
    """Build a model, or raise BadInput naming the source, field, value and rule."""
    if not isinstance(data, dict):
        raise BadInput(f"{source}: expected `key: value` pairs, but found {data!r:.60}")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and is the better thing to name.
        first = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        field = ".".join(str(part) for part in first["loc"])
        if first["type"] == "missing":
            raise BadInput(f"{source}: {field} is missing") from None
        rule = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            known = f"; the keys are {', '.join(model.model_fields)}"
            rule = "unknown key" + (known if len(first["loc"]) == 1 else "")
        subject = f"{field} = {first['input']!r:.60}: " if field else ""
        raise BadInput(f"{source}: {subject}{rule}") from None


@contextmanager
def replacing(path: Path, replace: bool = True) -> Iterator[Path]:
    """Give the path of a new file to write, which then takes the place of `path` in one step.

    Without `replace`, the first of several writers wins, on whichever hosts they are.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not named after the process: hosts that share a file system can share a pid too.
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())  # Or a host that goes down may leave the name without the data.
        if replace:
            partial.replace(path)
        else:
            with suppress(FileExistsError):
                path.hardlink_to(partial)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes, replace: bool = True) -> None:
    """Write a file as `replacing` does, and leave it untouched if it already has this content."""
    data = content.encode() if isinstance(content, str) else content
    if not (path.exists() and path.stat().st_size == len(data) and path.read_bytes() == data):
        with replacing(path, replace) as partial:
            partial.write_bytes(data)
