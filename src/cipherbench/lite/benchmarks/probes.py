"""Workloads that measure the cipher itself, and the calls round it."""

from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from cipherbench.lite.benchmarks.base import Benchmark, Cost, Size
from cipherbench.lite.domain import Domain
from cipherbench_kit import Arrays


class AesStream(Benchmark):
    name = "aes_stream"
    summary = "Copies a buffer: with protect=inputs it decrypts, and with protect=outputs encrypts."
    blocks: Size = 2099

    @property
    def cost(self) -> Cost:
        return Cost(2 * 16 * self.blocks, 1e-8 * self.blocks)

    def generate(self, generator: Generator) -> Arrays:
        return {"words": generator.integers(2**32, size=4 * self.blocks, dtype=np.uint32)}

    def solve(self, inputs: Arrays) -> NDArray[Any]:
        return inputs["words"].copy()


class AesChain(Benchmark):
    name = "aes_chain"
    summary = "One thread encrypts a block of zeros again and again, and counts its cycles."
    blocks: Annotated[int, Field(ge=4, le=1_000_000)] = 64

    @property
    def cost(self) -> Cost:
        return Cost(16, 1e-5 * self.blocks)

    def generate(self, generator: Generator) -> Arrays:
        return {"key": generator.integers(256, size=16, dtype=np.uint8)}

    def solve(self, inputs: Arrays) -> NDArray[Any]:
        domain, block = Domain(inputs["key"].tobytes(), "ecb"), np.zeros(4, np.uint32)
        for _ in range(self.blocks):
            domain.encrypt(block, 0, out=block)
        return block


class WarpTrace(Benchmark):
    name = "warp_trace"
    summary = "Some lanes of one warp add two words, and note the cycle at which each call ends."
    lanes: Annotated[int, Field(ge=4, le=32, multiple_of=4)] = 12
    rounds: Annotated[int, Field(ge=1, le=1024)] = 16

    @property
    def cost(self) -> Cost:
        return Cost(3 * 128 * self.rounds, 0)

    def generate(self, generator: Generator) -> Arrays:
        a, b = generator.integers(2**32, size=(2, self.rounds, self.lanes), dtype=np.uint32)
        return {"a": a, "b": b}

    def solve(self, inputs: Arrays) -> NDArray[Any]:
        return np.asarray(inputs["a"] + inputs["b"])
