"""How each step changes a ciphertext's level, its scale and its bounds."""

import math

import numpy as np

from cipherbench.arguments import instance
from cipherbench.errors import NoiseExhausted
from cipherbench.fhe.evaluator import Overflow, Slots, State
from cipherbench.fhe.group import GroupMember
from cipherbench.fhe.noise import Noise, Recipe
from cipherbench.parameters import Parameters

_WRAPPED_BITS = 10
"""A value that has wrapped round its modulus is nearly always within so many bits of it."""


class Bookkeeper(GroupMember):
    """Each method that gives a state raises NoiseExhausted if that might not decrypt."""

    def __init__(self, parameters: Parameters, recipe: Recipe | None = None) -> None:
        super().__init__(parameters)
        recipe = Recipe() if recipe is None else instance("recipe", recipe, Recipe)
        self.noise = Noise(parameters, recipe)

    def margin_bits(self, state: State) -> float:
        """How many more bits message and noise may grow by."""
        capacity = self.noise.capacities[state.level]
        return math.log2(max(1, capacity)) - math.log2(max(1, state.size + state.noise))

    def _check_decrypted(self, values: Slots, state: State) -> None:
        """Raises Overflow if these CKKS values cannot be those that the circuit stands for."""
        largest = float(np.abs(values).max())
        if not math.isfinite(largest):
            raise Overflow("the result, times its scale, has overflowed the range of a double")
        if not state.leeway or not largest:
            return
        bound = math.log2(max(1, state.size + state.noise))
        wrapped = math.log2(self.noise.capacities[state.level]) - _WRAPPED_BITS
        most = min(bound + state.leeway, max(bound + 1, wrapped)) - math.log2(state.scale)
        if math.log2(largest) > most:
            raise Overflow(
                f"the result has overflowed: a slot holds {largest:.3g}, where Deep's promises"
                f" allow at most {2**most:.3g}; CleartextEvaluator shows which value breaks them"
            )

    def _fit(self, state: State) -> State:
        if state.size + state.noise >= self.noise.capacities[state.level]:
            raise NoiseExhausted(
                f"message and noise overflow the modulus of level {state.level}"
                f" by {math.floor(-self.margin_bits(state)) + 1} bits"
            )
        return state

    def _sum(self, a: State, b: State) -> State:
        size, noise = a.size + b.size, a.noise + b.noise
        leeway = a.leeway if a.leeway > b.leeway else b.leeway
        return self._fit(State(a.level, a.scale, size, noise, a.secret, leeway))

    def _times(self, a: State, b: State) -> State:
        noise = a.size * b.noise + b.size * a.noise + a.noise * b.noise
        scale = self.scheme.scaled(a.scale, b.scale)
        size, leeway = a.size * b.size, a.leeway + b.leeway
        return self._fit(State(a.level, scale, size, noise, a.secret, leeway))

    def _tensor(self, a: State, b: State) -> State:
        """Of two ciphertexts."""
        if self.parameters.scheme != "bfv":
            return self._times(a, b)
        return self._fit(a._replace(noise=self.noise.scaled_product(a.noise, b.noise, a.level)))

    def _switched(self, state: State, trim: bool = False) -> State:
        added = self.noise.trimmed_key_switch if trim else self.noise.key_switch
        level, scale, size, noise, secret, leeway = state
        return self._fit(State(level, scale, size, noise + added[level], secret, leeway))

    def _divided(self, state: State, level: int, more_dropped: int = 0) -> State:
        if level < 0:
            raise NoiseExhausted("there is no level below level 0")
        bases, moduli = self.parameters.bases, self.parameters.moduli
        old, new = moduli[state.level], moduli[level]
        dropped = len(set(bases[state.level]) - set(bases[level])) + more_dropped
        noise = state.noise * new // old + self.noise.rounding(dropped)
        scale = 1 if self.parameters.scheme == "bfv" else self.scheme.scaled(state.scale, new, old)
        size = state.size * new // old
        return self._fit(State(level, scale, size, noise, state.secret, state.leeway))

    def _descended(
        self, state: State, rescale: bool = False, settle: bool = True, more_dropped: int = 0
    ) -> State:
        """After one division: by a level if `rescale`, and as far as pays if `settle`."""
        lower = self._divided(state, state.level - 1, more_dropped) if rescale else state
        while settle and self.scheme.should_switch(lower, self.noise):
            lower = self._divided(state, lower.level - 1, more_dropped)
        return lower
