import hashlib
import math

import numpy as np
import pytest
from backends import COMPRESSED, CUDA, NEO, TENSORFHE, backend, reference, ring, shrunk
from scipy.stats import irwinhall

from cipherbench import BadInput, NoiseExhausted, load_parameters
from cipherbench.circuits.ckks import dft
from cipherbench.circuits.ckks.bootstrap import Bootstrap
from cipherbench.circuits.ckks.cosine import MOST_WRAPS
from cipherbench.circuits.ckks.refresh_plan import SPARSE_WEIGHT, RefreshPlan
from cipherbench.circuits.ckks.rotations import Rotations
from cipherbench.fhe.modular import bit_reversal
from cipherbench.parameters import named_sets

ON_GPU = [p for p in (*CUDA, *TENSORFHE, *NEO, *COMPRESSED) if not p.values[0].emulated]


def message(parameters, slots=None, batch=1):
    slots = slots or parameters.slots
    values = np.random.default_rng(0).uniform(-1, 1, (batch, 2 * slots)).view(complex)
    values[0, :4] = [1 + 1j, -1 - 1j, 0, 0.5]
    return np.tile(values, parameters.slots // slots)


def worst_part(values):
    return max(abs(values.real).max(), abs(values.imag).max())


@pytest.mark.parametrize("widths", [(1, 1, 1), (2, 2, 2), (3, 3, 3), (1, 2), (2, 2, 5)])
def test_the_factors_evaluate_a_polynomial_at_the_slots_roots(widths):
    slots = 2 ** sum(widths)

    def apply(factors, x):
        for diagonals in factors:
            x = sum(np.resize(d, slots) * np.roll(x, -k) for k, d in diagonals.items())
        return x

    coefficients = np.random.default_rng(1).normal(size=2 * slots)
    roots = np.exp(2j * np.pi * np.array([pow(5, j, 4 * slots) for j in range(slots)]) / 4 / slots)
    values = np.polynomial.polynomial.polyval(roots, coefficients)
    folded = (coefficients[:slots] + 1j * coefficients[slots:])[bit_reversal(slots)]
    assert np.allclose(apply(dft.factors(widths, False), folded), values)
    assert np.allclose(apply(dft.factors(widths, True), values), folded)


@pytest.mark.parametrize(
    ("name", "levels", "bits"),
    [
        *(("boot", 13, 20), ("gme", 9, 20), ("neo-A-boot", 10, 16), ("neo-G", 9, 9)),
        *(("cheddar-30", 20, 18), ("cheddar-35", 17, 19), ("cheddar-40", 14, 20)),
    ],
)
def test_full_packing_keeps_the_planned_precision(name, levels, bits):
    e = reference(shrunk(name))
    bootstrap, values = Bootstrap(Rotations(e), minimax=True), message(e.parameters, batch=2)
    result = bootstrap(e.encrypt(values, 3))
    assert result.level - 3 == levels == bootstrap.plan.levels
    assert worst_part(e.decrypt(result) - values) < min(bootstrap.plan.error(True), 2**-bits)
    assert np.allclose(e.decrypt(e.multiply(result, result)), values**2, atol=2 ** (3 - bits))


def can_bootstrap(name):
    try:
        return RefreshPlan(load_parameters(name)).error() < 1 / 4
    except BadInput:
        return False


@pytest.mark.parametrize("name", list(filter(can_bootstrap, named_sets())))
def test_every_set_that_can_bootstrap_stays_within_its_plan(name):
    e = reference(shrunk(name))
    bootstrap, values = Bootstrap(Rotations(e)), message(e.parameters)
    error = worst_part(e.decrypt(bootstrap(e.encrypt(values, 3))) - values)
    assert error < bootstrap.plan.error()


@pytest.mark.parametrize(
    ("slots", "real", "bound"), [(8, False, 1), (64, True, 30), (512, True, 1)]
)
def test_sparse_packing_real_messages_and_other_bounds(boot, slots, real, bound):
    e, values = reference(boot), bound * message(boot, slots)
    result = Bootstrap(Rotations(e), slots, real, bound)(e.encrypt(values, 7))
    error = abs(e.decrypt(result) - (values.real if real else values)).max()
    assert error < result.state.noise / result.state.scale < bound * 2**-18


def test_without_minimax_small_values_are_not_scaled():
    e = reference(shrunk("neo-G"))
    x = e.encrypt(np.full(e.parameters.slots, 0.1), 3)
    plain, minimax = (
        e.decrypt(Bootstrap(Rotations(e), real=True, minimax=m)(x)).real.mean() / 0.1 - 1
        for m in (False, True)
    )
    assert abs(plain) < minimax / 5


def digest(make, parameters):
    e = make(parameters)
    result = Bootstrap(Rotations(e), 8)(e.encrypt(message(parameters, 8), 3))
    return hashlib.sha1(e.download(result.data)).hexdigest()


@pytest.mark.parametrize("make", [backend("cpu", fuse=False), *ON_GPU])
@pytest.mark.parametrize("name", ["boot", "neo-C-boot", "cheddar-40"])
def test_every_backend_gives_the_bits_of_cpu(make, name):
    assert digest(make, shrunk(name)) == digest(reference, shrunk(name))


@pytest.mark.parametrize("name", ["boot", "cheddar-40"])
def test_a_rehearsal_makes_every_key_of_a_bootstrapping(name):
    e = reference(shrunk(name))
    bootstrap, values = Bootstrap(Rotations(e), 8), message(e.parameters, 8)
    x = e.encrypt(values, 3)
    e.rehearse(lambda: bootstrap(x))
    made = set(e._keys)
    assert np.allclose(e.decrypt(bootstrap(x)), values, atol=1e-4)
    assert set(e._keys) == made


@pytest.mark.parametrize("hoist", [True, False], ids=["merged raise", "plain raise"])
def test_the_key_under_the_sparse_secret_has_only_the_smallest_basis(boot, hoist):
    e = reference(boot)
    Bootstrap(Rotations(e, hoist=hoist), 8)(e.encrypt([0], 3))
    there, *back = (key for name, key in e._keys.items() if name[0] == "sparse")
    assert len(back) == (4 if hoist else 1)
    assert (there.count, there.basis) == (2, [*boot.bases[0], boot.special[0]])
    assert math.log2(boot.product(there.basis)) == pytest.approx(RefreshPlan(boot).sparse_log_pq)

    def opens(key):
        """Whether the dense secret leaves only noise on a special prime, where no message is."""
        phase = np.empty((1, boot.degree))
        empty = np.empty((0, 0), np.uint64)
        e.engine.decrypt(phase, empty, key.range(0, 2).on(boot.special[:1]), e.secret_key())
        return abs(phase).max() < 100

    # Nothing else that is kept is, or is under, another secret.
    others = [key for name, key in e._keys.items() if key is not there and name != ("secret", 0)]
    assert all(key in others for key in back)
    assert all(map(opens, others))
    assert not opens(there)


def test_the_secrets_have_their_weights(boot):
    e = reference(boot)

    def weights(secret):
        residues = e.download(e.engine.inverse(secret))[0, 0]
        return [np.count_nonzero(residues == r) for r in (1, boot.primes[0] - 1, 0)]

    plus, minus, zero = weights(e.engine.sparse_secret_key(SPARSE_WEIGHT))
    assert (plus + minus, zero) == (SPARSE_WEIGHT, boot.degree - SPARSE_WEIGHT)
    assert min(plus, minus) > 4
    assert min(weights(e.secret_key())) > boot.degree / 4


@pytest.mark.parametrize("name", ["boot", "cheddar-40"])
def test_raised_coefficients_wrap_as_the_failure_probability_assumes(name):
    boot = shrunk(name)
    e = reference(boot)
    x = e.raise_sparsely(e.encrypt(np.zeros((16, 1)), 0), SPARSE_WEIGHT)
    phase = np.empty((x.batch, boot.degree))
    e.engine.decrypt(phase, np.empty((0, 0), np.uint64), x.data, e.secret_key())
    wraps = phase / (boot.moduli[0] * x.state.scale / e.scheme.scale_at(0))
    assert abs(wraps - wraps.round()).max() < 1e-6
    assert wraps.var() == pytest.approx((SPARSE_WEIGHT + 1) / 12, rel=0.05)
    plan, terms = RefreshPlan(boot), SPARSE_WEIGHT + 1
    tail = irwinhall(terms).cdf(terms / 2 - MOST_WRAPS - 1 + 1 / plan.ratio)
    assert plan.log_failure(2**16) == pytest.approx(math.log2(2**17 * tail))


def test_boot_is_secure_and_plans_for_18_bits_at_scale_2_40():
    plan = RefreshPlan(load_parameters("boot"))
    assert plan.parameters.security_bits >= 128
    assert plan.error(minimax=True) < 2**-18
    assert np.allclose(np.log2(plan.scales[3 : plan.output_level + 1]), 40, atol=0.01)


@pytest.mark.parametrize(
    ("keys", "arguments", "words"),
    [
        ({"levels": 14}, {}, "spends 14 levels, and it has 14"),
        (
            {"levels": 16, "bases": [list(range(k)) for k in range(2, 18)]},
            {},
            "have 192 bits, and bootstrapping's sparse secret allows 121",
        ),
        (
            {"levels": 15, "dnum": 16, "bootstrapping": "lean"},
            {},
            "bootstrapping = lean takes 2 special primes, and it has 1",
        ),
        ({"levels": 15}, {"slots": 12}, "slots = 12: must be a power of two from 8 to 512"),
        ({"levels": 15}, {"slots": 0}, "slots = 0"),
        ({"levels": 15}, {"bound": 0}, "bound = 0"),
    ],
)
def test_what_cannot_bootstrap_is_refused(keys, arguments, words):
    with pytest.raises(BadInput, match=words):
        Bootstrap(Rotations(reference(ring(**keys))), **arguments)


def test_a_ciphertext_below_the_first_level_is_refused(boot):
    e = reference(boot)
    with pytest.raises(NoiseExhausted, match="starts at level 3, and x is at 2"):
        Bootstrap(Rotations(e), 8)(e.encrypt([0], 2))
