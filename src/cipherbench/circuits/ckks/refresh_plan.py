"""What bootstrapping does at each level of a parameter set, and the error that it expects."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from cipherbench.circuits.ckks import cosine
from cipherbench.circuits.ckks.cosine import DOUBLINGS, MOST_WRAPS, SPAN, Cosine
from cipherbench.errors import BadInput
from cipherbench.fhe.noise import Noise, Recipe
from cipherbench.fhe.schemes import Ckks
from cipherbench.parameters import Parameters
from cipherbench.parameters.security import MOST_SPARSE_LOG_PQ

STAGES = 3
"""Levels in SlotToCoeff, and again in CoeffToSlot. Each is one matrix."""
DEPTH = 2 * STAGES + cosine.DEPTH + DOUBLINGS
SPARSE_WEIGHT = 32
RAISED_STAGES = 5
"""The stages of butterflies that lean bootstrapping merges into the raise, at a key a diagonal."""
_COSINES: dict[str, Cosine] = {"textbook": cosine.Series(), "lean": cosine.Product()}
_GAUSSIAN = 6 / 16
"""Of a bound in `Noise`, for an error that sums very many products."""
_TYPICAL = 1 / 3
"""Of the bound on all noise, the largest that a ciphertext usually has."""


@dataclass(frozen=True)
class RefreshPlan:
    """Raises BadInput if the set cannot bootstrap."""

    parameters: Parameters

    def __post_init__(self) -> None:
        p = self.parameters
        if p.scheme != "ckks":
            raise BadInput(f"{p.name}: bootstrapping takes a CKKS set")
        if self.levels < 1:
            raise BadInput(f"{p.name}: bootstrapping spends {DEPTH} levels, and it has {p.top}")
        if self.sparse_log_pq > MOST_SPARSE_LOG_PQ:
            raise BadInput(
                f"{p.name}: level 0 and as many special primes have {self.sparse_log_pq:.0f} bits,"
                f" and bootstrapping's sparse secret allows {MOST_SPARSE_LOG_PQ}"
            )
        if self.is_lean and len(p.special) < (needed := 2 * len(p.bases[0])):
            raise BadInput(
                f"{p.name}: bootstrapping = lean takes {needed} special primes, and it has"
                f" {len(p.special)}"
            )

    @property
    def is_lean(self) -> bool:
        return self.parameters.bootstrapping == "lean"

    @property
    def cosine(self) -> Cosine:
        return _COSINES[self.parameters.bootstrapping]

    @property
    def levels(self) -> int:
        """That a circuit may spend between two bootstrappings."""
        return self.parameters.top - DEPTH

    @property
    def output_level(self) -> int:
        return STAGES + self.levels

    @cached_property
    def scales(self) -> list[float]:
        return list(map(Ckks(self.parameters).scale_at, range(self.parameters.top + 1)))

    @cached_property
    def ratio(self) -> float:
        """Q at level 0, over the largest message there.

        The sine departs from a line by less as it grows, but all noise is multiplied by it.
        """
        ratios = (2 ** (k / 4) for k in range(16, 80))
        return min(
            ratios, key=lambda r: _TYPICAL * self._noise_at(r) + self._truncation(r) + _cubic(r) / 4
        )

    def gain(self, minimax: bool) -> float:
        """On the sine. With `minimax` its largest error is a quarter, but it is not 0 near zero."""
        return 1 + 0.75 * _cubic(self.ratio) * minimax

    def error(self, minimax: bool = False) -> float:
        """A bound on what bootstrapping adds to a real or imaginary part in [-1, 1]."""
        ratio = self.ratio
        return (
            self._noise_at(ratio) + self._truncation(ratio) + _cubic(ratio) / (4 if minimax else 1)
        )

    @property
    def sparse_log_pq(self) -> float:
        """Of the only key that is encrypted under the sparse secret."""
        p = self.parameters
        return math.log2(p.moduli[0] * p.product(self._noise.small_key_primes))

    def log_failure(self, coefficients: int) -> float:
        """log2 of the chance that any of so many wraps more often than the cosine covers.

        Each sums SPARSE_WEIGHT + 1 uniform fractions, so it has the Irwin-Hall distribution.
        """
        n = SPARSE_WEIGHT + 1
        x = Fraction(n, 2) - MOST_WRAPS - 1 + Fraction(1 / self.ratio)
        tail = sum((-1) ** k * math.comb(n, k) * (x - k) ** n for k in range(math.floor(x) + 1))
        return math.log2(2 * coefficients * tail / math.factorial(n))

    def _truncation(self, ratio: float) -> float:
        """What the rest of the cosine's series would have added, at the most."""
        return ratio * _slope(0) * self.cosine.truncation

    def _noise_at(self, ratio: float) -> float:
        p, noise, scales = self.parameters, self._noise, self.scales
        merged, first = noise.rounding(len(p.special) + 2), p.top - STAGES
        sizes = amplitudes(ratio / (2 * math.pi))
        # Errors in turns. They are largest where a coefficient does not wrap.
        scale = scales[first] * self.cosine.input_factor(sizes[0])
        turns = [*self._to_slots(scale), SPAN * (merged + noise.key_switch[first]) / scale]
        for depth, slope in self.cosine.slopes(sizes[0]):
            turns.append(_slope(0) * slope * merged / scales[first - depth])
        for k, amplitude in enumerate(sizes):
            turns.append(
                _slope(k) * merged / (amplitude * scales[self.output_level + DOUBLINGS - k])
            )
        switches = noise.key_switch[STAGES], noise.trimmed_key_switch[STAGES] * self.is_lean
        before = (merged + max(switches)) / scales[STAGES]
        return math.hypot(ratio * math.hypot(*turns), before)

    def _to_slots(self, scale: float) -> list[float]:
        """List the errors in turns from level 0 to the cosine's argument, which has this scale.

        A lean circuit may raise the modulus in either way, so it is given the errors of both.
        """
        p, noise, scales = self.parameters, self._noise, self.scales
        q, first, root = p.moduli[0], p.top - STAGES, math.sqrt(p.degree)
        raised = noise.key_switch[p.top] * scales[0] / scales[p.top]
        roundings = [noise.rounding(len(p.special) + 2), noise.small_key_switch, raised]
        steps = math.prod(scales[first + 1 :]) * (scale / scales[first])
        entries = [((steps * scales[0] / (SPAN * q * root)) ** (1 / STAGES), 64 * STAGES)]
        if self.is_lean:
            roundings += [noise.small_key_switch, noise.key_switch[p.top]]
            entries.append((p.product(noise.raising_primes[len(p.bases[0]) :]), 2**RAISED_STAGES))
        variance = p.degree / 12 * (SPARSE_WEIGHT + 1) / 12
        encodings = [6 * math.sqrt(diagonals * variance) / entry for entry, diagonals in entries]
        return [*(_GAUSSIAN * e / (root * q) for e in roundings), *encodings]

    @cached_property
    def _noise(self) -> Noise:
        return Noise(self.parameters, Recipe())


def amplitudes(last: float) -> list[float]:
    """Of the cosine before each doubling, and after all: y^2 - a^2 / 2 has amplitude a^2 / 2."""
    found = [last]
    for _ in range(DOUBLINGS):
        found.insert(0, math.sqrt(2 * found[0]))
    return found


def _cubic(ratio: float) -> float:
    """How far the sine is from a line at the largest message."""
    return (2 * math.pi / ratio) ** 2 / 6


def _slope(doublings: int) -> float:
    """Turns for each unit of error in the cosine after so many doublings, at a quarter turn."""
    share = 2 ** (doublings - DOUBLINGS)
    return float(1 / (2 * math.pi * share * math.sin(math.pi / 2 * share)))
