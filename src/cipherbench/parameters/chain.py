"""Chooses the primes, digits and levels that a parameter file asks for."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import combinations, islice, pairwise

from flint import fmpz

from cipherbench.errors import BadInput
from cipherbench.parameters.model import Basis, Parameters, prime_step
from cipherbench.parameters.spec import MAX_PRIME_BITS, MAX_PRIMES, MIN_PRIME_BITS, Spec

DEFAULT_DNUM = 3
_SWAPS = 3


def resolve(spec: Spec, name: str, source: str) -> Parameters:
    """Raises BadInput, naming `source`, if no chain of primes fits."""
    try:
        sizes = _prime_sizes(spec)
        swaps = _SWAPS * _has_half_levels(spec, len(sizes))
        width = _digit_width(spec, len(sizes), swaps)
        alpha = width * spec.has_special_primes
        # The special primes come first, so that P is larger than any digit.
        special = [] if spec.special_primes else _special_sizes(spec, alpha, max(sizes))
        found = _choose(spec, special + ([] if spec.primes else sizes))
        chosen = [*(spec.special_primes or ()), *found, *(spec.primes or ())]
        primes = chosen[alpha:] + (
            _swap_primes(spec, chosen, sum(sizes) / len(sizes)) if swaps else []
        )
        own = [*range(len(sizes), len(primes)), *range(len(sizes))]
        parameters = Parameters(
            name=name,
            scheme=spec.scheme,
            order=spec.order,
            plain_modulus=(spec.p or 1) ** spec.r,
            primes=(*primes, *chosen[:alpha]),
            special=tuple(range(len(primes), len(primes) + alpha)),
            digits=tuple(tuple(own[i : i + width]) for i in range(0, len(own), width)),
            bases=_half_levels(primes) if swaps else _bases(spec, len(sizes)),
            circuit=spec.circuit or "",
            slot_digits=spec.d or 0,
            integer_slots=spec.l or 0,
            description=spec.description,
            alpha_tilde=spec.alpha_tilde,
            word_size_t=spec.word_size_t,
            bootstrapping=spec.bootstrapping,
        )
        _check_levels(parameters)
        extension_primes(parameters)
    except ValueError as error:
        raise BadInput(f"{source}: {error}") from None
    return parameters


@cache
def extension_primes(parameters: Parameters) -> tuple[int, ...]:
    """The primes of B, which hold BFV's scaled product. No key has them. Raises ValueError."""
    if parameters.scheme != "bfv":
        return ()
    own = parameters.product(tuple(i for digit in parameters.digits for i in digit))
    needed = parameters.plain_modulus * parameters.degree * own
    needed += needed // 500  # Exact recovery takes a little more.
    bits, chosen = max(parameters.primes).bit_length(), list[int]()
    for prime in ring_primes(parameters.order, 2**bits, 2 ** (MIN_PRIME_BITS - 1)):
        chosen += [prime] * (prime not in (*parameters.primes, parameters.plain_prime))
        if len(parameters.primes) + len(chosen) > MAX_PRIMES:
            raise ValueError(
                f"log_q = {parameters.log_q:.0f}: with the extension primes that BFV multiplies in"
                f" there are over {MAX_PRIMES}"
            )
        if math.prod(chosen) > needed:
            return tuple(chosen)
    raise ValueError(
        f"prime_bits = {bits}: BFV multiplies in {needed.bit_length()} more bits, and too few"
        f" primes of this size suit m = {parameters.order}"
    )


