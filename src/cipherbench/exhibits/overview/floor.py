"""How far `tuned` and the other variants are from the least time that the hardware allows."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from cipherbench.exhibits import style
from cipherbench.exhibits.base import (
    Drawing,
    Exhibit,
    Results,
    fair_gain,
    label,
    measured,
    sharing,
    variants_for,
)
from cipherbench.exhibits.overview.ceiling import ceilings_for, floors
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, figures, shown
from cipherbench.variants import Variant, find_variant
from cipherbench.workloads import WORKLOADS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

OURS = "tuned"
_HEADLINES = {
    "Addition": ("hadd", "gme-48"),
    "Rotation": ("hrotate", "gme-48"),
    "Multiplication": ("hmult", "gme-48"),
    "Comparison": ("compare", "p4-U"),
    "Bootstrapping": ("bootstrap", "boot"),
    "HELR iteration": ("helr", "boot"),
    "ResNet-20": ("resnet20", "boot"),
}
_PLAIN_NAMES = {
    "HELR iteration": "Logistic regression\n(one HELR iteration)",
    "ResNet-20": "ResNet-20\n(one image)",
}
_TIMES = "\N{MULTIPLICATION SIGN}"
_CROWDED, _LANE = 0.022, 0.27
"""Markers within this share of the axis would touch, and are stacked by this share of a row."""


def _cells(scale: Scale) -> list[Cell]:
    timings = [Cell(workload=w, params=p, variant=OURS) for w, p in _HEADLINES.values()]
    sets = dict.fromkeys(cell.params for cell in timings)
    return [
        *(Cell(workload="ntt", params=p, variant=OURS, kind="ceiling") for p in sets),
        *timings,
    ]


class _Row(NamedTuple):
    record: Record
    seconds: float
    floors: dict[str, float]
    peers: list[Record]
    """The other variants with their default options, the fastest first."""

    @property
    def floor(self) -> float:
        return max(self.floors.values())


def _row(results: Results, workload: str, params: str) -> _Row | None:
    record = results.ok(cell := Cell(workload=workload, params=params, variant=OURS))
    if not (record and record.median_s and (least := floors(results, record))):
        return None
    # A record's work is that of a whole run, and its time that of one item.
    items = WORKLOADS[workload].items(WORKLOADS[workload].settings_model())
    scheme = getattr(record.effective, "scheme", "")
    names = (v.name for v in variants_for(workload, scheme=scheme, with_peers=True))
    others = (cell.model_copy(update={"variant": name}) for name in names if name != OURS)
    peers = measured(results, (other for other in others if fair_gain(results, other, cell)))
    peers.sort(key=lambda peer: peer.median_s or 0)
    return _Row(record, record.median_s, {k: s / items for k, s in least.items()}, peers)


def _legend_entry(variant: Variant) -> str:
    if variant.kind == "reimplementation":
        return label(variant)
    kind = variant.kind if variant.built_in else "plug-in"
    return f"{variant.name} ({kind}, {variant.device.upper()})"


def _name(title: str, record: Record) -> str:
    """Name a row of the figure, and say there if its parameters are insecure."""
    warnings = (caution for caution in record.cautions if caution.startswith("insecure"))
    return "\n".join([_PLAIN_NAMES.get(title, title), *warnings])


def _offsets(places: list[float]) -> list[float]:
    """Stack each run of markers that would touch. `places` are ascending shares of the axis."""
    runs: list[list[float]] = []
    for place in places:
        if not runs or place - runs[-1][-1] > _CROWDED:
            runs.append([])
        runs[-1].append(place)
    steps = ((run, min(_LANE, 0.8 / len(run))) for run in runs)
    return [step * (i - (len(run) - 1) / 2) for run, step in steps for i in range(len(run))]


def _plot_row(axes: "Axes", y: int, row: _Row) -> None:
    """Draw a bar from the floor to the time of `tuned`, and a marker for each other variant."""
    ours, (left, right) = find_variant(OURS), axes.get_xlim()
    axes.barh(y, row.seconds / row.floor - 1, 0.44, 1, color=ours.colour, label=_legend_entry(ours))
    times = [(peer.median_s or 0) / row.floor for peer in row.peers]
    offsets = _offsets([math.log(x / left, right / left) for x in times])
    for peer, x, offset in zip(row.peers, times, offsets, strict=True):
        v = find_variant(peer.cell.variant)
        edge: dict[str, Any] = {"mec": "black", "mew": 0.9} if v.device == "cpu" else {"mew": 0}
        look: dict[str, Any] = {"color": v.colour, "marker": v.marker, "ms": 6.5, "ls": "", **edge}
        axes.plot(x, y + offset, label=_legend_entry(v), **look)


def _figure(rows: dict[str, _Row]) -> "Figure":
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 1.75 + 0.37 * len(rows), 1, 1)
    records = {r.cell: (r, row.floor) for row in rows.values() for r in (row.record, *row.peers)}
    times = [(record.median_s or 0) / floor for record, floor in records.values()]
    style.log_x(axes)
    axes.xaxis.set_major_formatter(f"{{x:,g}}{_TIMES}")
    axes.set_xlim(min(1, 0.9 * min(times)), max(10, 1.5 * max(times)))
    for y, row in enumerate(rows.values()):
        _plot_row(axes, y, row)
        if y % 2 == 0:
            axes.axhspan(y - 0.5, y + 0.5, color="#f4f4f4", zorder=0, lw=0)
    axes.axvline(1, color="black", lw=1.5, clip_on=False)
    names = [_name(title, row.record) for title, row in rows.items()]
    axes.set(yticks=range(len(rows)), yticklabels=names, ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel("Time as a multiple of the floor (log scale; left is faster)")
    axes.set_title(
        "The floor is the least time that the GPU's memory and arithmetic allow.",
        loc="left",
        size=8,
    )
    beside = axes.secondary_yaxis("right")
    own = [
        f"{figures(1e3 * row.seconds)} ms\n{figures(row.seconds / row.floor, 2)}{_TIMES} the floor"
        for row in rows.values()
    ]
    beside.set_yticks(range(len(rows)), own)
    beside.spines["right"].set_visible(False)
    axes.annotate(
        OURS,
        (1, 1),
        (3.5, 6),
        xycoords="axes fraction",
        textcoords="offset points",
        color=find_variant(OURS).colour,
        weight="bold",
    )
    for side in (axes, beside):
        side.tick_params(axis="y", length=0)
    handles = {text: handle for handle, text in zip(*axes.get_legend_handles_labels(), strict=True)}
    drawn = {find_variant(cell.variant).name: find_variant(cell.variant) for cell in records}
    ranked = sorted(drawn.values(), key=lambda v: (v.name != OURS, v.device == "cpu", v.name))
    entries = [_legend_entry(variant) for variant in ranked]
    figure.legend([handles[e] for e in entries], entries, loc="outside upper center", ncols=3)
    note = "Times are measured medians, and the floor is derived. Outlined markers use no GPU."
    style.origin_line(figure, note, [record for record, _ in records.values()])
    return cast("Figure", figure)


def _draw(results: Results) -> Drawing:
    rows = {title: row for title, key in _HEADLINES.items() if (row := _row(results, *key))}
    floor = ["Floor (ms)", "Bound by", "Times the floor"]
    rival = ["Next fastest", "Its time (ms)"]
    table = Table(["Operation", "Set", "Origin", "tuned (ms)", *floor, *rival, "Notes"])
    for title, (record, seconds, least, peers) in rows.items():
        bound = max(least, key=least.__getitem__)
        own = shown(seconds, 1e-3), shown(least[bound], 1e-3), bound, shown(seconds / least[bound])
        peer = (label(find_variant(p.cell.variant)) for p in peers)
        times = (shown(p.median_s, 1e-3) for p in peers)
        others = next(peer, ""), next(times, ""), results.notes([record.cell])
        cells = (r.cell for r in (record, *ceilings_for(results, record), *peers))
        table.add(title, record.cell.params, "measured", *own, *others, cells=cells)
    return Drawing(table, _figure(rows) if rows else None)


FLOOR = Exhibit(
    "cipherbench-floor",
    "How far the main operations are from the least time that the hardware allows",
    _draw,
    cells=_cells,
    sides=sharing(lambda cell: cell.params),
    method="An operation's floor is the longer of two times: that to move each operand, key and"
    " plaintext through memory once, and that to compute the butterflies of the textbook"
    " algorithm's number-theoretic transforms. We derive it from the GPU's measured rates, as in"
    " cipherbench-ceiling, and from the sizes in which tuned, our own GPU design, stores its data."
    " Every variant's time is divided by that one floor, even if it runs on the CPU. The other"
    " variants have their default options, and one is left out if the faster side is less secure."
    " The floors for LITE's memory encryption are in cipherbench-lite.",
    deviations=(
        "No implementation can be expected to reach the floor of a long circuit. The floor leaves"
        " out base conversion and element-wise products, and assumes that every intermediate"
        " result stays on the chip.",
    ),
    headline=True,
)
