"""What a parameter file may say, and the rules on its ring."""

from typing import Annotated, Literal, Self

import numpy as np
from flint import fmpz
from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    StrictInt,
    TypeAdapter,
    field_validator,
    model_validator,
)

from cipherbench.files import Strict
from cipherbench.parameters.hypercube import hypercube, order_of
from cipherbench.parameters.model import (
    ALPHA_TILDE,
    MAX_SLOT_DEGREE,
    WORD_SIZE_T,
    prime_step,
    transform_size,
)
from cipherbench.parameters.security import SECURE_BITS

MIN_LOG_N, MAX_LOG_N = 10, 17
MIN_PRIME_BITS, MAX_PRIME_BITS = 20, 60
MAX_PRIMES = 128
MAX_WORD_SIZE_T = 64
DEFAULT_PRIME_BITS = 48
MAX_ORDER = 2**16
"""Unless it is a power of two: Bluestein's convolution is twice as long."""
MAX_DIGITS = 64
"""Of an integer whose digits take a ciphertext each."""
MAX_FIELD_PRIME = 65537
MAX_LIFTED_BITS = 24
"""Of p^r. Extension slots are encoded with double-precision FFTs, which must be exact."""
COMPARED_PRIMES: dict[str | None, tuple[int, int]] = {"bivariate": (2, 61), "univariate": (3, 1021)}
"""Finding the bivariate polynomial takes time p^6, and the univariate p^3."""

Count = Annotated[StrictInt, Field(ge=0, lt=2**63)]
Bits = Annotated[StrictInt, Field(ge=MIN_PRIME_BITS, le=MAX_PRIME_BITS)]
Sizes = Annotated[list[Bits], Field(min_length=1)]
_SIZES: TypeAdapter[list[int]] = TypeAdapter(Sizes)
Primes = Annotated[list[StrictInt], Field(min_length=1, max_length=MAX_PRIMES)]
RING_KEYS = ("log_n", "n", "m", "security")
"""A file gives its ring by one of these."""


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    if isinstance(value, dict) or (isinstance(value, str) and "," in value):
        raise ValueError("write a list in square brackets, as in [60, 40, 40]")
    return value if isinstance(value, list | tuple) else [value]


def _size_or_sizes(value: object) -> int | list[int] | None:
    """Keep the two apart, since even a list of one says how many primes there are."""
    if value is None:
        return None
    sizes = _SIZES.validate_python(_listed(value))
    return sizes if isinstance(value, list | tuple) else sizes[0]


