"""Jobs for a variant of the scheme TFHE, which has parameters of its own and no slots.

A ciphertext holds one integer. The parameter set says only how large the integers are.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import NDArray

from cipherbench.errors import BadInput
from cipherbench.measure.job.application import ApplicationJob
from cipherbench.measure.job.base import FIXED_BYTES, Problem
from cipherbench.measure.job.ring import RingJob
from cipherbench.parameters import Parameters
from cipherbench.records import AnyEffective, TfheEffective
from cipherbench.workloads import WORKLOADS, Settings, Task, Workload
from cipherbench.workloads.base import Budget, Domain, Inputs
from cipherbench.workloads.compare import Compare
from cipherbench_kit import Json

USUAL_SET = "compare-128"
_BYTES_A_BIT = 3 * 8200
"""TFHE-rs holds two bits in a block of 16 kB. An operand has its renewal and a result beside it."""
_APPLICATION_BITS = 32


class _OneByOne(Compare):
    """Another workload, on the integers that `compare` takes."""

    def __init__(self, original: Workload) -> None:
        self.name, self.operands, self._original = original.name, original.operands, original

    def domain(self, parameters: Parameters) -> Domain:
        return super().domain(parameters)._replace(width=1)

    def items(self, settings: Settings) -> int:
        return self._original.items(settings)

    def expected(self, task: Task) -> NDArray[Any]:
        return super().expected(task) if "b" in self.operands else task.inputs["a"]


def one_by_one(workload: Workload) -> Workload:
    """Give the form of a workload for a scheme without slots, if it has one."""
    has_form = any(workload is WORKLOADS[n] for n in ("compare", "keygen", "encrypt", "decrypt"))
    return _OneByOne(workload) if has_form else workload


@dataclass(frozen=True, kw_only=True)
class TfheJob(RingJob):
    effective_model = TfheEffective

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.settings.level is not None:
            raise BadInput(f"--set level = {self.settings.level}: TFHE has no levels")

    @property
    def scheme(self) -> str:
        return "tfhe"

    @property
    def security(self) -> str:
        return ""

    @property
    def copies(self) -> int:
        """Every bootstrapping reads a key that is larger than the operands."""
        return 1

    @property
    def needed_bytes(self) -> float:
        inputs = self.task().inputs
        integers = sum(values.size for values in inputs.values())
        return integers * self._bits(inputs) * _BYTES_A_BIT + FIXED_BYTES

    def _bits(self, inputs: Inputs) -> int:
        return int(self.workload.domain(self.parameters).highest).bit_length()

    def request(self) -> Json:
        return super().request() | {"bits": self._bits(self.task().inputs)}

    def problem(self) -> Problem:
        task = self.task()
        return Problem(task.inputs, Budget(0), partial(self.workload.expected, task))

    def departures(self, effective: AnyEffective) -> str:
        return ""


@dataclass(frozen=True, kw_only=True)
class TfheApplicationJob(TfheJob, ApplicationJob):
    def _bits(self, inputs: Inputs) -> int:
        """A set has room for more than the applications' 32 bits, which only a file may use."""
        used = max(int(values.max()).bit_length() for values in inputs.values())
        return min(super()._bits(inputs), max(used, _APPLICATION_BITS))
