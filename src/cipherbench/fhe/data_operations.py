"""What an evaluator must do to its data, once levels, scales and noise are decided."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from cipherbench.errors import CannotMeasure
from cipherbench.fhe.evaluator import Slots, State
from cipherbench.parameters.model import Basis

D = TypeVar("D")


class DataOperations(ABC, Generic[D]):
    """Their operands are of type D, and have been checked and brought together."""

    @abstractmethod
    def _encode(self, values: Slots, state: State, special: Basis = ()) -> D:
        """Encode a factor on the primes of its level, and on these special ones."""

    def _encode_term(self, values: Slots, state: State) -> D:
        """To be added to a ciphertext, or encrypted. Only BFV encodes a factor in another way."""
        return self._encode(values, state)

    @abstractmethod
    def _encrypt(self, plain: D, public: bool) -> D: ...

    @abstractmethod
    def _stack(self, xs: list[D]) -> D: ...

    @abstractmethod
    def _part(self, x: D, start: int, size: int) -> D: ...

    @abstractmethod
    def _add(self, a: D, b: D) -> D: ...

    @abstractmethod
    def _subtract(self, a: D, b: D) -> D: ...

    @abstractmethod
    def _add_plain(self, x: D, plain: D) -> D: ...

    @abstractmethod
    def _multiply_plain(self, x: D, plain: D) -> D: ...

    @abstractmethod
    def _combine(self, xs: list[D], integers: list[int], weights: Sequence[float]) -> D:
        """Sum the encodings times `integers`, which multiply the slots by `weights`."""

    def _divide_by_p(self, x: D) -> D:
        raise CannotMeasure(f"{type(self).__name__} cannot divide by p")

    @abstractmethod
    def _products(self, a: list[D], b: list[D], result: State) -> D: ...

    @abstractmethod
    def _rotate(self, x: D, galois: int, secret: int) -> D: ...

    @abstractmethod
    def _switch_key(self, x: D, old: int, new: int) -> D: ...

    @abstractmethod
    def _linear_transform(self, x: D, terms: list[tuple[int, D]], result: State) -> D: ...

    @abstractmethod
    def _forget(self, x: D, level: int) -> D: ...

    @abstractmethod
    def _switch_modulus(self, x: D, level: int) -> D: ...

    @abstractmethod
    def _raise_modulus(self, x: D, level: int) -> D: ...
