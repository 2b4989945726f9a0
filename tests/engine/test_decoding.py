"""tuned decodes CKKS on the GPU. NumPy's decoding of the host's integers is the oracle."""

import numpy as np
import pytest
from backends import on_gpu_and_emulated, random_residues, reference, ring

from cipherbench import Overflow

TUNED = [*on_gpu_and_emulated("tuned"), *on_gpu_and_emulated("tuned", pack=False)]


def on_the_host(e, x):
    return e.scheme.decode(*e._phase(x))


@pytest.mark.parametrize("make", TUNED)
@pytest.mark.parametrize("sizes", [[48, 40, 40, 20], [60, 54, 54], [30, 28, 28, 28]], ids=str)
def test_the_slots_are_the_hosts_at_every_level_and_size(make, sizes):
    e = make(ring(10 if make.emulated else 16, prime_bits=sizes))
    assert e.engine.decodes
    values = np.random.default_rng(0).uniform(-1, 1, (2, e.parameters.degree)).view(complex)
    for level in range(e.parameters.top + 1):
        x = e.encrypt(values * 2.0 ** (20 * level), level)
        assert np.allclose(e.decrypt(x), on_the_host(e, x), rtol=0, atol=2.0 ** (20 * level - 45))


@pytest.mark.parametrize("make", TUNED)
def test_a_fault_in_any_limb_shows(make):
    e = make(ring(levels=3))
    x = e.encrypt([0.5])
    for limb in range(4):
        residues = e.download(x.data)
        residues[0, limb, 7] ^= np.uint64(1)
        faulty = x._replace(data=e.engine.upload(residues, x.data.basis))
        assert abs(e.decrypt(faulty)).max() > 1e30
        assert np.allclose(e.decrypt(faulty), on_the_host(e, faulty), rtol=1e-9)


@pytest.mark.parametrize("make", TUNED)
def test_integers_beyond_a_double_are_an_overflow(make):
    e = make(ring(levels=23))
    x = e.encrypt([0.5])
    noise = e.engine.upload(random_residues(e.parameters, x.data.basis, 2), x.data.basis)
    with pytest.raises(Overflow, match="overflowed the range of a double"):
        e.decrypt(x._replace(data=noise))


def test_other_backends_leave_decoding_to_the_host():
    e = reference(ring(levels=1))
    x, slots = e.encrypt([0.5]), np.empty((1, e.parameters.slots), complex)
    assert not e.engine.decodes
    with pytest.raises(RuntimeError, match="leaves decoding to the host"):
        e.engine.decrypt_slots(slots, x.data, e.secret_key(), x.state.scale)
