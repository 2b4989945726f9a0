"""What every reader shares: compressed and binary files, limits, and the names of files."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest

from cipherbench import BadInput, files
from cipherbench.files import pictures

PACKERS = [gzip.compress, bz2.compress, lzma.compress]
LATIN_1 = os.fsdecode(b"caf\xe9")


def read(tmp_path, content, limit=files.MIB):
    (tmp_path / "in").write_bytes(content)
    return files.read_text(tmp_path / "in", limit)


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("pack", PACKERS)
def test_a_compressed_file_is_unpacked_whatever_its_name(tmp_path, pack):
    assert read(tmp_path, pack(b"\xef\xbb\xbfa,b\n") + pack(b"1,2\n")) == "a,b\n1,2\n"


@pytest.mark.parametrize("pack", PACKERS)
def test_the_limit_holds_for_the_unpacked_bytes(tmp_path, pack):
    with pytest.raises(BadInput, match="unpacked file is larger than the limit of 1 MiB"):
        read(tmp_path, pack(b"1" * files.MIB) * 500)


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize("damage", [lambda x: x[:-9], lambda x: x[:30] + bytes(8) + x[38:]])
def test_a_damaged_compressed_file(tmp_path, pack, damage):
    with pytest.raises(BadInput, match="in: the compressed file is damaged"):
        read(tmp_path, damage(pack(str(list(range(99))).encode())))


@pytest.mark.parametrize(
    "content",
    [
        zipped("sheet1.xml", "<a/>"),
        pictures.png(np.zeros((2, 2, 3))),
        gzip.compress(np.arange(9.0).tobytes()),
        np.random.default_rng(0).bytes(500),
    ],
    ids=["workbook", "picture", "array", "noise"],
)
def test_a_binary_file_is_called_binary(tmp_path, content):
    with pytest.raises(BadInput, match="in: is a binary file"):
        read(tmp_path, content)


def test_a_stray_byte_leaves_a_file_text(tmp_path):
    assert read(tmp_path, b"a,note\n1,caf\xe9\0\n") == "a,note\n1,caf\ufffd\0\n"


def header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


@pytest.mark.parametrize(
    "member",
    [header((2**50,)), header((3,)), header((3,)).replace(b"}", b"("), bytes(2 * files.MIB)],
    ids=["huge", "cut", "header", "past the limit"],
)
def test_damaged_arrays_are_refused(tmp_path, monkeypatch, member):
    monkeypatch.setattr(files, "MAX_ARRAY_BYTES", files.MIB)
    (tmp_path / "a.npz").write_bytes(zipped("images.npy", member))
    with pytest.raises(BadInput, match=r"a\.npz: not a file of NumPy arrays"):
        files.read_arrays(tmp_path / "a.npz")


@pytest.mark.parametrize(
    "line",
    [
        "run hadd --variant cpu --params toy --input",
        "run hadd --variant cpu --params",
        "run sssp --variant cpu --input",
        "run img_col --variant cpu --params toy-apps --input",
        "synthesise --node 7",
    ],
)
def test_an_input_whose_name_no_record_can_hold_is_refused(cli, line):
    Path(LATIN_1).write_text("a,b\n1,2\n")
    ran = cli(line, LATIN_1)
    assert ran.code == 2
    assert "caf?: the file's name is not UTF-8; rename the file" in ran.err


def test_a_folder_may_have_any_name(cli, mock):
    Path(LATIN_1).mkdir()
    Path(LATIN_1, "in.csv").write_text("a,b\n1,2\n")
    line = "compare cpu mock --workload hadd --params toy --out"
    ran = cli(line, LATIN_1, "--input", f"{LATIN_1}/in.csv")
    assert (ran.code, "Table: caf?/comparisons" in ran.out) == (0, True)
    ran = cli("results export --out", LATIN_1, f"{LATIN_1}.zip")
    assert ran.out == "Wrote 2 records to caf?.zip\n"
