"""The operations that deep CKKS circuits take beyond `Evaluator`'s."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Plaintext, State
from cipherbench.fhe.levelled import D, LevelledEvaluator


class Number(NamedTuple):
    """A real weight or constant, and the integer that stands for it at the scales in hand."""

    value: float
    integer: int


class ApproximateEvaluator(LevelledEvaluator[D]):
    """These calls spend exactly the levels that they state, and bring no operands together."""

    def assume(self, x: Ciphertext, magnitude: float, error: float | None = None) -> Ciphertext:
        """The caller's promise that no slot exceeds `magnitude`, nor is off by more than `error`.

        Worst-case bounds grow with every product, and would soon exceed any modulus. Without
        `error`, those tracked so far stay if they are tighter.
        """
        level, scale, size, noise, secret = x.state
        most = int(magnitude * scale)
        bounds = (
            (min(size, most), min(noise, 2 * most)) if error is None else (most, int(error * scale))
        )
        return Ciphertext(x.data, x.batch, State(level, scale, *bounds, secret))

    def lower(self, x: Ciphertext, level: int) -> Ciphertext:
        """x at a level no higher than its own, and at that level's scale if it is lower."""
        return x if x.level == level else self._lowered(x, level)

    def drop(self, x: Ciphertext) -> Ciphertext:
        """x a level lower. It keeps its scale if forgetting limbs will do, which costs nothing."""
        bases = self.parameters.bases
        if not set(bases[x.level - 1]) < set(bases[x.level]):
            return self._lowered(x, x.level - 1)
        state = self._fit(x.state._replace(level=x.level - 1))
        return Ciphertext(self._forget(x.data, state.level), x.batch, state)

    def product_scale(self, level: int, scale: float | None = None) -> float:
        """The scale that rescaling to `level` turns into `scale`, or into that level's own."""
        moduli = self.parameters.moduli
        return (scale or self.scheme.scale_at(level)) * (moduli[level + 1] / moduli[level])

    def times_i(self, x: Ciphertext) -> Ciphertext:
        """Exact, and it spends no level: the factor is the monomial X^(N/2)."""
        monomial, _ = self._encoding(self._i, x, 1)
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
        operands = [*(x for pair in products for x in pair), *(x for x, _ in terms)]
        self._check_together(operands)
        level, batch = operands[0].level, operands[0].batch
        states = [self._times(a.state, b.state) for a, b in products]
        before = states[0].scale if states else self.product_scale(level - 1, scale)
        weights = [Number(w, self.scheme.integer(w, x.state.scale, before)) for x, w in terms]
        for (x, _), (_, weight) in zip(terms, weights, strict=True):
            _, _, size, noise, secret = x.state
            states.append(
                State(level, before, size * abs(weight), noise * abs(weight) + size, secret)
            )
        state = reduce(self._sum, states)
        if products:
            state = self._divided(self._switched(state), level - 1, len(self.parameters.special))
        else:
            state = self._divided(state, level - 1)
        shift = Number(constant, round(constant * state.scale))
        state = self._fit(state._replace(size=state.size + abs(shift.integer)))
        a, b = ([pair[side].data for pair in products] for side in (0, 1))
        data = self._multiply_add(a, b, [x.data for x, _ in terms], weights, shift, state)
        return Ciphertext(data, batch, state)

    def rotations(self, x: Ciphertext, steps: Sequence[int]) -> list[Ciphertext]:
        """`rotate` by each of the steps, hoisted."""
        state = self._switched(x.state)
        data = self._rotations(x.data, list(map(self._galois, steps)), state.secret)
        return self.split(Ciphertext(data, len(steps) * x.batch, state), len(steps))

    def dot_plain(self, xs: Sequence[Ciphertext], plains: Sequence[Plaintext]) -> list[Ciphertext]:
        """For each row of the plains, the sum of plains[k] * xs[k]. `rescale` then settles it."""
        self._check_together(xs)
        x, rows = xs[0], len(plains[0].values)
        scale = self.product_scale(x.level - 1) / x.state.scale
        encodings = [self._encoded(plain, x.level, scale) for plain in plains]
        terms = (self._times(y.state, s) for y, (_, s) in zip(xs, encodings, strict=True))
        state = reduce(self._sum, terms)
        data = self._dot_plain([y.data for y in xs], [plain for plain, _ in encodings])
        return self.split(Ciphertext(data, rows * x.batch, state), rows)

    def matrix_product(
        self, x: Ciphertext, diagonals: Mapping[int, Plaintext], giants: Sequence[int]
    ) -> Ciphertext:
        """The rows of `linear_transform`, each rotated by its giant step, and summed.

        Both kinds of step are hoisted. The result is one level lower, at that level's scale.
        """
        scale = self.product_scale(x.level - 1) / x.state.scale
        rotated, terms, states = self._switched(x.state), [], []
        for steps, plain in diagonals.items():
            data, state = self._encoded(plain, x.level, scale, extended=True)
            terms.append((self._galois(steps), data))
            states.append(self._times(rotated, state))
        row = self._switched(reduce(self._sum, states))
        state = reduce(self._sum, [row] * len(giants))
        state = self._divided(state, x.level - 1, len(self.parameters.special))
        data = self._matrix_product(x.data, terms, list(map(self._galois, giants)), state)
        return Ciphertext(data, x.batch, state)

    def raise_sparsely(self, x: Ciphertext, weight: int) -> Ciphertext:
        """`raise_modulus` from level 0, under a secret with `weight` coefficients of 1 or -1.

        The multiple of Q that each coefficient gains is then at most (weight + 1) / 2. The result
        is under x's own secret again, at a multiple of x's scale near the top level's.
        """
        p = self.parameters
        if x.level or len(p.bases[0]) > 1:
            raise BadInput("raising under a sparse secret starts at level 0, with one prime")
        factor = max(1, round(self.scheme.scale_at(p.top) / x.state.scale))
        _, scale, size, noise, secret = x.state
        noise += p.moduli[0] * self.noise.wraps(1)
        state = self._switched(State(p.top, scale * factor, size * factor, noise * factor, secret))
        return Ciphertext(self._raise_sparsely(x.data, weight, factor, secret), x.batch, state)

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


Approximate = ApproximateEvaluator[object]


def approximate(evaluator: Evaluator) -> Approximate:
    """The evaluator itself. Raises BadInput unless it has these operations, on CKKS."""
    if not isinstance(evaluator, ApproximateEvaluator) or evaluator.parameters.scheme != "ckks":
        raise BadInput(f"{evaluator.parameters.name}: deep circuits take a CKKS set")
    return evaluator
