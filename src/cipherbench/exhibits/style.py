"""The look that all figures share, and files that depend on nothing but the records."""

import io
import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import numpy as np

from cipherbench.records import STAND_IN, Record, hosts_of
from cipherbench.variants import all_variants

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMN_WIDTH, PAGE_WIDTH, PAGE_HEIGHT = 3.33, 7.0, 8.2
"""In inches. A figure of these sizes fits IEEE's and ACM's pages unscaled, with a caption."""
PUBLISHED = "Published"
_STYLE = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e2e2e2",
    "legend.frameon": False,
    "text.parse_math": False,
    "svg.hashsalt": "cipherbench",
    "svg.fonttype": "none",
    "pdf.compression": 0,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}
# Only hatches of lines: one of dots takes 40 kB in each figure.
_FILLS = [
    ("#f0e442", "\\" * 4),
    ("#56b4e9", "//"),
    ("#e69f00", ""),
    ("#cc79a7", "xx"),
    ("#bbb", "--"),
    ("#009e73", "\\\\"),
    ("#0072b2", ""),
    ("#ffffff", "++"),
    ("#8c510a", "////"),
    ("#000000", ""),
]
_NOTE: dict[str, Any] = {"fontsize": 7, "color": "#444444"}
_NOTE_CHARACTERS_AN_INCH, _NOTE_LINE_INCHES = 18, 0.12
_LISTED_CAUTIONS = 2
_CAUTIONS = {
    "insecure": "is insecure",
    "disturbed": "was disturbed",
    "the oracle itself": "is the oracle itself",
    STAND_IN: f"ran on a {STAND_IN} for the real input",
    "debug build": "ran a debug build",
    "one sample": "has only one sample",
}
_MARKERS_ON_A_LINE = 8
_NO_METADATA: dict[str, dict[str, None]] = {
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


# Matplotlib is imported on use: a host that only measures need not wait for it.
def house_style() -> AbstractContextManager[None]:
    from matplotlib import style

    return style.context(["default", _STYLE])


def new_figure(width: float, height: float, rows: int, columns: int, **shared: Any) -> Any:
    """A figure and its two-dimensional array of axes."""
    from matplotlib.figure import Figure

    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def _plain_number(x: float, position: float) -> str:
    return f"{x:,.0f}" if x >= 1 else f"{x:g}"


def log_x(axes: "Axes") -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(_plain_number)
    axes.xaxis.set_minor_formatter("")
    axes.grid(axis="x")


def log_y(axes: "Axes", ticks: Sequence[int] = (1,)) -> None:
    """`ticks` are those of each decade."""
    axes.set_yscale("log")
    axes.locator_params(axis="y", subs=ticks)
    axes.yaxis.set_major_formatter(_plain_number)
    axes.yaxis.set_minor_formatter("")
    axes.grid(axis="y")


def fill(number: int, name: str = "") -> dict[str, Any]:
    """The look of the bars of one series among several. A variant has its own colour."""
    colour, hatch = _FILLS[number % len(_FILLS)]
    if name and (variant := all_variants().get(name)):
        colour = variant.colour
    return {"color": colour, "hatch": hatch, "edgecolor": "#444", "lw": 0.5}


def mark_published(
    axes: "Axes", xs: Sequence[float], ys: Sequence[float], label: str = PUBLISHED
) -> None:
    """Draw a paper's values over ours. Every figure uses this one marker for them."""
    look: dict[str, Any] = {"marker": "D", "ms": 4.5, "mfc": "white", "mec": "black", "mew": 1}
    axes.plot(xs, ys, linestyle="none", zorder=5, label=label, gid="published", **look)


def grouped_bars(
    axes: "Axes",
    groups: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    variants: Mapping[str, str] | None = None,
    published: Mapping[str, Sequence[float | None]] | None = None,
) -> None:
    """A bar of each series in each group, and a gap for a missing height.

    `variants` has the variant of each series whose title is not just its name. `published` has
    the paper's values for some series, which are marked at their bars.
    """
    width = round(0.84 / len(series), 4)
    for number, (name, heights) in enumerate(series.items()):
        look = fill(number, (variants or {}).get(name, name))
        offset = width * (number - (len(series) - 1) / 2)
        for x, height in enumerate(heights):
            if height:
                axes.bar(x + offset, height, width, label=name, **look)
        theirs = {x: y for x, y in enumerate((published or {}).get(name, ())) if y is not None}
        if theirs:
            mark_published(axes, [x + offset for x in theirs], list(theirs.values()))
    axes.set(xticks=range(len(groups)), xticklabels=groups, xlim=(-0.6, len(groups) - 0.4))


def stacked_bars(
    axes: "Axes", bars: Mapping[str, Mapping[str, float]], parts: Sequence[str], height: float = 0.7
) -> None:
    """A row for each bar, from the top down. A part has the fill of its place in `parts`."""
    for y, bar in enumerate(bars.values()):
        left = 0.0
        for part, width in bar.items():
            axes.barh(y, width, height, left, label=part, **fill(parts.index(part)))
            left += width
    axes.set(yticks=range(len(bars)), yticklabels=list(bars), ylim=(len(bars) - 0.5, -0.5))


def legend_above(figure: "Figure", *panels: "Axes", columns: int = 0) -> None:
    """One entry for each label, in one row unless `columns` is given."""
    pairs = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in panels)
    found = {text: handle for pair in pairs for handle, text in pair}
    found = dict(sorted(found.items(), key=lambda entry: entry[0].startswith(PUBLISHED)))
    across = columns or len(found)
    figure.legend(list(found.values()), list(found), loc="outside upper center", ncols=across)


