"""Comparison under the slot manager, which packs first the integers and then their digits."""

import numpy as np

from cipherbench.arguments import instance
from cipherbench.circuits.comparison import Comparator, Order
from cipherbench.circuits.slots import JUNK, SlotManager, Tracked
from cipherbench.errors import BadInput
from cipherbench.parameters import Parameters


class ManagedComparator:
    """An integer is l adjacent live slots, anywhere in a row. Its answer is in the first."""

    def __init__(self, manager: SlotManager, layout: Parameters | None = None) -> None:
        self.manager = instance("manager", manager, SlotManager)
        self._comparator = Comparator(manager.evaluator, layout)
        self.layout = layout = self._comparator.layout
        if layout.integers_are_spread:
            raise BadInput(f"l = {layout.integer_slots}: an integer must fit in a row of slots")

    def less_than(self, a: Tracked, b: Tracked) -> Tracked:
        m, comparator = self.manager, self._comparator
        m.check(a, b)

        def of_digits(*digits: Tracked) -> list[Tracked]:
            order = comparator.order_of_digits(*(x.ciphertext for x in digits))
            return [digits[0]._replace(ciphertext=part) for part in order if part]

        def of_integers(*integers: Tracked) -> list[Tracked]:
            less, *equal = m.packed(of_digits, *map(self._digits, integers))
            order = Order(less.ciphertext, equal[0].ciphertext if equal else None)
            return [integers[0]._replace(ciphertext=comparator.less_of(order))]

        operands = [m.subtract(a, b)] if comparator.takes_difference else [a, b]
        return self._firsts(*m.packed(of_integers, *operands, whole=self.layout.integer_slots > 1))

    def equal(self, a: Tracked, b: Tracked) -> Tracked:
        m, comparator = self.manager, self._comparator
        m.check(a, b)

        def of_digits(digits: Tracked) -> list[Tracked]:
            return [digits._replace(ciphertext=comparator.digits_are_zero(digits.ciphertext))]

        def of_integers(integers: Tracked) -> list[Tracked]:
            (zero,) = m.packed(of_digits, self._digits(integers))
            return [integers._replace(ciphertext=comparator.equal_of(zero.ciphertext))]

        whole = self.layout.integer_slots > 1
        return self._firsts(*m.packed(of_integers, m.subtract(a, b), whole=whole))

    def _digits(self, x: Tracked) -> Tracked:
        digits = self._comparator.extract_digits(x.ciphertext)
        return Tracked(digits, np.tile(x.kinds, (self.layout.slot_digits, 1)))

    def _firsts(self, x: Tracked) -> Tracked:
        first = (x.live.cumsum(axis=1) - 1) % self.layout.integer_slots == 0
        return self.manager.track(x.ciphertext, x.live & first, JUNK)
