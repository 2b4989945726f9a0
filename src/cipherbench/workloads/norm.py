"""A polynomial's norm in the canonical embedding: the BluesteinFFT of HElib's noise estimates."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.parameters import Parameters
from cipherbench.parameters.hypercube import units
from cipherbench.workloads.base import Budget, Domain, Linear, Task

_LARGEST = 10**12
_PRECISION = 2.0**-40
"""As a share of the largest norm that coefficients of these sizes could have."""


class Norm(Linear):
    name = "norm"
    summary = "The largest value of a real polynomial at the ring's roots."
    polynomials = 1
    traceable = False

    def domain(self, parameters: Parameters) -> Domain:
        return Domain(parameters.terms, float, -_LARGEST, _LARGEST)

    def budget(self, task: Task) -> Budget:
        return Budget(_PRECISION * max(1, np.abs(task.inputs["a"]).sum(axis=1).max()))

    def expected(self, task: Task) -> NDArray[Any]:
        m = task.parameters.order
        return np.asarray(np.abs(np.fft.fft(task.inputs["a"], m)[:, units(m)]).max(axis=1))

    def place(self, evaluator: EngineEvaluator, task: Task) -> NDArray[Any]:
        padding = task.parameters.limb_size - task.parameters.terms
        return np.pad(task.inputs["a"], ((0, 0), (0, padding)))

    def apply(self, evaluator: EngineEvaluator, operand: NDArray[Any]) -> list[float]:
        return evaluator.engine.norms(operand)

    def scaled(self, evaluator: EngineEvaluator, value: Any, factor: Fraction) -> NDArray[Any]:
        return np.asarray(np.multiply(value, float(factor)))

    def read(self, evaluator: EngineEvaluator, result: list[float]) -> NDArray[Any]:
        return np.array(result)

    def stored(self, result: list[float]) -> None:
        """Its result is not a polynomial."""
