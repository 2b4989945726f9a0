"""Counts what a workload's calls cost besides time, and leaves out the work of checking them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cipherbench._engine import Polys
from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.workloads import Workload
from cipherbench_kit import Json, peak_host_bytes

_SUMMED = ("launches", "gpu_busy_s")


def statistics(evaluator: EngineEvaluator) -> dict[str, float]:
    """Read the backend's counters, over all of the evaluator's contexts and forks."""
    each = [member.engine.statistics() for member in evaluator.group.members]
    joins = dict.fromkeys(_SUMMED, sum)
    return {key: joins.get(key, max)(found.get(key, 0) for found in each) for key in each[0]}


def is_resident(evaluator: EngineEvaluator) -> bool:
    """Whether a GPU holds the ciphertexts."""
    return "peak_device_bytes" in statistics(evaluator)


class Meter:
    """It runs from its creation, and again from each `start`, until the next `stop`."""

    def __init__(self, evaluator: EngineEvaluator, workload: Workload, batch: int) -> None:
        self._evaluator, self._workload, self._batch = evaluator, workload, batch
        self._before: dict[str, float] | None = statistics(evaluator)
        self._totals, self._calls = Counter[str](), 0
        self._peaks: Json = {}
        self._sizes: Json = {}
        self.client_s: list[float] = []
        """The key holder's time in each timed call."""
        evaluator.steps_s.clear()

    def end_first_calls(self) -> None:
        """Note the peaks of memory before checking adds to them, and forget the first calls.

        Those also made tables, and so count only if no others follow.
        """
        if not self._peaks:
            self._peaks, self._totals, self._calls = self._read_peaks(), Counter(), 0

    def start(self) -> None:
        self._before = statistics(self._evaluator)

    def stop(self, calls: int) -> None:
        """So many calls have been made since it started."""
        if self._before is not None:
            self._evaluator.synchronize_all()
            now = statistics(self._evaluator)
            self._totals.update({k: now[k] - self._before[k] for k in _SUMMED if k in now})
            self._calls, self._before = self._calls + calls, None

    def note_timed_call(self, result: Any) -> None:
        """This comes before the result is read, which works out whatever was deferred."""
        self.client_s.append(self._evaluator.group.client_s)
        if self._workload.traceable:
            holder, item = self.first_item(result)
            held = holder.engine.footprint(item)
            self._sizes = {
                "result_bytes": held.bytes,
                "deferred_polynomials": held.deferred or None,
            }

    def first_item(self, result: Any) -> tuple[EngineEvaluator, Polys]:
        """The context that holds a result, and the polynomials of the first item of its batch."""
        stored = self._workload.stored(result)
        item = stored.range(0, stored.count // self._batch)
        return self._workload.holder(self._evaluator, result), item

    @contextmanager
    def without_steps(self) -> Iterator[None]:
        """Leave a call out of the times of the circuit's steps."""
        steps_s = self._evaluator.steps_s
        kept = dict(steps_s)
        yield
        steps_s.clear()
        steps_s.update(kept)

    def costs(self) -> Json:
        costs = (self._peaks or self._read_peaks()) | self._sizes
        if "launches" in self._totals:
            costs["launches"] = round(self._totals["launches"] / self._calls)
        if "gpu_busy_s" in self._totals:
            costs["gpu_busy_s"] = self._totals["gpu_busy_s"] / self._calls / self._batch
        return costs

    def _read_peaks(self) -> Json:
        peaks: Json = {"peak_host_bytes": peak_host_bytes()}
        if "launches" in (now := statistics(self._evaluator)):
            # Pools give nothing back, so what the card holds now, context included, is the peak.
            peaks["peak_device_bytes"] = int(now["device_bytes_in_use"])
        return peaks
