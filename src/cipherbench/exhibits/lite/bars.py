"""The table and the figure that LITE's exhibits share: a group of bars for each benchmark."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cipherbench.claims.verdicts import Origin
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Results, measured
from cipherbench.exhibits.lite.cells import LARGE, PAPER, SEARCHES, Readings
from cipherbench.lite.benchmarks import BENCHMARKS
from cipherbench.records import Cell
from cipherbench.tables import Table, figures


class Series(NamedTuple):
    column: str
    """The heading of its column in the table."""
    label: str = ""
    """Its name in the legend. A series without one appears only in the table."""
    variant: str = ""
    """The variant whose colour its bars take."""
    origin: Origin = "measured"


Panel = Mapping[Series, Readings]
Published = Mapping[tuple[Series, str], float]
"""The thesis's values, by series and benchmark."""


class Plot(NamedTuple):
    """One set of axes in a figure."""

    title: str
    panel: Panel
    published: Published


MEASURED = "All bars are measured on our reimplementation of LITE and of the suites' kernels."
OUR_KERNELS = (
    "We wrote the kernels from their algorithms, with the suites' structure. Seeded stand-ins"
    " replace Parboil's data sets and Pannotia's large graphs."
)
FEW_SEARCHES = f"In bc we search from {SEARCHES} of the vertices, where Pannotia takes them all."
_TITLES = {PAPER: f"The thesis's input sizes ({PAPER})", LARGE: f"Larger inputs ({LARGE})"}
_MOST_UPRIGHT_NAMES = 10


def of(published: Published, series: Series) -> dict[str, float]:
    """Give the thesis's values of one series, by benchmark."""
    return {name: value for (own, name), value in published.items() if own == series}


def _names(panel: Panel) -> list[str]:
    return list(next(iter(panel.values())))


def _needs_notes(results: Results, cell: Cell) -> bool:
    """The cipher's rate says nothing of a row's inputs, and a column says if its rounds are few."""
    return cell.workload in BENCHMARKS and not ("rounds" in cell.options and results.ok(cell))


def table_of(results: Results, heading: str, plots: Sequence[Plot]) -> Table:
    """Give each plot's benchmarks a row for each origin. The thesis's values come last."""
    columns = list(dict.fromkeys(series for plot in plots for series in plot.panel))
    drawn = Table([heading, "Benchmark", "Origin", *(series.column for series in columns), "Notes"])
    origins = list(dict.fromkeys(series.origin for series in columns))
    for title, panel, _ in plots:
        for name, origin in ((name, origin) for name in _names(panel) for origin in origins):
            own = {series: each[name] for series, each in panel.items() if series.origin == origin}
            texts = {s: figures(each.value) for s, each in own.items() if each.value is not None}
            if texts:
                read = (cell for each in own.values() for cell in each.cells)
                notes = results.notes(cell for cell in read if _needs_notes(results, cell))
                cells = (cell for series in texts for cell in own[series].cells)
                drawn.add(title, name, origin, *map(texts.get, columns), notes, cells=cells)
    for title, panel, published in plots:
        for name in _names(panel):
            quoted = {series: f"{x:g}" for (series, own), x in published.items() if own == name}
            if quoted:
                source = "thesis" if title == PAPER else title
                drawn.add(source, name, "quoted", *map(quoted.get, columns), "")
    return drawn


def table(results: Results, panels: Mapping[str, Panel], published: Published) -> Table:
    """Tabulate a panel for each set."""
    plots = [Plot(p, panel, published if p == PAPER else {}) for p, panel in panels.items()]
    return table_of(results, "Set", plots)


def by_set(panels: Mapping[str, Panel], published: Published) -> list[Plot]:
    """Give each set a plot. The thesis's values go on the set that has the thesis's sizes."""
    return [
        Plot(_TITLES[params], panel, published if params == PAPER else {})
        for params, panel in panels.items()
    ]


def _heights(readings: Readings) -> list[float]:
    return [math.nan if each.value is None else each.value for each in readings.values()]


def _is_empty(readings: Readings) -> bool:
    return all(each.value is None for each in readings.values())


def _draw(axes: Any, plot: Plot, labels: Sequence[str]) -> None:
    """Draw a plot's bars. A label's place in `labels` gives it the same fill in every plot."""
    names, width = _names(plot.panel), round(0.8 / len(plot.panel), 4)
    for place, (series, readings) in enumerate(plot.panel.items()):
        left = width * (place - len(plot.panel) / 2)
        if not _is_empty(readings):
            # One patch draws the whole series, which keeps the file small.
            edges = [x + left + side for x in range(len(names)) for side in (0, width)]
            steps = [step for height in _heights(readings) for step in (height, math.nan)][:-1]
            look = style.fill(labels.index(series.label), series.variant)
            look["facecolor"] = look.pop("color")
            axes.stairs(steps, edges, fill=True, label=series.label, **look)
        if theirs := of(plot.published, series):
            xs = [names.index(name) + left + width / 2 for name in theirs]
            style.mark_published(axes, xs, list(theirs.values()))
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(names)), names, **(slant if len(names) > _MOST_UPRIGHT_NAMES else {}))
    axes.set(title=plot.title, xlim=(-0.6, len(names) - 0.4))
    axes.grid(axis="y")


def sign(results: Results, drawn: Any, note: str, series: Sequence[Readings]) -> None:
    """Say under a figure where these readings come from, and whether any is missing."""
    readings = [each for readings in series for each in readings.values()]
    if any(each.value is None for each in readings):
        note += " Missing bars were not measured."
    cells = dict.fromkeys(cell for each in readings for cell in each.cells)
    style.origin_line(drawn, note, measured(results, cells))


def figure(
    results: Results, plots: Sequence[Plot], quantity: str, note: str, *, logarithmic: bool = True
) -> Any:
    """Draw the plots that have values, one below another. Return None if none has any.

    A logarithmic axis is linear below 1, so that it has a zero.
    """
    labelled = (p._replace(panel={s: r for s, r in p.panel.items() if s.label}) for p in plots)
    shown = [plot for plot in labelled if not all(map(_is_empty, plot.panel.values()))]
    if not shown:
        return None
    labels = list(dict.fromkeys(series.label for plot in shown for series in plot.panel))
    height = 1.2 + 2.1 * len(shown)
    drawn, grid = style.new_figure(style.PAGE_WIDTH, height, len(shown), 1, sharey=True)
    for [axes], plot in zip(grid, shown, strict=True):
        if logarithmic:
            axes.set_yscale("symlog", linthresh=1, linscale=0.6)
            axes.yaxis.set_major_formatter("{x:,.0f}")
        _draw(axes, plot, labels)
        axes.set_ylabel(quantity)
    entries = len(labels) + any(plot.published for plot in shown)
    style.legend_above(drawn, *grid[:, 0], columns=entries if entries <= 4 else 3)
    sign(results, drawn, note, [each for plot in shown for each in plot.panel.values()])
    return drawn
