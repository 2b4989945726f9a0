import itertools

import numpy as np
import pytest
from backends import CPU, CUDA, OFFLOADED

from cipherbench import CleartextEvaluator, load_parameters
from cipherbench.circuits.comparison import Comparator, to_slots
from cipherbench.claims.catalogue import published
from cipherbench.exhibits.boostcom import SETS
from cipherbench.workloads import WORKLOADS, Settings, Task

COMPARE = WORKLOADS["compare"]


def ring(m, p, circuit, d, slots, log_q=500):
    keys = {"m": m, "p": p, "circuit": circuit, "d": d, "l": slots, "log_q": log_q}
    return load_parameters({"scheme": "bgv", **keys})


def less_than(e, a, b):
    """Pads the operands to whole ciphertexts, and returns the result for each pair."""
    parameters = e.parameters
    padding = (0, -len(a) % parameters.integers)
    rows = (
        np.pad(np.array(v, np.uint64), padding).reshape(-1, parameters.integers) for v in (a, b)
    )
    result = Comparator(e).less_than(*(e.encrypt(to_slots(parameters, row)) for row in rows))
    return COMPARE.read(e, result).ravel()[: len(a)].tolist()


def check_every_pair(e):
    values = range(e.parameters.digit_base**e.parameters.digit_count)
    a, b = zip(*itertools.product(values, values), strict=True)
    assert less_than(e, a, b) == [int(x < y) for x, y in zip(a, b, strict=True)]


@pytest.mark.parametrize("circuit", ["bivariate", "univariate"])
@pytest.mark.parametrize("p", [3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 61])
def test_every_pair_of_digits(circuit, p):
    check_every_pair(CleartextEvaluator(ring(max(p * p - 1, 26), p, circuit, 1, 1)))


@pytest.mark.parametrize(
    ("m", "p", "circuit", "d", "slots"),
    [
        (257, 2, "bivariate", 1, 7),
        (127, 2, "bivariate", 3, 2),
        (121, 3, "univariate", 5, 1),
        (1026, 7, "univariate", 1, 3),
        (91, 3, "bivariate", 2, 2),
        (26, 3, "univariate", 1, 5),
        (2048, 3, "bivariate", 1, 3),
    ],
)
def test_every_pair_of_small_integers(m, p, circuit, d, slots):
    check_every_pair(CleartextEvaluator(ring(m, p, circuit, d, slots)))


@pytest.mark.parametrize("p", [5, 7, 13, 31])
def test_the_bivariate_less_than_takes_at_most_2p_minus_6_products(p):
    class Counting(CleartextEvaluator):
        products = 0

        def _products(self, a, b, result):
            self.products += len(a)
            return super()._products(a, b, result)

    e = Counting(ring(p * p - 1, p, "bivariate", 1, 1))
    less_than(e, [0], [1])
    assert p - 3 < e.products <= 2 * p - 6


@pytest.mark.parametrize("make", [CPU[0], *CUDA[:2], *OFFLOADED[1::2]])
@pytest.mark.parametrize(
    "keys",
    [
        (257, 2, "bivariate", 16, 4),
        (1026, 7, "univariate", 3, 3),
        (511, 71, "univariate", 2, 3),
        (2048, 5, "bivariate", 1, 3),
    ],
    ids=str,
)
def test_encrypted_on_rings_outside_the_table(make, keys):
    parameters = ring(*keys, log_q=330)
    inputs = COMPARE.seeded(parameters, Settings(batch=3))
    a, b = (inputs[name].ravel().tolist() for name in "ab")
    assert less_than(make(parameters), a, b) == [int(x < y) for x, y in zip(a, b, strict=True)]


@pytest.mark.parametrize("name", SETS)
def test_the_papers_sets_hold_64_bits_within_their_printed_modulus(name):
    parameters, printed = load_parameters(name), published("thesis-tab-4.2")[name]
    assert parameters.slots // parameters.integer_slots == printed["integers"]
    assert printed["log Q"] - 2 < parameters.log_q < printed["log Q"]
    assert parameters.hypercube.wraps_exactly(0) == (name[:3] not in ("p6-", "p10"))
    inputs = COMPARE.seeded(parameters, Settings())
    pairs = list(zip(inputs["a"][0].tolist(), inputs["b"][0].tolist(), strict=True))
    assert {(0, 2**64 - 1), (2**64 - 2, 2**64 - 1), (2**64 - 1, 2**64 - 1)} <= set(pairs)
    twin = CleartextEvaluator(parameters)
    result = COMPARE.build(twin, Task(parameters, Settings(), inputs))()
    assert COMPARE.read(twin, result)[0].tolist() == [int(a < b) for a, b in pairs]
