"""Encoding, polynomials, matrices and key budgets, and the layer that manages them."""

import numpy as np
import pytest
from backends import reference, ring, shrunk
from numpy.polynomial.chebyshev import chebval

from cipherbench import (
    BadInput,
    CleartextEvaluator,
    Deep,
    NoiseExhausted,
    TracingEvaluator,
    load_parameters,
)
from cipherbench.circuits.ckks import chebyshev
from cipherbench.circuits.ckks.bootstrap import Bootstrap
from cipherbench.circuits.ckks.matrix import from_diagonals
from cipherbench.circuits.ckks.rotations import Rotations

SMALL = ring(levels=9, prime_bits=45)


def uniform(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape)


@pytest.mark.parametrize("bits", [30, 70, 130])
def test_encoding_rounds_the_inverse_of_the_embedding(bits):
    e, values = reference(SMALL), uniform(1, SMALL.degree).view(complex)
    plain = e.engine.encode_slots(values, 2.0**bits, SMALL.bases[-1])
    phase, secret = np.empty((1, SMALL.degree)), e.secret_key()
    zero = e.engine.scale(plain, [0] * len(plain.basis))
    e.engine.decrypt(phase, np.empty((0, 0), np.uint64), e.engine.stack([plain, zero]), secret)
    powers = np.outer(e.scheme.exponents, np.arange(SMALL.degree)) % SMALL.order
    wanted = (values @ np.exp(-2j * np.pi * powers / SMALL.order)).real / SMALL.slots * 2.0**bits
    assert abs(phase - wanted).max() <= 0.5 + 2.0 ** (bits - 48)


@pytest.mark.parametrize("degree", [1, 2, 3, 4, 7, 8, 12, 15, 30, 63, 255])
@pytest.mark.parametrize("parity", [None, "same"])
def test_a_polynomial_takes_the_least_depth_and_ends_at_its_levels_scale(degree, parity):
    e, x, c = reference(SMALL), uniform(2, SMALL.slots), uniform(degree + 1, seed=degree)
    if parity:
        c[(degree + 1) % 2 :: 2] = 0
    result = chebyshev.evaluate(e, e.encrypt(x), [*c, 0])
    assert result.level == SMALL.top - degree.bit_length()
    assert result.state.scale == pytest.approx(e.scheme.scale_at(result.level), rel=1e-13)
    error = abs(e.decrypt(result) - chebval(x, c)).max()
    assert error < min(result.state.noise / result.state.scale, 1e-8 * degree**2)


def test_products_of_one_sum_share_a_key_switch():
    e = TracingEvaluator(SMALL)
    x = e.encrypt([0])
    assert e.trace(lambda: chebyshev.evaluate(e, x, uniform(16))).counts["key_switches"] == 7


@pytest.mark.parametrize("make", [reference, CleartextEvaluator])
@pytest.mark.parametrize("hoist_twice", [False, True])
@pytest.mark.parametrize("keys", [4, 6, 100])
def test_a_matrix_is_right_under_any_key_budget(make, hoist_twice, keys):
    e, x = make(SMALL), uniform(2, SMALL.slots)
    diagonals = {k: uniform(64, seed=k + 50) for k in (*range(-6, 7), 40, 256)}
    matrix = from_diagonals(
        Rotations(e, keys * SMALL.key_bytes), diagonals, hoist_twice=hoist_twice
    )
    result = matrix(e.encrypt(x, 2))
    wanted = sum(np.resize(d, SMALL.slots) * np.roll(x, -k, axis=1) for k, d in diagonals.items())
    assert result.level == 1
    assert np.allclose(e.decrypt(result), wanted, atol=1e-6)
    if make is reference:
        assert len(e.galois_elements) <= keys - 3


def test_a_smaller_budget_costs_more_key_switches_and_is_kept():
    boot = load_parameters("boot[log_n=10 bootstrapping=textbook]")

    def costs(keys):
        e = TracingEvaluator(boot)
        bootstrap, x = Bootstrap(Rotations(e, keys * boot.key_bytes)), e.encrypt([0], 3)
        switches = e.trace(lambda: bootstrap(x)).counts["key_switches"]
        assert e.key_bytes <= (keys + 0.02) * boot.key_bytes  # The sparse secret's is small.
        return switches

    least, some, fewest = costs(100), costs(12), costs(6)
    assert least <= some < 1.5 * least
    assert some < fewest


def test_steps_that_were_not_declared_take_what_is_left():
    e, x = reference(SMALL), uniform(SMALL.slots)
    rotations, encrypted = Rotations(e, 6 * SMALL.key_bytes), e.encrypt(x, 1)
    for step in (16, -100, 37, 512 + 5, 0):
        assert np.allclose(
            e.decrypt(rotations.rotate(encrypted, step)), np.roll(x, -step), atol=1e-6
        )
    assert len(e.galois_elements) == 3


@pytest.mark.parametrize("name", ["boot", "gme"])
def test_a_users_circuit_runs_past_the_last_level(name):
    deep = Deep(reference(shrunk(name)), slots=16, real=True)
    x, weights = uniform(2, 16), uniform(16, seed=1)
    encrypted, plain = deep.encrypt(x), deep.encode(weights)
    matrix = deep.matrix({0: [0.5], 3: weights / 2})
    for _ in range(6):
        y = deep.polynomial(deep.transform(encrypted, matrix), [0, 0.5, 0, -0.5])
        square = deep.multiply_plain(deep.multiply(y, y), plain)
        encrypted = deep.linear_combination([deep.rotate(y, 1), square], [0.6, 0.1], 0.3)
        y = chebval(x / 2 + weights / 2 * np.roll(x, -3, axis=1), [0, 0.5, 0, -0.5])
        x = 0.6 * np.roll(y, -1, axis=1) + 0.1 * weights * y * y + 0.3
    assert 2 <= deep.bootstraps <= 6
    assert np.allclose(deep.evaluator.decrypt(encrypted)[:, :16], x, atol=1e-5)


def test_an_operand_is_bootstrapped_only_when_it_must_be_and_once(boot):
    deep = Deep(CleartextEvaluator(boot), slots=8, levels=4)
    x, counts = deep.encrypt([1]), []
    for _ in range(9):
        x = deep.multiply(x, x)
        counts.append(deep.bootstraps)
    assert counts == [0] * 4 + [1] * 4 + [2]
    with pytest.raises(NoiseExhausted, match="one step takes 5 levels, and bootstrapping leaves 4"):
        deep.polynomial(x, [1] * 17)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda deep: Deep(CleartextEvaluator(ring(p=12289, levels=20))), "take a CKKS set"),
        (lambda deep: Deep(deep.evaluator, key_bytes=1000), "the fewest take"),
        (lambda deep: Deep(deep.evaluator, levels=0), "levels = 0"),
        (lambda deep: deep.encrypt(np.zeros(9)), "rows of 1 to 8 slots"),
        (lambda deep: deep.matrix({0: [1, 2, 3]}), "its length must divide 512"),
        (lambda deep: deep.matrix({0: [1], 512: [1]}), "distinct modulo 512"),
        (lambda deep: deep.polynomial(deep.encrypt([0]), [1, 0]), "degree = 0"),
    ],
)
def test_bad_arguments_are_named(boot, call, words):
    with pytest.raises(BadInput, match=words):
        call(Deep(CleartextEvaluator(boot), slots=8))
