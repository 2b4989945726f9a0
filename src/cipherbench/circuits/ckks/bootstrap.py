"""CKKS bootstrapping: SlotToCoeff, modulus raise, CoeffToSlot and modular reduction.

SlotToCoeff comes first, where limbs are fewest. Each slot then becomes a coefficient of its own,
so the error has one bound for all messages, and real ones need only half of the reductions.
"""

import math

from cipherbench import arguments
from cipherbench.circuits.ckks import chebyshev, dft
from cipherbench.circuits.ckks.matrix import Matrix, from_diagonals
from cipherbench.circuits.ckks.promises import Promises
from cipherbench.circuits.ckks.refresh_plan import (
    SPAN,
    SPARSE_WEIGHT,
    STAGES,
    RefreshPlan,
    amplitudes,
    cosine_series,
)
from cipherbench.circuits.ckks.rotations import Fold, Rotations, doubling
from cipherbench.errors import BadInput, NoiseExhausted
from cipherbench.fhe.evaluator import Ciphertext
from cipherbench.parameters import Parameters


def check_slots(parameters: Parameters, slots: int) -> None:
    if not 2**STAGES <= slots <= parameters.slots or slots.bit_count() > 1:
        raise BadInput(
            f"slots = {slots}: must be a power of two from {2**STAGES} to {parameters.slots}"
        )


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

        def matrices(inverse: bool, level: int, factor: float) -> list[Matrix]:
            """They share the factor so that their encodings are equally precise."""
            scales = plan.scales[level : level - STAGES : -1]
            each = (factor * math.prod(scales)) ** (1 / STAGES)
            stages = zip(dft.factors(slots, STAGES, inverse), scales, strict=True)
            return [from_diagonals(rotations, d, each / s, hoist_twice=True) for d, s in stages]

        turn = p.moduli[0] / plan.scales[0]
        # The trace multiplies by the number of copies, and adding the conjugate by 2.
        self._to_slots = matrices(True, p.top, 1 / (turn * SPAN * 2 * (p.slots // slots)))
        self._to_coefficients = matrices(False, STAGES, turn / (plan.ratio * bound))
        self._trace = Fold(rotations, doubling(slots, p.slots))
        self._quarter = evaluator.encode([-0.25 / SPAN] * p.slots)
        self._amplitudes = amplitudes(plan.gain(minimax) * plan.ratio * bound / (2 * math.pi))
        self._series = cosine_series(self._amplitudes[0])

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
        x = self._trace(evaluator.raise_sparsely(x, SPARSE_WEIGHT))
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
        x = chebyshev.evaluate(evaluator, evaluator.add_plain(x, self._quarter), self._series)
        for amplitude in self._amplitudes[:-1]:
            x = evaluator.assume(x, amplitude)
            x = evaluator.multiply_add([(x, x)], constant=-(amplitude**2) / 2)
        return x
