"""Plans the cells that a platform lacks, and measures them within a budget."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cipherbench import home
from cipherbench.exhibits.base import Exhibit
from cipherbench.host import machine
from cipherbench.measure import disturbance
from cipherbench.measure.cleanup import ending_on_signals
from cipherbench.measure.containers import images
from cipherbench.measure.job import Job, jobs_for, problems
from cipherbench.measure.job.lite import LiteJob
from cipherbench.measure.lock import exclusive
from cipherbench.measure.runner import TIMEOUT_S, Measurement, retried
from cipherbench.records import WRONG, Cell, Record, Scale
from cipherbench.store import REFERENCE, Store
from cipherbench.tables import microseconds
from cipherbench.variants import Variant, find_variant

_UNKNOWN_CELL_S = 5.0


@dataclass
class Plan:
    scale: Scale
    refresh: bool
    jobs: list[Job] = field(default_factory=list)
    done: list[Cell] = field(default_factory=list)
    stale: list[Cell] = field(default_factory=list)
    """Done, but with sources that have changed since."""
    need_gpu: list[Cell] = field(default_factory=list)
    expected_s: dict[Cell, float] = field(default_factory=dict)
    outdated: Callable[[Record], bool] = lambda record: False
    """Whether a good record must be measured again all the same."""
    containers: bool = False
    """Cells run in their variants' images, and a record that was taken natively will not do."""
    _digests: dict[tuple[str, str], str] = field(default_factory=dict, init=False, repr=False)

    def wants(self, job: Job, record: Record | None) -> bool:
        if record is None or not record.ok or (record.scale, self.scale) == ("quick", "paper"):
            return True
        if record.disturbance or record.set_digest not in ("", job.digest.partition("+")[0]):
            return True
        if self.containers and not record.provenance.image:
            return True
        return self.outdated(record) or (self.refresh and self.is_stale(job, record))

    def is_stale(self, job: Job, record: Record) -> bool:
        origin, key = record.provenance, (job.cell.variant, job.workload_source)
        if key not in self._digests:  # Those of a user's own files are read from the disk.
            self._digests[key] = job.sources()
        return (origin.sources, origin.parameters) != (self._digests[key], job.digest)


def cells_of(exhibits: Iterable[Exhibit], scale: Scale) -> list[Cell]:
    cards = len(machine.gpus())
    each = ([*e.cells(scale), *e.cells_across(scale, cards)] for e in exhibits)
    return list(dict.fromkeys(cell for cells in each for cell in cells))


def make_plan(
    store: Store,
    cells: Sequence[Cell],
    scale: Scale,
    refresh: bool = False,
    *,
    has_gpu: bool | None = None,
    outdated: Callable[[Record], bool] = Plan.outdated,
    containers: bool = False,
    data: Path | None = None,
) -> Plan:
    """`has_gpu` speaks for the host that will measure, if that is not this one."""
    plan = Plan(scale, refresh, outdated=outdated, containers=containers)
    if not (machine.gpu() if has_gpu is None else has_gpu):
        plan.need_gpu = [cell for cell in cells if find_variant(cell.variant).device == "gpu"]
        cells = [cell for cell in cells if find_variant(cell.variant).device != "gpu"]
    # A job's cell is the one that its record will have: without the options that are defaults.
    jobs = {job.cell: job for job in jobs_for(cells, data)}
    records, reference = store.latest(jobs), Store(home.data(), REFERENCE).latest(jobs)
    obstacle = images.obstacle if containers else Variant.obstacle
    blocked = cache(lambda variant: bool(obstacle(find_variant(variant))))
    for cell, job in jobs.items():
        record = records.get(cell)
        if record and not plan.wants(job, record):
            (plan.stale if plan.is_stale(job, record) else plan.done).append(cell)
            continue
        plan.jobs.append(job)
        timed = next((r for r in (record, reference.get(cell)) if r and r.ok), None)
        plan.expected_s[cell] = timed.wall_s if timed else _UNKNOWN_CELL_S
        if blocked(cell.variant):
            plan.expected_s[cell] = 0
    return plan


def summary(record: Record) -> str:
    if not record.ok:
        return f"{record.status}: {record.reason}"
    time_taken = f"{microseconds(record.median_s)} us" if record.median_s else "ok"
    if modelled := record.counters.get("modelled_s"):
        time_taken = f"{microseconds(modelled)} us, modelled"
    return ", ".join([time_taken, *record.cautions])


def _by_problem(jobs: Sequence[Job]) -> list[Job]:
    """In their order, but with all of one problem of LITE together, so that it is solved once."""
    found = defaultdict(list)
    for job in jobs:
        found[(job.benchmark, job.entries) if isinstance(job, LiteJob) else job.cell].append(job)
    return [
        j for same in found.values() for j in sorted(same, key=lambda j: j.cell.kind != "timing")
    ]


