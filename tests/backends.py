"""The backends under test, and the reasons why one may be missing."""

import numpy as np
import pytest
import yaml

from cipherbench import EngineEvaluator, home, load_parameters
from cipherbench.cli import doctor
from cipherbench.parameters import named_sets
from cipherbench.variants import find_variant


def backend(variant, emulated=False, **options):
    """A test parameter that makes evaluators on one backend."""
    found = find_variant(variant)
    path = home.LIBRARIES / f"lib{found.library}{'_emulated' * emulated}.so"
    obstacle = found.obstacle()
    if emulated:
        obstacle = "" if path.exists() else "needs the CUDA emulator, which `make test` builds"

    def make(parameters, **arguments):
        arguments = {"threads": 2, "key_seed": 1} | arguments
        chosen = found.with_defaults(options | arguments.pop("options", {}))
        return EngineEvaluator(parameters, path, chosen, **arguments)

    make.emulated = emulated
    marks = [pytest.mark.skipif(bool(obstacle), reason=f"{variant} {obstacle}")]
    if found.device == "gpu" and not emulated:
        marks.append(pytest.mark.gpu)
    name = "-".join([variant, *["emulated"] * emulated, *(f"{k}={v}" for k, v in options.items())])
    return pytest.param(make, id=name, marks=marks)


def skip_if_declined(variant):
    """For a test on the card, which may lack something that the variant needs."""
    if obstacle := doctor._start_obstacle(find_variant(variant)):
        pytest.skip(f"{variant}: {obstacle}")


def on_gpu_and_emulated(variant, **options):
    return [backend(variant, emulated, **options) for emulated in (True, False)]


CPU = [backend("cpu"), backend("cpu", simd="portable"), backend("cpu", fuse=False)]
CUDA = [*on_gpu_and_emulated("tuned"), *on_gpu_and_emulated("hundred_x")]
SEVEN_LAUNCHES = on_gpu_and_emulated("tuned", one_launch=False)
"""On small rings, only this runs the kernels that `tuned` takes for large ones."""
ABLATED = [
    *CPU[1:],
    *on_gpu_and_emulated("tuned", arithmetic="integer", overlap_launches=False),
    *on_gpu_and_emulated("tuned", fuse=False),
    *on_gpu_and_emulated("tuned", pack=False),
    *SEVEN_LAUNCHES,
    *on_gpu_and_emulated("tuned", one_launch=False, arithmetic="integer"),
    *on_gpu_and_emulated("tuned", one_launch=False, pack=False),
    *on_gpu_and_emulated("hundred_x", fuse_tensor=False, fuse_mod_up=False),
    *on_gpu_and_emulated("hundred_x", fuse_inner_product=False, fuse_mod_down=False),
]
COMPRESSED = on_gpu_and_emulated("compression")
COMPRESSED_ABLATED = [
    *on_gpu_and_emulated("compression", prng=False, fusion=False),
    *on_gpu_and_emulated("compression", layout="64-bit", fusion=False),
    *on_gpu_and_emulated("compression", lazy=False),
]
TENSORFHE = on_gpu_and_emulated("tensorfhe")
AS_PRINTED = {"fuse": False, "register_sums": False}
PRINTED_TENSORFHE = on_gpu_and_emulated("tensorfhe", **AS_PRINTED)
NEO = on_gpu_and_emulated("neo")
OFFLOADED = [*on_gpu_and_emulated("boostcom"), *on_gpu_and_emulated("he_booster")]
NAIVE = dict.fromkeys(
    ["layout_transformation", "branch_removal", "plan_reuse", "digit_threads"], False
)
OFFLOADED_ABLATED = [
    *on_gpu_and_emulated("boostcom", **NAIVE),
    *on_gpu_and_emulated("he_booster", fine_synchronisation=False, fuse_key_switch=False),
]
# m and p: every size of Bluestein's convolution, whole and in each number of blocks.
CUTS = [*((2**k - 1, 2) for k in (9, 10, 11, 13, 14, 15, 16)), (4097, 2), (1365, 11)]
CUTS += [(20197, 7), (34511, 3), (52053, 31)]
reference = CPU[0].values[0]


def ring(log_n=10, p=None, **keys):
    scheme = {"scheme": "bgv", "p": p} if p else {"scheme": "ckks"}
    return load_parameters({"log_n": log_n, **scheme, **keys})


def random_residues(parameters, basis, count, seed=0):
    generator = np.random.default_rng(seed)
    shape = (count, parameters.limb_size)
    limbs = [generator.integers(0, parameters.primes[i], shape, np.uint64) for i in basis]
    return np.stack(limbs, axis=1)


def shrunk(name, log_n=10):
    """A named set's primes and levels on a small ring."""
    return load_parameters(yaml.safe_load(named_sets()[name].read_text()) | {"log_n": log_n})
