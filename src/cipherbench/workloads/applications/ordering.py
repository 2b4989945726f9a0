"""`sorting` and `min`."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cipherbench.circuits import ordering
from cipherbench.circuits.comparison import first_slots, to_slots
from cipherbench.circuits.managed_comparison import ManagedComparator
from cipherbench.circuits.slots import SlotManager, Tracked
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Slots
from cipherbench.parameters import Parameters
from cipherbench.workloads.applications.base import (
    LIVE_COPIES,
    Application,
    ApplicationSettings,
    Result,
)
from cipherbench.workloads.base import Domain, Inputs, Task
from cipherbench.workloads.operands import read_operands

MAX_COUNT = 64


class SortingSettings(ApplicationSettings):
    count: Annotated[int, Field(ge=2, le=MAX_COUNT)] = 16
    arrays: Annotated[int, Field(ge=1)] = 1
    """Side by side in the slots."""


class MinSettings(SortingSettings):
    stages: Annotated[int, Field(ge=0, le=6)] = 1
    """Of the tournament, before the comparison matrix."""


S = TypeVar("S", bound=SortingSettings)


def _slots_of(parameters: Parameters, arrays: int) -> NDArray[np.int64]:
    """Indexed [array][slot of its integer]."""
    return np.add.outer(first_slots(parameters)[:arrays], np.arange(parameters.integer_slots))


def _from_slots(parameters: Parameters, arrays: int, slots: Slots) -> NDArray[np.int64]:
    """Indexed [element][array], with -1 for an integer whose slots hold anything but digits."""
    base, held = parameters.digit_base, np.atleast_3d(slots)[:, _slots_of(parameters, arrays)]
    digits, rest = np.split(held, [parameters.slot_digits], axis=3)
    lowest_first = digits[:, :, ::-1].reshape(*held.shape[:2], -1).astype(object)
    values = lowest_first @ np.array([base**k for k in range(parameters.digit_count)], object)
    invalid = ((digits < 0) | (digits >= base)).any(axis=(2, 3)) | rest.any(axis=(2, 3))
    return np.where(invalid | (values >= 2**63), -1, values).astype(np.int64)


class _Ordering(Application[S]):
    """Its input is indexed [element][array]."""

    fixed_by_input = ("seed", "count", "arrays")

    @abstractmethod
    def _ranked(self, count: int, settings: S) -> int:
        """How many elements enter the comparison matrix."""

    @abstractmethod
    def _run(self, comparator: ManagedComparator, x: Tracked, settings: S) -> Ciphertext: ...

    def domain(self, parameters: Parameters) -> Domain:
        if not parameters.circuit or parameters.integers_are_spread:
            raise BadInput(
                f"{parameters.name}: {self.name} needs a BGV set with circuit, d and l,"
                " whose integers fit in a row of slots"
            )
        return Domain(1, int, 0, min(parameters.digit_base**parameters.digit_count, 2**63) - 1)

    def check(self, parameters: Parameters, settings: S) -> None:
        self.domain(parameters)
        if settings.arrays > parameters.integers:
            raise BadInput(
                f"--set: arrays = {settings.arrays}: {parameters.name} holds {parameters.integers}"
            )

    def completed(self, inputs: Inputs | None, task: Task, data: Path | None) -> Inputs:
        inputs = inputs or self._drawn(task.parameters, self.settings_of(task))
        ranked = self._ranked(len(inputs["a"]), self.settings_of(task))
        if ranked > (p := task.parameters.plain_prime):
            raise BadInput(
                f"{task.parameters.name}: p = {p}: ranking {ranked} integers needs p of at least"
                " as many"
            )
        return inputs

    def live_ciphertexts(self, task: Task) -> int:
        parameters, (count, arrays) = task.parameters, map(int, task.inputs["a"].shape)
        pairs = max(math.comb(self._ranked(count, self.settings_of(task)), 2), count // 2)
        share = arrays / parameters.integers if self.settings_of(task).slot_manager else 1
        digits = math.ceil(pairs * parameters.slot_digits * share)
        return 4 * pairs + LIVE_COPIES * digits + count * count

    def from_file(self, path: Path, parameters: Parameters, settings: S) -> tuple[Inputs, int]:
        inputs, rows = read_operands(path, self.operands, self.domain(parameters))
        if not 2 <= rows <= MAX_COUNT:
            raise BadInput(f"{path}: has {rows} rows, and {self.name} takes 2 to {MAX_COUNT}")
        return inputs, rows

    def _drawn(self, parameters: Parameters, settings: S) -> Inputs:
        """Of 32 bits. The lowest comes twice, and one differs from the first in its last bit."""
        top = min(int(self.domain(parameters).highest), 2**32 - 1)
        shape = (settings.count, settings.arrays)
        values = np.random.default_rng(settings.seed).integers(0, top, shape, endpoint=True)
        if settings.count > 3:
            values[-2] = np.minimum(values[0] ^ 1, top)
        if settings.count > 2:
            values[-1] = values[:-1].min(axis=0)
        return {"a": values}

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Result]:
        parameters, settings, values = task.parameters, self.settings_of(task), task.inputs["a"]
        arrays, manager = values.shape[1], SlotManager(evaluator, settings.slot_manager)
        padded = np.pad(values, ((0, 0), (0, parameters.integers - arrays)))
        live = np.isin(np.arange(parameters.slots), _slots_of(parameters, arrays))
        x = manager.track(evaluator.encrypt(to_slots(parameters, padded)), live)
        comparator, extract = ManagedComparator(manager), partial(_from_slots, parameters, arrays)
        return lambda: Result(evaluator, self._run(comparator, x, settings), extract)

    def output(self, values: NDArray[Any], rows: int) -> list[Any]:
        return list(values[:, 0].tolist())


class Sorting(_Ordering[SortingSettings]):
    name = "sorting"
    summary = "Sorts 16 integers of 32 bits, by the comparison matrix and its Hamming weights."
    settings_model = SortingSettings
    usual_set = "sorting-32"

    def _ranked(self, count: int, settings: SortingSettings) -> int:
        return count

    def _run(
        self, comparator: ManagedComparator, x: Tracked, settings: SortingSettings
    ) -> Ciphertext:
        return ordering.sort(comparator, x)

    def expected(self, task: Task) -> NDArray[Any]:
        return np.sort(task.inputs["a"], axis=0)


class Min(_Ordering[MinSettings]):
    name = "min"
    summary = "The least of 16 integers of 32 bits, by a tournament and then the matrix."
    settings_model = MinSettings
    usual_set = "min-32"

    def _ranked(self, count: int, settings: MinSettings) -> int:
        return math.ceil(count / (1 << settings.stages))

    def _run(self, comparator: ManagedComparator, x: Tracked, settings: MinSettings) -> Ciphertext:
        return ordering.minimum(comparator, x, settings.stages)

    def expected(self, task: Task) -> NDArray[Any]:
        return np.asarray(task.inputs["a"].min(axis=0, keepdims=True))
