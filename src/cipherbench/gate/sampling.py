"""Runs a cell on both revisions as adjacent pairs, in a fresh process for each sample."""

import os
import random
from collections import deque
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import PositiveFloat

from cipherbench.gate.declaration import Entrant, FloorCheck, GateCheck, GatePlan
from cipherbench.gate.findings import GateVerdict
from cipherbench.gate.revisions import Revision
from cipherbench.host import machine
from cipherbench.measure import disturbance
from cipherbench.measure.job import Job
from cipherbench.measure.lock import exclusive
from cipherbench.measure.obstacles import check_memory
from cipherbench.measure.protocol import Failure
from cipherbench.measure.request import RevisionProgram
from cipherbench.measure.runner import Measurement
from cipherbench.records import WRONG, Record, Status, ratios
from cipherbench_kit import Json

TIMING = {
    "warm_up_s": 0.05,
    "min_samples": 10,
    "max_samples": 200,
    "max_s": 0.2,
    "half_width": 0.01,
}
"""Short, since times differ more between processes than within one."""
TURNS = 20
"""Of each side of a CPU cell. A shared processor changes speed between two whole samples."""
BUSY_QUANTILE = 0.1


class Pair(NamedTuple):
    base_s: PositiveFloat
    head_s: PositiveFloat
    base_first: bool


class Dropped(Exception):
    """A cell gives no more pairs, and its checks get this verdict."""

    def __init__(self, verdict: GateVerdict, reason: str) -> None:
        super().__init__(reason)
        self.verdict = verdict


class Side(NamedTuple):
    name: str
    revision: Revision
    program: Json
    """The probe's answer."""

    def runs(self, threads: int) -> RevisionProgram:
        command = partial(self.revision.wrap, self.program["command"])
        fields, sources = self.program["request"] | {"threads": threads}, self.program["sources"]
        return RevisionProgram(command, fields, self.revision.commit, sources)


def _dropped(status: Status, reason: str, side: str = "") -> Dropped:
    verdict = GateVerdict.WRONG if status in WRONG else GateVerdict.FAILED
    return Dropped(verdict, ": ".join(filter(None, [side, status, reason])))


class Series:
    """One cell's pairs. Its inputs, oracle and tolerance are the head's, and are made once."""

    def __init__(self, job: Job, base: Side, head: Side) -> None:
        """Raises Dropped."""
        if "obstacle" in head.program:
            is_lacking = "obstacle" in base.program and not head.program["is_broken"]
            verdict = GateVerdict.LEFT_OUT if is_lacking else GateVerdict.FAILED
            raise Dropped(verdict, head.program["obstacle"])
        self.lacks_base: Dropped | None = None
        """Why only the head is timed. Each pair then has its time twice."""
        if "obstacle" in base.program:
            verdict = GateVerdict.FAILED if base.program["is_broken"] else GateVerdict.MISSING
            self.lacks_base = Dropped(verdict, f"base: {base.program['obstacle']}")
        self.job, self.base, self.head = job, base, head
        try:
            check_memory(job)
            self._problem = job.problem()
        except Failure as failure:
            raise _dropped(failure.status, str(failure)) from None
        self._together = 2 * job.needed_bytes <= job.free_bytes()
        """Both sides set up before either is timed, so that their samples are close in time."""
        self.pairs: list[Pair] = []
        self.records: dict[str, list[Record]] = {base.name: [], head.name: []}
        """They are never stored."""

    def add_pair(self, base_first: bool, timeout_s: float, is_busy: bool) -> None:
        """Raises Dropped."""
        both = [self.base, self.head] if base_first else [self.head, self.base]
        sides = [self.head] if self.lacks_base else both
        for group in [sides] if self._together else [[side] for side in sides]:
            for side, record in zip(group, self._measured(group, timeout_s, is_busy), strict=True):
                if record.ok:
                    self.records[side.name].append(record)
                elif side is self.base and record.status == "unsupported":
                    self.lacks_base = Dropped(
                        GateVerdict.MISSING, f"base: unsupported: {record.reason}"
                    )
                elif side is self.base and side.revision.has_other_workload(self.job):
                    reason = "base: its version of the workload does not give the head's answer"
                    self.lacks_base = Dropped(GateVerdict.MISSING, reason)
                else:
                    raise _dropped(record.status, record.reason, side.name)
        new = self.records[self.head.name][-1]
        old = new if self.lacks_base else self.records[self.base.name][-1]
        if (ratio := ratios.speedup(old, new)).value is None:
            raise Dropped(GateVerdict.FAILED, f"the head against the base: {ratio.note}")
        if ratios.unequal_security(new, old):
            bits = f"{new.security_bits} bits of security, and the base {old.security_bits}"
            raise Dropped(GateVerdict.FAILED, f"the head has {bits}")
        self.pairs.append(Pair(_time_s(old, is_busy), _time_s(new, is_busy), base_first))

    def check_head(self, timeout_s: float) -> None:
        """Run the head once, for its answer alone. Raises Dropped."""
        (record,) = self._measured([self.head], timeout_s, is_busy=False)
        if not record.ok:
            raise _dropped(record.status, record.reason, self.head.name)

    def _measured(self, sides: list[Side], timeout_s: float, is_busy: bool) -> list[Record]:
        job, on_cpu = self.job, self.job.variant.device == "cpu"
        # Threads that wait for each other on a busy host time the scheduler, and not the code.
        is_alone = on_cpu and is_busy and "threads" not in job.cell.options
        threads, turns = 1 if is_alone else job.threads, TURNS if on_cpu else 0
        pausing = {"pause": True, "turns": turns} if self._together else {}
        all_pause = all(side.program["pauses"] for side in sides)
        # A program that does not say that it pauses may do so all the same, through the kit. One
        # that does not has ended before the other starts.
        timing = TIMING | (pausing if all_pause else {"offer": {"parent": os.getpid(), **pausing}})
        timing["without_waits"] = on_cpu and is_busy and threads == 1
        with ExitStack() as held:
            running = []
            for side in sides:
                measurement = Measurement(job, "quick", timing, side.runs(threads), self._problem)
                running.append(held.enter_context(measurement))
                if not all_pause:
                    measurement.await_pause(timeout_s)
            for measurement in running:
                measurement.await_pause(timeout_s)
            # Each CPU has neighbours of its own, so sides with one thread take the same one.
            waiting = deque(running)
            cpu = max(machine.CPUS) if on_cpu and threads == 1 else None
            while waiting:
                if (measurement := waiting.popleft()).take_turn(timeout_s, cpu):
                    waiting.append(measurement)
            return [measurement.finish(timeout_s).record for measurement in running]


