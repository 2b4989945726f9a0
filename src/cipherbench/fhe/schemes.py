"""What differs between the schemes: the message space, its encoding, and what a scale means.

BFV has BGV's messages and encodings, and its scale is always 1.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cipherbench import _engine
from cipherbench.arguments import array, exact, real, refusal
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Overflow, Slots, State
from cipherbench.fhe.modular import Integers, bit_reversal, multiply_mod
from cipherbench.fhe.noise import Noise
from cipherbench.parameters import Parameters

_WORD_BITS = 60
_HEADROOM = 32
"""Q over the scale at level 0, which bounds the last message."""
_LARGEST_REAL = 2**768
"""Whatever the modulus, a CKKS value times its scale must fit a double."""


class Scheme(ABC):
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.exponents = parameters.hypercube.exponents
        """Slot j is the value at the root to the power exponents[j]."""
        self.frobenius = -1 if parameters.scheme == "ckks" else parameters.plain_prime

    def permute(self, values: Slots, galois: int) -> Slots:
        """The slots after X -> X^galois. Each is a conjugate of another's."""
        order, result = self.parameters.order, np.empty_like(values)
        slot_at = np.full(order, -1)
        slot_at[self.exponents] = np.arange(len(self.exponents))
        for power in range(self.parameters.slot_degree):
            sources = slot_at[
                self.exponents * (galois * pow(self.frobenius, -power, order)) % order
            ]
            result[:, sources >= 0] = self.conjugate(values[:, sources[sources >= 0]], power)
        return result

    def conjugate(self, values: Slots, power: int) -> Slots:
        return values.conj() if power % 2 else values

    def weighted(self, values: Slots, weight: float) -> Slots:
        return values * weight

    def slots(self, values: ArrayLike) -> Slots:
        """A padded copy of the values, in the message space. Raises BadInput."""
        rows = np.atleast_2d(array("values", values))
        width = self.parameters.slots
        if rows.ndim != 2 or rows.shape[1] > width or not rows.size:
            raise BadInput(f"values of shape {rows.shape}: give rows of 1 to {width} slots")
        rows = self.admit(rows)
        return (
            rows if rows.shape[1] == width else np.pad(rows, ((0, 0), (0, width - rows.shape[1])))
        )

    @abstractmethod
    def weight(self, name: str, value: float) -> float:
        """A scalar factor or term, as a Python number. Raises BadInput."""

    @abstractmethod
    def admit(self, rows: Slots) -> Slots:
        """A copy of the values in the message space, in their own shape. Raises BadInput."""

    @abstractmethod
    def add(self, a: Slots, b: Slots) -> Slots: ...

    @abstractmethod
    def multiply(self, a: Slots, b: Slots) -> Slots: ...

    @abstractmethod
    def decode(self, values: NDArray[np.float64], residues: NDArray[np.uint64], by: float) -> Slots:
        """From centred coefficients, given as doubles and, unless CKKS, modulo p, at scale `by`."""

    def decode_first(
        self, values: NDArray[np.float64], residues: NDArray[np.uint64], by: float
    ) -> Slots:
        """The same, but of a slot with coefficients only the first."""
        return self.decode(values, residues, by)

    @abstractmethod
    def encoded(self, values: Slots, level: int, scale: float) -> State:
        """The bounds of these values' encoding."""

    @abstractmethod
    def scale_at(self, level: int) -> float:
        """The scale of fresh ciphertexts and of plaintext factors."""

    @abstractmethod
    def scaled(self, scale: float, factor: float, divisor: int = 1) -> float:
        """scale * factor / divisor."""

    @abstractmethod
    def integer(self, weight: float, scale: float, target: float) -> int:
        """The multiplier that applies `weight` while it turns `scale` into `target`."""

    @abstractmethod
    def should_switch(self, state: State, noise: Noise) -> bool:
        """Whether to go down a level before multiplying."""


