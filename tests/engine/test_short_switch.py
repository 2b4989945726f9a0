"""`tuned` runs a short key switch in one launch, with the bits that `cpu` gives."""

import pytest
from agreement import check
from backends import CUDA, backend, on_gpu_and_emulated, random_residues, ring

from cipherbench import Recipe, load_parameters

TUNED = CUDA[:2]
EACH_ARITHMETIC_AND_VIEW = [
    *TUNED,
    *on_gpu_and_emulated("tuned", arithmetic="integer"),
    *on_gpu_and_emulated("tuned", pack=False),
]


def launches(e, batch=1):
    """Count those of one multiplication at the top level."""
    basis = e.parameters.bases[-1]
    key = e.engine.relinearisation_key(e.secret_key())
    x = e.engine.upload(random_residues(e.parameters, basis, 2 * batch), basis)
    before = e.engine.statistics()["launches"]
    e.engine.multiply(x, x, key, basis)
    return e.engine.statistics()["launches"] - before


@pytest.mark.parametrize("make", TUNED)
@pytest.mark.parametrize(
    ("name", "batch", "options", "wanted"),
    [
        ("ckks-13", 1, {}, 1),
        ("ckks-14", 1, {}, 1),
        ("ckks-13", 1, {"one_launch": False}, 7),
        ("ckks-13", 16, {}, 7),
    ],
)
def test_only_short_work_takes_one_launch(make, name, batch, options, wanted):
    assert launches(make(load_parameters(name), options=options), batch) == wanted


@pytest.mark.parametrize("make", EACH_ARITHMETIC_AND_VIEW)
@pytest.mark.parametrize("dnum", [1, 3, 18])
def test_the_longest_sums_of_the_largest_residues(make, dnum):
    parameters = ring(levels=17, prime_bits=48, dnum=dnum)
    assert launches(make(parameters)) == 1
    check(make, parameters, levels=(17,), batch=1, extreme=True, sides=0)


@pytest.mark.parametrize("make", TUNED)
@pytest.mark.parametrize("log_n", range(11, 16))
@pytest.mark.parametrize(("bits", "dnum"), [(48, 1), (60, 2)])
def test_every_ring_size(make, log_n, bits, dnum):
    parameters = ring(log_n, levels=1, prime_bits=bits, dnum=dnum)
    assert launches(make(parameters)) == 1
    check(make, parameters, levels=(1,), batch=1, sides=0)


@pytest.mark.parametrize("make", TUNED)
@pytest.mark.parametrize("recipe", [Recipe(False, True), Recipe(True, False)], ids=str)
def test_other_recipes_in_a_batch(make, recipe):
    check(make, ring(levels=4, prime_bits=45, dnum=3), recipe=recipe, batch=3, sides=0)


@pytest.mark.parametrize("make", TUNED)
def test_levels_that_swap_primes(make):
    bases = [[0], [1, 2], [0, 2], [3, 2, 1]]
    check(make, ring(prime_bits=[46, 30, 40, 48], bases=bases, dnum=2), sides=0)


@pytest.mark.parametrize("make", [backend("tuned")])
@pytest.mark.parametrize("name", ["ckks-13", "ckks-14", "ckks-15"])
def test_the_standard_sets_at_every_level(make, name):
    check(make, load_parameters(name), batch=1, sides=0)
