"""BoostCom's slot manager: it knows which slots are live, and packs them before costly steps."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cipherbench import arguments
from cipherbench.circuits.compaction import Compaction
from cipherbench.circuits.packing import Mask, place
from cipherbench.circuits.polynomials import times
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Plaintext
from cipherbench.fhe.group import checked_evaluator

ZERO, LIVE, JUNK = range(3)
"""What a slot holds. A sum is of the higher kind, and so is a product unless a factor is zero."""
Kinds = NDArray[np.int8]


class Tracked(NamedTuple):
    ciphertext: Ciphertext
    kinds: Kinds
    """Indexed [ciphertext][slot]."""

    @property
    def live(self) -> Mask:
        return np.asarray(self.kinds == LIVE)


def _kinds(live: Mask, others: int) -> Kinds:
    return np.where(live, np.int8(LIVE), np.int8(others))


def _marks(name: str, given: ArrayLike) -> Mask:
    """Rows of booleans. A list of the slots' numbers is refused, unless it has only 0 and 1."""
    rows = np.atleast_2d(arguments.array(name, given))
    if rows.dtype != bool:
        rows = arguments.integers_within(name, rows, 0, 1).astype(bool)
    return rows


def _product(a: Kinds, b: Kinds) -> Kinds:
    return np.asarray(np.maximum(a, b) * ((a != ZERO) & (b != ZERO)))


