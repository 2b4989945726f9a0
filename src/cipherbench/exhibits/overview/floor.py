"""Where `tuned` stands: against the hardware's floor, and against every other variant."""

from collections import defaultdict
from typing import NamedTuple

from cipherbench.exhibits import style
from cipherbench.exhibits.base import (
    Drawing,
    Exhibit,
    Results,
    gain,
    label,
    measured,
    sharing,
    variants_for,
)
from cipherbench.exhibits.overview.ceiling import floors
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, figures, shown
from cipherbench.variants import all_variants, find_variant
from cipherbench.workloads import WORKLOADS

_OURS = "tuned"
_HEADLINES = {
    "Addition": ("hadd", "gme-48"),
    "Rotation": ("hrotate", "gme-48"),
    "Multiplication": ("hmult", "gme-48"),
    "Comparison": ("compare", "p4-U"),
    "Bootstrapping": ("bootstrap", "boot"),
    "HELR iteration": ("helr", "boot"),
    "ResNet-20": ("resnet20", "boot"),
}
_LEVEL = 0.03
"""Times within this share of each other count as level."""


def _cells(scale: Scale) -> list[Cell]:
    timings = [Cell(workload=w, params=p, variant=_OURS) for w, p in _HEADLINES.values()]
    sets = dict.fromkeys(cell.params for cell in timings)
    return [
        *(Cell(workload="ntt", params=p, variant=_OURS, kind="ceiling") for p in sets),
        *timings,
    ]


class _Row(NamedTuple):
    record: Record
    seconds: float
    floors: dict[str, float]
    peers: list[Record]
    """With their default options, the fastest first."""


def _row(results: Results, workload: str, params: str) -> _Row | None:
    record = results.ok(cell := Cell(workload=workload, params=params, variant=_OURS))
    if not (record and record.median_s and (least := floors(results, record))):
        return None
    # A record's work is that of a whole run, and its time that of one item.
    items = WORKLOADS[workload].items(WORKLOADS[workload].settings_model())
    names = (v.name for v in variants_for(workload, scheme=getattr(record.effective, "scheme", "")))
    others = (cell.model_copy(update={"variant": name}) for name in names if name != _OURS)
    peers = measured(results, (other for other in others if gain(results, other, cell)))
    peers.sort(key=lambda peer: peer.median_s or 0)
    return _Row(record, record.median_s, {k: s / items for k, s in least.items()}, peers)


def _draw_floor(results: Results) -> Drawing:
    rows = {title: row for title, key in _HEADLINES.items() if (row := _row(results, *key))}
    columns = [
        "tuned (ms)",
        "Floor (ms)",
        "Bound by",
        "Times the floor",
        "Next fastest",
        "Its time (ms)",
    ]
    table = Table(["Operation", "Set", "Origin", *columns, "Notes"])
    for title, (record, seconds, least, peers) in rows.items():
        bound = max(least, key=least.__getitem__)
        own = shown(seconds, 1e-3), shown(least[bound], 1e-3), bound, shown(seconds / least[bound])
        peer = (label(find_variant(p.cell.variant)) for p in peers)
        times = (shown(p.median_s, 1e-3) for p in peers)
        others = next(peer, ""), next(times, ""), results.notes([record.cell])
        table.add(title, record.cell.params, "measured", *own, *others)
    if not rows:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(8.6, 4.4, 1, 1)
    for y, row in enumerate(rows.values()):
        floor = max(row.floors.values())
        axes.barh(y, row.seconds / floor - 1, 0.1, 1, color=find_variant(_OURS).colour, alpha=0.4)
        for r in (row.record, *row.peers):
            v = find_variant(r.cell.variant)
            look = {"color": v.colour, "marker": v.marker, "ls": "", "label": v.name}
            axes.plot((r.median_s or 0) / floor, y, ms=8 if r is row.record else 5, **look)
    style.log_x(axes)
    axes.axvline(1, color="black", lw=1)
    titles = [f"{title}: {figures(1e3 * row.seconds)} ms" for title, row in rows.items()]
    axes.set(yticks=range(len(rows)), yticklabels=titles, ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel("time over the floor of tuned, whose own time is at the left")
    style.legend_above(figure, axes, columns=5)
    note = "Measured times over a derived floor. The papers' systems are our reimplementations. On:"
    style.origin_line(figure, note, [r for row in rows.values() for r in (row.record, *row.peers)])
    return Drawing(table, figure)


def _task(cell: Cell) -> tuple[str, ...]:
    """Equal for cells that differ only in their variant and its options."""
    own = find_variant(cell.variant).options
    return (
        cell.workload,
        cell.params,
        *(f"{k}={v}" for k, v in cell.options.items() if k not in own),
    )


def _draw_peers(results: Results) -> Drawing:
    rivals = defaultdict(list)
    for cell, r in results.records.items():
        if r.median_s and cell.variant in all_variants() and r.security != "not encrypted":
            rivals[_task(cell)].append(cell)
    table = Table(
        ["Cell", "Origin", "tuned (us)", "Fastest other", "Its time (us)", "tuned's speed", "Notes"]
    )
    counts = {"ahead": 0, "level": 0, "behind": 0}
    for workload, params, *options in sorted(rivals):
        cells = rivals[workload, params, *options]
        own = (c for c in cells if c.variant == _OURS and len(c.options) == len(options))
        if (ours := next(own, None)) is None:
            continue
        gains = {c: g for c in cells if c.variant != _OURS and (g := gain(results, c, ours))}
        if not gains:
            continue
        best = min(gains, key=lambda cell: (gains[cell], str(cell)))
        place = (
            "level" if abs(gains[best] - 1) <= _LEVEL else "ahead" if gains[best] > 1 else "behind"
        )
        counts[place] += 1
        if place != "ahead":
            name = " ".join([workload, params, *options])
            rival = f"{best.variant} {best.options_text}"
            times = results.time(ours), rival, results.time(best)
            table.add(name, "measured", *times, figures(gains[best]), results.notes([best]))
    if any(counts.values()):
        summary = ", ".join(f"{place} in {count}" for place, count in counts.items())
        table.rows.insert(0, [f"All {sum(counts.values())}", "measured", *[""] * 4, summary])
    return Drawing(table)


FLOOR = Exhibit(
    "cipherbench-floor",
    "How far the headline operations are from the hardware's floor",
    _draw_floor,
    cells=_cells,
    sides=sharing(lambda cell: cell.params),
    method="The floor is that of cipherbench-ceiling, in the bytes of tuned: each operand, key and"
    " plaintext read once, or the textbook's butterflies, whichever takes longer. Other variants"
    " have their default options. LITE's floors are in cipherbench-lite.",
    deviations=(
        "The floor leaves out base conversion and products, and lets every intermediate result stay"
        " on the chip. The longer the circuit, the less that can be reached.",
    ),
    headline=True,
)
PEERS = Exhibit(
    "cipherbench-peers",
    "Where tuned is not ahead",
    _draw_peers,
    method="Every timing of tuned with its default options, against the fastest of any other"
    " variant with any options, where the two may be compared. Unencrypted kernels are left out."
    f" Times within {_LEVEL:.0%} count as level. It measures no cell of its own.",
)
