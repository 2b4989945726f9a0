"""Polynomials in the Chebyshev basis, at the least depth.

The powers are C_j = 2 T_j, as C_(a+b) = C_a C_b - C_(a-b) needs no doubling. Scales are chosen from
the result downwards, so operands reach a lower level by forgetting limbs, and all the products of
one sum share a relinearisation.
"""

from collections.abc import Sequence

from cipherbench.errors import BadInput
from cipherbench.fhe.approximate import Approximate
from cipherbench.fhe.evaluator import Ciphertext

MAX_DEGREE = 255
_MOST_BABIES = 8


def depth(coefficients: Sequence[float]) -> int:
    """The levels that a polynomial spends. Raises BadInput."""
    degree = len(_trimmed(coefficients)) - 1
    if not 1 <= degree <= MAX_DEGREE:
        raise BadInput(f"degree = {max(degree, 0)}: must be from 1 to {MAX_DEGREE}")
    return degree.bit_length()


def evaluate(
    evaluator: Approximate, x: Ciphertext, coefficients: Sequence[float], scale: float | None = None
) -> Ciphertext:
    """The sum of coefficients[j] T_j(x), for slots in [-1, 1], at `scale` or else its level's."""
    c, levels = _trimmed(coefficients), depth(coefficients)
    babies = min(1 << (levels // 2 + (not any(c[1::2]))), _MOST_BABIES)
    return _Powers(evaluator, x, max(babies, 2)).sum(c, x.level - levels, scale)


def _trimmed(coefficients: Sequence[float]) -> list[float]:
    c = list(map(float, coefficients))
    while c and not c[-1]:
        c.pop()
    return c


class _Powers:
    def __init__(self, evaluator: Approximate, x: Ciphertext, babies: int) -> None:
        self._evaluator, self._top, self._babies = evaluator, x.level, babies
        self._known = {(1, x.level): evaluator.assume(evaluator.add(x, x), 2)}

    def _level(self, j: int) -> int:
        return self._top - (j - 1).bit_length()

    def _power(self, j: int, level: int) -> Ciphertext:
        if (j, level) not in self._known:
            self._known[j, level] = self._evaluator.assume(self._make(j, level), 2)
        return self._known[j, level]

    def _make(self, j: int, level: int) -> Ciphertext:
        if level < self._level(j):
            return self._evaluator.drop(self._power(j, level + 1))
        a = 1 << ((j - 1).bit_length() - 1)
        product = self._power(a, level + 1), self._power(j - a, level + 1)
        if j == 2 * a:
            return self._evaluator.multiply_add([product], constant=-2)
        return self._evaluator.multiply_add([product], [(self._power(2 * a - j, level + 1), -1)])

    def sum(self, c: list[float], level: int, scale: float | None) -> Ciphertext:
        above, c = self._evaluator.product_scale(level, scale), list(c)
        products, weights = [], {}
        while len(c) > self._babies or (len(c) > 1 and self._level(len(c) - 1) <= level):
            # T_(m+j) = C_m T_j - T_(m-j)
            m = 1 << ((len(c) - 1).bit_length() - 1)
            quotient = [c[m] / 2, *c[m + 1 :]]
            for j in range(1, len(quotient)):
                c[m - j] -= c[m + j]
            c = _trimmed(c[:m])
            if len(quotient) == 1:
                weights[m] = quotient[0]
                continue
            giant = self._power(m, level + 1)
            products.append((self.sum(quotient, level + 1, above / giant.state.scale), giant))
        weights |= {j: weight / 2 for j, weight in enumerate(c) if j and weight}
        terms = [(self._power(j, level + 1), weight) for j, weight in weights.items()]
        return self._evaluator.multiply_add(products, terms, c[0] if c else 0, scale)
