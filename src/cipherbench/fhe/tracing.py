"""The evaluator on the backend that stores nothing and counts everything."""

from collections import Counter
from collections.abc import Callable
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cipherbench._engine import Node
from cipherbench.arguments import function
from cipherbench.errors import BadInput
from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Slots
from cipherbench.fhe.modular import Integers
from cipherbench.fhe.noise import Recipe
from cipherbench.parameters import Parameters

T = TypeVar("T")


class Trace(NamedTuple, Generic[T]):
    result: T
    counts: dict[str, float]
    """key_switches, transforms and conversion_products (in limbs), bytes_moved and input_bytes."""
    graph: list[Node]
    """The primitives in order, each with the indices of those whose results it reads.

    It covers the tracer's own context, where the counts cover all.
    """


class TracingEvaluator(EngineEvaluator):
    """Runs any circuit at full size in moments. It holds no values, so it cannot decrypt."""

    def __init__(self, parameters: Parameters, recipe: Recipe | None = None) -> None:
        super().__init__(parameters, None, recipe=recipe)
        self.reencoded_margins: list[float] = []
        """In bits, of each ciphertext that went to the key holder."""

    @property
    def is_dry(self) -> bool:
        return True

    def reencode(
        self, x: Ciphertext, target: Evaluator, convert: Callable[[Slots], ArrayLike]
    ) -> Ciphertext:
        result = super().reencode(x, target, convert)
        self.reencoded_margins.append(self.margin_bits(x.state))
        return result

    def trace(self, step: Callable[[], T]) -> Trace[T]:
        """Calls `step` twice, so that making its keys and encodings is not counted."""
        function("step", step)()
        engines = [member.engine for member in self.group.members]
        for engine in engines:
            engine.reset_trace()
        result, counts = step(), Counter[str]()
        for engine in engines:
            counts.update(engine.statistics())
        return Trace(result, dict(counts), self.engine.graph())

    def _decrypt(self, x: Ciphertext) -> Slots:
        raise BadInput("the tracer holds no values, so a traced circuit cannot decrypt")

    def _new_context(self, parameters: Parameters) -> Self:
        return type(self)(parameters, self.noise.recipe)

    def _new_fork(self) -> Self:
        return self

    def _coefficients(self, values: Slots, scale: float) -> Integers:
        return np.zeros((1, len(values), self.parameters.limb_size), np.int64)
