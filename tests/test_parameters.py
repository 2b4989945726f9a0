import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cipherbench import BadInput, load_parameters
from cipherbench.circuits.ckks.refresh_plan import RefreshPlan
from cipherbench.parameters.security import security_label

CKKS = "scheme: ckks, log_n: 12"
BGV = "scheme: bgv, log_q: 200"


@pytest.mark.parametrize(
    ("name", "limbs", "special", "bits", "secure"),
    [
        ("gme", 24, 8, 54, True),
        ("gme-48", 27, 9, 48, True),
        ("neo-A", 36, 36, 36, False),
        ("neo-B", 36, 12, 36, True),
        ("neo-C", 36, 4, 36, True),
        ("neo-D", 36, 1, 60, False),
        ("neo-E", 36, 1, 60, False),
        ("neo-F", 24, 24, 36, True),
        ("neo-G", 24, 4, 36, True),
        ("neo-H", 45, 1, 60, False),
    ],
)
def test_the_papers_sets(name, limbs, special, bits, secure):
    parameters = load_parameters(name)
    assert parameters.degree == 2**16
    assert (len(parameters.bases[-1]), len(parameters.special)) == (limbs, special)
    assert {q.bit_length() for q in parameters.primes} == {bits}
    assert (parameters.security_bits >= 128) == secure


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(10, 17), st.integers(60, 2000), st.integers(1, 2))
def test_a_chain_has_the_size_asked_for(log_n, log_q, dnum):
    parameters = load_parameters({"scheme": "ckks", "log_n": log_n, "log_q": log_q, "dnum": dnum})
    assert math.isclose(parameters.log_q, log_q, abs_tol=0.1)
    assert len(set(parameters.primes)) == len(parameters.primes)
    assert all(q % parameters.order == 1 and pow(3, q - 1, q) == 1 for q in parameters.primes)
    largest_digit = max(map(parameters.product, parameters.digits))
    assert parameters.product(parameters.special) > largest_digit


