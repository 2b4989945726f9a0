"""HEonGPU behind the process protocol. It computes on the set's own primes."""

import math

from cipherbench.measure.peers import moduli
from cipherbench.measure.peers.library import Setup
from cipherbench.measure.peers.timing import serve_peer
from cipherbench_kit import Json, Unsupported, descending_chain

FEWEST_BITS = 30
PLAIN_BITS = 31
SECRET_WEIGHT = 192
"""Of the main secret in a bootstrapping, as adapter.cu sets it."""
BFV_DIGIT = 2
"""With several special primes, a digit of BFV always has so many primes."""


def _check_bfv(request: Json) -> None:
    parameters, level = request["parameters"], request["settings"]["level"]
    if request["workload"] == "rescale" or level < len(parameters["bases"]) - 1:
        raise Unsupported("HEonGPU's BFV has only the top level")
    if parameters["plain_modulus"].bit_length() > PLAIN_BITS:
        raise Unsupported(f"HEonGPU takes a plaintext modulus of at most {PLAIN_BITS} bits")


def setup_for(request: Json) -> Setup:
    parameters = request["parameters"]
    moduli.check_ring("HEonGPU", parameters, range(12, 17))
    if is_bfv := parameters["scheme"] == "bfv":
        _check_bfv(request)
    common, chain = moduli.common_fields("HEonGPU", request), descending_chain("HEonGPU", request)
    if min(chain).bit_length() < FEWEST_BITS:
        raise Unsupported(f"HEonGPU takes only primes of at least {FEWEST_BITS} bits")
    if common["bootstraps"] and len(chain) != len(parameters["bases"]):
        raise Unsupported("HEonGPU bootstraps only with one prime for each level")
    special = moduli.special_primes(
        parameters, chain, allows=lambda w: w <= BFV_DIGIT or not is_bfv
    )
    # Its key for the switch to the sparse secret has every prime.
    sparse = {
        "secret_weight": SECRET_WEIGHT,
        "sparse_weight": moduli.SPARSE_WEIGHT,
        "sparse_log_pq": round(math.log2(math.prod(chain + special)), 1),
    }
    return Setup(
        class_name="Bfv" if is_bfv else "Ckks",
        chain=chain,
        special=special,
        counters=sparse if common["bootstraps"] else {},
        **common,
    )


if __name__ == "__main__":
    serve_peer("cipherbench._heongpu", setup_for)
