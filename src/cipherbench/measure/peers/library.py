"""What the harness asks of a GPU library. impls/shared/peer/peer.hpp binds this interface."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray

from cipherbench.parameters.model import WORD_BYTES
from cipherbench_kit import Clock, Json


@dataclass(frozen=True, kw_only=True)
class Setup:
    """How a library is to be set up for one cell."""

    class_name: str
    """That of the adapter's class for this scheme and size of word."""
    scheme: str
    degree: int
    plain_modulus: int
    chain: list[int]
    """The primes of Q, in the library's order."""
    special: list[int]
    """The primes of P. A digit is a run of as many primes of the chain."""
    limbs: int
    """How many primes the operands have."""
    scale: float
    steps: int
    """Those of the rotation that needs a key, or 0."""
    bootstraps: bool
    word_bytes: int = WORD_BYTES
    levels: list[tuple[int, int]] = field(default_factory=list)
    """For Cheddar, the numbers of main and of terminal primes at each level."""
    method: str = ""
    """For Phantom, that of BFV's multiplication."""
    counters: Json = field(default_factory=dict)
    """Facts about the library's circuit, for the record."""

    @property
    def dnum(self) -> int:
        return -(-len(self.chain) // len(self.special))


class Library(Clock, Protocol):
    """Its values are opaque, and all but messages are on the GPU.

    It also has a method for each workload that computes on ciphertexts, by that workload's name.
    Such a method may use up its first operand.
    """

    def message(self, row: NDArray[Any]) -> Any:
        """Copy complex numbers or residues into the library's own kind of vector on the host."""

    def values(self, message: Any) -> NDArray[Any]: ...

    def new_keys(self) -> Any:
        """Make a secret key, a public key and the key for relinearisation."""

    def use(self, keys: Any) -> None:
        """Take over these keys, and make any others that the cell needs."""

    def encode(self, message: Any) -> Any:
        """Make a plaintext that can be encrypted."""

    def lowered(self, plain: Any) -> Any:
        """Turn such a plaintext into an operand, at the level of the ciphertexts."""

    def encrypt(self, plain: Any) -> Any:
        """Make a ciphertext with the set-up's number of limbs."""

    def decrypt(self, x: Any) -> Any:
        """Decrypt and decode a ciphertext into a message."""

    def copy(self, x: Any) -> Any: ...

    def limbs(self, x: Any) -> int: ...

    def peak_bytes(self) -> int:
        """Give the most device memory that the library has held."""

    def pmult(self, x: Any, plain: Any) -> Any: ...

    def hmult(self, x: Any, y: Any) -> Any:
        """Multiply and relinearise, without rescaling."""
