"""Evaluator on HElib, which keeps its own noise estimates and chooses its own primes.

A batch is a list. It is worked through in order while HElib's threads share the primes of one
polynomial. With `digit_threads`, its ciphertexts get threads of their own while they are digits
under a comparison's tests, as in BoostCom. With `batch_threads` they always do.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from functools import reduce
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cipherbench.arguments import flag, whole
from cipherbench.errors import CannotMeasure, NoiseExhausted
from cipherbench.fhe.evaluator import Ciphertext, Plaintext, Slots, State
from cipherbench.fhe.group import GroupMember, Idle, fork_threads
from cipherbench.fhe.levelled import scheme_of
from cipherbench.fhe.processes import Runtime
from cipherbench.fhe.rotations import diagonal_parts, masked_parts
from cipherbench.fhe.schemes import Bgv
from cipherbench.parameters import Parameters
from cipherbench.parameters.model import WORD_BYTES

if TYPE_CHECKING:
    from cipherbench._helib import Constant, Ctxt, Library

_SHORT_BITS = 3
"""HElib takes log Q as a minimum, and adds a whole prime if its own fall just short of it."""
_FRESH, _SETTLED = State(1, 1, 0, 0), State(0, 1, 0, 0)
_DIGIT_TESTS = ("BivarLT", "BivarEQ", "UnivarLT+EQ")
_HELIB = Runtime("HElib")
"""A forked process would repeat NTL's random stream, and wait for threads that it lacks."""


