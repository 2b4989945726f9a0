"""Every argument of every entry point, given values that it cannot take."""

import re
from fractions import Fraction

import numpy as np
import pytest
from backends import reference, ring

import cipherbench
from cipherbench import (
    BadInput,
    CleartextEvaluator,
    Deep,
    EngineEvaluator,
    Filters,
    NoiseExhausted,
    Recipe,
    TracingEvaluator,
    load_parameters,
    recombine,
    run_wide,
)
from cipherbench.circuits import ordering
from cipherbench.circuits.comparison import Comparator, first_slots, to_slots
from cipherbench.circuits.layers import Convolution, Dense
from cipherbench.circuits.managed_comparison import ManagedComparator
from cipherbench.circuits.non_blocking import NonBlocking
from cipherbench.circuits.polynomials import power, times
from cipherbench.circuits.precision import Precision, ReducedRelu, fewest_digits, is_positive
from cipherbench.circuits.slots import SlotManager
from cipherbench.fhe.partitions import partitioned, sent
from cipherbench.lite.domain import Domain, Pages

pytestmark = pytest.mark.filterwarnings("error", "ignore::cipherbench.InsecureParameters")

BGV, CKKS = ring(p=12289, levels=3), ring(levels=15)
LAYOUT = {"scheme": "bgv", "m": 96, "p": 97, "log_q": 300, "circuit": "univariate", "d": 1, "l": 2}
COMPARED, KEY, BLOCK = load_parameters(LAYOUT), bytes(range(32)), bytes(16)
WINDOWS, WEIGHTS = np.zeros((1, 1), int), np.ones((1, 1, 1), int)

# What each kind of argument must refuse.
JUNK = ["2", b"2", object(), {2}, Ellipsis]
NON_FINITE = [np.nan, np.inf, -np.inf, np.float32("nan"), complex(np.nan, 0)]
VALUE = [*JUNK, *NON_FINITE, None, 1e300, -1e300, [1, [2]]]
REAL = [*VALUE, True, np.True_, 1j, [1]]
EXACT = [*REAL, 0.5, np.float16(1.5), Fraction(1, 2), 2.0**60]
INTEGER = [*EXACT, 1.0]
NATURAL = [*INTEGER, -1, np.int8(-1), -(10**400)]
POSITIVE = [*NATURAL, 0]
SMALL = [*NATURAL, 2**64, 10**400]
COUNT = [*SMALL, 0]
FLAG = [*VALUE, "no", 2, -1, 0.5, np.ones(2, bool)]
THING = [*JUNK, None, 1, 1.5, True, np.ones((2, 2)), [None]]
ROWS = [*VALUE, [], [[]], [[1, 2], [3]], np.ones((1,) * 4, int), np.ma.array([1], mask=True)]


OWN = object()
"""Stands for the one right value, where that is an object that the call must make itself."""


def optional(kind):
    return [value for value in kind if value is not None]


def without(kind, *types):
    return [value for value in kind if not isinstance(value, types)]


def own(value, right):
    return right if value is OWN else value


