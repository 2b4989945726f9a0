"""Every operation refuses what another evaluator or another parameter set has made."""

import inspect

import numpy as np
import pytest
from backends import reference, ring

from cipherbench import (
    BadInput,
    CleartextEvaluator,
    Deep,
    Evaluator,
    Filters,
    TracingEvaluator,
    load_parameters,
)
from cipherbench.circuits import ordering
from cipherbench.circuits.comparison import Comparator
from cipherbench.circuits.layers import Dense
from cipherbench.circuits.managed_comparison import ManagedComparator
from cipherbench.circuits.non_blocking import NonBlocking
from cipherbench.circuits.precision import is_positive
from cipherbench.circuits.slots import SlotManager

BGV, CKKS, OTHER = ring(p=12289, levels=3), ring(levels=15), ring(p=40961, levels=3)
MAKERS = [reference, CleartextEvaluator, TracingEvaluator]
ONE = Filters(np.zeros((1, 1), int), np.ones((1, 1, 1), int))

# Each takes an evaluator, a ciphertext of its own, and a stranger to put in one place.
SHARED = {
    "check": lambda e, x, y: e.check(y),
    "decrypt": lambda e, x, y: e.decrypt(y),
    "stack": lambda e, x, y: e.stack([x, y]),
    "stack alone": lambda e, x, y: e.stack([y]),
    "split": lambda e, x, y: e.split(y, 1),
    "add": lambda e, x, y: e.add(x, y),
    "add both": lambda e, x, y: e.add(y, y),
    "subtract": lambda e, x, y: e.subtract(y, x),
    "add_plain": lambda e, x, y: e.add_plain(y, e.encode([1])),
    "multiply_plain": lambda e, x, y: e.multiply_plain(y, e.encode([1])),
    "multiply": lambda e, x, y: e.multiply(x, y),
    "rotate": lambda e, x, y: e.rotate(y, 0),
    "shift": lambda e, x, y: e.shift(y, 1),
    "settle": lambda e, x, y: e.settle(y),
    "align": lambda e, x, y: e.align([x, y]),
    "frobenius": lambda e, x, y: e.frobenius(y),
    "linear_combination": lambda e, x, y: e.linear_combination([x, y], [1, 0]),
    "sum_of_products": lambda e, x, y: e.sum_of_products([x, x], [x, y]),
    "linear_transform": lambda e, x, y: e.linear_transform(y, {0: e.encode([1])}),
    "frobenius_transform": lambda e, x, y: e.frobenius_transform(y, [e.encode([1])]),
    "reencode": lambda e, x, y: e.reencode(y, e, lambda slots: slots),
    "adopt": lambda e, x, y: e.adopt(y, e),
}
LEVELLED = {
    "rescale": lambda e, x, y: e.rescale(y),
    "switch_key": lambda e, x, y: e.switch_key(y, 1),
    "raise_modulus": lambda e, x, y: e.raise_modulus(y),
    "divide_by_p": lambda e, x, y: e.divide_by_p(y),
    "convolve": lambda e, x, y: e.convolve(y, ONE),
    "assume": lambda e, x, y: e.assume(y, 1),
    "lower": lambda e, x, y: e.lower(y, 0),
    "drop": lambda e, x, y: e.drop(y),
    "times_i": lambda e, x, y: e.times_i(y),
    "multiply_add": lambda e, x, y: e.multiply_add([(x, x)], [(y, 1)]),
    "rotations": lambda e, x, y: e.rotations(y, [1]),
    "sum_of_rotations": lambda e, x, y: e.sum_of_rotations(y, [0, 1]),
    "dot_plain": lambda e, x, y: e.dot_plain([y], [e.encode([1])]),
    "matrix_product": lambda e, x, y: e.matrix_product(y, {0: e.encode([1])}, [0]),
    "raise_sparsely": lambda e, x, y: e.raise_sparsely(y, 32),
    "raise_to_product": lambda e, x, y: e.raise_to_product(y, 32, {0: e.encode([1])}, 1),
}
WITH_PLAIN = [
    lambda e, x, plain: e.add_plain(x, plain),
    lambda e, x, plain: e.multiply_plain(x, plain),
    lambda e, x, plain: e.linear_transform(x, {1: plain}),
    lambda e, x, plain: e.frobenius_transform(x, [plain]),
]


def check_refusals(e, calls, others):
    x = e.encrypt([1])
    for call in calls:
        for other in others:
            with pytest.raises(BadInput, match="another evaluator's"):
                call(e, x, other.encrypt([1]))
        for thing in (None, 1, [1], x.data, e.encode([1])):
            with pytest.raises(BadInput, match="must be a Ciphertext"):
                call(e, x, thing)


def test_the_tables_have_every_method_that_takes_a_ciphertext():
    for kind in (Evaluator, CleartextEvaluator):
        methods = inspect.getmembers(kind, inspect.isfunction)
        taking = {name for name, f in methods if {"x", "xs", "a"} & {*f.__code__.co_varnames}}
        checks = {"check_pair", "check_with_plain", "weighted_terms", "encrypt"}
        assert {name for name in taking if name[0] != "_"} - checks <= {*SHARED, *LEVELLED}


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("parameters", [BGV, CKKS], ids=["bgv", "ckks"])
def test_every_operation_refuses_every_stranger(make, parameters):
    e = make(parameters)
    others = [*(each(parameters) for each in MAKERS), e.context(OTHER)]
    if e.fork() is not e:
        others.append(e.fork())
    check_refusals(e, (SHARED | LEVELLED).values(), others)


