"""What a benchmark is: inputs, a timed region, a cleartext oracle and a declared tolerance."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from cipherbench.errors import NoiseExhausted
from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Slots
from cipherbench.fhe.noise import Recipe
from cipherbench.fhe.tracing import TracingEvaluator
from cipherbench.files import Strict
from cipherbench.parameters import Parameters

MAX_BATCH = 1024
Inputs = dict[str, NDArray[Any]]
"""One array for each operand, indexed [ciphertext][slot]."""

_MAX_REAL = 10**12
# Other libraries have other distributions of noise, and decode in double precision.
_SLACK = 8
_DOUBLE_FLOOR = 2.0**-40
_LOOSEST = 2.0**-4
_NOISIEST = Recipe(centred_digits=False, centred_rounding=False)
"""Residues in [0, q), as SEAL's digits are, put most of a key switch's error into a few slots."""


class Settings(Strict):
    """What `--set` may change on any variant."""

    batch: Annotated[int, Field(ge=1, le=MAX_BATCH)] = 1
    level: Annotated[int, Field(ge=0)] | None = None
    steps: Annotated[int, Field(gt=-(2**31), lt=2**31)] = 1
    seed: Annotated[int, Field(ge=0)] = 0
    key_seed: int | None = None
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None


@dataclass(frozen=True)
class Task:
    parameters: Parameters
    settings: Settings
    inputs: Inputs
    by_library: bool = False
    """Whether an outside library runs it, which draws and rounds noise in a way of its own."""

    @property
    def level(self) -> int:
        return self.parameters.top if self.settings.level is None else self.settings.level


class Domain(NamedTuple):
    """The values that an operand may take, and how many of them fill a ciphertext."""

    width: int
    kind: type[int] | type[float]
    lowest: float
    highest: float


class Residues(Domain):
    """The integers modulo `highest` + 1, which a user's file may also give as negative numbers."""


class Budget(NamedTuple):
    tolerance: float
    """The largest error allowed in any slot."""
    margin_bits: float | None = None
    scale: NDArray[Any] | float = 1
    """What the error of each value is measured in."""


class Workload(ABC):
    name: str
    summary: str
    operands: tuple[str, ...]
    polynomials: int
    """How many polynomials one item of a batch reads and writes, keys aside."""
    traceable = True
    """Whether its record has the sizes of its polynomials, and its least work from a trace."""
    source: Path | None = None
    """The file that defines it, unless it is built in."""
    settings_model: type[Settings] = Settings
    is_one_run = False
    """Whether each call is timed to its end, where others are queued back to back."""
    item = "ciphertext"
    """What its times are for."""
    usual_set = ""
    """The set that it runs on if none is named."""

    @abstractmethod
    def domain(self, parameters: Parameters) -> Domain:
        """Raises BadInput if the workload does not apply to these parameters."""

    @abstractmethod
    def budget(self, task: Task) -> Budget:
        """Worked out before any key is made. Raises NoiseExhausted."""

    @abstractmethod
    def expected(self, task: Task) -> NDArray[Any]:
        """The right answer, computed without the engine."""

    @abstractmethod
    def prepare(self, evaluator: EngineEvaluator, task: Task) -> Callable[[], Any]:
        """Put the operands in place and return the timed region."""

    @abstractmethod
    def read(self, evaluator: EngineEvaluator, result: Any) -> NDArray[Any]:
        """What the timed region returned, in the form of `expected`."""

    @abstractmethod
    def stored(self, result: Any) -> Any:
        """The engine's polynomials in that result."""

    def setting_names(self) -> list[str]:
        return list(self.settings_model.model_fields)

    def items(self, settings: Settings) -> int:
        """How many the timed region does."""
        return settings.batch

    def counters(self, result: Any) -> dict[str, float]:
        """For the record, from what the timed region returned."""
        return {}

    def roomier(self, task: Task) -> Iterator[tuple[str, Task]]:
        """Changes to its own settings that leave more room for noise, each with words for it."""
        return iter(())

    def holder(self, evaluator: EngineEvaluator, result: Any) -> EngineEvaluator:
        """The context that holds those polynomials."""
        return evaluator

    def seeded(self, parameters: Parameters, settings: Settings) -> Inputs:
        width, kind, lowest, highest = self.domain(parameters)
        generator = np.random.default_rng(settings.seed)
        shape = (settings.batch, width)
        if kind is float:
            return {name: generator.uniform(-1, 1, shape) for name in self.operands}
        bounds = int(lowest), int(highest) + 1
        return {name: generator.integers(*bounds, shape) for name in self.operands}

    def output(self, values: NDArray[Any], rows: int) -> list[Any]:
        """The result for a user's file with so many rows."""
        return list(values.real.reshape(-1)[:rows].tolist())


