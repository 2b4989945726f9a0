"""`bootstrap`: one refresh of each CKKS ciphertext."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.circuits.ckks.bootstrap import Bootstrap, check_slots
from cipherbench.circuits.ckks.refresh_plan import STAGES, RefreshPlan
from cipherbench.circuits.ckks.rotations import Rotations
from cipherbench.errors import NoiseExhausted
from cipherbench.fhe.approximate import approximate
from cipherbench.fhe.evaluator import Evaluator
from cipherbench.parameters import Parameters
from cipherbench.workloads.applications.base import Result
from cipherbench.workloads.applications.deep import DeepApplication, DeepSettings, refresh_facts
from cipherbench.workloads.base import Domain, Inputs, Task
from cipherbench.workloads.operands import read_operands

_LOOSEST = 1 / 4
_BY_LIBRARY = 1e-3
"""A library has a circuit of its own, which our bound does not cover. Cheddar tests to this."""


class BootstrapSettings(DeepSettings):
    slots: int | None = None
    real: bool = False
    multiply: bool = False


def _slots(parameters: Parameters, settings: BootstrapSettings) -> int:
    return parameters.slots if settings.slots is None else settings.slots


class Refresh(DeepApplication[BootstrapSettings]):
    name = "bootstrap"
    summary = "Bootstraps a CKKS ciphertext whose real and imaginary parts are in [-1, 1]."
    settings_model = BootstrapSettings
    item = "ciphertext"
    fixed_by_input = ("seed", "batch")
    keys = 48

    def domain(self, parameters: Parameters) -> Domain:
        return Domain(parameters.slots, float, -1, 1)

    def check(self, parameters: Parameters, settings: BootstrapSettings) -> None:
        RefreshPlan(parameters)
        check_slots(parameters, _slots(parameters, settings))

    def live_ciphertexts(self, task: Task) -> int:
        return 16 * len(task.inputs["a"])

    def plain_limbs(self, task: Task) -> int:
        p = task.parameters
        return 160 * (len(p.primes) + len(p.special))

    def least_tolerance(self, task: Task) -> float:
        if (tolerance := self.tolerance(task)) > _LOOSEST:
            raise NoiseExhausted(f"an error of {tolerance:.2g} would leave under 2 bits to check")
        return 0

    def tolerance(self, task: Task) -> float:
        plan = RefreshPlan(task.parameters)
        own = math.sqrt(2) * plan.error(minimax=True) * (1 + self.settings_of(task).multiply)
        return max(own, _BY_LIBRARY) if task.by_library else own

    def completed(self, inputs: Inputs | None, task: Task, data: Path | None) -> Inputs:
        if inputs:
            return inputs
        own = self.settings_of(task)
        shape = (2, own.batch, _slots(task.parameters, own))
        real, imaginary = np.random.default_rng(own.seed).uniform(-1, 1, shape)
        return {"a": real if own.real else real + 1j * imaginary}

    def from_file(
        self, path: Path, parameters: Parameters, settings: BootstrapSettings
    ) -> tuple[Inputs, int]:
        domain = self.domain(parameters)._replace(width=_slots(parameters, settings))
        return read_operands(path, self.operands, domain)

    def settings_from(self, inputs: Inputs) -> dict[str, int]:
        return {"batch": len(inputs["a"])}

    def output(self, values: NDArray[Any], rows: int) -> list[Any]:
        return super().output(values[:, 0], rows)

    def expected(self, task: Task) -> NDArray[Any]:
        """Indexed [ciphertext][copy][slot]."""
        a = task.inputs["a"]
        return np.repeat(a[:, None], task.parameters.slots // a.shape[1], axis=1)

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Result]:
        e, settings = approximate(evaluator), self.settings_of(task)
        slots = _slots(task.parameters, settings)
        rotations = Rotations(e, settings.key_bytes, hoist=settings.hoist)
        bootstrap = Bootstrap(rotations, slots, settings.real, minimax=True)
        x, plan = e.encrypt(self.expected(task).reshape(settings.batch, -1), STAGES), bootstrap.plan
        levels = range(plan.output_level, STAGES, -1) if settings.multiply else ()
        ones = [e.encrypt(np.ones((x.batch, task.parameters.slots)), level) for level in levels]
        facts = refresh_facts(plan, slots * (1 if settings.real else 2), 1)

        def refresh() -> Result:
            y = bootstrap(x)
            left = {
                "levels_left": y.level - STAGES,
                "log_scale": round(math.log2(y.state.scale), 1),
            }
            for one in ones:
                y = e.multiply(y, one, rescale=True)
            return Result(e, y, lambda values: values.reshape(y.batch, -1, slots), facts | left)

        return refresh