# Each row has what the argument refuses, a value that it takes, and the call.
SHARED = [
    (ROWS, [1], lambda e, x, v: e.encode(v)),
    (ROWS, [1], lambda e, x, v: e.encrypt(v)),
    (VALUE, 1, lambda e, x, v: e.encrypt([1, v])),
    (optional(SMALL), None, lambda e, x, v: e.encrypt([1], v)),
    (FLAG, True, lambda e, x, v: e.encrypt([1], public=v)),
    (COUNT, 1, lambda e, x, v: e.split(x, v)),
    (THING, OWN, lambda e, x, v: e.stack(own(v, (x, x)))),
    (THING, OWN, lambda e, x, v: e.align(own(v, (x, x)))),
    (FLAG, True, lambda e, x, v: e.multiply(x, x, rescale=v)),
    (FLAG, True, lambda e, x, v: e.sum_of_products([x], [x], settle=v)),
    (INTEGER, -1, lambda e, x, v: e.rotate(x, v)),
    (INTEGER, -1, lambda e, x, v: e.shift(x, v)),
    (SMALL, 0, lambda e, x, v: e.rotate(x, 1, v)),
    (SMALL, 0, lambda e, x, v: e.shift(x, 1, v)),
    (INTEGER, -1, lambda e, x, v: e.frobenius(x, v)),
    (THING, [2], lambda e, x, v: e.linear_combination([x], v)),
    (REAL, -2, lambda e, x, v: e.linear_combination([x], [v])),
    (without(REAL, complex), -2, lambda e, x, v: e.linear_combination([x], [1], v)),
    ([0.5, True, "1", None], 1, lambda e, x, v: e.linear_transform(x, {v: e.encode([1])})),
    (THING, OWN, lambda e, x, v: e.linear_transform(x, own(v, {1: e.encode([1])}))),
    (THING, OWN, lambda e, x, v: e.frobenius_transform(x, own(v, [e.encode([1])]))),
    (THING, BGV, lambda e, x, v: e.context(v)),
    (THING, OWN, lambda e, x, v: e.adopt(x, own(v, e))),
    (without(THING, str), "name", lambda e, x, v: e.step(v).__enter__()),
]
LEVELLED = [
    (NATURAL, 1, lambda e, x, v: e.switch_key(x, v)),
    (THING, OWN, lambda e, x, v: e.reencode(x, own(v, e), lambda slots: slots)),
    (THING, np.real, lambda e, x, v: e.reencode(x, e, v)),
]
INTEGRAL = [
    ([0.5, 1.0, 1j, 2**64, "1"], -1, lambda e, x, v: e.encrypt([v])),
    (EXACT, 10**30, lambda e, x, v: e.linear_combination([x], [v])),
    (EXACT, 3.0, lambda e, x, v: e.linear_combination([x], [1], v)),
]
APPROXIMATE = [
    ([10**400], 0.5, lambda e, x, v: e.linear_combination([x], [v])),
    ([complex(0, np.inf), 1e300j], 1j, lambda e, x, v: e.linear_combination([x], [1], v)),
    ([*REAL, -1], 1, lambda e, x, v: e.assume(x, v)),
    ([*optional(REAL), -1], 1, lambda e, x, v: e.assume(x, 1, v)),
    (SMALL, 1, lambda e, x, v: e.lower(x, v)),
    (REAL, 0.5, lambda e, x, v: e.multiply_add([], [(x, v)])),
    (REAL, 0.5, lambda e, x, v: e.multiply_add([(x, x)], [], v)),
    ([*optional(REAL), 0, -1], None, lambda e, x, v: e.multiply_add([], [(x, 1)], 0, v)),
    (THING, OWN, lambda e, x, v: e.multiply_add(own(v, [(x, x)]))),
    (INTEGER, 1, lambda e, x, v: e.rotations(x, [v])),
    (COUNT, 32, lambda e, x, v: e.raise_sparsely(e.lower(x, 0), v)),
    (optional(COUNT), 8, lambda e, x, v: Deep(e, slots=v)),
    (FLAG, True, lambda e, x, v: Deep(e, real=v)),
    ([*REAL, 0, -1, 1e-300], 0.5, lambda e, x, v: Deep(e, bound=v)),
    (optional(POSITIVE), 1, lambda e, x, v: Deep(e, levels=v)),
    ([*JUNK, *NON_FINITE, None, True, -1], 1e9, lambda e, x, v: Deep(e, key_bytes=v)),
]
DEEP = [
    (ROWS, [2], lambda d, x, v: d.encode(v)),
    (ROWS, [1], lambda d, x, v: d.encrypt(v)),
    (optional(SMALL), 0, lambda d, x, v: d.encrypt([1], v)),
    (NATURAL, 1, lambda d, x, v: d.reserve(x, v)),
    (INTEGER, -1, lambda d, x, v: d.rotate(x, v)),
    (REAL, 0.5, lambda d, x, v: d.linear_combination([x], [v])),
    (REAL, 0.5, lambda d, x, v: d.polynomial(x, [0, v])),
    (THING, (0, 1), lambda d, x, v: d.polynomial(x, v)),
    (THING, {0: [1]}, lambda d, x, v: d.matrix(v)),
    (VALUE, 1j, lambda d, x, v: d.matrix({0: [v]})),
    ([0.5, True, "1", None], -1, lambda d, x, v: d.matrix({v: [1]})),
    (THING, OWN, lambda d, x, v: d.transform(x, own(v, d.matrix({0: [1]})))),
]
CIRCUITS = [
    (THING, OWN, lambda m, x, v: Comparator(own(v, m.evaluator))),
    ([*optional(THING), BGV], COMPARED, lambda m, x, v: Comparator(m.evaluator, v)),
    (THING, OWN, lambda m, x, v: ManagedComparator(own(v, m))),
    (THING, OWN, lambda m, x, v: NonBlocking(own(v, m.evaluator))),
    (FLAG, False, lambda m, x, v: NonBlocking(m.evaluator, v)),
    (THING, lambda z: z, lambda m, x, v: NonBlocking(m.evaluator).submit(v, x.ciphertext)),
    (COUNT, 1, lambda m, x, v: is_positive(m.evaluator, x.ciphertext, v, 2)),
    (POSITIVE, 2, lambda m, x, v: is_positive(m.evaluator, x.ciphertext, 1, v)),
    (THING, Precision(9), lambda m, x, v: ReducedRelu(m, v)),
    (NATURAL, 0, lambda m, x, v: power(m.evaluator, x.ciphertext, v)),
    (EXACT, 2, lambda m, x, v: times(m.evaluator, x.ciphertext, v)),
    (THING, OWN, lambda m, x, v: SlotManager(own(v, m.evaluator))),
    (FLAG, False, lambda m, x, v: SlotManager(m.evaluator, v)),
    ([*VALUE, 2, -1, 0.5], 1, lambda m, x, v: m.track(x.ciphertext, [0, v])),
    ([*SMALL, 1], 2, lambda m, x, v: m.track(x.ciphertext, [True], v)),
    (THING, OWN, lambda m, x, v: m.add(x, own(v, x))),
    (THING, OWN, lambda m, x, v: m.stack(own(v, [x]))),
    (COUNT, 1, lambda m, x, v: m.split(x, v)),
    (INTEGER, 10**30, lambda m, x, v: m.shift(x, v)),
    (COUNT, 2, lambda m, x, v: m.fold(x, v)),
    (COUNT, 2, lambda m, x, v: m.fold(x, 2, v)),
    (SMALL, 0, lambda m, x, v: m.fold(x, 2, 1, v)),
    (COUNT, 1, lambda m, x, v: m.spread(x, v)),
    (THING, lambda z: [z], lambda m, x, v: m.packed(v, x)),
    (FLAG, True, lambda m, x, v: m.packed(lambda z: [z], x, whole=v)),
    ([*EXACT, 2**63], -3, lambda m, x, v: Dense(m, [[1, v]], [0])),
    (EXACT, -3, lambda m, x, v: Dense(m, [[1]], [v])),
    (EXACT, -3, lambda m, x, v: Convolution(m, [[v]], [0], 1)),
    (COUNT, 2, lambda m, x, v: Convolution(m, [[1]], [0], v)),
    (COUNT, 1, lambda m, x, v: ordering.lowest(ManagedComparator(m), x, v)),
    (NATURAL, 1, lambda m, x, v: ordering.minimum(ManagedComparator(m), x, v)),
]
FREE = [
    (THING, "toy", lambda v: cipherbench.evaluator(v)),
    (THING, "cpu", lambda v: cipherbench.evaluator(BGV, v)),
    ([*optional(THING), {1: 1}], {}, lambda v: cipherbench.evaluator(BGV, "cpu", v)),
    (VALUE, np.False_, lambda v: cipherbench.evaluator(BGV, "cpu", {"fuse": v})),
    (optional(COUNT), 1, lambda v: cipherbench.evaluator(BGV, threads=v)),
    (optional(INTEGER), -1, lambda v: cipherbench.evaluator(BGV, key_seed=v)),
    (optional(THING), Recipe(), lambda v: cipherbench.evaluator(BGV, recipe=v)),
    (without(optional(THING), str), None, lambda v: EngineEvaluator(BGV, v)),
    ([*optional(THING), {"fuse": 1}], None, lambda v: EngineEvaluator(BGV, None, v)),
    (THING, BGV, lambda v: CleartextEvaluator(v)),
    (optional(THING), Recipe(), lambda v: CleartextEvaluator(BGV, v)),
    (THING, BGV, lambda v: TracingEvaluator(v)),
    (THING, int, lambda v: TracingEvaluator(BGV).trace(v)),
    (THING, CleartextEvaluator(CKKS), lambda v: Deep(v)),
    (COUNT, 2, lambda v: partitioned(BGV, v, None)),
    (COUNT, 2, lambda v: sent({}, v, "values")),
    (THING, "copies", lambda v: sent({}, 2, v)),
    (FLAG, False, lambda v: Recipe(centred_digits=v)),
    (FLAG, True, lambda v: Recipe(klss=v)),
    (NATURAL, 2, lambda v: TracingEvaluator(BGV, Recipe(klss=True, alpha_tilde=v))),
    (without(NATURAL, int), 2, lambda v: load_parameters(LAYOUT | {"dnum": 1, "l": v})),
    (without(INTEGER, list), 40, lambda v: load_parameters(LAYOUT | {"prime_bits": v})),
    ([*THING, WINDOWS / 2, WINDOWS > 0], WINDOWS, lambda v: Filters(v, WEIGHTS)),
    ([*THING, WEIGHTS << 32], WEIGHTS.astype(np.uint8), lambda v: Filters(WINDOWS, v)),
    ([np.full((1, 1), 2**63, np.uint64)], WINDOWS, lambda v: Filters(WINDOWS, WEIGHTS, v)),
    (THING, Filters(WINDOWS, WEIGHTS), lambda v: (e := reference(BGV)).convolve(e.encrypt(1), v)),
    (EXACT, -1, lambda v: recombine([[1, v], [1, 1]], [3, 5])),
    (POSITIVE, 5, lambda v: recombine([[1], [1]], [3, v])),
    ([*without(THING, np.ndarray), [[1], [1, 2]]], [[1], [2]], lambda v: recombine(v, [3, 5])),
    (THING, OWN, lambda v: run_wide(own(v, [reference(BGV)]), lambda e, x: x, [1])),
    ([*THING, lambda e, x: 1], lambda e, x: x, lambda v: run_wide([reference(BGV)], v, [1])),
    (EXACT, 10**30, lambda v: run_wide([reference(BGV)], lambda e, x: x, [1, v])),
    ([*THING, BGV], COMPARED, lambda v: first_slots(v)),
    ([*THING, BGV], COMPARED, lambda v: to_slots(v, [[1]])),
    ([*EXACT, -5, 1.2, 49**2, 2**64], 49**2 - 1, lambda v: to_slots(COMPARED, [[0, v]])),
    (
        [*ROWS, np.ones(99, int), *np.array([[-5], [1.2]]), np.array([-5])],
        1,
        lambda v: to_slots(COMPARED, v),
    ),
    (POSITIVE, 2, lambda v: fewest_digits(lambda kept: False, v)),
    (COUNT, 9, lambda v: Precision(v)),
    ([*COUNT, 5], 4, lambda v: Precision(9, v)),
    ([*EXACT, 2**63], -9, lambda v: Precision(9).digits([0, v])),
    (optional(THING[:-2]), bytearray(KEY), lambda v: Domain(v)),
    (THING, "XTS", lambda v: Domain(KEY, v)),
    (COUNT, 16, lambda v: Domain(KEY, unit_bytes=v)),
    (optional(THING), Pages(0, [0]), lambda v: Domain(KEY, pages=v)),
    (THING, np.zeros(1, np.uint64), lambda v: Domain(KEY, pages=Pages(0, v))),
    (SMALL, 4096, lambda v: Domain(KEY, pages=Pages(0, [v]))),
    (SMALL, 4096, lambda v: Domain(KEY, pages=Pages(v, [0]))),
    (COUNT, 8192, lambda v: Domain(KEY, pages=Pages(0, [0], v))),
    (optional(THING), "portable", lambda v: Domain(KEY, instructions=v)),
    (COUNT, 2, lambda v: Domain(KEY, threads=v)),
    ([*THING[:-2], [0] * 16, np.zeros(2, object)], BLOCK, lambda v: Domain(KEY).encrypt(v, 0)),
    (SMALL, 16, lambda v: Domain(KEY).decrypt(BLOCK, v)),
    ([*optional(THING), np.zeros(2, object)], None, lambda v: Domain(KEY).encrypt(BLOCK, 0, v)),
    (THING, OWN, lambda v: Domain(KEY).reencrypt(BLOCK, 0, own(v, Domain()), 0)),
    (SMALL, 16, lambda v: Domain(KEY).reencrypt(BLOCK, 0, Domain(), v)),
]


