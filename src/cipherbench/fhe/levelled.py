"""Levels, scales and noise, kept the same way whatever holds the data."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cipherbench.arguments import flag, whole
from cipherbench.errors import BadInput
from cipherbench.fhe.data_operations import D, DataOperations
from cipherbench.fhe.evaluator import Ciphertext, Overflow, Plaintext, Slots, State
from cipherbench.fhe.extension import ExtensionBgv
from cipherbench.fhe.noise import Recipe
from cipherbench.fhe.rotations import diagonal_parts, masked_parts
from cipherbench.fhe.schemes import Bgv, Ckks, Scheme
from cipherbench.fhe.states import Bookkeeper
from cipherbench.fhe.subring import Constants, SubringBgv
from cipherbench.parameters import Parameters
from cipherbench.parameters.model import Basis


def scheme_of(parameters: Parameters) -> Scheme:
    if parameters.scheme == "ckks":
        return Ckks(parameters)
    if parameters.order % parameters.plain_prime == 0:
        return Constants(parameters)
    if parameters.has_extension_slots:
        return ExtensionBgv(parameters)
    return Bgv(parameters) if parameters.slot_degree == 1 else SubringBgv(parameters)


class LevelledEvaluator(Bookkeeper, DataOperations[D]):
    """Implements `Evaluator` on the operations of `DataOperations`, which only move data."""

    def __init__(self, parameters: Parameters, recipe: Recipe | None = None) -> None:
        super().__init__(parameters, recipe)
        self.scheme = scheme_of(parameters)
        self._constants: dict[complex, Plaintext] = {}

    def encode(self, values: ArrayLike) -> Plaintext:
        return Plaintext(self.scheme.slots(values), self._digest)

    def encrypt(
        self, values: ArrayLike, level: int | None = None, *, public: bool = False
    ) -> Ciphertext:
        level, public = self._level(level), flag("public", public)
        slots = self.scheme.slots(values)
        state = self.scheme.encoded(slots, level, self.scheme.scale_at(level))
        if state.size >= (capacity := self.noise.capacities[level]):
            raise Overflow(
                f"values up to {state.size / state.scale:.3g} overflow the modulus of level"
                f" {level}, which holds {capacity / state.scale:.3g}"
            )
        state = self._fit(state._replace(noise=state.noise + self.noise.fresh(public)))
        data = self._encrypt(self._encode_term(slots, state), public)
        return Ciphertext(data, len(slots), state, self.owner)

    def decrypt(self, x: Ciphertext) -> Slots:
        self.check(x)
        values = self._decrypt(x)
        if self.parameters.scheme == "ckks":
            self._check_decrypted(values, x.state)
        return values

    def stack(self, xs: Sequence[Ciphertext]) -> Ciphertext:
        xs = self._together("xs", xs)
        if len(xs) == 1:
            return xs[0]
        xs = self._alike(xs)
        size, noise = max(x.state.size for x in xs), max(x.state.noise for x in xs)
        leeway = max(x.state.leeway for x in xs)
        state = self._fit(xs[0].state._replace(size=size, noise=noise, leeway=leeway))
        data = self._stack([x.data for x in xs])
        return Ciphertext(data, len(xs) * xs[0].batch, state, self.owner)

    def split(self, x: Ciphertext, parts: int) -> list[Ciphertext]:
        size = self._part_size(x, parts)
        pieces = (self._part(x.data, start, size) for start in range(0, x.batch, size))
        return [Ciphertext(data, size, x.state, self.owner) for data in pieces]

    def add(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        a, b = self._summands(a, b)
        state = self._sum(a.state, b.state)
        return Ciphertext(self._add(a.data, b.data), a.batch, state, self.owner)

    def subtract(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        a, b = self._summands(a, b)
        state = self._sum(a.state, b.state)
        return Ciphertext(self._subtract(a.data, b.data), a.batch, state, self.owner)

    def add_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext:
        self.check_with_plain(x, plain)
        data, state = self._encoded(plain, x.level, x.state.scale, term=True)
        state = self._sum(x.state, state)
        return Ciphertext(self._add_plain(x.data, data), x.batch, state, self.owner)

    def multiply_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext:
        self.check_with_plain(x, plain)
        x = self.settle(x)
        data, state = self._encoded(plain, x.level, self.scheme.scale_at(x.level))
        state = self._times(x.state, state)
        return Ciphertext(self._multiply_plain(x.data, data), x.batch, state, self.owner)

    def multiply(
        self, a: Ciphertext, b: Ciphertext, *, rescale: bool = False, settle: bool = False
    ) -> Ciphertext:
        self.check_pair(a, b)
        return self._sum_of_products([a], [b], rescale, settle)

    def sum_of_products(
        self,
        a: Sequence[Ciphertext],
        b: Sequence[Ciphertext],
        *,
        rescale: bool = False,
        settle: bool = False,
    ) -> Ciphertext:
        return self._sum_of_products(*self._factor_lists(a, b), rescale, settle)

    def _sum_of_products(
        self, a: list[Ciphertext], b: list[Ciphertext], rescale: bool, settle: bool
    ) -> Ciphertext:
        rescale, settle = flag("rescale", rescale), flag("settle", settle)
        a, b = self._factors(a, b)
        terms = [self._tensor(x.state, y.state) for x, y in zip(a, b, strict=True)]
        state = self._switched(reduce(self._sum, terms))
        if rescale or settle:
            state = self._descended(state, rescale, settle, len(self.parameters.special))
        data = self._products([x.data for x in a], [y.data for y in b], state)
        return Ciphertext(data, a[0].batch, state, self.owner)

    def rescale(self, x: Ciphertext) -> Ciphertext:
        self.check(x)
        if self.scheme.should_switch(x.state, self.noise):
            return self._switch(x, x.level - 1)
        return self._lowered(x, x.level - 1)

    def rotate(self, x: Ciphertext, steps: int, dimension: int = 0) -> Ciphertext:
        steps, dimension = self._move(x, steps, dimension)
        cube = self.parameters.hypercube
        if cube.wraps_exactly(dimension):
            return self._automorphism(x, pow(cube.generators[dimension], steps, cube.m))
        if steps % cube.sizes[dimension] == 0:
            return x
        return self._transform(x, masked_parts(cube, self._constant(1), steps, dimension))

    def shift(self, x: Ciphertext, steps: int, dimension: int = 0) -> Ciphertext:
        steps, dimension = self._move(x, steps, dimension)
        generator = self.parameters.hypercube.generators[dimension]
        return self._automorphism(x, pow(generator, steps, self.parameters.order))

    def frobenius(self, x: Ciphertext, power: int = 1) -> Ciphertext:
        self.check(x)
        galois = pow(self.scheme.frobenius, whole("power", power), self.parameters.order)
        return self._automorphism(x, galois)

    def settle(self, x: Ciphertext) -> Ciphertext:
        self.check(x)
        level = self._descended(x.state).level
        return x if level == x.level else self._switch(x, level)

    def align(self, xs: Sequence[Ciphertext]) -> list[Ciphertext]:
        return self._aligned(self._together("xs", xs))

    def switch_key(self, x: Ciphertext, secret: int) -> Ciphertext:
        self.check(x)
        state = self._switched(x.state._replace(secret=whole("secret", secret, 0)))
        data = self._switch_key(x.data, x.state.secret, state.secret)
        return Ciphertext(data, x.batch, state, self.owner)

    def linear_combination(
        self, xs: Sequence[Ciphertext], weights: Sequence[float], constant: float = 0
    ) -> Ciphertext:
        xs, weights, term = self.weighted_terms(xs, weights, constant)
        xs = self._aligned(xs)
        scale = self.scheme.scaled(xs[0].state.scale, self.scheme.scale_at(xs[0].level))
        total = self._weighted_sum(xs, weights, scale)
        return self.add_plain(total, self._constant(term)) if term else total

    def linear_transform(self, x: Ciphertext, diagonals: Mapping[int, Plaintext]) -> Ciphertext:
        diagonals = self._diagonals(x, diagonals)
        return self._transform(x, diagonal_parts(self.parameters.hypercube, diagonals))

    def frobenius_transform(self, x: Ciphertext, columns: Sequence[Plaintext]) -> Ciphertext:
        columns = self._columns(x, columns, "a Frobenius transform", "columns")
        galois = (pow(self.scheme.frobenius, k, self.parameters.order) for k in range(len(columns)))
        return self._transform(x, list(zip(galois, columns, strict=True)), settle=True)

    def raise_modulus(self, x: Ciphertext) -> Ciphertext:
        self.check(x)
        parameters = self.parameters
        if parameters.scheme != "ckks":
            raise BadInput(
                f"raising the modulus would change a {parameters.scheme.upper()} message"
            )
        wraps = parameters.moduli[x.level] * self.noise.wraps(len(parameters.bases[x.level]))
        state = self._fit(x.state._replace(level=parameters.top, noise=x.state.noise + wraps))
        return Ciphertext(self._raise_modulus(x.data, state.level), x.batch, state, self.owner)

    def divide_by_p(self, x: Ciphertext) -> Ciphertext:
        self.check(x)
        p, r = self.parameters.plain_power
        if r == 1:
            raise BadInput("dividing by p takes BGV or BFV with r above 1")
        state = x.state._replace(noise=-(-x.state.noise // p))
        return Ciphertext(self._divide_by_p(x.data), x.batch, state, self.owner)

    # Moving slots.

    def _constant(self, value: complex) -> Plaintext:
        if value not in self._constants:
            self._constants[value] = self.encode(np.full(self.parameters.slots, value))
        return self._constants[value]

    def _transform(
        self, x: Ciphertext, diagonals: list[tuple[int, Plaintext]], settle: bool = False
    ) -> Ciphertext:
        x = self.settle(x)
        scale, special = self.scheme.scale_at(x.level), self.parameters.special
        terms, row = self._diagonal_terms(self._switched(x.state), diagonals, scale, special)
        state = self._descended(self._switched(row), False, settle, len(special))
        batch = x.batch * len(diagonals[0][1].values)
        return Ciphertext(self._linear_transform(x.data, terms, state), batch, state, self.owner)

    def _diagonal_terms(
        self, rotated: State, diagonals: list[tuple[int, Plaintext]], scale: float, special: Basis
    ) -> tuple[list[tuple[int, D]], State]:
        """Encode the diagonals, and bound the sum of their products with such rotations."""
        terms, size, noise = [], 0, 0
        for galois, plain in diagonals:
            data, state = self._encoded(plain, rotated.level, scale, special)
            terms.append((galois, data))
            size, noise = size + state.size, noise + state.noise
        return terms, self._times(rotated, State(rotated.level, state.scale, size, noise))

    # Bringing operands together.

    def _aligned(self, xs: Sequence[Ciphertext]) -> list[Ciphertext]:
        level = xs[0].state.level
        for x in xs:
            if x.state.level != level or self.scheme.should_switch(x.state, self.noise):
                break
        else:
            return list(xs)
        distinct = {id(x): x for x in xs}
        if self.parameters.scheme == "ckks":  # Lowering expects the scale of its level.
            distinct = {key: self.settle(x) for key, x in distinct.items()}
        level = min(self._descended(x.state).level for x in distinct.values())
        done = {
            key: x if x.level == level else self._lowered(x, level) for key, x in distinct.items()
        }
        return [done[id(x)] for x in xs]

    def _factors(
        self, a: Sequence[Ciphertext], b: Sequence[Ciphertext]
    ) -> tuple[list[Ciphertext], list[Ciphertext]]:
        """At one level, and such that their products have one scale."""
        count, xs = len(a), self._aligned([*a, *b])
        if count > 1 and self.parameters.scheme == "ckks":
            xs = self._at_one_scale(xs)
        elif count > 1:
            first, scaled = (xs[0].state.scale, xs[count].state.scale), self.scheme.scaled
            for i in range(1, count):
                xs[i] = self._weighted(xs[i], 1, scaled(*first, int(xs[count + i].state.scale)))
        return xs[:count], xs[count:]

    def _encoded(
        self, plain: Plaintext, level: int, scale: float, special: Basis = (), term: bool = False
    ) -> tuple[Any, State]:
        term &= self.parameters.scheme == "bfv"
        # Real scales that took different routes differ by rounding, and share an encoding.
        key = (self, level, f"{scale:.13e}" if isinstance(scale, float) else scale, special, term)
        if key not in plain.encodings:
            state = self.scheme.encoded(plain.values, level, scale)
            values = plain.values
            data = (
                self._encode_term(values, state) if term else self._encode(values, state, special)
            )
            plain.encodings[key] = data, state
        return plain.encodings[key]

    def _automorphism(self, x: Ciphertext, galois: int) -> Ciphertext:
        if galois == 1:
            return x
        state = self._switched(x.state)
        return Ciphertext(self._rotate(x.data, galois, state.secret), x.batch, state, self.owner)

    def _switch(self, x: Ciphertext, level: int) -> Ciphertext:
        state = self._divided(x.state, level)
        return Ciphertext(self._switch_modulus(x.data, level), x.batch, state, self.owner)

    def _weighted(self, x: Ciphertext, weight: float, scale: float) -> Ciphertext:
        return self._weighted_sum([x], [weight], scale)

    def _weighted_sum(
        self, xs: Sequence[Ciphertext], weights: Sequence[float], scale: float
    ) -> Ciphertext:
        """At another scale. Rounding a multiplier adds up to its term's old size in noise."""
        first, integers, size, noise = xs[0], [], 0, 0
        for x, weight in zip(xs, weights, strict=True):
            integers.append(self.scheme.integer(weight, x.state.scale, scale))
            size += x.state.size * abs(integers[-1])
            noise += x.state.noise * abs(integers[-1]) + x.state.size
        if integers == list(weights) == [1] and scale == first.state.scale:
            return first
        leeway = max([x.state.leeway for x in xs])
        state = self._fit(State(first.level, scale, size, noise, first.state.secret, leeway))
        data = self._combine([x.data for x in xs], integers, weights)
        return Ciphertext(data, first.batch, state, self.owner)

    def _lowered(self, x: Ciphertext, level: int) -> Ciphertext:
        """x at a lower level; for CKKS, at that level's scale."""
        if self.parameters.scheme != "ckks" or level < 0:
            return self._switch(x, level)
        bases, moduli = self.parameters.bases, self.parameters.moduli
        # CKKS may forget limbs, which makes the division cheaper.
        while x.level > level + 1 and set(bases[x.level - 1]) < set(bases[x.level]):
            state = self._fit(x.state._replace(level=x.level - 1))
            x = Ciphertext(self._forget(x.data, state.level), x.batch, state, self.owner)
        while x.level > level:
            scale = self.scheme.scale_at(x.level - 1) * (moduli[x.level] / moduli[x.level - 1])
            x = self._switch(self._weighted(x, 1, scale), x.level - 1)
        return x

    def _at_one_scale(self, xs: list[Ciphertext]) -> list[Ciphertext]:
        """For operands that are aligned."""
        if all(_same_scale(x, xs[0]) for x in xs):
            return xs
        if self.parameters.scheme == "ckks":
            return [self._lowered(x, x.level - 1) for x in xs]
        noisiest = max(xs, key=lambda x: x.state.noise)
        scale = noisiest.state.scale
        return [x if _same_scale(x, noisiest) else self._weighted(x, 1, scale) for x in xs]

    def _alike(self, xs: Sequence[Ciphertext]) -> Sequence[Ciphertext]:
        if all(x.level == xs[0].level and _same_scale(x, xs[0]) for x in xs[1:]):
            return xs
        return self._at_one_scale(self._aligned(xs))

    def _summands(self, a: Ciphertext, b: Ciphertext) -> Sequence[Ciphertext]:
        """`_alike` for two operands that are not checked yet. Most pairs need nothing."""
        self.check_pair(a, b)
        if a.state.level == b.state.level and a.state.scale == b.state.scale:
            return a, b
        return self._alike([a, b])

    @abstractmethod
    def _decrypt(self, x: Ciphertext) -> Slots: ...


def _same_scale(a: Ciphertext, b: Ciphertext) -> bool:
    """Real scales that took different routes differ by rounding; BGV's are exact integers."""
    x, y = a.state.scale, b.state.scale
    return x == y or (isinstance(x, float) and math.isclose(x, y, rel_tol=2.0**-44))
