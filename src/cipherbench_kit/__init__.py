"""The program's side of the process protocol, and the timing loop that all variants share.

It needs only NumPy and Python 3.10. The harness puts a copy on each program's import path.
"""

import gc
import json
import math
import os
import re
import signal
import statistics
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO, Protocol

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
"""A call this long is not repeated: its first time on each copy is the sample."""
_ALL_TURNS_S = 2
_ROUNDED_TICKS = 3
"""The kernel rounds its accounts of idle time and of each process's time to whole ticks."""
_SCHEDULER = Path("/proc/thread-self/schedstat")
_observed: Json = {}
"""What `Sampler.collect` has seen in this process, which `serve` adds to the response."""


class Unsupported(Exception):
    """The program cannot run this request, for the reason given."""


class WrongCall(Exception):
    """A call did not compute its result, as the message explains."""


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


class _WithoutWaits:
    """A clock that stands still while this thread is ready to run, but other work has its core."""

    def __init__(self, clock: Clock, accounts: BinaryIO) -> None:
        self._clock, self._accounts = clock, accounts
        self._waits_s: list[float] = []

    def mark(self) -> None:
        self._waits_s.append(int(os.pread(self._accounts.fileno(), 99, 0).split()[1]) / 1e9)
        self._clock.mark()

    def intervals(self) -> list[float]:
        waits, self._waits_s = (b - a for a, b in pairwise(self._waits_s)), []
        pairs = zip(self._clock.intervals(), waits, strict=True)
        return [seconds - wait if wait < seconds else seconds for seconds, wait in pairs]


def median_interval(samples: Sequence[float]) -> tuple[float, float]:
    """The order statistics that hold the median with 95% confidence; the range of a few samples."""
    ordered = sorted(samples)
    outside = max(0, math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered)) - 0.5))
    return ordered[outside], ordered[-1 - outside]


class HostLoad:
    """Watches how much of some CPUs goes to other work than that of one session's processes."""

    def __init__(self, session: int | None, cpus: set[int]) -> None:
        self._session, self._cpus = session, cpus
        self._start = self._reading()

    def other_cores(self) -> float:
        """The mean number of cores that other work has kept busy since this object was made."""
        seconds, idle, own, every = (
            b - a for a, b in zip(self._start, self._reading(), strict=True)
        )
        if every == 0:  # Some sandboxes keep no accounts.
            return 0
        ours_s = (idle + own + _ROUNDED_TICKS) / os.sysconf("SC_CLK_TCK")
        return max(0, len(self._cpus) - ours_s / seconds)

    def _reading(self) -> tuple[float, int, int, int]:
        """The time, and then the ticks so far: idle ones, the session's, and all."""
        rows = re.findall(r"(?m)^cpu(\d*) +(.*)", Path("/proc/stat").read_text())
        now = time.monotonic()
        whole, *each = [(name, list(map(int, ticks.split()))) for name, ticks in rows]
        chosen = [ticks for name, ticks in each if int(name) in self._cpus]
        if len(chosen) == len(each):  # The line of totals is rounded only once.
            chosen = [whole[1]]
        idle = sum(ticks[3] + ticks[4] for ticks in chosen)
        return now, idle, self._own_ticks(), sum(map(sum, chosen))

    def _own_ticks(self) -> int:
        total = 0
        for path in Path("/proc").glob("[0-9]*/stat") if self._session is not None else ():
            with suppress(OSError):  # The process has ended meanwhile.
                fields = path.read_bytes().rpartition(b")")[2].split()
                if fields and int(fields[3]) == self._session:
                    total += sum(map(int, fields[11:15]))  # With the children it has waited for.
        return total


class Audit(ABC):
    """Shows that every timed call computes. All of its work is done outside the clock.

    It keeps the lowest and the highest of each value over all results. The harness holds both to
    its oracle, so one wrong value in one call fails the cell.
    """

    def __init__(self, copies: int) -> None:
        self.outputs: list[Any] = [None] * copies
        """What `read` made of each copy's last result."""
        self._calls = 0
        self._extremes: list[NDArray[Any]] = []

    @abstractmethod
    def prepare(self, turn: int) -> None:
        """See to it that the next call on this copy can be right only by computing."""

    @abstractmethod
    def read(self, turn: int, result: Any) -> NDArray[Any]:
        """Decrypt a call's result into the form of an output. It may raise WrongCall."""

    def note(self, turn: int, result: Any) -> None:
        self.outputs[turn] = values = np.array(self.read(turn, result), order="C")
        self._calls += 1
        parts = values.view(values.real.dtype)  # Real and imaginary parts each have their own.
        low, high = self._extremes or (parts, parts)
        if low is not high or not (low is parts or np.array_equal(low, parts)):
            low, high = np.minimum(low, parts), np.maximum(high, parts)
        self._extremes = [low, high]

    def fields(self) -> Json:
        """What it adds to the response."""
        low, high = self._extremes
        extremes = [low] if low is high else [low, high]
        kind = next(values.dtype for values in self.outputs if values is not None)
        return {"checked_calls": self._calls, "extremes": [part.view(kind) for part in extremes]}


