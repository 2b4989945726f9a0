"""Diagonals that are multiplied before Recover Limbs give the hybrid method's bits."""

import math

import numpy as np
import pytest
from backends import backend, on_gpu_and_emulated, reference, ring

from cipherbench import Recipe, TracingEvaluator, load_parameters
from cipherbench.parameters.klss import decompose

EARLY = Recipe(klss=True, early_diagonals=True)
SIZES = {"levels": 3, "prime_bits": 36, "dnum": 2, "alpha_tilde": 2}
ON_CPU = backend("cpu")


def product(e, babies, giants, largest=1, batch=2):
    """Prepare a doubly hoisted matrix, whose last diagonal has slots of up to `largest`."""
    generator, slots = np.random.default_rng(0), e.parameters.slots
    x = e.encrypt(generator.uniform(-1, 1, (batch, slots)) / largest)
    rows = generator.uniform(-1, 1, (len(babies), len(giants), slots))
    rows[-1] *= largest
    diagonals = {steps: e.encode(values) for steps, values in zip(babies, rows, strict=True)}
    return lambda: e.matrix_product(x, diagonals, giants)


def bits(make, recipe, *shape):
    e = make(ring(**SIZES), recipe=recipe)
    return e.download(product(e, *shape)().data)


def recoveries(recipe, *shape):
    """Count how often one ciphertext's limbs are recovered, in units of one key switch."""
    e = TracingEvaluator(ring(**SIZES), recipe)
    x = e.encrypt([1])

    def limbs(run):
        nodes = e.trace(run).graph
        return sum(n.limbs for n in nodes if (n.stage, n.operation) == ("recover_limbs", "inverse"))

    return limbs(product(e, *shape, batch=1)) / limbs(lambda: e.switch_key(x, 1))


@pytest.mark.parametrize(
    ("babies", "giants", "largest", "early", "late"),
    [
        (range(16), [0, 16, 32, 48], 1, 4 + 1, 15 + 3),
        (range(1, 4), [5, 9], 1, 2 + 1, 3 + 2),
        (range(2), [0, 2], 1, 1 + 1, 1 + 1),  # Neither sum would save a recovery.
        (range(33), [0], 1, 1, 32),
        (range(34), [0], 1, 33, 33),  # T has no room for so many terms,
        (range(4), [0, 4, 8], 2**50, 3 + 2, 3 + 2),  # or for so large a diagonal.
    ],
)
def test_each_row_is_recovered_once_where_that_pays_and_fits(babies, giants, largest, early, late):
    shape = babies, giants, largest
    assert (recoveries(EARLY, *shape), recoveries(Recipe(klss=True), *shape)) == (early, late)
    assert np.array_equal(bits(reference, EARLY, *shape), bits(reference, None, *shape))


@pytest.mark.parametrize("make", on_gpu_and_emulated("neo", early_diagonals=True))
def test_neo_takes_it_as_an_option(make):
    assert make(ring(**SIZES)).noise.recipe == EARLY
    shape = range(10), [0, 10, 20]
    assert np.array_equal(bits(make, None, *shape), bits(reference, None, *shape))


@pytest.mark.parametrize("make", [ON_CPU, backend("tuned"), backend("compression")])
def test_a_transform_of_bgv_slots_is_exact(make):
    e = make(ring(p=12289, **SIZES), recipe=EARLY)
    x, *rows = np.random.default_rng(0).integers(0, 12289, (5, e.parameters.slots))
    found = e.linear_transform(e.encrypt(x), {k: e.encode(row) for k, row in enumerate(rows)})
    turned = (np.roll(x.reshape(2, -1), -k, axis=1).ravel() for k in range(4))
    wanted = sum(row * y for row, y in zip(rows, turned, strict=True)) % 12289
    assert np.array_equal(e.decrypt(found)[0], wanted)


@pytest.mark.parametrize(("excess", "is_exact"), [(1, True), (4, False)])
def test_the_bound_on_a_diagonal_is_safe_and_within_two_bits(excess, is_exact):
    """The digits and the key are at the ends of their ranges, and all 32 diagonals are alike.

    Their inner product then rises evenly from its least value to its greatest. The diagonal has
    the signs that add those values up, and the largest sum of squares that its bound allows.
    """
    parameters = ring(levels=3, prime_bits=[30] * 4, dnum=2, alpha_tilde=2, word_size_t=30)
    n, basis, extended = parameters.degree, parameters.bases[-1], tuple(range(6))
    size = excess * EARLY.largest_diagonal(parameters) // math.isqrt(n)
    diagonal = np.array([[[size] * (n // 2) + [-size] * (n // 2)]])

    def result(recipe):
        e = reference(parameters, recipe=recipe)

        def extreme(digits, limbs, count):
            values = {}
            for digit in digits:
                whole, primes = parameters.product(digit), [parameters.primes[i] for i in digit]
                largest = sum(q // 2 * (whole // q) for q in primes)
                values |= {i: largest % q for i, q in zip(digit, primes, strict=True)}
            residues = np.array([[[values[i]] * n for i in limbs]] * count, np.uint64)
            return e.engine.forward(e.engine.upload(residues, limbs))

        key = extreme(decompose(parameters).key_digits, extended, 4)
        key = e.engine.decompose_key(key) if recipe else key
        plain = e.engine.encode(diagonal, range(len(e.primes)))
        terms = [(1 + parameters.order, key, plain)] * 32  # This rotation moves nothing.
        return e.download(
            e.engine.linear_transform(extreme(parameters.digits, basis, 2), terms, basis)
        )

    assert np.array_equal(result(EARLY), result(None)) == is_exact


def test_it_leaves_the_papers_auxiliary_primes_alone_unless_it_is_asked_for():
    parameters = load_parameters("neo-C-boot")
    usual, wide = (r.decomposition(parameters).auxiliary for r in (Recipe(klss=True), EARLY))
    assert (len(usual), len(wide)) == (8, 9)
    assert Recipe(klss=True).largest_diagonal(parameters) == 0
    assert Recipe(early_diagonals=True).decomposition(parameters).auxiliary == ()
