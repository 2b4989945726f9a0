"""Sees to it that every digit shown for a user's file of real numbers is right."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_LEAST_BITS = 4
_EXACT_POWERS = 22
"""A double holds the powers of ten up to this one exactly."""


def swamped(expected: NDArray[Any], tolerance: float, usual_tolerance: float) -> NDArray[np.intp]:
    """Find the results that the tolerance would hide, though that of values near 1 would not."""
    kept = np.abs(expected).ravel() / 2**_LEAST_BITS
    return np.flatnonzero((usual_tolerance < kept) & (kept < tolerance))


def right_digits(values: NDArray[Any], expected: NDArray[Any]) -> NDArray[Any]:
    """Round each real value at the last decimal place that its error cannot reach."""
    if values.dtype.kind not in "fc":
        return values
    real = values.real.astype(np.float64)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        places = np.floor(-np.log10(2 * np.abs(real - expected.real)))
        unit = 10 ** np.abs(places)
        rounded = np.where(places < 0, np.rint(real / unit) * unit, np.rint(real * unit) / unit)
    return np.where(places <= _EXACT_POWERS, rounded, real) + 0.0  # The sum turns -0.0 into 0.0.