def test_helib_refuses_every_stranger(helib_evaluator):
    e = helib_evaluator(BGV)
    check_refusals(e, SHARED.values(), [helib_evaluator(BGV), e.context(OTHER), reference(BGV)])
    assert e.adopt(e.fork().encrypt([[1], [2]]), e.fork()).batch == 2
    for call in WITH_PLAIN:
        with pytest.raises(BadInput, match="not encoded for the parameter set"):
            call(e, e.encrypt([1]), e.context(OTHER).encode([1]))


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("call", WITH_PLAIN)
def test_a_plaintext_of_another_set_is_refused(make, call):
    x = (e := make(BGV)).encrypt([1])
    for other in (OTHER, CKKS):
        with pytest.raises(BadInput, match="not encoded for the parameter set"):
            call(e, x, make(other).encode([-1]))
    for thing in (None, [1], np.ones((1, BGV.slots), int), x):
        with pytest.raises(BadInput, match="must be a Plaintext"):
            call(e, x, thing)


def test_a_plaintext_serves_every_evaluator_of_its_set():
    plain = CleartextEvaluator(BGV).encode([-2])
    for e in (first := reference(BGV), first.fork(), reference(BGV, key_seed=2)):
        assert e.decrypt(e.multiply_plain(e.encrypt([3]), plain))[0, 0] == 12289 - 6


@pytest.mark.parametrize("make", MAKERS)
def test_only_a_fork_is_adopted_from_and_a_tracer_gives_no_values(make):
    e, other = make(BGV), make(BGV)
    for source in (other, e.context(OTHER)):
        with pytest.raises(BadInput, match="its fork"):
            e.adopt(source.encrypt([1]), source)
    tracer = TracingEvaluator(BGV)
    with pytest.raises(BadInput, match="no values"):
        tracer.reencode(tracer.encrypt([1]), reference(BGV), lambda slots: slots)
    with pytest.raises(BadInput, match="no values"):
        tracer.decrypt(tracer.encrypt([1]))


def test_deep_refuses_a_stranger_before_it_bootstraps_anything():
    deep, other = (Deep(CleartextEvaluator(CKKS), slots=8) for _ in range(2))
    x, y, plain = deep.encrypt([1], 0), other.encrypt([1], 0), reference(OTHER).encode([1])
    for call in [
        lambda: deep.add(x, y),
        lambda: deep.subtract(y, x),
        lambda: deep.multiply(x, y),
        lambda: deep.add_plain(x, plain),
        lambda: deep.multiply_plain(x, plain),
        lambda: deep.linear_combination([x, y], [1, 1]),
        lambda: deep.polynomial(y, [0, 1]),
        lambda: deep.rotate(y, 0),
        lambda: deep.reserve(y, 0),
        lambda: deep.transform(y, deep.matrix({0: [1]})),
        lambda: deep.transform(x, other.matrix({0: [1]})),
        lambda: deep.decrypt(y),
    ]:
        with pytest.raises(BadInput, match=r"another evaluator|not encoded for"):
            call()
    assert deep.bootstraps == 0


def test_circuits_refuse_a_stranger():
    layout = {"scheme": "bgv", "m": 96, "p": 97, "log_q": 200, "circuit": "univariate"}
    e, other = (reference(load_parameters(layout | {"d": 1, "l": 1})) for _ in range(2))
    m, helper = SlotManager(e), NonBlocking(e)
    x, y = e.encrypt([1]), other.encrypt([1])
    ours, theirs = m.track(x, [True]), SlotManager(other).track(y, [True])
    for call in [
        lambda: Comparator(e).less_than(x, y),
        lambda: Comparator(e).equal(y, x),
        lambda: is_positive(e, y, 1, 2),
        lambda: helper.submit(lambda z: z, y),
        lambda: helper.submit(lambda z: helper.evaluator.add(z, x), x).result(),
        lambda: NonBlocking(e, overlap=False).submit(lambda z: y, x),
        lambda: m.track(y, [True]),
        lambda: m.keep(theirs, [True]),
        lambda: m.clean(theirs),
        lambda: m.add(ours, theirs),
        lambda: m.fold(theirs, 1),
        lambda: m.packed(lambda z: [z], theirs),
        lambda: m.packed(lambda z: [theirs], ours),
        lambda: ManagedComparator(m).less_than(ours, theirs),
        lambda: ordering.sort(ManagedComparator(m), theirs),
        lambda: Dense(m, [[1]], [0])(theirs),
    ]:
        with pytest.raises(BadInput, match="another evaluator's"):
            call()


def test_a_circuit_takes_an_object_that_passes_its_calls_on_to_an_evaluator():
    e = reference(BGV)

    class Wrapper:
        def __getattr__(self, name):
            return getattr(e, name)

    m = SlotManager(Wrapper())
    assert e.decrypt(m.fold(m.track(e.encrypt([2, 3]), [True] * 2), 2).ciphertext)[0, 0] == 5
