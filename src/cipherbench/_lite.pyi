from collections.abc import Mapping, Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]

class Mode(Enum):
    ecb = 0
    xe = 1
    xex = 2
    xts = 3

class Instructions(Enum):
    portable = 0
    aesni = 1
    vaes = 2

MAX_THREADS: int

def best_instructions() -> Instructions: ...

class Domain:
    def __init__(
        self,
        key: _Bytes,
        mode: Mode,
        unit: int,
        first: int,
        page: int,
        pages: Sequence[int],
        instructions: Instructions,
        threads: int,
        /,
    ) -> None: ...
    def encrypt(self, address: int, source: _Bytes, out: _Bytes, /) -> None: ...
    def decrypt(self, address: int, source: _Bytes, out: _Bytes, /) -> None: ...
    def reencrypt(
        self, target: Domain, target_address: int, address: int, source: _Bytes, out: _Bytes, /
    ) -> None: ...

class Unavailable(Exception): ...

class Runner:
    def __init__(self, library: str, arena_bytes: int, /) -> None: ...
    @property
    def address(self) -> int: ...
    def upload(self, offset: int, source: _Bytes, /) -> None: ...
    def download(self, offset: int, out: _Bytes, /) -> None: ...
    def prepare(
        self,
        benchmark: str,
        arrays: Mapping[str, tuple[int, int, bool, bool]],
        sizes: Mapping[str, int],
        options: Mapping[str, str],
        domain: Domain,
        /,
    ) -> None: ...
    def fill(self, offset: int, size: int, value: int, /) -> None: ...
    def launch(self) -> None: ...
    def launch_in_range(self, name: str, /) -> None: ...
    def count(self) -> dict[str, float]: ...
    def statistics(self) -> dict[str, float]: ...
    def reencrypt(self, offset: int, size: int, other: Domain, inward: bool, /) -> None: ...
    def mark(self) -> None: ...
    def intervals(self) -> list[float]: ...