def _plain(value: object, depth: int) -> object:
    """With Python's own types in place of NumPy's, through so many levels of lists."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple) and depth:
        return [_plain(item, depth - 1) for item in value]
    return value


class Spec(Strict):
    """The keys of a parameter file; docs/parameters.md explains each."""

    scheme: Annotated[Literal["bgv", "bfv", "ckks"], BeforeValidator(_lower)]
    description: str = ""
    log_n: Annotated[StrictInt, Field(ge=0, le=62)] | None = None
    n: Count | None = None
    m: Count | None = None
    security: Annotated[StrictInt, Field(ge=SECURE_BITS, le=2 * SECURE_BITS)] | None = None
    p: Count | None = None
    r: Annotated[StrictInt, Field(ge=1, le=MAX_LIFTED_BITS)] = 1
    levels: Count | None = None
    log_q: Count | None = None
    prime_bits: Annotated[Sizes, BeforeValidator(_listed)] = [DEFAULT_PRIME_BITS]
    special_bits: Annotated[int | list[int] | None, PlainValidator(_size_or_sizes)] = None
    primes: Annotated[Primes, BeforeValidator(_listed)] | None = None
    special_primes: Annotated[Primes, BeforeValidator(_listed)] | None = None
    dnum: Annotated[StrictInt, Field(ge=1)] | None = None
    bases: list[list[Count]] | None = None
    double_rescale: Count = 0
    bootstrapping: Annotated[Literal["textbook", "lean"], BeforeValidator(_lower)] = "textbook"
    alpha_tilde: Annotated[StrictInt, Field(ge=1, le=MAX_PRIMES)] = ALPHA_TILDE
    word_size_t: Annotated[StrictInt, Field(ge=MIN_PRIME_BITS, le=MAX_WORD_SIZE_T)] = WORD_SIZE_T
    circuit: Annotated[Literal["bivariate", "univariate"] | None, BeforeValidator(_lower)] = None
    d: Annotated[StrictInt, Field(ge=1)] | None = None
    l: Annotated[StrictInt, Field(ge=1)] | None = None  # noqa: E741

    @property
    def order(self) -> int:
        """With `security`, this is the least order that the search for a ring tries."""
        if self.m is not None:
            return self.m
        log_n = MIN_LOG_N if self.log_n is None else self.log_n
        return 2 * self.n if self.n is not None else 2 << log_n

    @property
    def sizes(self) -> list[int]:
        """The bits of each prime if the file lists them, or else the one size of all."""
        return [q.bit_length() for q in self.primes] if self.primes else self.prime_bits

    @property
    def lists_its_primes(self) -> bool:
        return bool(self.primes) or len(self.prime_bits) > 1

    @property
    def listed_special_primes(self) -> int:
        """How many special primes the file lists, by value or by size."""
        given = self.special_primes or self.special_bits
        return len(given) if isinstance(given, list) else 0

    @property
    def has_special_primes(self) -> bool:
        """BFV has them only if the file asks for them, or for digits."""
        return self.scheme != "bfv" or bool(self.dnum or self.special_bits or self.special_primes)

    @model_validator(mode="before")
    @classmethod
    def _take_a_list_of_one(cls, keys: object) -> object:
        """With nothing else to count the primes, `[54]` is one prime, and `54` is incomplete."""
        if not isinstance(keys, dict) or any(keys.get(k) is not None for k in ("levels", "log_q")):
            return keys
        sizes = _plain(keys.get("prime_bits"), 1)
        return keys | {"levels": 0} if isinstance(sizes, list) and len(sizes) == 1 else keys

    @field_validator("log_q", mode="before")
    @classmethod
    def _refuse_lattigos_list(cls, value: object) -> object:
        if isinstance(value, list | tuple):
            raise ValueError("takes the bits of all of Q; list each prime's as prime_bits")
        return value

    @field_validator("*", mode="before")
    @classmethod
    def _take_numpy(cls, value: object) -> object:
        return _plain(value, 2)

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [key for key in RING_KEYS if getattr(self, key) is not None]
        if len(given) != 1:
            raise ValueError(
                "give exactly one of log_n, n and m, or security in their place, not"
                f" {' and '.join(given) or 0}"
            )
        ring = f"{given[0]} = {getattr(self, given[0])}"
        if self.order < 3:
            raise ValueError(f"{ring}: the cyclotomic order m must be at least 3")
        self._check_plain_modulus()
        if self.order.bit_count() == 1:
            log_n = self.order.bit_length() - 2
            if not MIN_LOG_N <= log_n <= MAX_LOG_N:
                need = f"; each limb would need {self.order * 4 / 1e6:,.0f} MB" * (
                    log_n > MAX_LOG_N
                )
                raise ValueError(f"{ring}: N must be from 2^{MIN_LOG_N} to 2^{MAX_LOG_N}{need}")
        elif self.m is None or self.scheme != "bgv":
            raise ValueError(f"{ring}: the ring size must be a power of two, unless BGV is given m")
        elif self.m > MAX_ORDER:
            raise ValueError(
                f"{ring}: must be at most {MAX_ORDER}, or a power of two;"
                f" each limb's transform would need {transform_size(self.m) * 8 / 1e6:,.0f} MB"
            )
        self._check_slots()
        self._check_primes()
        if self.double_rescale and (self.bases is not None or self.scheme != "ckks"):
            raise ValueError(f"double_rescale = {self.double_rescale}: takes CKKS, without bases")
        if self.bootstrapping == "lean" and self.scheme != "ckks":
            raise ValueError("bootstrapping = lean: takes CKKS")
        return self

    def _check_primes(self) -> None:
        if self.primes and "prime_bits" in self.model_fields_set:
            raise ValueError("give one of primes and prime_bits")
        if self.special_primes and self.special_bits:
            raise ValueError("give one of special_primes and special_bits")
        step, taken = prime_step(self.order), {self.p}
        for key in ("primes", "special_primes"):
            for q in getattr(self, key) or ():
                if not 2 ** (MIN_PRIME_BITS - 1) <= q < 2**MAX_PRIME_BITS:
                    rule = f"must have {MIN_PRIME_BITS} to {MAX_PRIME_BITS} bits"
                elif not fmpz(q).is_prime():
                    rule = "is not prime"
                elif q % step != 1:
                    rule = f"must be 1 modulo {step}, for the transform of m = {self.order}"
                elif q in taken:
                    rule = "must differ from p and from every other prime"
                else:
                    taken.add(q)
                    continue
                raise ValueError(f"{key} has {q}: {rule}")

    def _check_slots(self) -> None:
        layout = {"circuit": self.circuit, "d": self.d, "l": self.l}
        missing = [key for key, value in layout.items() if value is None]
        if len(missing) < len(layout) and (missing or self.p is None):
            raise ValueError(
                f"{[*missing, 'p'][0]} is missing: comparison takes BGV, circuit, d and l"
            )
        if self.circuit and self.scheme == "bfv":
            raise ValueError(f"circuit = {self.circuit}: comparison takes BGV")
        if self.p is None or self.order % self.p == 0:
            return
        m, p, degree = self.order, self.p, order_of(self.p % self.order, self.order)
        if (degree > 1 or m.bit_count() > 1) and p > MAX_FIELD_PRIME:
            raise ValueError(
                f"p = {p}: must be at most {MAX_FIELD_PRIME}, or 1 modulo a power-of-two m"
            )
        if degree > MAX_SLOT_DEGREE and m.bit_count() > 1:
            raise ValueError(
                f"p = {p}: its order modulo m = {m} is {degree}, and must be at most"
                f" {MAX_SLOT_DEGREE}"
            )
        if self.d is None or self.l is None:
            return
        if self.d > degree:
            raise ValueError(f"d = {self.d}: must be at most {degree}, the order of p modulo m")
        if self.d > 1 and degree > MAX_SLOT_DEGREE:
            raise ValueError(f"d = {self.d}: must be 1, as the order of p modulo m is {degree}")
        if self.l > (row := hypercube(m, p).sizes[0]) and (self.d > 1 or self.l > MAX_DIGITS):
            raise ValueError(
                f"l = {self.l}: must be at most {row}, the slots in a row of this ring,"
                f" or with d = 1 at most {MAX_DIGITS}"
            )
        lowest, highest = COMPARED_PRIMES[self.circuit]
        if not lowest <= p <= highest:
            raise ValueError(f"p = {p}: the {self.circuit} circuit takes {lowest} to {highest}")

    def _check_plain_modulus(self) -> None:
        if self.p is None:
            if self.scheme != "ckks":
                raise ValueError(f"p is missing: {self.scheme.upper()} needs a plaintext modulus")
            if self.r > 1:
                raise ValueError(f"r = {self.r}: CKKS has no plaintext modulus")
        elif self.scheme == "ckks":
            raise ValueError(f"p = {self.p}: CKKS has no plaintext modulus")
        elif not fmpz(self.p).is_prime():
            raise ValueError(f"p = {self.p}: the plaintext modulus must be prime; for p^r, give r")
        elif self.order % self.p == 0 and self.scheme == "bgv":
            raise ValueError(f"p = {self.p}: must not divide m = {self.order}")
        elif self.p.bit_length() > MAX_PRIME_BITS:
            raise ValueError(f"p = {self.p}: must have at most {MAX_PRIME_BITS} bits")
        elif self.r > 1 and self.p**self.r > 2**MAX_LIFTED_BITS:
            raise ValueError(f"r = {self.r}: {self.p}^{self.r} must be at most 2^{MAX_LIFTED_BITS}")
