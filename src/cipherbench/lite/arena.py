"""A benchmark's arrays in device memory, which the host encrypts for their addresses."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cipherbench import _lite
from cipherbench.lite.benchmarks import LITE_WORKLOADS
from cipherbench.lite.domain import Bytes, Domain, Pages
from cipherbench.lite.layouts import Array, Layout, Role, round_up

_PAGE = 4096
_POISON = 0xA5
"""What an array holds until a kernel writes it."""


class Place(NamedTuple):
    offset: int
    length: int
    encrypted: bool
    padded: bool
    size: int
    """In bytes."""

    @property
    def span(self) -> slice:
        """Up to the next array."""
        return slice(self.offset, self.offset + round_up(self.size, _PAGE))


def holds_ciphertext(options: Mapping[str, str]) -> bool:
    """Tell whether protected arrays are really encrypted. Some rungs only do a part of the work."""
    is_whole = options.get("cipher") != "false" and options.get("shuffle") != "none"
    return "protect" in options and is_whole and options.get("rounds", "10") == "10"


def _place(array: Array, offset: int, irregular: bool, options: Mapping[str, str]) -> Place:
    """A variant without the option `protect` encrypts nothing."""
    is_input = array.role is Role.INPUT
    encrypted = options.get("protect") in ("all", "inputs" if is_input else "outputs")
    paddings = ["full"] if is_input else ["full", "selective"]
    wanted = array.role is Role.SCATTERED or (irregular and options.get("padding") in paddings)
    size = array.length * (16 if encrypted and wanted else array.element_bytes)
    return Place(offset, array.length, encrypted, encrypted and wanted, size)


class Arena:
    """`image` is what the host will upload. Its methods raise what the runner's do."""

    def __init__(
        self, library: Path, name: str, layout: Layout, options: Mapping[str, str], threads: int = 1
    ) -> None:
        self.layout, self.options, self._threads = layout, options, threads
        self.places: dict[str, Place] = {}
        size = self.input_bytes = 0
        is_irregular = LITE_WORKLOADS[name].is_irregular
        for key, array in layout.arrays.items():
            self.places[key] = place = _place(array, size, is_irregular, options)
            size = place.span.stop
            if array.role is Role.INPUT:
                self.input_bytes = size
        self.runner = _lite.Runner(str(library), size)
        self.address = self.runner.address
        self.domain = self.new_domain(size if options.get("tweak") == "physical" else 0)
        placements = {key: place[:4] for key, place in self.places.items()}
        self.runner.prepare(name, placements, layout.sizes, dict(options), self.domain.native)
        self.image = np.full(size, _POISON, np.uint8)
        for key, place in self.places.items():
            part = self.image[place.span]
            if (values := layout.arrays[key].values) is not None:
                self._elements(part, place)[:] = values
            if place.encrypted and holds_ciphertext(options):
                self.domain.encrypt(part, self.address + place.offset, out=part)

    def new_domain(self, paged_bytes: int = 0) -> Domain:
        """With a fresh key. A process cannot learn its pages' host addresses, so they are drawn."""
        unit = int(self.options.get("unit_bytes", _PAGE))
        page, pages = max(unit, _PAGE), None
        if paged_bytes:
            frames = np.random.default_rng(0).choice(1 << 32, -(-paged_bytes // page), False)
            pages = Pages(self.address, (frames * page).tolist(), page)
        return Domain(None, self.options.get("mode", "xts"), unit, pages, threads=self._threads)

    def poison_outputs(self) -> None:
        """Queue a write over every array but the inputs, so that no earlier answer remains."""
        self.runner.fill(self.input_bytes, len(self.image) - self.input_bytes, _POISON)

    def download(self, name: str) -> Bytes:
        """As it lies in device memory."""
        place = self.places[name]
        stored = np.empty(place.size, np.uint8)
        self.runner.download(place.offset, stored)
        return stored

    def result(self, stored: Bytes, domain: Domain | None = None) -> NDArray[Any]:
        """In the oracle's form. It decrypts `stored` in place."""
        place = self.places["result"]
        if place.encrypted and holds_ciphertext(self.options):
            (domain or self.domain).decrypt(stored, self.address + place.offset, out=stored)
        return self.layout.restore(np.ascontiguousarray(self._elements(stored, place)))

    @staticmethod
    def _elements(part: Bytes, place: Place) -> NDArray[np.uint32]:
        return part[: place.size].view(np.uint32)[:: 4 if place.padded else 1]
