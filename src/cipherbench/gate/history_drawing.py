"""Draws a platform's history: a panel for each time and speedup, and a table of their values."""

import math
import textwrap
from typing import TYPE_CHECKING

from cipherbench.exhibits import style
from cipherbench.gate.history import History, Step, Track
from cipherbench.tables import Table, figures

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PANELS = 12
"""The most in one figure."""
_LABELLED_COMMITS = 12
_LINE, _WORSE, _BETTER = "#0072b2", "#d55e00", "#009e73"
_NOTE = (
    "Bars are the gate's one-sided bounds. A triangle marks a step: a change from the commit before"
    " that is shown to exceed the margin. A hollow point was timed on a busy host."
)


def _scale(track: Track) -> float:
    return 1e6 if track.is_time else 1


def _described(track: Track, step: Step) -> str:
    return f"{step.change - 1:+.1%}, {'worse' if track.is_worse(step) else 'better'}"


def _evidence(step: Step) -> str:
    return "timed side by side" if step.is_paired else "separate runs, so the machine may differ"


def values(history: History) -> Table:
    """List every point."""
    names = ["Cell", "Check", "Commit", "Measured at", "Value", "Low", "High", "Unit", "At least"]
    table = Table([*names, "Step", "Evidence", "Busy host", "Build"])
    for track in history.tracks:
        steps = {step.point.place: step for step in track.steps}
        for point in track.points:
            reading, step, head = point.reading, steps.get(point.place), point.reading.head
            table.add(
                *(reading.cell, reading.measure, point.run.commit),
                point.run.time.isoformat(timespec="seconds"),
                *(figures(x * _scale(track), 4) for x in (head.value, head.low, head.high)),
                *("us" if track.is_time else "x", reading.at_least),
                *((_described(track, step), _evidence(step)) if step else ("", "")),
                *("yes" if reading.was_busy else "no", point.run.build),
            )
    return table


def summary(history: History) -> Table:
    """List each time and speedup with its first and last values, and its steps."""
    table = Table(["Cell", "Check", "Commits", "First", "Last", "Change", "Steps"])
    for track in history.tracks:
        ends = [point.reading.head.value for point in (track.points[0], track.points[-1])]
        steps = (f"{s.point.run.commit} ({_described(track, s)})" for s in track.steps)
        table.add(
            *(track.latest.cell, track.latest.measure, len(track.points)),
            *(figures(x * _scale(track)) + (" us" if track.is_time else "x") for x in ends),
            *(f"{ends[1] / ends[0] - 1:+.1%}", "; ".join(steps) or "none"),
        )
    return table


def _panel(axes: "Axes", track: Track, commits: list[str]) -> None:
    scale, places = _scale(track), [point.place for point in track.points]
    heads = [point.reading.head for point in track.points]
    heights = [head.value * scale for head in heads]
    bars = [[(h.value - h.low) * scale for h in heads], [(h.high - h.value) * scale for h in heads]]
    axes.errorbar(places, heights, bars, color=_LINE, lw=1, elinewidth=0.7)
    fills = ["white" if point.reading.was_busy else _LINE for point in track.points]
    axes.scatter(places, heights, 14, fills, edgecolors=_LINE, zorder=3)
    for step in track.steps:
        at = step.point.place, step.point.reading.head.value * scale
        colour = _WORSE if track.is_worse(step) else _BETTER
        axes.axvline(at[0], color=colour, lw=0.8, ls=":")
        axes.plot(*at, "^" if step.change > 1 else "v", color=colour, ms=8, zorder=4)
        side = "right" if at[0] > len(commits) / 2 else "left"
        offset = -6 if side == "right" else 6, 9
        text = _described(track, step)
        label = axes.annotate(text, at, offset, textcoords="offset points", ha=side, size=8)
        label.set(color=colour, zorder=5, bbox={"color": "white", "alpha": 0.8, "pad": 1})
    if least := track.latest.at_least:
        axes.axhline(least, color="#444444", lw=0.8, ls="--", label=f"at least {least:g}x")
        axes.legend(fontsize=8)
    axes.set_title(textwrap.fill(f"{track.latest.cell}: {track.latest.measure}", 55), size=9)
    axes.set_ylabel("time (us)" if track.is_time else "speedup")
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.margins(y=0.25)
    axes.grid(axis="y")
    shown = range(0, len(commits), math.ceil(len(commits) / _LABELLED_COMMITS))
    labels = [commits[i][:7] + ("+" if commits[i].endswith("-dirty") else "") for i in shown]
    axes.set_xticks(shown, labels, rotation=45, ha="right", size=7)
    axes.set_xlim(-0.5, len(commits) - 0.5)


def figure(history: History, tracks: list[Track]) -> "Figure":
    """Draw some of a history's tracks over all of its commits."""
    columns = min(len(tracks), 2)
    rows = math.ceil(len(tracks) / columns)
    drawn, panels = style.new_figure(4.6 * columns, 2.7 * rows, rows, columns)
    for axes, track in zip(panels.flat, tracks, strict=False):
        _panel(axes, track, history.commits)
    for axes in panels.flat[len(tracks) :]:
        axes.remove()
    style.add_note(drawn, f"Measured on {tracks[0].points[-1].run.platform}. {_NOTE}")
    result: Figure = drawn
    return result
