"""Nothing of the user's is overwritten."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cipherbench import BadInput, data
from cipherbench.files import outputs, pictures
from cipherbench.gate.findings import GateFinding, GateVerdict, Report

REPORT = Report({"Base": "abc"}, [GateFinding("hadd toy cpu", "time", GateVerdict.PASS)])
OURS = {
    outputs.PICTURE: pictures.png(np.zeros((2, 2, 3))),
    outputs.GATE_MARKDOWN: REPORT.markdown().encode(),
    outputs.GATE_JUNIT: REPORT.junit(),
}


@pytest.mark.parametrize("output", OURS, ids=lambda output: output.description)
def test_only_an_empty_file_or_an_output_of_the_same_kind_is_replaced(tmp_path, output):
    path = tmp_path / "out"
    for content in (b"", OURS[output]):
        path.write_bytes(content)
        output.write(path, b"new")
        assert path.read_bytes() == b"new"
    others = [content for kind, content in OURS.items() if kind != output]
    annotated = OURS[outputs.GATE_MARKDOWN] + b"\nMy notes\n"
    for content in (*others, annotated, b"<testsuites><testsuite name='pytest'/></testsuites>"):
        path.write_bytes(content)
        with pytest.raises(BadInput, match="out: exists and is not"):
            output.write(path, b"new")
        assert path.read_bytes() == content


def test_a_link_is_followed_and_stays(tmp_path):
    (tmp_path / "link").symlink_to("target")
    outputs.GATE_JUNIT.write(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "target").read_bytes() == b"new"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run img_col --variant cpu --params toy-apps --output mine.png", "mine.png: exists"),
        ("gate --base HEAD --markdown notes.md", "notes.md: exists"),
        ("gate --base HEAD --junit notes.md", "notes.md: exists"),
        ("gate --base HEAD --junit pipe", "pipe: is not a regular file"),
        ("gate --base HEAD --junit notes.md/gate.xml", "notes.md is not a folder"),
        ("gate --base HEAD --junit new --markdown ./new", "is named for two outputs"),
    ],
)
def test_a_users_file_is_refused_before_anything_is_measured(cli, line, message):
    Image.new("RGB", (2, 2)).save("mine.png")
    Path("notes.md").write_text("# Notes\n")
    os.mkfifo("pipe")
    ran = cli(line)
    assert (ran.code, message in ran.err) == (2, True)
    assert {path.name for path in Path().iterdir()} == {"mine.png", "notes.md", "pipe"}


def test_a_link_to_an_absent_data_file_is_not_missing(tmp_path):
    (tmp_path / "link").symlink_to("unmounted/mnist_5k.npz")
    assert data.sources()["mnist"].files["mnist_5k.npz"].state(tmp_path / "link") == "differs"


def test_only_a_repeated_comparison_replaces_an_earlier_one(cli, mock):
    def tables_and_plots(words, levels=2, rows="1,2"):
        Path("set.yaml").write_text(f"{{scheme: ckks, log_n: 10, levels: {levels}}}")
        Path("in.csv").write_text(f"a,b\n{rows}\n")
        assert cli(f"compare {long} mock --workload hadd --params set.yaml {words}").code == 0
        return [len(list(Path().glob(f"comparisons/*/*.{suffix}"))) for suffix in ("csv", "svg")]

    long = "mock:" + "fault=none," * 20  # It fills the readable part of the name.
    assert tables_and_plots("--input in.csv") == [1, 1]
    assert tables_and_plots("--input in.csv") == [1, 1]
    assert tables_and_plots("--input in.csv --set level=1") == [2, 2]
    assert tables_and_plots("--input in.csv", rows="3,4") == [3, 3]
    assert tables_and_plots("--input in.csv", levels=3) == [4, 4]
    assert tables_and_plots("--input in.csv --scale paper") == [5, 5]
