"""Circuits of any depth: each operation bootstraps the operands that have too few levels left."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from cipherbench.circuits.ckks import chebyshev
from cipherbench.circuits.ckks.bootstrap import Bootstrap
from cipherbench.circuits.ckks.matrix import Matrix, from_diagonals
from cipherbench.circuits.ckks.refresh_plan import STAGES
from cipherbench.circuits.ckks.rotations import KEY_BYTES, Rotations
from cipherbench.errors import BadInput, NoiseExhausted
from cipherbench.fhe.approximate import approximate
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Plaintext


class Deep:
    """CKKS arithmetic that never runs out of levels. Every result is rescaled.

    The caller promises of each operand that may be bootstrapped: it repeats after `slots` values,
    its real and imaginary parts are within `bound` of zero, and if `real` it has no imaginary part.
    `levels` caps those kept after bootstrapping, as an operation is cheaper at a lower level.
    Rotations are composed if their keys would exceed `key_bytes`. Raises BadInput.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        *,
        slots: int | None = None,
        real: bool = False,
        bound: float = 1,
        levels: int | None = None,
        key_bytes: float = KEY_BYTES,
    ) -> None:
        self.evaluator = approximate(evaluator)
        self.rotations = Rotations(self.evaluator, key_bytes)
        self._bootstrap = Bootstrap(self.rotations, slots, real, bound)
        if levels is not None and levels < 1:
            raise BadInput(f"levels = {levels}: must be at least 1")
        self.plan = self._bootstrap.plan
        self.levels = min(levels or self.plan.levels, self.plan.levels)
        self.level = STAGES + self.levels
        """Of a ciphertext that is fresh or just bootstrapped."""
        self.slots = slots or evaluator.parameters.slots
        self.bootstraps = 0
        """How many there have been, each of a whole batch."""
        self._magnitude = bound * (1 if real else 2**0.5)

    def encode(self, values: ArrayLike) -> Plaintext:
        """Rows of up to `slots` values, padded with zeros and repeated."""
        rows, whole = np.atleast_2d(values), self.evaluator.parameters.slots
        if rows.ndim != 2 or rows.shape[1] > self.slots:
            raise BadInput(f"values of shape {rows.shape}: give rows of 1 to {self.slots} slots")
        padded = np.pad(rows, ((0, 0), (0, self.slots - rows.shape[1])))
        return self.evaluator.encode(np.tile(padded, whole // self.slots))

    def encrypt(self, values: ArrayLike, levels: int | None = None) -> Ciphertext:
        """The same, with so many levels to spend, or as many as bootstrapping leaves."""
        level = self.level if levels is None else STAGES + levels
        return self.evaluator.encrypt(self.encode(values).values, level)

    def matrix(self, diagonals: Mapping[int, ArrayLike]) -> Matrix:
        """The sum of diagonals[k] * rotate(x, k), for `transform`. A short diagonal is repeated."""
        return from_diagonals(self.rotations, diagonals)

    def reserve(self, x: Ciphertext, levels: int) -> Ciphertext:
        """x with so many levels left. Calling it first saves bootstrapping x for each use."""
        if levels > self.levels:
            raise NoiseExhausted(
                f"one step takes {levels} levels, and bootstrapping leaves {self.levels}"
            )
        x = self.evaluator.settle(x)
        if x.level - levels >= STAGES:
            return x
        self.bootstraps += 1
        return self.evaluator.lower(self._bootstrap(x), self.level)

    def add(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        return self.evaluator.add(a, b)

    def subtract(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        return self.evaluator.subtract(a, b)

    def add_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext:
        return self.evaluator.add_plain(x, plain)

    def rotate(self, x: Ciphertext, steps: int) -> Ciphertext:
        return self.rotations.rotate(x, steps)

    def multiply(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        return self._bounded(self.evaluator.multiply(*self._reserved([a, b]), rescale=True))

    def multiply_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext:
        evaluator = self.evaluator
        return self._bounded(evaluator.rescale(evaluator.multiply_plain(self.reserve(x, 1), plain)))

    def linear_combination(
        self, xs: Sequence[Ciphertext], weights: Sequence[float], constant: float = 0
    ) -> Ciphertext:
        total = self.evaluator.linear_combination(self._reserved(xs), weights, constant)
        return self._bounded(self.evaluator.rescale(total))

    def polynomial(self, x: Ciphertext, coefficients: Sequence[float]) -> Ciphertext:
        """The sum of coefficients[j] T_j(x), for real slots in [-1, 1]."""
        x = self.reserve(x, chebyshev.depth(coefficients))
        return self._bounded(chebyshev.evaluate(self.evaluator, x, coefficients))

    def transform(self, x: Ciphertext, matrix: Matrix) -> Ciphertext:
        return self._bounded(matrix(self.reserve(x, 1)))

    def _reserved(self, xs: Sequence[Ciphertext]) -> list[Ciphertext]:
        ready = {key: self.reserve(x, 1) for key, x in {id(x): x for x in xs}.items()}
        return [ready[id(x)] for x in xs]

    def _bounded(self, x: Ciphertext) -> Ciphertext:
        return self.evaluator.assume(x, self._magnitude)
