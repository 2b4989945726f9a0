"""The adapter to HElib, where there is an installation of it."""

import math
import threading
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from cipherbench.circuits.comparison import Comparator
from cipherbench.fhe.helib import HElibEvaluator
from cipherbench.parameters import load_parameters
from cipherbench.variants import find_variant

OBSTACLE = find_variant("helib").obstacle()
needs_helib = pytest.mark.skipif(bool(OBSTACLE), reason=f"helib {OBSTACLE}")
TOP = 2**64 - 1


@needs_helib
@pytest.mark.parametrize(
    "layout",
    [
        "m: 1365, p: 11, circuit: univariate, d: 4, l: 7",
        "m: 1026, p: 7, circuit: bivariate, d: 3, l: 8",
        "m: 2048, p: 3, circuit: bivariate, d: 1, l: 41",
    ],
)
def test_helib_runs_the_same_circuits(cli, layout):
    pairs = [(TOP - 1, TOP), (TOP, TOP), (TOP, 0), (0, 1), (2**63, 2**63 - 1)]
    Path("in.csv").write_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    Path("set.yaml").write_text(f"{{scheme: bgv, log_q: 400, {layout}}}")
    line = "run compare --variant helib --params set.yaml --input in.csv --set threads=1 --json"
    record = cli(line).record
    assert record["output"] == [1, 0, 0, 1, 0]
    assert set(record["components_s"]) == {"BluesteinNTT", "BluesteinFFT", "Element-wise", "CRT"}
    assert 0.3 < sum(record["components_s"].values()) / sum(record["steps_s"].values()) < 1


@needs_helib
@pytest.mark.parametrize("workload", ["hadd", "padd", "pmult", "hmult", "hrotate"])
def test_single_operations(cli, workload):
    assert cli(f"run {workload} --variant helib --params toy-bgv --set batch=2").code == 0
    assert not Path("helib.log").exists()


@needs_helib
@pytest.mark.parametrize("option", ["digit_threads", "batch_threads"])
@pytest.mark.parametrize("line", ["compare", "private_q --set ciphertexts=2"])
def test_threads_for_each_ciphertext_give_checked_answers(cli, line, option):
    Path("set.yaml").write_text(
        "{scheme: bgv, m: 1365, p: 11, log_q: 472, circuit: univariate, d: 4, l: 2}"
    )
    options = f"--set {option}=true --set threads=4"
    assert cli(f"run {line} --variant helib --params set.yaml {options}").code == 0


class NotingCtxt:
    """Stands in for HElib's ciphertext, and notes which threads multiply."""

    def __init__(self, threads):
        self.threads = threads

    def copy(self):
        return self

    def tensor(self, other):
        self.threads.add(threading.current_thread().name.partition("_")[0])

    def ignore(self, *arguments):
        pass

    add = add_integer = scale = settle = relinearise = ignore


@pytest.mark.parametrize(
    ("options", "in_tests", "elsewhere"),
    [
        ({}, "MainThread", "MainThread"),
        ({"digit_threads": True}, "digit", "MainThread"),
        ({"batch_threads": True}, "digit", "digit"),
    ],
)
@pytest.mark.parametrize("circuit", ["bivariate", "univariate"])
def test_digit_threads_take_only_the_tests_of_digits(circuit, options, in_tests, elsewhere):
    ring = {"scheme": "bgv", "m": 1365, "p": 11, "log_q": 472, "circuit": circuit, "d": 1, "l": 2}
    threads, binding = set(), Mock(Ctxt=NotingCtxt)
    binding.Library().encrypt.return_value = NotingCtxt(threads)
    e = HElibEvaluator(binding, parameters := load_parameters(ring), threads=4, **options)
    x, comparator = e.encrypt(np.zeros((3, parameters.slots), int)), Comparator(e)
    comparator.order_of_digits(*[x] * (1 if comparator.takes_difference else 2))
    comparator.digits_are_zero(x)
    assert threads == {in_tests}
    threads.clear()
    e.multiply(x, x)
    assert threads == {elsewhere}


@needs_helib
@pytest.mark.parametrize("steps", [2, -1])
def test_rotations_that_need_masks(cli, steps):
    Path("set.yaml").write_text("{scheme: bgv, m: 1057, p: 2, log_q: 200}")
    cube = load_parameters("set.yaml").hypercube
    assert not cube.wraps_exactly(0)
    values = np.random.default_rng(0).integers(0, 2, math.prod(cube.sizes))
    Path("in.csv").write_text("a\n" + "".join(f"{value}\n" for value in values))
    line = f"run hrotate --variant helib --params set.yaml --input in.csv --set steps={steps}"
    wanted = np.roll(values.reshape(-1, cube.sizes[0]), -steps, axis=1)
    assert cli(f"{line} --json").record["output"] == wanted.ravel().tolist()


@needs_helib
def test_a_linear_transform_on_a_ring_that_needs_masks():
    from cipherbench import helib

    parameters = load_parameters({"scheme": "bgv", "m": 1057, "p": 2, "log_q": 200})
    e, row = HElibEvaluator(helib, parameters), parameters.hypercube.sizes[0]
    x, *rows = np.random.default_rng(0).integers(0, 2, (4, parameters.slots))
    diagonals = dict(zip((0, 2, -1), rows, strict=True))
    wanted = sum(d * np.roll(x.reshape(-1, row), -k, axis=1).ravel() for k, d in diagonals.items())
    result = e.linear_transform(e.encrypt(x), {k: e.encode(d) for k, d in diagonals.items()})
    assert e.decrypt(result)[0, :, 0].tolist() == (wanted % 2).tolist()


@needs_helib
@pytest.mark.parametrize(
    ("line", "reason"),
    [("rescale", "no levels"), ("ntt", "only circuits"), ("hadd --set level=0", "top level")],
)
def test_what_helib_cannot_do_is_unsupported(cli, line, reason):
    ran = cli(f"run {line} --variant helib --params toy-bgv --json")
    assert (ran.code, ran.record["status"]) == (4, "unsupported")
    assert reason in ran.err


def test_without_helib_the_cell_is_skipped_with_the_fix(cli, monkeypatch):
    monkeypatch.setenv("CIPHERBENCH_HELIB_PYTHON", "false")
    ran = cli("run compare --variant helib --params toy-compare --json")
    assert (ran.code, ran.record["status"]) == (4, "skipped")
    assert "CMAKE_PREFIX_PATH" in ran.err


def test_helib_does_not_run_ckks(cli):
    assert "helib does not run CKKS" in cli("run hadd --variant helib --params toy").err


@needs_helib
@pytest.mark.parametrize(
    "line",
    ["sorting --set count=3", "img_col --set ciphertexts=2", "private_q --set ciphertexts=2"],
)
def test_applications_with_a_second_context_and_a_helper_thread(cli, line):
    Path("set.yaml").write_text(
        "{scheme: bgv, m: 1365, p: 11, log_q: 472, circuit: univariate, d: 2, l: 2}"
    )
    ran = cli(f"compare helib cpu --params set.yaml --workload {line}")
    assert ran.code == 0
    assert "no speedup" not in ran.out
