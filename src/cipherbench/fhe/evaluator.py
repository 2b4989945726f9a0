"""The interface that circuits are written against."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

from numpy.typing import ArrayLike, NDArray

from cipherbench.errors import BadInput, NoiseExhausted
from cipherbench.parameters import Parameters

Slots = NDArray[Any]
"""Indexed [ciphertext][slot]: int64 in [0, p^r) for BGV and BFV, complex128 for CKKS.

Unless m is a power of two and p is 1 modulo it, a slot may have coefficients on a third axis.
"""


class Overflow(BadInput, NoiseExhausted):
    """A CKKS value is too large for its modulus, or for what a caller has promised of it."""


class State(NamedTuple):
    """What is known of an encoding without a key. Bounds are in the canonical embedding."""

    level: int
    scale: float
    """The factor on the message: real for CKKS, an integer modulo p^r for BGV, 1 for BFV."""
    size: int
    """A bound on the scaled CKKS message. BGV and BFV count theirs as noise."""
    noise: int
    secret: int = 0
    """Which of the evaluator's secret keys opens it."""
    leeway: float = 0
    """Where `Deep`'s promises hold, a value is at most so many bits above `size` and `noise`.

    It is 0 if the bounds rest on no such promise, and then `decrypt` does not hold a value to them.
    """


class Ciphertext(NamedTuple):
    """A batch of ciphertexts in one state. Operations never change their operands."""

    data: Any
    batch: int
    state: State
    owner: int = 0
    """The number of the evaluator that made it. Every other evaluator refuses it."""

    @property
    def level(self) -> int:
        return self.state.level


@dataclass(frozen=True, eq=False)
class Plaintext:
    """Slot values, encoded on first use at each level and scale.

    It holds no key, so it serves every evaluator of the parameter set that it was made for.
    """

    values: Slots
    digest: str = ""
    """That of the parameter set."""
    encodings: dict[object, tuple[Any, State]] = field(default_factory=dict, repr=False)
    parts: dict[object, list[tuple[int, "Plaintext"]]] = field(default_factory=dict, repr=False)
    """As a diagonal: the piece of it that goes with each automorphism."""

    def __reduce__(self) -> tuple[type["Plaintext"], tuple[Slots, str]]:
        """A copy leaves the encodings behind, as they belong to their evaluators."""
        return Plaintext, (self.values, self.digest)


