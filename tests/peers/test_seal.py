"""SEAL runs on a set's own primes, or says why it cannot."""

import runpy
from pathlib import Path

import pytest

from cipherbench import load_parameters
from cipherbench.measure.job import make_job
from cipherbench.variants import find_variant

SEAL = find_variant("seal")
pytestmark = pytest.mark.skipif(bool(SEAL.obstacle()), reason=f"seal {SEAL.obstacle()}")


def library(workload, params, **settings):
    job = make_job(workload, params, "seal", settings)
    return runpy.run_path(SEAL.folder / SEAL.program.script)["Library"](
        job.request(), job.task().inputs
    )


@pytest.mark.parametrize("workload", ["hmult", "rescale", "keygen"])
def test_it_passes_variant_check_in_all_three_schemes(cli, workload):
    ran = cli(f"variant check seal --only {workload}")
    assert ran.code == 0, ran.err
    records = [cli(f"run {workload} --variant seal --params toy-bfv --json").record]
    assert records[0]["check"]["checked_calls"] > len(records[0]["samples_s"])


@pytest.mark.parametrize("n", [4096, 8192, 16384, 32768])
def test_on_its_default_sets_it_has_exactly_its_default_primes(n):
    import seal

    default = [prime.value() for prime in seal.CoeffModulus.BFVDefault(n)]
    assert library("hadd", f"seal-{n}").primes == default


@pytest.mark.parametrize("name", ["ckks-14", "toy-bgv", "lattigo-ckks-PN14QP438"])
def test_its_own_special_prime_never_costs_the_set_security(name):
    used, asked = library("hadd", name).effective(), load_parameters(name)
    assert used["log_q"] == pytest.approx(asked.log_q)
    assert used["log_q"] + 40 < used["log_pq"] <= asked.log_pq


@pytest.mark.parametrize("steps", [1, -1, 512, 1027])
@pytest.mark.parametrize("params", ["toy", "toy-bfv"])
def test_it_rotates_by_any_steps(cli, params, steps):
    assert cli(f"run hrotate --variant seal --params {params} --set steps={steps}").code == 0


def test_it_follows_levels_that_drop_primes_in_another_order(cli):
    keys = "scheme: bgv, log_n: 11, p: 65537, prime_bits: [40, 50, 45, 55]"
    Path("set.yaml").write_text(f"{{{keys}, bases: [[3], [1, 3], [0, 1, 2, 3]]}}")
    line = "run rescale --variant seal --params set.yaml --set level="
    assert cli(line + "1").code == 0
    assert "SEAL rescales by exactly one prime" in cli(line + "2").err


def test_the_sizes_are_those_that_seal_itself_saves(cli):
    found = library("keygen", "seal-4096")
    keys = found.new_keys()
    own = keys.generator.secret_key(), keys.public, keys.relinearisation
    for size, key in zip(found.sizes(keys)[1].values(), own, strict=True):
        assert size == pytest.approx(len(key.to_string()), rel=0.01)
    found = library("encrypt", "seal-4096")
    result = found.step()()
    assert found.sizes(result)[0]["result_bytes"] == pytest.approx(result[0].save_size(), rel=0.01)


def test_a_factor_of_zeros_is_declined_and_does_not_crash(cli):
    Path("in.csv").write_text("a,b\n3,0\n")
    for params in ("toy", "toy-bgv"):
        record = cli(f"run pmult --variant seal --params {params} --input in.csv --json").record
        assert (record["status"], "factor of zero" in record["reason"]) == ("unsupported", True)


def test_it_has_a_speedup_and_names_its_build(cli):
    ran = cli("compare seal cpu --params seal-4096")
    assert (ran.code, "no speedup" in ran.out) == (0, False), ran.out
    record = cli("run hadd --variant seal --params seal-4096 --json").record
    assert "seal-python 4.4.0" in record["description"]
    assert record["provenance"]["compiler"].startswith("GCC")
