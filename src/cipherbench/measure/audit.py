"""Shows that every timed call of a backend computes. docs/method.md explains the mechanism."""

import hashlib
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import count
from statistics import median
from typing import Any

from numpy.typing import NDArray

from cipherbench._engine import Polys
from cipherbench.errors import NoiseExhausted
from cipherbench.measure.clock import BackendClock
from cipherbench.measure.meter import Meter, is_resident
from cipherbench.measure.renewal import RenewableEvaluator, first_limbs
from cipherbench.workloads.base import Linear, Task, Workload
from cipherbench_kit import Audit, WrongCall

Fingerprints = set[tuple[int, bytes]]
"""For each ciphertext of a result, its place in the batch and a digest of its bits."""
_CAUSE = "so the backend does not compute in every call"
_LEAD_IN_S, _MOST_LEAD_IN_CALLS = 4e-3, 32
"""A host needs many short calls to get ahead of a GPU, as it would be in a long computation."""
_UNNOTICED_S = 1e-4
"""A wait so short may be that of any first reading of new memory."""


def lead_in_calls(call_s: float) -> int:
    """Give how many untimed calls of this length come before a timed one on a GPU."""
    return min(math.ceil(_LEAD_IN_S / call_s), _MOST_LEAD_IN_CALLS)


def _seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Operands(ABC):
    """One copy of a workload's operands, whose contents change between calls."""

    step: Callable[[], Any]
    """The timed region, on this copy."""

    @abstractmethod
    def renew(self) -> None:
        """Give them bits that no call has seen, and that lead to the same answer."""

    @abstractmethod
    def make_decoy(self) -> None:
        """Make them zeros, with the same bits each time."""

    @abstractmethod
    def read(self, result: Any) -> NDArray[Any]:
        """Bring the result of a call on the renewed operands into the oracle's form."""


class _Encrypted(Operands):
    """Ciphertexts are renewed by encrypting their messages again."""

    def __init__(self, evaluator: RenewableEvaluator, workload: Workload, task: Task) -> None:
        self._evaluator, self._workload = evaluator, workload
        with evaluator.recording() as self._entries:
            self.step = workload.prepare(evaluator, task)

    def renew(self) -> None:
        for redo in self._entries:
            redo(False)

    def make_decoy(self) -> None:
        for redo in self._entries:
            redo(True)

    def read(self, result: Any) -> NDArray[Any]:
        with self._evaluator.checking():
            return self._workload.read(self._evaluator, result)


class _Scaled(Operands):
    """A linear workload's operand is renewed by a new factor, which `read` takes out again."""

    def __init__(
        self, evaluator: RenewableEvaluator, workload: Linear, task: Task, factors: Iterator[int]
    ) -> None:
        self._evaluator, self._workload, self._factors = evaluator, workload, factors
        self._given = workload.place(evaluator, task)
        self.renew()
        self.step = lambda: workload.apply(evaluator, self._operand)

    def renew(self) -> None:
        self._scale(next(self._factors))

    def make_decoy(self) -> None:
        self._scale(0)

    def _scale(self, factor: int) -> None:
        self._factor = Fraction(factor)
        self._operand = self._workload.scaled(self._evaluator, self._given, self._factor)

    def read(self, result: Any) -> NDArray[Any]:
        evaluator, workload = self._evaluator, self._workload
        return workload.read(evaluator, workload.scaled(evaluator, result, 1 / self._factor))


def prepared(
    evaluator: RenewableEvaluator, workload: Workload, task: Task, copies: int
) -> list[Operands]:
    """Put so many copies of the operands in place."""
    if isinstance(workload, Linear):
        factors = count(1)
        return [_Scaled(evaluator, workload, task, factors) for _ in range(copies)]
    return [_Encrypted(evaluator, workload, task) for _ in range(copies)]