def _groups(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    """Neighbours that may set up together, as many as the host fits."""
    group: list[Job] = []
    for job in jobs:
        joins = group and job.companions is not None and job.companions == group[0].companions
        needed = sum(member.needed_bytes for member in (*group, job))
        if group and not (joins and len(group) < machine.threads() and needed < job.free_bytes()):
            yield group
            group = []
        group.append(job)
    if group:
        yield group


def measure_group(
    store: Store, plan: Plan, jobs: Sequence[Job], timeout_s: float, left_s: float
) -> Iterator[Record]:
    """Set up the cells at once, then time and store each while the others are paused.

    Raises TimeoutError when `left_s` seconds have passed.
    """
    deadline = time.monotonic() + left_s

    def allowed() -> float:
        return min(timeout_s, deadline - time.monotonic())

    with ending_on_signals(), ExitStack() as held:
        wait_s, cards = -1 if math.isinf(left_s) else left_s, {c for j in jobs for c in j.cards}
        held.enter_context(exclusive(jobs[0].variant.device, wait_s, cards))
        stored = store.latest(job.cell for job in jobs)
        earlier = {job.cell: stored.get(job.cell) for job in jobs}
        # Another sweep may just have measured some.
        wanted = [job for job in jobs if plan.wants(job, earlier[job.cell])]
        may_spin = disturbance.is_quiet()
        start, limit, together = time.monotonic(), allowed(), len(wanted) > 1
        timing = {"pause": True} if together else {}
        running = {
            job.cell: held.enter_context(Measurement(job, plan.scale, timing, may_spin=may_spin))
            for job in wanted
        }
        for measurement in running.values() if together else ():
            measurement.await_pause(limit)
        share_s = (time.monotonic() - start) / max(len(wanted), 1)
        for cell, old in earlier.items():
            if old and cell not in running:
                yield old
                continue
            limit = allowed()
            outcome = running[cell].finish(limit, share_s)
            if outcome.record.status == "timeout" and limit < timeout_s:
                raise TimeoutError
            yield store.keep(retried(running[cell].job, outcome, allowed).record)


def run_plan(
    store: Store,
    plan: Plan,
    say: Callable[[str], None],
    budget_s: float = math.inf,
    timeout_s: float = TIMEOUT_S,
) -> list[Record]:
    """Measure the jobs in order, until they are done or the budget is spent.

    Images are built first, outside the budget.
    """
    jobs = _by_problem(images.contain(plan.jobs) if plan.containers else plan.jobs)
    start = time.monotonic()
    unsolved = [
        (job.benchmark, job.entries)
        for job in jobs
        if isinstance(job, LiteJob) and job.is_supported and plan.expected_s[job.cell]
    ]

    def left_s() -> float:
        if (seconds := budget_s - (time.monotonic() - start)) <= 0:
            raise TimeoutError
        return seconds

    def measured() -> Iterator[Record]:
        for group in _groups(jobs):
            if isinstance(job := group[0], LiteJob):
                wait_s = -1 if math.isinf(budget_s) else left_s()
                problems.solve_ahead((job.benchmark, job.entries), unsolved, wait_s)
            yield from measure_group(store, plan, group, timeout_s, left_s())

    records: list[Record] = []
    expected, expected_so_far, reasons = sum(plan.expected_s.values()), 0.0, set()
    try:
        for record in measured():
            records.append(record)
            expected_so_far += plan.expected_s[record.cell]
            spent = time.monotonic() - start
            pace = (spent + _UNKNOWN_CELL_S) / (expected_so_far + _UNKNOWN_CELL_S)
            left = duration(pace * (expected - expected_so_far))
            text = f"{record.status}, as above" if record.reason in reasons else summary(record)
            reasons |= {record.reason} - {""}
            say(f"[{len(records)}/{len(plan.jobs)}, {left} left] {record.cell}: {text}")
    except TimeoutError:
        rest = len(plan.jobs) - len(records)
        say(f"The budget is spent with {rest} cells to go; run again to resume.")
    return records


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    return f"{minutes}m{rest:02}s"


def exit_code(records: Iterable[Record], may_skip: bool) -> int:
    """3 for any wrong answer, else 4 for a lost cell. `may_skip` excuses what a machine lacks."""
    statuses = {record.status for record in records} - {"ok"}
    if statuses & WRONG:
        return 3
    excused = {"skipped", "unsupported", "out_of_memory", "no_kernel_data"} if may_skip else set()
    return 4 if statuses - excused else 0


def lost(records: Iterable[Record]) -> list[str]:
    """A line for each cell that makes a sweep fail."""
    return [f"Lost {r.cell}: {summary(r)}" for r in records if exit_code([r], may_skip=True)]
