"""Phantom behind the process protocol. It computes on the set's own primes."""

from cipherbench.measure.peers import moduli
from cipherbench.measure.peers.library import Setup
from cipherbench.measure.peers.timing import serve_peer
from cipherbench_kit import Json, Unsupported, descending_chain

MOST_PRIMES = 64
SWITCHING = ("hmult", "hvmul", "hrotate", "keygen")


def setup_for(request: Json) -> Setup:
    parameters = request["parameters"]
    moduli.check_ring("Phantom", parameters, range(12, 18))
    chain, method = descending_chain("Phantom", request), request["options"]["multiplication"]
    if parameters["scheme"] == "bfv" and request["workload"] in SWITCHING:
        if request["settings"]["level"] < len(parameters["bases"]) - 1:
            raise Unsupported("Phantom switches keys in BFV only at the top level")
        # hps_overq reduces a sum by each prime in turn, which can go wrong if the first is larger.
        chain.sort()

    def allows(width: int) -> bool:
        """Phantom makes no key for a last digit that is shorter than the others."""
        return len(chain) % width == 0 and len(chain) + width <= MOST_PRIMES

    if not allows(1):
        raise Unsupported(f"Phantom takes at most {MOST_PRIMES} primes, special ones included")
    return Setup(
        class_name="Ckks" if parameters["scheme"] == "ckks" else "Exact",
        chain=chain,
        special=moduli.special_primes(parameters, chain, allows=allows),
        method=method,
        **moduli.common_fields("Phantom", request),
    )


if __name__ == "__main__":
    serve_peer("cipherbench._phantom", setup_for)
