"""What a gate covers: the file that declares it, and the jobs and checks that this comes to."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from cipherbench import home
from cipherbench.errors import BadInput
from cipherbench.files import Strict, read_yaml, validate
from cipherbench.measure.job import Job, make_job
from cipherbench.measure.job.catalogue import describe
from cipherbench.measure.job.ring import RingJob
from cipherbench.records import Cell
from cipherbench.variants import Value
from cipherbench.workloads.applications.deep import DeepApplication

MAX_ENTRIES = 200
Margin = Annotated[float, Field(ge=0, lt=1)]
Alpha = Annotated[float, Field(gt=0, lt=0.5)]


class Baseline(Strict):
    variant: str
    options: dict[str, Value] = {}
    at_least: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


class Counted(Strict):
    workload: str
    params: str
    options: dict[str, Value] = {}


class Timed(Counted):
    variant: str
    margin: Margin | None = None
    speedup_over: Annotated[list[Baseline], Field(max_length=10)] = []


class Declaration(Strict):
    margin: Margin = 0.05
    alpha: Alpha = 0.05
    cells: Annotated[list[Timed], Field(max_length=MAX_ENTRIES)] = []
    counts: Annotated[list[Counted], Field(max_length=MAX_ENTRIES)] = []

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.cells or self.counts):
            raise ValueError("give at least one entry in cells or counts")
        return self


class GateCheck(Strict):
    """One hypothesis: that a cell's time, or its speedup over another, is within the margin."""

    cell: str
    over: str | None = None
    margin: Margin

    @property
    def cells(self) -> list[str]:
        return [self.cell, self.over] if self.over else [self.cell]

    @property
    def measure(self) -> str:
        if not self.over:
            return "time"
        return f"speedup over {self.over.split(maxsplit=2)[2]}"


class FloorCheck(GateCheck):
    """The hypothesis that the head's own speedup is at least some figure, whatever the base's."""

    at_least: float

    @property
    def measure(self) -> str:
        return f"{super().measure}, at least {self.at_least:g}x"


@dataclass(frozen=True)
class Entrant:
    job: Job
    options: dict[str, Value]
    """The variant's options as declared. Each revision has its own defaults for the rest."""


@dataclass
class GatePlan:
    alpha: float
    entrants: dict[str, Entrant] = field(default_factory=dict)
    checks: list[GateCheck] = field(default_factory=list)
    counted: dict[str, Job] = field(default_factory=dict)


def default_file() -> Path:
    """Give the current folder's, else cipherbench's own.

    Raises BadInput if the user's has been missed, since a pass on our cells would mislead.
    """
    if (own := Path("gate.yaml")).exists():
        return own
    folders = [Path.cwd(), *Path.cwd().parents]
    root = next((i for i, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    near = (path for folder in folders[: root + 1] for path in folder.glob("[Gg]ate.y*ml"))
    if missed := next(near, None):
        hint = "run the gate in its folder, and name it with --file if it is not gate.yaml"
        raise BadInput(f"there is no gate.yaml here, but there is {missed}: {hint}")
    return home.data() / "params/gate/gate.yaml"


def read_declaration(path: Path) -> Declaration:
    return validate(Declaration, read_yaml(path), path)


def _settings(entry: Counted) -> dict[str, Value]:
    names = describe(entry.workload).settings
    return {key: value for key, value in entry.options.items() if key in names}


def _name(entry: Counted, variant: str, options: dict[str, Value]) -> str:
    return str(Cell(workload=entry.workload, params=entry.params, variant=variant, options=options))


def _job(entry: Counted, variant: str, options: dict[str, Value], folder: Path) -> Job:
    workload, params = (
        str(folder / name) if (folder / name).is_file() else name
        for name in (entry.workload, entry.params)
    )
    return make_job(workload, params, variant, options)


def _traceable(job: Job, entry: Counted) -> bool:
    """A deep circuit takes seconds to trace, so it is counted only if `counts` lists it."""
    if not isinstance(job, RingJob):
        return False
    is_listed = not isinstance(entry, Timed)
    return job.workload.traceable or (is_listed and isinstance(job.workload, DeepApplication))


def _add_counted(plan: GatePlan, entry: Counted, folder: Path) -> None:
    settings = {key: value for key, value in _settings(entry).items() if key != "threads"}
    if _traceable(job := _job(entry, "cpu", settings, folder), entry):
        plan.counted[_name(entry, "", settings)] = job


def _add_timed(
    plan: GatePlan, entry: Timed, margin: float, device: str | None, folder: Path
) -> None:
    def enter(variant: str, options: dict[str, Value]) -> str:
        name = _name(entry, variant, options)
        job, settings = _job(entry, variant, options, folder), describe(entry.workload).settings
        own = {k: v for k, v in options.items() if k in job.variant.options and k not in settings}
        plan.entrants[name] = Entrant(job, own)
        return name

    variant = _job(entry, entry.variant, entry.options, folder).variant
    if device not in (None, variant.device):
        return
    name = enter(entry.variant, entry.options)
    if any(check.cell == name for check in plan.checks):
        raise BadInput(f"{name} is declared twice")
    plan.checks.append(GateCheck(cell=name, margin=margin))
    for other in entry.speedup_over:
        asked = variant.asks_of(_job(entry, other.variant, {}, folder).variant)
        over = enter(other.variant, _settings(entry) | asked | other.options)
        if over == name:
            raise BadInput(f"speedup_over = {other.variant}: must differ from the cell itself")
        plan.checks.append(GateCheck(cell=name, over=over, margin=margin))
        if other.at_least:
            plan.checks.append(FloorCheck(cell=name, over=over, margin=0, at_least=other.at_least))


def make_plan(
    declaration: Declaration,
    path: Path | None,
    margin: float | None = None,
    device: str | None = None,
) -> GatePlan:
    """Files are looked for beside `path`. `margin` replaces all others. Raises BadInput."""
    plan, folder = GatePlan(declaration.alpha), path.parent if path else Path()
    entries: dict[str, Counted] = {f"cells.{i}": e for i, e in enumerate(declaration.cells)}
    entries |= {f"counts.{i}": e for i, e in enumerate(declaration.counts)}
    for place, entry in entries.items():
        try:
            if isinstance(entry, Timed):
                chosen = next(
                    m for m in (margin, entry.margin, declaration.margin) if m is not None
                )
                _add_timed(plan, entry, chosen, device, folder)
            elif unknown := sorted(entry.options.keys() - _settings(entry).keys()):
                known = ", ".join(describe(entry.workload).settings)
                raise BadInput(f"{unknown[0]}: counts take {known}")
            elif not _traceable(_job(entry, "cpu", entry.options, folder), entry):
                raise BadInput(f"workload = {entry.workload}: cannot be traced")
            _add_counted(plan, entry, folder)
        except BadInput as error:
            if path is None:
                raise
            rule = str(error).removeprefix("--set").lstrip(": ")
            raise BadInput(f"{path}: {place}: {rule}") from None
    return plan
