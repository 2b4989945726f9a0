"""Other libraries' parameter sets load as they are published, and compute."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from backends import CPU, CUDA, on_gpu_and_emulated, reference, ring, shrunk

from cipherbench import BadInput, Recipe, load_parameters
from cipherbench.parameters import named_sets
from cipherbench.variants import find_variant

PUBLISHED = [name for name in named_sets() if name.startswith(("seal-", "lattigo-", "cheddar-"))]
OBSTACLE = find_variant("openfhe").obstacle()
CKKS = {"scheme": "ckks", "log_n": 12}
Q, R, S, T = 0x200000E001, 0x100006001, 0x3FFFFEA001, 0x40002001


def sizes(parameters, basis):
    return [parameters.primes[i].bit_length() for i in basis]


@pytest.mark.parametrize(
    ("name", "log_pq", "digits", "special"),
    [
        ("seal-4096", 109, 2, 1),
        ("seal-8192", 218, 4, 1),
        ("seal-16384", 438, 8, 1),
        ("seal-32768", 881, 15, 1),
        ("lattigo-bfv-PN13QP218", 217, 3, 1),
        ("lattigo-bfv-PN14QP438", 438, 3, 2),
        ("lattigo-ckks-PN15QP880", 880, 6, 3),
        ("lattigo-ckks-PN16QP1761", 1760, 9, 4),
        ("cheddar-40", 1745, 4, 12),
    ],
)
def test_a_set_has_the_size_that_its_library_states(name, log_pq, digits, special):
    p = load_parameters(name)
    assert (round(p.log_pq), len(p.digits), len(p.special)) == (log_pq, digits, special)


@pytest.mark.parametrize("make", [CPU[0], *on_gpu_and_emulated("tuned")])
@pytest.mark.parametrize("name", PUBLISHED)
def test_a_set_multiplies_and_rotates_public_key_ciphertexts(make, name):
    e = make(shrunk(name))
    p, generator = e.parameters, np.random.default_rng(0)
    is_exact = p.scheme == "bfv"
    shape = 2, p.slots
    a, b = generator.integers(0, p.plain_modulus, shape) if is_exact else generator.random(shape)
    x = e.multiply(e.encrypt(a, public=True), e.encrypt(b, public=True))
    (found,), wanted = e.decrypt(e.rotate(x, 1)), np.roll((a * b).reshape(-1, p.degree // 2), -1, 1)
    error = found - (wanted % p.plain_modulus if is_exact else wanted).ravel()
    assert np.abs(error).max() < 1e-3


def test_seals_smallest_set_holds_a_product_of_public_key_ciphertexts():
    e = reference(load_parameters("seal-4096"))
    assert (sizes(e.parameters, range(3)), e.parameters.plain_modulus) == ([36, 36, 37], 1032193)
    a, b = np.random.default_rng(0).integers(0, 1032193, (2, 4096))
    x = e.multiply(e.encrypt(a, public=True), e.encrypt(b, public=True))
    assert (e.decrypt(x)[0] == a * b % 1032193).all()


@pytest.mark.parametrize("make", [CPU[0], *CUDA])
@pytest.mark.parametrize("level", [0, 2])
def test_dividing_by_a_special_prime_sheds_public_key_noise(make, level):
    def error(recipe):
        e = make(ring(levels=2), recipe=recipe)
        x = e.encrypt(np.zeros((2, 512)), level, public=True)
        found = np.abs(e.decrypt(x)).max()
        assert found <= x.state.noise / x.state.scale
        return found

    # The deviations are in the ratio of sqrt(2 * 10.5 * 12), which is 16.
    assert 8 < error(Recipe(centred_rounding=False)) / error(Recipe()) < 32


@pytest.mark.parametrize(("keys", "count"), [({}, 1), ({"levels": 1}, 2), ({"log_q": 162}, 3)])
def test_a_list_of_one_size_is_one_prime_unless_the_file_counts_them(keys, count):
    p = load_parameters(CKKS | {"prime_bits": [54]} | keys)
    assert sizes(p, p.bases[-1]) == [54] * count


@pytest.mark.parametrize(
    ("keys", "special", "digits"),
    [
        ({"special_bits": [60]}, [60], 6),
        ({"special_bits": np.array([60])}, [60], 6),
        ({"special_bits": [60, 59, 58]}, [60, 59, 58], 2),
        ({"special_bits": 60}, [60, 60], 3),
        ({"special_bits": 60, "dnum": 2}, [60, 60, 60], 2),
        ({"special_bits": [60, 59], "dnum": 3}, [60, 59], 3),
    ],
)
def test_a_list_of_special_sizes_counts_the_special_primes(keys, special, digits):
    p = load_parameters(CKKS | {"prime_bits": [60, 40, 40, 40, 40, 40]} | keys)
    assert (sizes(p, p.special), len(p.digits)) == (special, digits)


@pytest.mark.parametrize("given", [[], 61, [40, 19], "many", 40.5, True])
def test_a_bad_special_size_is_refused_by_its_key(given):
    with pytest.raises(BadInput, match="special_bits"):
        load_parameters(CKKS | {"levels": 1, "special_bits": given})


def test_bfv_takes_a_special_prime_without_dnum():
    keys = {"scheme": "bfv", "log_n": 12, "p": 65537, "prime_bits": [39, 39], "special_bits": 31}
    p = load_parameters(keys)
    assert (math.ceil(p.log_pq), p.digits, sizes(p, p.special)) == (109, ((0,), (1,)), [31])
    assert p.security == "124 bits (128 by the 2018 standard)"


@pytest.mark.parametrize("key", ["primes", "special_primes"])
def test_chosen_primes_avoid_the_given_ones(key):
    (first, *_) = load_parameters(CKKS | {"levels": 0}).primes[::-1]
    p = load_parameters(CKKS | {key: [first], "levels": 0})
    assert (len(set(p.primes)), p.primes[key == "special_primes"]) == (2, first)


def test_a_sets_own_primes_give_that_set_again():
    toy = load_parameters("toy")
    count = len(toy.bases[-1])
    given = {"primes": toy.primes[:count], "special_primes": toy.primes[count:]}
    assert load_parameters("toy", given).digest == toy.digest
    assert load_parameters(load_parameters("toy", given).name).digest == toy.digest


def test_sizes_replace_a_named_sets_primes():
    p = load_parameters("seal-4096", {"prime_bits": "30,30,30", "special_bits": "31"})
    assert sizes(p, range(4)) == [30, 30, 30, 31]


@pytest.mark.parametrize(
    ("levels", "security", "log_n"), [(0, 128, 12), (1, 128, 13), (3, 128, 14), (3, 256, 15)]
)
def test_security_takes_the_smallest_ring_that_gives_it(levels, security, log_n):
    keys = {"scheme": "ckks", "levels": levels}
    found = load_parameters(keys | {"security": security})
    assert found.digest == load_parameters(keys | {"log_n": log_n}).digest
    smaller = load_parameters(keys | {"log_n": log_n - 1})
    assert smaller.security_bits < security <= found.security_bits


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"prime_bits": 54}, "give levels, log_q, primes, or a list"),
        ({"primes": [Q, Q + 8192]}, f"primes has {Q + 8192}: is not prime"),
        ({"primes": [Q, 2**31 - 1]}, "must be 1 modulo 8192"),
        ({"primes": [Q], "special_primes": [Q]}, "special_primes has .* must differ"),
        ({"primes": [0x10000000001D0001]}, "must have 20 to 60 bits"),
        ({"primes": [-Q]}, "must have 20 to 60 bits"),
        ({"primes": []}, "primes"),
        ({"primes": [Q, R], "prime_bits": 40}, "one of primes and prime_bits"),
        ({"primes": [Q, R], "levels": 4}, "levels = 4: the lists in this file give 1"),
        ({"primes": [Q], "log_q": 37}, "log_q = 37: give one of"),
        ({"levels": 1, "special_primes": [S], "special_bits": 38}, "one of special_primes and"),
        ({"primes": [Q, R], "special_primes": [S], "dnum": 1}, "takes 2 special primes, and .* 1"),
        ({"levels": 5, "special_bits": [60], "dnum": 2}, "takes 3 special primes, and .* lists 1"),
        ({"levels": 39, "special_bits": 20, "dnum": 1}, "special_bits = 20: too few primes"),
        ({"prime_bits": "(60, 40, 40)"}, "square brackets"),
        ({"prime_bits": {60: None, 40: None}}, "square brackets"),
        ({"log_q": [60, 40, 40]}, "list each prime's as prime_bits"),
        ({"primes": [Q], "special_primes": [S, T]}, "2 special primes.* at most"),
        ({"levels": 1, "security": 128}, "not log_n and security"),
        ({"levels": 1, "security": 80, "log_n": None}, "security = 80"),
        ({"levels": 70, "security": 128, "log_n": None}, "on the largest ring"),
    ],
)
def test_a_bad_list_of_primes_is_refused_with_its_rule(keys, message):
    with pytest.raises(BadInput, match=message):
        load_parameters(CKKS | keys)


def test_a_list_in_braces_is_told_to_take_square_brackets(tmp_path):
    (path := tmp_path / "set.yaml").write_text("scheme: ckks\nn: 8192\nprime_bits: {60, 40, 40}")
    with pytest.raises(BadInput, match="a list takes square brackets"):
        load_parameters(path)


def test_a_search_for_security_names_the_ring_that_fell_short():
    with pytest.raises(BadInput, match=r"log_n = 13 gives 125 bits .*; and at log_n = 14: p ="):
        load_parameters("seal-8192", {"security": 128})


def test_too_small_a_scale_is_named_with_the_security_that_the_advice_costs(cli):
    keys = "prime_bits: [40, 21, 21, 21, 21, 21, 21], special_bits: [40]"
    Path("set.yaml").write_text(f"{{scheme: ckks, n: 8192, {keys}}}")
    reason = cli("run hmult --variant cpu --params set.yaml --json").record["reason"]
    assert re.search(r"at the scale 2\^2[01]; .* would do, but is insecure \(\d+ bits\)", reason)


def test_primes_may_be_written_in_hexadecimal(tmp_path):
    (path := tmp_path / "set.yaml").write_text(f"{{scheme: ckks, n: 4096, primes: [{Q:#x}, {R}]}}")
    assert load_parameters(path).primes[:2] == (Q, R)


@pytest.mark.skipif(bool(OBSTACLE), reason=f"openfhe {OBSTACLE}")
@pytest.mark.parametrize("name", ["seal-8192", "lattigo-ckks-PN13QP218"])
def test_openfhe_takes_primes_of_nearly_one_size_at_the_same_modulus(cli, name):
    record = cli(f"run hmult --variant openfhe --params {name} --json").record
    assert record["status"] == "ok", record["reason"]
    assert record["effective"]["log_q"] == pytest.approx(load_parameters(name).log_q, rel=0.02)
