"""`Deep` against its promises: at encryption, in the twin, and at decryption."""

from functools import cache

import numpy as np
import pytest
from backends import reference, shrunk
from hypothesis import given, settings
from hypothesis import strategies as st

from cipherbench import BadInput, CleartextEvaluator, Deep, Overflow, load_parameters

TOY = load_parameters("toy-boot")
BOTH = pytest.mark.parametrize("make", [reference, CleartextEvaluator])


@cache
def deep_on(make, real=True, bound=1):
    return Deep(make(TOY), slots=8, real=real, bound=bound)


def refreshed(deep, x):
    return deep.reserve(deep.evaluator.lower(x, 3), 1)


@BOTH
@pytest.mark.parametrize(
    ("real", "values", "words"),
    [
        (True, [1000], "size 1000: it must be within the bound, 1"),
        (True, [[0], [-1.0001]], "size 1.0001"),
        (False, [0.5 + 2j], "size 2"),
        (True, [0.5 + 1e-6j], "imaginary part of size 1e-06: it must be real"),
        (True, np.arange(16) / 16, "rows of 1 to 8 slots"),
    ],
)
def test_encryption_refuses_a_broken_promise(make, real, values, words):
    with pytest.raises(BadInput, match=words):
        deep_on(make, real).encrypt(values)


@BOTH
def test_values_at_the_bound_survive_bootstrapping(make):
    deep, values = deep_on(make, False, 1000), [1000 - 1000j, -1000, 0.1 * 3 / 0.3 * 1000]
    x = refreshed(deep, refreshed(deep, deep.encrypt(values)))
    assert np.allclose(deep.decrypt(x)[0, :3], values, atol=0.1)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda d, x: d.add(x, x), "size 1.8: it must be within the bound"),
        (lambda d, x: d.multiply_plain(x, d.encode([1j])), "it must be real"),
        (lambda d, x: d.multiply_plain(x, d.evaluator.encode([1])), "must repeat after 8 slots"),
    ],
)
def test_the_twin_raises_where_a_broken_promise_meets_a_bootstrapping(spoil, words):
    deep = deep_on(CleartextEvaluator)
    x, one = spoil(deep, deep.encrypt([0.9])), deep.encode([1])
    with pytest.raises(BadInput, match=words):
        for _ in range(deep.levels + 1):
            x = deep.multiply_plain(x, one)


def test_the_twin_raises_outside_a_polynomials_interval():
    deep = deep_on(CleartextEvaluator, bound=4)
    with pytest.raises(BadInput, match=r"a polynomial's operand has .* size 3"):
        deep.polynomial(deep.encrypt([3]), [0, 0, 1])


@pytest.mark.parametrize(
    "later",
    [
        lambda d, x: x,
        lambda d, x: d.rotate(d.add(x, x), 1),
        lambda d, x: d.multiply(x, x),
        lambda d, x: d.linear_combination([x], [0.01]),
        lambda d, x: d.polynomial(x, [0, 1, 0, 0.5]),
        lambda d, x: d.transform(x, d.matrix({1: [0.5]})),
        lambda d, x: d.evaluator.stack([d.encrypt([0]), x]),
        refreshed,
    ],
)
def test_decryption_refuses_what_follows_from_an_overflow(later):
    deep = deep_on(reference)
    x = later(deep, refreshed(deep, deep.linear_combination([deep.encrypt([1])], [1000])))
    e = deep.evaluator
    for decrypt in (deep.decrypt, e.decrypt, lambda y: e.reencode(y, e, np.real)):
        with pytest.raises(Overflow, match="the result has overflowed"):
            decrypt(x)


@BOTH
def test_decryption_refuses_a_value_that_has_outgrown_the_modulus(make):
    deep = Deep(make(shrunk("boot")), slots=8, real=True)
    x = deep.encrypt([0.9], 6)
    for _ in range(6):
        x = deep.linear_combination([x], [1e9])
    with pytest.raises(Overflow, match="the result has overflowed"):
        deep.decrypt(x)


STEPS = st.lists(st.tuples(st.booleans(), st.floats(-30, 30)), max_size=3)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from([reference, CleartextEvaluator]), st.floats(-1, 1), st.booleans(), STEPS)
def test_a_value_may_exceed_the_bound_between_bootstrappings(make, value, refresh, steps):
    deep = deep_on(make)
    x, most = deep.encrypt([value]), 1
    x = refreshed(deep, x) if refresh else x
    for square, weight in steps[: deep.levels]:
        x = deep.multiply(x, x) if square else deep.linear_combination([x], [weight], 2)
        value, most = (value**2, most**2) if square else (value * weight + 2, most * 30 + 2)
    assert abs(deep.decrypt(x)[0, 0] - value) < 1e-3 * most
