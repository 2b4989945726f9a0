"""The form of LITE's exhibits: for each set, a group of bars for each benchmark."""

import math
import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Results, measured
from cipherbench.exhibits.lite.cells import MEAN, Values
from cipherbench.records import Cell
from cipherbench.tables import Table, figures

Panels = Mapping[str, Mapping[str, Values]]
"""By set and series, a value for each name."""


def signed(value: float | None) -> str:
    return "" if value is None else "-" * (value < 0) + figures(abs(value))


def table(
    results: Results,
    names: Sequence[str],
    panels: Panels,
    cells: Sequence[Cell],
    origin: str = "measured",
) -> Table:
    series = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    drawn = Table(["Set", "Benchmark", "Origin", *series, "Notes"])
    for params, panel in panels.items():
        for x, name in enumerate(names):
            row = [signed(panel[each][x]) if each in panel else "" for each in series]
            own = (c for c in cells if c.params == params and name in (c.workload, MEAN))
            if any(row):
                drawn.add(params, name, origin, *row, results.notes(own))
    return drawn


def _bars(axes: Any, values: Values, offset: float, width: float, name: str, number: int) -> None:
    """One patch for the whole series, which keeps the file small."""
    if all(value is None for value in values):
        return
    edges = [x + offset + side for x in range(len(values)) for side in (0, width)]
    heights = [math.nan if v is None else v for value in values for v in (value, None)][:-1]
    look = style.fill(number, name.split()[0].rstrip(","))
    look["facecolor"] = look.pop("color")
    axes.stairs(heights, edges, fill=True, label=re.sub(r" \((%|us)\)$", "", name), **look)


def figure(
    results: Results,
    names: Sequence[str],
    panels: Panels,
    cells: Sequence[Cell],
    label: str,
    origin: str,
    *,
    logarithmic: bool = True,
    left_out: Container[str] = (),
) -> Any:
    """None if nothing is measured. A logarithmic axis is linear below 1, to have a zero."""
    shown = {
        params: {name: values for name, values in panel.items() if name not in left_out}
        for params, panel in panels.items()
    }
    shown = {params: panel for params, panel in shown.items() if any(map(any, panel.values()))}
    if not shown:
        return None
    width = 4 + 0.42 * len(names)
    drawn, axes_of = style.new_figure(width, 1.3 + 2.3 * len(shown), len(shown), 1, sharey=True)
    for [axes], (params, panel) in zip(axes_of, shown.items(), strict=True):
        step = round(0.8 / len(panel), 4)
        for number, (name, values) in enumerate(panel.items()):
            _bars(axes, values, step * (number - len(panel) / 2), step, name, number)
        axes.set(xticks=range(len(names)), xticklabels=names, xlim=(-0.6, len(names) - 0.4))
        axes.set(title=params, ylabel=label)
        axes.tick_params(axis="x", labelsize=8)
        axes.grid(axis="y")
        if logarithmic:
            axes.set_yscale("symlog", linthresh=1, linscale=0.6)
            axes.yaxis.set_major_formatter("{x:,.0f}")
    style.legend_above(drawn, *axes_of[:, 0])
    gaps = any(None in values for panel in shown.values() for values in panel.values())
    style.origin_line(
        drawn, f"{origin}{' A gap is not measured.' * gaps} On:", measured(results, cells)
    )
    return drawn