def plot_times(
    axes: "Axes", points: Sequence[tuple[float, Record]], unit: float, **look: Any
) -> None:
    """Medians with their intervals, at the given x."""
    below, above = zip(*(error_bar(record, unit) for _, record in points), strict=True)
    medians = [(record.median_s or 0) * unit for _, record in points]
    errors = [[e for (e,) in side] for side in (below, above)]
    axes.errorbar([x for x, _ in points], medians, errors, linestyle="none", capsize=2, **look)


def plot_band(
    axes: "Axes", places: Sequence[float], records: list[Record | None], unit: float, **look: Any
) -> None:
    """Where markers would hide each other: a line in a band, broken where a record is missing."""
    missing = [math.nan] * 3
    rows = [(r.median_s, *r.interval_s) if r and r.interval_s else missing for r in records]
    medians, lows, highs = unit * np.array(rows).T
    present = [x for x, record in enumerate(records) if record]
    alone = {x for x in present if sum(map(bool, records[max(x - 1, 0) : x + 2])) == 1}
    marked = sorted({*present[:: math.ceil(len(records) / _MARKERS_ON_A_LINE)], *alone})
    axes.plot(places, medians, lw=0.8, markersize=4, markevery=marked, **look)
    axes.fill_between(places, lows, highs, color=look["color"], alpha=0.25, lw=0)


def error_bar(record: Record, unit: float = 1e6) -> list[list[float]]:
    assert record.median_s and record.interval_s
    low, high = record.interval_s
    return [[(record.median_s - low) * unit], [(high - record.median_s) * unit]]


def _cautions(records: list[Record]) -> list[str]:
    """Say what qualifies these records' times: cell by cell if there are few, or else by kind."""
    found = {(r.cell.variant, r.cell.params, c) for r in records for c in r.cautions}
    kinds = {caution: re.split(r" \(|:", caution)[0] for _, _, caution in found}
    if len(found) > _LISTED_CAUTIONS:
        worded = sorted({_CAUTIONS.get(kind, kind) for kind in kinds.values()})
        return [f"The table marks each measurement that {' or '.join(worded)}."]
    return [
        f"{variant} on {params} {c.replace(kinds[c], _CAUTIONS.get(kinds[c], kinds[c]), 1)}."
        for variant, params, c in sorted(found)
    ]


def missing_bars(series: Mapping[str, Sequence[float | None]]) -> str:
    """Give the sentence to append to a note if `grouped_bars` leaves a gap in these series."""
    return "" if all(map(all, series.values())) else " Missing bars were not measured."


def origin_line(figure: "Figure", text: str, records: list[Record]) -> None:
    """State in the figure itself where its numbers come from."""
    hosts = sorted(set(map(str, hosts_of(records))))
    lines = [text, *hosts, *_cautions(records)]
    names = {record.cell.variant for record in records}
    copies = [k for k, v in all_variants().items() if k in names and v.kind == "reimplementation"]
    labels = (label.get_text() for legend in figure.legends for label in legend.get_texts())
    if copies and not any("reimplementation" in words for words in (text, *labels)):
        lines.append(f"Reimplemented by us: {', '.join(copies)}")
    figure.supxlabel("\n".join(_wrapped(figure, lines)), **_NOTE)


def _wrapped(figure: "Figure", lines: Sequence[str]) -> list[str]:
    width = round(figure.get_figwidth() * _NOTE_CHARACTERS_AN_INCH)
    each = (line for text in lines for line in text.splitlines())
    return [part for line in each for part in textwrap.wrap(line, width)]


def add_note(figure: "Figure", text: str) -> None:
    """Add a line under a figure, after any that it has, and make room for it."""
    lines = _wrapped(figure, [text])
    figure.set_figheight(figure.get_figheight() + _NOTE_LINE_INCHES * len(lines))
    figure.supxlabel("\n".join(filter(None, [figure.get_supxlabel(), *lines])), **_NOTE)


def render(figure: "Figure") -> dict[str, bytes]:
    """SVG and PDF, by suffix."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    # The layout solver's last bits vary between runs, and would show in the files.
    for axes in figure.axes:
        left, bottom, width, height = (round(x, 4) for x in axes.get_position().bounds)
        axes.set_position((left, bottom, width, height))
    figure.set_layout_engine(None)  # With "none", each save would draw the figure twice.
    files = {}
    for suffix, metadata in _NO_METADATA.items():
        output = io.BytesIO()
        figure.savefig(output, format=suffix, metadata=metadata)
        files[suffix] = output.getvalue()
    # A name may hold control characters, which XML cannot.
    files["svg"] = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b" ", files["svg"])
    return files
