"""The evaluator's twin on unencrypted slots."""

from collections.abc import Sequence
from functools import reduce
from typing import Self

import numpy as np

from cipherbench.fhe.approximate import ApproximateEvaluator, Number
from cipherbench.fhe.evaluator import Ciphertext, Slots, State
from cipherbench.fhe.filters import FilteringEvaluator, Filters
from cipherbench.parameters import Parameters
from cipherbench.parameters.model import Basis


class CleartextEvaluator(ApproximateEvaluator[Slots], FilteringEvaluator[Slots]):
    """Computes without noise, but spends levels and noise budget exactly as the engine does."""

    def _decrypt(self, x: Ciphertext) -> Slots:
        return np.array(x.data)

    def synchronize(self) -> None:
        """Nothing is ever queued."""

    def _new_context(self, parameters: Parameters) -> Self:
        return type(self)(parameters, self.noise.recipe)

    def _encode(self, values: Slots, state: State, special: Basis = ()) -> Slots:
        return values

    def _encrypt(self, plain: Slots, public: bool) -> Slots:
        return plain

    def _stack(self, xs: list[Slots]) -> Slots:
        return np.concatenate(xs)

    def _part(self, x: Slots, start: int, size: int) -> Slots:
        return x[start : start + size]

    def _add(self, a: Slots, b: Slots) -> Slots:
        return self.scheme.add(a, b)

    def _subtract(self, a: Slots, b: Slots) -> Slots:
        return self.scheme.add(a, -b)

    def _add_plain(self, x: Slots, plain: Slots) -> Slots:
        return self.scheme.add(x, plain)

    def _multiply_plain(self, x: Slots, plain: Slots) -> Slots:
        return self.scheme.multiply(x, plain)

    def _combine(self, xs: list[Slots], integers: list[int], weights: Sequence[float]) -> Slots:
        return reduce(self.scheme.add, map(self.scheme.weighted, xs, weights))

    def _convolve(self, x: Slots, filters: Filters, result: State) -> Slots:
        return filters.apply(x, self.parameters.plain_modulus)

    def _divide_by_p(self, x: Slots) -> Slots:
        """The top digit of each coefficient, which encryption leaves to the noise, becomes 1."""
        p, r = self.parameters.plain_power
        return np.asarray(x // p + p ** (r - 1))

    def _products(self, a: list[Slots], b: list[Slots], result: State) -> Slots:
        return reduce(self.scheme.add, map(self.scheme.multiply, a, b))

    def _rotate(self, x: Slots, galois: int, secret: int) -> Slots:
        return self.scheme.permute(x, galois)

    def _switch_key(self, x: Slots, old: int, new: int) -> Slots:
        return x

    def _linear_transform(self, x: Slots, terms: list[tuple[int, Slots]], result: State) -> Slots:
        times, permute = self.scheme.multiply, self.scheme.permute
        products = (times(permute(x, galois), plain[:, None]) for galois, plain in terms)
        return np.concatenate(reduce(self.scheme.add, products))

    def _forget(self, x: Slots, level: int) -> Slots:
        return x

    def _switch_modulus(self, x: Slots, level: int) -> Slots:
        return x

    def _raise_modulus(self, x: Slots, level: int) -> Slots:
        return x

    def _multiply_add(
        self,
        a: list[Slots],
        b: list[Slots],
        xs: list[Slots],
        weights: list[Number],
        constant: Number,
        result: State,
    ) -> Slots:
        terms = (x * weight.value for x, weight in zip(xs, weights, strict=True))
        return np.asarray(sum(map(np.multiply, a, b)) + sum(terms) + constant.value)

    def _rotations(self, x: Slots, galois: list[int], secret: int) -> Slots:
        return np.concatenate([self._rotate(x, g, secret) for g in galois])

    def _dot_plain(self, xs: list[Slots], plains: list[Slots]) -> Slots:
        products = (x * plain[:, None] for x, plain in zip(xs, plains, strict=True))
        return np.concatenate(reduce(np.add, products))

    def _matrix_product(
        self, x: Slots, terms: list[tuple[int, Slots]], giants: list[int], result: State
    ) -> Slots:
        rows = np.split(self._linear_transform(x, terms, result), len(giants))
        return reduce(self.scheme.add, map(self.scheme.permute, rows, giants))

    def _raise_sparsely(self, x: Slots, weight: int, factor: int, secret: int) -> Slots:
        return x

    def _raise_to_product(
        self, x: Slots, weight: int, terms: list[tuple[int, Slots]], result: State
    ) -> Slots:
        return self._linear_transform(x, terms, result)
