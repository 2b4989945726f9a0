"""What the applications that bootstrap share."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, TypeVar

from pydantic import Field, PlainSerializer

from cipherbench.circuits.ckks.refresh_plan import SPARSE_WEIGHT, RefreshPlan
from cipherbench.circuits.ckks.rotations import KEY_BYTES, key_room
from cipherbench.errors import NoiseExhausted
from cipherbench.parameters import Parameters
from cipherbench.workloads.applications.base import Application, ApplicationSettings
from cipherbench.workloads.base import Budget, Task

Amount = Annotated[float, Field(gt=0, lt=10**6), PlainSerializer(lambda x: f"{x:g}")]
"""A cell's options hold it as text."""
_LOOSER = (0.1, 0.25, 0.5, 1)
_LEAN_KEYS = 35
"""About how many more keys lean circuits make."""


class DeepSettings(ApplicationSettings):
    key_gb: Amount = KEY_BYTES / 1e9
    hoist: bool = True
    tolerance: Amount | None = None

    @property
    def key_bytes(self) -> float:
        return self.key_gb * 1e9


S = TypeVar("S", bound=DeepSettings)


class DeepApplication(Application[S]):
    """Worst-case bounds say nothing at its depth, so it declares a tolerance of its own."""

    usual_set = "boot"
    keys: int
    """About how many it makes at N = 2^16, if the budget allows."""

    @abstractmethod
    def tolerance(self, task: Task) -> float:
        """Unless the settings have one."""

    @abstractmethod
    def least_tolerance(self, task: Task) -> float:
        """Below it, bootstrapping's error leaves no hope. Raises NoiseExhausted."""

    @abstractmethod
    def plain_limbs(self, task: Task) -> int:
        """About how many its encoded constants take."""

    def is_lean(self, task: Task) -> bool:
        return task.parameters.bootstrapping == "lean" and self.settings_of(task).hoist

    def setting_names(self) -> list[str]:
        return ["batch", *(name for name in super().setting_names() if name != "slot_manager")]

    def held_bytes(self, task: Task, key_bytes: int) -> float:
        wanted = self.keys + (_LEAN_KEYS if self.is_lean(task) else 0)
        keys = key_bytes * min(wanted, key_room(self.settings_of(task).key_bytes, key_bytes))
        return keys + 8 * task.parameters.limb_size * self.plain_limbs(task)

    def budget(self, task: Task) -> Budget:
        least, asked = self.least_tolerance(task), self.settings_of(task).tolerance
        if asked is None and least > self.tolerance(task):
            raise NoiseExhausted(
                f"bootstrapping on {task.parameters.name} may leave errors of {least:.2g} in the"
                f" result, and the tolerance is {self.tolerance(task):g}"
            )
        return Budget(asked or self.tolerance(task))

    def roomier(self, task: Task) -> Iterator[tuple[str, Task]]:
        try:
            least = self.least_tolerance(task)
        except NoiseExhausted:
            return
        for tolerance in (t for t in _LOOSER if t >= least):
            settings = task.settings.model_copy(update={"tolerance": tolerance})
            yield f"tolerance={tolerance}", replace(task, settings=settings)


def planned(parameters: Parameters, levels: int) -> RefreshPlan:
    """For a circuit with a step of so many levels. Raises BadInput or NoiseExhausted."""
    plan = RefreshPlan(parameters)
    if plan.levels < levels:
        raise NoiseExhausted(
            f"one step takes {levels} levels, and bootstrapping leaves {plan.levels}"
        )
    return plan


def refresh_facts(plan: RefreshPlan, coefficients: int, bootstraps: float) -> dict[str, float]:
    """For a record's counters. `coefficients` are reduced in each of an item's bootstrappings."""
    return {
        "bootstraps": bootstraps,
        "sparse_weight": SPARSE_WEIGHT,
        "sparse_log_pq": round(plan.sparse_log_pq, 1),
        "log_failure": round(plan.log_failure(coefficients), 1),
    }