class Renewing(Audit):
    """An audit for a library that puts new operands in place whenever `make_step` is called.

    `make_step` returns the timed call on them, and `decrypt` turns its result into an output. Give
    `steps` to the Sampler.
    """

    def __init__(
        self,
        make_step: Callable[[], Callable[[], Any]],
        decrypt: Callable[[Any], NDArray[Any]],
        copies: int,
    ) -> None:
        super().__init__(copies)
        self._make_step, self._decrypt = make_step, decrypt
        self.steps = [make_step() for _ in range(copies)]
        self._used: list[int] = []

    def prepare(self, turn: int) -> None:
        # A copy is renewed as long before its turn as may be, so that it has left the caches.
        while self._used:
            self.steps[self._used.pop(0)] = self._make_step()

    def read(self, turn: int, result: Any) -> NDArray[Any]:
        self._used.append(turn)
        return self._decrypt(result)


class Sampler:
    """Calls the steps in turn, each on its own operands, and keeps their last results."""

    def __init__(
        self, steps: Sequence[Callable[[], Any]], clock: Clock, audit: Audit | None = None
    ) -> None:
        self._steps, self._clock, self._audit = steps, clock, audit
        self._wall_s = math.inf
        """The least that a call has taken by the wall clock, which may not be the given one."""
        self.calls = 0
        self.results: list[Any] = [None] * len(steps)

    def run(self, calls: int) -> list[float]:
        """Time so many calls. With an audit, each is prepared before it and checked after it."""
        if self._audit is None:
            return self.run_unchecked(calls)
        return [self._checked_call(self._audit, is_first=False) for _ in range(calls)]

    def run_unchecked(self, calls: int) -> list[float]:
        """Time so many calls, queued back to back."""
        start = time.perf_counter()
        self._clock.mark()
        for _ in range(calls):
            self.calls += 1
            turn = self.calls % len(self._steps)
            self.results[turn] = None  # Lets the new result reuse its memory.
            self.results[turn] = self._steps[turn]()
            self._clock.mark()
        intervals = self._clock.intervals()
        self._wall_s = min(self._wall_s, (time.perf_counter() - start) / max(calls, 1))
        return intervals

    def collect(self, rule: Json) -> list[float]:
        """Warm up, then sample until the median's interval is tight or a cap is reached."""
        if rule.get("offer", {}).get("parent") == os.getppid():  # Only a parent sees it stop.
            rule = rule | rule["offer"]
        if rule.get("pause"):  # Other programs are still setting up. The harness wakes this one.
            signal.raise_signal(signal.SIGSTOP)
        load = HostLoad(os.getsid(0), set(rule.get("cpus") or os.sched_getaffinity(0)))
        if rule.get("without_waits") and _SCHEDULER.exists():
            self._clock = _WithoutWaits(self._clock, _SCHEDULER.open("rb", buffering=0))
        samples = self._samples(rule)
        _observed["other_cores"] = max(load.other_cores(), _observed.get("other_cores", 0))
        _observed["wall_per_call_s"] = min(self._wall_s, _observed.get("wall_per_call_s", math.inf))
        return samples

    def _checked_call(self, audit: Audit, is_first: bool) -> float:
        turn = (self.calls + 1) % len(self._steps)
        self.results[turn] = None
        if not is_first:  # A copy's first call has operands that no call has seen.
            audit.prepare(turn)
        (seconds,) = self.run_unchecked(1)
        audit.note(turn, self.results[turn])
        return seconds

    def _samples(self, rule: Json) -> list[float]:
        warm_until, audit = time.perf_counter() + rule["warm_up_s"], self._audit
        if audit is None:
            first = self.run_unchecked(len(self._steps))
        else:
            first = [self._checked_call(audit, is_first=True) for _ in self._steps]
        fastest = max(min(first), 1e-9)
        if fastest > _NO_WARM_UP_S:
            return first
        is_checked = audit is not None and not rule.get("sustained")
        run = self.run if is_checked else self.run_unchecked
        calls = 1 if is_checked else min(math.ceil(_ROUND_S / fastest), rule["max_samples"])
        while time.perf_counter() < warm_until:
            run(calls)
        if rule.get("turns"):
            return _in_turns(rule, run, _wall_s(run) if is_checked else fastest)
        deadline = time.perf_counter() + rule["max_s"]
        samples = run(max(calls, len(self._steps), _FEWEST_SAMPLES))
        while len(samples) < rule["max_samples"] and sum(samples) < rule["max_s"]:
            low, high = median_interval(samples)
            tight = high - low <= 2 * rule["half_width"] * statistics.median(samples)
            if (tight and len(samples) >= rule["min_samples"]) or time.perf_counter() > deadline:
                break
            samples += run(min(calls, rule["max_samples"] - len(samples)))
        return samples


