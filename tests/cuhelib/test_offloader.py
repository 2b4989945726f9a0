"""cuhelib's steps against arithmetic in the clear. They need no HElib."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest
from flint import fmpz, nmod_poly
from offloading import LIBRARIES, options

from cipherbench import _offloader
from cipherbench._engine import Operator

pytestmark = pytest.mark.parametrize("library", LIBRARIES)


def prime(m, bits, twos):
    """The largest of so many bits that is 1 modulo m, and has exactly so many twos in q - 1."""
    step = m // (m & -m) << twos
    candidates = (t * step + 1 for t in count(((1 << bits) - 2) // step, -1) if t % 2)
    return next(q for q in candidates if fmpz(q).is_prime())


def root(m, q):
    factors = [int(f) for f, _ in fmpz(m).factor()]
    powers = (pow(g, (q - 1) // m, q) for g in count(2))
    return next(w for w in powers if all(pow(w, m // f, q) != 1 for f in factors))


class Steps:
    """On two primes that have the convolution's roots, and two that lack them, as HElib's do."""

    def __init__(self, library, m, **changed):
        self.m, self.units = m, [k for k in range(m) if math.gcd(k, m) == 1]
        self.primes = [prime(m, 60, 30), prime(m, 36, 5), prime(m, 51, 7), prime(m, 45, 20)]
        self.roots = [root(m, q) for q in self.primes]
        self.gpu = _offloader.load(library, m, self.primes, self.roots, options(**changed), 2)
        self.random = np.random.default_rng(m)

    def rows(self, basis, polynomials=1):
        """Random, apart from the extremes in the first two columns."""
        moduli = np.array([self.primes[i] for i in basis] * polynomials, np.uint64)[:, None]
        found = self.random.integers(0, moduli, (len(moduli), len(self.units)), np.uint64)
        found[:, :1], found[:, 1] = moduli - 1, 0
        return found, moduli.astype(object)

    def forward(self, i, coefficients):
        row = np.full(len(self.units), 2**63, np.uint64)
        self.gpu.forward(i, row, np.asarray(coefficients, np.uint64))
        return row

    def inverse(self, i, row):
        coefficients = np.full(len(self.units), 2**63, np.uint64)
        self.gpu.inverse(i, coefficients, row)
        return coefficients

    def values(self, i, coefficients, powers):
        q = self.primes[i]
        polynomial = nmod_poly(list(map(int, coefficients)), q)
        return [int(polynomial(pow(self.roots[i], k, q))) for k in powers]


@pytest.mark.parametrize("branch_removal", [True, False])
@pytest.mark.parametrize("m", [3, 511, 513, 1026, 1365])
def test_forward_gives_the_values_at_the_primitive_roots(library, m, branch_removal):
    s = Steps(library, m, branch_removal=branch_removal)
    for i, q in enumerate(s.primes):
        for x in (s.random.integers(0, q, len(s.units)), [q - 1] * m, [7], []):
            assert s.forward(i, x).tolist() == s.values(i, x, s.units)


@pytest.mark.parametrize("m", [3, 6, 509, 511, 729, 1020, 1026, 1365])
def test_inverse_gives_the_one_reduced_polynomial_with_those_values(library, m):
    s = Steps(library, m)
    for i, row in enumerate(s.rows(range(4))[0]):
        x = s.inverse(i, row)
        assert x.max() < s.primes[i]
        assert s.values(i, x, s.units) == row.tolist()


@pytest.mark.parametrize("m", [15797, 65535])
def test_the_longest_sums_of_the_largest_residues_are_exact(library, m):
    s = Steps(library, m)
    places = [0, *s.random.integers(0, len(s.units), 30), -1]
    for i in (0, 2):
        x = s.primes[i] - s.random.integers(1, 3, m)
        assert s.forward(i, x)[places].tolist() == s.values(i, x, (s.units[j] for j in places))
        x = x[: len(s.units)].astype(np.uint64)
        assert np.array_equal(s.inverse(i, s.forward(i, x)), x)


@pytest.mark.parametrize("plan_reuse", [True, False])
def test_the_complex_transform_is_numpys(library, plan_reuse):
    s = Steps(library, 1026, plan_reuse=plan_reuse)
    for length in (1026, 513, 1026):
        x = s.random.normal(size=2 * length).view(complex)
        wanted = np.fft.fft(x)
        s.gpu.dft(x, x)
        assert np.abs(x - wanted).max() < 1e-10


def test_threads_may_make_and_destroy_plans_while_others_transform(library):
    s = Steps(library, 1020, plan_reuse=False)
    signals = [s.random.normal(size=2 * length).view(complex) for length in (255, 510) * 100]

    def error(x):
        s.gpu.dft(out := np.empty_like(x), x)
        return np.abs(out - np.fft.fft(x)).max()

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(error, signals)) < 1e-10


@pytest.mark.parametrize("layout_transformation", [True, False])
@pytest.mark.parametrize("basis", [[2], [3, 0, 1]])
def test_element_wise_operations(library, basis, layout_transformation):
    s = Steps(library, 1365, layout_transformation=layout_transformation)
    for name, oracle in (("add", np.add), ("subtract", np.subtract), ("multiply", np.multiply)):
        (a, moduli), (b, _) = s.rows(basis), s.rows(basis)
        for other in (b, a):
            wanted = oracle(a.astype(object), other.astype(object)) % moduli
            before = s.gpu.statistics()["launches"]
            s.gpu.combine(Operator[name], basis, a, other)
            assert a.tolist() == wanted.tolist()
            launches = s.gpu.statistics()["launches"] - before
            assert launches == (1 if layout_transformation else len(basis))


@pytest.mark.parametrize(("digits", "basis"), [(1, [1]), (2, [0, 3]), (3, [3, 1, 0])])
def test_the_key_product_sums_each_part_over_the_digits(library, digits, basis):
    s, held = Steps(library, 1365), [0, 1, 3]
    (key, _), (x, moduli) = s.rows(held, 6), s.rows(basis, digits)
    sums = s.rows(basis, 2)[0]
    s.gpu.key_product(basis, sums, x, s.gpu.keep(held, key))
    factors = key.astype(object).reshape(3, 2, 3, -1)[:digits, :, [held.index(i) for i in basis]]
    wanted = (factors * x.astype(object).reshape(digits, 1, len(basis), -1)).sum(axis=0)
    assert sums.reshape(wanted.shape).tolist() == (wanted % moduli[: len(basis)]).tolist()


def test_more_threads_than_were_announced_keep_their_work_apart(library):
    s = Steps(library, 511)
    work = [(i % 4, s.random.integers(0, 2**35, 511)) for i in range(48)]
    with ThreadPoolExecutor(6) as pool:
        rows = list(pool.map(lambda item: s.forward(*item).tolist(), work))
    assert rows == [s.values(*item, s.units) for item in work]


def test_operands_that_do_not_fit_are_refused(library):
    s = Steps(library, 511)
    one, two = s.rows([0])[0], s.rows([0], 2)[0]
    for refused in (
        lambda: s.forward(4, [1]),
        lambda: s.forward(0, [1] * 512),
        lambda: s.inverse(0, one[0, 1:]),
        lambda: s.gpu.combine(Operator.add, [0], one, two),
        lambda: s.gpu.combine(Operator.add, [4], one, one),
        lambda: s.gpu.keep([0], one),
        lambda: s.gpu.key_product([1], two, one, s.gpu.keep([0], two)),
        lambda: s.gpu.key_product([0], two, two, s.gpu.keep([0], two)),
    ):
        with pytest.raises(ValueError, match=r"prime|coefficients|polynomial"):
            refused()


@pytest.mark.parametrize(
    ("m", "bits", "power", "reason"),
    [
        (1024, 40, 1, "no power of two"),
        (65537, 40, 1, "below 2\\^16"),
        (511, 52, 1, "over 51 bits"),
        (511, 40, 7, "the ring's order"),
    ],
)
def test_a_ring_that_cannot_be_served_is_refused(library, m, bits, power, reason):
    q = prime(m, bits, 10)
    with pytest.raises((RuntimeError, ValueError), match=reason):
        _offloader.load(library, m, [q], [pow(root(m, q), power, q)], options(), 1)