class Evaluator(Protocol):
    """Slot-wise arithmetic on batches of ciphertexts.

    The evaluator brings operands to one level and scale, and switches modulus before a product
    when that pays. Keys are made on first use. Calls do not wait for a GPU. A call raises
    NoiseExhausted if its result might not decrypt, and BadInput if its operands do not fit or are
    another evaluator's.
    """

    parameters: Parameters

    def check(self, x: Ciphertext, name: str = "x") -> None:
        """Raises BadInput, under this name, unless x is a ciphertext of this evaluator."""

    def encode(self, values: ArrayLike) -> Plaintext:
        """One row of slots for a whole batch, or a row for each ciphertext; padded with zeros."""

    def encrypt(
        self, values: ArrayLike, level: int | None = None, *, public: bool = False
    ) -> Ciphertext:
        """A ciphertext for each row, under the secret key or, with more noise, the public key."""

    def decrypt(self, x: Ciphertext) -> Slots:
        """Raises Overflow if a CKKS value has plainly overflowed."""

    def stack(self, xs: Sequence[Ciphertext]) -> Ciphertext:
        """One batch that holds these equal batches, one after another."""

    def split(self, x: Ciphertext, parts: int) -> list[Ciphertext]:
        """The batch cut into so many equal ones. Nothing is copied."""

    def add(self, a: Ciphertext, b: Ciphertext) -> Ciphertext: ...

    def subtract(self, a: Ciphertext, b: Ciphertext) -> Ciphertext: ...

    def add_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext: ...

    def multiply_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext: ...

    def multiply(
        self, a: Ciphertext, b: Ciphertext, *, rescale: bool = False, settle: bool = False
    ) -> Ciphertext:
        """The relinearised product. `rescale` merges a rescaling into the key switch.

        `settle` lets the evaluator merge that call too, if it gains by doing so.
        """

    def rescale(self, x: Ciphertext) -> Ciphertext:
        """Go down one level: CKKS rescaling, or else modulus switching."""

    def rotate(self, x: Ciphertext, steps: int, dimension: int = 0) -> Ciphertext:
        """Slot i of a dimension of the hypercube takes the value of slot i + steps, cyclically.

        Where the dimension does not wrap exactly, this also spends a plaintext product on masks.
        """

    def shift(self, x: Ciphertext, steps: int, dimension: int = 0) -> Ciphertext:
        """`rotate` in one automorphism. The slots that wrap round may hold anything."""

    def settle(self, x: Ciphertext) -> Ciphertext:
        """Go down as far as a product would. It saves doing so again for each use of x."""

    def align(self, xs: Sequence[Ciphertext]) -> list[Ciphertext]:
        """Settle them at one level, as each sum of them would have to."""

    def frobenius(self, x: Ciphertext, power: int = 1) -> Ciphertext:
        """The slot field's automorphism: x -> x^p for BGV, conjugation for CKKS."""

    def switch_key(self, x: Ciphertext, secret: int) -> Ciphertext:
        """The same message under the secret key with this number."""

    def linear_combination(
        self, xs: Sequence[Ciphertext], weights: Sequence[float], constant: float = 0
    ) -> Ciphertext:
        """constant + the sum of weights[i] * xs[i]. Only CKKS takes fractions."""

    def sum_of_products(
        self,
        a: Sequence[Ciphertext],
        b: Sequence[Ciphertext],
        *,
        rescale: bool = False,
        settle: bool = False,
    ) -> Ciphertext:
        """The sum of a[i] * b[i], relinearised once."""

    def linear_transform(self, x: Ciphertext, diagonals: Mapping[int, Plaintext]) -> Ciphertext:
        """The sum of diagonals[k] * rotate(x, k), with the rotations hoisted.

        Diagonals of several rows give a result for each row, stacked.
        """

    def frobenius_transform(self, x: Ciphertext, columns: Sequence[Plaintext]) -> Ciphertext:
        """For each row of the columns, the sum of columns[k] * frobenius(x, k).

        The results are stacked and settled. Any map of a slot that is linear over F_p is one row.
        """

    def raise_modulus(self, x: Ciphertext) -> Ciphertext:
        """Move a CKKS ciphertext to the top level. The multiple of Q it gains counts as noise."""

    def divide_by_p(self, x: Ciphertext) -> Ciphertext:
        """For slots that are all multiples of p. The result is right only modulo p^(r - 1)."""

    def synchronize(self) -> None:
        """Wait for the work queued so far."""

    def step(self, name: str) -> AbstractContextManager[None]:
        """Counts the host's time in this block towards a named step of the circuit."""

    @property
    def is_dry(self) -> bool:
        """Whether this run is traced or rehearsed, so that ciphertexts hold no values."""

    def context(self, parameters: Parameters) -> Self:
        """The evaluator of the same variant for other parameters, with keys of its own."""

    def reencode(
        self, x: Ciphertext, target: "Evaluator", convert: Callable[[Slots], ArrayLike]
    ) -> Ciphertext:
        """The key holder decrypts x, converts its slots, and encrypts them in `target`.

        `convert` is given a number for each slot, which is its first coefficient if it has several,
        and in a dry run zeros. The time is recorded as the client's.
        """

    def fork(self) -> Self:
        """The evaluator with the same secret key, whose work has threads or a stream of its own."""

    def adopt(self, x: Ciphertext, source: "Evaluator") -> Ciphertext:
        """A ciphertext of this evaluator's fork or origin, as one of its own. It waits for x."""

    def enter_thread(self) -> None:
        """To be called by a new thread before its first use of a fork."""
