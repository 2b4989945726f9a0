"""CKKS bootstrapping: SlotToCoeff, modulus raise, CoeffToSlot and modular reduction.

SlotToCoeff comes first, where limbs are fewest. Each slot then becomes a coefficient of its own,
so the error has one bound for all messages, and real ones need only half of the reductions.

A set with `bootstrapping: lean` takes three shortcuts that the papers' circuits lack. The first
factor of CoeffToSlot is merged into the raise, low levels trim their special primes, and the cosine
is a product of two polynomials.
"""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np

from cipherbench import arguments
from cipherbench.circuits.ckks import dft
from cipherbench.circuits.ckks.cosine import SPAN
from cipherbench.circuits.ckks.matrix import Matrix, from_diagonals
from cipherbench.circuits.ckks.promises import Promises
from cipherbench.circuits.ckks.refresh_plan import (
    RAISED_STAGES,
    SPARSE_WEIGHT,
    STAGES,
    RefreshPlan,
    amplitudes,
)
from cipherbench.circuits.ckks.rotations import Fold, Rotations, doubling
from cipherbench.errors import BadInput, NoiseExhausted
from cipherbench.fhe.approximate import Approximate
from cipherbench.fhe.evaluator import Ciphertext, Plaintext
from cipherbench.parameters import Parameters

_CHEAP_STAGES = 3
"""The stages in a matrix after a merged raise, while levels last. Each further one costs more."""


def check_slots(parameters: Parameters, slots: int) -> None:
    if not 2**STAGES <= slots <= parameters.slots or slots.bit_count() > 1:
        raise BadInput(
            f"slots = {slots}: must be a power of two from {2**STAGES} to {parameters.slots}"
        )


class _MergedRaise:
    """Raises the modulus to `level`, and multiplies by a matrix that keeps the message's norm.

    The special primes that it spends then give the diagonals all their precision.
    """

    def __init__(self, evaluator: Approximate, diagonals: dft.Diagonals, level: int) -> None:
        self._evaluator, self._diagonals, self.level = evaluator, diagonals, level
        scale_at = evaluator.scheme.scale_at
        self.factor = scale_at(0) / scale_at(level) / dft.norm(diagonals)

    @cached_property
    def _plains(self) -> dict[int, Plaintext]:
        e = self._evaluator
        return {
            steps: e.encode(np.resize(self.factor * values, e.parameters.slots))
            for steps, values in self._diagonals.items()
        }

    def __call__(self, x: Ciphertext) -> Ciphertext:
        return self._evaluator.raise_to_product(x, SPARSE_WEIGHT, self._plains, self.level)


def _matrices(
    rotations: Rotations, plan: RefreshPlan, factors: list[dft.Diagonals], level: int, gain: float
) -> list[Matrix]:
    """Make those from `level` down. They share the gain so that they are equally precise.

    A matrix before a long step takes more, since the message must not shrink on the way below both
    of its ends. Rounding would then cost it more bits than the plan allows for.
    """
    scales = plan.scales[level - len(factors) : level + 1][::-1]
    growths = [dft.norm(d) * b / a for d, (a, b) in zip(factors, pairwise(scales), strict=True)]
    least, size, found = min(1, gain * math.prod(growths)), 1.0, []
    for i, (diagonals, growth) in enumerate(zip(factors, growths, strict=True)):
        even = (gain * math.prod(scales[i:-1])) ** (1 / (len(factors) - i)) / scales[i]
        share = max(even, least / (size * growth))
        found.append(from_diagonals(rotations, diagonals, share, hoist_twice=True))
        gain, size = gain / share, size * growth * share
    return found


def _way_to_slots(
    rotations: Rotations, plan: RefreshPlan, bits: int, gain: float
) -> tuple[Callable[[Ciphertext], Ciphertext], list[Matrix]]:
    """Give the raise, and the matrices of CoeffToSlot that follow it, for 2^bits slots."""
    e, p, merged = rotations.evaluator, plan.parameters, min(RAISED_STAGES, bits - 1)
    key_bytes = 2**merged * p.key_bytes // len(p.digits)
    if not (rotations.is_lean and rotations.spare(key_bytes)):
        factors = dft.factors(dft.shares(bits, STAGES), inverse=True)
        matrices = _matrices(rotations, plan, factors, p.top, gain)
        return lambda x: e.raise_sparsely(x, SPARSE_WEIGHT), matrices
    count = min(STAGES, math.ceil((bits - merged) / _CHEAP_STAGES))
    # The widest takes the shortest strides, where its diagonals repeat most often.
    first, *factors = dft.factors((*dft.shares(bits - merged, count)[::-1], merged), inverse=True)
    start = _MergedRaise(e, first, p.top - STAGES + count)
    return start, _matrices(rotations, plan, factors, start.level, gain / start.factor)


