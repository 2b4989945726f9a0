"""The cells that LITE's exhibits share, and the overheads between them."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from cipherbench.claims.verdicts import Finding, Origin
from cipherbench.exhibits.base import Results, gain, measured
from cipherbench.records import Cell, Scale
from cipherbench.variants import Value

PAPER, LARGE = SETS = "lite-paper", "lite-large"
MEAN = "mean"
Values = list[float | None]


def sets_at(scale: Scale) -> Sequence[str]:
    return SETS if scale == "paper" else [PAPER]


def is_quick(cell: Cell) -> bool:
    """Whether a study of options or counters takes it at the quick scale."""
    return cell.workload in ("spmv", "mm", "fw", "color")


def timing(name: str, params: str, variant: str, **options: Value) -> Cell:
    return Cell(workload=name, params=params, variant=variant, options=options)


def counted(cell: Cell) -> Cell:
    """The same under Nsight Compute."""
    return cell.model_copy(update={"kind": "counters"})


def baseline(cell: Cell) -> Cell:
    return timing(cell.workload, cell.params, "plain")


def with_baselines(cells: Iterable[Cell]) -> list[Cell]:
    return list(dict.fromkeys(each for cell in cells for each in (baseline(cell), cell)))


def counter(results: Results, cell: Cell, name: str) -> float | None:
    record = results.ok(cell)
    return record.counters.get(name) if record else None


def overhead(results: Results, cell: Cell) -> float | None:
    """In percent of the unencrypted kernel's time, if both are measured and may be compared."""
    speed = gain(results, baseline(cell), cell)
    return 100 * (1 / speed - 1) if speed else None


def mean(overheads: Values) -> float | None:
    """That of the geometric mean of the slowdowns. Only of all the benchmarks."""
    known = [1 + value / 100 for value in overheads if value is not None]
    return 100 * (geometric_mean(known) - 1) if len(known) == len(overheads) else None


def and_mean(overheads: Values) -> Values:
    return [*overheads, mean(overheads)]


def finding(
    results: Results,
    value: float | None,
    cells: Sequence[Cell],
    explanation: str,
    origin: Origin = "measured",
) -> Finding | str:
    records = measured(results, cells)
    if value is None:
        return f"needs {len(cells)} comparable cells, of which {len(records)} are measured"
    return Finding(value, origin, tuple(records), explanation)
