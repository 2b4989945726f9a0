"""Reading what users write, and writing so that no reader sees half a file."""

import os
import uuid
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import yaml
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from cipherbench.errors import BadInput

MIB = 1 << 20
M = TypeVar("M", bound=BaseModel)


class Strict(BaseModel):
    """An immutable model for which unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for key, _ in node.value:
            if names.count(key.value) > 1:
                raise yaml.MarkedYAMLError(
                    None, None, f"{key.value} is given twice", key.start_mark
                )
        return super().construct_mapping(node, deep)


def read_text(path: Path, limit: int) -> str:
    """The text of a UTF-8 file of at most `limit` bytes. Raises BadInput."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise BadInput(f"{path}: the file is larger than the limit of {limit / MIB:g} MiB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Those of an .npz file. Raises BadInput."""
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise BadInput(f"{path}: not a file of NumPy arrays: {error}") from None


def read_yaml(path: Path) -> object:
    """The one document of a YAML file. Raises BadInput."""
    try:
        return yaml.load(read_text(path, MIB // 16), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{path}, line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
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


def write_atomically(path: Path, content: str | bytes, replace: bool = True) -> None:
    """Replace a file in one step, and leave it untouched if it already has this content.

    Without `replace`, the first of several writers wins, on whichever hosts they are.
    """
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not named after the process: hosts that share a file system can share a pid too.
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())  # Or a host that goes down may leave the name without the data.
        if replace:
            partial.replace(path)
        else:
            with suppress(FileExistsError):
                path.hardlink_to(partial)
    finally:
        partial.unlink(missing_ok=True)
