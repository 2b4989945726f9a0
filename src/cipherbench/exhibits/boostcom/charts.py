"""What BoostCom's figures of speedups share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from cipherbench.exhibits import style
from cipherbench.exhibits.boostcom.means import Speedups

if TYPE_CHECKING:
    from matplotlib.axes import Axes

UNEQUAL = "unequal security"
SHADED = "In shaded groups, a side that beats its baseline has less security, and under 128 bits."


def shade_unequal(axes: "Axes", places: Iterable[int]) -> None:
    """Shade the groups that hold a ratio at unequal security."""
    for x in places:
        axes.axvspan(x - 0.5, x + 0.5, color="#e8e8e8", lw=0, zorder=0, label=UNEQUAL)


def _heights(found: Speedups, summaries: Sequence[str]) -> list[float | None]:
    overall = {"mean": found.mean, "best": max(found.fair.values()) if found.mean else None}
    return [*map(found.gains.get, found.pairs), *(overall[name] for name in summaries)]


def speedup_bars(
    axes: "Axes",
    groups: Sequence[str],
    series: Mapping[str, Speedups],
    over: str,
    published: Mapping[str, Mapping[str, float]],
) -> None:
    """Draw each series in each group, and then in the mean.

    `published` has the paper's values by series under "mean", and perhaps under "best", which adds
    a group for the largest speedups.
    """
    summaries = list(published)
    bars = {title: _heights(found, summaries) for title, found in series.items()}
    ones = [1.0 if any(column) else None for column in zip(*bars.values(), strict=True)]
    blank: list[float | None] = [None] * len(groups)
    marks = {title: blank + [published[name].get(title) for name in summaries] for title in series}
    baseline = f"baseline ({over})"
    style.grouped_bars(
        axes, [*groups, *summaries], {baseline: ones, **bars}, {baseline: over}, marks
    )
    shade_unequal(axes, {list(s.pairs).index(name) for s in series.values() for name in s.unequal})
    axes.set_ylabel(f"speedup over {over}")
    style.log_y(axes, (1, 2, 5))


def bars_note(series: Iterable[Speedups]) -> str:
    """Explain a figure of `speedup_bars`, in words that lead up to the list of machines."""
    drawn, sentences = list(series), []
    if any(found.unequal for found in drawn):
        sentences.append(f"{SHADED} The means leave those groups out.")
    if any(found.lacking for found in drawn):
        sentences.append("Missing bars were not measured.")
    return " ".join([*sentences, "Our reimplementation was measured on:"])
