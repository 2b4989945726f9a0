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
from cipherbench.workloads.applications.resnet import RELU_RANGE, RELU_TOLERANCE


def test_the_polynomials_give_relu_and_leave_room_for_noise():
    x = y = np.linspace(-1, 1, 200_001)
    for stage in step_polynomials():
        assert abs(y).max() < 0.995 or y is x
        y = chebval(y, stage)
    assert abs(x * y - np.maximum(x, 0)).max() < 2**-13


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
@pytest.mark.parametrize("name", ["gme", "boot"], ids=["textbook", "lean"])
def test_a_convolution_matches_scipy(name, source, inputs, outputs, kernel, stride, log_n):
    e, normal = CleartextEvaluator(shrunk(name, log_n)), np.random.default_rng(0).normal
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


@pytest.mark.parametrize(("name", "bootstraps"), [("boot", 7), ("neo-B-boot", 9)])
def test_a_small_encrypted_resnet_gives_the_clear_logits(name, bootstraps):
    shapes = [(4, 3, 3, 3), (4, 4, 3, 3), (4, 4, 3, 3), (8, 4, 3, 3), (8, 8, 3, 3), (5, 8, 1, 1)]
    images = np.random.default_rng(0).normal(size=(2, 8, 8, 3))
    layers, stages = clear.seeded_layers(shapes), step_polynomials()
    e = reference(shrunk(name))
    network = ResNet(e, 8, layers, stages, RELU_RANGE)
    found = network.logits(e.decrypt(network(network.encrypt(images))))
    assert network.deep.bootstraps == bootstraps
    wanted = clear.logits(layers, images, clear.polynomial_relu(stages, RELU_RANGE))
    assert abs(found - wanted).max() < 1e-3
    assert abs(found - clear.logits(layers, images, clear.true_relu)).max() < 0.02


def published(depth):
    for name in (f"resnet{depth}.npz", clear.IMAGES_FILE):
        if not (data_folder() / name).exists():
            pytest.skip(f"needs {name}: run `cipherbench data get`, or set CIPHERBENCH_DATA")
    return clear.load(data_folder() / f"resnet{depth}.npz", depth)


def logits_and_largest_input(layers, images):
    """With a true ReLU."""
    largest = []
    x = clear.normalised(images).astype(np.float32)
    logits = clear.logits(layers, x, lambda v: largest.append(abs(v).max()) or np.maximum(v, 0))
    return logits, max(largest)


@pytest.mark.parametrize(
    ("depth", "right", "largest"), [(20, 94, 23.3), (32, 92, 30), (56, 96, 35.5)]
)
def test_the_published_networks_have_their_known_answers(depth, right, largest):
    layers, images, labels = published(depth)
    logits, found = logits_and_largest_input(layers, images)
    assert np.count_nonzero(logits.argmax(axis=1) == labels) == right
    assert found == pytest.approx(largest, abs=0.05)


def unseen(photographs):
    """By kind, images that the networks were not trained or scored on."""
    generator, shape = np.random.default_rng(0), photographs.shape
    row, column = np.indices(shape[1:3])
    patterns = [(row // k + column // k * both) % 2 for k in (1, 2, 4) for both in (0, 1)]
    return {
        "mirrored": photographs[:, :, ::-1],
        "inverted": 255 - photographs,
        "high contrast": 255 * (photographs > 127),
        "noise": generator.integers(0, 256, shape),
        "black and white noise": 255 * generator.integers(0, 2, shape),
        "stripes and squares": 255 * np.stack([patterns] * 3, axis=-1),
        "flat": np.array([np.full(shape[1:], grey) for grey in (0, 128, 255)]),
    }


@pytest.mark.parametrize("depth", [20, 32, 56])
def test_unseen_images_stay_well_inside_the_range_of_the_published_networks(depth):
    layers, photographs, _ = published(depth)
    for kind, images in unseen(photographs).items():
        assert 1.5 * logits_and_largest_input(layers, images)[1] < RELU_RANGE, kind


@pytest.mark.parametrize("depth", [None, 20, 32, 56], ids=lambda depth: str(depth or "stand-in"))
def test_unseen_images_get_the_logits_of_a_true_relu(depth):
    layers, photographs, _ = published(depth) if depth else clear.load(None, 20)
    polynomials = clear.polynomial_relu(step_polynomials(), RELU_RANGE)
    for kind, images in unseen(photographs[:2]).items():
        found = clear.logits(layers, clear.normalised(images), polynomials)
        assert abs(found - logits_and_largest_input(layers, images)[0]).max() < RELU_TOLERANCE, kind


def test_resnet20_at_full_size_in_the_clear_twin():
    job = make_job("resnet20", None, "cpu")
    e, task = CleartextEvaluator(job.parameters), job.task()
    layers = clear.load(job.data_path, 20).layers
    network = ResNet(e, clear.SIDE, layers, step_polynomials(), RELU_RANGE)
    # The twin's bootstrapping changes nothing but the level, and takes most of its time.
    network.deep._bootstrap = lambda x: e.encrypt(e.decrypt(x), network.deep.level)
    found = network.logits(
        e.decrypt(network(network.encrypt(clear.normalised(task.inputs["images"]))))
    )
    assert network.deep.bootstraps == 28
    assert np.allclose(found, job.workload.expected(task), atol=1e-8)
    assert job.workload.evidence(task, found, None)["clear"]["agreeing"] == 1
