"""Levels, scales and noise, kept the same way whatever holds the data."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cipherbench.errors import BadInput, CannotMeasure, NoiseExhausted
from cipherbench.fhe.evaluator import Ciphertext, Plaintext, Slots, State, part_size
from cipherbench.fhe.extension import ExtensionBgv
from cipherbench.fhe.family import FamilyMember
from cipherbench.fhe.noise import Noise, Recipe
from cipherbench.fhe.rotations import diagonal_parts, masked_parts
from cipherbench.fhe.schemes import Bgv, Ckks, Scheme
from cipherbench.fhe.subring import Constants, SubringBgv
from cipherbench.parameters import Parameters
from cipherbench.parameters.hypercube import Hypercube

D = TypeVar("D")


def scheme_of(parameters: Parameters) -> Scheme:
    if parameters.scheme == "ckks":
        return Ckks(parameters)
    if parameters.order % parameters.plain_prime == 0:
        return Constants(parameters)
    if parameters.has_extension_slots:
        return ExtensionBgv(parameters)
    return Bgv(parameters) if parameters.slot_degree == 1 else SubringBgv(parameters)


class LevelledEvaluator(FamilyMember, Generic[D]):
    """Implements `Evaluator` on the abstract methods at the end, which only move data of type D."""

    def __init__(self, parameters: Parameters, recipe: Recipe | None = None) -> None:
        super().__init__(parameters)
        self.scheme = scheme_of(parameters)
        self.noise = Noise(parameters, recipe or Recipe())
        self._constants: dict[float, Plaintext] = {}

    def margin_bits(self, state: State) -> float:
        """How many more bits message and noise may grow by."""
        capacity = self.noise.capacities[state.level]
        return math.log2(max(1, capacity)) - math.log2(max(1, state.size + state.noise))

    def encode(self, values: ArrayLike) -> Plaintext:
        return Plaintext(self.scheme.slots(values))

    def encrypt(
        self, values: ArrayLike, level: int | None = None, *, public: bool = False
    ) -> Ciphertext:
        top = self.parameters.top
        level = top if level is None else level
        if not 0 <= level <= top:
            raise BadInput(f"level = {level}: must be from 0 to {top}")
        slots = self.scheme.slots(values)
        state = self.scheme.encoded(slots, level, self.scheme.scale_at(level))
        state = self._fit(state._replace(noise=state.noise + self.noise.fresh(public)))
        return Ciphertext(self._encrypt(self._encode_term(slots, state), public), len(slots), state)

    def stack(self, xs: Sequence[Ciphertext]) -> Ciphertext:
        if len(xs) == 1:
            return xs[0]
        xs = self._alike(xs)
        size, noise = max(x.state.size for x in xs), max(x.state.noise for x in xs)
        state = self._fit(xs[0].state._replace(size=size, noise=noise))
        return Ciphertext(self._stack([x.data for x in xs]), len(xs) * xs[0].batch, state)

    def split(self, x: Ciphertext, parts: int) -> list[Ciphertext]:
        size = part_size(x, parts)
        starts = range(0, x.batch, size)
        return [Ciphertext(self._part(x.data, start, size), size, x.state) for start in starts]

    def add(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        a, b = self._alike([a, b])
        return Ciphertext(self._add(a.data, b.data), a.batch, self._sum(a.state, b.state))

    def subtract(self, a: Ciphertext, b: Ciphertext) -> Ciphertext:
        a, b = self._alike([a, b])
        return Ciphertext(self._subtract(a.data, b.data), a.batch, self._sum(a.state, b.state))

    def add_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext:
        data, state = self._encoding(plain, x, x.state.scale, term=True)
        return Ciphertext(self._add_plain(x.data, data), x.batch, self._sum(x.state, state))

    def multiply_plain(self, x: Ciphertext, plain: Plaintext) -> Ciphertext:
        x = self.settle(x)
        data, state = self._encoding(plain, x, self.scheme.scale_at(x.level))
        return Ciphertext(self._multiply_plain(x.data, data), x.batch, self._times(x.state, state))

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
        if not a or len(a) != len(b):
            raise BadInput(f"{len(a)} and {len(b)} factors: give two lists of one length")
        a, b = self._factors(a, b)
        terms = (self._tensor(x.state, y.state) for x, y in zip(a, b, strict=True))
        state = self._switched(reduce(self._sum, terms))
        if rescale or settle:
            state = self._descended(state, rescale, settle, len(self.parameters.special))
        data = self._products([x.data for x in a], [y.data for y in b], state)
        return Ciphertext(data, a[0].batch, state)

    def rescale(self, x: Ciphertext) -> Ciphertext:
        if self.scheme.should_switch(x.state, self.noise):
            return self._switch(x, x.level - 1)
        return self._lowered(x, x.level - 1)

    def rotate(self, x: Ciphertext, steps: int, dimension: int = 0) -> Ciphertext:
        cube = self._hypercube(dimension)
        if cube.wraps_exactly(dimension):
            return self.shift(x, steps, dimension)
        if steps % cube.sizes[dimension] == 0:
            return x
        return self._transform(x, masked_parts(cube, self._constant(1), steps, dimension))

    def shift(self, x: Ciphertext, steps: int, dimension: int = 0) -> Ciphertext:
        generator = self._hypercube(dimension).generators[dimension]
        return self._automorphism(x, pow(generator, steps, self.parameters.order))

    def frobenius(self, x: Ciphertext, power: int = 1) -> Ciphertext:
        return self._automorphism(x, pow(self.scheme.frobenius, power, self.parameters.order))

    def settle(self, x: Ciphertext) -> Ciphertext:
        level = self._descended(x.state).level
        return x if level == x.level else self._switch(x, level)

    def align(self, xs: Sequence[Ciphertext]) -> list[Ciphertext]:
        self._check_together(xs)
        distinct = {id(x): x for x in xs}
        if self.parameters.scheme == "ckks":  # Lowering expects the scale of its level.
            distinct = {key: self.settle(x) for key, x in distinct.items()}
        level = min(self._descended(x.state).level for x in distinct.values())
        done = {
            key: x if x.level == level else self._lowered(x, level) for key, x in distinct.items()
        }
        return [done[id(x)] for x in xs]

    def switch_key(self, x: Ciphertext, secret: int) -> Ciphertext:
        state = self._switched(x.state._replace(secret=secret))
        return Ciphertext(self._switch_key(x.data, x.state.secret, secret), x.batch, state)

    def linear_combination(
        self, xs: Sequence[Ciphertext], weights: Sequence[float], constant: float = 0
    ) -> Ciphertext:
        if not xs or len(xs) != len(weights):
            raise BadInput(f"{len(xs)} terms and {len(weights)} weights: give one weight a term")
        xs = self.align(xs)
        scale = self.scheme.scaled(xs[0].state.scale, self.scheme.scale_at(xs[0].level))
        total = self._weighted_sum(xs, weights, scale)
        return self.add_plain(total, self._constant(constant)) if constant else total

    def linear_transform(self, x: Ciphertext, diagonals: Mapping[int, Plaintext]) -> Ciphertext:
        if len({len(plain.values) for plain in diagonals.values()}) != 1:
            raise BadInput("a linear transform takes one or more diagonals of one length")
        return self._transform(x, diagonal_parts(self.parameters.hypercube, diagonals))

    def frobenius_transform(self, x: Ciphertext, columns: Sequence[Plaintext]) -> Ciphertext:
        if len({len(plain.values) for plain in columns}) != 1:
            raise BadInput("a Frobenius transform takes one or more columns of one length")
        galois = (pow(self.scheme.frobenius, k, self.parameters.order) for k in range(len(columns)))
        return self._transform(x, list(zip(galois, columns, strict=True)), settle=True)

    def raise_modulus(self, x: Ciphertext) -> Ciphertext:
        parameters = self.parameters
        if parameters.scheme != "ckks":
            raise BadInput(
                f"raising the modulus would change a {parameters.scheme.upper()} message"
            )
        wraps = parameters.moduli[x.level] * self.noise.wraps(len(parameters.bases[x.level]))
        state = self._fit(x.state._replace(level=parameters.top, noise=x.state.noise + wraps))
        return Ciphertext(self._raise_modulus(x.data, state.level), x.batch, state)

    def divide_by_p(self, x: Ciphertext) -> Ciphertext:
        p, r = self.parameters.plain_power
        if r == 1:
            raise BadInput("dividing by p takes BGV or BFV with r above 1")
        state = x.state._replace(noise=-(-x.state.noise // p))
        return Ciphertext(self._divide_by_p(x.data), x.batch, state)

    # Moving slots.

    def _hypercube(self, dimension: int) -> Hypercube:
        cube = self.parameters.hypercube
        if not 0 <= dimension < len(cube.sizes):
            raise BadInput(f"dimension = {dimension}: must be less than {len(cube.sizes)}")
        return cube

    def _constant(self, value: float) -> Plaintext:
        if value not in self._constants:
            self._constants[value] = self.encode(np.full(self.parameters.slots, value))
        return self._constants[value]

    def _transform(
        self, x: Ciphertext, diagonals: list[tuple[int, Plaintext]], settle: bool = False
    ) -> Ciphertext:
        x = self.settle(x)
        rotated = self._switched(x.state)
        terms, states = [], []
        for galois, plain in diagonals:
            data, state = self._encoded(
                plain, x.level, self.scheme.scale_at(x.level), extended=True
            )
            terms.append((galois, data))
            states.append(self._times(rotated, state))
        state = self._switched(reduce(self._sum, states))
        state = self._descended(state, False, settle, len(self.parameters.special))
        batch = x.batch * len(diagonals[0][1].values)
        return Ciphertext(self._linear_transform(x.data, terms, state), batch, state)

    # States.

    def _fit(self, state: State) -> State:
        if state.size + state.noise >= self.noise.capacities[state.level]:
            raise NoiseExhausted(
                f"message and noise overflow the modulus of level {state.level}"
                f" by {math.floor(-self.margin_bits(state)) + 1} bits"
            )
        return state

    def _sum(self, a: State, b: State) -> State:
        return self._fit(State(a.level, a.scale, a.size + b.size, a.noise + b.noise, a.secret))

    def _times(self, a: State, b: State) -> State:
        noise = a.size * b.noise + b.size * a.noise + a.noise * b.noise
        scale = self.scheme.scaled(a.scale, b.scale)
        return self._fit(State(a.level, scale, a.size * b.size, noise, a.secret))

    def _tensor(self, a: State, b: State) -> State:
        """Of two ciphertexts."""
        if self.parameters.scheme != "bfv":
            return self._times(a, b)
        return self._fit(a._replace(noise=self.noise.scaled_product(a.noise, b.noise, a.level)))

    def _switched(self, state: State) -> State:
        return self._fit(state._replace(noise=state.noise + self.noise.key_switch[state.level]))

    def _divided(self, state: State, level: int, more_dropped: int = 0) -> State:
        if level < 0:
            raise NoiseExhausted("there is no level below level 0")
        bases, moduli = self.parameters.bases, self.parameters.moduli
        old, new = moduli[state.level], moduli[level]
        dropped = len(set(bases[state.level]) - set(bases[level])) + more_dropped
        noise = state.noise * new // old + self.noise.rounding(dropped)
        scale = 1 if self.parameters.scheme == "bfv" else self.scheme.scaled(state.scale, new, old)
        return self._fit(State(level, scale, state.size * new // old, noise, state.secret))

    def _descended(
        self, state: State, rescale: bool = False, settle: bool = True, more_dropped: int = 0
    ) -> State:
        """After one division: by a level if `rescale`, and as far as pays if `settle`."""
        lower = self._divided(state, state.level - 1, more_dropped) if rescale else state
        while settle and self.scheme.should_switch(lower, self.noise):
            lower = self._divided(state, lower.level - 1, more_dropped)
        return lower

    # Bringing operands together.

    def _factors(
        self, a: Sequence[Ciphertext], b: Sequence[Ciphertext]
    ) -> tuple[list[Ciphertext], list[Ciphertext]]:
        """At one level, and such that their products have one scale."""
        count, xs = len(a), self.align([*a, *b])
        if count > 1 and self.parameters.scheme == "ckks":
            xs = self._at_one_scale(xs)
        elif count > 1:
            first, scaled = (xs[0].state.scale, xs[count].state.scale), self.scheme.scaled
            for i in range(1, count):
                xs[i] = self._weighted(xs[i], 1, scaled(*first, int(xs[count + i].state.scale)))
        return xs[:count], xs[count:]

    def _encoding(
        self, plain: Plaintext, x: Ciphertext, scale: float, term: bool = False
    ) -> tuple[Any, State]:
        if len(plain.values) not in (1, x.batch):
            raise BadInput(f"{len(plain.values)} plaintexts: give 1 or the batch size, {x.batch}")
        return self._encoded(plain, x.level, scale, term=term)

    def _encoded(
        self, plain: Plaintext, level: int, scale: float, extended: bool = False, term: bool = False
    ) -> tuple[Any, State]:
        term &= self.parameters.scheme == "bfv"
        # Real scales that took different routes differ by rounding, and share an encoding.
        key = (self, level, f"{scale:.13e}" if isinstance(scale, float) else scale, extended, term)
        if key not in plain.encodings:
            state = self.scheme.encoded(plain.values, level, scale)
            values = plain.values
            data = (
                self._encode_term(values, state) if term else self._encode(values, state, extended)
            )
            plain.encodings[key] = data, state
        return plain.encodings[key]

    def _automorphism(self, x: Ciphertext, galois: int) -> Ciphertext:
        if galois == 1:
            return x
        state = self._switched(x.state)
        return Ciphertext(self._rotate(x.data, galois, state.secret), x.batch, state)

    def _switch(self, x: Ciphertext, level: int) -> Ciphertext:
        state = self._divided(x.state, level)
        return Ciphertext(self._switch_modulus(x.data, level), x.batch, state)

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
        state = self._fit(State(first.level, scale, size, noise, first.state.secret))
        return Ciphertext(
            self._combine([x.data for x in xs], integers, weights), first.batch, state
        )

    def _lowered(self, x: Ciphertext, level: int) -> Ciphertext:
        """x at a lower level; for CKKS, at that level's scale."""
        if self.parameters.scheme != "ckks" or level < 0:
            return self._switch(x, level)
        bases, moduli = self.parameters.bases, self.parameters.moduli
        # CKKS may forget limbs, which makes the division cheaper.
        while x.level > level + 1 and set(bases[x.level - 1]) < set(bases[x.level]):
            state = self._fit(x.state._replace(level=x.level - 1))
            x = Ciphertext(self._forget(x.data, state.level), x.batch, state)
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
        self._check_together(xs)
        if all(x.level == xs[0].level and _same_scale(x, xs[0]) for x in xs[1:]):
            return xs
        return self._at_one_scale(self.align(xs))

    @staticmethod
    def _check_together(xs: Sequence[Ciphertext]) -> None:
        if not xs:
            raise BadInput("give at least one ciphertext")
        for x in xs[1:]:
            if x.batch != xs[0].batch:
                raise BadInput(f"batches of {xs[0].batch} and {x.batch}: sizes must match")
            if x.state.secret != xs[0].state.secret:
                raise BadInput("the operands are under different secret keys")

    # Data.

    @abstractmethod
    def _encode(self, values: Slots, state: State, extended: bool = False) -> D: ...

    def _encode_term(self, values: Slots, state: State) -> D:
        """To be added to a ciphertext, or encrypted. Only BFV encodes a factor in another way."""
        return self._encode(values, state)

    @abstractmethod
    def _encrypt(self, plain: D, public: bool) -> D: ...

    @abstractmethod
    def _stack(self, xs: list[D]) -> D: ...

    @abstractmethod
    def _part(self, x: D, start: int, size: int) -> D: ...

    @abstractmethod
    def _add(self, a: D, b: D) -> D: ...

    @abstractmethod
    def _subtract(self, a: D, b: D) -> D: ...

    @abstractmethod
    def _add_plain(self, x: D, plain: D) -> D: ...

    @abstractmethod
    def _multiply_plain(self, x: D, plain: D) -> D: ...

    @abstractmethod
    def _combine(self, xs: list[D], integers: list[int], weights: Sequence[float]) -> D:
        """Sum the encodings times `integers`, which multiply the slots by `weights`."""

    def _divide_by_p(self, x: D) -> D:
        raise CannotMeasure(f"{type(self).__name__} cannot divide by p")

    @abstractmethod
    def _products(self, a: list[D], b: list[D], result: State) -> D: ...

    @abstractmethod
    def _rotate(self, x: D, galois: int, secret: int) -> D: ...

    @abstractmethod
    def _switch_key(self, x: D, old: int, new: int) -> D: ...

    @abstractmethod
    def _linear_transform(self, x: D, terms: list[tuple[int, D]], result: State) -> D: ...

    @abstractmethod
    def _forget(self, x: D, level: int) -> D: ...

    @abstractmethod
    def _switch_modulus(self, x: D, level: int) -> D: ...

    @abstractmethod
    def _raise_modulus(self, x: D, level: int) -> D: ...


def _same_scale(a: Ciphertext, b: Ciphertext) -> bool:
    """Real scales that took different routes differ by rounding; BGV's are exact integers."""
    x, y = a.state.scale, b.state.scale
    return x == y or (isinstance(x, float) and math.isclose(x, y, rel_tol=2.0**-44))
