"""The evaluator and its twin against NumPy."""

import numpy as np
import pytest
from backends import CPU, CUDA, reference, ring
from hypothesis import given, settings
from hypothesis import strategies as st

import cipherbench
from cipherbench import BadInput, CleartextEvaluator, NoiseExhausted, Recipe, TracingEvaluator

SETS = {
    "ckks": ring(levels=5, prime_bits=48),
    "ckks-mixed": ring(prime_bits=[60, 40, 42, 40, 39], dnum=5),
    "ckks-swapped": ring(
        prime_bits=[60, 50, 50, 30, 60],
        bases=[[0], [1, 2], [0, 1, 3], [0, 1, 2, 3], [0, 1, 2, 4, 3]],
    ),
    "bgv": ring(p=12289, levels=5, prime_bits=48),
    "bgv-wide": ring(p=2**40 - 34815, levels=7, prime_bits=60, dnum=1),
}
TWIN = pytest.param(CleartextEvaluator, id="cleartext")


def messages(parameters, count, seed=0):
    generator = np.random.default_rng(seed)
    shape = (count, 2, parameters.slots)
    if parameters.scheme == "bgv":
        return generator.integers(0, parameters.plain_modulus, shape)
    return generator.uniform(-0.7, 0.7, shape) + 1j * generator.uniform(-0.7, 0.7, shape)


def exact(values):
    return values.astype(object) if values.dtype == np.int64 else values