class BackendAudit(Audit):
    """Each timed call has new operands, and follows untimed calls on decoys.

    Memory that a call fails to write therefore holds either what the decoys led to, which decrypts
    to the wrong values, or an earlier result, whose bits are known. The calls on decoys also keep a
    GPU busy while the host queues the timed one.
    """

    def __init__(
        self,
        evaluator: RenewableEvaluator,
        workload: Workload,
        copies: list[Operands],
        meter: Meter,
    ) -> None:
        super().__init__(len(copies))
        self._evaluator, self._workload = evaluator, workload
        self._copies, self._meter = copies, meter
        self.clock = BackendClock(evaluator.engine)
        self._decoyed: Operands | None = None
        self._decoy_result: Any = None
        self._decoy_prints: Fingerprints | None = None
        self._seen: Fingerprints = set()
        self._least_late_s = math.inf
        self._lead_in = 1
        """How many calls on decoys come before each timed one."""

    def prepare(self, turn: int) -> None:
        # The copy that was timed last becomes the decoy. It is renewed one call later, while it is
        # still furthest from its next turn, so that this turn does not find it in a cache.
        own, decoy = self._copies[turn], self._copies[turn - 1]
        self._meter.end_first_calls()
        for used in [self._decoyed] if self._decoyed else self._copies:
            if used is not decoy:
                used.renew()
        self._decoyed = decoy
        decoy.make_decoy()
        if self._decoy_prints is None:  # Or a fault in every second call could be in all decoys.
            call_s = _seconds(partial(self._call_on, decoy, 1))
            call_s += _seconds(self._evaluator.synchronize_all)
            self._check_decoy()
            if decoy is not own and is_resident(self._evaluator):
                self._lead_in = lead_in_calls(call_s)
        self._meter.start()
        self._call_on(decoy, self._lead_in)
        if decoy is own:
            self._meter.stop(calls=1)
            self._check_decoy()
            own.renew()

    def _call_on(self, decoy: Operands, calls: int) -> None:
        with self._meter.without_steps():
            for call in range(calls):
                if call:
                    self.clock.end_untimed_call()
                self._decoy_result = None  # Lets the new result reuse its memory.
                self._decoy_result = decoy.step()

    def restore(self) -> None:
        """Give the last decoy its real values again, for calls that will not be prepared."""
        if self._decoyed:
            self._decoyed.renew()
        self._decoyed = None

    def read(self, turn: int, result: Any) -> NDArray[Any]:
        waited_s = _seconds(self._evaluator.synchronize_all)
        self._meter.stop(calls=1 if self._decoy_result is None else self._lead_in + 1)
        self._meter.note_timed_call(result)
        self._least_late_s = min(self._least_late_s, waited_s + self._first_use_s(result))
        self._check_decoy()
        self._check_new(self._fingerprints(result))
        try:
            return self._copies[turn].read(result)
        except NoiseExhausted as error:
            raise WrongCall(f"a timed call's result does not decrypt: {error}") from None

    def _first_use_s(self, result: Any) -> float:
        """Find how much longer the first reading of a result takes than the second."""
        stored = self._workload.stored(result)
        if not isinstance(stored, Polys):
            return 0
        holder = self._workload.holder(self._evaluator, result)
        if holder.engine.footprint(stored).deferred:  # Its record then says so.
            return 0
        reading = partial(first_limbs, holder, stored.range(stored.count - 1, 1))
        return _seconds(reading) - _seconds(reading)

    def check_clock(self, samples_s: list[float]) -> None:
        """Raises WrongCall if every call did most of its work after the clock had stopped."""
        if samples_s and self._least_late_s > 2 * median(samples_s) + _UNNOTICED_S:
            raise WrongCall(
                f"a call took {median(samples_s):.2g} s by the backend's clock, but each result"
                f" was ready only {self._least_late_s:.2g} s later; `mark` must cover all work"
            )

    def _check_decoy(self) -> None:
        if self._decoy_result is None:
            return
        prints, self._decoy_result = self._fingerprints(self._decoy_result), None
        if self._evaluator.journal.is_randomised:  # With no operand to zero, it has right values.
            self._seen |= prints
        if self._decoy_prints is None or self._evaluator.journal.is_randomised:
            self._decoy_prints = prints
        elif prints != self._decoy_prints:
            raise WrongCall(f"two calls on equal operands gave different results, {_CAUSE}")

    def _check_new(self, prints: Fingerprints) -> None:
        if not prints.isdisjoint(self._seen):
            raise WrongCall(f"a call on new operands gave an earlier call's result, {_CAUSE}")
        self._seen |= prints

    def _fingerprints(self, result: Any) -> Fingerprints:
        """One limb stands for a ciphertext, since limbs from different calls do not decrypt.

        A ciphertext whose mask has cancelled, as in x - x, is rightly the same in every call.
        """
        stored = self._workload.stored(result)
        if not isinstance(stored, Polys):
            return set()
        limbs = first_limbs(self._workload.holder(self._evaluator, result), stored)
        parts = 1 if isinstance(self._workload, Linear) else 2
        items = (limbs[i : i + parts] for i in range(0, len(limbs), parts))
        return {(i, hashlib.sha1(item).digest()) for i, item in enumerate(items) if item[-1].any()}
