"""A backend or a kernel that leaves out any of its timed work gets no time."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from cipherbench import home, load_parameters
from cipherbench.errors import CannotMeasure
from cipherbench.host import machine
from cipherbench.lite import device
from cipherbench.measure import audit, verify, worker
from cipherbench.measure.job import make_job
from cipherbench.measure.protocol import Failure
from cipherbench.measure.renewal import RenewableEvaluator
from cipherbench.measure.request import TIMING, build_request
from cipherbench.variants import SEARCH_PATH, find_variant
from cipherbench_kit import WrongCall

ROOT = Path(__file__).parents[2]
ON_A_CARD = [pytest.mark.gpu, pytest.mark.skipif(not machine.gpu(), reason="needs an NVIDIA GPU")]
CIRCUIT = """
import numpy as np
from cipherbench.workloads import Circuit

class Mine(Circuit):
    summary, operands, polynomials = "A test.", ("a", "b"), 6

    def build(self, e, task):
        a, b = (e.encrypt(task.inputs[name]) for name in "ab")
        {before}
        return lambda: {timed}

    def expected(self, task):
        a, b = task.inputs["a"], task.inputs["b"]
        return ({oracle}) % task.parameters.plain_modulus

workload = Mine()
"""


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    """The same source as a CPU variant and as a CUDA one. Each is compiled on first use."""
    folder = tmp_path_factory.mktemp("plugins")
    for name in ("skipping", "skipping_gpu"):
        shutil.copytree(Path(__file__).with_name("skipping"), folder / name)
    on_gpu = folder / "skipping_gpu"
    (on_gpu / "backend.cpp").rename(on_gpu / "backend.cu")
    text = (on_gpu / "variant.yaml").read_text()
    (on_gpu / "variant.yaml").write_text(text.replace("cpu", "gpu").replace(".cpp", ".cu"))
    return folder


@pytest.fixture(params=["skipping", pytest.param("skipping_gpu", marks=ON_A_CARD)])
def variant(request, plugins, monkeypatch):
    monkeypatch.setenv(SEARCH_PATH, str(plugins))
    return request.param


def circuit(timed, oracle, before="pass"):
    Path("mine.py").write_text(CIRCUIT.format(timed=timed, oracle=oracle, before=before))
    return "mine.py"


def test_a_sound_backend_has_every_call_checked(cli, variant):
    record = cli(f"run hmult --variant {variant} --params toy --json").record
    assert record["check"]["checked_calls"] >= 8 + len(record["samples_s"])


@pytest.mark.parametrize("fault", ["stops", "odd", "even", "once", "last_item", "by_address"])
def test_a_product_that_is_left_out_is_a_wrong_result(cli, variant, fault):
    params = "toy-bgv" if fault in ("odd", "last_item") else "toy"
    ran = cli(f"run hmult --variant {variant} --params {params} --set batch=2 --set fault={fault}")
    assert (ran.code, "wrong_result" in ran.err) == (3, True), ran.err


def test_so_is_a_product_that_is_done_after_the_clock_has_stopped(plugins, monkeypatch):
    monkeypatch.setenv(SEARCH_PATH, str(plugins))
    job = make_job("hmult", "toy", "skipping", {"fault": "late", "batch": 8})
    request = build_request(job, TIMING["quick"], str(job.variant.library_path()))
    with pytest.raises(WrongCall, match="`mark` must cover all work"):
        worker.answer(request, job.problem().inputs)


@pytest.mark.parametrize("workload", ["repartition", "norm"])
def test_so_is_work_on_an_operand_that_is_not_encrypted(cli, plugins, monkeypatch, workload):
    monkeypatch.setenv(SEARCH_PATH, str(plugins))
    line = f"run {workload} --variant skipping --params toy --set fault="
    assert (cli(line + "none").code, cli(line + "stops").code) == (0, 3)


@pytest.mark.parametrize("fault", ["stops", "even", "by_address"])
def test_so_is_one_step_of_a_circuit_whose_result_has_new_bits(cli, variant, fault):
    name = circuit("e.add(e.multiply(a, b), a)", "a * b + a")
    assert cli(f"run {name} --variant {variant} --params toy-bgv --set fault={fault}").code == 3


def test_variant_check_and_the_gate_fail_it_too(cli, plugins, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = shutil.copytree(plugins / "skipping", "plugins/skipping")
    assert cli("variant check skipping --only hmult").code == 0
    ran = cli("variant check skipping --only hmult --set fault=stops")
    assert (ran.code, "does not compute in every call" in ran.err) == (3, True)
    identity = "-c user.name=test -c user.email=test@example.invalid"
    subprocess.run(f"git init . && git add plugins && git {identity} commit -m base", shell=True)
    manifest = Path(folder, "variant.yaml")
    manifest.write_text(manifest.read_text().replace("default: none", "default: stops"))
    ran = cli("gate --base HEAD --workload hmult --params toy --variant skipping")
    assert (ran.code, "head: wrong_result" in ran.out) == (3, True)


@pytest.mark.parametrize(
    ("before", "timed", "oracle"),
    [
        ("pass", "e.subtract(a, a)", "0 * a"),
        ("pass", "a", "a"),
        ("c = e.split(e.stack([e.multiply(a, b), a]), 2)[0]", "e.add(c, c)", "2 * a * b"),
        ("c = e.encrypt(task.inputs['b'], public=True)", "e.add(a, c)", "a + b"),
        ("pass", "e.add(a, e.encrypt(task.inputs['b']))", "a + b"),
        ("pass", "e.reencode(a, e, lambda slots: slots + 1)", "a + 1"),
        ("f = e.fork(); c = f.adopt(a, e)", "e.adopt(f.add(c, c), f)", "2 * a"),
    ],
    ids=["constant", "identity", "derived", "public key", "encrypts", "reencodes", "fork"],
)
def test_an_unusual_but_sound_circuit_passes(cli, before, timed, oracle):
    ran = cli(f"run {circuit(timed, oracle, before)} --variant cpu --params toy-bgv")
    assert ran.code == 0, ran.err


def test_no_two_timed_calls_have_the_same_operands(monkeypatch):
    """So a cache of results, whatever its key, saves no timed work."""
    job, seen = make_job("hadd", "toy", "cpu"), []
    add = RenewableEvaluator._add

    def noting(evaluator, a, b):
        if not evaluator.is_dry:
            seen.append(evaluator.download(a).tobytes() + evaluator.download(b).tobytes())
        return add(evaluator, a, b)

    monkeypatch.setattr(RenewableEvaluator, "_add", noting)
    request = build_request(job, TIMING["quick"], str(job.variant.library_path()))
    response, _ = worker.answer(request, job.problem().inputs)
    first, decoys, timed = seen[:8], [seen[8], *seen[9::2]], seen[10::2]
    assert len({*first, *timed}) == response["checked_calls"] == 8 + len(timed)
    assert len(set(decoys)) == 1


def test_a_lazy_backend_does_the_work_of_every_call_that_leads_in(monkeypatch):
    """Otherwise its GPU would be idle when the timed call starts, and wait for the host."""
    monkeypatch.setattr(audit, "_LEAD_IN_S", 1e3)
    job = make_job("hadd", "toy-bgv", "compression")
    rule = TIMING["quick"] | {"warm_up_s": 0, "min_samples": 3, "max_samples": 3}
    request = build_request(job, rule, str(job.variant.library_path(True))) | {"copies": 2}
    response, _ = worker.answer(request, job.problem().inputs)
    assert response["costs"]["launches"] == 1
    assert len(response["samples_s"]) == 3


def test_decoys_leave_no_earlier_answer_in_a_circuits_memory(monkeypatch):
    """A product from the call before would decrypt rightly, if that had the same messages."""
    job, products = make_job(str(ROOT / "examples/cubic.py"), "toy-bgv", "cpu"), []
    multiply = RenewableEvaluator._products

    def stale(evaluator, *arguments):
        if evaluator.is_dry:
            return multiply(evaluator, *arguments)
        is_skipped = len(products) > 18 and len(products) % 4 == 0  # A timed call's square.
        products.append(products[-2] if is_skipped else multiply(evaluator, *arguments))
        return products[-1]

    problem = job.problem()
    monkeypatch.setattr(RenewableEvaluator, "_products", stale)
    request = build_request(job, TIMING["quick"], str(job.variant.library_path()))
    response, _ = worker.answer(request, problem.inputs)
    with pytest.raises(Failure, match="calls before the last"):
        verify.check_extremes(np.array(response["extremes"]), problem.expected(), problem.budget)


@pytest.mark.parametrize("kind", ["profile", "counters"])
def test_a_profiled_run_ends_with_checked_calls(plugins, monkeypatch, kind):
    monkeypatch.setenv(SEARCH_PATH, str(plugins))
    job = make_job("hmult", "toy", "skipping", {"fault": "stops"}, kind)
    request = build_request(job, TIMING["quick"], str(job.variant.library_path()))
    with pytest.raises((WrongCall, Failure)):
        response, _ = worker.answer(request, (problem := job.problem()).inputs)
        verify.check_extremes(np.array(response["extremes"]), problem.expected(), problem.budget)


def test_renewed_operands_stay_dealt_to_their_partitions():
    options = {"partitions": "2", "spread": "true", "library": ""}
    staged = home.LIBRARIES / "libstaged_partitions.so"
    evaluator = RenewableEvaluator(load_parameters("toy-bfv"), staged, options)
    with evaluator.recording() as entries:
        x = evaluator.encrypt([[1], [2]])
    evaluator.multiply(x, x)
    entries[0](False)
    before = evaluator.engine.statistics()["values from 0 to 1"]
    evaluator.multiply(x, x)
    assert evaluator.engine.statistics()["values from 0 to 1"] == before > 0


class Tiring:
    """A runner that leaves out the launch after the mark with a given number."""

    def __init__(self, runner, skipped):
        self.runner, self.skipped, self.marks = runner, skipped, 0

    def __getattr__(self, name):
        return getattr(self.runner, name)

    def mark(self):
        self.marks += 1
        self.runner.mark()

    def launch(self):
        if self.marks != self.skipped:
            self.runner.launch()


@pytest.mark.parametrize("emulated", [True, pytest.param(False, marks=ON_A_CARD)])
@pytest.mark.parametrize("name", ["plain", "lite", "tuned"])
@pytest.mark.parametrize("skipped", [None, 5], ids=["sound", "one timed launch"])
def test_a_kernel_of_lite_must_write_its_result_in_every_launch(
    monkeypatch, emulated, name, skipped
):
    job = make_job("spmv", "lite-toy", name)
    try:
        library = find_variant(name).on("lite").library_path(emulated)
    except CannotMeasure as error:
        pytest.skip(f"{name} {error}")
    make = device._lite.Runner
    monkeypatch.setattr(device._lite, "Runner", lambda *given: Tiring(make(*given), skipped))
    timing = TIMING["quick"] | {"warm_up_s": 0, "max_samples": 3}
    problem = job.problem()
    response, outputs = device.answer(build_request(job, timing, str(library)), problem.inputs)
    assert response["checked_calls"] == 4
    judged = problem.expected(), problem.budget
    verify.check_outputs(np.array(outputs), *judged, 1, "")
    if skipped is None:
        verify.check_extremes(np.array(response["extremes"]), *judged)
    else:
        with pytest.raises(Failure, match="calls before the last"):
            verify.check_extremes(np.array(response["extremes"]), *judged)
