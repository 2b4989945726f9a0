"""Chooses the key digits and the auxiliary primes of KLSS key switching."""

import math
from typing import NamedTuple

from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.parameters.chain import ring_primes
from cipherbench.parameters.model import Basis, Parameters
from cipherbench.parameters.spec import (
    MAX_PRIME_BITS,
    MAX_PRIMES,
    MAX_WORD_SIZE_T,
    MIN_PRIME_BITS,
)

_EARLY_TERMS = 32
"""The most inner products that the engine sums before one recovery: its `kMaxEarlyTerms`."""


class Decomposition(NamedTuple):
    auxiliary: tuple[int, ...] = ()
    """The primes of T themselves. Their number is Neo's alpha'."""
    key_digits: tuple[Basis, ...] = ()


def _least_modulus(parameters: Parameters, key_digits: tuple[Basis, ...], centred: bool) -> int:
    """T must exceed this, to hold one inner product."""
    # Fast conversion of k limbs gives up to k / 2 times their modulus, or k times if not centred.
    bounds = (
        max(len(digit) * parameters.product(digit) for digit in digits)
        for digits in (parameters.digits, key_digits)
    )
    spread = parameters.degree * len(parameters.digits) * math.prod(bounds) // (2 if centred else 1)
    return spread + spread // 500  # Exact recovery takes a little more.


def _early_growth(parameters: Parameters) -> int:
    """Bound the growth of a sum of inner products, each times a plaintext with slots up to 1.

    The squares of such a plaintext's coefficients sum to at most 1, so their sizes sum to at most
    the square root of the degree.
    """
    return _EARLY_TERMS * (math.isqrt(parameters.degree - 1) + 1)


def largest_diagonal(parameters: Parameters, chosen: Decomposition, centred: bool = True) -> int:
    """Give the largest scaled slot of a diagonal that may be multiplied before Recover Limbs."""
    needed = _least_modulus(parameters, chosen.key_digits, centred)
    return math.prod(chosen.auxiliary) // (needed * _early_growth(parameters))


def decompose(
    parameters: Parameters,
    alpha_tilde: int = 0,
    word_size_t: int = 0,
    centred: bool = True,
    diagonal: int = 0,
) -> Decomposition:
    """A size of 0 is the set's own. `centred` is the recipe's choice for raised digits.

    T is wide enough for `largest_diagonal` to reach `diagonal`.

    Raises BadInput, or CannotMeasure for BFV or a ring that is no power of two.
    """
    size, bits = alpha_tilde or parameters.alpha_tilde, word_size_t or parameters.word_size_t
    if not 1 <= size <= MAX_PRIMES:
        raise BadInput(f"alpha_tilde = {size}: must be from 1 to {MAX_PRIMES}")
    if not MIN_PRIME_BITS <= bits <= MAX_WORD_SIZE_T:
        raise BadInput(f"word_size_t = {bits}: must be from {MIN_PRIME_BITS} to {MAX_WORD_SIZE_T}")
    if not parameters.is_power_of_two:
        raise CannotMeasure("KLSS takes only power-of-two rings")
    if parameters.scheme == "bfv":
        raise CannotMeasure("KLSS takes only BGV and CKKS")
    # The special primes come first, so that a low level needs only the first key digits.
    order = (*parameters.special, *(i for digit in parameters.digits for i in digit))
    key_digits = tuple(order[i : i + size] for i in range(0, len(order), size))

    needed = _least_modulus(parameters, key_digits, centred)
    needed *= max(1, diagonal * _early_growth(parameters))

    width, subject = min(bits, MAX_PRIME_BITS), f"alpha_tilde = {size} and word_size_t = {bits}"
    taken, auxiliary = {*parameters.primes, parameters.plain_prime}, list[int]()
    supply = ring_primes(parameters.order, 2**width, 2 ** (width - 1))
    for prime in (q for q in supply if q not in taken):
        auxiliary.append(prime)
        if len(parameters.primes) + len(auxiliary) > MAX_PRIMES:
            raise BadInput(f"{subject}: with the auxiliary primes there are over {MAX_PRIMES}")
        if len(auxiliary) > 1 and math.prod(auxiliary) > needed:
            return Decomposition(tuple(auxiliary), key_digits)
    raise BadInput(
        f"{subject}: T needs {needed.bit_length()} bits, and too few primes of this size suit"
        f" m = {parameters.order}"
    )
