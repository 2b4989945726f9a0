"""ReLU as x times a step, which is a composition of minimax polynomials."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebval, chebvander
from numpy.typing import NDArray

from cipherbench.circuits.ckks.chebyshev import depth
from cipherbench.circuits.ckks.deep import Deep
from cipherbench.circuits.ckks.refresh_plan import STAGES
from cipherbench.fhe.evaluator import Ciphertext

Reals = NDArray[np.floating[Any]]
DEGREES = (15, 15, 27)
"""Of "Low-Complexity Deep Convolutional Neural Networks on Fully Homomorphic Encryption Using
Multiplexed Parallel Convolutions", whose network the papers time."""
LEVELS = sum(degree.bit_length() for degree in DEGREES) + 1
LEAST_LEVELS = DEGREES[-1].bit_length() + 1
"""That bootstrapping must leave."""
_GAP = 1 / 200
"""The early polynomials take the sign only outside it. It gives about the least error in ReLU."""
_CEILING = 0.99
"""Of their values, so that noise does not push the next one outside [-1, 1]."""


@cache
def step_polynomials() -> list[Reals]:
    """Chebyshev coefficients, first to last. x times their composition is ReLU within 2^-13."""
    stages, lowest = [], _GAP
    x = y = np.geomspace(_GAP / 30, 8 * _GAP, 150)
    for degree in DEGREES[:-1]:
        points = _nodes(lowest, degree)
        c, error = _minimax(points, np.ones_like(points), degree)
        stages.append(c * (_CEILING / (1 + error)))
        lowest, y = _CEILING * (1 - error) / (1 + error), chebval(y, stages[-1])
    # The last one is weighted by x, as its error is. Outside the gap that may be as much as 1.
    points = _nodes(lowest, DEGREES[-1])
    c, _ = _minimax(np.r_[y, points], np.r_[x, np.ones_like(points)], DEGREES[-1])
    c[0] = 1
    return [np.round(stage, 8) for stage in (*stages, c / 2)]


def _nodes(lowest: float, degree: int) -> Reals:
    """From there to 1, and denser at the ends, as the extremes of the error are."""
    angles = np.linspace(0, np.pi / 2, 20 * degree)
    return np.asarray(np.hypot(lowest * np.cos(angles), np.sin(angles)))


def _minimax(points: Reals, weights: Reals, degree: int) -> tuple[Reals, float]:
    """The odd polynomial whose largest weighted distance from 1 is least, and that distance."""
    from scipy.optimize import linprog  # Every cell's process imports this module.

    odd, error = chebvander(points, degree)[:, 1::2] * weights[:, None], -np.ones((len(points), 1))
    goal, rows = np.eye(odd.shape[1] + 1)[-1], np.block([[odd, error], [-odd, error]])
    best = linprog(goal, rows, np.r_[weights, -weights], bounds=(None, None)).x
    c = np.zeros(degree + 1)
    c[1::2] = best[:-1]
    return c, float(best[-1])


def relu(deep: Deep, x: Ciphertext, stages: Sequence[Reals]) -> Ciphertext:
    """For real slots in [-1, 1]."""
    x = step = deep.reserve(x, depth(stages[0].tolist()))
    polynomials = [coefficients.tolist() for coefficients in stages]
    # The step exceeds 1 near zero, so it must reach the product without being bootstrapped.
    levels = [*map(depth, polynomials[:-1]), depth(polynomials[-1]) + 1]
    for k, coefficients in enumerate(polynomials):
        step = deep.reserve(step, levels[k])
        # Levels that the next bootstrapping would discard only make the products dearer.
        spent = [total for total in accumulate(levels[k:]) if total <= step.level - STAGES]
        if len(spent) < len(levels[k:]):
            step = deep.evaluator.lower(step, STAGES + spent[-1])
        step = deep.polynomial(step, coefficients)
    return deep.multiply(x, step)
