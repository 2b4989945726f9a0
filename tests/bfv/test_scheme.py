"""BFV against the textbook in big integers, against NumPy, and on every backend that runs it."""

import numpy as np
import pytest
from backends import ABLATED, CPU, CUDA, random_residues, reference
from bfv_sets import SETS, WIDE, bfv, fingerprint, messages
from flint import fmpz_poly
from hypothesis import given, settings
from hypothesis import strategies as st

import cipherbench
from cipherbench import (
    BadInput,
    CannotMeasure,
    CleartextEvaluator,
    NoiseExhausted,
    Recipe,
    TracingEvaluator,
    _engine,
    load_parameters,
)
from cipherbench.parameters.chain import extension_primes

TUNED = CUDA[:2] + ABLATED[2:8]


def centred(x, modulus):
    return (x + modulus // 2) % modulus - modulus // 2


def times(a, b):
    n = len(a)
    product = [int(c) for c in (fmpz_poly(list(a)) * fmpz_poly(list(b))).coeffs()]
    product = np.array(product + [0] * (2 * n - len(product)), object)
    return product[:n] - product[n:]


def nearest(x, divisor):
    return (2 * x + divisor) // (2 * divisor)


def integers(e, x):
    """The centred coefficients of each polynomial."""
    modulus = e.parameters.product(x.basis)
    limbs = e.download(e.engine.inverse(x)).astype(object)
    primes = [e.parameters.primes[i] for i in x.basis]
    weights = [modulus // q * pow(modulus // q, -1, q) for q in primes]
    return centred(sum(limbs[:, i] * weight for i, weight in enumerate(weights)), modulus)


def stored(e, coefficients, basis):
    residues = np.stack([coefficients % e.parameters.primes[i] for i in basis], axis=1)
    return e.engine.forward(e.engine.upload(residues.astype(np.uint64), basis))


@pytest.mark.parametrize("make", CPU)
@pytest.mark.parametrize("name", ["43 bits", "bytes"])
@pytest.mark.parametrize("largest", [False, True])
def test_a_product_is_the_textbooks_to_the_last_bit(make, name, largest):
    p = SETS[name]
    e = make(p)
    key = e.engine.relinearisation_key(e.secret_key())
    for basis in (p.bases[1], p.bases[-1]):
        q = p.product(basis)
        x, y = (e.engine.upload(random_residues(p, basis, 2, seed), basis) for seed in (1, 2))
        if largest:  # The last coefficient of the tensor then nearly reaches its bound.
            x = y = stored(e, np.full((2, p.degree), q // 2 - q // 10**6, object), basis)
        (a0, a1), (b0, b1) = integers(e, x), integers(e, y)
        tensor = times(a0, b0), times(a0, b1) + times(a1, b0), times(a1, b1)
        *wanted, last = (nearest(p.plain_modulus * part, q) for part in tensor)
        for i, pair in zip(basis, integers(e, key).reshape(-1, 2, p.degree), strict=False):
            digit = centred(last, p.primes[i])
            wanted = [part + times(digit, half) for part, half in zip(wanted, pair, strict=True)]
        found = integers(e, e.engine.multiply(x, y, key, basis))
        assert (found == centred(np.array(wanted), q)).all()


@pytest.mark.parametrize("name", ["43 bits", "bytes"])
def test_a_ciphertext_is_the_message_times_q_over_t_within_the_noise_bound(name):
    p = SETS[name]
    e, q, t = reference(p), p.moduli[-1], p.plain_modulus
    x = e.encrypt(np.full(p.slots, 11))
    (secret,) = integers(e, e.secret_key())
    for ciphertext, value in ((x, 11), (e.multiply(x, x), 121)):
        first, second = integers(e, ciphertext.data)
        phase = centred(first + times(second, secret), q)
        assert (nearest(t * phase, q) % t).tolist() == [value] + [0] * (p.degree - 1)
        noise = centred(t * phase, q).astype(float) * np.exp(1j * np.pi * np.arange(1024) / 1024)
        assert 2**-8 < np.abs(np.fft.fft(noise)).max() / ciphertext.state.noise < 1 or value == 11


@pytest.mark.parametrize("make", [CleartextEvaluator, CPU[0], *CUDA[:2]])
@pytest.mark.parametrize("name", SETS)
def test_each_operation(make, name):
    p = SETS[name]
    e = make(p)

    def check(x, wanted):
        assert (e.decrypt(x) == wanted % p.plain_modulus).all()

    def rolled(values, steps):
        return np.roll(values.reshape(3, -1, p.hypercube.sizes[0]), -steps, 2).reshape(3, -1)

    first, second = messages(p, 2)
    x, y, plain = e.encrypt(first), e.encrypt(second, public=True), e.encode(second)
    a, b = first.astype(object), second.astype(object)
    check(e.subtract(x, y), a - b)
    check(e.add_plain(e.multiply_plain(x, plain), plain), a * b + b)
    check(e.multiply(e.multiply(x, y), x), a * b * a)
    check(e.add_plain(e.multiply(x, y, rescale=True), plain), a * b + b)
    check(e.sum_of_products([x, y], [x, e.rescale(y)]), a * a + b * b)
    check(e.linear_combination([x, y] * 5, [1, -2] * 5, 1), 5 * a - 10 * b + 1)
    check(e.multiply(e.switch_key(x, 1), e.switch_key(y, 1)), a * b)
    check(e.rotate(x, -3), rolled(a, -3))
    diagonals = {0: e.encode(second[0]), 5: e.encode(second[1])}
    check(e.linear_transform(x, diagonals), a * b[0] + rolled(a, 5) * b[1])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from(list(SETS)), st.lists(st.integers(-(2**20), 2**20), min_size=1, max_size=3))
def test_squaring_decrypts_until_the_bound_refuses(name, weights):
    p = SETS[name]
    e, (a,) = reference(p), messages(p, 1)
    x, a, squares = e.encrypt(a), a.astype(object), 0
    with pytest.raises(NoiseExhausted):
        for weight in weights * 30:
            x = e.linear_combination([e.multiply(x, x)], [weight | 1], 1)
            a, squares = (a * a * (weight | 1) + 1) % p.plain_modulus, squares + 1
            assert (e.decrypt(x) == a).all()
    assert squares >= 2


def test_any_stray_term_spoils_the_one_slot():
    e = reference(p := SETS["bits"])
    x, half = e.encrypt([1]), np.zeros((2, p.degree), object)
    half[0, 700] = p.moduli[-1] // 2
    spoilt = e.engine.add(x.data, stored(e, half, p.bases[-1]))
    assert (e.decrypt(x).tolist(), e.decrypt(x._replace(data=spoilt)).tolist()) == ([[1]], [[-1]])


@pytest.mark.parametrize("make", CPU[1:] + TUNED)
@pytest.mark.parametrize("name", ["bits", "special primes"])
def test_backends_agree_bit_for_bit(make, name):
    assert fingerprint(make(SETS[name])) == fingerprint(reference(SETS[name]))


@pytest.mark.parametrize("make", [CPU[2], CUDA[1]])
@pytest.mark.parametrize("name", ["fv-vectors", "fv-mnist", "fv-cifar-10"])
def test_the_papers_sets_at_full_size(make, name):
    p = load_parameters(name)
    assert fingerprint(make(p)) == fingerprint(reference(p))
    assert (p.special, {q.bit_length() for q in p.primes}) == ((), {30})
    assert len(p.digits) == {"fv-vectors": 20, "fv-mnist": 11, "fv-cifar-10": 10}[name]
    assert p.security_bits >= 80


def test_the_tracer_counts_the_transforms_of_a_product():
    e = TracingEvaluator(p := load_parameters("fv-vectors"))
    x, y = e.encrypt([1]), e.encrypt([0])
    k, both = 20, 20 + len(extension_primes(p))
    assert both == 41
    # Four operands go down and up, three parts down, and back up on Q; then each digit.
    assert e.trace(lambda: e.multiply(x, y)).counts["transforms"] == 7 * both + 3 * k + k * k
    assert e.trace(lambda: e.multiply(x, x)).counts["transforms"] == 5 * both + 3 * k + k * k


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"p": None}, "BFV needs a plaintext modulus"),
        ({"log_n": None, "m": 1023}, "must be a power of two"),
        ({"circuit": "bivariate", "d": 1, "l": 1}, "comparison takes BGV"),
        ({"levels": 70}, "extension primes that BFV multiplies in there are over 128"),
        ({"log_n": 14, "prime_bits": 20, "levels": 1}, "too few primes"),
        ({"scheme": "bgv"}, "must not divide m"),
    ],
)
def test_bad_sets_are_named(keys, message):
    with pytest.raises(BadInput, match=message):
        load_parameters({"scheme": "bfv", "log_n": 10, "p": 2, "levels": 3} | keys)


