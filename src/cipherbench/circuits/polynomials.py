"""The polynomials over F_p that compare digits, and any polynomial's value on ciphertexts."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

from flint import nmod_mat

from cipherbench.arguments import whole
from cipherbench.fhe.evaluator import Ciphertext, Evaluator


def solve(rows: list[list[int]], values: list[int], p: int) -> list[int]:
    """The solution of a consistent system whose columns are independent."""
    reduced, rank = nmod_mat([[*row, v] for row, v in zip(rows, values, strict=True)], p).rref()
    assert rank == len(rows[0])
    return [int(reduced[i, rank]) for i in range(rank)]


@cache
def univariate_less_than(p: int) -> list[int]:
    """g, lowest term first, with [x < y] = (p + 1) / 2 z^(p - 1) + z g(z^2) for z = x - y.

    It holds for x and y from 0 to (p - 1) / 2. The odd part is -1/2 where z is positive.
    """
    half = (p - 1) // 2
    rows = [[pow(z, 2 * i + 1, p) for i in range(half)] for z in range(1, half + 1)]
    return solve(rows, [half] * half, p)


@cache
def bivariate_less_than(p: int) -> list[list[int]]:
    """f_i, lowest term first, with [x < y] = (x + 1) z (the sum of f_i(x) z^i) for z = y (x - y).

    It holds for all x and y modulo an odd p. f_i has degree p - 3 - 2i.
    """
    terms = [(i, j) for i in range((p - 1) // 2) for j in range(p - 2 - 2 * i)]
    pairs = [(x, y) for x in range(p) for y in range(p)]
    rows = [
        [(x + 1) * pow(y * (x - y), i + 1, p) * pow(x, j, p) % p for i, j in terms]
        for x, y in pairs
    ]
    found = iter(solve(rows, [int(x < y) for x, y in pairs], p))
    return [[next(found) for _ in range(p - 2 - 2 * i)] for i in range((p - 1) // 2)]


class Powers:
    """The powers of a ciphertext, each made once and at the least depth."""

    def __init__(self, evaluator: Evaluator, x: Ciphertext) -> None:
        self._evaluator = evaluator
        self._known = {1: evaluator.settle(x)}

    def __getitem__(self, exponent: int) -> Ciphertext:
        if (exponent := whole("exponent", exponent, 1)) not in self._known:
            high = 1 << (exponent - 1).bit_length() - 1
            product = times(self._evaluator, self[high], self[exponent - high])
            self._known[exponent] = self._evaluator.settle(product)
        return self._known[exponent]

    def combinations(self, polynomials: Sequence[Sequence[int]]) -> list[Ciphertext | int]:
        """Polynomials in x, lowest term first; an int for one that is constant.

        The powers come down to one level once, for all of them.
        """
        used = sorted({k for f in polynomials for k, c in enumerate(f) if k and c})
        aligned = self._evaluator.align([self[k] for k in used]) if used else []
        powers = dict(zip(used, aligned, strict=True))
        return [self._combination(f, powers) for f in polynomials]

    def _combination(
        self, coefficients: Sequence[int], powers: Mapping[int, Ciphertext]
    ) -> Ciphertext | int:
        used = [k for k, c in enumerate(coefficients) if k and c]
        if not used:
            return coefficients[0]
        terms = [powers[k] for k in used], [coefficients[k] for k in used]
        return self._evaluator.linear_combination(*terms, coefficients[0])


def weighted_sum(
    evaluator: Evaluator, weights: Sequence[Ciphertext | int], powers: Powers, step: int = 1
) -> Ciphertext | int:
    """The sum of weights[i] x^(step i), with one relinearisation."""
    scalars = [0] * (step * len(weights))
    scalars[::step] = [weight if isinstance(weight, int) else 0 for weight in weights]
    parts = [] if isinstance(weights[0], int) else [weights[0]]
    pairs = [(w, powers[step * i]) for i, w in enumerate(weights) if i and not isinstance(w, int)]
    if pairs:
        factors = [w for w, _ in pairs], [x for _, x in pairs]
        parts.append(evaluator.sum_of_products(*factors, settle=True))
    (rest,) = powers.combinations([scalars])
    if not parts:
        return rest
    parts, constant = (parts, rest) if isinstance(rest, int) else ([*parts, rest], 0)
    return evaluator.linear_combination(parts, [1] * len(parts), constant)


def paterson_stockmeyer(
    evaluator: Evaluator, coefficients: Sequence[int], powers: Powers
) -> Ciphertext | int:
    """Baby steps up to about the square root of the degree, and giant steps of that size."""
    step = 1 << math.ceil(math.log2(len(coefficients)) / 2)
    starts = range(0, len(coefficients), step)
    blocks = powers.combinations([coefficients[start : start + step] for start in starts])
    return weighted_sum(evaluator, blocks, powers, step)


def power(evaluator: Evaluator, x: Ciphertext, exponent: int) -> Ciphertext:
    """By squaring, at the least depth. Unlike `Powers`, it keeps none of the lower ones."""
    exponent = whole("exponent", exponent, 0)
    result: Ciphertext | None = None
    for bit in range(exponent.bit_length()):
        x = times(evaluator, x, x) if bit else evaluator.settle(x)
        if exponent >> bit & 1:
            result = times(evaluator, result, x) if result else x
    return result or evaluator.linear_combination([x], [0], 1)


def times(evaluator: Evaluator, x: Ciphertext, factor: Ciphertext | int) -> Ciphertext:
    if isinstance(factor, Ciphertext):
        return evaluator.multiply(x, factor, settle=True)
    return evaluator.linear_combination([x], [factor])
