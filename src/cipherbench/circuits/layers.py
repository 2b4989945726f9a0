"""The layers of a neural network, on integers modulo p^r."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from cipherbench.arguments import instance, integers_within, listed, whole
from cipherbench.circuits.signs import Sign
from cipherbench.circuits.slots import JUNK, SlotManager, Tracked
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext
from cipherbench.fhe.modular import Integers


def _layer(name: str, weights: Integers, bias: Integers) -> tuple[Integers, Integers]:
    """A matrix of integers, and an integer for each of its rows. Raises BadInput."""
    weights = integers_within(name, weights, -(2**63), 2**63 - 1)
    bias = integers_within("bias", bias, -(2**63), 2**63 - 1)
    if weights.ndim != 2 or not weights.size:
        raise BadInput(f"{name} of shape {weights.shape}: give a matrix")
    if bias.shape != weights.shape[:1]:
        raise BadInput(f"bias of shape {bias.shape}: give one for each of the {len(weights)} rows")
    return weights, bias


class Dense:
    """weights @ x + bias, from the first slots of each ciphertext's first row to the same.

    With H outputs, slot j sums H terms of output j mod H, as diagonals in baby and giant steps.
    Folding those blocks of H slots leaves the outputs in the first, and junk in the rest.
    """

    def __init__(self, manager: SlotManager, weights: Integers, bias: Integers) -> None:
        self._manager, e = instance("manager", manager, SlotManager), manager.evaluator
        weights, bias = _layer("weights", weights, bias)
        self._outputs, self._inputs = outputs, inputs = weights.shape
        if self.width(inputs, outputs) > (row := e.parameters.hypercube.sizes[0]):
            raise BadInput(
                f"a layer from {inputs} to {outputs} values needs a row of"
                f" {self.width(inputs, outputs)} slots, and this ring's has {row}"
            )
        self._babies = math.ceil(math.sqrt(outputs))
        self._giants = math.ceil(outputs / self._babies)
        rows = np.zeros((self._babies, self._giants, inputs + self._babies), np.int64)
        columns = np.arange(inputs)
        for k in range(outputs):
            giant, baby = divmod(k, self._babies)
            rows[baby, giant, columns + baby] = weights[(columns + k) % outputs, columns]
        self._diagonals = {
            -baby: e.encode(row[:, : inputs + baby]) for baby, row in enumerate(rows)
        }
        self._bias = e.encode(bias)

    @staticmethod
    def width(inputs: int, outputs: int) -> int:
        """The slots of a row that it takes."""
        return math.ceil((inputs + outputs - 1) / outputs) * outputs

    def __call__(self, x: Tracked) -> Tracked:
        m, e, outputs = self._manager, self._manager.evaluator, self._outputs
        m.check(x)
        if (x.kinds[:, : self._inputs] == JUNK).any():
            raise BadInput(f"the first {self._inputs} slots are this layer's inputs, but hold junk")
        total, *lower = e.split(
            e.settle(e.linear_transform(x.ciphertext, self._diagonals)), self._giants
        )[::-1]
        for part in lower:
            total = e.add(part, e.shift(total, -self._babies))
        terms = m.track(total, np.ones(self._inputs + outputs - 1, bool))
        sums = m.fold(terms, self.width(self._inputs, outputs) // outputs, outputs)
        return m.add_plain(m.keep(sums, np.ones(outputs, bool)), self._bias)


class Convolution:
    """Each tap of the window is a ciphertext, with that tap of every place, once for each filter.

    So it takes no rotation: only a chain of PMULT and HADD on fresh ciphertexts, and a PADD.
    """

    def __init__(
        self, manager: SlotManager, filters: Integers, bias: Integers, places: int
    ) -> None:
        self._manager, e = instance("manager", manager, SlotManager), manager.evaluator
        filters, bias = _layer("filters", filters, bias)
        self._channels = len(filters)
        places = whole("places", places, 1, e.parameters.slots // len(filters))
        self._weights = [e.encode(np.tile(tap, places)) for tap in filters.T]
        self._bias = e.encode(np.tile(bias, places))
        self._live = np.ones(places * len(filters), bool)

    def encrypt(self, windows: Integers) -> list[Ciphertext]:
        """From pixels indexed [place][tap]."""
        return [self._manager.evaluator.encrypt(tap.repeat(self._channels)) for tap in windows.T]

    def __call__(self, taps: Sequence[Ciphertext]) -> Tracked:
        """Its slots are indexed [place][filter]."""
        e = self._manager.evaluator
        if len(taps := listed("taps", taps)) != len(self._weights):
            raise BadInput(f"{len(taps)} taps: give one for each of {len(self._weights)} weights")
        products = (e.multiply_plain(*pair) for pair in zip(taps, self._weights, strict=True))
        return self._manager.track(e.add_plain(reduce(e.add, products), self._bias), self._live)


def relu(manager: SlotManager, is_negative: Sign, x: Tracked) -> Tracked:
    """Exactly max(x, 0)."""
    return manager.subtract(x, manager.multiply(x, is_negative(x)))