def check_rows(rows, *operands):
    """Lists every refusal that is missing or of the wrong type, by the line of its row."""
    faults = []
    for refused, taken, call in rows:
        call(*operands, taken)
        for number, value in enumerate(refused):
            try:
                outcome = type(call(*operands, value))
            except BadInput:
                continue
            except Exception as error:
                outcome = error
            faults.append(f"line {call.__code__.co_firstlineno}, value {number}: {outcome!r}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("make", [reference, CleartextEvaluator, TracingEvaluator])
@pytest.mark.parametrize("scheme", ["bgv", "ckks"])
def test_an_evaluators_methods(make, scheme):
    e, rows = (make(BGV), INTEGRAL) if scheme == "bgv" else (make(CKKS), APPROXIMATE)
    check_rows([*SHARED, *LEVELLED, *rows], e, e.encrypt([1]))


def test_helibs_methods(helib_evaluator):
    e = helib_evaluator(BGV)
    check_rows([*SHARED, *INTEGRAL], e, e.encrypt([1]))


def test_deeps_methods():
    deep = Deep(reference(CKKS), slots=8)
    check_rows(DEEP, deep, deep.encrypt([1]))


def test_circuits():
    manager = SlotManager(e := CleartextEvaluator(COMPARED))
    check_rows(CIRCUITS, manager, manager.track(e.encrypt([1]), [True] * 2))


def test_functions_and_constructors():
    check_rows(FREE)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e, x: e.rotate(x, np.float32(1.5)), "steps = 1.5: must be an integer"),
        (lambda e, x: e.encrypt([1], -1), "level = -1: must be from 0 to 15"),
        (lambda e, x: e.encrypt([1e300]), "a value = 1e+300: custom holds only numbers below"),
        (lambda e, x: e.linear_combination([x], [np.nan]), "weight = nan: must be finite"),
        (lambda e, x: e.stack(x), "xs: must be a list of ciphertexts, and not one alone"),
        (lambda e, x: to_slots(COMPARED, [-5]), "integers = -5: must be from 0 to 2400"),
    ],
)
def test_a_refusal_names_the_field_the_value_and_the_rule(call, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        call(e := CleartextEvaluator(CKKS), e.encrypt([1]))


def test_a_value_that_its_level_cannot_hold_is_bad_input_and_exhausts_the_noise():
    for kind in (BadInput, NoiseExhausted):
        with pytest.raises(kind, match="overflow the modulus of level 0, which holds 16"):
            reference(CKKS).encrypt([100], 0)


def test_a_result_beyond_a_double_is_refused():
    e = reference(ring(levels=30))
    x = e.encrypt([1e150])
    with np.errstate(all="ignore"), pytest.raises(BadInput, match="range of a double"):
        e.decrypt(e.multiply(x, x))
