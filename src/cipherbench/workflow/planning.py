"""Decides which cells a platform must measure, and why."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from cipherbench import home
from cipherbench.errors import CannotMeasure
from cipherbench.exhibits.base import Exhibit
from cipherbench.host import machine, plugins
from cipherbench.measure import obstacles
from cipherbench.measure.containers import images
from cipherbench.measure.job import Job, jobs_for
from cipherbench.measure.staleness import why_stale
from cipherbench.records import Cell, Record, Scale, Status
from cipherbench.store import REFERENCE, Store
from cipherbench.variants import Variant, find_variant
from cipherbench.workflow.outcomes import EXCUSED

UNKNOWN_CELL_S = 5.0


@dataclass(frozen=True)
class Policy:
    """What a run asks of a cell's record."""

    scale: Scale = "quick"
    containers: bool = False
    """Cells run in their variants' images, and a record that was taken natively will not do."""
    refresh_before: datetime | None = None
    """A record from before this time is measured again, even if it is current."""
    data: Path | None = None

    def why_due(self, job: Job, record: Record | None) -> str:
        """Say why a cell must be measured. The text is empty if its record will do."""
        if record is None:
            return "it has no record"
        if not record.ok:
            return f"its last attempt ended as {record.status}"
        is_old = self.refresh_before and record.provenance.time < self.refresh_before
        reasons = {
            "its record is of the quick scale": (record.scale, self.scale) == ("quick", "paper"),
            "its time was disturbed": record.disturbance,
            "its record was not taken in an image": self.containers and not record.provenance.image,
            "a refresh is asked for": is_old,
        }
        return why_stale(job, record) or next((text for text in reasons if reasons[text]), "")

    def scale_for(self, job: Job, record: Record | None) -> Scale:
        """A quick record would not replace a current one of the paper's scale."""
        is_kept = record and record.ok and record.scale == "paper" and not why_stale(job, record)
        return "paper" if is_kept else self.scale


class Due(NamedTuple):
    job: Job
    reason: str
    scale: Scale
    expected_s: float


@dataclass
class Plan:
    policy: Policy
    due: dict[Cell, Due] = field(default_factory=dict)
    done: list[Cell] = field(default_factory=list)
    blocked: list[Cell] = field(default_factory=list)
    """This machine cannot run them, and each has a record that another attempt would not change."""
    need_gpu: list[Cell] = field(default_factory=list)


def cells_of(exhibits: Iterable[Exhibit], scale: Scale, on_cluster: bool = False) -> list[Cell]:
    """A cluster's job gets one card, however many the host that submits it has."""
    cards = 1 if on_cluster else len(machine.gpus())
    each = ([*e.cells(scale), *e.cells_across(scale, cards)] for e in exhibits)
    return list(dict.fromkeys(cell for cells in each for cell in cells))


def _foresight(containers: bool) -> Callable[[Job, Record | None], Status | None]:
    """Make a function that gives the status with which a job would end here before it starts."""
    errors: dict[str, CannotMeasure | None] = {}

    def check_variant(job: Job) -> None:
        if (name := job.variant.name) not in errors:
            try:
                (images.check if containers else Variant.command)(job.variant)
                errors[name] = None
            except CannotMeasure as error:
                errors[name] = error
        if failure := errors[name]:
            raise failure.with_traceback(None)

    def foresee(job: Job, record: Record | None) -> Status | None:
        lacked_memory = record is not None and record.status == "out_of_memory"
        return obstacles.foresee(job, containers, check_variant, with_memory=lacked_memory)

    return foresee


@plugins.snapshot()
def make_plan(
    store: Store, cells: Sequence[Cell], policy: Policy, remote_gpu: bool | None = None
) -> Plan:
    """If another host will measure, `remote_gpu` says whether it has a GPU."""
    plan = Plan(policy)
    if not (machine.gpu() or machine.gpu_fault() if remote_gpu is None else remote_gpu):
        plan.need_gpu = [cell for cell in cells if find_variant(cell.variant).device == "gpu"]
        cells = [cell for cell in cells if find_variant(cell.variant).device != "gpu"]
    # A job's cell is the one that its record will have: without the options that are defaults.
    jobs = {job.cell: job for job in jobs_for(cells, policy.data)}
    records, reference = store.latest(jobs), Store(home.data(), REFERENCE)
    foresee = _foresight(policy.containers)
    for cell, job in jobs.items():
        record = records.get(cell)
        if not (reason := policy.why_due(job, record)):
            plan.done.append(cell)
            continue
        ending = foresee(job, record) if remote_gpu is None else None
        if record and ending in EXCUSED and record.status in ("ok", ending):
            plan.blocked.append(cell)
            continue
        timed = record if record and record.ok else reference.latest([cell]).get(cell)
        expected_s = 0 if ending else timed.wall_s if timed else UNKNOWN_CELL_S
        plan.due[cell] = Due(job, reason, policy.scale_for(job, record), expected_s)
    return plan
