"""A plaintext matrix times the slots, by its diagonals, in baby steps and giant steps."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cipherbench.arguments import array, by_integer
from cipherbench.circuits.ckks.rotations import Fold, Rotations
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Plaintext


class Matrix:
    """Spends one level. Its plaintexts are made and encoded on first use, and then kept.

    `rows(i)` has a row for each giant step g: diagonal babies[i] + g, rotated right by g. The
    result is folded by the steps of `fold`.

    Double hoisting needs a key for every step, and plaintexts on the special primes too. Without
    `hoist_twice` they take only the ciphertext's own primes, which at a low level are far fewer.
    Lean rotations always hoist twice, on only the special primes that the level needs.
    """

    def __init__(
        self,
        rotations: Rotations,
        babies: Sequence[int],
        giants: Sequence[int],
        rows: Callable[[int], NDArray[Any]],
        *,
        fold: Sequence[int] = (),
        hoist_twice: bool = False,
    ) -> None:
        self._rotations, self._babies, self._giants = rotations, babies, giants
        self.evaluator = rotations.evaluator
        self._rows, self._hoist_twice = rows, rotations.is_lean or (hoist_twice and rotations.hoist)
        rotations.declare(babies)
        rotations.declare(giants)
        self._fold = Fold(rotations, fold)

    @cached_property
    def _plains(self) -> list[Plaintext]:
        return [self.evaluator.encode(self._rows(i)) for i in range(len(self._babies))]

    def __call__(self, x: Ciphertext) -> Ciphertext:
        rotations, evaluator = self._rotations, self.evaluator
        if self._hoist_twice and rotations.are_keyed([*self._babies, *self._giants]):
            diagonals = dict(zip(self._babies, self._plains, strict=True))
            total = evaluator.matrix_product(x, diagonals, self._giants, trim=rotations.is_lean)
            return self._fold(total)
        rows = evaluator.dot_plain(rotations.each(x, self._babies), self._plains)
        # Before the rescaling, the key switches' noise is negligible.
        return evaluator.rescale(self._fold(rotations.summed(rows, self._giants)))


def from_diagonals(
    rotations: Rotations,
    diagonals: Mapping[int, ArrayLike],
    factor: float = 1,
    *,
    hoist_twice: bool = False,
) -> Matrix:
    """factor times the sum of diagonals[k] * rotate(x, k). A short diagonal is repeated."""
    slots = rotations.evaluator.parameters.slots
    given = {k: array(f"diagonal {k}", v) for k, v in by_integer("diagonals", diagonals).items()}
    if not given or len({k % slots for k in given}) < len(given):
        raise BadInput(f"a matrix takes one or more diagonals, distinct modulo {slots}")
    for k, values in given.items():
        if values.ndim != 1 or not values.size or slots % len(values):
            raise BadInput(f"diagonal {k} has shape {values.shape}: its length must divide {slots}")
        given[k] = rotations.evaluator.scheme.admit(values)
    stride = math.gcd(*given, slots)

    def split(width: int) -> tuple[list[int], list[int]]:
        babies = {k % (width * stride) for k in given}
        return sorted(babies), sorted({(k - k % (width * stride)) % slots for k in given})

    splits = (split(1 << k) for k in reversed(range((slots // stride).bit_length())))
    babies, giants = min(
        splits, key=lambda steps: len(steps[0]) + rotations.giant_cost * len(steps[1])
    )
    given = {k % slots: values for k, values in given.items()}

    def rows(i: int) -> NDArray[Any]:
        found = np.zeros((len(giants), slots), complex)
        for row, giant in zip(found, giants, strict=True):
            if (values := given.get((babies[i] + giant) % slots)) is not None:
                row.reshape(-1, len(values))[:] = np.roll(values * factor, giant)
        return found

    return Matrix(rotations, babies, giants, rows, hoist_twice=hoist_twice)
