"""Turns what a publisher serves into a file that NumPy alone can read, or unpacks it."""

import gzip
import hashlib
import io
import pickle
import tarfile
import zlib
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cipherbench.errors import CannotMeasure
from cipherbench.files import unpack_arrays

Arrays = dict[str, NDArray[Any]]
Conversion = Literal["torch_checkpoint", "cifar_csv", "mnist_csv"]


def tar_member(archive: bytes, name: str, limit: int) -> bytes:
    """One file of a .tar.gz that unpacks to `limit` bytes at most. Raises CannotMeasure."""
    try:
        unpacked = zlib.decompressobj(wbits=31).decompress(archive, limit + 1)
        if len(unpacked) > limit:
            raise CannotMeasure(f"unpacks to more than the limit of {limit} bytes")
        with tarfile.open(fileobj=io.BytesIO(unpacked), mode="r:") as tar:
            for member in tar:
                if member.name == name and member.isfile() and (file := tar.extractfile(member)):
                    return file.read(limit)
    except (zlib.error, tarfile.TarError) as error:
        raise CannotMeasure(f"not a whole .tar.gz archive: {error}") from None
    raise CannotMeasure(f"the archive holds no {name}")


class _Checkpoint(pickle.Unpickler):
    """Reads each tensor as (storage, offset, shape, strides), and imports nothing."""

    def find_class(self, module: str, name: str) -> Any:
        return {
            "collections.OrderedDict": OrderedDict,
            "torch.FloatStorage": None,
            "torch._utils._rebuild_tensor": lambda *layout: layout,
        }[f"{module}.{name}"]

    def persistent_load(self, pid: Any) -> Any:
        return pid[2]


def _torch_checkpoint(content: bytes) -> Arrays:
    """PyTorch's first format: five pickles, then each storage as its length and its floats."""
    file = io.BytesIO(content)
    *_, checkpoint, keys = (_Checkpoint(file).load() for _ in range(5))
    storages = {
        key: np.frombuffer(file.read(4 * int.from_bytes(file.read(8), "little")), "<f4")
        for key in keys
    }
    return {
        name.removeprefix("module."): np.ndarray(
            shape, "<f4", storages[key], 4 * offset, [4 * stride for stride in strides]
        )
        for name, (key, offset, shape, strides) in checkpoint["state_dict"].items()
    }


def _cifar_csv(content: bytes) -> Arrays:
    """Each line is a label, then the pixels by row, column and colour."""
    rows = np.loadtxt(io.BytesIO(content), np.uint8, delimiter=",", ndmin=2)
    return {"images": rows[:, 1:].reshape(-1, 32, 32, 3), "labels": rows[:, 0]}


def _mnist_csv(content: bytes) -> Arrays:
    """Under gzip, each line is the pixels by row and column, then a label."""
    rows = np.loadtxt(io.BytesIO(gzip.decompress(content)), np.uint8, delimiter=",", ndmin=2)
    return {"images": rows[:, :-1].reshape(-1, 28, 28), "labels": rows[:, -1]}


CONVERSIONS: dict[Conversion, Callable[[bytes], Arrays]] = {
    "torch_checkpoint": _torch_checkpoint,
    "cifar_csv": _cifar_csv,
    "mnist_csv": _mnist_csv,
}
"""Each takes only bytes whose checksum has been verified."""


def npz(arrays: dict[str, Any]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def arrays_digest(content: bytes) -> str:
    """Of the arrays in an .npz file, whose own bytes vary with NumPy's and zlib's versions."""
    state = hashlib.sha256()
    for name, array in sorted(unpack_arrays(io.BytesIO(content)).items()):
        state.update(f"{name} {array.dtype.str} {array.shape}\n".encode() + array.tobytes())
    return state.hexdigest()
