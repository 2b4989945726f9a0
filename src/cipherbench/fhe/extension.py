"""BGV on any ring, with slots in GF(p^d) or its lift modulo p^r."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cipherbench.arguments import array
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Slots
from cipherbench.fhe.field import field_of
from cipherbench.fhe.modular import Integers
from cipherbench.fhe.schemes import Bgv
from cipherbench.fhe.slot_transform import SlotTransform
from cipherbench.parameters import Parameters


class ExtensionBgv(Bgv):
    """Slots have a last axis of d coefficients. A plain integer is the first of them."""

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        self.field = field_of(parameters)

    def slots(self, values: ArrayLike) -> Slots:
        given, degree = array("values", values), self.field.degree
        if given.ndim < 3:
            given = np.atleast_2d(given)[..., None]
        if given.ndim != 3 or not 0 < given.shape[2] <= degree:
            raise BadInput(f"values of shape {given.shape}: a slot has 1 to {degree} coefficients")
        planes = [Bgv.slots(self, given[..., i]) for i in range(given.shape[2])]
        return np.pad(np.stack(planes, axis=2), ((0, 0), (0, 0), (0, degree - len(planes))))

    def multiply(self, a: Slots, b: Slots) -> Slots:
        return self.field.multiply(a, b)

    def conjugate(self, values: Slots, power: int) -> Slots:
        return self.field.frobenius(values, power)

    @cached_property
    def _slot_transform(self) -> SlotTransform:
        return SlotTransform(self.field, self.exponents)

    def _polynomial(self, row: Slots, scale: int) -> Integers:
        """Modulo X^m - 1. A row that repeats one integer is a constant."""
        if row[0, 1:].any() or (row != row[0]).any():
            return self._slot_transform.polynomial(row * scale)
        return np.pad(row[0, :1] * scale, (0, self.parameters.order - 1))

    def encode(self, values: Slots, scale: float) -> Integers:
        rows = np.stack([self._polynomial(row, int(scale)) for row in values])
        if self.parameters.is_power_of_two:
            rows = np.subtract(*np.split(rows, 2, axis=1))
        centred = (rows + self._p // 2) % self._p - self._p // 2
        return np.pad(centred, ((0, 0), (0, self.parameters.limb_size - rows.shape[1])))[None]

    def decode(self, values: NDArray[np.float64], residues: NDArray[np.uint64], by: float) -> Slots:
        return self._decoded(residues, by, self.field.degree)

    def decode_first(
        self, values: NDArray[np.float64], residues: NDArray[np.uint64], by: float
    ) -> Slots:
        return self._decoded(residues, by, 1)[..., 0]

    def _decoded(self, residues: NDArray[np.uint64], by: float, count: int) -> Slots:
        m = self.parameters.order
        rows = np.zeros((len(residues), m), np.int64)
        rows[:, : residues.shape[1]] = residues[:, :m]
        slots = np.stack([self._slot_transform.slots(row, count) for row in rows])
        return slots * pow(int(by), -1, self._p) % self._p
