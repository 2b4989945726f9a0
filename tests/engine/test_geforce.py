"""The paths of Ampere and Ada cards, taken on another by CIPHERBENCH_AS_GEFORCE."""

import numpy as np
import pytest
from agreement import CHAINS, check
from backends import COMPRESSED, CUDA, NEO, TENSORFHE, backend, random_residues, ring

from cipherbench import load_parameters
from cipherbench._engine import Unavailable
from cipherbench.errors import CannotMeasure
from cipherbench.host import machine

TUNED = CUDA[:2]


@pytest.fixture
def geforce(monkeypatch):
    """Calling it turns the limits on."""
    monkeypatch.delenv("CIPHERBENCH_AS_GEFORCE", raising=False)
    return lambda: monkeypatch.setenv("CIPHERBENCH_AS_GEFORCE", "1")


@pytest.mark.parametrize("make", TUNED)
def test_tuned_takes_integers_and_plain_launches(make, geforce):
    parameters = ring(levels=2, dnum=3)
    geforce()
    assert make(parameters).engine.description() == "0 FP64 and 4 integer limbs, 6 bytes a value"
    check(make, parameters, levels=(2,), batch=1)


@pytest.mark.parametrize("make", TUNED)
def test_a_limb_of_bfv_that_does_not_fit_a_block_takes_two_passes(make, geforce):
    keys = {"scheme": "bfv", "log_n": 15, "p": 2, "log_q": 60, "prime_bits": 30}
    parameters = load_parameters(keys)
    if make.emulated:  # A card may itself be a GeForce.
        assert "a limb to a block" in make(parameters).engine.description()
    geforce()
    e = make(parameters)
    assert "a limb to a block" not in e.engine.description()
    assert e.decrypt(e.multiply(e.encrypt([1]), e.encrypt([1]))).ravel().tolist() == [1]


@pytest.mark.parametrize("make", COMPRESSED)
def test_a_conversion_with_more_sources_than_shared_memory_holds(make, geforce):
    geforce()
    check(make, ring(levels=41, prime_bits=28, dnum=1), levels=(41,), batch=1)


@pytest.mark.parametrize("make", NEO[1:])
def test_a_kernel_that_needs_more_shared_memory_is_declined(make, geforce):
    geforce()
    e = make(ring(levels=47, prime_bits=28, dnum=48), options={"ip_cores": "tensor"})
    with pytest.raises(Unavailable, match="of shared memory, and this card has 99"):
        e.multiply(e.encrypt([1]), e.encrypt([1]))


@pytest.mark.parametrize("make", [CUDA[3], COMPRESSED[1], TENSORFHE[1], NEO[1]])
def test_the_baselines_give_the_same_bits(make, geforce):
    geforce()
    check(make, CHAINS["mixed"], levels=(3,))


@pytest.mark.parametrize("make", [backend("tuned")])
def test_memory_ends_at_24_gib(make, geforce):
    geforce()
    parameters = ring(16, levels=15, prime_bits=60)
    e, basis = make(parameters), parameters.bases[-1]
    residues = random_residues(parameters, basis, 2)
    one = e.engine.upload(residues, basis)
    gibibyte, held = e.engine.stack([one] * 64), []
    with pytest.raises(MemoryError):
        while len(held) < 24:
            held.append(e.engine.stack([gibibyte, one]))
    assert len(held) >= 20
    assert np.array_equal(e.download(held[-1].range(0, 2)), residues)


@pytest.mark.parametrize("make", [backend("dsm")])
def test_clusters_are_declined(make, geforce):
    geforce()
    with pytest.raises(CannotMeasure, match="clusters need a card"):
        make(ring(levels=1))


def test_such_a_platform_is_named_apart(geforce, nvml):
    nvml(memory=80 << 30)
    assert (machine.gpu().name, machine.gpu().memory_bytes) == ("Mock card", 80 << 30)
    geforce()
    assert machine.gpu().name == "GeForce limits on Mock card"
    assert machine.gpu().memory_bytes == 24 << 30
