"""Without hoisting, a circuit gives the same result from whole key switches."""

import numpy as np
import pytest
from backends import CPU, NEO, TENSORFHE, shrunk

from cipherbench import Deep, Recipe, TracingEvaluator
from cipherbench.circuits.ckks.matrix import from_diagonals
from cipherbench.circuits.ckks.rotations import Rotations
from cipherbench.measure.job import make_job


def test_each_rotation_is_then_a_whole_key_switch(boot):
    e, steps = TracingEvaluator(boot), [1, 2, 3, 5]
    x = e.encrypt([0.5])
    whole = len(steps) * e.trace(lambda: e.rotate(x, 1)).counts["transforms"]
    plain, hoisted = (
        e.trace(lambda hoist=hoist: Rotations(e, hoist=hoist).each(x, steps)).counts["transforms"]
        for hoist in (False, True)
    )
    assert hoisted < plain == whole


@pytest.mark.parametrize("make", [CPU[0], *TENSORFHE, *NEO])
def test_a_matrix_gives_the_same_product(make):
    e = make(shrunk("toy"))
    x, *rows = np.random.default_rng(0).uniform(-1, 1, (5, e.parameters.slots))
    matrix = from_diagonals(Rotations(e, hoist=False), dict(enumerate(rows)), hoist_twice=True)
    wanted = sum(row * np.roll(x, -k) for k, row in enumerate(rows))
    assert np.abs(e.decrypt(matrix(e.encrypt(x)))[0] - wanted).max() < 1e-5


def test_bootstrapping_keeps_its_precision(boot):
    deep = Deep(CPU[0].values[0](boot), hoist=False)
    values = np.random.default_rng(0).uniform(-1, 1, boot.slots)
    x = deep.reserve(deep.encrypt(values, 0), 1)
    assert deep.bootstraps == 1
    assert np.abs(deep.decrypt(x)[0] - values).max() < deep.plan.error()


@pytest.mark.parametrize(
    ("workload", "settings"),
    [("bootstrap", {}), ("helr", {"iterations": 3}), ("resnet20", {"images": 1})],
)
def test_the_setting_reaches_every_matrix_of_a_workload(workload, settings, monkeypatch):
    def hoisted_calls(hoist):
        job = make_job(workload, "boot[log_n=15]", "cpu", settings | {"hoist": hoist})
        e, calls = TracingEvaluator(job.task().parameters), []
        for name in ("rotations", "matrix_product", "raise_to_product", "sum_of_rotations"):
            real = getattr(e, name)
            monkeypatch.setattr(e, name, lambda *a, f=real, **k: calls.append(1) or f(*a, **k))
        job.workload.build(e, job.task())()
        return len(calls)

    assert hoisted_calls(True) > hoisted_calls(False) == 0


@pytest.mark.parametrize(
    ("name", "klss", "hoisted", "plain"),
    [("neo-B-boot", False, 7018, 14_911), ("neo-C-boot", True, 19_090, 18_995)],
)
def test_hoisting_halves_the_hybrid_methods_transforms_and_spares_klss_none(
    name, klss, hoisted, plain
):
    def transforms(hoist):
        job = make_job("bootstrap", name, "cpu", {"hoist": hoist})
        e = TracingEvaluator(job.task().parameters, Recipe(klss=klss))
        return e.trace(job.workload.build(e, job.task())).counts["transforms"]

    assert (transforms(True), transforms(False)) == (hoisted, plain)
