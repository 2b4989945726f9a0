"""Sees to it that every digit shown for a user's file of real numbers is right."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LEAST_BITS = 4
_DUST = 2.0**-40
"""An oracle's own rounding may leave a real result with this share of an imaginary part."""
_EXACT_POWERS = 22
"""A double holds the powers of ten up to this one exactly."""


def swamped(expected: NDArray[Any], tolerance: float, usual_tolerance: float) -> NDArray[np.intp]:
    """Find the results that the tolerance would hide, though that of values near 1 would not."""
    kept = np.abs(expected).ravel() / 2**_LEAST_BITS
    return np.flatnonzero((usual_tolerance < kept) & (kept < tolerance))


def _rounded(values: NDArray[np.float64], places: NDArray[np.int64]) -> NDArray[np.float64]:
    is_far = np.abs(places) > _EXACT_POWERS
    unit = 10.0 ** np.where(is_far, 0, np.abs(places))
    rounded = np.where(places < 0, np.rint(values / unit) * unit, np.rint(values * unit) / unit)
    rounded[is_far] = list(map(round, values[is_far].tolist(), places[is_far].tolist()))
    return rounded


def right_digits(values: NDArray[Any], expected: NDArray[Any]) -> NDArray[Any]:
    """Round each real value at the last place that its error neither reaches nor carries into."""
    if values.dtype.kind not in "fc":
        return values
    real, true = values.real.astype(np.float64).ravel(), expected.real.ravel()
    shown, inexact = real.copy(), np.flatnonzero(real != true)
    places = np.floor(-np.log10(2 * np.abs(real - true)[inexact])).astype(np.int64)
    while inexact.size:
        shown[inexact] = _rounded(real[inexact], places)
        differs = shown[inexact] != _rounded(true[inexact], places)
        inexact, places = inexact[differs], places[differs] - 1
    return shown.reshape(values.shape) + 0.0  # The sum turns -0.0 into 0.0.


def shown(
    values: NDArray[Any], expected: NDArray[Any], output: Callable[[NDArray[Any]], list[Any]]
) -> list[Any]:
    """Give a job's output in right digits. A complex result becomes `[real, imaginary]` pairs."""
    real = output(right_digits(values, expected))
    if expected.dtype.kind != "c" or abs(expected.imag).max() <= _DUST * abs(expected).max():
        return real
    imaginary = output(right_digits(values.imag, expected.imag))
    return list(map(list, zip(real, imaginary, strict=True)))