class Bootstrap:
    """Takes a ciphertext from level STAGES, or any above, to the plan's `output_level`.

    The message must repeat after `slots` values, and its real and imaginary parts be within
    `bound` of zero. With `real`, the imaginary parts are discarded. `minimax` gives the least
    error for one call, and scales small values by a factor that compounds over many. Raises
    BadInput.
    """

    def __init__(
        self,
        rotations: Rotations,
        slots: int | None = None,
        real: bool = False,
        bound: float = 1,
        minimax: bool = False,
    ) -> None:
        self._evaluator = evaluator = rotations.evaluator
        p = evaluator.parameters
        self.plan = plan = RefreshPlan(p)
        slots = p.slots if slots is None else arguments.whole("slots", slots)
        check_slots(p, slots)
        # Smaller values are lost in the noise, and larger ones leave the matrices too few bits.
        least, most = evaluator.noise.fresh(False) / plan.scales[STAGES], plan.scales[STAGES]
        if not least <= arguments.real("bound", bound) <= most:
            raise arguments.refusal("bound", bound, f"must be from {least:.2g} to {most:.2g}")
        bound, self._real = float(bound), arguments.flag("real", real)
        self.promises = Promises(slots, self._real, bound)
        self._magnitude = self.promises.magnitude
        self._error = self._magnitude * plan.error(minimax)

        self._amplitudes = amplitudes(plan.gain(minimax) * plan.ratio * bound / (2 * math.pi))
        per_turn = plan.cosine.input_factor(self._amplitudes[0])
        turn, bits = p.moduli[0] / plan.scales[0], slots.bit_length() - 1
        # The trace multiplies by the number of copies, and adding the conjugate by 2.
        gain = per_turn / (turn * SPAN * 2 * (p.slots // slots))
        self._raise, self._to_slots = _way_to_slots(rotations, plan, bits, gain)
        factors = dft.factors(dft.shares(bits, STAGES), inverse=False)
        self._to_coefficients = _matrices(
            rotations, plan, factors, STAGES, turn / (plan.ratio * bound)
        )
        self._trace = Fold(rotations, doubling(slots, p.slots))
        self._quarter = evaluator.encode([-0.25 * per_turn / SPAN] * p.slots)

    def __call__(self, x: Ciphertext) -> Ciphertext:
        evaluator = self._evaluator
        x = evaluator.settle(x)
        if x.level < STAGES:
            raise NoiseExhausted(f"bootstrapping starts at level {STAGES}, and x is at {x.level}")
        error = x.state.noise / x.state.scale + self._error
        result = self._refresh(evaluator.lower(x, STAGES))
        return evaluator.assume(result, self._magnitude, min(error, 2 * self._magnitude))

    def _refresh(self, x: Ciphertext) -> Ciphertext:
        evaluator = self._evaluator
        # The tracked bounds are on slots, which may overflow while the coefficients do not.
        for matrix in self._to_coefficients:
            x = matrix(evaluator.assume(x, 0))
        x = self._trace(self._raise(x))
        for matrix in self._to_slots:
            x = matrix(evaluator.assume(x, 0))
        conjugate = evaluator.frobenius(x)
        real = evaluator.add(x, conjugate)
        if self._real:
            return self._reduced(real)
        imaginary = evaluator.times_i(evaluator.subtract(conjugate, x))
        real, imaginary = evaluator.split(self._reduced(evaluator.stack([real, imaginary])), 2)
        return evaluator.add(real, evaluator.times_i(imaginary))

    def _reduced(self, x: Ciphertext) -> Ciphertext:
        """The sine of SPAN x turns, as a cosine a quarter turn later."""
        evaluator = self._evaluator
        x = self.plan.cosine(evaluator, evaluator.add_plain(x, self._quarter), self._amplitudes[0])
        for amplitude in self._amplitudes[:-1]:
            x = evaluator.assume(x, amplitude)
            x = evaluator.multiply_add([(x, x)], constant=-(amplitude**2) / 2)
        return x
