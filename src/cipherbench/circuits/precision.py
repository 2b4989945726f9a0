"""Comparison on the leading digits alone, where a slot's prime is far larger than a digit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from cipherbench.arguments import function, instance, integers_within, refusal, whole
from cipherbench.circuits.comparison import Order, lexicographic
from cipherbench.circuits.polynomials import Powers, solve, times
from cipherbench.circuits.slots import JUNK, SlotManager, Tracked
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Slots
from cipherbench.fhe.group import checked_evaluator
from cipherbench.fhe.modular import Integers, centred

DIGITS, BOUND = 4, 8
"""A sum has four digits from -8 to 8, in base 17: a little over 16 bits."""
_BASE = 2 * BOUND + 1
_LARGEST = _BASE**DIGITS // 2
_MOST_SUM = 2**63 - 1


@dataclass(frozen=True)
class Precision:
    """How the sums of one layer become digits. Raises BadInput."""

    largest: int
    """The magnitude that fills them. Larger sums are cut to it, and so keep their signs."""
    kept: int = DIGITS
    """The leading digits that are compared."""

    def __post_init__(self) -> None:
        largest = whole("largest", self.largest, 1, _MOST_SUM // _LARGEST)
        object.__setattr__(self, "largest", largest)
        object.__setattr__(self, "kept", whole("kept", self.kept, 1, DIGITS))

    def digits(self, sums: ArrayLike) -> Integers:
        """On a new first axis, the lowest first. Scaling rounds away from zero."""
        sums = integers_within("sums", sums, -_MOST_SUM, _MOST_SUM)
        scaled = np.sign(sums) * -(-np.minimum(abs(sums), self.largest) * _LARGEST // self.largest)
        places = range(DIGITS - self.kept, DIGITS)
        return np.array([(scaled + _LARGEST) // _BASE**k % _BASE - BOUND for k in places])

    @property
    def threshold(self) -> int:
        """The greatest sum whose kept digits are all zero. With all of them that is zero."""
        return int(_BASE ** (DIGITS - self.kept) // 2 * self.largest // _LARGEST)


@cache
def _polynomials(p: int, bound: int) -> tuple[list[int], list[int]]:
    """g and h, lowest term first: z g(z^2) = sign(z) / 2 and h(z^2) = [z = 0], up to `bound`."""
    points = range(1, bound + 1)
    odd, even = ([[pow(z, 2 * i - k, p) for i in points] for z in points] for k in (1, 0))
    return solve(odd, [(p + 1) // 2] * bound, p), [1, *solve(even, [p - 1] * bound, p)]


def is_positive(evaluator: Evaluator, digits: Ciphertext, count: int, bound: int) -> Ciphertext:
    """1 where the highest digit that is not zero is positive, and else 0.

    `digits` is a stack of `count`, the lowest first, each from -`bound` to `bound`. So it also
    gives a < b, from the differences of their digits. Raises BadInput.
    """
    e, (p, r) = evaluator, checked_evaluator("evaluator", evaluator).parameters.plain_power
    e.check(digits, "digits")
    count, bound = whole("count", count, 1), whole("bound", bound, 1)
    if digits.batch % count:
        raise refusal("count", count, f"must divide the batch size, {digits.batch}")
    if r > 1 or 2 * bound >= p:
        raise BadInput(f"digits up to {bound} need r = 1 and p above {2 * bound}, not {p}^{r}")
    with e.step("UnivarLT+EQ"):
        odd, zero = Powers(e, times(e, digits, digits)).combinations(_polynomials(p, bound))
        assert not isinstance(zero, int)
        half = (p + 1) // 2
        positive = e.linear_combination([times(e, digits, odd), zero], [1, -half], half)
    return lexicographic(e, Order(positive, zero), count).less


class ReducedRelu:
    """x where its kept digits say that it is positive, and else 0. The key holder makes them."""

    def __init__(self, manager: SlotManager, precision: Precision) -> None:
        self._manager = instance("manager", manager, SlotManager)
        self._precision = instance("precision", precision, Precision)

    def __call__(self, x: Tracked) -> Tracked:
        self._manager.check(x)
        e = self._manager.evaluator
        digits = e.reencode(x.ciphertext, e, self._in_digits)
        positive = is_positive(e, digits, self._precision.kept, BOUND)
        return self._manager.multiply(x, self._manager.track(positive, x.live, JUNK))

    def _in_digits(self, residues: Slots) -> Slots:
        p = self._manager.evaluator.parameters.plain_modulus
        return np.concatenate(self._precision.digits(centred(residues, p)))


def fewest_digits(holds: Callable[[int], bool], most: int = DIGITS) -> int | None:
    """Starts with all, and drops one at a time while the rest hold. None if all do not."""
    function("holds", holds)
    kept = most = whole("most", most, 1)
    while kept and holds(kept):
        kept -= 1
    return kept + 1 if kept < most else None
