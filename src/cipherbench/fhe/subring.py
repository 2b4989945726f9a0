"""Integers on a power-of-two ring whose few slots are of a very large degree."""

import numpy as np
from numpy.typing import NDArray

from cipherbench.fhe.evaluator import Slots, State
from cipherbench.fhe.field import Field
from cipherbench.fhe.modular import Integers, centred
from cipherbench.fhe.schemes import Bgv
from cipherbench.parameters import Parameters


class SubringBgv(Bgv):
    """Slots hold integers modulo p^r.

    Such messages are polynomials in X^stride: a ring with as many slots, each of degree 2.
    """

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        self._stride = parameters.slot_degree // 2
        order = parameters.order // self._stride
        p, r = parameters.plain_power
        self._field = Field(p, 2, order, r)
        self._phases = np.outer(self.exponents, np.arange(order // 2)) % order
        """Indexed [slot][coefficient], as powers of the field's root."""

    def permute(self, values: Slots, galois: int) -> Slots:
        order = self._field.m
        slot_at = np.empty(order, np.int64)
        for conjugates in (self.exponents, self.exponents * self.frobenius):
            slot_at[conjugates % order] = np.arange(len(self.exponents))
        return values[:, slot_at[self.exponents * galois % order]]

    def encode(self, values: Slots, scale: float) -> Integers:
        field, p = self._field, self._p
        traces = field.powers @ field.trace_form[0] % p
        factor = int(scale) * pow(field.m // 2, -1, p)
        rows = np.zeros((1, len(values), self.parameters.limb_size), np.int64)
        rows[0, :, :: self._stride] = (
            values @ traces[-self._phases] % p * factor + p // 2
        ) % p - p // 2
        return rows

    def decode(self, values: NDArray[np.float64], residues: NDArray[np.uint64], by: float) -> Slots:
        """A slot that holds no integer gives -1."""
        kept = residues[:, :: self._stride].astype(np.int64)
        slots = np.einsum("cj,sjd->dcs", kept, self._field.powers[self._phases]) % self._p
        stray = np.count_nonzero(residues, axis=1) > np.count_nonzero(kept, axis=1)
        integers = slots[0] * pow(int(by), -1, self._p) % self._p
        return np.where((slots[1] != 0) | stray[:, None], -1, integers)


class Constants(Bgv):
    """For BFV with p = 2. The one slot is a polynomial's constant term, modulo 2^r."""

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        self.frobenius = 1

    def permute(self, values: Slots, galois: int) -> Slots:
        return values

    def encode(self, values: Slots, scale: float) -> Integers:
        rows = np.zeros((1, len(values), self.parameters.limb_size), np.int64)
        rows[0, :, :1] = centred(values * int(scale), self._p)
        return rows

    def decode(self, values: NDArray[np.float64], residues: NDArray[np.uint64], by: float) -> Slots:
        """A polynomial with any other term gives -1."""
        constants = residues[:, :1].astype(np.int64) * pow(int(by), -1, self._p) % self._p
        return np.where(residues[:, 1:].any(axis=1, keepdims=True), -1, constants)

    def encoded(self, values: Slots, level: int, scale: float) -> State:
        return State(level, scale, 0, self._p // 2)
