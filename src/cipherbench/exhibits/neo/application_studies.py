"""How the applications' times change with each of Neo's steps, and with the size of the batch."""

import statistics
from collections.abc import Mapping, Sequence

from cipherbench.claims.catalogue import published
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, gain, measured
from cipherbench.exhibits.neo.cells import (
    AS_PUBLISHED_DIFFERS,
    BATCH,
    BY_WORKLOAD,
    CUMULATIVE,
    KERNELS_ARE,
    KLSS_IS,
    LARGEST_BATCH,
    ORDER_OF_STEPS,
    PRINTED_IS,
    SET_C_FOR_B,
    application,
    as_published,
)
from cipherbench.exhibits.overview.deep.cells import THREE, TITLES
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, shown

_SIZES = (8, 16, 32, 64, BATCH)
_BASELINE, _ALL_STEPS = "the printed baseline", list(CUMULATIVE)[-1]
_Series = Mapping[str, Sequence[float | None]]


def _relative_bars(
    table: Table, series: _Series, unit: str, records: list[Record], printed: _Series | None = None
) -> Drawing:
    if not any(map(any, series.values())):
        return Drawing(table)
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 3.6, 1, 1)
    groups = [TITLES[workload] for workload in THREE]
    style.grouped_bars(axes, groups, series, {_ALL_STEPS: "neo"}, printed)
    axes.axhline(1, color="black", lw=0.6)
    axes.set_ylabel(f"Time relative to {unit}")
    axes.grid(axis="y")
    style.legend_above(figure, axes, columns=3)
    missing = style.missing_bars(series)
    note = f"Lower is faster.{missing} The bars are ratios of median times on neo-C-boot, from:"
    style.origin_line(figure, note, records)
    return Drawing(table, figure)


def _steps(workload: str) -> dict[str, Cell]:
    each = CUMULATIVE | {"neo without KLSS": {"klss": False}}
    steps = {
        title: as_published(workload, "C", "neo", **options) for title, options in each.items()
    }
    return {_BASELINE: as_published(workload, "C", "tensorfhe")} | steps


def _step_cells(scale: Scale) -> list[Cell]:
    return [c for w in (THREE if scale == "paper" else THREE[:1]) for c in _steps(w).values()]


def _draw_steps(results: Results) -> Drawing:
    table = Table(
        ["Application", "Step", "Origin", "Time (ms)", "Relative to the baseline", "Notes"]
    )
    on_set_c = published("neo-tab-5")["C"]
    series: dict[str, list[float | None]] = {}
    printed = []
    for i, workload in enumerate(THREE):
        steps = _steps(workload)
        for title, cell in steps.items():
            relative = gain(results, cell, steps[_BASELINE])
            series.setdefault(title, []).append(relative)
            if record := results.ok(cell):
                row = [shown(record.median_s, 1e-3), shown(relative), results.notes([cell])]
                used = [cell, steps[_BASELINE]] if relative else [cell]
                table.add(TITLES[workload], title, "measured", *row, cells=used)
        old, new = (on_set_c[f"{system} on an A100"][i] for system in ("TensorFHE", "Neo"))
        printed.append(new / old)
        row = [shown(new, 1e-3), shown(new / old), "from the paper's Table 5, on an A100"]
        table.add(TITLES[workload], _ALL_STEPS, "quoted", *row)
    records = measured(results, _step_cells("paper"))
    return _relative_bars(table, series, _BASELINE, records, {_ALL_STEPS: printed})


def _sweep(workload: str) -> dict[int, Cell]:
    return {n: application(workload, "C", "neo", batch=n) for n in _SIZES if n <= LARGEST_BATCH}


def _batch_cells(scale: Scale) -> list[Cell]:
    return [c for w in (THREE if scale == "paper" else THREE[:1]) for c in _sweep(w).values()]


def _extrapolated(found: Mapping[int, Record], batch: int) -> tuple[float, str]:
    """Estimate the peak memory of a batch that is not run, and say whether the card has it."""
    peaks = [record.costs.peak_device_bytes or 0 for record in found.values()]
    slope, fixed = statistics.linear_regression(list(found), peaks)
    needed, available = fixed + slope * batch, found[max(found)].platform.gpu_memory_bytes
    if available and needed > available:
        return needed, f"not run; the estimate exceeds this card's {shown(available, 1e9)} GB"
    return needed, "not run"


def _draw_batches(results: Results) -> Drawing:
    columns = ["Time (ms)", "Relative to the largest", "Peak device memory (GB)", "Notes"]
    table = Table(["Application", "Batch", "Origin", *columns])
    series: dict[str, list[float | None]] = {f"Batch of {n}": [] for n in _SIZES}
    for workload in THREE:
        cells = _sweep(workload)
        found = {n: record for n, cell in cells.items() if (record := results.ok(cell))}
        times = {n: record.median_s or 0 for n, record in found.items()}
        for n in _SIZES:
            relative = times[n] / times[max(times)] if n in times else None
            series[f"Batch of {n}"].append(relative)
            if n in found:
                peak = shown(found[n].costs.peak_device_bytes, 1e9)
                row = [shown(times[n], 1e-3), shown(relative), peak, results.notes([cells[n]])]
                used = [cells[n], cells[max(found)]]
                table.add(TITLES[workload], n, "measured", *row, cells=used)
            elif n > LARGEST_BATCH and len(found) > 1:
                needed, note = _extrapolated(found, n)
                row = ["", "", shown(needed, 1e9), note]
                table.add(TITLES[workload], n, "derived", *row, cells=map(cells.get, found))
    drawn = {name: heights for name, heights in series.items() if any(heights)}
    records = measured(results, _batch_cells("paper"))
    return _relative_bars(table, drawn, "the largest batch", records)


STEPS = Exhibit(
    "neo-fig-14",
    "Time of each application as Neo's techniques are added",
    _draw_steps,
    cells=fewer(_step_cells, lambda cell: not cell.options.keys() & {"streams", "klss"}),
    method=f"Each bar adds one of Neo's techniques to those before it, and no bar hoists."
    f" {PRINTED_IS} {KLSS_IS} {KERNELS_ARE} The last bar, which the paper lacks, keeps the other"
    " techniques and takes KLSS away. KLSS keys are larger, so fewer fit our budget of 40 GB, and"
    " more rotations are composed from others.",
    deviations=(
        "The paper's text gives no values for this figure. The published marks are Neo's time over"
        " TensorFHE's on set C, from its Table 5.",
        ORDER_OF_STEPS,
        AS_PUBLISHED_DIFFERS,
    ),
)
BATCHES = Exhibit(
    "neo-fig-17",
    "Time of each application by the size of its batch",
    _draw_batches,
    cells=fewer(_batch_cells, lambda cell: int(cell.options.get("batch", 1)) <= 16),
    sides=BY_WORKLOAD,
    method="Each time is neo's median for one ciphertext, training iteration or image. A batch of"
    " logistic regression (HELR) is that many independent trainings. For a batch that is not run,"
    " we estimate the memory from a straight line through the measured peaks. Those peaks include"
    " working space that neo would give up if memory ran short.",
    deviations=(
        SET_C_FOR_B,
        f"We run batches of up to {LARGEST_BATCH}, and give times relative to the largest one"
        f" measured. The paper's are relative to a batch of {BATCH}.",
    ),
)
