"""The workloads that bootstrap, as a user runs them."""

from pathlib import Path

import numpy as np
import pytest

from cipherbench.errors import WrongResult
from cipherbench.measure.job import make_job
from cipherbench.variants import find_variant

TOY = "--variant cpu --params toy-boot"


def column(name, values):
    Path(name).write_text("\n".join(["a", *map(str, np.ravel(values))]))


def test_a_users_numbers_are_bootstrapped(cli):
    values = np.linspace(-1, 1, 21)
    column("x.csv", values)
    record = cli(
        f"run bootstrap {TOY} --input x.csv --set slots=8 --set multiply=true --json"
    ).record
    assert np.allclose(record["output"], values, atol=2**-16)
    assert record["effective"]["batch"] == 3
    assert record["counters"] | {"levels_left": 6, "sparse_weight": 32} == record["counters"]


def test_a_tolerance_that_is_not_met_is_a_wrong_result(cli):
    ran = cli(f"run bootstrap {TOY} --set slots=8 --set tolerance=1e-12 --json")
    assert (ran.code, ran.record["status"], ran.record["median_s"]) == (3, "wrong_result", None)


def test_openfhe_bootstraps_the_same_inputs(cli):
    if obstacle := find_variant("openfhe").obstacle():
        pytest.skip(f"openfhe {obstacle}")
    Path("p.yaml").write_text("{scheme: ckks, log_n: 10, levels: 23, prime_bits: 54}")
    line = "run bootstrap --variant openfhe --params p.yaml --set slots=16 --set tolerance=1e-3"
    record = cli(f"{line} --json").record
    assert (record["status"], record["check"]["values"]) == ("ok", 512)
    assert 0 < record["counters"]["levels_left"] < 23


def test_helr_trains_as_in_the_clear_and_is_timed_by_iteration(cli, mnist):
    record = cli(
        f"run helr {TOY} --set iterations=7 --set batch=2 --json --data", mnist.parent
    ).record
    assert record["counters"]["bootstraps"] == pytest.approx(6 / 7)
    assert (
        record["accuracy"]["right"] == record["clear"]["right"] > 0.7 * record["accuracy"]["images"]
    )
    assert record["check"]["worst_error"] < 1e-4
    assert 14 * sum(record["samples_s"]) < record["wall_s"] < 100 * sum(record["samples_s"]) + 20


def test_helr_trains_on_a_users_images(cli):
    images = np.zeros((10, 785), int)
    images[:5, 0], images[:5, 1:100], images[5:, -100:] = 1, 255, 255
    column("mine.csv", images)
    record = cli(f"run helr {TOY} --set iterations=2 --input mine.csv --json").record
    assert (record["accuracy"], "data" in record["provenance"]) == (
        {"right": 2, "images": 2},
        False,
    )
    ((_, first, *_, last),) = record["output"]
    assert first > 0 > last


def test_a_users_picture_changes_neither_the_network_nor_its_range(tmp_path):
    column(path := tmp_path / "image.csv", np.repeat([0, 255], 3072))
    own, usual = (make_job("resnet20", None, "cpu", operands=p).task() for p in (path, None))
    assert (own.settings.images, own.settings.relu_range) == (2, 64)
    network = usual.inputs.keys() - {"images", "labels"}
    assert own.inputs.keys() == network | {"images"}
    assert all(np.array_equal(own.inputs[name], usual.inputs[name]) for name in network)


def test_helr_at_full_size_learns_and_worse_weights_are_refused(mnist):
    job = make_job("helr", None, "cpu", data=mnist.parent)
    task = job.task()
    weights = job.workload.expected(task)
    assert task.inputs["drawn"].shape[-1] == 1024
    assert job.evidence(weights)["accuracy"]["right"] > 0.94 * 200
    with pytest.raises(WrongResult, match="points from that of the clear training"):
        job.evidence(weights * (np.arange(weights.shape[1]) % 3 == 0))


def test_logits_far_from_the_true_relus_are_refused():
    job = make_job("resnet20", None, "cpu")
    with pytest.raises(WrongResult, match="with a true ReLU"):
        job.evidence(job.workload.expected(job.task()) + 1.2)


def test_a_set_that_cannot_hold_the_precision_is_refused_before_any_key(cli):
    ran = cli("run resnet20 --variant cpu --params neo-G --set key_gb=1 --json")
    assert (ran.code, ran.record["status"]) == (3, "noise_exhausted")
    assert "the tolerance is 0.05; log_q: " in ran.record["reason"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("bootstrap --params toy", "spends 14 levels, and it has 3"),
        ("helr --params toy-bgv", "takes a CKKS set"),
        ("bootstrap --set slots=100", "slots = 100: must be a power of two"),
        ("bootstrap --params neo-D --set key_gb=5", "5 GB of keys: the fewest take 5.59 GB"),
        ("bootstrap --input large.csv", "must be from -1 to 1"),
        ("bootstrap --input large.csv --set batch=2", "large.csv already fixes that"),
        ("helr --input large.csv", "a class of 0 or 1 and then 784 pixels"),
        ("resnet20 --params toy-boot", "needs 16384 slots"),
        ("resnet20 --set batch=4 --set images=2", "batch = 4: must be at most 2 images"),
        ("resnet20 --input large.csv", "each image takes 3072"),
        ("resnet32 --data .", "resnet32.npz: bn1.weight must hold finite numbers, in shape (16,)"),
    ],
)
def test_bad_input_is_named(cli, line, words):
    column("large.csv", [2])
    np.savez("resnet32.npz", other=[1])
    np.savez("cifar10_test_100.npz", other=[1])
    ran = cli(f"run {line} --variant cpu")
    assert ran.code == 2
    assert words in ran.err
