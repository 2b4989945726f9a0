"""The transform from a polynomial's coefficients to its slots, as a product of sparse matrices.

The coefficients are in bit-reversed order, and the upper half of them is the imaginary part of the
lower. Bootstrapping goes there and back, so it never needs them in any other order.
"""

from functools import lru_cache, reduce
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from cipherbench.parameters.chain import even_sizes

Diagonals = dict[int, NDArray[np.complex128]]
"""Each is given for one period."""


def shares(bits: int, count: int) -> tuple[int, ...]:
    """Divide so many stages of butterflies evenly among `count` factors, the smallest first."""
    return tuple(reversed(even_sizes(bits, count)))


@lru_cache(4)
def factors(widths: tuple[int, ...], inverse: bool) -> list[Diagonals]:
    """Give the factors in the order in which they apply.

    `widths` has the stages in each, from the shortest strides up. A factor of w stages has
    2^(w + 1) - 1 diagonals, except that the one of the longest strides has 2^w.
    """
    found = []
    for low, high in pairwise(accumulate(widths, initial=0)):
        stages = [_butterflies(1 << k, 1 << high, inverse) for k in range(low, high)]
        modulus = 1 << high if high == sum(widths) else 0
        found.append(_merged(reduce(_then, stages[::-1] if inverse else stages), modulus))
    return found[::-1] if inverse else found


def norm(factor: Diagonals) -> float:
    """Give the number by which a factor multiplies the length of any vector."""
    return float(np.linalg.norm([values[0] for values in factor.values()]))


def _butterflies(half: int, period: int, inverse: bool) -> Diagonals:
    powers = np.array([pow(5, j, 8 * half) for j in range(half)])
    w, one = np.exp(2j * np.pi * powers / (8 * half)), np.ones(half)
    if inverse:
        pairs = {0: (one / 2, -w.conj() / 2), half: (one / 2, 0 * w), -half: (0 * w, w.conj() / 2)}
    else:
        pairs = {0: (one, -w), half: (w, 0 * w), -half: (0 * w, one)}
    return {k: np.tile(np.concatenate(pair), period // (2 * half)) for k, pair in pairs.items()}


def _then(first: Diagonals, second: Diagonals) -> Diagonals:
    product: Diagonals = {}
    for b, outer in second.items():
        for a, inner in first.items():
            product[a + b] = product.get(a + b, 0) + outer * np.roll(inner, -b)
    return product


def _merged(diagonals: Diagonals, modulus: int) -> Diagonals:
    """Those that rotate a vector of period `modulus` alike become one. 0 merges none."""
    merged: Diagonals = {}
    for k, values in diagonals.items():
        step = k % modulus if modulus else k
        merged[step] = merged.get(step, 0) + values
    return merged
