"""Bounds on the noise that each step adds, in the canonical embedding.

They depend on the parameters alone. A slot of the product of two random polynomials exceeds 16
times its root mean square with probability about 10^-13, so each bound is that multiple.

t times a BFV ciphertext is a BGV one, and its noise is counted as that one's.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from cipherbench.arguments import flag, whole
from cipherbench.parameters.klss import Decomposition, decompose, largest_diagonal
from cipherbench.parameters.model import Basis, Parameters

_TAIL = 16
_GAUSSIAN_TAIL = 6
_NOISE_VARIANCE = 10.5
_SECRET_VARIANCE = 2 / 3


@dataclass(frozen=True)
class Recipe:
    """Choices that may change a result's bits, but not its message. Raises BadInput."""

    centred_digits: bool = True
    """Raise digits from residues in (-q/2, q/2) instead of [0, q)."""
    centred_rounding: bool = True
    """Round divisions to nearest instead of down."""
    klss: bool = False
    """Switch keys by the KLSS method instead of the hybrid one. It changes no bit."""
    alpha_tilde: int = 0
    word_size_t: int = 0
    """For KLSS, in place of the parameter set's unless they are 0."""
    early_diagonals: bool = False
    """For KLSS: widen T, so that a hoisted matrix recovers its limbs once for each row."""

    def __post_init__(self) -> None:
        for name in ("centred_digits", "centred_rounding", "klss", "early_diagonals"):
            object.__setattr__(self, name, flag(name, getattr(self, name)))
        for name in ("alpha_tilde", "word_size_t"):  # `decomposition` checks their range.
            object.__setattr__(self, name, whole(name, getattr(self, name)))

    def under(self, options: Mapping[str, str]) -> "Recipe":
        """With the last four from a variant's options, if those ask for KLSS."""
        if options.get("klss") != "true":
            return self
        size, bits = (int(options.get(name, 0)) for name in ("alpha_tilde", "word_size_t"))
        early = options.get("early_diagonals") == "true"
        return Recipe(self.centred_digits, self.centred_rounding, True, size, bits, early)

    def decomposition(self, parameters: Parameters) -> Decomposition:
        """Empty for the hybrid method. Raises BadInput or CannotMeasure."""
        if not self.klss:
            return Decomposition()
        # A diagonal's scale is what the next rescaling divides by.
        steps = (upper // lower for lower, upper in pairwise(parameters.moduli))
        diagonal = max(steps, default=0) if self.early_diagonals else 0
        sizes = self.alpha_tilde, self.word_size_t
        return decompose(parameters, *sizes, self.centred_digits, diagonal)

    def largest_diagonal(self, parameters: Parameters) -> int:
        """The bound on a plaintext that is multiplied before Recover Limbs, or 0 if none is."""
        if not (self.klss and self.early_diagonals):
            return 0
        return largest_diagonal(parameters, self.decomposition(parameters), self.centred_digits)

    def key_bytes(self, parameters: Parameters) -> int:
        """Of one switching key, in 64-bit words."""
        auxiliary, key_digits = self.decomposition(parameters)
        limbs = len(parameters.primes)
        return parameters.key_bytes // limbs * (len(auxiliary) * len(key_digits) or limbs)


@dataclass(frozen=True)
class Noise:
    parameters: Parameters
    recipe: Recipe

    @cached_property
    def capacities(self) -> list[int]:
        """By level, the bound at which a ciphertext may no longer decrypt.

        Where m is not a power of two, decryption reads m times the coefficients modulo X^m - 1.
        Each of those sums the N values of the embedding with phases of its own.
        """
        parameters = self.parameters
        expansion = 1 if parameters.is_power_of_two else math.isqrt(parameters.degree) + 1
        return [modulus // (2 * expansion) for modulus in parameters.moduli]

    @property
    def public_primes(self) -> Basis:
        """The special prime that public-key encryption adds and then divides by, if there is one.

        That leaves little but the rounding's noise. Rounding down would add more than it removes.
        """
        return self.parameters.special[:1] if self.recipe.centred_rounding else ()

    def fresh(self, public: bool) -> int:
        n = self.parameters.terms
        terms = 1 + 2 * n * _SECRET_VARIANCE * public
        bound = self._times_p(_TAIL * math.sqrt(n * _NOISE_VARIANCE * terms))
        if public and self.public_primes:
            return bound // self.parameters.product(self.public_primes) + self.rounding(1)
        return bound

    def rounding(self, dropped: int) -> int:
        """From dividing by `dropped` primes."""
        return self._conversion(dropped, self.recipe.centred_rounding, _SECRET_VARIANCE)

    @cached_property
    def step_down(self) -> list[int]:
        """By level, from switching to the one below."""
        steps = pairwise(map(set, self.parameters.bases))
        return [0, *(self.rounding(len(upper - lower)) for lower, upper in steps)]

    def wraps(self, limbs: int) -> int:
        """The multiple of Q that raising the modulus of so many limbs adds."""
        return self._conversion(limbs, self.recipe.centred_digits, _SECRET_VARIANCE)

    def scaled_product(self, a: int, b: int, level: int) -> int:
        """Of BFV's product, from its operands'. Each meets the other's multiples of Q, times t."""
        wraps = self._conversion(1, True, _SECRET_VARIANCE)
        secret = math.ceil(_GAUSSIAN_TAIL * math.sqrt(self.parameters.terms * _SECRET_VARIANCE))
        return wraps * (a + b) + 3 * a * b // self.parameters.moduli[level] + wraps * (secret + 1)

    @cached_property
    def key_switch(self) -> list[int]:
        """By level."""
        special = self.parameters.special
        return [self._key_switch(basis, special) for basis in self.parameters.bases]

    @cached_property
    def trimmed_primes(self) -> list[Basis]:
        """By level, the first special primes: as many as the largest digit has primes there."""
        p = self.parameters
        widths = (max(len({*digit} & {*basis}) for digit in p.digits) for basis in p.bases)
        return [p.special[:width] for width in widths]

    @cached_property
    def trimmed_key_switch(self) -> list[int]:
        """By level, with only those special primes."""
        return list(map(self._key_switch, self.parameters.bases, self.trimmed_primes))

    @property
    def small_key_primes(self) -> Basis:
        """The special primes of a key that serves only level 0, one for each prime there."""
        return self.parameters.special[: len(self.parameters.bases[0])]

    @property
    def raising_primes(self) -> Basis:
        """The special primes that a matrix spends in place of a level, when it follows a raise.

        The first half absorbs the key switch's noise, and the second the diagonals' scale.
        """
        return self.parameters.special[: 2 * len(self.parameters.bases[0])]

    @property
    def small_key_switch(self) -> int:
        """At level 0, with that key."""
        parameters, special = self.parameters, self.small_key_primes
        raised = parameters.moduli[0] * self._conversion(
            len(parameters.bases[0]), self.recipe.centred_digits, _NOISE_VARIANCE
        )
        return raised // parameters.product(special) + self.rounding(len(special))

    def _key_switch(self, basis: Basis, special: Basis) -> int:
        parameters = self.parameters
        digits = [tuple(i for i in digit if i in basis) for digit in parameters.digits]
        raised = sum(
            parameters.product(digit)
            * self._conversion(len(digit), self.recipe.centred_digits, _NOISE_VARIANCE)
            for digit in digits
        )
        return raised // parameters.product(special) + self.rounding(len(special))

    def _conversion(self, limbs: int, centred: bool, variance: float) -> int:
        """A sum of `limbs` uniform fractions, times a polynomial of the given variance."""
        n = self.parameters.terms
        other = math.sqrt(1 + n * variance)
        spread = _TAIL * math.sqrt(n * limbs / 12) * other
        # Fractions in [0, 1) add 1/2 to every coefficient, which is N / pi in one slot.
        bias = 0 if centred else limbs * n / math.pi * _GAUSSIAN_TAIL * other
        return self._times_p(spread + bias)

    def _times_p(self, bound: float) -> int:
        return math.ceil(bound) * self.parameters.plain_modulus
