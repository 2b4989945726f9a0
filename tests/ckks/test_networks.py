import numpy as np
import pytest
from backends import reference, shrunk
from numpy.polynomial.chebyshev import chebval
from scipy.signal import correlate

from cipherbench import CleartextEvaluator, Deep
from cipherbench.circuits.ckks.convolution import Convolutions, Layout
from cipherbench.circuits.ckks.relu import step_polynomials
from cipherbench.circuits.ckks.resnet import ResNet
from cipherbench.data import data_folder
from cipherbench.measure.job import make_job
from cipherbench.workloads.applications import resnet_network as clear


def test_the_polynomials_give_relu_and_leave_room_for_noise():
    x = y = np.linspace(-1, 1, 200_001)
    for stage in step_polynomials():
        assert abs(y).max() < 0.995 or y is x
        y = chebval(y, stage)
    assert abs(x * y - np.maximum(x, 0)).max() < 2**-10


@pytest.mark.parametrize(
    ("source", "inputs", "outputs", "kernel", "stride", "log_n"),
    [
        (Layout(32, 4), 3, 16, 3, 1, 16),
        (Layout(32, 4, 4), 64, 64, 3, 1, 16),
        (Layout(8, 8), 8, 8, 3, 1, 10),
        (Layout(8, 8), 8, 16, 3, 2, 11),
        (Layout(16, 4, 2), 16, 32, 3, 2, 12),
        (Layout(16, 4, 2), 16, 32, 1, 2, 12),
        (Layout(16, 2, 4), 32, 10, 1, 1, 13),
    ],
)
def test_a_convolution_matches_scipy(source, inputs, outputs, kernel, stride, log_n):
    e, normal = CleartextEvaluator(shrunk("gme", log_n)), np.random.default_rng(0).normal
    deep, side = Deep(e, slots=8), source.side // source.gap
    x, bias = normal(size=(side, side, inputs)), normal(size=outputs)
    weights = normal(size=(outputs, inputs, kernel, kernel))
    convolution = Convolutions(deep).make(source, weights, bias, stride)
    result = convolution(e.encrypt(source.pack(x[None], e.parameters.slots), 5))
    padded = np.pad(x, [(kernel // 2,) * 2] * 2 + [(0, 0)])
    wanted = np.dstack([correlate(padded, w.transpose(1, 2, 0), "valid") for w in weights]) + bias
    packed = convolution.target.pack(wanted[None, ::stride, ::stride], e.parameters.slots)
    assert (result.level, deep.bootstraps) == (3, 0)
    assert np.allclose(e.decrypt(result), packed)


@pytest.mark.parametrize(("name", "bootstraps"), [("boot", 5), ("neo-B-boot", 6)])
def test_a_small_encrypted_resnet_gives_the_clear_logits(name, bootstraps):
    shapes = [(4, 3, 3, 3), (4, 4, 3, 3), (4, 4, 3, 3), (8, 4, 3, 3), (8, 8, 3, 3), (5, 8, 1, 1)]
    images = np.random.default_rng(0).normal(size=(2, 8, 8, 3))
    layers, stages = clear.calibrated(clear.seeded_layers(shapes), images), step_polynomials()
    e = reference(shrunk(name))
    network = ResNet(e, 8, layers, stages)
    found = network.logits(e.decrypt(network(network.encrypt(images))))
    assert network.deep.bootstraps == bootstraps
    assert (
        abs(found - clear.logits(layers, images, clear.polynomial_relu(layers, stages))).max()
        < 1e-3
    )
    assert abs(found - clear.logits(layers, images, clear.true_relu)).max() < 0.02


@pytest.mark.parametrize(
    ("depth", "right", "largest"), [(20, 94, 23.3), (32, 92, 30), (56, 96, 35.5)]
)
def test_the_published_networks_have_their_known_answers(depth, right, largest):
    for name in (f"resnet{depth}.npz", clear.IMAGES_FILE):
        if not (data_folder() / name).exists():
            pytest.skip(f"needs {name}: run `cipherbench data get`, or set CIPHERBENCH_DATA")
    layers, images, labels = clear.load(data_folder() / f"resnet{depth}.npz", depth)
    x = clear.normalised(images).astype(np.float32)
    assert (
        np.count_nonzero(clear.logits(layers, x, clear.true_relu).argmax(axis=1) == labels) == right
    )
    assert max(clear.largest_inputs(layers, x)) == pytest.approx(largest, abs=0.05)


def test_resnet20_at_full_size_in_the_clear_twin():
    job = make_job("resnet20", None, "cpu")
    e, task = CleartextEvaluator(job.parameters), job.task()
    network = ResNet(e, clear.SIDE, clear.load(job.data_path, 20).layers, step_polynomials())
    # The twin's bootstrapping changes nothing but the level, and takes most of its time.
    network.deep._bootstrap = lambda x: e.encrypt(e.decrypt(x), network.deep.level)
    found = network.logits(
        e.decrypt(network(network.encrypt(clear.normalised(task.inputs["images"]))))
    )
    assert network.deep.bootstraps == 19
    assert np.allclose(found, job.workload.expected(task), atol=1e-8)
    assert job.workload.evidence(task, found, None)["clear"]["agreeing"] == 1
