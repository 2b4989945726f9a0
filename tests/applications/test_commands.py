"""The applications as a user runs them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cipherbench import BadInput
from cipherbench.files import pictures
from cipherbench.measure.job import make_job
from cipherbench.records import Record
from cipherbench.records.ratios import speedup

TOY = "--variant cpu --params toy-apps"
PICTURE = np.random.default_rng(0).integers(0, 256, (3, 7, 4), np.uint8)


def test_a_users_picture_is_recoloured_saved_and_shown(cli, rows):
    name = "my <b>$x$.png"
    Image.fromarray(PICTURE).save(name)
    options = "--set colour=RED --set threshold=200 --set red=50 --set green=100 --set blue=300"
    ran = cli(
        f"run img_col {TOY} {options} --platform mine --output out/new.png --json --input", name
    )
    rgb = PICTURE[..., :3].astype(int)
    near = np.linalg.norm(rgb - [255, 0, 0], axis=2, keepdims=True) < 200
    wanted = np.where(near, np.minimum(np.floor(rgb * [0.5, 1, 3] + 0.5), 255), rgb)
    assert 0 < near.sum() < near.size
    assert ran.record["output"] == wanted.tolist()
    assert np.array_equal(Image.open("out/new.png"), np.dstack([wanted, PICTURE[..., 3]]))

    record = Record(**{k: v for k, v in ran.record.items() if k != "output"})
    assert np.array_equal(pictures.from_thumbnail(record.pictures.after), wanted)
    assert 0 < record.costs.client_s < record.median_s
    assert [c.plain_modulus for c in (record.effective, *record.contexts)] == [11, 11**6]
    other = record.contexts[0].model_copy(update={"log_q": 300})
    assert (
        "another context" in speedup(record, record.model_copy(update={"contexts": [other]})).note
    )

    assert cli("report --platform mine").code == 0
    (svg,) = Path().glob("figures/*/cipherbench-img-col.svg")
    assert "my &lt;b&gt;$x$.png, after" in svg.read_text()
    assert svg.read_text().count("<image") == 2
    assert float(rows("paper_tables/*/measurements.csv")[0]["client_s"]) > 0


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "I;16"])
def test_every_kind_of_png(tmp_path, mode):
    grey = np.array([[0, 255, 0 if mode == "1" else 102]], np.uint8)
    wide = Image.fromarray(grey.astype(np.uint16) * 257)
    (wide if mode == "I;16" else Image.fromarray(grey).convert(mode)).save(tmp_path / "a.png")
    assert np.array_equal(
        pictures.read_png(tmp_path / "a.png", 3), np.dstack([grey] * 3 + [255 + 0 * grey])
    )


@pytest.mark.parametrize(
    ("workload", "options", "wanted"),
    [
        ("sorting", "", [0, 7, 7, 4294967295]),
        ("min", "--set stages=0", [0]),
        ("private_q", "--set query=add --set operand=5", [1, 4, 5, 1]),
    ],
)
def test_a_users_column(cli, workload, options, wanted):
    large = 10 if workload == "private_q" else 4294967295
    Path("in.csv").write_text(f"Readings\n\nid;A\n1;7\n2;{large}\n\n3;0\n4;7\n")
    assert cli(f"run {workload} {TOY} {options} --input in.csv --json").record["output"] == wanted


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sorting --set count=20", "p = 19: ranking 20 integers"),
        ("sorting --set arrays=334", "sorting-32 holds 333"),
        ("sorting --set batch=2", "--set batch: unknown key; sorting on cpu takes seed"),
        ("sorting --set non_blocking=false", "unknown key"),
        ("sorting --input one.csv", "has 1 rows, and sorting takes 2 to 64"),
        ("min --input one.csv --set count=2", "one.csv already fixes that"),
        ("min --params toy-bgv", "needs a BGV set with circuit"),
        ("private_q --params toy", "needs a BGV set with circuit"),
        ("private_q --set query=drop", "query = "),
        ("mlp --params toy-apps", "needs a row of 896 slots"),
        ("mlp --params toy", "need a BGV set"),
        ("mlp --params p3-B --set digits=server", "r of at least 6; it has p = 7 and r = 1"),
        ("mlp --params mlp-server", "Try --set digits=server"),
        ("mlp --params p2-B", "8 digits in base 5, and a slot of this ring holds 7"),
        ("mlp --input one.csv", "each image takes 784"),
        ("mlp --data .", "mnist_5k.npz: not a file of NumPy arrays"),
        ("mlp --output a.png", "only img_col gives a picture"),
        ("img_col --set colour=plaid", "must be a colour"),
        ("img_col --input one.csv", "one.csv: not a PNG file"),
        ("img_col --input absent.png", "absent.png: No such file"),
        ("img_col --input cut.png", "cut.png: image file is truncated"),
        ("img_col --input large.png", "has 900 x 900 pixels, and the limit is 716,800"),
        ("img_col --input a.png --output a.png", "would replace the input"),
        ("img_col --output a.jpg", "must be the name of a .png file"),
    ],
)
def test_bad_input_is_named_before_anything_runs(cli, line, message):
    Path("one.csv").write_text("a\n1\n")
    Path("mnist_5k.npz").write_text("not a zip file")
    Image.fromarray(PICTURE).save("a.png")
    Image.new("1", (900, 900)).save("large.png")
    Path("cut.png").write_bytes(Path("a.png").read_bytes()[:90])
    ran = cli(f"run {line} --variant cpu")
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err
    assert not list(Path().glob("results/*/records/*"))


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("min --set count=4 --set stages=2", "with prime_bits"),
        ("img_col --set ciphertexts=2 --set linear_log_q=120", "linear_log_q=180 would do"),
    ],
)
def test_too_deep_a_circuit_is_told_a_size_that_would_do(cli, line, advice):
    ran = cli(f"run {line} {TOY}")
    assert ran.code == 3
    assert advice in ran.err


def test_without_mnist_the_stand_in_is_labelled(tmp_path):
    assert make_job("mlp", None, "cpu", data=tmp_path).data == "seeded stand-in"
    with pytest.raises(BadInput, match="hidden = 0"):
        make_job("mlp", None, "cpu", {"hidden": 0})
