"""A parameter set with every prime chosen."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from flint import fmpz

from cipherbench.parameters.hypercube import Hypercube, hypercube, units
from cipherbench.parameters.security import security_bits, security_label

Basis = tuple[int, ...]
"""Positions in `Parameters.primes`."""

ALPHA_TILDE, WORD_SIZE_T = 5, 48
"""The defaults for KLSS key switching, which are Neo's."""
WORD_BYTES = 8
MAX_SLOT_DEGREE = 64
"""Past it, only power-of-two rings are allowed, and their slots hold integers."""


@dataclass(frozen=True)
class Parameters:
    """A ring, its primes, and the basis of each level. Made by `load_parameters`."""

    name: str
    scheme: Literal["bgv", "bfv", "ckks"]
    order: int
    """m, the order of the cyclotomic ring."""
    plain_modulus: int
    """p^r, which BFV calls t, and 1 for CKKS."""
    primes: tuple[int, ...]
    special: Basis
    digits: tuple[Basis, ...]
    bases: tuple[Basis, ...]
    """The basis of each level, from level 0 up."""
    description: str = ""
    circuit: Literal["", "bivariate", "univariate"] = ""
    """How digits are compared, if this set is for comparison."""
    slot_digits: int = 0
    """d, the digits of an integer that one slot holds."""
    integer_slots: int = 0
    """l, the slots that one integer takes."""
    alpha_tilde: int = ALPHA_TILDE
    """Under KLSS, the primes in a digit of the key."""
    word_size_t: int = WORD_SIZE_T
    """Under KLSS, the bits in an auxiliary prime."""
    bootstrapping: Literal["textbook", "lean"] = "textbook"
    """The form of that circuit for which the levels are laid out."""

    @cached_property
    def plain_power(self) -> tuple[int, int]:
        """p and r."""
        prime, exponent = next(iter(fmpz(self.plain_modulus).factor()), (1, 1))
        return int(prime), exponent

    @property
    def plain_prime(self) -> int:
        return self.plain_power[0]

    @property
    def is_power_of_two(self) -> bool:
        return self.order.bit_count() == 1

    @cached_property
    def degree(self) -> int:
        """N, or phi(m)."""
        return self.order // 2 if self.is_power_of_two else len(units(self.order))

    @property
    def terms(self) -> int:
        """The coefficients of a polynomial, which on other rings is held modulo X^m - 1."""
        return self.degree if self.is_power_of_two else self.order

    @property
    def limb_size(self) -> int:
        """The same, with the engine's padding."""
        return -(-self.terms // 1024) * 1024

    @property
    def butterflies(self) -> float:
        """In one limb's transform: Bluestein's takes two of a larger size."""
        size = transform_size(self.order)
        return size / 2 * math.log2(size) * (1 if self.is_power_of_two else 2)

    @cached_property
    def hypercube(self) -> Hypercube:
        if self.scheme == "ckks":
            return Hypercube(self.order, (5,), (self.degree // 2,))
        return hypercube(self.order, self.plain_prime)

    @property
    def slots(self) -> int:
        return math.prod(self.hypercube.sizes)

    @property
    def slot_degree(self) -> int:
        """Of a slot over F_p, or for CKKS over the reals."""
        return self.degree // self.slots

    @property
    def has_extension_slots(self) -> bool:
        """Whether slots hold elements of GF(p^d), or of its lift modulo p^r, and not integers."""
        plain = self.is_power_of_two and not 1 < self.slot_degree <= MAX_SLOT_DEGREE
        return self.scheme != "ckks" and not plain

    @property
    def digit_base(self) -> int:
        return (self.plain_prime + 1) // 2 if self.circuit == "univariate" else self.plain_prime

    @property
    def digit_count(self) -> int:
        return self.slot_digits * self.integer_slots

    @property
    def integers_are_spread(self) -> bool:
        """Whether each digit takes a ciphertext of its own, because a row is shorter than l."""
        return self.integer_slots > self.hypercube.sizes[0]

    @property
    def integers(self) -> int:
        """How many one comparison takes."""
        if self.integers_are_spread:
            return self.slots
        row = self.hypercube.sizes[0]
        return row // self.integer_slots * (self.slots // row)

    @property
    def top(self) -> int:
        """L, the highest level."""
        return len(self.bases) - 1

    @cached_property
    def moduli(self) -> tuple[int, ...]:
        """Q at each level."""
        return tuple(self.product(basis) for basis in self.bases)

    def product(self, basis: Basis) -> int:
        return math.prod(self.primes[i] for i in basis)

    @property
    def log_q(self) -> float:
        return math.log2(self.moduli[-1])

    @property
    def log_pq(self) -> float:
        """The size of a switching key's modulus, on which security rests."""
        return math.log2(math.prod(self.primes))

    @property
    def security_bits(self) -> int:
        return security_bits(self.degree, self.log_pq)

    @property
    def security(self) -> str:
        """The estimate as it is shown, such as "129 bits" or "insecure (24 bits)"."""
        return security_label(self.degree, self.log_pq)

    @property
    def digest(self) -> str:
        """Equal for sets that compute the same thing, whatever their names."""
        content = (
            self.scheme,
            self.order,
            self.plain_modulus,
            self.primes,
            self.digits,
            self.bases,
        )
        layout = (self.circuit, self.slot_digits, self.integer_slots) if self.circuit else ()
        klss = (self.alpha_tilde, self.word_size_t)
        changed = klss if klss != (ALPHA_TILDE, WORD_SIZE_T) else ()
        lean = ("lean",) if self.bootstrapping == "lean" else ()
        return hashlib.sha256(repr(content + layout + changed + lean).encode()).hexdigest()[:16]

    def polynomial_bytes(self, level: int) -> int:
        return 8 * self.limb_size * len(self.bases[level])

    @property
    def key_bytes(self) -> int:
        """The size of one switching key."""
        return 2 * len(self.digits) * 8 * self.limb_size * len(self.primes)


def transform_size(order: int) -> int:
    """Of the power-of-two transform: the ring's own, or Bluestein's convolution taken whole."""
    return order // 2 if order.bit_count() == 1 else max(1024, 1 << (2 * order - 1).bit_length())


def prime_step(order: int) -> int:
    """Give the number modulo which a prime must be 1 for the ring's transform to exist."""
    return math.lcm(order, 2 * transform_size(order))
