"""Decides beforehand what a cell may get wrong, and afterwards whether it did."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.errors import BadInput, NoiseExhausted
from cipherbench.measure.protocol import Failure
from cipherbench.parameters import load_parameters
from cipherbench.parameters.spec import MAX_PRIME_BITS
from cipherbench.records import Check
from cipherbench.workloads import Task, Workload
from cipherbench.workloads.base import Budget

_MORE_LEVELS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32)


def declared_budget(workload: Workload, task: Task) -> Budget:
    """Raises Failure, with a size that would do, if the noise budget is too small."""
    try:
        return workload.budget(task)
    except NoiseExhausted as error:
        tries = chain(workload.roomier(task), _roomier(task))
        advice = next((text for text, t in tries if _fits(workload, t)), "no size tried")
        raise Failure("noise_exhausted", f"{error}; {advice} would do") from None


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
        yield f"log_q: {log_q} with prime_bits: {bits}", Task(new, settings, task.inputs)


def check_outputs(
    outputs: NDArray[Any], expected: NDArray[Any], budget: Budget, copies: int, cause: str
) -> Check:
    """Compare every value of every copy. Raises Failure; `cause` may explain a wrong shape."""
    shape = (copies, *expected.shape)
    exact = budget.tolerance == 0
    if outputs.shape != shape or outputs.dtype.kind not in ("iu" if exact else "iufc"):
        found = f"{outputs.dtype} of shape {outputs.shape}"
        raise Failure("wrong_result", f"{cause}the outputs are {found}, not {shape}")
    worst = 0.0
    for copy, output in enumerate(outputs):
        if exact:
            wrong = output != expected
        else:
            errors = np.abs(output - expected) / budget.scale
            wrong, worst = ~(errors <= budget.tolerance), max(worst, float(errors.max()))
        if wrong.any():
            first = tuple(int(i) for i in np.unravel_index(np.argmax(wrong), wrong.shape))
            raise Failure(
                "wrong_result",
                f"{wrong.sum()} of {wrong.size} values in copy {copy + 1} of {copies} are wrong:"
                f" at {list(first)}, {output[first]} for {expected[first]}"
                f" (tolerance {budget.tolerance:.2g})",
            )
    return Check(
        values=math.prod(shape),
        worst_error=worst,
        tolerance=budget.tolerance,
        margin_bits=budget.margin_bits,
    )
