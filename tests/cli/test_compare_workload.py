"""`run compare`, as a user meets it."""

from pathlib import Path

import pytest

TOP = 2**64 - 1
RING = "scheme: bgv, m: 1365, p: 11, circuit: univariate"


def test_a_file_of_64_bit_integers(cli):
    pairs = [(TOP - 1, TOP), (TOP, TOP), (TOP, 0), (0, 1), (2**53, 2**53 + 1), (2**63, 2**63 - 1)]
    Path("in.csv").write_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    record = cli("run compare --variant cpu --params toy-compare --input in.csv --json").record
    assert record["output"] == [1, 0, 0, 1, 1, 0]


@pytest.mark.parametrize(("layout", "limit"), [("d: 4, l: 7", 2**64), ("d: 2, l: 1", 36)])
def test_an_operand_that_the_digits_cannot_hold_names_its_row(cli, layout, limit):
    Path("set.yaml").write_text(f"{{{RING}, log_q: 300, {layout}}}")
    Path("in.csv").write_text(f"a,b\n1,{limit - 1}\n1,{limit}\n")
    ran = cli("run compare --variant cpu --params set.yaml --input in.csv")
    assert ran.code == 2
    assert f"row 2 (line 3): b = '{limit}': must be from 0 to {limit - 1}" in ran.err


def test_a_modulus_too_small_for_the_depth_gets_advice_that_works(cli):
    Path("set.yaml").write_text(f"{{{RING}, d: 4, l: 7, log_q: 140}}")
    ran = cli("run compare --variant cpu --params set.yaml --json")
    assert (ran.code, ran.record["status"], ran.record["median_s"]) == (3, "noise_exhausted", None)
    advice = ran.record["reason"].split("; ")[-1].partition(" would do")[0].replace(" with", ",")
    Path("set.yaml").write_text(f"{{{RING}, d: 4, l: 7, {advice}}}")
    assert cli("run compare --variant cpu --params set.yaml").code == 0


@pytest.mark.parametrize("workload", ["hmult", "hrotate", "padd", "ntt", "norm"])
def test_single_operations_run_on_the_same_rings(cli, workload):
    assert cli(f"run {workload} --variant cpu --params toy-compare").code == 0


def test_a_set_of_the_wrong_kind_is_refused(cli):
    ran = cli("run compare --params gme --variant cpu")
    assert ran.code == 2
    assert "needs a BGV set with circuit" in ran.err


def test_a_record_has_the_circuits_steps_and_on_request_its_largest_norm(cli):
    line = "run compare --variant cpu --params toy-compare --json"
    plain, measured = cli(line).record, cli(f"{line} --set measure_norms=true").record
    assert list(plain["steps_s"]) == ["Extraction", "UnivarLT+EQ", "ShiftMul", "ShiftAdd"]
    assert min(plain["steps_s"].values()) > 0
    assert plain["largest_norm"] is None
    assert 2 < measured["largest_norm"] < 6
    del measured["check"]["checked_calls"], plain["check"]["checked_calls"]
    assert (measured["check"], measured["work"]) == (plain["check"], plain["work"])
