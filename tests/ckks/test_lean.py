"""The shortcuts of `bootstrapping: lean`, each against NumPy, and on every backend against cpu."""

from functools import partial

import numpy as np
import pytest
from backends import (
    COMPRESSED,
    CPU,
    CUDA,
    NEO,
    OFFLOADED,
    PRINTED_TENSORFHE,
    TENSORFHE,
    backend,
    on_gpu_and_emulated,
    reference,
    ring,
    shrunk,
)

from cipherbench import BadInput, CleartextEvaluator, Recipe, TracingEvaluator, load_parameters
from cipherbench.circuits.ckks import cosine
from cipherbench.circuits.ckks.bootstrap import Bootstrap
from cipherbench.circuits.ckks.refresh_plan import SPARSE_WEIGHT, RefreshPlan
from cipherbench.circuits.ckks.rotations import Fold, Rotations, doubling

SMALL = {"prime_bits": [48, 40, 40, 40, 40, 40], "dnum": 2}
BACKENDS = [
    *CPU[1:],
    *CUDA,
    *on_gpu_and_emulated("tuned", pack=False),
    *on_gpu_and_emulated("tuned", arithmetic="integer"),
    *COMPRESSED,
    *TENSORFHE,
    *PRINTED_TENSORFHE,
    *NEO,
    *OFFLOADED,
    backend("cpu", klss=True),
]


def uniform(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (*shape, 2)).view(complex)[..., 0]


