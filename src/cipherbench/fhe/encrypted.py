"""The evaluator that runs on one of the engine's backends."""

import hashlib
import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from cipherbench import _engine
from cipherbench._engine import Polys
from cipherbench.arguments import instance, refusal, whole
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.fhe.approximate import ApproximateEvaluator, Number
from cipherbench.fhe.evaluator import Ciphertext, Slots, State
from cipherbench.fhe.filters import FilteringEvaluator, Filters, shifts
from cipherbench.fhe.group import Idle, fork_threads
from cipherbench.fhe.modular import Integers
from cipherbench.fhe.noise import Recipe
from cipherbench.fhe.processes import CUDA, LostEngine, fork_aware, holds_cuda
from cipherbench.fhe.schemes import Bgv
from cipherbench.parameters import Parameters
from cipherbench.parameters.chain import extension_primes
from cipherbench.parameters.model import Basis

MAX_THREADS = 1024
_SEED_BYTES = 64
_SCRATCH_BYTES = 256 << 20
_LARGEST_WEIGHT, _MOST_TERMS = 2**60, 8
"""What the engine sums in one pass."""


class EngineEvaluator(ApproximateEvaluator[Polys], FilteringEvaluator[Polys]):
    """Encrypts and computes on the backend in `library`.

    Keys and noise come from ChaCha under a seed from the operating system. A `key_seed` makes
    them repeatable, and so worthless as secrets. A forked process keeps the keys, and draws all
    else from a new seed of the operating system's. Raises BadInput, or CannotMeasure if the backend
    cannot start.
    """

    def __init__(
        self,
        parameters: Parameters,
        library: Path | None,
        options: Mapping[str, str] | None = None,
        *,
        threads: int = 1,
        recipe: Recipe | None = None,
        key_seed: int | None = None,
    ) -> None:
        threads, options = whole("threads", threads, 1, MAX_THREADS), checked_options(options)
        key_seed = None if key_seed is None else whole("key_seed", key_seed)
        if not isinstance(library, str | Path | None):
            raise refusal("library", library, "must be the path of a backend")
        recipe = Recipe() if recipe is None else instance("recipe", recipe, Recipe)
        super().__init__(parameters, recipe.under(options))
        # A backend in partitions has the library of its parts as an option.
        libraries = (library, options.get("library"))
        self.is_on_gpu = any(holds_cuda(Path(path)) for path in libraries if path)
        if self.is_on_gpu:
            CUDA.enter()
        auxiliary, key_digits = self.noise.recipe.decomposition(parameters)
        self.primes = (*parameters.primes, *auxiliary, *extension_primes(parameters))
        """Those of its ring, with any that KLSS or BFV adds."""
        self._largest_diagonal = self.noise.recipe.largest_diagonal(parameters)
        added, bfv = range(len(parameters.primes), len(self.primes)), parameters.scheme == "bfv"
        seed = os.urandom(_SEED_BYTES)
        if key_seed is not None:
            seed = hashlib.sha512(str(key_seed).encode()).digest()
        try:
            self.engine = _engine.Engine(
                str(library) if library else None,
                _engine.Ring(parameters.order, self.primes),
                _engine.Recipe(
                    parameters.special,
                    parameters.digits,
                    1 if bfv else parameters.plain_modulus,
                    self.noise.recipe.centred_digits,
                    self.noise.recipe.centred_rounding,
                    () if bfv else added,
                    key_digits,
                    parameters.plain_modulus * bfv,
                    added if bfv else (),
                ),
                options,
                threads,
                seed,
                _SCRATCH_BYTES,
            )
        except _engine.Unavailable as error:
            raise CannotMeasure(str(error)) from None
        except ValueError as error:
            raise BadInput(str(error)) from None
        self._backend = library, options
        self._threads, self._key_seed = threads, key_seed
        self._keys: dict[tuple[object, ...], Polys] = {}
        self._origin: EngineEvaluator | None = None
        """Of a fork."""
        self._is_inherited = False
        """Whether this process was forked from the one that made the evaluator."""
        if library:
            fork_aware.add(self)

    def before_fork(self) -> None:
        """Makes the secret key, so that both processes have the same one."""
        if not self.is_on_gpu:
            self.secret_key()

    def in_forked_process(self) -> None:
        self._is_inherited, self._key_seed = True, None
        if self.is_on_gpu:
            self.engine = cast(_engine.Engine, LostEngine(self.engine))

    @property
    def _server(self) -> _engine.Engine:
        return cast(_engine.Engine, Idle()) if self.group.rehearsing else self.engine

    def _relative(self, parameters: Parameters, threads: int) -> Self:
        """It draws from another seed, as no randomness may be used twice."""
        seed = self._key_seed
        if seed is not None:
            seed = hash((seed, len(self.group.members)))
        return type(self)(
            parameters, *self._backend, threads=threads, recipe=self.noise.recipe, key_seed=seed
        )

    def _new_context(self, parameters: Parameters) -> Self:
        return self._relative(parameters, self._threads)

    def _new_fork(self) -> Self:
        fork = self._relative(self.parameters, fork_threads(self._threads))
        fork._origin = self
        return fork

    def _adopted(self, data: Polys, source: "EngineEvaluator") -> Polys:
        """Through the host, as a backend's storage is its own."""
        return self.engine.upload(source.download(data), data.basis)

    def download(self, x: Polys) -> NDArray[np.uint64]:
        """Residues, indexed [polynomial][limb][position]."""
        residues = np.empty((x.count, len(x.basis), self.parameters.limb_size), np.uint64)
        self.engine.download(residues, x)
        return residues

    def _decrypt(self, x: Ciphertext) -> Slots:
        if self.parameters.scheme != "ckks" or not self.engine.decodes:
            return self.scheme.decode(*self._phase(x))
        slots = np.empty((x.batch, self.parameters.slots), np.complex128)
        self.engine.decrypt_slots(slots, x.data, self.secret_key(x.state.secret), x.state.scale)
        return slots

    def _numbers(self, x: Ciphertext) -> Slots:
        if self.parameters.scheme == "ckks":  # Only `decrypt` looks for an overflow.
            return self.decrypt(x)
        return self.scheme.decode_first(*self._phase(x))

    def _phase(self, x: Ciphertext) -> tuple[NDArray[np.float64], NDArray[np.uint64], float]:
        values = np.empty((x.batch, self.parameters.limb_size))
        residues = np.empty((0, 0) if self.parameters.scheme == "ckks" else values.shape, np.uint64)
        data, scale = x.data, x.state.scale
        if not self.parameters.is_power_of_two:  # Only m times the phase has small coefficients.
            data = self._scale(data, self.parameters.order)
            scale = self.scheme.scaled(scale, self.parameters.order)
        if self.parameters.scheme == "bfv":  # Scaling and rounding: -[t x]_Q / Q, modulo t.
            data, scale = self._scale(data, -self.parameters.plain_modulus), self._factor(x.state)
        self.engine.decrypt(values, residues, data, self.secret_key(x.state.secret))
        return values, residues, scale

    def synchronize(self) -> None:
        self.engine.synchronize()

    def secret_key(self, number: int = 0) -> Polys:
        number = whole("number", number, 0)
        return self._key(("secret", number), lambda: self._new_secret(number))

    def _new_secret(self, number: int) -> Polys:
        if origin := self._origin:
            return self._adopted(origin.secret_key(number), origin)
        if self._is_inherited and not self.is_on_gpu:  # A GPU's engine has a refusal of its own.
            raise BadInput(
                f"secret = {number}: this process was forked before that key was made, and would"
                f" not share it; call `secret_key({number})` before the fork"
            )
        return self.engine.secret_key()

    def public_key(self) -> Polys:
        parts = (*self.parameters.digits, self.noise.public_primes)
        basis = [prime for primes in parts for prime in primes]
        return self._key(("public",), lambda: self.engine.public_key(self.secret_key(), basis))

    def relinearisation_key(self, secret: int = 0) -> Polys:
        return self._key(
            ("relinearisation", secret),
            lambda: self.engine.relinearisation_key(self.secret_key(secret)),
        )

    def with_new_keys(self) -> Self:
        """Make a secret, a public and a relinearisation key, for an evaluator on this engine."""
        other = copy(self)
        other.owner, other._keys, other._origin = secrets.randbits(128), {}, None
        other.public_key()
        other.relinearisation_key()
        return other

    def key_sizes(self) -> dict[str, int]:
        """Give the bytes that the backend holds for each of those three keys."""
        keys = {
            "secret_key_bytes": self.secret_key(),
            "public_key_bytes": self.public_key(),
            "server_key_bytes": self.relinearisation_key(),
        }
        return {name: self.engine.footprint(key).bytes for name, key in keys.items()}

    @property
    def key_bytes(self) -> int:
        """The size of the public and switching keys made so far."""
        keys = (key for name, key in self._keys.items() if name[0] != "secret")
        return sum(self.engine.footprint(key).bytes for key in keys)

    @property
    def galois_elements(self) -> list[int]:
        """Those that have needed a key so far."""
        return [cast(int, name[1]) for name in self._keys if name[0] == "galois"]

    def _key(self, name: tuple[object, ...], make: Callable[[], Polys]) -> Polys:
        if name not in self._keys:  # If two threads make it at once, both take the first.
            self._keys.setdefault(name, make())
        return self._keys[name]

    def _galois_key(self, galois: int, secret: int) -> Polys:
        return self._key(
            ("galois", galois, secret),
            lambda: self.engine.galois_key(self.secret_key(secret), galois),
        )

    def _encode(self, values: Slots, state: State, special: Basis = ()) -> Polys:
        basis = self.parameters.bases[state.level] + special
        if special and state.size + state.noise <= self._largest_diagonal:
            basis += tuple(range(len(self.parameters.primes), len(self.primes)))
        if self.parameters.scheme == "ckks":
            return self.engine.encode_slots(values, state.scale, basis)
        return self.engine.encode(self._coefficients(values, state.scale), basis)

    def _encode_term(self, values: Slots, state: State) -> Polys:
        """BFV's is Q m / t rounded to nearest, which is -[Q m]_t / t modulo Q."""
        if self.parameters.scheme != "bfv":
            return self._encode(values, state)
        plain = self._encode(values, state._replace(scale=self._factor(state)))
        return self.engine.scale(plain, list(self._units(state.level).values()))

    def _factor(self, state: State) -> int:
        """What a term's message is multiplied by before it is centred."""
        p = self.parameters
        return p.moduli[state.level] % p.plain_modulus if p.scheme == "bfv" else int(state.scale)

    def _units(self, level: int) -> dict[int, int]:
        """And what it is multiplied by after that, by prime."""
        p = self.parameters
        primes = (p.primes[i] for i in p.bases[level])
        return {q: pow(-p.plain_modulus, -1, q) if p.scheme == "bfv" else 1 for q in primes}

    def _coefficients(self, values: Slots, scale: float) -> Integers:
        return cast(Bgv, self.scheme).encode(values, scale)

    def _encrypt(self, plain: Polys, public: bool) -> Polys:
        if not public:
            return self.engine.encrypt_secret(plain, self.secret_key())
        engine, key, extra = self.engine, self.public_key(), self.noise.public_primes
        if not extra:
            return engine.encrypt_public(plain, key)
        zeros = np.zeros((1, plain.count, self.parameters.limb_size), np.int64)
        wide = engine.encrypt_public(engine.encode(zeros, [*plain.basis, *extra]), key)
        return engine.add_plain(engine.switch_modulus(wide, plain.basis), plain)

    def _stack(self, xs: list[Polys]) -> Polys:
        return self._server.stack(xs)

    def _part(self, x: Polys, start: int, size: int) -> Polys:
        return x.range(2 * start, 2 * size)

    def _add(self, a: Polys, b: Polys) -> Polys:
        return self._server.add(a, b)

    def _subtract(self, a: Polys, b: Polys) -> Polys:
        return self._server.subtract(a, b)

    def _add_plain(self, x: Polys, plain: Polys) -> Polys:
        return self._server.add_plain(x, plain)

    def _multiply_plain(self, x: Polys, plain: Polys) -> Polys:
        return self._server.multiply_plain(x, plain)

    def _combine(self, xs: list[Polys], integers: list[int], weights: Sequence[float]) -> Polys:
        xs, integers = self._in_words(xs, integers)
        return xs[0] if integers == [1] else self._server.weighted_sum(xs, integers)

    def _convolve(self, x: Polys, filters: Filters, result: State) -> Polys:
        p, units = self.parameters.plain_modulus, self._units(result.level)
        windows = np.ascontiguousarray(filters.windows, np.int32)
        weights = np.ascontiguousarray(filters.weights, np.int64)
        return self._server.convolve(
            x, windows, weights, shifts(filters, self._factor(result), p, units)
        )

    def _scale(self, x: Polys, integer: int) -> Polys:
        return self._server.scale(x, self._residues(integer, x))

    def _residues(self, integer: int, x: Polys) -> list[int]:
        return [integer % self.parameters.primes[i] for i in x.basis]

    def _in_words(self, xs: list[Polys], integers: list[int]) -> tuple[list[Polys], list[int]]:
        """The same sum, with weights that the engine takes.

        A weight that is a few times too large is divided among repeats of its term.
        """
        if max(map(abs, integers), default=0) <= _LARGEST_WEIGHT:
            return xs, integers
        repeats = [abs(integer) // _LARGEST_WEIGHT + 1 for integer in integers]
        if sum(repeats) > _MOST_TERMS:
            return list(map(self._scale, xs, integers)), [1] * len(xs)
        terms = list(zip(xs, integers, repeats, strict=True))
        shares = [(integer + k) // count for _, integer, count in terms for k in range(count)]
        return [x for x, _, count in terms for _ in range(count)], shares

    def _divide_by_p(self, x: Polys) -> Polys:
        p, primes = self.parameters.plain_prime, self.parameters.primes
        return self._server.scale(x, [pow(p, -1, primes[i]) for i in x.basis])

    def _products(
        self,
        a: list[Polys],
        b: list[Polys],
        result: State,
        xs: Sequence[Polys] = (),
        integers: Sequence[int] = (),
    ) -> Polys:
        key, target = self.relinearisation_key(result.secret), self.parameters.bases[result.level]
        if len(a) == 1 and not xs:
            return self._server.multiply(a[0], b[0], key, target)
        return self._server.sum_of_products(a, b, key, target, xs, integers)

    def _rotate(self, x: Polys, galois: int, secret: int) -> Polys:
        return self._server.rotate(x, galois, self._galois_key(galois, secret))

    def _switch_key(self, x: Polys, old: int, new: int) -> Polys:
        key = self._key(
            ("switch", old, new),
            lambda: self.engine.switching_key(self.secret_key(old), self.secret_key(new)),
        )
        return self._server.switch_key(x, key)

    def _linear_transform(self, x: Polys, terms: list[tuple[int, Polys]], result: State) -> Polys:
        return self._matrix_product(x, terms, [], result)

    def _keyed(self, galois: int, secret: int) -> tuple[int, Polys | None]:
        return galois, None if galois == 1 else self._galois_key(galois, secret)

    def _matrix_product(
        self, x: Polys, terms: list[tuple[int, Polys]], giants: list[int], result: State
    ) -> Polys:
        keyed = [(*self._keyed(galois, result.secret), plain) for galois, plain in terms]
        steps = [self._keyed(galois, result.secret) for galois in giants]
        return self._server.linear_transform(x, keyed, self.parameters.bases[result.level], steps)

    def _rotations(self, x: Polys, galois: list[int], secret: int) -> Polys:
        return self._server.rotations(x, [self._keyed(g, secret) for g in galois])

    def _dot_plain(self, xs: list[Polys], plains: list[Polys]) -> Polys:
        return self._server.dot_plain(xs, plains)

    def _multiply_add(
        self,
        a: list[Polys],
        b: list[Polys],
        xs: list[Polys],
        weights: list[Number],
        constant: Number,
        result: State,
    ) -> Polys:
        integers = [weight.integer for weight in weights]
        if a:
            out = self._products(a, b, result, *self._in_words(xs, integers))
        else:
            out = self._switch_modulus(self._combine(xs, integers, ()), result.level)
        if constant.integer:
            self._server.add_in_place(out, self._residues(constant.integer, out))
        return out

    def sparse_keys(
        self, weight: int, secret: int = 0, galois: tuple[int, ...] = ()
    ) -> list[Polys]:
        """Give a key to a sparse secret at level 0, and one back at any. That secret is not kept.

        With Galois elements, each of them has a raising key in place of the one back.
        """
        names = [("sparse", weight, secret, galois, i) for i in range(1 + (len(galois) or 1))]
        if names[0] not in self._keys:
            engine, factor = self.engine, self.noise.small_key_primes
            sparse, dense = engine.sparse_secret_key(weight), self.secret_key(secret)
            back = [engine.raising_key(sparse, dense, g, factor) for g in galois]
            back = back or [engine.switching_key(sparse, dense)]
            there = engine.small_switching_key(dense, sparse, self.parameters.bases[0])
            made = dict(zip(names, [there, *back], strict=True))
            if names[0] not in self._keys:  # Another thread's keys have another sparse secret.
                self._keys.update(made.items())
        return [self._keys[name] for name in names]

    def _raise_sparsely(self, x: Polys, weight: int, factor: int, secret: int) -> Polys:
        there, back = self.sparse_keys(weight, secret)
        raised = self._raised(x, there, self.parameters.bases[-1])
        return self._server.switch_key(self._scale(raised, factor), back)

    def _raise_to_product(
        self, x: Polys, weight: int, terms: list[tuple[int, Polys]], result: State
    ) -> Polys:
        galois, plains = zip(*terms, strict=True)
        there, *back = self.sparse_keys(weight, result.secret, galois)
        target, keyed = self.parameters.bases[result.level], zip(galois, back, plains, strict=True)
        raised = self._raised(x, there, target + self.noise.raising_primes)
        return self._server.raised_transform(
            raised, list(keyed), self.noise.small_key_primes, target
        )

    def _raised(self, x: Polys, to_sparse: Polys, target: Basis) -> Polys:
        sparse = self._server.switch_small_key(x, to_sparse)
        return self._raise_exactly(sparse, self.parameters.bases[0], target)

    def _raise_exactly(self, x: Polys, basis: Sequence[int], target: Basis) -> Polys:
        """Raise x by one prime at a time, as the digits of a mixed radix.

        Converting several primes at once would leave coefficients of up to that many times Q / 2.
        """
        server, (first, *others) = self._server, basis
        raised = server.raise_modulus(digit := x.on([first]), target)
        if not others:
            return raised
        multiple = server.subtract(x, server.raise_modulus(digit, basis))
        rest = self._raise_exactly(server.switch_modulus(multiple, others), others, target)
        return server.weighted_sum([raised, rest], [1, self.parameters.primes[first]])

    def _forget(self, x: Polys, level: int) -> Polys:
        return x.on(self.parameters.bases[level])

    def _switch_modulus(self, x: Polys, level: int) -> Polys:
        return self._server.switch_modulus(x, self.parameters.bases[level])

    def _raise_modulus(self, x: Polys, level: int) -> Polys:
        return self._server.raise_modulus(x, self.parameters.bases[level])


def checked_options(options: Mapping[str, str] | None) -> dict[str, str]:
    """A copy of a backend's options. Raises BadInput."""
    if options is None:
        return {}
    if not isinstance(options, Mapping) or not all(
        isinstance(text, str) for pair in options.items() for text in pair
    ):
        raise refusal("options", options, "must map names to text")
    return dict(options)
