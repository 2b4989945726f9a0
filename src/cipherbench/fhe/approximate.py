"""The operations that deep CKKS circuits take beyond `Evaluator`'s."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from typing import NamedTuple, TypeVar

import numpy as np

from cipherbench.arguments import flag, listed, real, refusal, whole
from cipherbench.errors import BadInput, NoiseExhausted
from cipherbench.fhe.data_operations import D
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Plaintext, State
from cipherbench.fhe.group import checked_evaluator
from cipherbench.fhe.levelled import LevelledEvaluator

T = TypeVar("T")

_LARGEST_SCALE = 2.0**256


class Number(NamedTuple):
    """A real weight or constant, and the integer that stands for it at the scales in hand."""

    value: float
    integer: int


class ApproximateEvaluator(LevelledEvaluator[D]):
    """These calls spend exactly the levels that they state, and bring no operands together.

    All of them take CKKS, and raise BadInput under another scheme.
    """

    def assume(self, x: Ciphertext, magnitude: float, error: float | None = None) -> Ciphertext:
        """The caller's promise that no slot exceeds `magnitude`, nor is off by more than `error`.

        Worst-case bounds grow with every product, and would soon exceed any modulus. Without
        `error`, those tracked so far stay if they are tighter.
        """
        self._check_ckks(x)
        level, scale, size, noise, secret, leeway = x.state
        most = int(self._amount("magnitude", magnitude) * scale)
        if error is None:
            size, noise = min(size, most), min(noise, 2 * most)
        else:
            size, noise = most, int(self._amount("error", error) * scale)
        state = State(level, scale, size, noise, secret, leeway)
        return Ciphertext(x.data, x.batch, state, self.owner)

    def lower(self, x: Ciphertext, level: int) -> Ciphertext:
        """x at a level no higher than its own, and at that level's scale if it is lower."""
        self._check_ckks(x)
        level = whole("level", level, 0, x.level)
        return x if x.level == level else self._lowered(x, level)

    def drop(self, x: Ciphertext) -> Ciphertext:
        """x a level lower. It keeps its scale if forgetting limbs will do, which costs nothing."""
        self._check_ckks(x)
        bases = self.parameters.bases
        if not set(bases[x.level - 1]) < set(bases[x.level]):
            return self._lowered(x, x.level - 1)
        state = self._fit(x.state._replace(level=x.level - 1))
        return Ciphertext(self._forget(x.data, state.level), x.batch, state, self.owner)

    def product_scale(self, level: int, scale: float | None = None) -> float:
        """The scale that rescaling to `level` turns into `scale`, or into that level's own."""
        if (level := whole("level", level, -1, self.parameters.top - 1)) < 0:
            raise NoiseExhausted("there is no level below level 0")
        if scale is not None and not 0 < (scale := real("scale", scale)) < _LARGEST_SCALE:
            raise refusal("scale", scale, "must be positive, and below 2^256")
        moduli = self.parameters.moduli
        return (scale or self.scheme.scale_at(level)) * (moduli[level + 1] / moduli[level])

    def times_i(self, x: Ciphertext) -> Ciphertext:
        """Exact, and it spends no level: the factor is the monomial X^(N/2)."""
        self._check_ckks(x)
        monomial, _ = self._encoded(self._i, x.level, 1)
        return x._replace(data=self._multiply_plain(x.data, monomial))

    def multiply_add(
        self,
        products: Sequence[tuple[Ciphertext, Ciphertext]],
        terms: Sequence[tuple[Ciphertext, float]] = (),
        constant: float = 0,
        scale: float | None = None,
    ) -> Ciphertext:
        """The sum of the products, at most 8 weighted terms and a constant, one level lower.

        All operands are at one level, and all products of one scale. Without products, the result
        has `scale`, or else its level's own.
        """
        products, constant = _pairs("products", products), self.scheme.weight("constant", constant)
        terms = [(x, self.scheme.weight("weight", w)) for x, w in _pairs("terms", terms)]
        operands = [*(x for pair in products for x in pair), *(x for x, _ in terms)]
        self._at_one_level("operands", operands)
        level, batch = operands[0].level, operands[0].batch
        states = [self._times(a.state, b.state) for a, b in products]
        before = states[0].scale if states else self.product_scale(level - 1, scale)
        weights = [Number(w, self.scheme.integer(w, x.state.scale, before)) for x, w in terms]
        for (x, _), (_, weight) in zip(terms, weights, strict=True):
            _, _, size, noise, secret, leeway = x.state
            bounds = size * abs(weight), noise * abs(weight) + size
            states.append(State(level, before, *bounds, secret, leeway))
        state = reduce(self._sum, states)
        if products:
            state = self._divided(self._switched(state), level - 1, len(self.parameters.special))
        else:
            state = self._divided(state, level - 1)
        shift = Number(constant, round(constant * state.scale))
        state = self._fit(state._replace(size=state.size + abs(shift.integer)))
        a, b = ([pair[side].data for pair in products] for side in (0, 1))
        data = self._multiply_add(a, b, [x.data for x, _ in terms], weights, shift, state)
        return Ciphertext(data, batch, state, self.owner)

    def rotations(self, x: Ciphertext, steps: Sequence[int]) -> list[Ciphertext]:
        """`rotate` by each of the steps, hoisted."""
        self._check_ckks(x)
        steps, state = _steps("steps", steps), self._switched(x.state)
        data = self._rotations(x.data, list(map(self._galois, steps)), state.secret)
        return self.split(Ciphertext(data, len(steps) * x.batch, state, self.owner), len(steps))

    def sum_of_rotations(self, x: Ciphertext, steps: Sequence[int]) -> Ciphertext:
        """The sum of x rotated by each step. It is hoisted and trimmed, and spends no level."""
        self._check_ckks(x)
        steps, special = _steps("steps", steps), self.noise.trimmed_primes[x.level]
        one, _ = self._encoded(self._constant(1), x.level, 1, special)
        state = reduce(self._sum, [self._switched(x.state, trim=True)] * len(steps))
        data = self._linear_transform(x.data, [(self._galois(k), one) for k in steps], state)
        return Ciphertext(data, x.batch, state, self.owner)

    def dot_plain(self, xs: Sequence[Ciphertext], plains: Sequence[Plaintext]) -> list[Ciphertext]:
        """For each row of the plains, the sum of plains[k] * xs[k]. `rescale` then settles it."""
        xs = self._at_one_level("xs", xs)
        plains = self._columns(xs[0], plains, "a dot product", "plains")
        if len(xs) != len(plains):
            raise BadInput(f"{len(xs)} terms and {len(plains)} plains: give one for each term")
        x, rows = xs[0], len(plains[0].values)
        scale = self.product_scale(x.level - 1) / x.state.scale
        encodings = [self._encoded(plain, x.level, scale) for plain in plains]
        terms = (self._times(y.state, s) for y, (_, s) in zip(xs, encodings, strict=True))
        state = reduce(self._sum, terms)
        data = self._dot_plain([y.data for y in xs], [plain for plain, _ in encodings])
        return self.split(Ciphertext(data, rows * x.batch, state, self.owner), rows)

    def matrix_product(
        self,
        x: Ciphertext,
        diagonals: Mapping[int, Plaintext],
        giants: Sequence[int],
        *,
        trim: bool = False,
    ) -> Ciphertext:
        """The rows of `linear_transform`, each rotated by its giant step, and summed.

        Both kinds of step are hoisted. The result is one level lower, at that level's scale. With
        `trim`, the key switches leave out the special primes that a low level does not need.
        """
        self._check_ckks(x)
        diagonals, giants = self._diagonals(x, diagonals), _steps("giants", giants)
        if (rows := len(next(iter(diagonals.values())).values)) != len(giants):
            raise BadInput(f"{rows} rows and {len(giants)} giants: give one giant step a row")
        trim, scale = flag("trim", trim), self.product_scale(x.level - 1) / x.state.scale
        special = self.noise.trimmed_primes[x.level] if trim else self.parameters.special
        rotated = self._switched(x.state, trim)
        terms, row = self._diagonal_terms(rotated, self._by_galois(diagonals), scale, special)
        state = reduce(self._sum, [self._switched(row, trim)] * len(giants))
        state = self._divided(state, x.level - 1, len(special))
        data = self._matrix_product(x.data, terms, list(map(self._galois, giants)), state)
        return Ciphertext(data, x.batch, state, self.owner)

    def raise_sparsely(self, x: Ciphertext, weight: int) -> Ciphertext:
        """`raise_modulus` from level 0, under a secret with `weight` coefficients of 1 or -1.

        The multiple of Q that each coefficient gains is then at most (weight + 1) / 2. The result
        is under x's own secret again, at a multiple of x's scale near the top level's.
        """
        p, weight = self.parameters, self._sparse_weight(x, weight)
        factor = max(1, round(self.scheme.scale_at(p.top) / x.state.scale))
        _, scale, size, noise, secret, _ = x.state
        noise += p.moduli[0] * self.noise.wraps(1)
        state = self._switched(State(p.top, scale * factor, size * factor, noise * factor, secret))
        data = self._raise_sparsely(x.data, weight, factor, secret)
        return Ciphertext(data, x.batch, state, self.owner)

    def raise_to_product(
        self, x: Ciphertext, weight: int, diagonals: Mapping[int, Plaintext], level: int
    ) -> Ciphertext:
        """`raise_sparsely`, and then the sum of diagonals[k] * rotate(x, k), at `level`'s scale.

        A raised ciphertext is so small that it is its own digit, and it is valid on special primes
        too. So each rotation has a key of one digit, and the product spends no level.
        """
        p, noise, weight = self.parameters, self.noise, self._sparse_weight(x, weight)
        diagonals, level = self._diagonals(x, diagonals), whole("level", level, 0, p.top)
        if (rows := len(next(iter(diagonals.values())).values)) > 1:
            raise BadInput(f"diagonals of {rows} rows: give one row")
        special, needed = noise.raising_primes, 2 * len(p.bases[0])
        if len(special) < needed:
            raise BadInput(
                f"{p.name}: this takes {needed} special primes, and it has {len(special)}"
            )
        added = p.moduli[0] * noise.wraps(1) + 2 * noise.small_key_switch
        raised = x.state._replace(level=level, noise=x.state.noise + added)
        scale, divisor = self.scheme.scale_at(level), p.product(special[needed // 2 :])
        terms, row = self._diagonal_terms(
            raised, self._by_galois(diagonals), scale * divisor / raised.scale, special
        )
        bounds = row.size // divisor, row.noise // divisor + noise.rounding(needed)
        state = State(level, scale, *bounds, raised.secret)
        return Ciphertext(
            self._raise_to_product(x.data, weight, terms, state), x.batch, state, self.owner
        )

    def _sparse_weight(self, x: Ciphertext, weight: int) -> int:
        """Check the arguments of a raise."""
        self._check_ckks(x)
        weight = whole("weight", weight, 1, self.parameters.degree)
        if x.level:
            raise BadInput("raising under a sparse secret starts at level 0")
        return weight

    def _by_galois(self, diagonals: Mapping[int, Plaintext]) -> list[tuple[int, Plaintext]]:
        return [(self._galois(steps), plain) for steps, plain in diagonals.items()]

    def _check_ckks(self, x: Ciphertext) -> None:
        self.check(x)
        if self.parameters.scheme != "ckks":
            raise BadInput(f"{self.parameters.name}: this operation takes a CKKS set")

    def _at_one_level(self, name: str, xs: Sequence[Ciphertext]) -> list[Ciphertext]:
        xs = self._together(name, xs)
        self._check_ckks(xs[0])
        if len(levels := {x.state.level for x in xs}) > 1:
            raise BadInput(f"{name} at levels {sorted(levels)}: all must be at one level")
        return xs

    def _amount(self, name: str, value: float) -> float:
        if (amount := self.scheme.weight(name, value)) < 0:
            raise refusal(name, value, "must not be negative")
        return amount

    @cached_property
    def _i(self) -> Plaintext:
        return self.encode(np.full(self.parameters.slots, 1j))

    def _galois(self, steps: int) -> int:
        return pow(self.parameters.hypercube.generators[0], steps, self.parameters.order)

    # Data.

    @abstractmethod
    def _multiply_add(
        self,
        a: list[D],
        b: list[D],
        xs: list[D],
        weights: list[Number],
        constant: Number,
        result: State,
    ) -> D: ...

    @abstractmethod
    def _rotations(self, x: D, galois: list[int], secret: int) -> D: ...

    @abstractmethod
    def _dot_plain(self, xs: list[D], plains: list[D]) -> D: ...

    @abstractmethod
    def _matrix_product(
        self, x: D, terms: list[tuple[int, D]], giants: list[int], result: State
    ) -> D: ...

    @abstractmethod
    def _raise_sparsely(self, x: D, weight: int, factor: int, secret: int) -> D: ...

    @abstractmethod
    def _raise_to_product(
        self, x: D, weight: int, terms: list[tuple[int, D]], result: State
    ) -> D: ...


def _pairs(name: str, pairs: Sequence[tuple[Ciphertext, T]]) -> list[tuple[Ciphertext, T]]:
    for pair in (pairs := listed(name, pairs)):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise refusal(f"an entry of {name}", pair, "must be a pair")
    return pairs


def _steps(name: str, steps: Sequence[int]) -> list[int]:
    if not (steps := [whole(f"an entry of {name}", step) for step in listed(name, steps)]):
        raise BadInput(f"{name}: give at least one")
    return steps


Approximate = ApproximateEvaluator[object]


def approximate(evaluator: Evaluator) -> Approximate:
    """The evaluator itself. Raises BadInput unless it has these operations, on CKKS."""
    checked_evaluator("evaluator", evaluator)
    if not isinstance(evaluator, ApproximateEvaluator) or evaluator.parameters.scheme != "ckks":
        raise BadInput(f"{evaluator.parameters.name}: deep circuits take a CKKS set")
    return evaluator
