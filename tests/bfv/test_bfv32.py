"""The kernels on 32-bit words, and the two transforms built on them, against `cpu`."""

import numpy as np
import pytest
from agreement import transforms
from backends import on_gpu_and_emulated, random_residues, reference
from bfv_sets import bfv, fingerprint

from cipherbench import Recipe

TUNED, DGT = on_gpu_and_emulated("tuned"), on_gpu_and_emulated("multi_gpu")


def same_on_cpu(make, parameters, results, **arguments):
    found, wanted = (results(m(parameters, **arguments)) for m in (make, reference))
    return np.array_equal(found, wanted)


def largest(parameters, basis, count):
    """The first polynomial is all q - 1, and the others are random."""
    residues = random_residues(parameters, basis, count)
    residues[0] = np.array([parameters.primes[i] - 1 for i in basis], np.uint64)[:, None]
    return residues


@pytest.mark.parametrize("make", TUNED + DGT)
@pytest.mark.parametrize("log_n", range(11, 18))
def test_transforms_of_every_size(make, log_n):
    p = bfv(2, log_n, prime_bits=[30, 27])
    assert same_on_cpu(make, p, lambda e: transforms(e, largest(p, (1, 0), 2), (1, 0)))


@pytest.mark.parametrize("make", TUNED)
def test_tuned_takes_whole_limbs_where_it_can(make):
    def whole(log_n, bits, **options):
        e = make(bfv(2, log_n, prime_bits=bits, levels=1), options=options)
        return "a limb to a block" in e.engine.description()

    assert whole(10, 30) and whole(14, 30)
    assert not any([whole(16, 30), whole(10, 31), whole(10, 30, pack=False)])


@pytest.mark.parametrize("make", TUNED)
@pytest.mark.parametrize("limbs", [11, 15, 19, 23, 30, 32])
def test_products_of_the_largest_coefficients_on_each_number_of_limbs(make, limbs):
    """B has one more. Past 31 the general kernels take over."""

    def tensor(e):
        basis, backend = p.bases[-1], e.engine.backend
        half = np.array([q // 2 - q // 10**6 for q in p.primes], np.uint64)[:, None]
        x = np.concatenate([np.tile(half, (1, 1, p.degree)), largest(p, basis, 1)])
        x = e.engine.forward(e.engine.upload(x, basis))
        y, out = (e.engine.upload(random_residues(p, basis, n), basis) for n in (2, 3))
        backend.scaled_tensor(out, x, y, backend.planner.product(basis))
        return e.download(out)

    p = bfv(2, levels=limbs - 1, prime_bits=30)
    assert same_on_cpu(make, p, tensor)


@pytest.mark.parametrize("make", TUNED)
def test_long_sums_of_digits_do_not_overflow(make):
    def product(e):
        basis, backend = p.bases[-1], e.engine.backend
        out, digits, key = (
            e.engine.upload(largest(p, basis, 1).repeat(n, 0), basis) for n in (6, 3 * 33, 66)
        )
        backend.inner_product(out, digits, key, backend.planner.key_switch(basis, basis))
        return e.download(out)

    p = bfv(2, levels=32, prime_bits=30)
    assert same_on_cpu(make, p, product)


@pytest.mark.parametrize("make", TUNED)
@pytest.mark.parametrize(
    ("keys", "recipe"),
    [
        ({"prime_bits": [30, 22, 26, 30, 24]}, None),
        ({"prime_bits": 30, "levels": 4, "dnum": 2}, None),
        ({"prime_bits": 25, "levels": 4}, Recipe(False, True)),
        ({"prime_bits": 31, "levels": 4}, None),
    ],
    ids=["unlike primes", "special primes", "unsigned digits", "general kernels"],
)
def test_other_chains_and_recipes(make, keys, recipe):
    assert same_on_cpu(make, bfv(2, **keys), fingerprint, recipe=recipe)


@pytest.mark.parametrize("make", TUNED)
@pytest.mark.parametrize("each", [1, 9, 10])
@pytest.mark.parametrize("gain", [2**31 - 1, 2**31])
def test_filters_on_both_sides_of_the_bound_of_their_sums(make, each, gain):
    p, generator = bfv(2, prime_bits=[30, 21]), np.random.default_rng(each)
    windows = np.array([[0, 0, 0], [0, 0, 0], [1, -1, 2], [-1, -1, -1], [2, 1, 0]], np.int32)
    weights = generator.integers(-99, 99, (2, each, 3))
    weights[:, -1] = np.outer([1, -1], [gain - 2, 1, 1])
    shifts = generator.integers(0, p.primes, (2, each, 2), np.uint64)

    def layer(e):
        x = e.engine.upload(largest(p, (0, 1), 6), (0, 1))
        return e.download(e.engine.convolve(x, windows, weights, shifts))

    assert same_on_cpu(make, p, layer)
