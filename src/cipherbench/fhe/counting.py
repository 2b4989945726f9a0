"""The twin that counts operations as papers list them."""

from collections import Counter
from collections.abc import Callable, Sequence

from cipherbench.fhe.cleartext import CleartextEvaluator
from cipherbench.fhe.evaluator import Slots, State
from cipherbench.fhe.filters import PADDING, Filters
from cipherbench.fhe.noise import Recipe
from cipherbench.parameters import Parameters


class CountingEvaluator(CleartextEvaluator):
    """Counts single ciphertexts' operations, under the names of their workloads.

    A coarse call counts as the operations that it stands for, and a scalar as a plaintext. So it
    knows nothing of levels, hoisting or shared relinearisation, and counts no modulus switch.
    """

    def __init__(self, parameters: Parameters, recipe: Recipe | None = None) -> None:
        super().__init__(parameters, recipe)
        self._counts = Counter[str]()

    def count(self, step: Callable[[], object]) -> dict[str, int]:
        """In this context alone."""
        self._counts.clear()
        step()
        return dict(sorted((+self._counts).items()))

    def _add(self, a: Slots, b: Slots) -> Slots:
        self._counts.update(hadd=len(a))
        return super()._add(a, b)

    def _subtract(self, a: Slots, b: Slots) -> Slots:
        self._counts.update(hadd=len(a))
        return super()._subtract(a, b)

    def _add_plain(self, x: Slots, plain: Slots) -> Slots:
        self._counts.update(padd=len(x))
        return super()._add_plain(x, plain)

    def _multiply_plain(self, x: Slots, plain: Slots) -> Slots:
        self._counts.update(pmult=len(x))
        return super()._multiply_plain(x, plain)

    def _combine(self, xs: list[Slots], integers: list[int], weights: Sequence[float]) -> Slots:
        batch, scaled = len(xs[0]), sum(abs(integer) != 1 for integer in integers)
        self._counts.update(pmult=batch * scaled, hadd=batch * (len(xs) - 1))
        return super()._combine(xs, integers, weights)

    def _convolve(self, x: Slots, filters: Filters, result: State) -> Slots:
        """Every weight counts, whatever its value, unless all are 1."""
        each, terms = filters.weights.shape[1], (filters.windows != PADDING).sum(axis=1)
        self._counts.update(pmult=each * int(terms.sum()) * bool((filters.weights != 1).any()))
        self._counts.update(hadd=each * int((terms - 1).clip(0).sum()))
        self._counts.update(padd=filters.results * (filters.biases is not None))
        return super()._convolve(x, filters, result)

    def _products(self, a: list[Slots], b: list[Slots], result: State) -> Slots:
        self._counts.update(hmult=len(a[0]) * len(a), hadd=len(a[0]) * (len(a) - 1))
        return super()._products(a, b, result)

    def _rotate(self, x: Slots, galois: int, secret: int) -> Slots:
        self._counts.update(hrotate=len(x))
        return super()._rotate(x, galois, secret)

    def _linear_transform(self, x: Slots, terms: list[tuple[int, Slots]], result: State) -> Slots:
        results = len(x) * len(terms[0][1])
        self._counts.update(hrotate=len(x) * sum(galois != 1 for galois, _ in terms))
        self._counts.update(pmult=results * len(terms), hadd=results * (len(terms) - 1))
        return super()._linear_transform(x, terms, result)
