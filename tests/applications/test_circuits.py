"""Each application's circuit, with answers worked out here in plain Python."""

import numpy as np
import pytest
from backends import CPU, CUDA, OFFLOADED

from cipherbench import CleartextEvaluator, load_parameters
from cipherbench.exhibits import EXHIBITS
from cipherbench.measure.job import jobs_for, make_job
from cipherbench.workloads import WORKLOADS, Task
from cipherbench.workloads.applications import network

CLEAR = pytest.param(CleartextEvaluator, id="cleartext")
ON_A_GPU = [backend for backend in (*CUDA[:2], *OFFLOADED) if not backend.values[0].emulated]
BACKENDS = [CLEAR, CPU[0], *ON_A_GPU]
TOY = {"scheme": "bgv", "m": 1365, "p": 11, "log_q": 720, "circuit": "univariate", "d": 4, "l": 4}
TOP = 2**32 - 1


def run(make, name, parameters, given=None, data_path=None, **settings):
    found, parameters = WORKLOADS[name], load_parameters(parameters)
    bare = Task(parameters, found.settings_model(**settings), {})
    found.check(parameters, bare.settings)
    task = Task(parameters, bare.settings, found.completed(given, bare, data_path))
    e = make(parameters)
    e.rehearse(step := found.build(e, task))
    result = found.read(e, step())
    assert np.array_equal(result, found.expected(task))
    return result, task


@pytest.mark.parametrize("make", BACKENDS)
@pytest.mark.parametrize("managed", [True, False])
def test_sorting_and_min_with_ties_and_extremes(make, managed):
    arrays = [[TOP, 0, TOP, 0, 6], [9, 9, 9, 9, 9], [5, 4, 3, 2, 1]]
    given = {"a": np.array(arrays).T}
    found, _ = run(make, "sorting", TOY, given, slot_manager=managed)
    assert found.T.tolist() == list(map(sorted, arrays))
    found, _ = run(make, "min", TOY, given, slot_manager=managed)
    assert found.tolist() == [list(map(min, arrays))]


@pytest.mark.parametrize(("count", "stages"), [(2, 0), (2, 6), (3, 2), (7, 0), (7, 2), (22, 1)])
@pytest.mark.parametrize("layout", [{}, {"circuit": "bivariate", "d": 10, "l": 1}, {"r": 2}])
def test_every_place_can_hold_the_minimum(count, stages, layout):
    arrays = min(count, 12)
    values = np.random.default_rng(count).integers(100, TOP, (count, arrays))
    values[count - 1 - np.arange(arrays), np.arange(arrays)] = np.arange(arrays)
    ring = TOY | layout | {"log_q": 1900}
    found, _ = run(CleartextEvaluator, "min", ring, {"a": values}, stages=stages)
    assert found.tolist() == [list(range(arrays))]


@pytest.mark.parametrize("make", BACKENDS)
@pytest.mark.parametrize(
    ("query", "branch", "options"),
    [
        ("add", lambda x: x - 4, {}),
        ("multiply", lambda x: x * -4, {"slot_manager": False}),
        ("power", lambda x: x**21, {"non_blocking": False}),
        ("unknown", lambda x: x, {}),
    ],
)
@pytest.mark.parametrize("r", [1, 3])
def test_each_query(make, query, branch, options, r):
    settings = {"query": query, "operand": -4, "exponent": 21, "ciphertexts": 2} | options
    found, task = run(make, "private_q", TOY | {"r": r}, **settings)
    assert found.tolist() == [[branch(x) % 11**r for x in row] for row in task.inputs["a"].tolist()]


@pytest.mark.parametrize("exponent", [0, 1])
def test_the_lowest_exponents(exponent):
    found, task = run(CleartextEvaluator, "private_q", TOY, exponent=exponent, ciphertexts=1)
    assert np.array_equal(found, task.inputs["a"] ** exponent)


def test_exponents_are_not_reduced():
    jobs = (make_job("private_q", None, "cpu", {"exponent": k}) for k in (64, 1024))
    low, high = (job.problem().work().key_switches for job in jobs)
    assert high - low == 4 * 100


@pytest.mark.parametrize("make", BACKENDS)
@pytest.mark.parametrize("options", [{}, {"slot_manager": False}, {"digits": "server"}], ids=str)
def test_recolouring_at_the_threshold_and_at_the_extremes(make, options):
    ring = {"scheme": "bgv", "m": 1365, "p": 11, "log_q": 330}
    if "digits" in options:
        ring |= {"r": 6, "log_q": 2016}
    count = 2 if "digits" in options or make is not CleartextEvaluator else 20
    pixels = np.random.default_rng(0).integers(0, 60, (count, 15, 3))
    pixels[0, :5] = [[30, 40, 0], [30, 39, 12], [30, 39, 13], [255, 255, 255], [1, 1, 1]]
    settings = {"colour": "black", "threshold": 50, "red": 0, "green": 150, "blue": 400} | options
    found, _ = run(make, "img_col", ring, {"pixels": pixels}, **settings)
    assert found[0, :5].tolist() == [
        [3000, 4000, 0],
        [3000, 3900, 1200],
        [3000, 3900, 1300],
        [25500] * 3,
        [0, 150, 400],
    ]


def test_the_network_has_16_bit_sums_and_90_percent_on_images_it_has_not_seen(mnist):
    weights, (pixels, labels) = network.trained(mnist, 64)
    hidden, scores = weights.sums(pixels)
    assert max(np.abs(hidden).max(), np.abs(scores).max()) < 2**15
    assert np.count_nonzero(scores.argmax(axis=1) == labels) >= 0.9 * len(labels) == 900


@pytest.mark.parametrize("make", [CLEAR, CPU[0], CUDA[1]])
def test_mlp_on_real_images(make, mnist):
    images = 1 if make is CPU[0].values[0] else 3
    scores, task = run(make, "mlp", "p3-B", data_path=mnist, images=images)
    i = {name: values.tolist() for name, values in task.inputs.items()}

    def layer(weights, bias, x):
        return [b + sum(map(int.__mul__, w, x)) for w, b in zip(weights, bias, strict=True)]

    hidden = layer(i["first"], i["first_bias"], i["pixels"][-1])
    assert min(hidden) < 0 < max(hidden)
    assert scores[-1].tolist() == layer(i["second"], i["second_bias"], [max(h, 0) for h in hidden])


@pytest.mark.parametrize("make", [CLEAR, CUDA[1]])
def test_mlp_without_the_key_holder(make, mnist, monkeypatch):
    monkeypatch.delattr("cipherbench.fhe.group.GroupMember.reencode")
    _, task = run(make, "mlp", "mlp-server", data_path=mnist, digits="server")
    assert task.parameters.security_bits >= 128


def test_the_papers_sizes_fit_their_noise_budgets():
    cells = [c for c in EXHIBITS["cipherbench-applications"].cells("paper") if c.variant == "tuned"]
    assert all(job.problem().budget.margin_bits > 16 for job in jobs_for(cells))
    sizes = {"sorting": 16, "min": 16, "img_col": 16 * 700 * 3, "private_q": 100 * 2124}
    for name, size in sizes.items():
        assert next(iter(make_job(name, None, "cpu").task().inputs.values())).size == size