def _prime_sizes(spec: Spec) -> list[int]:
    bits = spec.sizes
    if spec.log_q is not None and (spec.levels is not None or spec.lists_its_primes):
        raise ValueError(
            f"log_q = {spec.log_q}: give one of log_q, levels, and a list of sizes or primes"
        )
    if spec.lists_its_primes:
        levels = len(spec.bases or bits) - 1
        if spec.levels not in (None, levels):
            raise ValueError(f"levels = {spec.levels}: the lists in this file give {levels}")
        _check_count(spec, f"the list has {len(bits)} primes", len(bits))
        return bits
    if spec.levels is not None:
        _check_count(spec, f"levels = {spec.levels}", spec.levels + 1)
        return bits * (spec.levels + 1)
    if spec.log_q is None:
        raise ValueError("give levels, log_q, primes, or a list of prime_bits")
    if spec.log_q < MIN_PRIME_BITS:
        raise ValueError(f"log_q = {spec.log_q}: must hold one prime of {MIN_PRIME_BITS} bits")
    count = min(-(-spec.log_q // bits[0]), spec.log_q // MIN_PRIME_BITS)
    _check_count(spec, f"log_q = {spec.log_q}", count)
    return even_sizes(spec.log_q, count)


def even_sizes(bits: int, count: int) -> list[int]:
    """Divide some bits evenly into so many shares, the largest first."""
    return [(bits + i) // count for i in reversed(range(count))]


def _digit_width(spec: Spec, count: int, swaps: int) -> int:
    """Give the primes in a digit. Without dnum, a list of the special primes has as many."""
    listed = spec.listed_special_primes
    if spec.dnum is None and listed:
        if listed > count + swaps:
            raise ValueError(
                f"there are {listed} special primes: give at most as many as Q has, {count + swaps}"
            )
        return listed
    if spec.dnum is None and spec.scheme == "bfv":
        return 1
    dnum = spec.dnum or min(DEFAULT_DNUM, count)
    if dnum > count:
        raise ValueError(f"dnum = {dnum}: must be at most the number of primes, {count}")
    width = math.ceil((count + swaps) / dnum)
    if listed and math.ceil((count + swaps) / listed) != dnum and width != listed:
        key = "special_primes" if spec.special_primes else "special_bits"
        raise ValueError(f"dnum = {dnum}: takes {width} special primes, and {key} lists {listed}")
    return listed or width


def _special_sizes(spec: Spec, count: int, usual: int) -> list[int]:
    """There are as many special primes as a digit has primes."""
    given = spec.special_bits or usual
    return given if isinstance(given, list) else [given] * count


def _check_count(spec: Spec, subject: str, count: int) -> None:
    swaps = _SWAPS * _has_half_levels(spec, count)
    width = _digit_width(spec, count, swaps)
    total, dnum = count + swaps + width * spec.has_special_primes, -(-(count + swaps) // width)
    if total > MAX_PRIMES:
        raise ValueError(
            f"{subject}: takes {total} primes with the special ones, and the limit is {MAX_PRIMES};"
            f" one key would need {8 * dnum * total * spec.order / 1e9:,.2f} GB"
        )


def ring_primes(order: int, start: int, stop: int) -> Iterator[int]:
    """Those that the ring's transform can use, going from `start` towards `stop`."""
    step = prime_step(order)
    below = (start - 1) // step * step + 1
    candidates = range(below, stop, -step) if stop < start else range(below + step, stop, step)
    return (q for q in candidates if fmpz(q).is_prime())


def _primes_from(spec: Spec, start: int, stop: int) -> Iterator[int]:
    taken = {spec.p, *(spec.primes or ()), *(spec.special_primes or ())}
    return (q for q in ring_primes(spec.order, start, stop) if q not in taken)


def _choose(spec: Spec, sizes: list[int]) -> list[int]:
    chosen = {}
    for bits in set(sizes):
        chosen[bits] = list(islice(_primes_from(spec, 2**bits, 2 ** (bits - 1)), sizes.count(bits)))
        if len(chosen[bits]) < sizes.count(bits):
            is_special = spec.special_bits and bits not in _prime_sizes(spec)
            key = "special_bits" if is_special else "prime_bits"
            raise ValueError(
                f"{key} = {bits}: too few primes of this size suit m = {spec.order};"
                f" {sizes.count(bits)} are needed and {len(chosen[bits])} exist"
            )
    return [chosen[bits].pop(0) for bits in sizes]


# Bluestein's primes are large, and a product with a small p spends only about half of one. So three
# smaller primes, worth two and a half of the others, stand in for three on every second level.


def _has_half_levels(spec: Spec, count: int) -> bool:
    automatic = spec.bases is None and not spec.lists_its_primes
    return automatic and spec.order.bit_count() > 1 and count >= _SWAPS


def _swap_primes(spec: Spec, taken: list[int], bits: float) -> list[int]:
    total = (_SWAPS - 0.5) * bits
    middle = max(round(2 ** (total / _SWAPS)), 2**MIN_PRIME_BITS)
    supplies = (
        _primes_from(spec, middle, end) for end in (2 ** (MIN_PRIME_BITS - 1), 2**MAX_PRIME_BITS)
    )
    near = [q for supply in supplies for q in islice((q for q in supply if q not in taken), 10)]
    # Rounding makes the choice the same on every machine, and then prefers the smaller primes.
    return list(
        min(
            combinations(sorted(near), _SWAPS),
            key=lambda qs: round(abs(math.log2(math.prod(qs)) - total), 1),
        )
    )


def _half_levels(primes: list[int]) -> tuple[Basis, ...]:
    count = len(primes) - _SWAPS
    swaps = tuple(range(count, len(primes)))
    whole = [tuple(range(k + 1)) for k in range(count)]
    halves = [swaps[:2], *((*range(k), *swaps) for k in range(count - _SWAPS + 1))]
    ordered = sorted(whole + halves, key=lambda basis: math.prod(primes[i] for i in basis))
    return tuple(ordered[: ordered.index(whole[-1]) + 1])


def _bases(spec: Spec, count: int) -> tuple[Basis, ...]:
    if spec.bases is None:
        single = count - 2 * spec.double_rescale
        if single < 1:
            most = f"must be at most {(count - 1) // 2}, as there are {count} primes"
            raise ValueError(f"double_rescale = {spec.double_rescale}: {most}")
        sizes = [*range(1, single), *range(single, count + 1, 2)]
        return tuple(tuple(range(size)) for size in sizes)
    for basis in spec.bases or [[]]:
        if not basis or len(set(basis)) < len(basis) or max(basis) >= count:
            raise ValueError(f"bases has {basis}: list distinct primes from 0 to {count - 1}")
    return tuple(tuple(basis) for basis in spec.bases)


def _check_levels(parameters: Parameters) -> None:
    for level, (lower, upper) in enumerate(pairwise(parameters.moduli)):
        if lower >= upper:
            basis = list(parameters.bases[level + 1])
            raise ValueError(f"bases has {basis}: each modulus must exceed the one before it")
