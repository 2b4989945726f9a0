"""A sound library passes, and every digit shown for a user's file is right."""

import math
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cipherbench import Recipe, evaluator
from cipherbench.measure.digits import right_digits
from cipherbench.measure.job import make_job

SEALS = "{scheme: ckks, log_n: 15, prime_bits: [60, 40, 40, 40, 40, 40, 40, 40], dnum: 8}"
FAINT = """
from cipherbench.workloads.base import Circuit

class Faint(Circuit):
    summary, operands = "Scales its operand down.", ("a",)
    polynomials = 4

    def build(self, evaluator, task):
        a = evaluator.encrypt(task.inputs["a"])
        return lambda: evaluator.linear_combination([a], [1e-14])

    def expected(self, task):
        return 1e-14 * task.inputs["a"]

workload = Faint()
"""


@pytest.mark.filterwarnings("ignore:.*insecure")
@pytest.mark.parametrize("workload", ["hadd", "hmult", "hrotate", "rescale"])
def test_a_library_may_use_its_public_key_and_uncentred_digits(cli, workload):
    """The engine stands in for such a library, which chance must not be able to fail."""
    Path("set.yaml").write_text(SEALS)
    job = make_job(workload, "set.yaml", "openfhe")
    problem, task = job.problem(), job.task()
    library = evaluator("set.yaml", recipe=Recipe(False, False), key_seed=1)
    encrypt = library.encrypt
    library.encrypt = lambda values, level: encrypt(values, level, public=True)
    error = np.abs(library.decrypt(job.workload.build(library, task)()) - problem.expected()).max()
    assert 3 * error < problem.budget.tolerance < 2**-10
    assert math.log2(job.request()["scale"]) == pytest.approx(40, abs=0.01)
    assert job.request()["scale"] == library.encrypt([0], None).state.scale


def test_a_row_that_the_largest_would_swamp_is_named(cli):
    Path("in.csv").write_text("a,b\n1000000000000,1000000000000\n1.5,2\n0,7\n0.001,3\n")
    ran = cli("run hmult --variant cpu --params toy --input in.csv")
    assert (ran.code, "swamp the result of rows 2, 4;" in ran.err) == (2, True)
    assert not list(Path().glob("results/*/records/*"))


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("hadd --params toy", "a,b\n1e-13,2e-13\n3e-13,1e-13"),
        ("hmult --params toy", "a,b\n1e-7,2e-7\n3e-7,1e-7"),
        ("norm --params toy-compare", "a\n1e-15\n2e-15"),
        ("bootstrap --params toy-boot", "a\n1e-12\n-2e-12"),
    ],
)
def test_a_file_whose_results_could_all_pass_as_zero_is_refused(cli, cell, text):
    Path("in.csv").write_text(f"{text}\n")
    ran = cli(f"run {cell} --variant cpu --input in.csv")
    assert (ran.code, "in.csv: the largest result is" in ran.err) == (2, True)
    assert not list(Path().glob("results/*/records/*"))


def test_so_is_a_workload_whose_results_could(cli):
    Path("faint.py").write_text(FAINT)
    ran = cli("run faint.py --variant cpu --params toy")
    assert (ran.code, "faint.py: the largest result is 1e-14" in ran.err) == (2, True)


def test_a_workload_without_its_size_is_told_so(cli):
    Path("faint.py").write_text(FAINT.replace("polynomials = 4", ""))
    ran = cli("run faint.py --variant cpu --params toy")
    assert (ran.code, "faint.py: must set `polynomials`" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("workload", "rows", "expected"),
    [
        ("hadd", "1.5,-1.5\n0,0", [0, 0]),
        ("hadd", "1e-9,2e-9", [3e-9]),
        ("hmult", "1.5,2\n-0.25,4\n0,5\n1e-20,1e-20", [3, -1, 0, 0]),
        ("hmult", "1e12,1e12\n0,0\n3e11,2e11", [1e24, 0, 6e22]),
        ("hadd", "1e6,1\n0.25,0.5", [1000001, 0.75]),
    ],
)
def test_a_file_gives_exactly_its_right_digits(cli, workload, rows, expected):
    Path("in.csv").write_text(f"a,b\n{rows}\n")
    output = cli(f"run {workload} --variant cpu --params toy --input in.csv --json").record[
        "output"
    ]
    assert output == pytest.approx(expected, rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("value", "true", "shown"),
    [
        (5.2e-18, 1e-18, 0),  # Rounding at the 17th place would give 1e-17.
        (1.23452, 1.23449, 1.2345),
        (1.23456, 1.23454, 1.235),
        (1e-25, 0, 0),
        (1.2300007e-30, 1.23e-30, 1.23e-30),
        (1.2300007e40, 1.23e40, 1.23e40),
        (0.1 + 0.2, 0.1 + 0.2, 0.1 + 0.2),
    ],
)
def test_an_error_never_carries_into_a_digit_that_is_shown(value, true, shown):
    assert right_digits(np.array([[value]]), np.array([[true]], float)).tolist() == [[shown]]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.floats(-1e6, 1e6), st.floats(1e-6, 1e3), st.sampled_from([-1, 1]))
def test_what_is_shown_is_the_true_value_rounded(true, error, sign):
    (shown,) = right_digits(np.array([true + sign * error]), np.array([true])).tolist()
    roundings = {place: float(round(Decimal(true), place)) for place in range(-8, 7)}
    place = max(place for place, rounded in roundings.items() if rounded == shown)
    # One place further, the error either reaches the digit or carries into it.
    further = round(Decimal(true + sign * error), place + 1) != round(Decimal(true), place + 1)
    assert further or 2.001 * error > 10.0 ** -(place + 1)
