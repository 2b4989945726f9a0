"""The cells that LITE's exhibits share, and the values that are read from their records."""

from collections.abc import Callable, Iterable, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from cipherbench.exhibits.base import Results, fair_gain
from cipherbench.records import Cell, Scale
from cipherbench.variants import Value

PAPER, LARGE = SETS = "lite-paper", "lite-large"
MEAN = "mean"


class Reading(NamedTuple):
    """A value and the cells that it needs. The value is None if their records do not give it."""

    value: float | None
    cells: Sequence[Cell]


Readings = dict[str, Reading]
"""A reading for each benchmark, and perhaps one for their mean."""


def sets_at(scale: Scale) -> Sequence[str]:
    return SETS if scale == "paper" else [PAPER]


def is_quick(cell: Cell) -> bool:
    """Tell whether a study of options or counters measures this cell at the quick scale."""
    return cell.workload in ("spmv", "mm", "fw", "color")


def timing(name: str, params: str, variant: str, **options: Value) -> Cell:
    return Cell(workload=name, params=params, variant=variant, options=options)


def counted(cell: Cell) -> Cell:
    """Return the cell that runs the same work under Nsight Compute."""
    return cell.model_copy(update={"kind": "counters"})


def baseline(cell: Cell) -> Cell:
    """Return the cell that runs the same kernels without encryption."""
    form = {key: value for key, value in cell.options.items() if key == "kernels"}
    return timing(cell.workload, cell.params, "plain", **form)


def with_baselines(cells: Iterable[Cell]) -> list[Cell]:
    return list(dict.fromkeys(each for cell in cells for each in (baseline(cell), cell)))


def combine(formula: Callable[..., float | None], *readings: Reading) -> Reading:
    """Apply a formula to the readings' values. The result has no value if any of them lacks one."""
    values = [reading.value for reading in readings]
    cells = list(dict.fromkeys(cell for reading in readings for cell in reading.cells))
    return Reading(None if None in values else formula(*values), cells)


def counter(results: Results, cell: Cell, name: str) -> Reading:
    record = results.ok(cell)
    return Reading(record.counters.get(name) if record else None, [cell])


def overhead(results: Results, cell: Cell) -> Reading:
    """Read the time that a cell adds, in percent of the unencrypted kernel's time."""
    speed = fair_gain(results, baseline(cell), cell)
    return Reading(100 * (1 / speed - 1) if speed else None, [baseline(cell), cell])


def _mean_overhead(*overheads: float) -> float:
    return 100 * (geometric_mean(1 + value / 100 for value in overheads) - 1)


def with_mean(overheads: Readings) -> Readings:
    """Add the overhead of the benchmarks' geometric mean slowdown, which needs all of them."""
    return overheads | {MEAN: combine(_mean_overhead, *overheads.values())}


def overheads(results: Results, cells: Iterable[Cell]) -> Readings:
    """Read the overhead of one cell of each benchmark, and their mean."""
    return with_mean({cell.workload: overhead(results, cell) for cell in cells})
