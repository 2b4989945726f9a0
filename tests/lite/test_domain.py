"""The host's encryption, against NIST's vectors and the `cryptography` package."""

import functools
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from aes_oracles import textbook, vectors
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from hypothesis import given, settings
from hypothesis import strategies as st

from cipherbench import BadInput
from cipherbench.lite.domain import Domain, Pages, available_instructions, include_folder

KEY = bytes(range(32))
PAGED = Pages(4096, [0, 8192])
PATHS = pytest.mark.parametrize(
    "instructions",
    [
        pytest.param(
            name,
            marks=pytest.mark.skipif(
                name not in available_instructions(), reason=f"this processor lacks {name}"
            ),
        )
        for name in ("portable", "aesni", "vaes")
    ],
)


@PATHS
def test_nist_xts_vectors(instructions):
    cases = vectors("XTS/tweak-dataunitseqno/XTSGenAES128.rsp")
    whole = [case for case in cases if int(case["DataUnitLen"]) % 128 == 0]
    assert len(whole) == 600
    for case in whole:
        key, plain, cipher = (bytes.fromhex(case[name]) for name in ("Key", "PT", "CT"))
        domain = Domain(key, "xts", len(plain), instructions=instructions)
        address = int(case["DataUnitSeqNumber"]) * len(plain)
        assert bytes(domain.encrypt(plain, address)) == cipher
        assert bytes(domain.decrypt(cipher, address)) == plain


@PATHS
@pytest.mark.parametrize("name", ["GFSbox", "KeySbox", "MMT", "VarKey", "VarTxt"])
def test_nist_ecb_vectors(name, instructions):
    cases = vectors(f"ECB/ECB{name}128.rsp")
    assert len(cases) >= 14
    for case in cases:
        key, plain, cipher = (bytes.fromhex(case[k]) for k in ("KEY", "PLAINTEXT", "CIPHERTEXT"))
        domain = Domain(key, "ecb", instructions=instructions)
        assert bytes(domain.encrypt(plain, 0)) == cipher
        assert bytes(domain.decrypt(cipher, 4096)) == plain


@PATHS
@pytest.mark.parametrize("mode", ["ecb", "xe", "xex", "xts"])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(4, 16), st.integers(0, 2**60 - 200), st.integers(1, 150), st.integers(0, 99))
def test_any_range_at_any_address(mode, instructions, log_unit, block, count, seed):
    generator, unit, address = np.random.default_rng(seed), 1 << log_unit, 16 * block
    key, plain = generator.bytes(32 if mode == "xts" else 16), generator.bytes(16 * count)
    domain = Domain(key, mode, unit, instructions=instructions)
    cipher = bytes(domain.encrypt(plain, address))
    for at in range(0, len(plain), 16):
        assert cipher[at : at + 16] == textbook(key, mode, unit, address + at, plain[at : at + 16])
    assert bytes(domain.decrypt(cipher, address)) == plain


@functools.cache
def long_xts(unit):
    """256 KiB from address 0, and its ciphertext."""
    plain, units = np.random.default_rng(0).bytes(4 * 65536), []
    for number, start in enumerate(range(0, len(plain), unit)):
        encryptor = Cipher(
            algorithms.AES(KEY), modes.XTS(number.to_bytes(16, "little"))
        ).encryptor()
        units.append(encryptor.update(plain[start : start + unit]))
    return plain, b"".join(units)


@PATHS
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("unit", [16, 32, 64, 128, 256, 1024, 65536])
def test_a_long_range_that_starts_within_a_unit(unit, threads, instructions):
    plain, cipher = (whole[80:-16] for whole in long_xts(unit))
    domain = Domain(KEY, "xts", unit, instructions=instructions, threads=threads)
    buffer = bytearray(plain)
    assert bytes(domain.encrypt(buffer, 80, out=buffer)) == cipher == buffer
    assert bytes(domain.decrypt(buffer, 80, out=buffer)) == plain == buffer


