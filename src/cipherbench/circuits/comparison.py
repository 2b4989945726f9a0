"""The circuits of "Faster homomorphic comparison operations for BGV and BFV".

An integer is l adjacent slots, the most significant first. Each slot holds d digits as its first d
coefficients, the least significant first. If a row has fewer than l slots, an integer is instead
the same slot of l ciphertexts.

All digits go through their circuit together, as one batch.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cipherbench.arguments import instance, integers_within
from cipherbench.circuits import polynomials
from cipherbench.circuits.lifting import lifted_bit
from cipherbench.circuits.polynomials import Powers, times
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Plaintext, Slots
from cipherbench.fhe.field import field_of
from cipherbench.fhe.group import checked_evaluator
from cipherbench.fhe.operands import checked_parameters
from cipherbench.parameters import Parameters


class Order(NamedTuple):
    """How two numbers compare, as 0 or 1 in each slot. Equality is None if nothing needs it."""

    less: Ciphertext
    equal: Ciphertext | None


def _check_layout(parameters: Parameters) -> None:
    if not checked_parameters(parameters).circuit:
        raise BadInput(f"{parameters.name}: comparison needs a BGV set with circuit, d and l")


def first_slots(parameters: Parameters) -> NDArray[np.int64]:
    """Where each integer starts. None straddles two rows of the hypercube."""
    _check_layout(parameters)
    if parameters.integers_are_spread:
        return np.arange(parameters.slots)
    row, width = parameters.hypercube.sizes[0], parameters.integer_slots
    return np.add.outer(
        np.arange(0, parameters.slots, row), np.arange(row // width) * width
    ).ravel()


def to_slots(parameters: Parameters, integers: ArrayLike) -> Slots:
    """Integers indexed [ciphertext][number], as the values of slots. Short rows get zeros.

    Raises BadInput unless each is from 0 to the most that the digits, and 64 bits, can hold.
    """
    _check_layout(parameters)
    width = parameters.integers
    highest = min(parameters.digit_base**parameters.digit_count, 2**64) - 1
    rest = np.atleast_2d(integers_within("integers", integers, 0, highest))
    if rest.ndim != 2 or rest.shape[1] > width or not rest.size:
        raise BadInput(f"integers of shape {rest.shape}: give rows of 1 to {width} integers")
    rest = np.pad(rest, ((0, 0), (0, width - rest.shape[1])))
    if parameters.integers_are_spread:
        digits = []
        for _ in range(parameters.digit_count):
            rest, lowest = np.divmod(rest, parameters.digit_base)
            digits.append(lowest)
        return np.concatenate(digits)
    slots = np.zeros((len(rest), parameters.slots, parameters.slot_digits), np.int64)
    starts = first_slots(parameters)
    for offset in reversed(range(parameters.integer_slots)):
        for digit in range(parameters.slot_digits):
            rest, slots[:, starts + offset, digit] = np.divmod(rest, parameters.digit_base)
    return slots if parameters.slot_digits > 1 else slots[..., 0]


def _extractors(evaluator: Evaluator, digits: int) -> list[Plaintext]:
    """Coefficient i of x is Tr(dual_i x): the sum over k of dual_i^(p^k) x^(p^k)."""
    parameters = evaluator.parameters
    field = field_of(parameters)
    duals = field.dual_basis[:digits, None]
    shape = (len(duals), parameters.slots, field.degree)
    return [
        evaluator.encode(np.broadcast_to(field.frobenius(duals, k), shape))
        for k in range(field.degree)
    ]


def _join(e: Evaluator, high: Order, low: Order, with_equality: bool) -> Order:
    """The low part decides only where the high parts are equal."""
    assert high.equal is not None
    with e.step("ShiftMul"):
        decided = times(e, high.equal, low.less)
        equal = times(e, high.equal, low.equal) if with_equality and low.equal else None
    with e.step("ShiftAdd"):
        return Order(e.add(high.less, decided), equal)


def lexicographic(e: Evaluator, stacked: Order, count: int, with_equality: bool = False) -> Order:
    """From the orders of so many digits, the lowest first. It joins all neighbours in one batch."""

    def split(order: Order, parts: int) -> list[Order]:
        equal = e.split(order.equal, parts) if order.equal else [None] * parts
        return list(map(Order, e.split(order.less, parts), equal))

    def stack(orders: list[Order]) -> Order:
        less, equal = (list(column) for column in zip(*orders, strict=True))
        with e.step("ShiftMul"):
            return Order(e.stack(less), e.stack(equal))

    digits = split(stacked, count)
    while (pairs := len(digits) // 2) > 0:
        high, low = stack(digits[1::2]), stack(digits[: 2 * pairs : 2])
        joined = _join(e, high, low, len(digits) > 2 or with_equality)
        digits = split(joined, pairs) + digits[2 * pairs :]
    return digits[0]


class Comparator:
    """`layout` stands in for the evaluator's parameters, where its circuit, d and l differ.

    Digits are compared modulo p. With a plaintext modulus p^r, each answer is then lifted.
    """

    def __init__(self, evaluator: Evaluator, layout: Parameters | None = None) -> None:
        self._check_pair = checked_evaluator("evaluator", evaluator).check_pair
        self._e, own = evaluator, evaluator.parameters
        self.layout = layout = own if layout is None else instance("layout", layout, Parameters)
        _check_layout(layout)
        if (layout.order, layout.plain_prime) != (own.order, own.plain_prime):
            raise BadInput(
                f"layout: it has m = {layout.order} and p = {layout.plain_prime}, and must have the"
                f" evaluator's, {own.order} and {own.plain_prime}"
            )
        self._p = layout.plain_prime
        self._extractors = _extractors(evaluator, d) if (d := layout.slot_digits) > 1 else []
        self._width = 1 if layout.integers_are_spread else layout.integer_slots
        self._digits = layout.digit_count // self._width

    def less_than(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        """1 in an integer's first slot if a < b, and else 0. Its others hold partial results."""
        self._check_pair(a, b)
        operands = [self._e.subtract(a, b)] if self.takes_difference else [a, b]
        return self.less_of(self.order_of_digits(*map(self.extract_digits, operands)))

    def equal(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        """The same for a = b."""
        self._check_pair(a, b)
        return self.equal_of(self.digits_are_zero(self.extract_digits(self._e.subtract(a, b))))

    @property
    def takes_difference(self) -> bool:
        """Whether `order_of_digits` takes the digits of a - b, and not those of a and of b."""
        return self.layout.circuit == "univariate"

    def order_of_digits(self, *digits: Ciphertext) -> Order:
        """It works slot by slot, so the digits may lie anywhere."""
        return self._univariate(*digits) if self.takes_difference else self._bivariate(*digits)

    def digits_are_zero(self, digits: Ciphertext) -> Ciphertext:
        with self._e.step("BivarEQ"):
            return self._is_zero(Powers(self._e, digits)[self._p - 1])

    def less_of(self, digits: Order) -> Ciphertext:
        """From the orders of digits, stacked as `extract_digits` leaves them."""
        slots = lexicographic(self._e, digits, self._digits, self._width > 1)
        return lifted_bit(self._e, self._across_slots(slots))

    def equal_of(self, digits: Ciphertext) -> Ciphertext:
        """The product of the digits' equalities."""
        e = self._e
        with e.step("ShiftMul"):
            factors = e.split(digits, self._digits)
            while (pairs := len(factors) // 2) > 0:
                halves = e.stack(factors[:pairs]), e.stack(factors[pairs : 2 * pairs])
                factors = e.split(times(e, *halves), pairs) + factors[2 * pairs :]
            product, covered = factors[0], 1
            while covered < self._width:  # A bit may enter the product twice.
                more = min(covered, self._width - covered)
                product, covered = times(e, product, e.shift(product, more)), covered + more
        return lifted_bit(e, product)

    def extract_digits(self, x: Ciphertext) -> Ciphertext:
        """The d coefficients of every slot as values in F_p: a stack, the lowest first."""
        with self._e.step("Extraction"):
            return self._e.frobenius_transform(x, self._extractors) if self._extractors else x

    def _is_zero(self, nonzero: Ciphertext) -> Ciphertext:
        return self._e.linear_combination([nonzero], [-1], 1)

    def _univariate(self, z: Ciphertext) -> Order:
        e, p = self._e, self._p
        with e.step("UnivarLT+EQ"):
            squares = Powers(e, times(e, z, z))
            odd = polynomials.paterson_stockmeyer(e, polynomials.univariate_less_than(p), squares)
            nonzero = squares[(p - 1) // 2]
            less = e.linear_combination([times(e, z, odd), nonzero], [1, (p + 1) // 2])
            return Order(less, self._is_zero(nonzero))

    def _bivariate(self, x: Ciphertext, y: Ciphertext) -> Order:
        """Less-than takes 2p - 6 products for p above 3."""
        e, p = self._e, self._p
        with e.step("BivarEQ"):
            difference = e.subtract(x, y)
        equal = self.digits_are_zero(difference) if self.layout.digit_count > 1 else None
        with e.step("BivarLT"):
            successor = e.linear_combination([x], [1], 1)
            if p == 2:
                return Order(times(e, successor, y), equal)
            of_z = Powers(e, times(e, y, difference))
            weights = Powers(e, x).combinations(polynomials.bivariate_less_than(p))
            total = polynomials.weighted_sum(e, weights, of_z)
            return Order(times(e, times(e, successor, of_z[1]), total), equal)

    # The paper's ShiftMul makes prefix products of equality under masks, and its ShiftAdd sums the
    # results. Doubling both together needs no mask, and one level less.
    def _across_slots(self, slot: Order) -> Ciphertext:
        e = self._e

        @cache
        def span(count: int) -> Order:
            """In each slot, the order of the `count` slots that start there."""
            if count == 1:
                return slot
            half, more = 1 << (count - 1).bit_length() - 1, count < self._width
            less, equal = span(count - half)
            with e.step("ShiftMul"):
                moved = e.shift(equal, half) if more and equal else None
            with e.step("ShiftAdd"):
                low = Order(e.shift(less, half), moved)
            return _join(e, span(half), low, more)

        return span(self._width).less