def rolled(parameters, values, steps):
    rows = values.reshape(len(values), -1, parameters.degree // 2)
    return np.roll(rows, -steps, axis=2).reshape(values.shape)


def check(evaluator, x, wanted):
    """BGV is exact; CKKS is within the tracked bound, and that bound is worth having."""
    found = evaluator.decrypt(x)
    if evaluator.parameters.scheme == "bgv":
        assert (found == wanted % evaluator.parameters.plain_modulus).all()
    else:
        assert np.abs(found - wanted).max() <= x.state.noise / x.state.scale + 1e-15 < 1e-3


@pytest.mark.parametrize("make", [TWIN, CPU[0], *CUDA])
@pytest.mark.parametrize("name", SETS)
def test_each_operation(make, name):
    parameters = SETS[name]
    e = make(parameters)
    first, second = messages(parameters, 2)
    x, y, plain = e.encrypt(first), e.encrypt(second, public=True), e.encode(second)
    a, b = exact(first), exact(second)
    check(e, e.add(x, y), a + b)
    check(e, e.subtract(x, y), a - b)
    check(e, e.add_plain(x, plain), a + b)
    check(e, e.multiply_plain(x, e.encode(second[0])), a * b[0])
    check(e, e.add_plain(e.multiply(x, y), plain), a * b + b)
    check(e, e.multiply(x, y, rescale=True), a * b)
    check(e, e.rescale(e.rescale(e.multiply_plain(x, plain))), a * b)
    check(e, e.rotate(x, -3), rolled(parameters, a, -3))
    check(e, e.frobenius(x), first.conj())
    check(e, e.multiply(e.switch_key(x, 1), e.switch_key(y, 1)), a * b)
    check(e, e.linear_combination([x, e.multiply(y, y)], [3, -2]), 3 * a - 2 * b * b)
    check(e, e.sum_of_products([x, y], [x, e.rescale(y)], rescale=True), a * a + b * b)
    check(e, e.multiply(e.multiply(x, y, settle=True), x, settle=True), a * b * a)
    check(e, e.linear_combination([x, y] * 5, [1, -2] * 5, 1), 5 * a - 10 * b + 1)
    stacked = e.stack([x, e.multiply(x, y), y])
    check(e, stacked, np.concatenate([a, a * b, b]))
    check(e, e.split(stacked, 3)[1], a * b)
    mixed = e.frobenius_transform(x, [plain, e.encode(first)])
    check(e, mixed, np.concatenate(b[:, None] * a + a[:, None] * exact(first.conj())))
    diagonals = {0: e.encode(second[0]), 5: e.encode(second[1])}
    check(e, e.linear_transform(x, diagonals), a * b[0] + rolled(parameters, a, 5) * b[1])


@pytest.mark.parametrize("make", [CPU[0], *CUDA])
@pytest.mark.parametrize("name", ["ckks", "bgv"])
def test_rotation_on_the_smallest_ring_at_every_level(make, name):
    parameters = SETS[name]
    e = make(parameters)
    (a,) = messages(parameters, 1)
    for level in range(parameters.top + 1):
        for steps in (1, -1, 256, 512):
            check(e, e.rotate(e.encrypt(a, level), steps), rolled(parameters, a, steps))


@pytest.mark.parametrize("make", [TWIN, CPU[0]])
def test_the_second_dimension_swaps_bgv_rows(make):
    e = make(SETS["bgv"])
    (a,) = messages(SETS["bgv"], 1)
    check(e, e.rotate(e.encrypt(a), 1, dimension=1), np.roll(a, 512, axis=1))


STEPS = st.lists(
    st.tuples(st.sampled_from(["add", "subtract", "multiply", "rotate"]), *[st.integers(0, 9)] * 2),
    max_size=8,
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(list(SETS)), st.booleans(), STEPS)
def test_whatever_the_noise_bound_admits_decrypts(name, centred, steps):
    parameters, recipe = SETS[name], Recipe(centred, centred)
    real, twin = reference(parameters, recipe=recipe), CleartextEvaluator(parameters, recipe)
    wires = [(real.encrypt(m), twin.encrypt(m)) for m in messages(parameters, 2)]
    for operation, i, j in steps:
        left, right = wires[i % len(wires)], wires[j % len(wires)]
        right = (j, j) if operation == "rotate" else right
        try:
            shadow = getattr(twin, operation)(left[1], right[1])
        except NoiseExhausted:
            continue
        wires.append((getattr(real, operation)(left[0], right[0]), shadow))
    for x, shadow in wires:
        assert x.state == shadow.state
        allowed = x.state.noise / x.state.scale if parameters.scheme == "ckks" else 0
        assert np.abs(real.decrypt(x) - twin.decrypt(shadow)).max() <= allowed


@pytest.mark.parametrize("name", ["ckks", "bgv"])
def test_squaring_runs_until_the_budget_is_exhausted(name):
    e = reference(SETS[name])
    (a,) = messages(SETS[name], 1)
    x, a = e.encrypt(a), exact(a)
    for _ in range(5):
        x, a = e.multiply(x, x), a * a
        check(e, x, a)
    with pytest.raises(NoiseExhausted, match="overflow the modulus of level 0"):
        e.multiply(e.multiply(x, x), e.multiply(x, x))


def test_raising_the_modulus_adds_only_multiples_of_q():
    parameters = SETS["ckks"]
    e = reference(parameters)
    low = e.encrypt(messages(parameters, 1)[0], level=0)
    raised = e.raise_modulus(low)
    gained = e.decrypt(raised) - e.decrypt(low)
    powers = np.outer(e.scheme.exponents, np.arange(parameters.degree)) % parameters.order
    coefficients = (
        gained @ np.exp(-2j * np.pi * powers / parameters.order)
    ).real / parameters.slots
    wraps = coefficients * low.state.scale / parameters.moduli[0]
    assert raised.level == parameters.top
    assert np.abs(wraps - wraps.round()).max() < 1e-9 < np.abs(wraps).max()
    assert np.abs(gained).max() < raised.state.noise / raised.state.scale


def test_keys_are_fresh_unless_a_seed_is_given():
    def secret(**keys):
        e = cipherbench.evaluator("toy", **keys)
        return e.download(e.secret_key()).tobytes()

    assert secret() != secret()
    assert secret(key_seed=3) == secret(key_seed=3) != secret(key_seed=4)


def test_a_rehearsal_makes_the_keys_and_encodings_and_spoils_nothing():
    e = reference(SETS["bgv"])
    a, b = messages(SETS["bgv"], 2)
    x, plain = e.encrypt(a), e.encode(b)

    def step():
        return e.rotate(e.multiply(x, e.multiply_plain(x, plain)), 1)

    e.rehearse(step)
    made = e.key_bytes, list(plain.encodings)
    check(e, step(), rolled(SETS["bgv"], exact(a) * a * b, 1))
    assert made == (2 * SETS["bgv"].key_bytes, list(plain.encodings))
    assert e.key_bytes == made[0]


def test_operands_that_do_not_fit_are_refused():
    e = reference(SETS["bgv"])
    one, two = e.encrypt([1]), e.encrypt([[1], [2]])
    for call, message in [
        (lambda: e.add(one, two), "batches of 1 and 2"),
        (lambda: e.add(one, e.switch_key(one, 1)), "different secret keys"),
        (lambda: e.encrypt([0.5]), "integers"),
        (lambda: e.encrypt(np.zeros(1025, int)), "1 to 1024 slots"),
        (lambda: e.encrypt([1], level=6), "level = 6"),
        (lambda: e.add_plain(one, e.encode([[1], [2]])), "2 plaintexts"),
        (lambda: e.linear_combination([one], [0.5]), "integers"),
        (lambda: e.split(two, 3), "parts = 3: must divide the batch size, 2"),
        (lambda: e.stack([]), "at least one"),
        (lambda: e.frobenius_transform(one, [e.encode([1]), e.encode([[1], [2]])]), "one length"),
        (lambda: e.raise_modulus(one), "BGV"),
    ]:
        with pytest.raises(BadInput, match=message):
            call()


def test_the_tracer_counts_the_textbook_cost_of_a_multiplication():
    e = TracingEvaluator(cipherbench.load_parameters("gme"))
    x, y = e.encrypt([1.0]), e.encrypt([2.0])
    _, counts, graph = e.trace(lambda: e.multiply(x, y))
    limbs, special, dnum, limb_bytes = 24, 8, 3, 8 << 16
    assert counts["key_switches"] == 1
    assert counts["transforms"] == (dnum + 2) * (limbs + special)
    assert counts["input_bytes"] == (4 * limbs + 2 * dnum * (limbs + special)) * limb_bytes
    assert {node.stage for node in graph} >= {"tensor", "mod_up", "inner_product", "mod_down"}
    assert all(source < index for index, node in enumerate(graph) for source in node.inputs)
    assert graph[-1].inputs
