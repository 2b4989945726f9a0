"""NumPy's scalars and arrays give the answers that Python's numbers stand for."""

from functools import cache

import numpy as np
import pytest
from aes_oracles import textbook
from backends import reference, ring
from hypothesis import given, settings
from hypothesis import strategies as st

import cipherbench
from cipherbench import CleartextEvaluator, Deep, Filters, load_parameters, recombine, run_wide
from cipherbench.circuits.comparison import Comparator, first_slots, to_slots
from cipherbench.circuits.polynomials import power
from cipherbench.circuits.precision import Precision, is_positive
from cipherbench.circuits.slots import LIVE, SlotManager
from cipherbench.lite.domain import Domain

P = 65537
BGV, CKKS = ring(p=P, levels=4), ring(levels=3)
KINDS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
seeded = settings(max_examples=40, deadline=None, derandomize=True)
makers = st.sampled_from([reference, CleartextEvaluator])


@st.composite
def integers(draw, lowest=-(2**63), highest=2**64 - 1):
    kind = draw(st.sampled_from(KINDS))
    limits = np.iinfo(kind)
    return kind(draw(st.integers(max(lowest, limits.min), min(highest, limits.max))))


reals = st.builds(
    lambda kind, value: kind(value),
    st.sampled_from([np.float16, np.float32, np.float64, np.longdouble, np.int8, np.array]),
    st.floats(-100, 100),
)


@cache
def evaluator(make, parameters):
    return make(parameters)


def message(parameters):
    return np.arange(parameters.slots) % 251


@seeded
@given(makers, integers(), integers(0, 1), integers(1, 4))
def test_a_rotation(make, steps, dimension, level):
    e = evaluator(make, BGV)
    x, rows = e.encrypt(message(BGV), level), message(BGV).reshape(2, -1)
    wanted = np.roll(rows, -int(steps) % 512, axis=1 - int(dimension))
    assert np.array_equal(e.decrypt(e.rotate(x, steps, dimension))[0], wanted.ravel())
    moved = e.linear_transform(x, {steps: e.encode(np.ones(BGV.slots, np.uint8))})
    assert np.array_equal(e.decrypt(moved)[0], np.roll(rows, -int(steps) % 512, axis=1).ravel())


@seeded
@given(makers, integers(), integers(), integers(), integers(0, 5))
def test_integer_values_weights_and_exponents(make, value, weight, constant, exponent):
    e = evaluator(make, BGV)
    x = e.encrypt(np.array([value]))
    found = e.decrypt(e.linear_combination((x,), np.array([weight]), constant))[0, 0]
    assert found == (int(value) * int(weight) + int(constant)) % P
    assert e.decrypt(power(e, x, exponent))[0, 0] == pow(int(value), int(exponent), P)


@seeded
@given(makers, reals, reals, reals, integers())
def test_real_values_and_weights(make, value, weight, constant, conjugations):
    e = evaluator(make, CKKS)
    x = e.frobenius(e.add_plain(e.encrypt([value]), e.encode([1j])), conjugations)
    wanted = complex(float(value), (-1) ** (int(conjugations) % 2)) * float(weight)
    found = e.decrypt(e.linear_combination([x], [weight], constant))[0, 0]
    assert abs(found - wanted - float(constant)) < 1e-7


@seeded
@given(st.lists(integers(), min_size=2, max_size=2), integers(-100, 100))
def test_wide_integers(values, weight):
    primes = [12289, 40961, P, 114689, 147457, 163841]
    filters = Filters(np.array([[0, 1]], np.uint8), np.array([[[weight, weight]]]))
    twins = [CleartextEvaluator(small_ring(p)) for p in primes]
    found = run_wide(twins, lambda e, x: e.convolve(x, filters), [[value] for value in values])
    assert found[0, 0] == int(weight) * sum(map(int, values))
    residues = np.array([[int(values[0]) % p] for p in primes], np.uint32)
    assert recombine(residues, np.array(primes, np.int32)).tolist() == [int(values[0])]


