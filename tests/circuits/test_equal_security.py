"""BoostCom's sets are as secure as HElib's, and still have room for what runs on them."""

import math
from functools import cache

import pytest

from cipherbench import home, load_parameters
from cipherbench.circuits.signs import largest_magnitude
from cipherbench.claims.catalogue import published
from cipherbench.exhibits import EXHIBITS
from cipherbench.exhibits.boostcom.cells import SETS
from cipherbench.measure.job import job_for
from cipherbench.records import Cell
from cipherbench.store import REFERENCE, Store, current
from cipherbench.workloads.applications.sums import linear_parameters

# The applications, as both libraries run them for the paper's figures.
APPLICATIONS = [
    cell
    for cell in EXHIBITS["cipherbench-applications"].cells("paper")
    if cell.variant == "helib" and cell.kind == "timing"
]
COMPARISONS = [Cell(workload="compare", params=name, variant="helib") for name in SETS]


@cache
def reference():
    return current(Store(home.data(), REFERENCE).records())


@pytest.mark.parametrize("cell", COMPARISONS + APPLICATIONS, ids=str)
def test_our_side_has_128_bits_or_nearly_helibs_and_its_noise_fits(cell):
    """HElib's own primes follow from the ring, log Q and dnum, so its record shows its security."""
    ours, helib = load_parameters(cell.params), reference()[cell]
    assert len(ours.digits) == helib.effective.dnum
    assert ours.log_q == pytest.approx(helib.effective.log_q, rel=0.005)
    assert ours.security_bits >= min(128, helib.security_bits - 3)
    assert job_for(cell.model_copy(update={"variant": "cpu"})).problem().budget.margin_bits > 5


@pytest.mark.parametrize("cell", [c for c in APPLICATIONS if reference()[c].contexts], ids=str)
def test_the_context_of_the_linear_layers_has_128_bits_too(cell):
    job, (helib,) = job_for(cell), reference()[cell].contexts
    p = job.parameters.plain_prime
    r = round(math.log(helib.plain_modulus, p))
    ours = linear_parameters(job.parameters, job.settings, largest_magnitude(p, r))
    assert (ours.plain_modulus, len(ours.digits)) == (helib.plain_modulus, helib.dnum)
    assert ours.log_q == pytest.approx(helib.log_q, rel=0.005)
    assert ours.security_bits >= 128


@pytest.mark.parametrize("name", SETS)
def test_log_q_is_the_printed_one_and_the_primes_fit_a_packed_limb(name):
    ours = load_parameters(name)
    assert ours.log_q == pytest.approx(published("thesis-tab-4.2")[name]["log Q"], abs=1)
    assert max(ours.primes) < 2**48
