"""Decides beforehand what a cell may get wrong, and afterwards whether it did."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.errors import BadInput, NoiseExhausted
from cipherbench.fhe.schemes import Ckks
from cipherbench.measure.protocol import Failure
from cipherbench.parameters import load_parameters
from cipherbench.parameters.spec import MAX_PRIME_BITS
from cipherbench.records import Check
from cipherbench.workloads import Task, Workload
from cipherbench.workloads.base import Budget, Circuit

_MORE_LEVELS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32)


def declared_budget(workload: Workload, task: Task) -> Budget:
    """Raises Failure, with a size that would do, if the noise budget is too small."""
    try:
        return workload.budget(task)
    except NoiseExhausted as error:
        cause = str(error)
        if task.parameters.scheme == "ckks" and isinstance(workload, Circuit):
            scale = Ckks(task.parameters).scale_at(task.level)
            cause += f", with operands at the scale 2^{math.log2(scale):.0f}"
        raise Failure("noise_exhausted", f"{cause}; {_advice(workload, task)}") from None


def _advice(workload: Workload, task: Task) -> str:
    """Name the first roomier task that fits, and say if it gives up the set's security."""
    for text, roomier in chain(workload.roomier(task), _roomier(task)):
        if _fits(workload, roomier):
            old, new = (t.parameters.security for t in (task, roomier))
            is_lost = new.startswith("insecure") and not old.startswith("insecure")
            return f"{text} would do" + (f", but is {new} on this ring" if is_lost else "")
    return "no size tried would do"


def _fits(workload: Workload, task: Task) -> bool:
    try:
        workload.budget(task)
    except (NoiseExhausted, BadInput):
        return False
    return True


def _roomier(task: Task) -> Iterator[tuple[str, Task]]:
    """The same task at higher levels, and then on larger moduli, smallest first."""
    old = task.parameters
    for level in range(task.level + 1, old.top + 1):
        settings = task.settings.model_copy(update={"level": level})
        yield f"level={level}", replace(task, settings=settings)
    ring: dict[str, object] = {"scheme": old.scheme, "m": old.order}
    if old.scheme != "ckks":
        ring |= dict(zip("pr", old.plain_power, strict=True))
    if old.circuit:
        ring |= {"circuit": old.circuit, "d": old.slot_digits, "l": old.integer_slots}
    widths = range(MAX_PRIME_BITS, max(old.primes).bit_length() - 1, -4)
    sizes = sorted(
        ((len(old.bases[-1]) + more) * bits, bits) for more in _MORE_LEVELS for bits in widths
    )
    settings = task.settings.model_copy(update={"level": None})
    for log_q, bits in sizes:
        try:
            new = load_parameters(ring | {"log_q": log_q, "prime_bits": bits})
        except BadInput:
            continue
        yield (
            f"log_q: {log_q} with prime_bits: {bits}",
            replace(task, parameters=new, settings=settings),
        )


def check_outputs(
    outputs: NDArray[Any], expected: NDArray[Any], budget: Budget, copies: int, cause: str
) -> Check:
    """Compare every value of every copy. Raises Failure; `cause` may explain a wrong shape."""
    shape = (copies, *expected.shape)
    _check_form(outputs, shape, budget, cause)
    places = (f"in copy {copy + 1} of {copies}" for copy in range(copies))
    return Check(
        values=math.prod(shape),
        worst_error=max(map(partial(_worst_error, expected, budget), outputs, places)),
        tolerance=budget.tolerance,
        margin_bits=budget.margin_bits,
    )


def check_extremes(extremes: NDArray[Any], expected: NDArray[Any], budget: Budget) -> None:
    """Compare the lowest and the highest that each value was in any call. Raises Failure."""
    rows = 1 if extremes.shape[:1] == (1,) else 2
    _check_form(extremes, (rows, *expected.shape), budget, "extremes.npy: ")
    for values in extremes:
        _worst_error(expected, budget, values, "in calls before the last")


def _check_form(outputs: NDArray[Any], shape: tuple[int, ...], budget: Budget, cause: str) -> None:
    if outputs.shape != shape or outputs.dtype.kind not in ("iufc" if budget.tolerance else "iu"):
        found = f"{outputs.dtype} of shape {outputs.shape}"
        raise Failure("wrong_result", f"{cause}the outputs are {found}, not {shape}")


def _worst_error(expected: NDArray[Any], budget: Budget, output: NDArray[Any], place: str) -> float:
    """Raises Failure if it is over the tolerance."""
    if budget.tolerance == 0:
        wrong, worst = output != expected, 0.0
    else:
        with np.errstate(all="ignore"):  # Garbage may be of any size, or no number.
            errors = np.abs(output - expected) / budget.scale
        wrong, worst = ~(errors <= budget.tolerance), float(errors.max())
    if wrong.any():
        first = tuple(int(i) for i in np.unravel_index(np.argmax(wrong), wrong.shape))
        raise Failure(
            "wrong_result",
            f"{wrong.sum()} of {wrong.size} values {place} are wrong: at {list(first)},"
            f" {output[first]} for {expected[first]} (tolerance {budget.tolerance:.2g})",
        )
    return worst