@cache
def small_ring(p):
    return ring(p=p, levels=1)


@settings(seeded, max_examples=15)
@given(st.lists(st.tuples(integers(0), integers(0)), min_size=1, max_size=2))
def test_a_comparison_of_short_rows(pairs):
    e = evaluator(CleartextEvaluator, parameters := load_parameters("toy-compare"))
    a, b = (e.encrypt(to_slots(parameters, list(side))) for side in zip(*pairs, strict=True))
    less = e.decrypt(Comparator(e).less_than(a, b))[0, first_slots(parameters), 0]
    assert less[: len(pairs)].tolist() == [int(x) < int(y) for x, y in pairs]
    assert not less[len(pairs) :].any()


@seeded
@given(integers(1, 127), integers(-(2**63) + 1, 2**63 - 1), integers(1, 4))
def test_the_sign_of_a_sum(largest, value, kept):
    e, precision = evaluator(CleartextEvaluator, ring(p=P, log_q=480)), Precision(largest, kept)
    digits = e.encrypt(precision.digits(np.array([value])))
    found = e.decrypt(is_positive(e, digits, kept, np.uint8(8)))[0, 0]
    assert found == (int(value) > int(largest) * (17 ** (4 - int(kept)) - 1) // (17**4 - 1))


@seeded
@given(integers(1, 20), integers(1, 20), integers(0, 100))
def test_a_shift_and_a_fold(count, stride, steps):
    m = SlotManager(e := evaluator(CleartextEvaluator, BGV))
    x = m.track(e.encrypt(message(BGV)), np.ones(BGV.slots, np.uint8))
    sums = m.fold(m.shift(x, steps), count, stride)
    wanted = message(BGV)[int(steps) :: int(stride)][: int(count)].sum()
    assert (e.decrypt(sums.ciphertext)[0, 0], sums.kinds[0, 0]) == (wanted, LIVE)


@pytest.mark.filterwarnings("ignore::cipherbench.InsecureParameters")
@pytest.mark.parametrize("kind", [np.uint8, np.int64])
def test_a_set_and_an_evaluator(kind):
    keys = {"scheme": "ckks", "log_n": 10, "prime_bits": [50, 40, 40], "bases": [[0], [0, 1, 2]]}
    typed = keys | {"log_n": kind(10), "prime_bits": np.array([50, 40, 40], kind)}
    typed["bases"] = [[kind(0)], np.arange(3, dtype=kind)]
    ours = cipherbench.evaluator(typed, threads=kind(2), key_seed=kind(7))
    theirs = cipherbench.evaluator(keys, threads=1, key_seed=7)
    assert np.array_equal(*(e.download(e.encrypt([1]).data) for e in (ours, theirs)))


def test_a_deep_circuit():
    promises = {"slots": np.uint8(8), "real": np.True_, "bound": np.float16(2)}
    deep = Deep(CleartextEvaluator(ring(levels=16)), levels=np.uint8(2), **promises)
    x = deep.reserve(deep.encrypt(np.float32([0.5, -0.25]), np.uint8(0)), np.uint8(2))
    x = deep.polynomial(deep.rotate(x, np.uint8(1)), np.float32([0, 0, 1]))
    x = deep.transform(x, deep.matrix({np.uint8(255): np.float16([0.5])}))
    assert np.allclose(deep.decrypt(x)[0, :3], [-0.25, -0.4375, -0.5], atol=1e-4)


@seeded
@given(integers(0, 2**63), integers(1, 2))
def test_a_domain(address, threads):
    key, data, address = bytes(range(32)), bytes(range(16)), address // 16 * 16
    domain = Domain(np.frombuffer(key, np.uint32), "xts", np.uint8(128), threads=threads)
    assert domain.encrypt(data, address).tobytes() == textbook(key, "xts", 128, int(address), data)