def integers_of(slots: Slots) -> Slots:
    """An extension slot that holds no integer becomes -1, which no oracle gives."""
    return np.where(slots[..., 1:].any(axis=2), -1, slots[..., 0]) if slots.ndim == 3 else slots


class Linear(Workload):
    """A workload on one operand that is not encrypted, whose result scales with that operand."""

    operands = ("a",)

    @abstractmethod
    def place(self, evaluator: EngineEvaluator, task: Task) -> Any:
        """Put the operand where the timed region reads it."""

    @abstractmethod
    def apply(self, evaluator: EngineEvaluator, operand: Any) -> Any:
        """This is the timed region."""

    @abstractmethod
    def scaled(self, evaluator: EngineEvaluator, value: Any, factor: Fraction) -> Any:
        """Multiply an operand or a result by a factor, into new memory."""

    def prepare(self, evaluator: EngineEvaluator, task: Task) -> Callable[[], Any]:
        return partial(self.apply, evaluator, self.place(evaluator, task))


class _NoisiestTracer(TracingEvaluator):
    """It encrypts under the public key, as most libraries do."""

    def encrypt(
        self, values: ArrayLike, level: int | None = None, *, public: bool = False
    ) -> Ciphertext:
        return super().encrypt(values, level, public=True)


class Circuit(Workload):
    """A workload written against Evaluator, whose noise bound gives its tolerance."""

    @abstractmethod
    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Ciphertext]: ...

    def domain(self, parameters: Parameters) -> Domain:
        if parameters.scheme != "ckks":
            return Residues(parameters.slots, int, 0, parameters.plain_modulus - 1)
        return Domain(parameters.slots, float, -_MAX_REAL, _MAX_REAL)

    def budget(self, task: Task) -> Budget:
        tracer = TracingEvaluator(task.parameters)
        state = self.build(tracer, task)().state
        if task.parameters.scheme != "ckks":
            return Budget(0, tracer.margin_bits(state))
        magnitude = max(1, state.size / state.scale)
        tolerance = max(_SLACK * state.noise / state.scale, _DOUBLE_FLOOR * magnitude)
        if tolerance > _LOOSEST * magnitude:
            raise NoiseExhausted(f"an error of {tolerance:.2g} would leave under 4 bits to check")
        if task.by_library:
            tolerance = min(max(tolerance, self._library_error(task)), _LOOSEST * magnitude)
        return Budget(tolerance, tracer.margin_bits(state))

    def _library_error(self, task: Task) -> float:
        """Bound the error of the noisiest choices that a sound library may make."""
        try:
            state = self.build(_NoisiestTracer(task.parameters, _NOISIEST), task)().state
        except NoiseExhausted:
            return math.inf
        return state.noise / state.scale

    def prepare(self, evaluator: EngineEvaluator, task: Task) -> Callable[[], Ciphertext]:
        return self.build(evaluator, task)

    def read(self, evaluator: Evaluator, result: Ciphertext) -> NDArray[Any]:
        return integers_of(evaluator.decrypt(result))

    def stored(self, result: Ciphertext) -> Any:
        return result.data