def test_what_bfv_cannot_take_is_refused():
    p = SETS["bits"]
    with pytest.raises(CannotMeasure, match="KLSS takes only BGV and CKKS"):
        cipherbench.evaluator(p, recipe=Recipe(klss=True))
    few = extension_primes(p)[:-1]
    added = range(len(p.primes), len(p.primes) + len(few))
    recipe = _engine.Recipe((), p.digits, 1, True, True, message_modulus=2, extension=added)
    with pytest.raises(ValueError, match="cannot hold a product"):
        _engine.Engine(None, _engine.Ring(p.order, p.primes + few), recipe, {}, 1, bytes(64), 0)


def test_plaintext_crt_gives_integers_wider_than_any_word():
    moduli = [WIDE, 2424833, 2654209, 65537]
    evaluators = [reference(bfv(p, log_q=240)) for p in moduli]
    values = np.array([[2**32 + 1, -(2**33), 0, -1, 10**9 + 7]], object)

    def cube(e, x):
        return e.multiply(e.multiply(x, x), x)

    assert (cipherbench.run_wide(evaluators, cube, values)[:, :5] == values**3).all()
    with pytest.raises(BadInput, match="share no factor"):
        cipherbench.run_wide(evaluators[:1] * 2, cube, values)
    with pytest.raises(BadInput, match="only integers are allowed"):
        cipherbench.run_wide(evaluators, cube, [[0.5]])
    with pytest.raises(BadInput, match="give one for each"):
        cipherbench.recombine([[1]], [3, 5])
