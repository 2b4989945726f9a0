"""TFHE-rs takes integers one by one. Its adapter is also tested on a stand-in for the library."""

import runpy
import shutil
import sys
from itertools import product
from pathlib import Path

import pytest

from cipherbench import home, load_results
from cipherbench.measure.job import make_job
from cipherbench.variants import Variant, digests, find_variant

TFHE = find_variant("tfhe_rs")
STAND_IN = Path(__file__).with_name("stand_in")
OBSTACLE = TFHE.obstacle()
REAL = pytest.param("real", marks=pytest.mark.skipif(bool(OBSTACLE), reason=f"tfhe_rs {OBSTACLE}"))
either = pytest.mark.parametrize("library", ["stand-in", REAL], indirect=True)
TOP = 2**64 - 1


@pytest.fixture(autouse=True)
def library(request, monkeypatch, tmp_path):
    if getattr(request, "param", "") != "real":
        # What an interpreter can import is remembered by its name, so this one has its own.
        python = tmp_path / "python"
        python.write_text(
            f'#!/bin/sh\nPYTHONPATH={STAND_IN}:$PYTHONPATH exec {sys.executable} "$@"'
        )
        python.chmod(0o755)
        monkeypatch.setenv("CIPHERBENCH_TFHE_RS_PYTHON", str(python))


@either
def test_it_compares_a_files_own_rows_and_no_padding(cli, library):
    Path("in.csv").write_text(f"a,b\n{TOP - 1},{TOP}\n{TOP},{TOP}\n{2**63},{2**63 - 1}\n")
    record = cli("run compare --variant tfhe_rs --input in.csv --json").record
    assert record["output"] == [1, 0, 0]
    assert (record["effective"]["bits"], record["effective"]["batch"]) == (64, 3)
    assert record["security"] == "128 bits, by its authors"
    assert record["check"]["checked_calls"] > len(record["samples_s"])


@either
@pytest.mark.parametrize(("workload", "expected"), [("sorting", [0, 7, 2**33]), ("min", [0])])
def test_it_orders_integers_as_wide_as_the_file_has(cli, library, workload, expected):
    Path("in.csv").write_text(f"a\n{2**33}\n0\n7\n")
    line = f"run {workload} --variant tfhe_rs --params sorting-32 --input in.csv --json"
    record = cli(line).record
    assert (record["output"], record["effective"]["bits"]) == (expected, 34)


@either
@pytest.mark.parametrize("workload", ["keygen", "encrypt", "decrypt"])
def test_it_does_the_key_holders_work(cli, library, workload):
    ran = cli(f"run {workload} --variant tfhe_rs --set batch=2")
    assert (ran.code, "64 bits, under " in ran.out) == (0, True), ran.err


@pytest.mark.parametrize("library", [REAL], indirect=True)
def test_a_record_has_the_build_and_the_size_of_32_blocks(cli, library):
    record = cli("run encrypt --variant tfhe_rs --json").record
    assert record["description"] == "TFHE-rs 1.8.2"
    assert record["provenance"]["compiler"].startswith("rustc 1.")
    assert record["provenance"]["build_type"] == "Release"
    assert record["costs"]["result_bytes"] == pytest.approx(32 * 2049 * 8, rel=0.01)


@pytest.mark.parametrize("workload", ["sorting", "min"])
def test_an_application_has_the_others_inputs_at_32_bits(cli, workload):
    settings = {"count": 11, "arrays": 3}
    ours, theirs = (make_job(workload, None, name, settings) for name in ("cpu", "tfhe_rs"))
    assert (ours.task().inputs["a"] == theirs.task().inputs["a"]).all()
    line = f"run {workload} --variant tfhe_rs --set count=11 --set arrays=3 --json"
    record = cli(line).record
    assert (record["status"], record["effective"]["bits"]) == ("ok", 32)


@pytest.mark.parametrize("count", range(2, 14))
def test_the_network_sorts_every_list_of_bits(monkeypatch, count):
    """Such a network sorts everything."""
    monkeypatch.setitem(sys.modules, "cipherbench_tfhe", object())
    layers = list(runpy.run_path(TFHE.folder / "tfhe_program.py")["merge_exchange"](count))
    rounds = (count - 1).bit_length()
    assert len(layers) == rounds * (rounds + 1) // 2
    sort = runpy.run_path(STAND_IN / "cipherbench_tfhe.py")["Keys"]().sort
    assert all(sort(bits, layers) == sorted(bits) for bits in product((0, 1), repeat=count))


def test_variant_check_finds_a_comparison_that_is_wrong_on_equal_integers(cli, monkeypatch):
    assert "tfhe_rs passes 4 cases" in cli("variant check tfhe_rs").out
    monkeypatch.setenv("STAND_IN_FAULT", "1")
    assert cli("variant check tfhe_rs --only compare").code == 3


def test_no_speedup_joins_two_schemes_and_the_record_opens_everywhere(cli):
    ran = cli("compare cpu tfhe_rs --workload compare --params toy-compare")
    assert "no speedup: scheme is tfhe against bgv" in ran.out
    (platform,) = Path("results").iterdir()
    assert set(load_results(platform.name)["scheme"]) == {"bgv", "tfhe"}


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("compare --set level=0", 2, "TFHE has no levels"),
        ("encrypt --params toy", 2, "encrypt needs a BGV set with circuit"),
        ("hmult --params toy", 4, "tfhe_rs does not run hmult"),
        ("mlp", 4, "tfhe_rs does not run mlp"),
    ],
)
def test_what_it_cannot_run_is_refused_with_the_reason(cli, line, code, message):
    ran = cli(f"run {line} --variant tfhe_rs")
    assert (ran.code, message in ran.err) == (code, True), ran.err


def test_a_module_from_other_sources_is_not_timed(cli, monkeypatch):
    monkeypatch.setenv("STAND_IN_EDIT", "// Edited.")
    assert "built from other sources" in cli("run compare --variant tfhe_rs").err


@pytest.mark.parametrize("name", ["src/lib.rs", "Cargo.lock"])
def test_an_edit_to_the_rust_makes_its_records_stale(tmp_path, monkeypatch, name):
    folder = shutil.copytree(TFHE.folder, tmp_path / "impls/tfhe_rs")
    before, copy = digests.of_run(TFHE), Variant(**dict(TFHE) | {"folder": folder})
    monkeypatch.setattr(home, "data", lambda: tmp_path)
    assert digests.of_run(copy) == before
    (folder / name).write_text((folder / name).read_text() + "\n")
    assert digests.of_run(copy) != before


def test_doctor_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.setenv("CIPHERBENCH_TFHE_RS_PYTHON", "/bin/false")
    said = " ".join(cli("doctor").out.split())
    assert "make tfhe_rs" in said
    assert "patent licence" in said
