import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from cipherbench import load_parameters
from cipherbench.host import machine
from cipherbench.parameters import named_sets
from cipherbench.variants import find_variant
from cipherbench.workloads import WORKLOADS


def needing(name):
    variant = find_variant(name)
    marks = [pytest.mark.skipif(bool(variant.obstacle()), reason=f"{name} {variant.obstacle()}")]
    return pytest.param(name, marks=marks + [pytest.mark.gpu] * (variant.device == "gpu"))


def write_operands(params, count):
    generator = np.random.default_rng(1)
    shape = (2, count)
    a, b = (
        generator.uniform(-9, 9, shape) if params == "toy" else generator.integers(0, 65537, shape)
    )
    Path("in.csv").write_text("a,b\n" + "".join(f"{x},{y}\n" for x, y in zip(a, b, strict=True)))
    return a, b


@pytest.mark.parametrize("variant", [needing("cpu"), needing("tuned")])
@pytest.mark.parametrize("params", ["toy", "toy-bgv"])
@pytest.mark.parametrize(
    "workload",
    [n for n, w in WORKLOADS.items() if n not in ("norm", "compare") and not w.is_one_run],
)
def test_each_workload_is_verified_and_timed(cli, workload, params, variant):
    ran = cli(f"run {workload} --variant {variant} --params {params} --set batch=2 --json")
    assert (ran.code, ran.record["status"]) == (0, "ok")
    assert ran.record["median_s"] == pytest.approx(np.median(ran.record["samples_s"]), rel=1e-5)
    assert ran.record["check"]["values"] >= 8 * 2 * 1024
    assert ran.record["security"].startswith("insecure")


@pytest.mark.parametrize(("params", "level"), [("toy", 2), ("toy-bgv", 3)])
@pytest.mark.parametrize(
    ("workload", "other"),
    [
        pytest.param(name, other, marks=needing(other).marks)
        for other in ("openfhe", "seal")
        for name in find_variant(other).workloads
        if name != "bootstrap"
    ],
)
def test_cpu_matches_another_library_on_the_same_file(cli, workload, params, level, other):
    write_operands(params, 2500)
    level = 3 if workload == "encrypt" else level
    flags = f"--params {params} --input in.csv --set steps=-3 --set level={level} --json"
    ours, theirs = (cli(f"run {workload} --variant {v} {flags}").record for v in ("cpu", other))
    assert (ours["reason"], theirs["reason"]) == ("", "")
    assert np.abs(np.subtract(ours["output"], theirs["output"])).max() < 1e-7
    assert ours["effective"]["log_q"] == pytest.approx(theirs["effective"]["log_q"], abs=0.1)


@pytest.mark.parametrize("variant", [needing("tuned")])
@pytest.mark.parametrize("params", [name for name in named_sets() if name.startswith("neo")])
def test_each_of_neos_sets_multiplies(cli, variant, params):
    assert cli(f"run hmult --variant {variant} --params {params}").code == 0


@pytest.mark.parametrize("params", ["toy", "toy-bgv"])
def test_a_long_file_gives_one_output_for_each_row(cli, params):
    a, b = write_operands(params, 5000)
    record = cli(f"run hmult --variant cpu --params {params} --input in.csv --json").record
    assert record["output"] == pytest.approx(a * b if params == "toy" else a * b % 65537, abs=1e-7)
    assert record["effective"]["batch"] == (5 if params == "toy" else 3)


def test_the_transform_of_x_is_a_root_of_the_ring(cli):
    Path("x.csv").write_text("a\n0\n1\n")
    (limbs,) = cli("run ntt --variant cpu --params toy --input x.csv --json").record["output"]
    for values, q in zip(limbs, load_parameters("toy").primes[:4], strict=True):
        assert len(set(values)) == 2048
        assert all(pow(value, 2048, q) == q - 1 for value in values)