def _wall_s(run: Callable[[int], list[float]]) -> float:
    """Find how long one call takes together with its checks."""
    start = time.perf_counter()
    run(1)
    return time.perf_counter() - start


def _in_turns(rule: Json, run: Callable[[int], list[float]], call_s: float) -> list[float]:
    """Pause before each turn, so that another program can be timed over the same period."""
    turns = min(rule["turns"], max(math.ceil(_ALL_TURNS_S / call_s), _FEWEST_SAMPLES))
    calls = min(rule["max_s"] / call_s, rule["max_samples"]) / turns
    samples: list[float] = []
    for _ in range(turns):
        signal.raise_signal(signal.SIGSTOP)
        samples += run(math.ceil(calls))
    return samples


def peak_host_bytes() -> int | None:
    """The most memory that this process has held so far."""
    # getrusage would report the parent's peak if that is higher.
    found = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(found[1]) if found else None


def descending_chain(library: str, request: Json) -> list[int]:
    """Order the primes of Q so that a library which always drops its last passes the cell's level.

    Raises Unsupported, naming the library, if no order does.
    """
    bases, level = request["parameters"]["bases"], request["settings"]["level"]
    rescales = request["workload"] == "rescale"
    below = bases[level - 1] if rescales else []
    order = list(dict.fromkeys([*below, *bases[level], *bases[-1]]))
    if len(order) > len(bases[-1]):
        raise Unsupported(f"{library} only drops primes, and the top lacks some of this level")
    if rescales and set(below) != set(order[: len(bases[level]) - 1]):
        raise Unsupported(f"{library} rescales by exactly one prime")
    return [request["parameters"]["primes"][i] for i in order]


def time_renewing(
    request: Json,
    make_step: Callable[[], Callable[[], Any]],
    decrypt: Callable[[Any], NDArray[Any]],
    sizes: Callable[[Any], tuple[Json, Json]],
    start: float,
) -> Answer:
    """Time a CPU library under a `Renewing` audit. The response still lacks `effective`.

    `sizes` gives a result's costs and counters. The set-up began at `start` on `perf_counter`.
    """
    audit = Renewing(make_step, decrypt, request["copies"])
    sampler, setup_s = Sampler(audit.steps, WallClock(), audit), time.perf_counter() - start
    samples = sampler.collect(request["timing"])
    costs, counters = sizes(sampler.results[0])
    response = {"samples_s": samples, "costs": costs | {"setup_s": setup_s}, "counters": counters}
    return response | audit.fields(), audit.outputs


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
        response.setdefault("costs", {}).setdefault("peak_host_bytes", peak_host_bytes())
        response |= _observed
        np.save(path.with_name("outputs.npy"), np.asarray(outputs))
        if "extremes" in response:
            np.save(path.with_name("extremes.npy"), np.asarray(response.pop("extremes")))
    except Unsupported as error:
        response = {"status": "unsupported", "reason": str(error)}
    except WrongCall as error:
        response = {"status": "wrong_result", "reason": str(error)}
    except MemoryError:
        response = {"status": "out_of_memory", "reason": "an allocation failed"}
    response = {"protocol": PROTOCOL, "status": "ok"} | response
    path.with_name("response.json").write_text(json.dumps(response), encoding="utf-8")