def _time_s(record: Record, is_busy: bool) -> float:
    """Other work only ever adds time, so on a busy host the fastest calls say the most."""
    return float(np.quantile(record.samples_s, BUSY_QUANTILE if is_busy else 0.5))


def _questions(entrants: dict[str, Entrant], revision: Revision) -> Json:
    questions = {}
    for name, entrant in entrants.items():
        variant = entrant.job.variant
        folder = "" if variant.built_in else revision.own_folder(variant) or variant.folder
        own = {"variant": variant.name, "folder": str(folder), "options": entrant.options}
        questions[name] = revision.question(entrant.job) | own
    return questions


def _interpreters(entrants: dict[str, Entrant], programs: Json) -> dict[str, str]:
    """The base's scripts run in the Python that the head found for them."""
    return {
        f"CIPHERBENCH_{variant.name.upper()}_PYTHON": programs[name]["command"][0]
        for name, entrant in entrants.items()
        if (variant := entrant.job.variant).program
        and variant.program.script
        and "=" not in variant.name  # No variable can be so named.
        and "command" in programs[name]
    }


def _cells_of(checks: list[GateCheck]) -> list[str]:
    return list(dict.fromkeys(name for check in checks for name in check.cells))


class Pairing:
    """The cells of a plan that are still being sampled, and why each of the others is not."""

    def __init__(self, plan: GatePlan, base: Revision, head: Revision, seed: int | None) -> None:
        self.series: dict[str, Series] = {}
        self.dropped: dict[str, Dropped] = {}
        self.busy_rounds = 0
        """How many rounds began while other work kept the host busy."""
        self._plan, self._base, self._coin = plan, base, random.Random(seed)
        ours = head.ask(_questions(plan.entrants, head))
        theirs = base.ask(_questions(plan.entrants, base), _interpreters(plan.entrants, ours))
        for name, entrant in plan.entrants.items():
            sides = Side("base", base, theirs[name]), Side("head", head, ours[name])
            try:
                self.series[name] = Series(entrant.job, *sides)
            except Dropped as reason:
                self.dropped[name] = reason

    def obstacle(self, check: GateCheck) -> Dropped | None:
        """Why this check cannot be made."""
        subject, needs_base = check.cell, not isinstance(check, FloorCheck)
        reasons = [
            self.dropped.get(name) or (self.series[name].lacks_base if needs_base else None)
            for name in check.cells
        ]
        if found := [reason for reason in reasons if reason]:
            return min(found, key=lambda reason: list(GateVerdict).index(reason.verdict))
        job = self._plan.entrants[subject].job
        if needs_base and not self._base.covers(job):
            reason = f"the base has no version of its own of {job.variant.name}"
            return Dropped(GateVerdict.MISSING, reason)
        return None

    @property
    def wanted(self) -> list[str]:
        """The cells that some check can still use."""
        checks = [check for check in self._plan.checks if not self.obstacle(check)]
        return _cells_of(checks)

    @property
    def base_declines(self) -> bool:
        """Tell whether the base has some cell's variant, and yet does not run that cell."""
        lacking = (series for series in self.series.values() if series.lacks_base)
        return any(not series.base.program.get("is_absent") for series in lacking)

    @property
    def device(self) -> str:
        """Whose lock to hold while sampling."""
        devices = {self.series[name].job.variant.device for name in self.wanted}
        return "cpu" if "cpu" in devices else "gpu"

    def add_round(self, timeout_s: float) -> None:
        """One pair of each cell. A cell that fails costs only its own checks."""
        is_busy = not (disturbance.is_ignored() or disturbance.is_quiet())
        self.busy_rounds += is_busy
        for name in self.wanted:
            try:
                self.series[name].add_pair(self._coin.random() < 0.5, timeout_s, is_busy)
            except Dropped as reason:
                self.dropped[name] = reason

    def check_unpaired(self, timeout_s: float) -> None:
        """Check the head's answer in each cell that has had no round since the base lacks it."""
        checks = [c for c in self._plan.checks if self.dropped.keys().isdisjoint(c.cells)]
        for name in _cells_of(checks):
            if not (series := self.series[name]).pairs:
                try:
                    with exclusive(series.job.variant.device):
                        series.check_head(timeout_s)
                except Dropped as reason:
                    self.dropped[name] = reason
