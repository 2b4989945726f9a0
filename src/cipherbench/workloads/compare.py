"""Exact comparison of encrypted integers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.circuits.comparison import Comparator, first_slots, to_slots
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator
from cipherbench.parameters import Parameters
from cipherbench.workloads.base import Circuit, Domain, Inputs, Settings, Task


class Compare(Circuit):
    name = "compare"
    summary = "Whether a < b, for a ciphertext full of integers of up to 64 bits."
    operands: tuple[str, ...] = ("a", "b")
    polynomials = 400
    """Its constants, keys and live powers: roughly, as they vary with the set."""

    def domain(self, parameters: Parameters) -> Domain:
        if not parameters.circuit:
            raise BadInput(f"{parameters.name}: {self.name} needs a BGV set with circuit, d and l")
        highest = min(parameters.digit_base**parameters.digit_count, 2**64) - 1
        return Domain(parameters.integers, int, 0, highest)

    def seeded(self, parameters: Parameters, settings: Settings) -> Inputs:
        """The extremes, then by turns random pairs, equal ones, neighbours and near misses.

        Random pairs alone would be decided by their top digits, and test no others.
        """
        width, _, _, highest = self.domain(parameters)
        top, generator = int(highest), np.random.default_rng(settings.seed)
        drawn = generator.integers(0, top, (settings.batch * width, 2), np.uint64, endpoint=True)
        pairs = [(0, top), (top, 0), (0, 0), (top, top), (top - 1, top), (top, top - 1), (0, 1)]
        for i, (a, b) in enumerate(drawn.tolist()):
            unit = parameters.digit_base ** (1 + i // 5 % parameters.digit_count)
            near = min(a - a % unit + b % unit, top)
            pairs.append([(a, b), (a, a), (a, min(a + 1, top)), (a, near), (near, a)][i % 5])
        columns = np.array(pairs[: len(drawn)], np.uint64).T.reshape(2, settings.batch, width)
        return dict(zip(self.operands, columns, strict=False))

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Ciphertext]:
        slots = (to_slots(task.parameters, task.inputs[name]) for name in self.operands)
        a, b = (evaluator.encrypt(values, task.level) for values in slots)
        return partial(Comparator(evaluator).less_than, a, b)

    def expected(self, task: Task) -> NDArray[Any]:
        return (task.inputs["a"] < task.inputs["b"]).astype(np.int64)

    def read(self, evaluator: Evaluator, result: Ciphertext) -> NDArray[Any]:
        return super().read(evaluator, result)[:, first_slots(evaluator.parameters)]


COMPARE = Compare()
