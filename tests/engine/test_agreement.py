"""Every backend gives the bits that `cpu` gives."""

from functools import partial

import numpy as np
import pytest
from agreement import CHAINS, check, expected, fingerprints, transforms
from backends import (
    ABLATED,
    COMPRESSED,
    COMPRESSED_ABLATED,
    CUDA,
    CUTS,
    OFFLOADED,
    OFFLOADED_ABLATED,
    PRINTED_TENSORFHE,
    SEVEN_LAUNCHES,
    TENSORFHE,
    backend,
    random_residues,
    reference,
    ring,
)

from cipherbench import Recipe, load_parameters

WIDE = {
    f"{bits}-bit-dnum-{dnum}": ring(levels=35, prime_bits=bits, dnum=dnum)
    for bits in (48, 50, 60)
    for dnum in (1, 36)
}
WIDE_CYCLIC = {
    f"{bits}-bit-dnum-{dnum}": load_parameters(
        {"scheme": "bgv", "m": 511, "p": 2, "prime_bits": [bits] * 20, "dnum": dnum}
    )
    for bits in (48, 60)
    for dnum in (1, 20)
}


@pytest.mark.parametrize("make", CUDA + ABLATED)
@pytest.mark.parametrize("chain", CHAINS)
def test_every_level(make, chain):
    check(make, CHAINS[chain])


@pytest.mark.parametrize("make", COMPRESSED + TENSORFHE + PRINTED_TENSORFHE)
@pytest.mark.parametrize("chain", [name for name in CHAINS if CHAINS[name].is_power_of_two])
def test_every_level_in_other_layouts(make, chain):
    if make in (TENSORFHE[0].values[0], PRINTED_TENSORFHE[0].values[0]) and chain != "swapped":
        pytest.skip("slow on the emulator, which takes one chain and each number of segments")
    check(make, CHAINS[chain])


@pytest.mark.parametrize("make", COMPRESSED + COMPRESSED_ABLATED)
def test_each_level_of_compression_on_more_than_one_launch_holds(make):
    check(make, CHAINS["mixed"], levels=(0, 3), batch=9 - 4 * make.emulated)


@pytest.mark.parametrize("make", CUDA[:2] + SEVEN_LAUNCHES)
@pytest.mark.parametrize(("bits", "size"), [(32, 4), (33, 5), (40, 5), (41, 6), (48, 6), (49, 8)])
def test_tuned_packs_whole_bytes(make, bits, size):
    parameters = ring(prime_bits=[bits, 28, bits], dnum=2)
    e = make(parameters)
    assert e.engine.footprint(e.secret_key()).bytes == 5 * 1024 * size
    check(make, parameters, levels=(2,), batch=1, extreme=bits % 8 == 0)


@pytest.mark.parametrize("make", CUDA[:2])
@pytest.mark.parametrize("log_n", range(11, 18))
def test_packed_transforms_of_every_size(make, log_n):
    parameters = ring(log_n, prime_bits=36 + 12 * (log_n % 2), levels=0)
    residues = random_residues(parameters, (0,), 1)
    found, wanted = (transforms(m(parameters), residues, (0,)) for m in (make, reference))
    assert np.array_equal(found, wanted)


@pytest.mark.parametrize("make", CUDA[::2] + SEVEN_LAUNCHES[:1])
def test_a_batch_is_split_when_memory_runs_out(make, monkeypatch):
    def results(e):
        key = e.engine.relinearisation_key(e.secret_key())
        x = e.engine.upload(random_residues(parameters, basis, 2 * 7), basis)
        plain = e.engine.upload(random_residues(parameters, range(7), 1), range(7))
        monkeypatch.setenv(limit, str(2 * 7 * limbs))  # The digits of two ciphertexts.
        yield e.download(e.engine.multiply(x, x, key, basis))
        yield e.download(e.engine.linear_transform(x, [(5, key, plain)], basis))
        monkeypatch.setenv(limit, str(6 * limbs))
        if e.engine.statistics():
            with pytest.raises(MemoryError):
                e.engine.switch_key(x.range(0, 2), key)

    parameters, limit = ring(levels=5, dnum=6), "CIPHERBENCH_EMULATOR_MOST_BYTES"
    basis, limbs = parameters.bases[-1], 6 * 8 * 1024
    assert np.array_equal(*(list(results(m(parameters))) for m in (make, reference)))


@pytest.mark.parametrize("make", TENSORFHE + PRINTED_TENSORFHE)
@pytest.mark.parametrize("bits", [30, 32, 40, 48, 56, 60])
@pytest.mark.parametrize("extreme", [False, True])
def test_each_number_of_segments(make, bits, extreme):
    limbs = 19 if bits <= 32 and extreme else 3  # More than one run of a conversion's sums.
    parameters = ring(levels=limbs - 1, prime_bits=bits, dnum=1 if extreme else 2)
    check(make, parameters, levels=(limbs - 1 - extreme,), batch=2 - extreme, extreme=extreme)


