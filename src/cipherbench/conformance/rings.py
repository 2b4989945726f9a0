"""The rings on which kernels are tried."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cipherbench.fhe.noise import Recipe
from cipherbench.parameters import Parameters, load_parameters
from cipherbench.parameters.chain import extension_primes

_SMALL = {"scheme": "ckks", "log_n": 10}
CHAINS: dict[str, dict[str, Any]] = {
    "48-bit": _SMALL | {"levels": 5, "prime_bits": 48, "dnum": 3},
    "60-bit": _SMALL | {"levels": 4, "prime_bits": 60, "dnum": 2},
    "mixed": _SMALL | {"prime_bits": [60, 20, 49, 48, 31, 50, 51, 33], "dnum": 3},
    "bgv": _SMALL | {"scheme": "bgv", "p": 12289, "levels": 4, "prime_bits": 54, "dnum": 5},
    "swapped": _SMALL
    | {"prime_bits": [50, 30, 40, 55], "bases": [[0], [1, 2], [0, 2], [3, 2, 1]], "dnum": 2},
    "odd order": {"scheme": "bgv", "m": 1023, "p": 2, "log_q": 150},
    "even order": {"scheme": "bgv", "m": 1026, "p": 7, "prime_bits": [60, 48, 40]},
}
"""Each is tried at every level."""
_BFV = _SMALL | {"scheme": "bfv"}
BFV_CHAINS: dict[str, dict[str, Any]] = {
    "bfv": _BFV | {"log_n": 11, "p": 5522259017729, "levels": 2, "prime_bits": 30},
    "bfv with special primes": _BFV | {"p": 2, "prime_bits": [60, 31], "dnum": 2},
}


class Ring(NamedTuple):
    name: str
    parameters: Parameters
    levels: range
    recipe: Recipe | None = None
    thorough: bool = True
    """Otherwise it is large, and gets one call of each form, on extreme operands."""

    @property
    def primes(self) -> tuple[int, ...]:
        """With any that KLSS or BFV adds."""
        auxiliary, _ = (self.recipe or Recipe()).decomposition(self.parameters)
        return (*self.parameters.primes, *auxiliary, *extension_primes(self.parameters))


def rings() -> Iterator[Ring]:
    """Smallest first, so that a fault is shown on the simplest case."""
    for name, keys in (CHAINS | BFV_CHAINS).items():
        parameters = load_parameters(keys)
        # Without special primes, a lone digit has no limb to be raised to.
        yield Ring(name, parameters, range(0 if parameters.special else 1, parameters.top + 1))
    mixed = load_parameters(CHAINS["mixed"])
    yield Ring("unsigned digits", mixed, range(4, 5), Recipe(False, True))
    yield Ring("rounding down", mixed, range(4, 5), Recipe(True, False))
    for chain, bits in (("mixed", 48), ("bgv", 60)):
        sizes = load_parameters(CHAINS[chain] | {"alpha_tilde": 4, "word_size_t": bits})
        yield Ring(f"KLSS in {bits} bits", sizes, range(1, sizes.top + 1, 3), Recipe(klss=True))
    for bits, dnum in ((50, 1), (60, 1), (60, 18)):  # Long sums, which lazy reduction may overflow.
        wide = load_parameters(_SMALL | {"levels": 17, "prime_bits": bits, "dnum": dnum})
        yield Ring(f"18 limbs of {bits} bits, dnum {dnum}", wide, range(17, 18), thorough=False)
    for log_n in (13, 16):  # Kernels split a transform by its size.
        large = load_parameters({"scheme": "ckks", "log_n": log_n, "prime_bits": [55, 48]})
        yield Ring(f"N = 2^{log_n}", large, range(1, 2), thorough=False)
    cut = load_parameters({"scheme": "bgv", "m": 4097, "p": 2, "prime_bits": [55, 48]})
    yield Ring("Bluestein in blocks", cut, range(1, 2), thorough=False)
