"""How a BGV ring's slots are arranged: the group Z_m^* / <p> as a product of dimensions."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

Residues = NDArray[np.int64]


def units(m: int) -> Residues:
    return np.flatnonzero(np.gcd(np.arange(m), m) == 1)


def powers(base: int, count: int, m: int) -> Residues:
    found = np.ones(1, np.int64)
    while len(found) < count:
        found = np.concatenate([found, found * pow(base, len(found), m) % m])
    return found[:count]


def order_of(p: int, m: int) -> int:
    """The least d with p^d = 1 modulo m; p is prime to m."""
    return 1 + int(np.argmax(powers(p, m + 1, m)[1:] == 1))


@dataclass(frozen=True)
class Hypercube:
    """Slot number i_0 + sizes[0] (i_1 + ...) is the value at the root to the power prod g_k^i_k."""

    m: int
    generators: tuple[int, ...]
    sizes: tuple[int, ...]

    @cached_property
    def exponents(self) -> Residues:
        found = np.ones(1, np.int64)
        for generator, size in zip(self.generators, self.sizes, strict=True):
            found = np.outer(powers(generator, size, self.m), found).ravel() % self.m
        return found

    def wraps_exactly(self, dimension: int) -> bool:
        """Whether one automorphism rotates it. If not, slots that wrap round are changed."""
        return pow(self.generators[dimension], self.sizes[dimension], self.m) == 1


def _raised(bases: Residues, exponent: int, m: int) -> Residues:
    result = np.ones_like(bases)
    for bit in f"{exponent:b}":
        result = result * result % m
        if bit == "1":
            result = result * bases % m
    return result


@cache
def hypercube(m: int, p: int) -> Hypercube:
    """Each dimension is as long as it can be, and wraps exactly if any of that length does."""
    if m.bit_count() == 1 and p % m == 1:
        return Hypercube(m, (5, m - 1), (m // 4, 2))
    if m % p == 0:  # BFV's p = 2, where the ring does not split.
        return Hypercube(m, (1,), (1,))
    group, reached = units(m), powers(p, order_of(p, m), m)
    generators, sizes = [], []
    while (left := len(group) // len(reached)) > 1:
        orders, exact = np.zeros_like(group), np.zeros(len(group), bool)
        for divisor in (k for k in range(1, left + 1) if left % k == 0):
            raised = _raised(group, divisor, m)
            first = (orders == 0) & np.isin(raised, reached, kind="table")
            orders[first], exact[first] = divisor, raised[first] == 1
        best = np.argmax(2 * orders + exact)
        generators.append(int(group[best]))
        sizes.append(int(orders[best]))
        reached = np.outer(powers(generators[-1], sizes[-1], m), reached).ravel() % m
    assert math.prod(sizes) * order_of(p, m) == len(group)
    return Hypercube(m, tuple(generators) or (1,), tuple(sizes) or (1,))
