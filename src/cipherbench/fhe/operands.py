"""The checks that every evaluator makes on its operands, before it computes anything."""

import secrets
from collections.abc import Mapping, Sequence

import numpy as np

from cipherbench.arguments import by_integer, instance, listed, refusal, whole
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Plaintext
from cipherbench.fhe.schemes import Scheme
from cipherbench.parameters import Parameters

_COMPLEX = complex | np.complexfloating


def checked_parameters(parameters: Parameters) -> Parameters:
    return instance("parameters", parameters, Parameters, "a set from `load_parameters`")


class OperandChecks:
    """Each method raises BadInput, or else returns the operands in the form that it checked."""

    scheme: Scheme

    def __init__(self, parameters: Parameters) -> None:
        super().__init__()
        self.parameters = checked_parameters(parameters)
        self.owner = secrets.randbits(128)
        """Marks its ciphertexts. It is random, so that it differs between processes too."""
        self._digest = parameters.digest

    def check(self, x: Ciphertext, name: str = "x") -> None:
        if not isinstance(x, Ciphertext):
            raise refusal(name, x, "must be a Ciphertext, as `encrypt` makes")
        if x.owner != self.owner:
            raise BadInput(
                f"{name}: the ciphertext is another evaluator's, and only that one can use it;"
                " `adopt` takes one from a fork, and `reencode` from another context"
            )

    def check_pair(self, a: Ciphertext, b: Ciphertext) -> None:
        """Both are its own, of one batch size and under one secret key."""
        self.check(a, "a")
        self.check(b, "b")
        _check_match(a, b)

    def check_with_plain(self, x: Ciphertext, plain: Plaintext) -> None:
        """Both are its own, and the plaintext has one row or one for each ciphertext."""
        self.check(x)
        self._check_plain("plain", plain)
        if len(plain.values) not in (1, x.batch):
            raise BadInput(f"{len(plain.values)} plaintexts: give 1 or the batch size, {x.batch}")

    def weighted_terms(
        self, xs: Sequence[Ciphertext], weights: Sequence[float], constant: complex
    ) -> tuple[list[Ciphertext], list[float], complex]:
        """The operands of a linear combination. Only a CKKS constant may be complex."""
        xs, weights, checked = listed("xs", xs), listed("weights", weights), self.scheme.weight
        if not xs or len(xs) != len(weights):
            raise BadInput(f"{len(xs)} terms and {len(weights)} weights: give one weight a term")
        if self.parameters.scheme == "ckks" and isinstance(constant, _COMPLEX):
            constant = complex(*(checked("constant", k) for k in (constant.real, constant.imag)))
        else:
            constant = checked("constant", constant)  # type: ignore[arg-type]
        return self._together("xs", xs), [checked("weight", w) for w in weights], constant

    def _check_plain(self, name: str, plain: Plaintext) -> None:
        if not isinstance(plain, Plaintext):
            raise refusal(name, plain, "must be a Plaintext, as `encode` makes")
        if plain.digest != self._digest:
            raise BadInput(
                f"{name}: the plaintext was not encoded for the parameter set"
                f" {self.parameters.name}; make it with this evaluator's `encode`"
            )

    def _together(self, name: str, xs: Sequence[Ciphertext]) -> list[Ciphertext]:
        """One or more of its own, of one batch size and under one secret key."""
        if isinstance(xs, Ciphertext):
            raise BadInput(f"{name}: must be a list of ciphertexts, and not one alone")
        if not (xs := listed(name, xs)):
            raise BadInput(f"{name}: give at least one ciphertext")
        for x in xs:
            self.check(x, name)
            _check_match(xs[0], x)
        return xs

    def _factor_lists(
        self, a: Sequence[Ciphertext], b: Sequence[Ciphertext]
    ) -> tuple[list[Ciphertext], list[Ciphertext]]:
        a, b = self._together("a", a), self._together("b", b)
        if len(a) != len(b):
            raise BadInput(f"{len(a)} and {len(b)} factors: give two lists of one length")
        _check_match(a[0], b[0])
        return a, b

    def _level(self, level: int | None) -> int:
        top = self.parameters.top
        return top if level is None else whole("level", level, 0, top)

    def _part_size(self, x: Ciphertext, parts: int) -> int:
        self.check(x)
        if (parts := whole("parts", parts)) < 1 or x.batch % parts:
            raise refusal("parts", parts, f"must divide the batch size, {x.batch}")
        return x.batch // parts

    def _move(self, x: Ciphertext, steps: int, dimension: int) -> tuple[int, int]:
        """The steps and the dimension of a rotation or a shift."""
        self.check(x)
        last = len(self.parameters.hypercube.sizes) - 1
        return whole("steps", steps), whole("dimension", dimension, 0, last)

    def _columns(
        self, x: Ciphertext, plains: Sequence[Plaintext], operation: str, name: str
    ) -> list[Plaintext]:
        """One or more plaintexts, each with the same number of rows."""
        self.check(x)
        for plain in (plains := listed(name, plains)):
            self._check_plain(name, plain)
        if len({len(plain.values) for plain in plains}) != 1:
            raise BadInput(f"{operation} takes one or more {name} of one length")
        return plains

    def _diagonals(self, x: Ciphertext, diagonals: Mapping[int, Plaintext]) -> dict[int, Plaintext]:
        diagonals = by_integer("diagonals", diagonals)
        self._columns(x, list(diagonals.values()), "a linear transform", "diagonals")
        return diagonals


def _check_match(a: Ciphertext, b: Ciphertext) -> None:
    if a.batch != b.batch:
        raise BadInput(f"batches of {a.batch} and {b.batch}: sizes must match")
    if a.state.secret != b.state.secret:
        raise BadInput("the operands are under different secret keys")