@pytest.mark.parametrize(
    ("workload", "text"),
    [
        ("hmult", "{scheme: bgv, log_n: 12, p: 65537, log_q: 50}"),
        ("hmult", "{scheme: ckks, log_n: 12, levels: 0}"),
        ("rescale", "{scheme: ckks, log_n: 12, levels: 0}"),
        ("hrotate", "{scheme: ckks, log_n: 12, levels: 1, prime_bits: 22}"),
    ],
)
def test_an_exhausted_budget_gives_advice_that_works(cli, rows, workload, text):
    Path("small.yaml").write_text(text)
    ran = cli(f"run {workload} --variant cpu --params small.yaml --json")
    assert (ran.code, ran.record["status"], ran.record["median_s"]) == (3, "noise_exhausted", None)
    cli("report --platform", next(Path("results").iterdir()).name)
    assert [(r["status"], r["median_s"]) for r in rows("paper_tables/*/measurements.csv")] == [
        ("noise_exhausted", "")
    ]
    advice = ran.record["reason"].split("; ")[-1].partition(" would do")[0].replace(" with", ",")
    Path("small.yaml").write_text(f"{text.split(', levels')[0].split(', log_q')[0]}, {advice}}}")
    assert cli(f"run {workload} --variant cpu --params small.yaml").code == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "hmul --variant cpu --params toy",
            "workload = hmul: must be a Python file or one of hadd",
        ),
        (
            "hmult --variant gpu --params toy",
            "variant = gpu: must be one of boostcom, cheddar, compression, cpu",
        ),
        ("hmult --variant cpu --params gme-47", "gme-47: no such file or parameter set"),
        ("hmult --variant cpu --params .", "Is a directory"),
        ("hmult --variant cpu --params toy --input no.csv", "no.csv: No such file"),
        ("hmult --variant cpu --params toy --set batch", "KEY=VALUE"),
        ("hmult --variant cpu --params toy --set batch=2000", "batch = '2000': .* 1024"),
        ("hmult --variant cpu --params toy --set bacth=2", "bacth: unknown key"),
        ("hmult --variant cpu --params toy --set level=4", "level = 4: toy has 0 to 3"),
        ("hmult --variant cpu --params toy --set fuse=maybe", "fuse = maybe: must be one of true"),
        ("hrotate --variant cpu --params toy --set steps=1024", "would move no slot"),
        ("hrotate --variant cpu --params fv-vectors", "nothing to rotate"),
        ("hmult --variant cpu --params toy --platform ../up", r"platform = \.\./up"),
        ("hmult --variant tuned --params toy --set simd=auto", "simd: unknown key"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(cli, line, message):
    ran = cli(f"run {line}")
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert re.search(message, ran.err)
    assert not list(Path().iterdir())


def test_a_cell_too_large_for_memory_is_refused_quickly(cli):
    Path("big.yaml").write_text("{scheme: ckks, log_n: 17, levels: 120, dnum: 121}")
    start = time.process_time()
    ran = cli("run hmult --variant cpu --params big.yaml --set batch=1024")
    assert ran.code == 4
    assert "out_of_memory: needs about 1" in ran.err
    assert time.process_time() - start < 20


@pytest.mark.parametrize(
    ("fault", "params", "code", "message"),
    [
        ("last_slot", "toy", 3, "wrong_result: 1 of 2048 values in copy 1 of 8"),
        ("last_slot", "toy-bgv", 3, "at [1, 2047]"),
        ("last_repetition", "toy", 3, "in copy 8 of 8"),
        ("nan", "toy", 3, "at [0, 5], nan"),
        ("one_ciphertext", "toy", 3, "batch is 1, not 2"),
        ("crash", "toy", 4, "crashed: Aborted"),
        ("raise", "toy", 4, "crashed: exit status 1: ValueError: the mock gave up"),
        ("silent", "toy", 4, "crashed: no usable response"),
        ("no_samples", "toy", 4, "lacks its samples"),
        ("zero_time", "toy", 4, "samples_s.0 = 0.0"),
        ("hours", "toy", 3, "reports 360000 s of samples, but it ran for only"),
        ("nanoseconds", "toy", 3, "no CPU does that work in under"),
        ("milliseconds", "toy", 3, "each took at least 0.01 s by the wall clock"),
        ("log_pq", "toy", 3, "log PQ = 19.2, which is under its log Q = 192"),
        ("killed", "toy", 4, "crashed: Killed"),
        ("memory", "toy", 4, "out_of_memory"),
        ("hang --timeout 1s", "toy", 4, "timeout: no answer after 1 s"),
    ],
)
def test_a_faulty_variant_gets_no_time(cli, mock, fault, params, code, message):
    ran = cli(f"run hadd --variant mock --params {params} --json --set batch=2 --set fault={fault}")
    assert (ran.code, ran.record["median_s"], ran.record["samples_s"]) == (code, None, [])
    assert message in ran.err


def test_an_absent_baseline_is_named_with_its_fix(cli, monkeypatch):
    monkeypatch.setenv("CIPHERBENCH_OPENFHE_PYTHON", "/bin/false")
    ran = cli("compare openfhe cpu --params toy")
    assert ran.code == 4
    assert "no speedup: openfhe is skipped" in ran.out
    assert "make openfhe" in " ".join(cli("doctor").out.split())


def test_options_at_their_defaults_name_the_same_cell(cli):
    flags = "--set batch=1 --set fuse=True --set simd=portable"
    record = cli(f"run hadd --variant cpu --params toy --json {flags}").record
    assert record["cell"]["options"] == {"simd": "portable"}
    assert record["description"] == "portable"


def test_every_core_is_used_whatever_openmp_is_told(tmp_path):
    line = f"-m cipherbench run hadd --variant cpu --params toy --json --out {tmp_path}"
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OMP_PROC_BIND": "true"}
    record = json.loads(subprocess.check_output([sys.executable, *line.split()], env=environment))
    assert record["effective"]["threads"] == record["platform"]["threads"] == machine.threads()
