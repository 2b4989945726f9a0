"""What one of LITE's benchmarks is: sizes, seeded inputs, an oracle and a tolerance."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field, model_validator

from cipherbench.files import Strict
from cipherbench.lite.sparse import Entries
from cipherbench_kit import Arrays

MAX_WORKING_BYTES = 2e9
MAX_ORACLE_S = 600
ROUNDING = 2.0**-24
"""The relative error of one operation in single precision."""
Size = Annotated[int, Field(ge=1, lt=2**31)]


class Cost(NamedTuple):
    working_bytes: int
    """What an unencrypted kernel reads and writes: inputs, result and scratch."""
    oracle_s: float
    """A rough guess for one core, which only serves to refuse what would not end."""


class Tolerance(NamedTuple):
    error: float
    scale: NDArray[Any] | float = 1
    """What the error of each value is measured in."""


class Benchmark(Strict):
    """Its fields are what a set or `--set` may choose, and their defaults are toy sizes."""

    name: ClassVar[str]
    summary: ClassVar[str]
    is_irregular: ClassVar[bool] = False
    """Whether the thesis counts it among those whose accesses follow a graph."""
    host_copies: ClassVar[int] = 6
    """Working sets that a host needs, to make the inputs and run the oracle in two processes."""
    seed: Annotated[int, Field(ge=0)] = 0
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None

    @property
    @abstractmethod
    def cost(self) -> Cost: ...

    @abstractmethod
    def generate(self, generator: Generator) -> Arrays:
        """The inputs, of the types that a kernel reads."""

    @abstractmethod
    def solve(self, inputs: Arrays) -> NDArray[Any]:
        """The right answer. Raises BadInput if these inputs have none."""

    def tolerance(self, inputs: Arrays, expected: NDArray[Any]) -> Tolerance:
        """Room for a kernel that works in single precision, in any order."""
        return Tolerance(0)

    @property
    def sizes_text(self) -> str:
        sizes = ((key, value) for key, value in self if key in self.size_keys())
        return ", ".join(f"{key} = {'all' if value is None else value}" for key, value in sizes)

    def seeded(self) -> Arrays:
        return self.generate(np.random.default_rng(self.seed))

    @model_validator(mode="after")
    def _check_cost(self) -> Self:
        working_bytes, oracle_s = self.cost
        if working_bytes > MAX_WORKING_BYTES:
            raise ValueError(
                f"{self.name} would need a working set of {working_bytes / 1e9:,.1f} GB,"
                f" and the limit is {MAX_WORKING_BYTES / 1e9:g} GB"
            )
        if oracle_s > MAX_ORACLE_S:
            raise ValueError(
                f"{self.sizes_text}: checking {self.name} would take about {oracle_s:,.0f} s,"
                f" and the limit is {MAX_ORACLE_S} s"
            )
        return self

    @classmethod
    def size_keys(cls) -> list[str]:
        return [key for key in cls.model_fields if key not in (*Benchmark.model_fields, "file")]

    @classmethod
    def setting_names(cls) -> list[str]:
        return [*cls.size_keys(), *Benchmark.model_fields]


class Sparse(Benchmark):
    """A benchmark whose input is a matrix or a graph, and so may come from a file."""

    host_copies = 12
    stand_in_keys: ClassVar[set[str]]
    """The fields that only shape the stand-in."""
    file: Annotated[str, Field(pattern=r"^[^/\x00]{0,200}$")] = ""
    """The real input, which is used if the data folder has it."""

    @classmethod
    @abstractmethod
    def sizes_of(cls, entries: Entries) -> dict[str, Any]:
        """The fields that describe a file. Raises BadInput if this benchmark cannot take it."""

    @abstractmethod
    def stand_in(self, generator: Generator) -> Entries: ...

    @abstractmethod
    def arrange(self, entries: Entries) -> Arrays:
        """The inputs, of the types that a kernel reads."""

    def generate(self, generator: Generator) -> Arrays:
        return self.arrange(self.stand_in(generator))

    def output(self, values: NDArray[Any]) -> list[Any]:
        """The result for a user's file."""
        return list(values.tolist())
