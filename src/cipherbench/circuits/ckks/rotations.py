"""Rotations within a budget for the memory of their keys."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from cipherbench.arguments import flag, real
from cipherbench.errors import BadInput
from cipherbench.fhe.approximate import Approximate
from cipherbench.fhe.evaluator import Ciphertext

KEY_BYTES = 40 * 10**9
"""The default budget: half of an H100."""
_OTHER_KEYS = 3
"""For relinearisation, for conjugation, and from the sparse secret."""
_LEAN_GIANT_COST = 6
"""Under double hoisting a baby step only reads a key, and needs no transform."""
_LEAN_FOLD = 3
"""The most steps of a fold that become one hoisted sum, which takes seven keys."""


def key_room(budget: float, key_bytes: int) -> int:
    """How many rotation keys of this size fit. Raises BadInput if none does."""
    if (room := int(budget // key_bytes) - _OTHER_KEYS) < 1:
        least = (_OTHER_KEYS + 1) * key_bytes / 1e9
        raise BadInput(f"{budget / 1e9:g} GB of keys: the fewest take {least:.3g} GB")
    return room


class Rotations:
    """Gives each step a key while the budget lasts, and composes the others from those.

    Steps that are declared before the first rotation share the budget by plan. Later ones take
    what is left. Without `hoist`, each rotation is a whole key switch that shares no work with
    another. Raises BadInput if the budget leaves no room for one rotation key.
    """

    def __init__(
        self, evaluator: Approximate, key_bytes: float = KEY_BYTES, *, hoist: bool = True
    ) -> None:
        self.evaluator, self._slots = evaluator, evaluator.parameters.slots
        self.hoist = flag("hoist", hoist)
        self.is_lean = self.hoist and evaluator.parameters.bootstrapping == "lean"
        """If so, matrices hoist twice and trim their special primes, and folds are hoisted."""
        self.giant_cost = _LEAN_GIANT_COST if self.is_lean else 2 if self.hoist else 1
        """A giant step's cost in baby steps, which share their raised digits if hoisted."""
        self._key_size = evaluator.noise.recipe.key_bytes(evaluator.parameters)
        self._room = key_room(real("key_bytes", key_bytes), self._key_size)
        self._groups: dict[frozenset[int], None] = {}
        self._keyed: set[int] = set()
        """It holds 1, which reaches every step, once there is a plan."""
        self._paths: dict[int, list[int]] = {}

    def spare(self, size: int) -> bool:
        """Give up so many bytes for other keys, unless that is over a quarter of what is free."""
        keys = math.ceil(size / self._key_size)
        if 4 * keys > self._room - len(self._keyed):
            return False
        self._room -= keys
        return True

    def declare(self, steps: Iterable[int]) -> None:
        """Steps that will be taken together. Earlier groups have first call on spare keys."""
        self._groups[frozenset(map(self._signed, steps)) - {0}] = None

    def are_keyed(self, steps: Iterable[int]) -> bool:
        if not self._keyed:
            self._plan()
        wanted = set(map(self._signed, steps)) - {0}
        if len(self._keyed | wanted) <= self._room:
            self._keyed |= wanted
        return wanted <= self._keyed

    def rotate(self, x: Ciphertext, steps: int) -> Ciphertext:
        for step in [steps] if self.are_keyed([steps]) else self._path(steps % self._slots):
            x = self.evaluator.rotate(x, step)
        return x

    def each(self, x: Ciphertext, steps: Sequence[int]) -> list[Ciphertext]:
        """Rotate x by each step. A step without a key starts from a neighbour's result."""
        signed = list(map(self._signed, steps))
        keyed, found = [step for step in signed if step and self.are_keyed([step])], {0: x}
        if not self.hoist:
            found |= {step: self.evaluator.rotate(x, step) for step in keyed}
        elif keyed:
            found |= zip(keyed, self.evaluator.rotations(x, keyed), strict=True)
        for near, far in _outwards(signed):
            if far not in found:
                found[far] = self.rotate(found[near], far - near)
        return [found[step] for step in signed]

    def summed(self, xs: Sequence[Ciphertext], steps: Sequence[int]) -> Ciphertext:
        """The sum of xs[i] rotated by steps[i], by Horner's rule where a step has no key."""
        sums = dict(zip(map(self._signed, steps), xs, strict=True))
        for near, far in reversed(list(_outwards(sums))):
            to = 0 if self.are_keyed([far]) else near
            moved = self.rotate(sums.pop(far), far - to)
            sums[to] = self.evaluator.add(sums[to], moved) if to in sums else moved
        return sums[0]

    def _signed(self, step: int) -> int:
        return -((self._slots // 2 - step) % self._slots - self._slots // 2)

    def _plan(self) -> None:
        """First the keys that most shorten the ways between neighbours, then whole groups."""
        self._keyed = {1}.union(*self._groups)
        if len(self._keyed) <= self._room:
            return
        gaps = Counter(far - near for group in self._groups for near, far in _outwards(group))
        needed, uses = np.array(list(gaps)), np.array(list(gaps.values()))
        candidates = sorted({*gaps, *(1 << k for k in range(self._slots.bit_length() - 1))})
        self._keyed, lengths = {1}, np.arange(self._slots)
        while len(self._keyed) < self._room and lengths[needed].max() > 1:
            best = min(candidates, key=lambda key: _with_key(lengths, key)[needed] @ uses)
            self._keyed.add(self._signed(best))
            lengths = _with_key(lengths, best)
        for group in self._groups:
            self.are_keyed(group)

    def _path(self, step: int) -> list[int]:
        """The fewest keyed steps that add up to this one."""
        if step not in self._paths:
            keys, lengths, path, rest = sorted(self._keyed), np.arange(self._slots), [], step
            for key in keys:
                lengths = _with_key(lengths, key)
            while rest:
                path.append(keys[np.argmin(lengths[(rest - np.array(keys)) % self._slots])])
                rest = (rest - path[-1]) % self._slots
            self._paths[step] = path
        return self._paths[step]


class Fold:
    """Adds x to itself rotated, for each step in turn."""

    def __init__(self, rotations: Rotations, steps: Iterable[int]) -> None:
        self._rotations, self._steps = rotations, list(steps)
        for step in self._steps:
            rotations.declare([step])
        count = math.ceil(len(self._steps) / _LEAN_FOLD)
        self._groups = [self._steps[first::count] for first in range(count)]

    def __call__(self, x: Ciphertext) -> Ciphertext:
        rotations, evaluator = self._rotations, self._rotations.evaluator
        for group in self._groups if rotations.is_lean else [[step] for step in self._steps]:
            sums = list(map(sum, product(*((0, step) for step in group))))
            if len(group) > 1 and rotations.are_keyed(sums):
                x = evaluator.sum_of_rotations(x, sums)
                continue
            for step in group:
                x = evaluator.add(x, rotations.rotate(x, step))
        return x


def doubling(first: int, end: int) -> list[int]:
    """first, 2 first, 4 first and so on, below `end`: the steps that sum end / first slots."""
    return [first << k for k in range((end // first).bit_length() - 1)]


def _outwards(steps: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Each step after its neighbour towards 0."""
    ordered = sorted({0, *steps})
    zero = ordered.index(0)
    yield from pairwise(ordered[zero:])
    yield from pairwise(ordered[zero::-1])


def _with_key(lengths: NDArray[np.int_], key: int) -> NDArray[np.int_]:
    """How many rotations reach each step, once this one may be taken too."""
    for times in doubling(1, len(lengths)):
        lengths = np.minimum(lengths, np.roll(lengths, times * key) + times)
    return lengths
