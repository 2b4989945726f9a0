"""Measures the cells of one batch, each in its own process, until a deadline."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from cipherbench.host import machine
from cipherbench.measure import disturbance
from cipherbench.measure.cleanup import ending_on_signals
from cipherbench.measure.containers import images
from cipherbench.measure.job import Job
from cipherbench.measure.lock import exclusive
from cipherbench.measure.runner import TIMEOUT_S, Measurement, retried
from cipherbench.records import Record
from cipherbench.store import Store
from cipherbench.workflow.planning import Plan


def _gathered(jobs: Sequence[Job]) -> list[Job]:
    """Keep their order, but gather the jobs that share a problem, or else a set-up."""
    found = defaultdict(list)
    for job in jobs:
        has_own_problem = job.problem_key == job.cell
        found[(has_own_problem and job.companions) or job.problem_key].append(job)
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
        # Another process may just have measured some.
        wanted = [job for job in jobs if plan.policy.why_due(job, earlier[job.cell])]
        may_spin, profiles = disturbance.is_quiet(), store.profiles_folder
        start, limit, together = time.monotonic(), allowed(), len(wanted) > 1
        timing = {"pause": True} if together else {}
        running = {
            job.cell: held.enter_context(
                Measurement(
                    job, plan.due[job.cell].scale, timing, may_spin=may_spin, profiles=profiles
                )
            )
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


def measure_batch(
    store: Store,
    plan: Plan,
    budget_s: float = math.inf,
    timeout_s: float = TIMEOUT_S,
    notes: Path | None = None,
) -> Iterator[Record]:
    """Measure and store the due cells in order. Those past the budget are left as they are.

    The batches of one run share the folder `notes`, and so what is known of their images.
    """
    due = [each.job for each in plan.due.values()]
    jobs = _gathered(images.contain(due, notes) if plan.policy.containers else due)
    starting = [job for job in jobs if plan.due[job.cell].expected_s]
    deadline = time.monotonic() + budget_s

    def left_s() -> float:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds

    with suppress(TimeoutError):
        for group in _groups(jobs):
            group[0].prepare_problems(starting, -1 if math.isinf(budget_s) else left_s())
            yield from measure_group(store, plan, group, timeout_s, left_s())