def test_the_ways_of_naming_a_ring_agree(tmp_path):
    texts = [
        "{scheme: CKKS, n: 4096, levels: 2}",
        "\ufeff# Mine\r\nscheme: ckks\r\n\r\nm: 8192\r\nlog_q: 144",
    ]
    for text in texts:
        (tmp_path / "set.yaml").write_bytes(text.encode())
        wanted = load_parameters({"scheme": "ckks", "log_n": 12, "prime_bits": [48, 48, 48]})
        assert load_parameters(tmp_path / "set.yaml").digest == wanted.digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{BGV}, m: 1, p: 5", "m = 1: the cyclotomic order m must be at least 3"),
        (f"{BGV}, m: 19530, p: 5", "p = 5: must not divide m = 19530"),
        (f"{BGV}, m: 4096, p: 2", "p = 2: must not divide m = 4096"),
        (f"{BGV}, m: 4093, p: 4097", "p = 4097: the plaintext modulus must be prime"),
        (
            f"{BGV}, m: 4093, p: 5",
            "p = 5: its order modulo m = 4093 is 4092, and must be at most 64",
        ),
        (f"{BGV}, m: 70001, p: 2", "m = 70001: must be at most 65536"),
        (f"{BGV}, m: 91, p: 131071", "p = 131071: must be at most 65537"),
        (f"{BGV}, m: 19531, p: 5, circuit: bivariate, d: 8, l: 4", "d = 8: must be at most 7"),
        (f"{BGV}, m: 91, p: 3, circuit: bivariate, d: 1, l: 99", "l = 99: must be at most"),
        (f"{BGV}, m: 91, p: 3, circuit: bivariate, d: 1", "l is missing"),
        (f"{BGV}, m: 127, p: 2, circuit: univariate, d: 1, l: 1", "univariate circuit takes 3 to"),
        (f"{BGV}, m: 52053, p: 31, prime_bits: 34", "too few primes of this size suit m = 52053"),
        ("scheme: ckks, m: 19531, levels: 2", "m = 19531: the ring size must be a power of two"),
        (f"{BGV}, m: 4096", "p is missing"),
        (f"{CKKS}, log_q: 10", "log_q = 10: must hold one prime of 20 bits"),
        ("scheme: ckks, n: 16385, levels: 2", "n = 16385: the ring size must be a power of two"),
        ("scheme: ckks, log_n: 24, levels: 2", "log_n = 24: N must be from 2.10 to 2.17.*134 MB"),
        (f"{CKKS}, levles: 2", "levles = 2: unknown key; the keys are .*levels"),
        ("schema: ckks, log_n: 12, levels: 2", "schema = 'ckks': unknown key"),
        (f"{CKKS}, levels: 2, levels: 3", "line 1: .*levels is given twice"),
        (f"{CKKS}, levels: 9000", "levels = 9000: .*the limit is 128; one key would need .* GB"),
        (f"{CKKS}, levels: yes", "levels = 'yes'"),
        (f"{CKKS}, levels: -1", "levels = -1"),
        (f"{CKKS}, levels: 2, dnum: 4", "dnum = 4: must be at most the number of primes, 3"),
        (f"{CKKS}, levels: 2, prime_bits: 61", "prime_bits.* = 61: .* 60"),
        (f"{CKKS}, levels: 40, prime_bits: 20", "prime_bits = 20: too few primes"),
        (f"{CKKS}, levels: 2, log_q: 100", "log_q = 100: give one of"),
        (f"{CKKS}, levels: 2, p: 65537", "CKKS has no plaintext modulus"),
        (f"{CKKS}, levels: 2, m: 8192", "exactly one of log_n, n and m"),
        (f"{CKKS}, prime_bits: [40, 40], bases: [[0], [0, 2]]", r"bases has \[0, 2\]"),
        (f"{CKKS}, prime_bits: [40, 40], bases: [[0, 1], [0]]", "must exceed the one before"),
        (f"{CKKS}, levels: 3, double_rescale: 2", "double_rescale = 2: must be at most 1"),
        (f"{BGV}, m: 4096, p: 12289, double_rescale: 1", "double_rescale = 1: takes CKKS"),
        (f"{CKKS}, levels: 2, alpha_tilde: 0", "alpha_tilde = 0"),
        (f"{CKKS}, levels: 2, word_size_t: 65", "word_size_t = 65: .* 64"),
        (f"{CKKS}, levels: [", "line 1: not valid YAML"),
    ],
)
def test_a_bad_file_is_refused_by_name_value_and_rule(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(f"{{{text}}}")
    with pytest.raises(BadInput, match=f"bad.yaml.*{message}"):
        load_parameters(tmp_path / "bad.yaml")


@pytest.mark.parametrize(
    ("log_n", "log_pq", "label"),
    [
        (16, 1747, "128 bits"),
        (16, 1748, "insecure (127 bits)"),
        (15, 868, "128 bits"),
        (15, 881, "126 bits (128 by the 2018 standard)"),
        (15, 882, "insecure (125 bits)"),
        (12, 109, "124 bits (128 by the 2018 standard)"),
        (17, 3523, "128 bits"),
    ],
)
def test_security_follows_the_2024_guidelines(log_n, log_pq, label):
    assert security_label(2**log_n, log_pq) == label


@pytest.mark.parametrize(
    "name", ["boot", "bgv-28", "bgv-36", "bgv-54", "gme-48", "cnn-15", "sorting-32", "mlp-server"]
)
def test_our_own_sets_have_128_bits(name):
    assert load_parameters(name).security_bits >= 128


def test_boot_keeps_its_levels_and_precision_under_a_smaller_p():
    boot = load_parameters("boot")
    plan = RefreshPlan(boot)
    assert (plan.levels, plan.error(minimax=True) < 2**-18.1) == (13, True)
    assert boot.product(boot.special) > 2**9 * max(map(boot.product, boot.digits))


@pytest.mark.parametrize(("given", "sizes"), [(30, [30, 30]), ([50, 31], [50, 31])])
def test_special_primes_may_have_sizes_of_their_own(given, sizes):
    keys = {"scheme": "ckks", "log_n": 12, "levels": 3, "dnum": 2}
    found = load_parameters(keys | {"special_bits": given})
    assert [found.primes[i].bit_length() for i in found.special] == sizes
    with pytest.raises(BadInput, match="takes 2 special primes, and special_bits lists 4"):
        load_parameters(keys | {"special_bits": [30, 30, 30, 30]})


@pytest.mark.parametrize("source", [None, 5, ["toy"], "x" * 5000, "a\0b"])
def test_what_names_no_set_is_bad_input(source):
    with pytest.raises(BadInput):
        load_parameters(source)
