"""A user's sweep: the cells that an `exhibit.yaml` declares, as one table and one figure."""

import math
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from cipherbench.errors import BadInput
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, label
from cipherbench.files import Strict, read_yaml, validate
from cipherbench.host import plugins
from cipherbench.lite.benchmarks import LITE_WORKLOADS
from cipherbench.lite.sets import named_size_sets
from cipherbench.measure.job import jobs_for, setting_names
from cipherbench.parameters import named_sets
from cipherbench.records import Cell, Record
from cipherbench.records.ratios import speedup
from cipherbench.tables import Table, microseconds, shown
from cipherbench.variants import Value, as_text, find_variant
from cipherbench.workloads import workload_names

MAX_CELLS = 100_000
_MAX_PANELS = 12
_MAX_TICKS = 16
_MAX_MARKERS = 48
Names = Annotated[list[str], Field(min_length=1)]


class Sweep(Strict):
    """The keys of the file; docs/extending.md explains each."""

    title: str
    workloads: Names
    params: Names
    variants: Names
    """The baseline first."""
    vary: dict[str, Annotated[list[Value], Field(min_length=1)]] = {}
    method: str = "The median time for one ciphertext, or for one run of a benchmark of LITE."


class _Point(NamedTuple):
    panel: str
    x: str
    cells: list[Cell]
    """One for each variant."""


def _points(sweep: Sweep) -> list[_Point]:
    """The last key that varies is the x axis, or else the sets are. The rest make panels."""
    variants, axes = list(map(find_variant, sweep.variants)), list(sweep.vary.values())
    size = len(sweep.workloads) * len(sweep.params) * len(variants) * math.prod(map(len, axes))
    if size > MAX_CELLS:
        raise BadInput(f"{size:,} cells: the limit is {MAX_CELLS:,}")
    workloads, sets = [*workload_names(), *LITE_WORKLOADS], [*named_sets(), *named_size_sets()]
    for key, known in (("workloads", workloads), ("params", sets)):
        for name in {n.lower() for n in getattr(sweep, key)} - set(map(str.lower, known)):
            raise BadInput(f"{key} = {name}: must be one of {', '.join(known)}")
    settings = dict.fromkeys(key for name in sweep.workloads for key in setting_names(name))
    schemes = {"lite" if name in LITE_WORKLOADS else "ckks" for name in sweep.workloads}
    takes = [{*settings, *(k for s in schemes for k in v.on(s).options)} for v in variants]
    for key in (key for key in sweep.vary if not any(key in keys for keys in takes)):
        names = ", ".join(settings)
        raise BadInput(f"vary: {key}: must be an option of these variants, or one of {names}")
    places, given = [], []
    for workload, params, values in product(sweep.workloads, sweep.params, product(*axes)):
        chosen = dict(zip(sweep.vary, values, strict=True))
        for name, keys in zip(sweep.variants, takes, strict=True):
            options = {key: value for key, value in chosen.items() if key in keys}
            given.append(Cell(workload=workload, params=params, variant=name, options=options))
        words = [workload, params, *(f"{key}={as_text(v)}" for key, v in chosen.items())]
        places.append((", ".join(words[:-1]), words[-1]))
    stored = (job.cell for job in jobs_for(given))
    return [_Point(*place, list(islice(stored, len(variants)))) for place in places]


def _table(sweep: Sweep, points: list[_Point], results: Results) -> Table:
    columns = ["Time (us)", "95% interval (us)", f"Speedup over {sweep.variants[0]}"]
    table = Table(["Panel", "Point", "Variant", "Origin", *columns, "Notes"])
    for panel, x, cells in points:
        baseline = results.records.get(cells[0])
        for cell in (cell for cell in cells if cell in results.records):
            record, name = results.records[cell], label(find_variant(cell.variant))
            if not record.interval_s:
                table.add(panel, x, name, "", "", "", "", f"{record.status}: {record.reason}")
                continue
            ratio = speedup(baseline, record) if baseline else None
            note = ratio.note if ratio else "the baseline is not measured"
            interval = " to ".join(map(microseconds, record.interval_s))
            row = results.time(cell), interval, shown(ratio.value if ratio else None)
            table.add(
                panel, x, name, "measured", *row, "; ".join(filter(None, [note, *record.cautions]))
            )
    return table


def _panel(axes: Any, points: list[_Point], results: Results) -> list[Record]:
    drawn = []
    for cells in zip(*(point.cells for point in points), strict=True):
        records = list(map(results.ok, cells))
        if found := [(x, record) for x, record in enumerate(records) if record]:
            variant = find_variant(cells[0].variant)
            # A legend would leave out a label that starts with an underscore.
            text = f" {label(variant)}" if variant.name.startswith("_") else label(variant)
            look = {"label": text, "color": variant.colour, "marker": variant.marker}
            if len(points) > _MAX_MARKERS:
                style.plot_band(axes, records, 1e6, **look)
            else:
                style.plot_times(axes, found, 1e6, **look)
            drawn += [record for _, record in found]
    ticks = range(0, len(points), math.ceil(len(points) / _MAX_TICKS))
    key, _, _ = points[0].x.rpartition("=")
    axes.set_xticks(ticks, [points[i].x.removeprefix(f"{key}=") for i in ticks])
    axes.tick_params(axis="x", labelrotation=45 * (len(ticks) > 6))
    axes.set(title=points[0].panel, xlabel=key or "set", xlim=(-0.5, len(points) - 0.5))
    axes.set_ylabel(f"µs for one {drawn[0].item}" if drawn else "µs")
    times = [record.median_s or 0 for record in drawn]
    if times and max(times) > 20 * min(times):
        style.log_y(axes)
    else:
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        axes.grid(axis="y")
    return drawn


def _draw(sweep: Sweep, points: list[_Point], results: Results) -> Drawing:
    table = _table(sweep, points, results)
    panels: dict[str, list[_Point]] = {}
    for point in points:
        panels.setdefault(point.panel, []).append(point)
    if len(panels) > _MAX_PANELS or not any(results.ok(c) for p in points for c in p.cells):
        return Drawing(table)
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure, grid = style.new_figure(3 + 3 * columns, 1.2 + 3 * rows, rows, columns)
    records = [
        r
        for axes, own in zip(grid.flat, panels.values(), strict=False)
        for r in _panel(axes, own, results)
    ]
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    style.legend_above(figure, *figure.axes)
    style.origin_line(figure, "Measured medians with 95% intervals, on:", records)
    return Drawing(table, figure)


@plugins.snapshot()
def load_sweep(path: Path) -> Exhibit:
    """Raises BadInput."""
    sweep = validate(Sweep, read_yaml(path), path)
    try:
        points = _points(sweep)
    except BadInput as error:
        raise BadInput(f"{path}: {str(error).replace('--set', 'vary')}") from None
    cells = list(dict.fromkeys(cell for point in points for cell in point.cells))
    draw = partial(_draw, sweep, points)
    panels = len({point.panel for point in points})
    why = f" There is no figure: it would have {panels:,} panels, and {_MAX_PANELS} are readable."
    return Exhibit(
        path.parent.name,
        sweep.title,
        draw,
        sweep.method + why * (panels > _MAX_PANELS),
        cells=lambda scale: cells,
        sides=lambda cells: (point.cells for point in points),
    )
