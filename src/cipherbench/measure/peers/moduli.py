"""Fits a parameter set to a GPU library, whose digits and special primes are its own choice."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import islice, pairwise
from typing import Any

from cipherbench.parameters.chain import ring_primes
from cipherbench.parameters.security import SECURE_BITS, security_bits
from cipherbench.parameters.spec import MAX_PRIME_BITS
from cipherbench_kit import Json, Unsupported

SPARSE_WEIGHT = 32
"""Of the secret under which Cheddar and HEonGPU raise the modulus."""
_SPARE_BITS = 2
"""Of security. A library's P may cost so many, which a ratio still counts as equal."""
_COEFF_TO_SLOT, _REDUCTION, _SLOT_TO_COEFF = 4, 8, 3
"""The levels that both libraries spend on each stage of a bootstrapping."""


def check_ring(library: str, parameters: Json, log_degrees: range) -> None:
    """Raises Unsupported unless the library has a transform and slots for this ring."""
    order = parameters["order"]
    if order // 2 not in (2**k for k in log_degrees) or order % 2:
        raise Unsupported(
            f"{library} takes only rings whose N is a power of two, from 2^{log_degrees[0]} to"
            f" 2^{log_degrees[-1]}"
        )
    if parameters["scheme"] != "ckks" and parameters["plain_modulus"] % order != 1:
        raise Unsupported(f"{library} packs slots only if p is 1 modulo 2N")


def level_bits(parameters: Json) -> list[float]:
    """Give log Q at each level."""
    return [sum(math.log2(parameters["primes"][i]) for i in own) for own in parameters["bases"]]


def primes_under(limit: int, count: int, order: int, taken: Collection[int]) -> list[int]:
    """Find the largest primes that suit the ring. Raises Unsupported if there are too few."""
    free = (q for q in ring_primes(order, limit, limit // 4) if q not in taken)
    if len(found := list(islice(free, count))) < count:
        raise Unsupported(f"this ring has too few primes of {math.log2(limit):.0f} bits")
    return found


def _digit_bits(chain: Sequence[int], width: int) -> int:
    """Add up the lengths of the primes in the longest digit."""
    return max(sum(map(int.bit_length, chain[i : i + width])) for i in range(0, len(chain), width))


def special_primes(
    parameters: Json,
    chain: Sequence[int],
    most_bits: int = MAX_PRIME_BITS,
    allows: Callable[[int], bool] = lambda width: True,
) -> list[int]:
    """Choose P for a library whose digits are runs of as many primes as P has.

    The set's own P is kept if the library `allows` its number of primes, and no digit is longer.
    Otherwise the library gets as few digits as the set has, or as the set's security permits.
    """
    own, degree = [parameters["primes"][i] for i in parameters["special"]], parameters["order"] // 2
    fits = own and max(own).bit_length() <= most_bits and allows(len(own))
    if fits and _digit_bits(chain, len(own)) <= sum(map(int.bit_length, own)):
        return own

    asked = security_bits(degree, math.log2(math.prod(parameters["primes"])))
    least, log_q = min(SECURE_BITS, asked - _SPARE_BITS), math.log2(math.prod(chain))
    bits = {w: math.ceil(_digit_bits(chain, w) / w) for w in range(1, len(chain) + 1)}
    widths = (w for w in bits if allows(w) and security_bits(degree, log_q + w * bits[w]) >= least)
    width = min((1, *widths), key=lambda w: max(-(-len(chain) // w), len(parameters["digits"])))
    taken = {*chain, parameters["plain_modulus"]}
    return primes_under(2 ** bits[width], width, parameters["order"], taken)


def common_fields(library: str, request: Json) -> dict[str, Any]:
    """Give the fields of a `Setup` that do not depend on the library. Raises Unsupported."""
    parameters, settings = request["parameters"], request["settings"]
    slots, level = parameters["order"] // 4, settings["level"]
    fields = {
        "scheme": parameters["scheme"],
        "degree": parameters["order"] // 2,
        "plain_modulus": parameters["plain_modulus"],
        "limbs": len(parameters["bases"][level]),
        "scale": request.get("scale", 1),
        "steps": settings["steps"] % slots if request["workload"] == "hrotate" else 0,
        "bootstraps": request["workload"] == "bootstrap",
    }
    return fields | _for_bootstrapping(library, request) if fields["bootstraps"] else fields


def _for_bootstrapping(library: str, request: Json) -> dict[str, Any]:
    """A library refreshes a ciphertext from level 0, by a circuit of its own."""
    parameters, settings = request["parameters"], request["settings"]
    has_all_slots = settings["slots"] in (None, parameters["order"] // 4)
    if not (has_all_slots and settings["hoist"]) or settings["real"] or settings["multiply"]:
        raise Unsupported(
            f"{library} bootstraps only with hoist, and without slots, real or multiply"
        )
    steps = [upper - lower for lower, upper in pairwise(level_bits(parameters))]
    reduction = steps[-_COEFF_TO_SLOT - _REDUCTION : -_COEFF_TO_SLOT]
    is_long = len(steps) > _COEFF_TO_SLOT + _REDUCTION + _SLOT_TO_COEFF
    is_even = is_long and max(reduction) - min(reduction) < 1
    if not (is_even and steps[0] + 1 < min(reduction) < MAX_PRIME_BITS + 1):
        raise Unsupported(
            f"{library} bootstraps only on a set with the levels of its own, whose names start with"
            f" {library.lower()}-"
        )
    return {"limbs": len(parameters["bases"][0]), "scale": 2.0 ** round(steps[0])}
