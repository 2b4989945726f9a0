"""A user's workload may have its own names, helpers beside it, and a complex result."""

from pathlib import Path

import pytest

WORKLOAD = """
import numpy as np
from constants import FACTOR

from cipherbench.workloads import Circuit


class Scaled(Circuit):
    summary, operands, polynomials = "Scales a price.", ("Price",), 4

    def build(self, evaluator, task):
        a = evaluator.encrypt(task.inputs["Price"], task.level)
        factor = evaluator.encode(np.full(task.parameters.slots, FACTOR))
        return lambda: evaluator.multiply_plain(a, factor)

    def expected(self, task):
        return task.inputs["Price"] * FACTOR


workload = Scaled()
"""


@pytest.fixture
def output(cli):
    Path("in.csv").write_text("Price\n1\n4\n")

    def of(name, factor):
        (folder := Path("plugins", name)).mkdir(parents=True)
        (folder / "workload.py").write_text(WORKLOAD)
        (folder / "constants.py").write_text(f"FACTOR = {factor}")
        return cli(f"run {name} --variant cpu --params toy --input in.csv --json").record["output"]

    return of


def test_each_workload_imports_the_helper_beside_it(output):
    assert (output("double", 2.0), output("treble", 3.0)) == ([2, 8], [3, 12])


def test_a_complex_result_keeps_its_imaginary_part(output):
    assert output("turned", 1 + 2j) == [[1, 2], [4, 8]]
    assert output("straight", 2 + 0j) == [2, 8]


def test_a_file_beside_a_workload_hides_no_installed_module(cli):
    Path("constants.py").write_text("FACTOR = 2.0")
    Path("wave.py").write_text(f"from wave import Wave_read\n{WORKLOAD}")
    assert cli("run wave.py --variant cpu --params toy").code == 0