class SlotManager:
    """The evaluator's linear operations on tracked batches, and compaction.

    With `compact` off it tracks and masks just the same, but packs nothing.
    """

    def __init__(self, evaluator: Evaluator, compact: bool = True) -> None:
        self.evaluator, self.compact = evaluator, arguments.flag("compact", compact)
        self._sizes = checked_evaluator("evaluator", evaluator).parameters.hypercube.sizes
        self._masks: dict[tuple[int, bytes], Plaintext] = {}
        self._plans: dict[tuple[bytes, bool], Compaction | None] = {}

    def check(self, *xs: Tracked) -> None:
        """Raises BadInput unless each is a tracked batch of this manager's evaluator."""
        for x in xs:
            arguments.instance("an operand", x, Tracked, "a batch that `track` has marked")
            self.evaluator.check(x.ciphertext, "an operand")

    def track(self, x: Ciphertext, live: ArrayLike, others: int = ZERO) -> Tracked:
        """`live` marks slots, in one row or one for each ciphertext. `others` is ZERO or JUNK."""
        self.evaluator.check(x)
        if (others := arguments.whole("others", others)) not in (ZERO, JUNK):
            raise arguments.refusal("others", others, "must be ZERO or JUNK")
        rows, slots = _marks("live", live), self.evaluator.parameters.slots
        if rows.ndim != 2 or len(rows) not in (1, x.batch) or rows.shape[1] > slots:
            raise BadInput(f"live of shape {rows.shape}: give 1 or {x.batch} rows of {slots} slots")
        kinds = np.full((x.batch, slots), others, np.int8)
        kinds[:, : rows.shape[1]] = _kinds(rows, others)
        return Tracked(x, kinds)

    def keep(self, x: Tracked, wanted: ArrayLike) -> Tracked:
        """Gives up the live slots that are not wanted. It costs nothing."""
        self.check(x)
        dropped = x.live & ~self.track(x.ciphertext, wanted).live
        return x._replace(kinds=np.where(dropped, np.int8(JUNK), x.kinds))

    def clean(self, x: Tracked) -> Tracked:
        """Junk becomes zero, by a mask if there is any."""
        self.check(x)
        if not (x.kinds == JUNK).any():
            return x
        return Tracked(self._masked(x.ciphertext, x.live), _kinds(x.live, ZERO))

    def stack(self, xs: Sequence[Tracked]) -> Tracked:
        self.check(*(xs := arguments.listed("xs", xs)))
        stacked = self.evaluator.stack([x.ciphertext for x in xs])
        return Tracked(stacked, np.concatenate([x.kinds for x in xs]))

    def split(self, x: Tracked, parts: int) -> list[Tracked]:
        self.check(x)
        batches = self.evaluator.split(x.ciphertext, parts)
        return list(map(Tracked, batches, np.split(x.kinds, len(batches))))

    def add(self, a: Tracked, b: Tracked) -> Tracked:
        self.check(a, b)
        total = self.evaluator.add(a.ciphertext, b.ciphertext)
        return Tracked(total, np.maximum(a.kinds, b.kinds))

    def subtract(self, a: Tracked, b: Tracked) -> Tracked:
        self.check(a, b)
        difference = self.evaluator.subtract(a.ciphertext, b.ciphertext)
        return Tracked(difference, np.maximum(a.kinds, b.kinds))

    def multiply(self, a: Tracked, b: Tracked) -> Tracked:
        self.check(a, b)
        product = times(self.evaluator, a.ciphertext, b.ciphertext)
        return Tracked(product, _product(a.kinds, b.kinds))

    def add_plain(self, x: Tracked, plain: Plaintext) -> Tracked:
        self.check(x)
        total = self.evaluator.add_plain(x.ciphertext, plain)
        return Tracked(total, np.maximum(x.kinds, self._kinds_of(plain)))

    def multiply_plain(self, x: Tracked, plain: Plaintext) -> Tracked:
        self.check(x)
        product = self.evaluator.multiply_plain(x.ciphertext, plain)
        return Tracked(product, _product(x.kinds, self._kinds_of(plain)))

    def shift(self, x: Tracked, steps: int, dimension: int = 0) -> Tracked:
        """The slots that wrap round are junk, unless all of them were zero."""
        steps, dimension = arguments.whole("steps", steps), self._dimension(x, dimension)
        shifted = self.evaluator.shift(x.ciphertext, steps, dimension)
        size = self._sizes[dimension]
        cube = x.kinds.reshape(len(x.kinds), -1, size, np.prod(self._sizes[:dimension], dtype=int))
        cube = np.roll(cube, -steps % size, axis=2)
        wrapped = cube[:, :, max(size - steps, 0) :] if steps >= 0 else cube[:, :, :-steps]
        wrapped[wrapped.any(axis=(1, 2, 3))] = JUNK
        return Tracked(shifted, cube.reshape(x.kinds.shape))

    def fold(self, x: Tracked, count: int, stride: int = 1, dimension: int = 0) -> Tracked:
        """Rotate and accumulate: each slot sums `count` slots from itself on, `stride` apart.

        Groups do not overlap, so only the first sum of each stays live.
        """
        dimension = self._dimension(x, dimension)
        count = self._span("count", count, dimension)
        stride = self._span("stride", stride, dimension)
        position = np.unravel_index(np.arange(x.kinds.shape[1]), self._sizes, "F")[dimension]
        total = self._window(x, count, stride, dimension)
        return self.keep(total, position // stride % count == 0)

    def spread(self, x: Tracked, count: int, dimension: int = 0) -> Tracked:
        """Copies each live slot to the next `count` - 1, of which none may be live."""
        dimension = self._dimension(x, dimension)
        count = self._span("count", count, dimension)
        return self._window(self.clean(x), count, -1, dimension)

    def broadcast(self, x: Tracked) -> Tracked:
        """Copies the first slot to all."""
        x = self.keep(x, [True])
        for dimension, size in enumerate(self._sizes):
            x = self.spread(x, size, dimension)
        return x

    def packed(
        self,
        function: Callable[..., Sequence[Tracked]],
        *operands: Tracked,
        whole: bool = False,
    ) -> list[Tracked]:
        """The results of `function` on the operands' live slots, which must be the same.

        If that saves a ciphertext, they are packed for it, and its results are put back. So it must
        treat all slots alike. With `whole`, the slots of one ciphertext keep their distances.
        """
        arguments.function("function", function)
        self.check(*operands)
        if not operands:
            raise BadInput("operands: give at least one")
        live, whole = operands[0].live, arguments.flag("whole", whole)
        if any(not np.array_equal(x.live, live) for x in operands[1:]):
            raise BadInput("operands that are packed together must have the same live slots")
        if (plan := self._plan(live, whole)) is None:
            return self._results(function(*operands))
        packed = (plan.pack(x.ciphertext, x.kinds == JUNK) for x in operands)
        results = self._results(function(*(self.track(x, plan.live) for x in packed)))
        return [self.track(plan.unpack(result.ciphertext), live, JUNK) for result in results]

    def _results(self, results: Sequence[Tracked]) -> list[Tracked]:
        self.check(*(results := arguments.listed("the function's result", results)))
        return results

    def _dimension(self, x: Tracked, dimension: int) -> int:
        self.check(x)
        return arguments.whole("dimension", dimension, 0, len(self._sizes) - 1)

    def _span(self, name: str, slots: int, dimension: int) -> int:
        return arguments.whole(name, slots, 1, self._sizes[dimension])

    def _plan(self, live: Mask, whole: bool) -> Compaction | None:
        if not self.compact or len(live) == 1:
            return None
        if (key := (live.tobytes(), whole)) not in self._plans:
            pieces = place(live, self._sizes, whole)
            saves = 0 < len({piece.target for piece in pieces}) < len(live)
            plan = Compaction(self.evaluator, live, pieces, self._masked) if saves else None
            self._plans[key] = plan
        return self._plans[key]

    def _masked(self, x: Ciphertext, rows: Mask) -> Ciphertext:
        return self.evaluator.multiply_plain(x, self.mask(rows))

    def mask(self, rows: Mask, value: int = 1) -> Plaintext:
        """`value` in the marked slots, encoded once."""
        rows, value = _marks("rows", rows), arguments.whole("value", value, -(2**63), 2**63 - 1)
        values = (rows[:1] if (rows == rows[:1]).all() else rows) * value
        if (key := (len(values), values.tobytes())) not in self._masks:
            self._masks[key] = self.evaluator.encode(values)
        return self._masks[key]

    @staticmethod
    def _kinds_of(plain: Plaintext) -> Kinds:
        return _kinds(np.asarray(np.atleast_3d(plain.values).any(axis=2)), ZERO)

    def _window(self, x: Tracked, count: int, stride: int, dimension: int) -> Tracked:
        """The sum of `count` shifts, doubling as the bits of `count` say."""
        total, covered = x, 1
        for bit in f"{count:b}"[1:]:
            total = self.add(total, self.shift(total, covered * stride, dimension))
            covered *= 2
            if bit == "1":
                total, covered = self.add(x, self.shift(total, stride, dimension)), covered + 1
        return total
