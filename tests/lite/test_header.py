"""The CUDA header in a user's kernels, against NIST's vectors and the `cryptography` package."""

import ctypes
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from aes_oracles import textbook, vectors

from cipherbench import _lite, home
from cipherbench.errors import CannotMeasure
from cipherbench.host import machine
from cipherbench.lite.domain import Domain, include_folder
from cipherbench.variants import toolchain
from cipherbench_toolchain.compilers import numbers

TABLES = {"cached": 0, "wide": 1, "narrow": 2}
THREADS = 96


def compiler():
    try:
        return toolchain.cuda_compiler()
    except CannotMeasure as error:
        pytest.skip(str(error))


def nvcc(architecture, *words):
    flags = ["-std=c++20", f"-arch=sm_{architecture}", "-Werror=all-warnings"]
    subprocess.run([*compiler().command, *flags, "-I", include_folder(), *words], check=True)


def card():
    if (gpu := machine.gpu()) is None:
        pytest.skip("needs an NVIDIA GPU")
    return int(gpu.capability.replace(".", ""))


class Kernels:
    def __init__(self, path, has_swap):
        self._library, self._has_swap = ctypes.CDLL(str(path)), has_swap
        self._library.address.restype = ctypes.c_uint64
        self.address = self._library.address()

    def run(self, kernel, encrypts, data, key, mode, unit, tables="cached", **more):
        """Both buffers afterwards. The one that is not given starts as ones."""
        ones, pages = b"\xff" * len(data), more.get("pages", [])
        secret, open_ = map(ctypes.create_string_buffer, (ones, data) if encrypts else (data, ones))
        status = self._library.run(
            *(
                kernel.encode(),
                encrypts,
                TABLES.get(tables, tables),
                more.get("locks", not self._has_swap),
            ),
            *(
                key,
                _lite.Mode[mode].value,
                unit,
                (ctypes.c_uint64 * len(pages))(*pages),
                len(pages),
            ),
            *(more.get("offset", 0), secret, open_, len(data)),
        )
        if status == -1:
            pytest.skip(f"this card has no room for {tables} tables")
        assert status == 0
        return secret.raw[:-1], open_.raw[:-1]


@pytest.fixture(scope="module", params=["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def kernels(request, tmp_path_factory):
    source, target = Path(__file__).with_name("header.cu"), tmp_path_factory.mktemp("h") / "h.so"
    if request.param == "gpu":
        nvcc(card(), "-shared", "-Xcompiler=-fPIC", source, "-o", target)
        return Kernels(target, card() >= 90 and numbers(compiler().version) >= (12, 4))
    emulator = home.data() / "impls/shared/emulator"
    flags = ["-std=c++20", "-O1", "-fno-strict-aliasing", "-shared", "-fPIC", "-I", emulator]
    sources = ["-xc++", source, emulator / "emulator.cpp"]
    subprocess.run(["g++", *flags, "-I", include_folder(), *sources, "-o", target], check=True)
    return Kernels(target, True)


@pytest.mark.parametrize("tables", TABLES)
def test_nist_xts_vectors(kernels, tables):
    """A page table gives the buffer the address that each vector names."""
    cases = vectors("XTS/tweak-dataunitseqno/XTSGenAES128.rsp")
    whole = [case for case in cases if int(case["DataUnitLen"]) % 128 == 0]
    assert len(whole) == 600
    for case in whole:
        key, plain, cipher = (bytes.fromhex(case[name]) for name in ("Key", "PT", "CT"))
        domain = key, "xts", len(plain), tables
        pages = [int(case["DataUnitSeqNumber"]) * len(plain)]
        assert kernels.run("vectors", True, plain, *domain, pages=pages)[0] == cipher
        assert kernels.run("vectors", False, cipher, *domain, pages=pages)[1] == plain


@pytest.mark.parametrize("mode", ["ecb", "xe", "xex", "xts"])
@pytest.mark.parametrize(
    ("kernel", "tables"),
    [
        *((kernel, tables) for kernel in ("vectors", "stream") for tables in TABLES),
        *((kernel, "cached") for kernel in ("words", "bytes", "halves", "doubles")),
    ],
)
def test_any_range_in_any_unit(kernels, kernel, tables, mode):
    generator = np.random.default_rng([len(kernel), len(mode)])
    most = 1500 if kernel in ("vectors", "stream") else 40
    for unit in (16, 64, 512, 4096, 65536):
        key = generator.bytes(32 if mode == "xts" else 16)
        offset, size = (16 * int(generator.integers(1, high)) for high in (4096, most))
        plain, domain = generator.bytes(size), (key, mode, unit, tables)
        cipher = kernels.run(kernel, True, plain, *domain, offset=offset)[0]
        for at in {0, size - 16, *(16 * generator.integers(size // 16, size=20)).tolist()}:
            address = kernels.address + offset + at
            assert cipher[at : at + 16] == textbook(key, mode, unit, address, plain[at : at + 16])
        assert cipher == bytes(Domain(key, mode, unit).encrypt(plain, kernels.address + offset))
        assert kernels.run(kernel, False, cipher, *domain, offset=offset)[1] == plain


@pytest.mark.parametrize(("rounds", "reached"), [(1, 1), (2, 4), (3, 16)])
@pytest.mark.parametrize("encrypts", [True, False])
def test_each_round_but_the_last_spreads_a_byte_over_four(kernels, encrypts, rounds, reached):
    blocks = b"".join(bytes([first] + [0] * 15) for first in range(8))
    both = kernels.run("vectors", encrypts, blocks, bytes(range(16)), "ecb", 16, -rounds)
    results = np.frombuffer(both[not encrypts], np.uint8).reshape(8, 16)
    assert (results != results[0]).any(axis=0).sum() == reached


@pytest.mark.parametrize("more", [{}, {"locks": True}], ids=["usual", "locks"])
def test_atomics_on_one_block_lose_nothing(kernels, more):
    domain = Domain()
    plain = struct.pack("iifBBHd", 7, 50, 1, 0, 30, 2, 0.25).ljust(4 * THREADS, b"\0")
    cipher = bytes(domain.encrypt(plain, kernels.address))
    secret, tickets = kernels.run("atomics", False, cipher, domain.key, "xts", 4096, **more)
    after = bytes(domain.decrypt(secret, kernels.address))
    expected = struct.pack("iifBBHd", 7 + THREADS, 5, 49, 48, 50, 2 + 3 * THREADS, 1.25)
    assert after == expected.ljust(len(plain), b"\0")
    assert sorted(np.frombuffer(tickets, np.int32)) == list(range(7, 7 + THREADS))


@pytest.fixture(params=["with an accessor", "with bare calls"])
def example(request, pytestconfig, tmp_path):
    page = (pytestconfig.rootpath / "docs/lite-encryption.md").read_text()
    text = re.search(r"```cuda\n(.*?)```", page, re.DOTALL)[1]
    if "bare" in request.param:
        text = Path(__file__).with_name("bare_calls.cu").read_text()
    (tmp_path / "use.cu").write_text(text)
    return tmp_path / "use.cu"


def test_the_documented_kernel_compiles_for_the_oldest_card(example):
    nvcc(80, "-c", example, "-o", example.with_suffix(".o"))
    assert example.with_suffix(".o").stat().st_size > 0


@pytest.mark.gpu
def test_the_documented_kernel_runs(example):
    nvcc(card(), example, "-o", example.with_suffix(""))
    done = subprocess.run([example.with_suffix("")], input=bytes(range(32)), capture_output=True)
    assert done.stdout == b"2 4 6 8\n"
