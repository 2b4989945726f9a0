"""Encrypts buffers on the host as LITE holds them in memory: AES-128, tweaked by the address."""

import secrets
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cipherbench import _lite, home
from cipherbench.arguments import instance, listed, refusal, whole
from cipherbench.errors import BadInput

Bytes = NDArray[np.uint8]
Data = bytes | bytearray | memoryview | NDArray[Any]


class Pages(NamedTuple):
    """The host's address of each page of a virtual range."""

    first: int
    addresses: Sequence[int]
    page_bytes: int = 4096


def include_folder() -> Path:
    """For a compiler's `-I`, to use the same domain from C++."""
    return home.data() / "impls/lite/include"


def available_instructions() -> list[str]:
    """Those that this processor has, from slowest to fastest."""
    best = _lite.best_instructions()
    return [kind.name for kind in _lite.Instructions if kind.value <= best.value]


def _word(name: str, value: int) -> int:
    if not 0 <= (number := whole(name, value)) < 2**64:
        raise refusal(name, number, "must be from 0 to 2^64 - 1")
    return number


def _array(name: str, data: Data) -> NDArray[Any]:
    """It shares the data's memory. The message shows only a type, as the data may be a key."""
    try:
        array = np.asarray(data if isinstance(data, np.ndarray) else memoryview(data))
    except (TypeError, ValueError):
        raise BadInput(f"{name}: must be bytes or an array, not {type(data).__name__}") from None
    if array.dtype.hasobject:
        raise BadInput(f"{name}: must be an array of numbers, and not of Python objects")
    return array


def _bytes(name: str, data: Data) -> Bytes:
    return np.ravel(_array(name, data)).view(np.uint8)


def _writable(out: Data) -> Bytes:
    array = _array("out", out)
    if not (array.flags.writeable and array.flags.c_contiguous):
        raise BadInput("out: must be writable, and contiguous in row order")
    return _bytes("out", array)


def _run(
    step: Callable[[int, Bytes, Bytes], None], data: Data, address: int, out: Data | None
) -> Bytes:
    source, start = _bytes("data", data), _word("address", address)
    target = np.empty_like(source) if out is None else _writable(out)
    try:
        step(start, source, target)
    except ValueError as error:
        raise BadInput(str(error)) from None
    return target


class Domain:
    """A key, a mode and a data unit. Two sides that share them need no re-encryption."""

    def __init__(
        self,
        key: bytes | None = None,
        mode: str = "xts",
        unit_bytes: int = 4096,
        pages: Pages | None = None,
        *,
        instructions: str | None = None,
        threads: int = 1,
    ) -> None:
        """Without a key it draws one. The last two change only the speed. Raises BadInput."""
        modes = _lite.Mode.__members__
        if (chosen := modes.get(instance("mode", mode, str, "text").lower())) is None:
            raise BadInput(f"mode = {mode}: must be one of {', '.join(modes)}")
        given = Pages(0, []) if pages is None else instance("pages", pages, Pages)
        table = [_word("a page's address", at) for at in listed("addresses", given.addresses)]
        if pages is not None and not table:
            raise BadInput("pages: the table has no addresses")
        known = available_instructions()
        if (path := known[-1] if instructions is None else str(instructions).lower()) not in known:
            raise BadInput(f"instructions = {instructions}: this processor has {', '.join(known)}")
        threads = whole("threads", threads, 1, _lite.MAX_THREADS)
        drawn = secrets.token_bytes(32 if chosen == _lite.Mode.xts else 16)
        self.key = drawn if key is None else _bytes("key", key).tobytes()
        sizes = {"unit_bytes": unit_bytes, "first": given.first, "page_bytes": given.page_bytes}
        unit, start, page = (_word(name, value) for name, value in sizes.items())
        try:
            self._domain = _lite.Domain(
                _bytes("key", self.key),
                chosen,
                unit,
                start,
                page,
                table,
                _lite.Instructions[path],
                threads,
            )
        except ValueError as error:
            raise BadInput(str(error)) from None
        own_pages = Pages(start, table, page) if table else None
        speed: dict[str, Any] = {"instructions": instructions, "threads": threads}
        self._with_key = partial(Domain, mode=mode, unit_bytes=unit, pages=own_pages, **speed)

    def __reduce__(self) -> tuple[Callable[[bytes], "Domain"], tuple[bytes]]:
        """A copy is the same domain. A pickled one therefore holds the key in the clear."""
        return self._with_key, (self.key,)

    @property
    def native(self) -> _lite.Domain:
        """For a library of kernels."""
        return self._domain

    def encrypt(self, data: Data, address: int, out: Data | None = None) -> Bytes:
        """The ciphertext that is to lie at this address, in a new array or in `out`.

        `out` may be the data itself. Raises BadInput, before anything is written.
        """
        return _run(self._domain.encrypt, data, address, out)

    def decrypt(self, data: Data, address: int, out: Data | None = None) -> Bytes:
        """A wrong key or address, or a changed block, gives noise and no error."""
        return _run(self._domain.decrypt, data, address, out)

    def reencrypt(
        self,
        data: Data,
        address: int,
        target: "Domain",
        target_address: int,
        out: Data | None = None,
    ) -> Bytes:
        """This domain's ciphertext as `target`'s, by this domain's instructions and threads."""
        instance("target", target, Domain)
        start = _word("target_address", target_address)
        return _run(partial(self._domain.reencrypt, target._domain, start), data, address, out)