@pytest.mark.parametrize("make", TENSORFHE + PRINTED_TENSORFHE)
@pytest.mark.parametrize(
    ("log_n", "bits"),
    [(11, 60), (13, 32), *((k, b) for k in (12, 14, 15, 16, 17) for b in (32, 56, 60))],
)
def test_matrix_transforms_of_the_largest_residues(make, log_n, bits):
    if make.emulated and log_n > 13:
        pytest.skip("slow on the emulator, which takes the smaller rings")
    parameters = ring(log_n, prime_bits=bits, levels=0)
    residues = random_residues(parameters, (0,), 2)
    residues[0] = parameters.primes[0] - 1
    found, wanted = (transforms(m(parameters), residues, (0,)) for m in (make, reference))
    assert np.array_equal(found, wanted)


@pytest.mark.parametrize(
    "make", [*OFFLOADED, *OFFLOADED_ABLATED, backend("cpu", measure_norms=True)]
)
@pytest.mark.parametrize("chain", ["bgv", "odd order", "even order"])
def test_offloading_and_measured_norms_change_no_bit(make, chain):
    check(make, CHAINS[chain])


@pytest.mark.parametrize("make", [backend("boostcom"), backend("he_booster")])
def test_offloading_on_many_threads_at_full_size(make):
    parameters = load_parameters("p4-U")
    found = fingerprints(partial(make, threads=8), parameters, (parameters.top,), batch=5)
    assert found == expected(parameters, (parameters.top,), batch=5)


@pytest.mark.parametrize("make", CUDA + ABLATED[:2])
@pytest.mark.parametrize("recipe", [Recipe(False, True), Recipe(True, False)], ids=str)
def test_other_recipes(make, recipe):
    check(make, CHAINS["mixed"], recipe=recipe)


@pytest.mark.parametrize("make", CUDA + COMPRESSED + ABLATED[:1])
@pytest.mark.parametrize("log_n", range(11, 18))
def test_every_ring_size(make, log_n):
    # The emulator is slow. On the largest rings it takes the two transforms, and key switching.
    sides = 2 if make.emulated and log_n > 14 else None
    check(make, ring(log_n, prime_bits=[55, 48], dnum=2), levels=(1,), batch=1, sides=sides)


@pytest.mark.parametrize("make", CUDA[:2] + ABLATED[:1])
@pytest.mark.parametrize(("m", "p"), CUTS)
def test_every_size_of_bluestein_transform(make, m, p):
    parameters = load_parameters({"scheme": "bgv", "m": m, "p": p, "prime_bits": [55, 48]})
    residues = random_residues(parameters, (0, 1), 1)
    found, wanted = (transforms(m(parameters), residues, (0, 1)) for m in (make, reference))
    assert np.array_equal(found, wanted)


@pytest.mark.parametrize("make", CUDA[:2])
@pytest.mark.parametrize(("m", "p"), [(m, p) for m, p in CUTS if m % 5])  # It rotates by 25.
def test_fused_key_switches_on_every_size_of_bluestein_transform(make, m, p):
    keys = {"scheme": "bgv", "m": m, "p": p, "prime_bits": [48, 44], "dnum": 2}
    check(make, load_parameters(keys), levels=(1,), batch=1, sides=0)


@pytest.mark.parametrize("make", CUDA[:2])
@pytest.mark.parametrize("chain", WIDE_CYCLIC)
def test_long_sums_do_not_overflow_on_a_ring_of_odd_order(make, chain):
    check(make, WIDE_CYCLIC[chain], levels=(19,), batch=1, extreme=True, sides=0)


@pytest.mark.parametrize("make", CUDA[:2])
@pytest.mark.parametrize("dnum", [1, 4])
def test_tuned_switches_keys_in_twelve_launches_on_a_ring_of_odd_order(make, dnum):
    keys = {"scheme": "bgv", "m": 511, "p": 2, "prime_bits": [40] * 4, "dnum": dnum}
    parameters = load_parameters(keys)
    e, basis = make(parameters), parameters.bases[-1]
    key = e.engine.relinearisation_key(e.secret_key())
    x = e.engine.upload(random_residues(parameters, basis, 2), basis)
    before = e.engine.statistics()["launches"]
    e.engine.switch_key(x, key)
    assert e.engine.statistics()["launches"] - before == 12


@pytest.mark.parametrize("make", CUDA + SEVEN_LAUNCHES + COMPRESSED + ABLATED[:2])
@pytest.mark.parametrize("chain", WIDE)
@pytest.mark.parametrize("extreme", [False, True])
def test_long_sums_do_not_overflow(make, chain, extreme):
    if make.emulated and not extreme:
        pytest.skip("slow on the emulator, which takes the extreme operands; a card takes both")
    check(make, WIDE[chain], levels=(34,), batch=1, extreme=extreme)


@pytest.mark.parametrize("make", [backend("tuned"), backend("hundred_x")])
@pytest.mark.parametrize("name", ["gme", "gme-48", "p4-U"])
def test_every_level_at_full_size(make, name):
    check(make, load_parameters(name), batch=1)


@pytest.mark.parametrize("make", [backend("compression"), backend("tensorfhe")])
@pytest.mark.parametrize("name", ["bgv-28", "bgv-36", "bgv-54"])
def test_each_width_at_full_size(make, name):
    parameters = load_parameters(name)
    check(make, parameters, levels=(parameters.top,), batch=1)