class Ckks(Scheme):
    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        steps = [upper / lower for lower, upper in pairwise(parameters.moduli)]
        # Each scale squared and rescaled is the one below. Built upwards, they converge on the
        # primes' size; built downwards, they would diverge.
        self._scales = [float(min([parameters.moduli[0] // _HEADROOM, *steps[:1], 2**_WORD_BITS]))]
        for step in steps:
            self._scales.append(math.sqrt(self._scales[-1] * step))
        self.largest = float(min(parameters.moduli[-1] // int(min(self._scales)), _LARGEST_REAL))
        """No level holds a value of this size."""

    @cached_property
    def _twist(self) -> Slots:
        return np.exp(2j * np.pi * np.arange(self.parameters.slots) / self.parameters.order)

    def weight(self, name: str, value: float) -> float:
        if abs(number := real(name, value)) >= self.largest:
            raise self._too_large(name, number)
        return number

    def admit(self, rows: Slots) -> Slots:
        if rows.dtype.kind not in "biufc":
            raise BadInput(f"CKKS slots take finite numbers, not {rows.dtype}")
        with np.errstate(over="ignore"):
            slots = rows.astype(np.complex128, order="C")
            sizes = np.abs(slots)
        if not sizes.max() < self.largest:
            value = rows[~(sizes < self.largest)][0]
            if np.isfinite(value):
                raise self._too_large("a value", value)
            raise refusal("a value", value, "CKKS slots take finite numbers")
        return slots

    def _too_large(self, name: str, value: float) -> Overflow:
        holds = f"{self.parameters.name} holds only numbers below {self.largest:.2g}"
        return Overflow(f"{name} = {value!s}: {holds}")

    def add(self, a: Slots, b: Slots) -> Slots:
        return np.asarray(a + b)

    def multiply(self, a: Slots, b: Slots) -> Slots:
        return np.asarray(a * b)

    # At the roots 1 mod 4, X^(N/2) is i: the two halves of a polynomial fold into one complex one.
    def decode(self, values: NDArray[np.float64], residues: NDArray[np.uint64], by: float) -> Slots:
        real, imaginary = np.split(values, 2, axis=1)
        spectrum = np.fft.ifft((real + 1j * imaginary) * (self._twist / by), norm="forward")
        return spectrum.take(self.exponents // 4, axis=1)

    def encoded(self, values: Slots, level: int, scale: float) -> State:
        size = math.ceil(float(np.abs(values).max()) * scale)
        # Rounding to integers, then the error of double-precision FFTs.
        return State(level, scale, size, self.parameters.degree // 2 + (size >> 48))

    def scale_at(self, level: int) -> float:
        return self._scales[level]

    def scaled(self, scale: float, factor: float, divisor: int = 1) -> float:
        return scale * (factor / divisor)

    def integer(self, weight: float, scale: float, target: float) -> int:
        return round(weight * target / scale)

    def should_switch(self, state: State, noise: Noise) -> bool:
        return state.level > 0 and bool(state.scale > self._scales[state.level] ** 1.5)


class Bgv(Scheme):
    """With one integer in each slot: m is a power of two, and p is 1 modulo it."""

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        self._p, self._name = parameters.plain_modulus, parameters.scheme.upper()

    @cached_property
    def _transform(self) -> _engine.HostTransform:
        return _engine.HostTransform(self._p, self.parameters.order)

    @cached_property
    def _positions(self) -> Integers:
        return bit_reversal(self.parameters.degree)[self.exponents // 2]

    def weight(self, name: str, value: float) -> float:
        number = exact(name, value)
        return number if abs(number) < 2**63 else number % self._p

    def admit(self, rows: Slots) -> Slots:
        if rows.dtype.kind not in "biu":
            raise BadInput(f"{self._name} slots take 64-bit integers, not {rows.dtype}")
        wide = rows if rows.dtype == np.uint64 else rows.astype(np.int64)
        return (wide % self._p).astype(np.int64)

    def add(self, a: Slots, b: Slots) -> Slots:
        return np.asarray((a + b) % self._p)

    def multiply(self, a: Slots, b: Slots) -> Slots:
        return multiply_mod(a, b, self._p)

    def weighted(self, values: Slots, weight: float) -> Slots:
        return multiply_mod(values, int(weight) % self._p, self._p)

    def encode(self, values: Slots, scale: float) -> Integers:
        """Coefficients in base 2^60, indexed [word][polynomial][position], highest word first."""
        rows = np.empty(values.shape, np.uint64)
        rows[:, self._positions] = multiply_mod(values, int(scale), self._p)
        self._transform.inverse(rows)
        coefficients = rows.astype(np.int64)
        return np.where(coefficients > self._p // 2, coefficients - self._p, coefficients)[None]

    def decode(self, values: NDArray[np.float64], residues: NDArray[np.uint64], by: float) -> Slots:
        self._transform.forward(residues)
        slots = residues[:, self._positions].astype(np.int64)
        return multiply_mod(slots, pow(int(by), -1, self._p), self._p)

    def encoded(self, values: Slots, level: int, scale: float) -> State:
        return State(level, scale, 0, self.parameters.terms * self._p // 2)

    def scale_at(self, level: int) -> float:
        return 1

    def scaled(self, scale: float, factor: float, divisor: int = 1) -> float:
        return int(scale) * int(factor) * pow(divisor, -1, self._p) % self._p

    def integer(self, weight: float, scale: float, target: float) -> int:
        residue = int(self.scaled(weight, target, int(scale)))
        return residue - self._p if residue > self._p // 2 else residue

    # A product has noise n^2 under Q. After a switch by q it has the rounding floor squared under
    # Q / q, or less than that would suggest if n / q is still above the floor.
    def should_switch(self, state: State, noise: Noise) -> bool:
        if state.level == 0 or self.parameters.scheme == "bfv":
            return False
        lower, upper = self.parameters.moduli[state.level - 1 : state.level + 1]
        return state.noise**2 * lower > noise.step_down[state.level] ** 2 * upper
