"""The cells that LITE's exhibits share, and the values that are read from their records."""

from collections.abc import Callable, Iterable, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from cipherbench.exhibits.base import Results, fair_gain
from cipherbench.records import Cell, Scale
from cipherbench.variants import Value

PAPER, LARGE = SETS = "lite-paper", "lite-large"
MEAN = "mean"
SEARCHES = 16
"""Of those that `bc` makes, one from each vertex. All of them would take `lite` seconds a run."""

Rung = dict[str, Value]
"""The options of `lite` for one step of the thesis's experiment."""
OPTIMISED: Rung = {}
CIPHER_ALONE: Rung = {"shuffle": "none"}
NAIVE: Rung = {"shuffle": "naive"}
MASKED: Rung = {"shuffle": "masked"}
DIRECT: Rung = {"shuffle": "direct"}
FULL_PADDING: Rung = {"padding": "full"}
INPUTS_ONLY: Rung = {"protect": "inputs", "padding": "full"}
"""The thesis pads whatever it encrypts in this experiment."""
OUTPUTS_ONLY: Rung = {"protect": "outputs"}
NO_CIPHER: Rung = {"cipher": False}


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


def ordinary(name: str, variant: str, params: str = PAPER, **options: Value) -> Cell:
    """Return a cell of the thesis's experiment, on kernels in the style of its suites."""
    own: dict[str, Value] = {"kernels": "ordinary"}
    if variant == "lite":
        own["unit_bytes"] = 4096
    if (name, params) == ("bc", PAPER):
        own["sources"] = SEARCHES
    return timing(name, params, variant, **own, **options)


def _keeping(cell: Cell, variant: str, *keys: str) -> Cell:
    kept = {key: value for key, value in cell.options.items() if key in keys}
    return timing(cell.workload, cell.params, variant, **kept)


def on_tuned(cell: Cell) -> Cell:
    """Return the cell in which our own design solves the same problem."""
    return _keeping(cell, "tuned", "sources")


def whole_run(cell: Cell) -> Cell:
    """Return a cell of `plain` with all the work that its set asks for."""
    return _keeping(cell, "plain", "kernels")


def counted(cell: Cell) -> Cell:
    """Return the cell that runs the same work under Nsight Compute."""
    return cell.model_copy(update={"kind": "counters"})


def baseline(cell: Cell) -> Cell:
    """Return the cell that runs the same kernels without encryption."""
    return _keeping(cell, "plain", "kernels", "sources")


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


def microseconds(results: Results, cell: Cell) -> Reading:
    record = results.ok(cell)
    return Reading(1e6 * record.median_s if record and record.median_s else None, [cell])


def utilisation(results: Results, cell: Cell, name: str) -> Reading:
    """Read a unit's throughput, in percent of its peak, over the time that the cell's run takes.

    Nsight Compute gives it over its replay of the run, which is longer because it idles.
    """
    return combine(
        lambda percent, replay_s, us: min(percent * 1e6 * replay_s / us, 100),
        counter(results, counted(cell), name),
        counter(results, counted(cell), "counted_s"),
        microseconds(results, cell),
    )


def overhead(results: Results, cell: Cell) -> Reading:
    """Read the time that a cell adds, in percent of the unencrypted kernel's time."""
    speed = fair_gain(results, baseline(cell), cell)
    return Reading(100 * (1 / speed - 1) if speed else None, [baseline(cell), cell])


def rung(results: Results, names: Iterable[str], options: Rung, params: str = PAPER) -> Readings:
    """Read the overhead of one rung of the ladder on these benchmarks, and their mean."""
    cells = rung_cells(names, [options], params)
    return with_mean({cell.workload: overhead(results, cell) for cell in cells})


def rung_cells(names: Iterable[str], rungs: Sequence[Rung], params: str = PAPER) -> list[Cell]:
    return [ordinary(name, "lite", params, **options) for name in names for options in rungs]


def _mean_overhead(*overheads: float) -> float:
    return 100 * (geometric_mean(1 + value / 100 for value in overheads) - 1)


def with_mean(overheads: Readings) -> Readings:
    """Add the overhead of the benchmarks' geometric mean slowdown, which needs all of them."""
    return overheads | {MEAN: combine(_mean_overhead, *overheads.values())}