class HElibEvaluator(GroupMember):
    """A ciphertext's `state` says only whether it has been settled, by level 0."""

    def __init__(
        self,
        binding: ModuleType,
        parameters: Parameters,
        galois_elements: Iterable[int] = (),
        threads: int = 1,
        *,
        digit_threads: bool = False,
        batch_threads: bool = False,
        attach: Callable[[Library], None] = lambda library: None,
    ) -> None:
        """Makes the keys for these automorphisms now, and any others on first use.

        `binding` is the module `cipherbench.helib` or `cipherbench.cuhelib`. `attach` is given the
        Library of each context as soon as that is made.
        """
        _HELIB.enter()
        super().__init__(parameters)
        self._binding, self._attach = binding, attach
        self._ctxt: type[Ctxt] = binding.Ctxt
        self._threads = whole("threads", threads, 1)
        self._digit_threads = flag("digit_threads", digit_threads)
        self._batch_threads = flag("batch_threads", batch_threads)
        self._tests_digits = False
        self._pools: dict[int, ThreadPoolExecutor] = {}
        self.scheme: Bgv = cast(Bgv, scheme_of(parameters))
        (p, r), bits = parameters.plain_power, round(parameters.log_q) - _SHORT_BITS
        self.library: Library = binding.Library(
            parameters.order, p, bits, len(parameters.digits), r
        )
        attach(self.library)
        self._ones = Plaintext(self.scheme.slots(np.ones(parameters.slots, np.int64)), self._digest)
        self._keyed = {1}
        for galois in galois_elements:
            self._add_key(galois)

    def check(self, x: Ciphertext, name: str = "x") -> None:
        _HELIB.enter()
        super().check(x, name)

    def with_new_keys(self) -> Self:
        """Make a secret, a public and a relinearisation key, for an evaluator on this context."""
        _HELIB.enter()
        other = copy(self)
        other.owner, other._keyed = secrets.randbits(128), {1}
        other.library = self.library.with_new_keys()
        return other

    def key_sizes(self) -> dict[str, int]:
        """Give the bytes of those keys. HElib keeps half of a switching key only as a seed."""
        library, limb_bytes = self.library, WORD_BYTES * self.parameters.degree
        return {
            "secret_key_bytes": limb_bytes * library.key_limbs,
            "public_key_bytes": limb_bytes * library.limbs * 2,
            "server_key_bytes": limb_bytes * library.key_limbs * library.digits,
        }

    def encode(self, values: ArrayLike) -> Plaintext:
        _HELIB.enter()
        plain = Plaintext(self.scheme.slots(values), self._digest)
        self._constants(plain)
        return plain

    def encrypt(
        self, values: ArrayLike, level: int | None = None, *, public: bool = False
    ) -> Ciphertext:
        _HELIB.enter()
        public = flag("public", public)
        if self._level(level) != self.parameters.top:
            raise CannotMeasure("HElib encrypts only at the top level")
        rows = self.scheme.encode(self.scheme.slots(values), 1)[0]
        return self._batch(self.library.encrypt(row, public) for row in rows)

    def decrypt(self, x: Ciphertext) -> Slots:
        return self.scheme.decode(np.empty(0), self._residues(x), 1)

    def _numbers(self, x: Ciphertext) -> Slots:
        return self.scheme.decode_first(np.empty(0), self._residues(x), 1)

    def _residues(self, x: Ciphertext) -> NDArray[np.uint64]:
        """Raises NoiseExhausted where HElib would refuse."""
        self.check(x)
        if not all(item.is_correct for item in x.data):
            bits = min(item.capacity for item in x.data)
            raise NoiseExhausted(f"HElib's estimate leaves {bits:.0f} bits, too few to decrypt")
        return np.array([self.library.decrypt(item) for item in x.data], np.uint64)

    def stack(self, xs: Sequence[Ciphertext]) -> Ciphertext:
        xs = self._together("xs", xs)
        return self._batch((item for x in xs for item in x.data), all(map(_is_settled, xs)))

    def split(self, x: Ciphertext, parts: int) -> list[Ciphertext]:
        size = self._part_size(x, parts)
        return [self._batch(x.data[i : i + size], _is_settled(x)) for i in range(0, x.batch, size)]

    def add(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        self.check_pair(a, b)
        return self.linear_combination([a, b], [1, 1])

    def subtract(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        self.check_pair(a, b)
        return self.linear_combination([a, b], [1, -1])

    def add_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext:
        return self._with_plain(self._ctxt.add_constant, x, plain)

    def multiply_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext:
        return self._with_plain(self._ctxt.multiply_constant, x, plain)

    def multiply(
        self, a: Ciphertext, b: Ciphertext, *, rescale: bool = False, settle: bool = False
    ) -> Ciphertext:
        return self.sum_of_products([a], [b], rescale=rescale, settle=settle)

    def sum_of_products(
        self,
        a: Sequence[Ciphertext],
        b: Sequence[Ciphertext],
        *,
        rescale: bool = False,
        settle: bool = False,
    ) -> Ciphertext:
        a, b = self._factor_lists(a, b)
        rescale, _ = flag("rescale", rescale), flag("settle", settle)

        def product(*factors: Ctxt) -> Ctxt:
            terms = map(self._tensor, factors[: len(a)], factors[len(a) :])
            result = reduce(_accumulate, terms)
            result.relinearise()
            return result

        total = self._batch(self._each(product, *(x.data for x in (*a, *b))))
        # HElib settles a factor as it is used. Doing so earlier pays only if it is used again.
        return self.settle(total) if rescale else total

    def linear_combination(
        self, xs: Sequence[Ciphertext], weights: Sequence[float], constant: float = 0
    ) -> Ciphertext:
        xs, weights, term = self.weighted_terms(xs, weights, constant)

        def combination(first: Ctxt, *others: Ctxt) -> Ctxt:
            total = self._changed(first, self._ctxt.scale, int(weights[0]))
            for item, weight in zip(others, weights[1:], strict=True):
                part = (
                    item if abs(weight) == 1 else self._changed(item, self._ctxt.scale, int(weight))
                )
                total.add(part, weight == -1)
            if term:
                total.add_integer(int(term.real))
            return total

        return self._batch(self._each(combination, *(x.data for x in xs)))

    def rescale(self, x: Ciphertext) -> Ciphertext:
        raise CannotMeasure("HElib has no levels: it chooses its primes before each product")

    def settle(self, x: Ciphertext) -> Ciphertext:
        self.check(x)
        if _is_settled(x):
            return x
        return self._batch(self._all_changed(x.data, self._ctxt.settle), settled=True)

    def align(self, xs: Sequence[Ciphertext]) -> list[Ciphertext]:
        """HElib adds ciphertexts on different primes without a transform."""
        return list(self._together("xs", xs))

    def shift(self, x: Ciphertext, steps: int, dimension: int = 0) -> Ciphertext:
        steps, dimension = self._move(x, steps, dimension)
        generator = self.parameters.hypercube.generators[dimension]
        return self._automorphism(x, pow(generator, steps, self.parameters.order))

    def rotate(self, x: Ciphertext, steps: int, dimension: int = 0) -> Ciphertext:
        steps, dimension = self._move(x, steps, dimension)
        cube = self.parameters.hypercube
        if cube.wraps_exactly(dimension):
            return self.shift(x, steps, dimension)
        if steps % cube.sizes[dimension] == 0:
            return x
        return self._transform(x, masked_parts(cube, self._ones, steps, dimension))

    def frobenius(self, x: Ciphertext, power: int = 1) -> Ciphertext:
        self.check(x)
        galois = pow(self.scheme.frobenius, whole("power", power), self.parameters.order)
        return self._automorphism(x, galois)

    def linear_transform(self, x: Ciphertext, diagonals: Mapping[int, Plaintext]) -> Ciphertext:
        diagonals = self._diagonals(x, diagonals)
        return self._transform(x, diagonal_parts(self.parameters.hypercube, diagonals))

    def frobenius_transform(self, x: Ciphertext, columns: Sequence[Plaintext]) -> Ciphertext:
        columns = self._columns(x, columns, "a Frobenius transform", "columns")
        galois = (pow(self.scheme.frobenius, k, self.parameters.order) for k in range(len(columns)))
        return self.settle(self._transform(x, list(zip(galois, columns, strict=True))))

    def switch_key(self, x: Ciphertext, secret: int) -> Ciphertext:
        raise CannotMeasure("the HElib adapter has one secret key")

    def raise_modulus(self, x: Ciphertext) -> Ciphertext:
        raise CannotMeasure("raising the modulus would change a BGV message")

    def divide_by_p(self, x: Ciphertext) -> Ciphertext:
        raise CannotMeasure(
            "the HElib adapter keeps one plaintext modulus, so it cannot divide by p"
        )

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        with super().step(name):
            self._tests_digits = name in _DIGIT_TESTS
            try:
                yield
            finally:
                self._tests_digits = False

    def synchronize(self) -> None:
        """Nothing is ever queued."""

    def enter_thread(self) -> None:
        self._binding.set_threads(self._threads)

    def _new_context(self, parameters: Parameters) -> Self:
        return type(self)(
            self._binding,
            parameters,
            threads=self._threads,
            digit_threads=self._digit_threads,
            batch_threads=self._batch_threads,
            attach=self._attach,
        )

    def _new_fork(self) -> Self:
        """It shares the library and its keys. Each thread has a pool of its own in NTL."""
        fork = copy(self)
        fork._threads, fork._pools = fork_threads(self._threads), {}
        return fork

    def _each(self, work: Callable[..., Ctxt], *columns: Sequence[Any]) -> list[Ctxt]:
        """Do some work for each item of a batch, which has its arguments in these columns."""
        rows = list(zip(*columns, strict=True))
        workers = min(len(rows), self._threads)
        shares = self._batch_threads or (self._digit_threads and self._tests_digits)
        if workers == 1 or self.is_dry or not shares:
            return [work(*row) for row in rows]
        if workers not in self._pools:  # The workers divide HElib's own threads among them.
            each = -(-self._threads // workers)
            self._pools[workers] = ThreadPoolExecutor(
                workers, "digit", self._binding.set_threads, (each,)
            )
        return list(self._pools[workers].map(lambda row: work(*row), rows))

    def _all_changed(
        self, items: Sequence[Ctxt], change: Callable[..., None], *arguments: Any
    ) -> list[Ctxt]:
        return self._each(lambda item: self._changed(item, change, *arguments), items)

    def _changed(self, x: Ctxt, change: Callable[..., None], *arguments: Any) -> Ctxt:
        if self.is_dry:
            return cast("Ctxt", Idle())
        result = x.copy()
        change(result, *arguments)
        return result

    def _tensor(self, x: Ctxt, y: Ctxt) -> Ctxt:
        # HElib switches a square's modulus only once.
        return self._changed(x, lambda result: result.tensor(result if x is y else y))

    def _add_key(self, galois: int) -> None:
        if galois not in self._keyed:
            self.library.add_galois_key(galois)
            self._keyed.add(galois)

    def _automorphism(self, x: Ciphertext, galois: int) -> Ciphertext:
        self._add_key(galois)
        return self._batch(self._all_changed(x.data, self._ctxt.automorphism, galois))

    def _transform(self, x: Ciphertext, parts: list[tuple[int, Plaintext]]) -> Ciphertext:
        def add_term(total: Ctxt | None, item: Ctxt, row: Constant) -> Ctxt:
            term = self._changed(item, self._ctxt.multiply_constant, row)
            return term if total is None else _accumulate(total, term)

        totals: list[Ctxt] = []
        for galois, plain in parts:
            image, rows = self._automorphism(x, galois).data, self._constants(plain)
            items, factors = image * len(rows), [row for row in rows for _ in image]
            totals = self._each(add_term, totals or [None] * len(items), items, factors)
        return self._batch(totals)

    def _constants(self, plain: Plaintext) -> list[Constant]:
        if self not in plain.encodings:
            rows = self.scheme.encode(plain.values, 1)[0]
            plain.encodings[self] = list(map(self.library.constant, rows)), _FRESH
        return list(plain.encodings[self][0])

    def _with_plain(
        self, change: Callable[..., None], x: Ciphertext, plain: Plaintext
    ) -> Ciphertext:
        self.check_with_plain(x, plain)
        rows = self._constants(plain)
        rows = rows * x.batch if len(rows) == 1 else rows
        return self._batch(
            self._each(lambda item, row: self._changed(item, change, row), x.data, rows)
        )

    def _batch(self, items: Iterable[Ctxt], settled: bool = False) -> Ciphertext:
        data = list(items)
        return Ciphertext(data, len(data), _SETTLED if settled else _FRESH, self.owner)


def _is_settled(x: Ciphertext) -> bool:
    return x.state == _SETTLED


def _accumulate(total: Ctxt, term: Ctxt) -> Ctxt:
    total.add(term, False)
    return total
