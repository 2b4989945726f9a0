"""Cheddar behind the process protocol.

It computes on the set's own primes if they fit its words. Otherwise it gets the fewest primes that
do fit, with the same log Q.
"""

import math
from itertools import pairwise

from cipherbench.measure.peers import moduli
from cipherbench.measure.peers.library import Setup
from cipherbench.measure.peers.timing import serve_peer
from cipherbench_kit import Json, Unsupported, descending_chain

MAIN_BITS = 29.9
"""Cheddar's own sets have about 30. The primes between this and 30 bits are left for P."""
MOST_MAIN_BITS = 30.25
"""With longer primes of Q, a long digit gives wrong results in 32-bit words."""
SHORTFALL = 0.01
"""Q may lack this share of its bits, if that saves a prime."""
Levels = list[tuple[int, int]]
"""The numbers of main and of terminal primes at each level."""


def own_levels(parameters: Json) -> Levels | None:
    """Read a set's levels as Cheddar's, where each takes a run of the chain.

    The terminal primes are those at the start that some level lacks.
    """
    bases = list(map(sorted, parameters["bases"]))
    terminal, count = max(own[0] for own in bases), len(bases[-1])
    are_runs = all(own == list(range(own[0], own[-1] + 1)) for own in bases)
    levels = [(own[-1] + 1 - terminal, terminal - own[0]) for own in bases]
    grows = all(len(lower) < len(upper) for lower, upper in pairwise(bases))
    is_whole = sum(levels[-1]) == count and levels[-1] == tuple(map(max, *levels, levels[0]))
    return levels if are_runs and grows and is_whole and min(levels)[0] >= 0 else None


def short_chain(request: Json) -> tuple[list[int], int, int]:
    """Choose primes for 32-bit words that end where the cell's levels do.

    Also give how many of them the result and the operands have.
    """
    parameters, level = request["parameters"], request["settings"]["level"]
    bits, chain, limbs = moduli.level_bits(parameters), list[int](), {}
    last = level - (request["workload"] == "rescale")
    for end in sorted({last, level, len(bits) - 1}):
        missing = bits[end] - math.log2(math.prod(chain))
        for left in range(math.ceil((1 - SHORTFALL) * missing / MAIN_BITS), 0, -1):
            share = min((bits[end] - math.log2(math.prod(chain))) / left, MAIN_BITS)
            chain += moduli.primes_under(round(2**share), 1, parameters["order"], chain)
        limbs[end] = len(chain)
    return chain, limbs[last], limbs[level]


def setup_for(request: Json) -> Setup:
    parameters, word_bits = request["parameters"], int(request["options"]["word_bits"])
    moduli.check_ring("Cheddar", parameters, range(12, 17))
    common, most_bits = moduli.common_fields("Cheddar", request), word_bits - 1
    primes = [parameters["primes"][i] for i in sorted(parameters["bases"][-1])]
    fits = word_bits == 64 or math.log2(max(primes)) < MOST_MAIN_BITS
    if fits and (levels := own_levels(parameters)):
        chain = primes
    elif common["bootstraps"]:
        raise Unsupported(
            "Cheddar bootstraps only on the set's own primes, so each level must be a run of them,"
            " and primes of over 30 bits need word_bits=64"
        )
    elif fits:
        chain = descending_chain("Cheddar", request)
        levels = [(count, 0) for count in range(1, len(chain) + 1)]
    else:
        chain, after, common["limbs"] = short_chain(request)
        levels = [(n, 0) for n in range(1, len(chain) + 1) if not after < n < common["limbs"]]
    special = moduli.special_primes(parameters, chain, most_bits)
    if common["bootstraps"]:  # The key to the sparse secret has level 0, and as many of P.
        low = moduli.level_bits(parameters)[0] + math.log2(math.prod(special[: common["limbs"]]))
        common["counters"] = {"sparse_weight": moduli.SPARSE_WEIGHT, "sparse_log_pq": round(low, 1)}
    return Setup(
        class_name=f"Words{word_bits}",
        chain=chain,
        special=special,
        word_bytes=word_bits // 8,
        levels=levels,
        **common,
    )


if __name__ == "__main__":
    serve_peer("cipherbench._cheddar", setup_for)