def trimmed_product(e, level, giants, period, trim=True):
    """Give a doubly hoisted matrix's result, and what NumPy makes of it."""
    slots, babies = e.parameters.slots, [0, 1, 2, 7]
    x = uniform(2, slots)
    rows = np.tile(uniform(len(babies), len(giants), period, seed=1), slots // period)
    diagonals = dict(zip(babies, map(e.encode, rows), strict=True))
    wanted = sum(
        np.roll(rows[i, j] * np.roll(x, -baby, axis=1), -giant, axis=1)
        for i, baby in enumerate(babies)
        for j, giant in enumerate(giants)
    )
    return e.matrix_product(e.encrypt(x, level), diagonals, giants, trim=trim), wanted


def raised_product(e, level):
    rows = uniform(10, e.parameters.slots, seed=1) / 1000
    x = e.encrypt(uniform(2, e.parameters.slots), 0)
    return e.raise_to_product(x, SPARSE_WEIGHT, dict(enumerate(map(e.encode, rows))), level)


@pytest.mark.parametrize("level", [1, 2, 5])
@pytest.mark.parametrize("giants", [[0], [0, 8], [8, 16]])
def test_a_trimmed_matrix_is_right_within_its_bound(level, giants):
    e = reference(ring(**SMALL | {"prime_bits": [50, *[40] * 7]}))
    result, wanted = trimmed_product(e, level, giants, 512)
    assert abs(e.decrypt(result) - wanted).max() < result.state.noise / result.state.scale < 1e-5


def test_trimming_takes_as_many_special_primes_as_the_largest_digit_has(boot):
    e = TracingEvaluator(boot)
    assert list(map(len, e.noise.trimmed_primes[:12])) == [*range(1, 11), 10, 10]
    x, diagonals = e.encrypt(np.ones((2, 1)), 2), {1: e.encode(np.ones((2, 1)))}
    whole, trimmed = (
        e.trace(lambda t=trim: e.matrix_product(x, diagonals, [0, 8], trim=t)).counts["transforms"]
        for trim in (False, True)
    )
    # For each of two ciphertexts: two raises of digits, a mask's division and the result's.
    assert whole - trimmed == 2 * (2 + 1 + 2) * (10 - 3)


@pytest.mark.parametrize("make", BACKENDS)
def test_every_backend_gives_the_bits_of_cpu(make):
    def bits(make):
        e = make(ring(**SMALL))
        shapes = ([0], 512), ([0, 8], 16), ([8, 16, 24, 32, 40], 256), ([0, 8, 16], 1)
        results = [trimmed_product(e, 1, *shape)[0] for shape in shapes]
        results.append(e.sum_of_rotations(results[0], [0, 1, 5]))
        return [e.download(x.data) for x in (*results, raised_product(e, 3))]

    assert all(map(np.array_equal, bits(make), bits(reference)))


@pytest.mark.parametrize(("keys", "raises"), [(1000, 3), (11, 7)], ids=["hoisted", "too few keys"])
@pytest.mark.parametrize("level", [1, 12])
def test_a_lean_fold_sums_the_same_slots_with_fewer_raised_digits(boot, level, keys, raises):
    def fold(e):
        x = e.encrypt(values, level)
        return partial(Fold(Rotations(e, keys * boot.key_bytes), doubling(4, 512)), x)

    values, e, tracer = uniform(512), reference(boot), TracingEvaluator(boot)
    result, wanted = fold(e)(), np.tile(values.reshape(-1, 4).sum(axis=0), 128)
    assert result.level == level
    assert abs(e.decrypt(result) - wanted).max() < result.state.noise / result.state.scale < 1e-4
    nodes = tracer.trace(fold(tracer)).graph
    assert sum((n.stage, n.operation) == ("mod_up", "inverse") for n in nodes) == raises


@pytest.mark.parametrize("period", [1, 2, 64, 512])
def test_a_plaintexts_spacing_is_the_longest_run_of_equal_values(period):
    e = reference(ring(**SMALL))
    rows = np.stack([np.ones(512), np.tile(uniform(period), 512 // period)])
    plain = e.engine.encode_slots(rows, 2.0**40, [0, 1])
    assert plain.spacing == plain.range(1, 1).on([1]).spacing == 512 // period
    runs = e.download(plain).reshape(-1, plain.spacing)
    assert (runs == runs[:, :1]).all()
    assert (runs[-1] != runs[-2]).all()
    assert e.engine.add(plain, plain).spacing == 1


@pytest.mark.parametrize("name", ["boot", "cheddar-40"])
def test_a_merged_raise_multiplies_the_message_and_whole_multiples_of_q(name):
    """The matrix is a rotation times a constant, so it can be undone in the clear."""
    p, values = shrunk(name), uniform(2, 512)
    e, order = reference(p), np.array([pow(5, j, p.order) for j in range(p.slots)])
    diagonals = {0: e.encode(np.full(512, 0.5)), 3: e.encode(np.full(512, 0.25j))}
    result = e.raise_to_product(e.encrypt(values, 0), SPARSE_WEIGHT, diagonals, 9)
    assert (result.level, result.state.scale) == (9, e.scheme.scale_at(9))

    response = 0.5 + 0.25j * np.exp(2j * np.pi * 3 * np.arange(512) / 512)
    raised = np.fft.ifft(np.fft.fft(e.decrypt(result)) / response)
    powers = np.exp(-2j * np.pi * (np.outer(order, np.arange(p.degree)) % p.order) / p.order)
    wraps = ((raised - values) @ powers).real / p.slots * e.scheme.scale_at(0) / p.moduli[0]
    assert abs(wraps - wraps.round()).max() < 1e-7
    assert wraps.var() == pytest.approx((SPARSE_WEIGHT + 1) / 12, rel=0.1)


@pytest.mark.parametrize(
    ("keys", "rows", "level", "words"),
    [
        ({}, 2, 0, "diagonals of 2 rows: give one row"),
        ({}, 1, 1, "starts at level 0"),
        ({"dnum": 6}, 1, 0, "takes 2 special primes, and it has 1"),
    ],
)
def test_a_merged_raise_refuses_what_it_cannot_do(keys, rows, level, words):
    e = reference(ring(**SMALL | keys))
    with pytest.raises(BadInput, match=words):
        e.raise_to_product(e.encrypt([1], level), 32, {0: e.encode(np.ones((rows, 1)))}, 3)


@pytest.mark.parametrize("circuit", [cosine.Series(), cosine.Product()], ids=["series", "product"])
@pytest.mark.parametrize("amplitude", [0.01, 3.3, 40])
def test_each_cosine_is_within_its_truncation_and_spends_five_levels(boot, circuit, amplitude):
    e, x = CleartextEvaluator(boot), np.linspace(-1, 1, boot.slots)
    result = circuit(e, e.encrypt(circuit.input_factor(amplitude) * x, 24), amplitude)
    assert result.level == 24 - cosine.DEPTH
    error = abs(e.decrypt(result)[0] / amplitude - np.cos(cosine.FREQUENCY * x)).max()
    assert error < 1.1 * circuit.truncation < 3e-11


def test_the_product_takes_two_key_switches_fewer_than_the_series(boot):
    def key_switches(circuit):
        e = TracingEvaluator(boot)
        x = e.encrypt([0.5], 24)
        return e.trace(lambda: circuit(e, x, 1)).counts["key_switches"]

    assert (key_switches(cosine.Series()), key_switches(cosine.Product())) == (8, 6)


@pytest.mark.parametrize("weight", [3, -7.5, 300])
def test_a_weight_beyond_the_engines_words_is_exact(weight):
    e = reference(ring(levels=2, prime_bits=60))
    x = e.encrypt([0.01])
    result = e.multiply_add([(x, x)], [(x, weight), (x, 0.5)])
    assert e.decrypt(result)[0, 0] == pytest.approx(0.01 * (0.01 + weight + 0.5), abs=1e-11)
    integer = round(weight * 2**60) + 1
    combined = e._combine([x.data], [integer], ())
    assert np.array_equal(e.download(combined), e.download(e._scale(x.data, integer)))


@pytest.mark.parametrize("slots", [8, 32, 64, 512])
@pytest.mark.parametrize("keys", [10, 1000], ids=["too few keys to merge", "merged"])
def test_any_set_may_be_lean_within_its_key_budget(slots, keys):
    p = load_parameters("toy-boot[bootstrapping=lean]")
    e, values = reference(p), np.tile(uniform(1, slots), p.slots // slots)
    result = Bootstrap(Rotations(e, keys * p.key_bytes), slots)(e.encrypt(values, 3))
    assert abs(e.decrypt(result) - values).max() < 2**0.5 * RefreshPlan(p).error()
    assert e.key_bytes <= (keys + 0.1) * p.key_bytes  # The key to the sparse secret is tiny.
    assert (sum(name[0] == "sparse" for name in e._keys) > 2) == (keys == 1000)


def test_the_form_is_part_of_a_set_and_takes_ckks():
    names = "toy-boot", "toy-boot[bootstrapping=textbook]", "toy-boot[bootstrapping=Lean]"
    plain, textbook, lean = (load_parameters(name).digest for name in names)
    assert plain == textbook != lean
    with pytest.raises(BadInput, match="bootstrapping = lean: takes CKKS"):
        ring(p=12289, levels=2, bootstrapping="lean")


def test_klss_changes_no_bit_of_a_shortcut():
    def bits(recipe):
        e = reference(ring(**SMALL, alpha_tilde=2), recipe=recipe)
        x = e.sum_of_rotations(trimmed_product(e, 1, [0, 8, 16], 512)[0], [0, 1, 2, 3])
        return [e.download(y.data) for y in (x, raised_product(e, 3))]

    assert all(map(np.array_equal, bits(Recipe(klss=True, early_diagonals=True)), bits(None)))
