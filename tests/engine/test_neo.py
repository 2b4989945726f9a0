"""`neo`, with each of its steps on and off, gives the bits that `cpu` gives."""

import shutil
import subprocess

import numpy as np
import pytest
from agreement import CHAINS, check, transforms
from backends import AS_PRINTED, NEO, backend, on_gpu_and_emulated, random_residues, reference, ring

from cipherbench import home, load_parameters


def with_options(*choices):
    return [make for options in choices for make in on_gpu_and_emulated("neo", **options)]


OFF = dict.fromkeys(["klss", "dataflow", "radix16", "fp64"], False)
STEPS = with_options(
    *(dict(list(OFF.items())[first:]) for first in range(4)),
    {**OFF, **AS_PRINTED, "klss": True},
    {"klss": False, "streams": 1},
    {"ip_cores": "tensor", "streams": 4},
    {"ip_cores": "tensor", "fuse": False},
)
TRANSFORMS = with_options({}, {"fp64": False}, {"fuse": False}, {"fp64": False, "fuse": False})


@pytest.mark.parametrize("make", NEO)
@pytest.mark.parametrize("chain", [name for name in CHAINS if CHAINS[name].is_power_of_two])
def test_every_level(make, chain):
    if make.emulated and chain != "swapped":
        pytest.skip("slow on the emulator, which takes one chain and each split")
    check(make, CHAINS[chain], batch=2 - make.emulated)


@pytest.mark.parametrize("make", STEPS)
def test_each_step(make):
    levels, batch = ((1,), 1) if make.emulated else (None, 19)
    check(make, ring(levels=2, prime_bits=36, dnum=2, alpha_tilde=2), levels, batch=batch)


@pytest.mark.parametrize("make", TRANSFORMS)
@pytest.mark.parametrize("log_n", range(10, 18))
def test_transforms_of_the_largest_residues_at_each_split(make, log_n):
    if make.emulated and log_n > (16 if make is TRANSFORMS[0].values[0] else 11):
        pytest.skip("slow on the emulator, which takes larger rings only with the defaults")
    bits = [36] if make.emulated and log_n > 11 else [23, 36, 37, 48, 49, 56, 60]
    parameters = ring(log_n, prime_bits=bits, levels=len(bits) - 1, dnum=len(bits))
    basis = parameters.bases[-1]
    residues = random_residues(parameters, basis, 2)
    residues[0] = np.array(parameters.primes[: len(bits)], np.uint64)[:, None] - 1
    found = transforms(make(parameters, options={"klss": False}), residues, basis)
    assert np.array_equal(found, transforms(reference(parameters), residues, basis))


def largest(e, basis, count, middle=False):
    """Residues of q - 1, or of q / 2, which is the largest once centred."""
    qs = np.array([e.primes[i] for i in basis], np.uint64)[:, None]
    shape = (count, len(basis), e.parameters.limb_size)
    return e.engine.upload(np.broadcast_to(qs // 2 if middle else qs - 1, shape).copy(), basis)


@pytest.mark.parametrize("make", with_options({}, {"fp64": False}, {"fuse": False}))
@pytest.mark.parametrize(
    ("bits", "sources"), [(36, 32), (36, 33), (48, 32), (48, 33), (60, 8), (60, 9), (60, 60)]
)
def test_conversions_of_the_largest_residues_on_both_sides_of_each_bound(make, bits, sources):
    def result(e):
        source, target = range(sources), range(sources, sources + 9)
        out, conversion = largest(e, target, 1), e.engine.backend.planner.extension(source, target)
        e.engine.backend.convert(out, largest(e, source, 1), conversion)
        return e.download(out)

    parameters = ring(prime_bits=bits, levels=sources + 8, dnum=sources + 9)
    assert np.array_equal(result(make(parameters)), result(reference(parameters)))


@pytest.mark.parametrize("make", with_options({"ip_cores": "tensor"}, {"ip_cores": "cuda"}))
@pytest.mark.parametrize(("bits", "dnum"), [(36, 32), (48, 32), (48, 36), (60, 8), (60, 36)])
@pytest.mark.parametrize("middle", [False, True])
def test_inner_products_of_the_largest_residues(make, bits, dnum, middle):
    if make.emulated and (bits, middle) in ((36, False), (48, False), (60, True)):
        pytest.skip("slow on the emulator, which takes the worse key for each arithmetic")
    parameters = ring(prime_bits=24, levels=dnum - 1, dnum=dnum, alpha_tilde=4, word_size_t=bits)
    e = make(parameters)
    auxiliary, key_digits = e.noise.recipe.decomposition(parameters)
    basis, columns = range(dnum + 1, dnum + 1 + len(auxiliary)), len(key_digits)
    plan = e.engine.backend.planner.key_switch(parameters.bases[-1], parameters.bases[-1])
    out, key = largest(e, basis, 2 * columns), largest(e, basis, 2 * dnum * columns, middle)
    e.engine.backend.key_matrix(out, largest(e, basis, dnum), key, plan.klss)
    wanted = [dnum * (q - 1) * (q // 2 if middle else q - 1) % q for q in auxiliary]
    assert (e.download(out) == np.array(wanted, np.uint64)[:, None]).all()


@pytest.mark.parametrize("make", [backend("neo")])
def test_the_inner_product_takes_tensor_cores_by_their_valid_fraction(make):
    def is_split(level, batch):
        """Only the tensor cores' kernel has an unfused form."""
        counts = []
        for e in evaluators:
            x = e.encrypt(np.ones((batch, 1)), level)
            e.switch_key(x, 1)
            before = e.engine.statistics()["launches"]
            e.switch_key(x, 1)
            counts.append(e.engine.statistics()["launches"] - before)
        return counts[0] > counts[1]

    parameters = ring(levels=35, prime_bits=36, dnum=9)
    evaluators = [
        make(parameters, options={"fuse": False, "ip_cores": c}) for c in ("auto", "cuda")
    ]
    assert [level for level in range(36) if is_split(level, 16)] == [28, 29, 30, 31]
    assert not is_split(31, 12)


@pytest.mark.parametrize("make", [backend("neo"), backend("neo", fuse=False, ip_cores="tensor")])
@pytest.mark.parametrize("name", ["neo-C", "neo-D"])
def test_at_full_size(make, name):
    check(make, load_parameters(name), levels=(30,), batch=3)


def test_the_products_are_tensor_core_instructions():
    library = home.LIBRARIES / "libneo.so"
    if not (library.exists() and shutil.which("cuobjdump")):
        pytest.skip("needs a CUDA build, and cuobjdump on PATH")
    listing = subprocess.check_output(["cuobjdump", "-sass", library], text=True)
    kernels = listing.split("Function : ")[1:]
    for name in ("radix16_kernel", "bconv_kernel", "inner_product_kernel"):
        fused = [text for text in kernels if f"{name}ILNS_9tensorfhe4StepE0E" in text.split()[0]]
        assert sum("DMMA" in text for text in fused) == 4
        assert all(("DMMA" if "Fp64" in text.split()[0] else "IMMA") in text for text in fused)
