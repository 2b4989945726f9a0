"""The primes and digits that each GPU library gets for a set."""

import math
import runpy
from functools import cache

import pytest
from flint import fmpz

from cipherbench import load_parameters
from cipherbench.measure.job import make_job
from cipherbench.measure.peers.timing import effective
from cipherbench.parameters.security import security_bits
from cipherbench.records.ratios import LOG_Q_TOLERANCE, SECURITY_TOLERANCE
from cipherbench.variants import find_variant
from cipherbench_kit import Unsupported

NAMES = ("cheddar", "phantom", "heongpu")
CKKS_SETS = ["ckks-13", "ckks-14", "ckks-15", "gme", "gme-48", "neo-E", "lattigo-ckks-PN14QP438"]


@cache
def program(name):
    variant = find_variant(name)
    return runpy.run_path(variant.folder / variant.program.script)


def setup(name, params, workload="hmult", **options):
    job = make_job(workload, params, name, options)
    return program(name)["setup_for"](job.request() | {"options": job.options})


def log(primes):
    return math.log2(math.prod(primes))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("params", CKKS_SETS)
def test_its_own_choices_keep_the_ring_the_modulus_and_the_security(name, params):
    found, asked = setup(name, params), load_parameters(params)
    primes, used, width = found.chain + found.special, effective(found, 1), len(found.special)
    assert len(set(primes)) == len(primes)
    assert all(q % asked.order == 1 and fmpz(q).is_prime() for q in primes)
    assert used["log_q"] == pytest.approx(asked.log_q, rel=LOG_Q_TOLERANCE)
    least = min(128, security_bits(asked.degree, asked.log_pq) - SECURITY_TOLERANCE)
    assert security_bits(asked.degree, used["log_pq"]) >= least
    digits = [found.chain[i : i + width] for i in range(0, len(found.chain), width)]
    assert len(digits) == used["dnum"]
    assert max(map(log, digits)) < log(found.special) + 1


@pytest.mark.parametrize("name", ["phantom", "heongpu"])
@pytest.mark.parametrize("params", ["gme-48", "seal-16384"])
def test_it_has_the_sets_own_primes_and_digits_where_it_can(name, params):
    found, asked = setup(name, params), load_parameters(params)
    assert sorted(found.chain + found.special) == sorted(asked.primes)
    assert found.dnum == len(asked.digits)


def test_phantoms_digits_are_all_of_one_length():
    assert (setup("phantom", "ckks-15").dnum, setup("heongpu", "ckks-15").dnum) == (3, 3)
    assert (setup("phantom", "ckks-14").dnum, setup("heongpu", "ckks-14").dnum) == (7, 3)


def test_phantom_multiplies_in_bfv_with_its_least_prime_first():
    chain = setup("phantom", "toy-bfv[log_n=12]").chain
    assert chain[0] == min(chain)


def test_cheddar_gets_as_few_short_primes_as_its_authors_use():
    found = setup("cheddar", "gme-48")
    assert (len(found.chain), len(found.special), found.word_bytes) == (43, 15, 4)
    assert max(found.chain + found.special) < 2**30
    assert setup("cheddar", "gme-48", word_bits="64").chain[0].bit_length() == 48


@pytest.mark.parametrize("level", [1, 13, 26])
def test_cheddars_short_primes_rescale_by_the_sets_own_step(level):
    found, asked = setup("cheddar", "gme-48", "rescale", level=level), load_parameters("gme-48")
    counts = [main for main, _ in found.levels]
    after = counts[counts.index(found.limbs) - 1]
    assert log(found.chain[: found.limbs]) == pytest.approx(48 * (level + 1), rel=0.01)
    assert log(found.chain[:after]) == pytest.approx(math.log2(asked.moduli[level - 1]), rel=0.01)


def test_cheddars_own_set_gives_back_the_levels_that_it_was_written_from():
    found = setup("cheddar", "cheddar-40", "bootstrap")
    assert found.levels[:4] + found.levels[-3:] == [
        *((0, 2), (3, 0), (1, 4), (4, 2)),
        *((43, 0), (43, 2), (43, 4)),
    ]
    assert (found.limbs, found.scale, len(found.special)) == (2, 2**40, 12)
    assert found.counters["sparse_log_pq"] == pytest.approx(112, abs=0.1)


def test_heongpus_record_shows_that_its_sparse_secret_has_the_whole_modulus():
    found = setup("heongpu", "heongpu-boot", "bootstrap")
    whole = load_parameters("heongpu-boot").log_pq
    assert found.counters["sparse_log_pq"] == pytest.approx(whole, abs=0.1)


@pytest.mark.parametrize(
    ("name", "params", "workload", "options", "reason"),
    [
        *((name, "toy", "hmult", {}, "from 2\\^12") for name in NAMES),
        ("phantom", "p4-U", "hadd", {}, "power of two"),
        ("phantom", "seal-8192", "hmult", {"level": 1}, "only at the top level"),
        ("heongpu", "seal-8192", "hadd", {"level": 1}, "only the top level"),
        ("heongpu", "cheddar-40", "hadd", {}, "at least 30 bits"),
        ("heongpu", "boot", "bootstrap", {}, "only on a set with the levels of its own"),
        ("cheddar", "gme", "bootstrap", {}, "only on a set with the levels of its own"),
        ("cheddar", "cheddar-40-64bit", "bootstrap", {}, "word_bits=64"),
        ("cheddar", "cheddar-40", "bootstrap", {"real": True}, "without slots, real"),
    ],
)
def test_what_it_cannot_run_is_declined_with_the_reason(name, params, workload, options, reason):
    with pytest.raises(Unsupported, match=reason):
        setup(name, params, workload, **options)


def test_a_noisy_library_has_a_wider_tolerance_that_still_checks_four_bits():
    def tolerance(name, params):
        return make_job("hadd", params, name, {}).problem().budget.tolerance

    assert tolerance("phantom", "toy") == 64 * tolerance("cheddar", "toy")
    assert tolerance("phantom", "toy-bfv") == 0
    coarse = "toy[prime_bits=24]"
    assert 2**-10 < tolerance("cheddar", coarse) < tolerance("phantom", coarse) == 2**-4
