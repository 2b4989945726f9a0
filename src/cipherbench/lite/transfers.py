"""The two ways in which inputs reach the GPU and a result comes back, step by step."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.lite.arena import Arena
from cipherbench_kit import Unsupported

Steps = dict[str, Callable[[], Any]]
_SAMPLES = 5


class Direct:
    """LITE's way: both sides share a domain, so ciphertext is copied as it is."""

    def __init__(self, arena: Arena) -> None:
        self._arena, self._domain = arena, arena.domain
        runner, self._place = arena.runner, arena.places["result"]
        self._inputs = arena.image[: arena.input_bytes]
        self._result = np.empty(self._place.size, np.uint8)
        runner.upload(arena.input_bytes, arena.image[arena.input_bytes :])
        self.inward: Steps = {"upload": partial(runner.upload, 0, self._inputs)}
        self.outward: Steps = {
            "download": partial(runner.download, self._place.offset, self._result)
        }

    def send(self) -> None:
        for step in self.inward.values():
            step()

    def receive(self) -> NDArray[Any]:
        for step in self.outward.values():
            step()
        return self._arena.result(self._result.copy(), self._domain)

    def times(self) -> dict[str, float]:
        """Each step's median, by the wall clock. Device memory is then of no more use."""
        return {name: _median_s(step) for name, step in (self.inward | self.outward).items()}


class Crossing(Direct):
    """A hardware TEE's: from the CPU's domain to one for transit, and from that to the GPU's."""

    def __init__(self, arena: Arena) -> None:
        if not all(place.encrypted for place in arena.places.values()):
            raise Unsupported("crossing needs protect=all")
        super().__init__(arena)
        cpu, transit = arena.new_domain(), arena.new_domain()
        self._domain = cpu
        first, inputs, result = arena.address, self._inputs, self._result
        last, sent, received = first + self._place.offset, inputs.copy(), result.copy()
        arena.domain.reencrypt(inputs, first, cpu, first, out=inputs)

        def on_gpu(offset: int, size: int, inward: bool) -> None:
            arena.runner.reencrypt(offset, size, transit.native, inward)
            arena.runner.intervals()  # Waits.

        self.inward = {
            "host in": partial(cpu.reencrypt, inputs, first, transit, first, sent),
            "upload": partial(arena.runner.upload, 0, sent),
            "device in": partial(on_gpu, 0, len(sent), True),
        }
        self.outward = {
            "device out": partial(on_gpu, self._place.offset, len(result), False),
            "download": partial(arena.runner.download, self._place.offset, received),
            "host out": partial(transit.reencrypt, received, last, cpu, last, result),
        }


def _median_s(step: Callable[[], Any]) -> float:
    def once() -> float:
        start = time.perf_counter()
        step()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(_SAMPLES))
