"""One polynomial from a multi-GPU backend's rows to its columns, and back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench._engine import Polys
from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.workloads.base import Task
from cipherbench.workloads.ntt import Ntt, level_primes


class Repartition(Ntt):
    name = "repartition"
    summary = "Take a polynomial from rows to columns and back. On one partition that is a copy."
    usual_set = "fv-matrix"

    def expected(self, task: Task) -> NDArray[Any]:
        return np.stack([task.inputs["a"] % q for q in level_primes(task)], axis=1)

    def apply(self, evaluator: EngineEvaluator, operand: Polys) -> Polys:
        return evaluator.engine.repartition(operand)
