"""The program's side of the process protocol, and the timing loop that all variants share.

It needs only NumPy and Python 3.10. The harness puts a copy on each program's import path.
"""

import gc
import json
import math
import re
import signal
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

PROTOCOL = 1
Json = dict[str, Any]
Arrays = dict[str, NDArray[Any]]
Answer = tuple[Json, Sequence[NDArray[Any]]]
"""The response's fields, and the decrypted result of each copy of the operands."""

_ROUND_S = 0.02
_FEWEST_SAMPLES = 3
_NO_WARM_UP_S = 5
_ALL_TURNS_S = 2
"""A call this long is not repeated: its first time on each copy is the sample."""


class Unsupported(Exception):
    """The program cannot run this request, for the reason given."""


class Clock(Protocol):
    def mark(self) -> None:
        """Note the time at which the work queued so far ends."""

    def intervals(self) -> list[float]:
        """Wait for the marks, forget them, and return the seconds from each to the next."""


class WallClock:
    """For calls that have finished when they return."""

    def __init__(self) -> None:
        self._marks: list[float] = []

    def mark(self) -> None:
        self._marks.append(time.perf_counter())

    def intervals(self) -> list[float]:
        marks, self._marks = self._marks, []
        return [later - earlier for earlier, later in pairwise(marks)]


def median_interval(samples: Sequence[float]) -> tuple[float, float]:
    """The order statistics that hold the median with 95% confidence; the range of a few samples."""
    ordered = sorted(samples)
    outside = max(0, math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered)) - 0.5))
    return ordered[outside], ordered[-1 - outside]


class Sampler:
    """Calls the steps in turn, each on its own operands, and keeps their last results."""

    def __init__(self, steps: Sequence[Callable[[], Any]], clock: Clock) -> None:
        self._steps = steps
        self._clock = clock
        self.calls = 0
        self.results: list[Any] = [None] * len(steps)

    def run(self, calls: int) -> list[float]:
        """The time of each of so many calls, queued back to back."""
        self._clock.mark()
        for _ in range(calls):
            self.calls += 1
            turn = self.calls % len(self._steps)
            self.results[turn] = None  # Lets the new result reuse its memory.
            self.results[turn] = self._steps[turn]()
            self._clock.mark()
        return self._clock.intervals()

    def collect(self, rule: Json) -> list[float]:
        """Warm up, then sample until the median's interval is tight or a cap is reached."""
        if rule.get("pause"):  # Other programs are still setting up. The harness wakes this one.
            signal.raise_signal(signal.SIGSTOP)
        warm_until = time.perf_counter() + rule["warm_up_s"]
        first = self.run(len(self._steps))
        fastest = max(min(first), 1e-9)
        if fastest > _NO_WARM_UP_S:
            return first
        calls = min(math.ceil(_ROUND_S / fastest), rule["max_samples"])
        while time.perf_counter() < warm_until:
            self.run(calls)
        if rule.get("turns"):
            return self._in_turns(rule, fastest)
        samples = self.run(max(calls, len(self._steps), _FEWEST_SAMPLES))
        while len(samples) < rule["max_samples"] and sum(samples) < rule["max_s"]:
            low, high = median_interval(samples)
            tight = high - low <= 2 * rule["half_width"] * statistics.median(samples)
            if tight and len(samples) >= rule["min_samples"]:
                break
            samples += self.run(min(calls, rule["max_samples"] - len(samples)))
        return samples

    def _in_turns(self, rule: Json, call_s: float) -> list[float]:
        """Pauses before each turn, so that another program can be timed over the same period."""
        turns = min(rule["turns"], max(math.ceil(_ALL_TURNS_S / call_s), _FEWEST_SAMPLES))
        calls = min(rule["max_s"] / call_s, rule["max_samples"]) / turns
        samples: list[float] = []
        for _ in range(turns):
            signal.raise_signal(signal.SIGSTOP)
            samples += self.run(math.ceil(calls))
        return samples


def _peak_host_bytes() -> int | None:
    # getrusage would report the parent's peak if that is higher.
    found = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(found[1]) if found else None


def serve(answer: Callable[[Json, Arrays], Answer]) -> None:
    """Answer the request that the command line names, in files beside it."""
    gc.freeze()  # Or each full collection, as at exit, would walk all that has been imported.
    path = Path(sys.argv[1])
    request = json.loads(path.read_bytes())
    try:
        if request["protocol"] != PROTOCOL:
            raise Unsupported(f"the request uses protocol {request['protocol']}, not {PROTOCOL}")
        inputs = {name: np.load(path.with_name(file)) for name, file in request["inputs"].items()}
        response, outputs = answer(request, inputs)
        response.setdefault("costs", {})["peak_host_bytes"] = _peak_host_bytes()
        np.save(path.with_name("outputs.npy"), np.asarray(outputs))
    except Unsupported as error:
        response = {"status": "unsupported", "reason": str(error)}
    except MemoryError:
        response = {"status": "out_of_memory", "reason": "an allocation failed"}
    response = {"protocol": PROTOCOL, "status": "ok"} | response
    path.with_name("response.json").write_text(json.dumps(response), encoding="utf-8")
