"""A model of the thesis's hardware: a converter and a generator that cost only their latency."""

from typing import NamedTuple

from cipherbench.parameters import Parameters

PRNG_CYCLES, CONVERTER_CYCLES, CLOCK_HZ = 40, 5, 1395e6
_WORD_BITS = 64


class OperationBytes(NamedTuple):
    """The limbs that the kernels of hundred_x read and write."""

    limbs: int
    seeded: int
    """Those that a generator spares."""
    offline: int
    """Those that it spares together with lazy evaluation."""


def transforms(parameters: Parameters) -> int:
    """The limbs that a key switch at the top level transforms."""
    own, special = len(parameters.bases[-1]), len(parameters.special)
    return (len(parameters.digits) + 2) * (own + special)


def traffic(parameters: Parameters, operation: str) -> OperationBytes:
    """For fresh operands at the top level."""
    own, digits = len(parameters.bases[-1]), len(parameters.digits)
    extended = own + len(parameters.special)
    passes = 4 * transforms(parameters)
    conversions, own_digits = (digits + 2) * extended, 2 * own
    inner_product, kept = (3 * digits + 2) * extended, 2 * own
    switch, key = passes + conversions + own_digits + inner_product + kept, digits * extended
    return {
        "hadd": OperationBytes(6 * own, 2 * own, 3 * own),
        "padd": OperationBytes(5 * own, 2 * own, 2 * own),
        "pmult": OperationBytes(5 * own, own, 2 * own),
        # A tensor product and two additions; an automorphism and one.
        "hmult": OperationBytes(switch + 13 * own, key + 2 * own, key + 2 * own),
        "hrotate": OperationBytes(switch + 7 * own, key + own, key + own),
    }[operation]


def modelled_s(
    parameters: Parameters,
    operation: str,
    baseline_s: float,
    launches: int,
    bytes_per_s: float,
    *,
    prng: bool = False,
    lazy: bool = False,
) -> float:
    """The baseline's time, less that of the bytes saved, with both latencies in every launch."""
    moved = traffic(parameters, operation)
    spared = moved.offline if lazy else moved.seeded if prng else 0
    bits = max(parameters.primes).bit_length()
    left = (1 - spared / moved.limbs) * bits / _WORD_BITS
    memory_s = min(baseline_s, moved.limbs * parameters.limb_size * _WORD_BITS / 8 / bytes_per_s)
    latency_s = launches * (CONVERTER_CYCLES + PRNG_CYCLES * prng) / CLOCK_HZ
    return baseline_s - memory_s * (1 - left) + latency_s