@PATHS
@pytest.mark.parametrize("threads", [1, 3])
def test_crossing_to_another_unit_and_address(threads, instructions):
    plain, cipher = long_xts(4096)
    source = Domain(KEY, "xts", 4096, instructions=instructions, threads=threads)
    target = Domain(KEY[:16], "xex", 64)
    crossed = source.reencrypt(cipher[48:], 48, target, 2**40 + 16)
    assert bytes(crossed[-16:]) == textbook(
        KEY[:16], "xex", 64, 2**40 + len(plain) - 48, plain[-16:]
    )
    assert bytes(target.decrypt(crossed, 2**40 + 16)) == plain[48:]
    target.reencrypt(crossed, 2**40 + 16, Domain(KEY, "xts", 32), 48, out=crossed)
    assert bytes(crossed) == long_xts(32)[1][48:]


def test_the_processors_instructions_are_found():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"portable": set(), "aesni": {"aes"}, "vaes": {"aes", "avx2", "vaes", "vpclmulqdq"}}
    assert available_instructions() == [name for name in needs if needs[name] <= flags]


def test_out_may_be_an_array_of_any_shape():
    values, domain = np.arange(24.0).reshape(2, 3, 4), Domain(KEY)
    out = np.zeros_like(values)
    domain.decrypt(domain.encrypt(values, 16), 16, out=out)
    assert (out == values).all()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda d, b: d.encrypt(b[:64], 0, out=b[16:80]), "overlap"),
        (lambda d, b: d.reencrypt(b[48:112], 0, d, 0, out=b[:64]), "overlap"),
        (lambda d, b: d.encrypt(b[:64], 0, out=b[64:96]), "out's length = 32"),
        (lambda d, b: d.decrypt(bytes(64), 0, out=b[::2]), "contiguous"),
        (lambda d, b: d.decrypt(bytes(64), 0, out=memoryview(b)[::2]), "contiguous"),
        (lambda d, b: d.decrypt(b, 0, out=b.reshape(8, 16).T), "row order"),
        (lambda d, b: d.decrypt(b, 0, out=memoryview(b).toreadonly()), "writable"),
        (lambda d, b: d.reencrypt(b, 0, d, -16, out=b), "target_address = -16"),
        (lambda d, b: d.reencrypt(b, 0, Domain(pages=PAGED), 12272, out=b), "in the page table"),
    ],
)
def test_a_refused_call_writes_nothing(attempt, message):
    buffer = np.arange(128, dtype=np.uint8)
    with pytest.raises(BadInput, match=message):
        attempt(Domain(KEY), buffer)
    assert buffer.tolist() == list(range(128))


@PATHS
@pytest.mark.parametrize("mode", ["ecb", "xe", "xex", "xts"])
@pytest.mark.parametrize("unit", [16, 64, 256])
def test_hundreds_of_units_from_an_unaligned_buffer(mode, unit, instructions):
    key, address = KEY[: 32 if mode == "xts" else 16], 2**64 - 600 * unit + 48
    plain = np.frombuffer(np.random.default_rng(0).bytes(600 * unit - 47), np.uint8)[1:]
    domain = Domain(key, mode, unit, instructions=instructions)
    cipher = bytes(domain.encrypt(plain, address))
    for at in range(0, len(plain), 16):
        expected = textbook(key, mode, unit, address + at, bytes(plain[at : at + 16]))
        assert cipher[at : at + 16] == expected
    assert bytes(domain.decrypt(cipher, address)) == bytes(plain)


@pytest.mark.parametrize("unit", [16, 512, 4096])
def test_pages_take_the_hosts_addresses(unit):
    first, host = 0x7F00_0000_0000, [0x5000, 2**64 - 4096, 0x1000]
    plain = np.random.default_rng(0).bytes(3 * 4096)
    domain, flat = Domain(KEY, "xts", unit, Pages(first, np.uint64(host))), Domain(KEY, "xts", unit)
    pages = [flat.encrypt(plain[4096 * i :][:4096], address) for i, address in enumerate(host)]
    assert bytes(domain.encrypt(plain[48:], first + 48)) == b"".join(pages)[48:]
    assert bytes(domain.decrypt(b"".join(pages), first)) == plain


