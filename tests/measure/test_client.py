"""The key holder's workloads do all of their work in every timed call."""

import json
import subprocess

import numpy as np
import pytest
from backends import COMPRESSED, CPU, CUDA, NEO, OFFLOADED, ring

from cipherbench import BadInput, load_parameters
from cipherbench.fhe.schemes import Bgv
from cipherbench.measure import verify, worker
from cipherbench.measure.job import make_job
from cipherbench.measure.renewal import RenewableEvaluator
from cipherbench.measure.request import TIMING, build_request
from cipherbench.variants import find_variant
from cipherbench_kit import WrongCall

CLIENT = ["keygen", "encrypt", "decrypt"]
FEW = TIMING["quick"] | {"warm_up_s": 0, "min_samples": 3, "max_samples": 3}


def needing(name):
    obstacle = find_variant(name).obstacle()
    marks = [pytest.mark.skipif(bool(obstacle), reason=f"{name} {obstacle}")]
    return pytest.param(
        name, marks=marks + [pytest.mark.gpu] * (find_variant(name).device == "gpu")
    )


def answer(workload, params="toy-bgv", variant="cpu", emulated=False):
    job = make_job(workload, params, variant, {"batch": 2})
    request = build_request(job, FEW, str(job.variant.library_path(emulated))) | {"copies": 2}
    response, _ = worker.answer(request, (problem := job.problem()).inputs)
    verify.check_extremes(np.array(response["extremes"]), problem.expected(), problem.budget)
    return response


@pytest.mark.parametrize("variant", list(map(needing, ["cpu", "tuned", "helib"])))
@pytest.mark.parametrize("params", ["toy", "toy-bgv", "toy-bfv", "toy-compare"])
@pytest.mark.parametrize("workload", CLIENT)
def test_each_is_verified_and_timed(cli, workload, params, variant):
    record = cli(
        f"run {workload} --variant {variant} --params {params} --set batch=2 --json"
    ).record
    runs = find_variant(variant).runs(workload, load_parameters(params).scheme)
    assert record["status"] == ("ok" if runs else "unsupported"), record["reason"]


@pytest.mark.parametrize("workload", CLIENT)
@pytest.mark.parametrize(
    ("variant", "params"),
    [("tuned", "toy"), ("tensorfhe", "toy"), ("compression", "toy-bgv"), ("multi_gpu", "toy-bfv")],
)
def test_each_passes_the_audit_on_the_emulator(workload, variant, params):
    assert answer(workload, params, variant, emulated=True)["checked_calls"] == 5


@pytest.mark.parametrize("make", [CPU[0], *CUDA, *NEO, *COMPRESSED, *OFFLOADED])
def test_new_keys_share_nothing_with_the_old(make):
    old = make(ring(p=12289, levels=2))
    new = old.with_new_keys()
    x = new.encrypt([3], public=True)
    assert new.decrypt(new.multiply(x, x))[0, 0] == 9
    for key in ("secret_key", "public_key", "relinearisation_key"):
        before, after = (old.download(getattr(e, key)()) for e in (old, new))
        assert (before != after).mean() > 0.99
    with pytest.raises(BadInput):
        old.decrypt(x)


def test_every_call_of_decrypt_decodes(monkeypatch):
    """Checking keeps its last decoding, which a timed call must never be given."""
    calls, decode = [], Bgv.decode
    monkeypatch.setattr(Bgv, "decode", lambda *a: calls.append(1) or decode(*a))
    assert answer("decrypt")["checked_calls"] + 3 <= len(calls)  # Each sample also has a decoy.


@pytest.mark.parametrize(
    ("workload", "method"), [("keygen", "with_new_keys"), ("encrypt", "encrypt")]
)
@pytest.mark.parametrize("skipped", [5, 7])
def test_a_call_that_repeats_the_one_before_it_is_wrong(monkeypatch, workload, method, skipped):
    """That one is untimed, and has the right values."""
    results, real = [], getattr(RenewableEvaluator, method)

    def repeating(evaluator, *arguments, **keywords):
        if evaluator.is_dry:
            return real(evaluator, *arguments, **keywords)
        is_skipped = len(results) + 1 == skipped
        results.append(results[-1] if is_skipped else real(evaluator, *arguments, **keywords))
        return results[-1]

    job = make_job(workload, "toy-bgv", "cpu")
    inputs = job.problem().inputs
    monkeypatch.setattr(RenewableEvaluator, method, repeating)
    with pytest.raises(WrongCall, match="an earlier call's result"):
        worker.answer(
            build_request(job, FEW, str(job.variant.library_path())) | {"copies": 2}, inputs
        )


def test_the_sizes_are_those_of_the_polynomials(cli):
    limb = 8 * 2048  # The set has four primes, and two special ones for its two digits.
    keys = cli("run keygen --variant cpu --params toy --json").record["counters"]
    assert [size / limb for size in keys.values()] == [6, 2 * 5, 2 * 2 * 6]
    costs = cli("run encrypt --variant cpu --params toy --set level=2 --json").record["costs"]
    assert (costs["result_bytes"], costs["key_bytes"]) == (2 * 3 * limb, keys["public_key_bytes"])
    assert "server's key 0.393 MB" in cli("run keygen --variant cpu --params toy").out


SAVED_BY_OPENFHE = """
import adapter, json, openfhe, sys
library = adapter.Library(json.load(sys.stdin))
pair = library.new_keys()
saved = [openfhe.Serialize(key, openfhe.BINARY) for key in (pair.secretKey, pair.publicKey)]
saved.append(openfhe.SerializeEvalMultKeyString(openfhe.BINARY))
print(json.dumps([list(library.sizes(pair)[1].values()), list(map(len, saved))]))
"""


@pytest.mark.parametrize("variant", [needing("openfhe")])
@pytest.mark.parametrize("params", ["toy", "toy-bfv"])
def test_openfhes_sizes_are_those_that_it_saves(variant, params):
    job = make_job("keygen", params, variant)
    paths = f"{job.variant.folder}:{job.variant.folder.parents[1] / 'src'}"
    said = subprocess.check_output(
        [job.variant.command()[0], "-Bc", SAVED_BY_OPENFHE],
        input=json.dumps(job.request()).encode(),
        env={"PYTHONPATH": paths},
    )
    ours, saved = json.loads(said)
    assert ours == pytest.approx(saved, rel=0.03)
