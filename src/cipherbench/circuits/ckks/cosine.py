"""Two circuits for the cosine that bootstrapping doubles, both five levels deep."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.polynomial.chebyshev import chebinterpolate
from numpy.typing import NDArray

from cipherbench.circuits.ckks import chebyshev
from cipherbench.fhe.approximate import Approximate
from cipherbench.fhe.evaluator import Ciphertext

DEPTH, DOUBLINGS = 5, 3
"""The levels of the cosine, and the doublings of its angle afterwards."""
MOST_WRAPS = 15
"""The largest multiple of Q in a raised coefficient that the cosine covers."""
SPAN = MOST_WRAPS + 0.3
"""Of the cosine's argument, in turns: that, its shift by a quarter, and the message."""
FREQUENCY = 2 * math.pi * SPAN / 2**DOUBLINGS


class Cosine(Protocol):
    """Turns `input_factor` times x into an amplitude times cos(FREQUENCY x), for x in [-1, 1]."""

    @property
    def truncation(self) -> float:
        """The largest error of its polynomial, at an amplitude of 1."""

    def input_factor(self, amplitude: float) -> float: ...

    def slopes(self, amplitude: float) -> list[tuple[int, float]]:
        """List the depth of each rounding that matters, and the factor by which it reaches cos."""

    def __call__(self, evaluator: Approximate, x: Ciphertext, amplitude: float) -> Ciphertext: ...


class Series:
    """The even Chebyshev series of degree 30. It takes eight key switches."""

    _DEGREE = 2**DEPTH - 2
    _COEFFICIENTS = chebinterpolate(lambda x: np.cos(FREQUENCY * x), 2 * _DEGREE)
    truncation = float(abs(_COEFFICIENTS[_DEGREE + 1 :]).sum())

    def input_factor(self, amplitude: float) -> float:
        return 1

    def slopes(self, amplitude: float) -> list[tuple[int, float]]:
        return [(1, FREQUENCY**2 / 8), (2, FREQUENCY / 2)]

    def __call__(self, evaluator: Approximate, x: Ciphertext, amplitude: float) -> Ciphertext:
        kept = self._COEFFICIENTS[: self._DEGREE + 1].tolist()
        series = [0 if j % 2 else amplitude * c for j, c in enumerate(kept)]
        return chebyshev.evaluate(evaluator, x, series)


class _Step(NamedTuple):
    """A sum of products, weighted terms and a constant, which spends one level."""

    depth: int
    products: list[tuple[str, str]]
    terms: dict[str, float]
    constant: float


# The constants equate the result with the series of degree 32. That series, less a constant, splits
# in many ways into two real factors, a and b, whose two highest coefficients agree. Each split then
# fixes the other steps up to a quadratic equation. Newton's method found 19 splits from the series'
# roots, and this one amplifies noise least.
_INPUT_FACTOR = 0.9074131705867986
_STEPS = {
    "y": _Step(1, [("x", "x")], {}, -0.739873206314588),
    "z": _Step(2, [("y", "y")], {}, 0.6107096936206244),
    "u": _Step(3, [("z", "z")], {"y": 1.7403377744955417}, 1.7637628471875049),
    "v": _Step(3, [], {"z": 3.6818506490581813, "y": -2.973030687369939}, -4.779347927568842),
    "w": _Step(3, [], {"z": 1.7480483701525138, "y": -26.855352704019534}, 32.054415126810795),
    "a": _Step(
        4,
        [("u", "u"), ("u", "v")],
        {"v": -2.5203592097566383, "w": 0.19707236108563334},
        -12.115834714914028,
    ),
    "b": _Step(4, [("u", "u"), ("u", "w")], {"v": -4.075506516593858}, -92.91989941632268),
    "result": _Step(5, [("a", "b")], {}, 0.007815523807911208),
}


class Product:
    """The even series of degree 32, as a product of two polynomials. It takes six key switches.

    Its small leading coefficient is spread over all steps, so it amplifies their noise some ten
    times more than `Series` does. It suits levels whose scales make up for that.
    """

    _POINTS = np.linspace(0, 1, 500)

    @cached_property
    def truncation(self) -> float:
        return float(abs(self._in_the_clear({}) - np.cos(FREQUENCY * self._POINTS)).max())

    def input_factor(self, amplitude: float) -> float:
        return _INPUT_FACTOR * _size(amplitude, 0)

    def slopes(self, amplitude: float) -> list[tuple[int, float]]:
        return [(depth, slope / _size(amplitude, depth)) for depth, slope in self._unit_slopes]

    def __call__(self, evaluator: Approximate, x: Ciphertext, amplitude: float) -> Ciphertext:
        known, depths = {"x": x}, {"x": 0} | {name: step.depth for name, step in _STEPS.items()}
        for name, (depth, products, terms, constant) in _STEPS.items():
            for term in terms:
                if known[term].level > x.level - depth + 1:
                    known[term] = evaluator.drop(known[term])
            size = _size(amplitude, depth)
            known[name] = evaluator.multiply_add(
                [(known[a], known[b]) for a, b in products],
                [(known[t], w * size / _size(amplitude, depths[t])) for t, w in terms.items()],
                constant * size,
            )
        return known["result"]

    @cached_property
    def _unit_slopes(self) -> list[tuple[int, float]]:
        """The result's own rounding is left to the doubling that follows."""
        exact, nudge = self._in_the_clear({}), 1e-6
        return [
            (step.depth, float(abs(self._in_the_clear({name: nudge}) - exact).max()) / nudge)
            for name, step in _STEPS.items()
            if step.depth < DEPTH
        ]

    def _in_the_clear(self, errors: Mapping[str, float]) -> NDArray[np.float64]:
        known = {"x": _INPUT_FACTOR * self._POINTS}
        for name, (_, products, terms, constant) in _STEPS.items():
            parts = [known[a] * known[b] for a, b in products]
            parts += [weight * known[term] for term, weight in terms.items()]
            known[name] = np.sum(parts, axis=0) + constant + errors.get(name, 0)
        return known["result"]


def _size(amplitude: float, depth: int) -> float:
    """The factor on the values of one depth that multiplies the result by `amplitude`."""
    return float(amplitude ** (2.0 ** (depth - DEPTH)))