def test_only_a_tweak_hides_equal_blocks():
    def distinct(mode):
        return len(np.unique(Domain(mode=mode).encrypt(bytes(8192), 0).reshape(-1, 16), axis=0))

    assert [distinct(mode) for mode in ("ECB", "XE", "XEX", "XTS")] == [1, 512, 512, 512]
    assert Domain().key != Domain().key


def test_a_changed_bit_spoils_its_own_block_unnoticed():
    cipher = Domain(KEY).encrypt(bytes(64), 0)
    cipher[20] ^= 1
    assert Domain(KEY).decrypt(cipher, 0).reshape(4, 16).any(axis=1).tolist() == [0, 1, 0, 0]


def test_an_array_is_taken_in_row_order_and_left_alone():
    values = np.arange(48, dtype=np.float32).reshape(6, 8).T[::2]
    before, domain = values.copy(), Domain(KEY)
    assert bytes(domain.decrypt(domain.encrypt(values, 32), 32)) == before.tobytes()
    assert (values == before).all()
    assert domain.encrypt(b"", 0).size == 0


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Domain(KEY, "ctr"), "mode = ctr: must be one of ecb, xe, xex, xts"),
        (lambda: Domain(instructions="neon"), "instructions = neon: this processor has portable"),
        (lambda: Domain(threads=0), "threads = 0: must be from 1 to 1024"),
        (lambda: Domain(threads=2**40), "must be from 1 to 1024"),
        (lambda: Domain(KEY[:16]), "length = 16: must be 32 bytes for XTS"),
        (lambda: Domain(KEY, "xex"), "length = 32"),
        (lambda: Domain(b""), "length = 0"),
        (lambda: Domain(KEY[:16] * 2), "halves must differ"),
        (lambda: Domain(KEY, unit_bytes=8), "unit_bytes = 8"),
        (lambda: Domain(KEY, unit_bytes=48), "unit_bytes = 48"),
        (lambda: Domain(KEY, unit_bytes=2**17), "from 16 to 65536"),
        (lambda: Domain(KEY, pages=Pages(0, [])), "no addresses"),
        (lambda: Domain(KEY, pages=Pages(16, [0])), "first = 16"),
        (lambda: Domain(KEY, pages=Pages(0, [16])), "a page's address = 16"),
        (lambda: Domain(KEY, pages=Pages(0, [0], 2048)), "at least unit_bytes"),
        (lambda: Domain(KEY).encrypt(bytes(17), 0), "length = 17"),
        (lambda: Domain(KEY).encrypt(bytes(16), 8), "address = 8"),
        (lambda: Domain(KEY).encrypt(bytes(16), -16), "address = -16"),
        (lambda: Domain(KEY).decrypt(bytes(32), 2**64 - 16), r"ends by 2\^64"),
        (lambda: Domain(KEY, pages=PAGED).encrypt(bytes(32), 4080), "4080: must be in the page"),
        (lambda: Domain(KEY, pages=PAGED).encrypt(bytes(8208), 4096), "last byte's address"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(BadInput, match=message):
        attempt()


def test_the_documented_program_shares_the_domain(tmp_path, pytestconfig):
    page = (pytestconfig.rootpath / "docs/lite-encryption.md").read_text()
    (tmp_path / "use.cpp").write_text(re.search(r"```cpp\n(.*?)```", page, re.DOTALL)[1])
    flags = ["-std=c++20", "-Wall", "-Werror", "-fsanitize=address,undefined"]
    subprocess.run(["g++", *flags, "-I", include_folder(), "use.cpp"], cwd=tmp_path, check=True)
    done = subprocess.run([tmp_path / "a.out"], input=KEY, capture_output=True, check=True)
    assert Domain(KEY).decrypt(done.stdout, 0x10000).view(np.float32).tolist() == [1, 2, 3, 4]
    assert not done.stderr
