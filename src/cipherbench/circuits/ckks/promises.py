"""What a caller of `Deep` promises of its values, checked wherever they are in the clear."""

import math
from typing import NamedTuple

import numpy as np

from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Overflow, Slots

_DRIFT = 2.0**-10
"""The share of the bound by which the errors of earlier bootstrappings may have moved a value."""
_ROUNDING = 2.0**-48
"""The share of the bound by which the caller's own arithmetic may be off."""


class Promises(NamedTuple):
    """Values repeat after `slots`, may have to be `real`, and have parts within `bound` of zero."""

    slots: int
    real: bool
    bound: float

    @property
    def magnitude(self) -> float:
        """The bound on a value as a whole."""
        return self.bound * (1 if self.real else math.sqrt(2))

    def check(self, subject: str, values: Slots, error: float = 0) -> None:
        """Raises BadInput if rows of slots break a promise. Computed ones may have an `error`."""
        slack = error + self.bound * (_DRIFT if error else _ROUNDING)
        parts = np.maximum(np.abs(values.real), np.abs(values.imag))
        if (largest := parts.max()) > self.bound + slack:
            raise Overflow(
                f"{subject} has a real or imaginary part of size {largest:.7g}:"
                f" it must be within the bound, {self.bound:g}"
            )
        if self.real and (largest := np.abs(values.imag).max()) > slack:
            raise BadInput(
                f"{subject} has an imaginary part of size {largest:.3g}: it must be real"
            )
        copies = values.reshape(len(values), -1, self.slots)
        if (apart := np.abs(copies - copies[:, :1]).max()) > slack:
            raise BadInput(
                f"{subject} has copies that differ by {apart:.3g}:"
                f" it must repeat after {self.slots} slots"
            )
