"""The four ways to change a matrix's layout."""

from collections.abc import Callable, Iterator
from itertools import product

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, measured
from cipherbench.exhibits.multigpu.cells import PARTITIONS, across, sharing_a_card
from cipherbench.exhibits.multigpu.model import sent_bytes
from cipherbench.exhibits.multigpu.topology import topologies
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

_WAYS = {"peer": "Direct", "unified": "Unified", "pageable": "Host", "pinned": "Host, pinned"}
_CHANGES = 2
"""A call goes to columns and back."""
Panel = tuple[str, str, dict[str, list[float | None]]]
"""Its title, its origin, and each way's seconds for each number of partitions."""


def _cell(placed: Callable[..., Cell], way: str, partitions: int) -> Cell:
    return placed("repartition", partitions, **({} if way == "peer" else {"exchange": way}))


def _cells(placed: Callable[..., Cell], scale: Scale, most: int = PARTITIONS[-1]) -> list[Cell]:
    counts = [n for n in PARTITIONS[: 1 if scale == "quick" else None] if n <= most]
    return [_cell(placed, way, n) for way, n in product(_WAYS, counts)]


def _panels(results: Results) -> Iterator[Panel]:
    for title, placed in (("One card", sharing_a_card), ("Several cards", across)):
        records = {w: [results.ok(_cell(placed, w, n)) for n in PARTITIONS] for w in _WAYS}
        times = {
            _WAYS[way]: [r.median_s / _CHANGES if r and r.median_s else None for r in row]
            for way, row in records.items()
        }
        yield title, "measured", times
    counted = {n: results.ok(_cell(sharing_a_card, "peer", n)) for n in PARTITIONS}
    for name, topology in topologies().items():
        times = {
            _WAYS[way]: [
                topology.seconds(sent_bytes(r, n), staged=way != "peer") / _CHANGES
                if r and n <= topology.cards
                else None
                for n, r in counted.items()
            ]
            for way in ("peer", "pinned")
        }
        yield f"Links of {name}", "modelled", times


def _draw(results: Results) -> Drawing:
    table = Table(["On", "Way", "Origin", *(f"{n} partitions (ms)" for n in PARTITIONS)])
    panels = [panel for panel in _panels(results) if any(map(any, panel[2].values()))]
    if not panels:
        return Drawing(table)
    figure, [row] = style.new_figure(2.1 * len(panels) + 0.5, 3.5, 1, len(panels), sharey=True)
    for (title, origin, times), axes in zip(panels, row, strict=True):
        for way, seconds in times.items():
            table.add(title, way, origin, *(shown(s, 1e-3) for s in seconds))
        bars = {way: [s and 1e3 * s for s in times.get(way, ())] for way in _WAYS.values()}
        style.grouped_bars(axes, list(map(str, PARTITIONS)), bars)
        style.log_y(axes)
        axes.set(title=f"{title}\n({origin})", xlabel="Partitions")
    row[0].set_ylim(bottom=0.01)
    row[0].set_ylabel("One change of layout (ms)")
    style.legend_above(figure, *row)
    records = measured(results, [*_cells(sharing_a_card, "paper"), *_cells(across, "paper")])
    style.origin_line(
        figure,
        "Modelled bars are the links' time alone, for two routes and the cards that a cluster"
        " has.\nMeasured on:",
        records,
    )
    return Drawing(table, figure)


WAYS = Exhibit(
    "multigpu-fig-4",
    "Time to repartition a matrix of 40 x 2^16 words",
    _draw,
    cells=lambda scale: _cells(sharing_a_card, scale),
    cells_across=lambda scale, cards: _cells(across, scale, cards),
    method="Half the median time of the paper's Algorithm 2 and then its Algorithm 1, with a copy"
    " for each row and partition. Where the partitions share one card, direct copies and unified"
    " memory never leave it, so their times are mostly those of starting the copies. The modelled"
    " times are floors: the counted bytes on the busiest link over its rate.",
    deviations=(
        "Pageable and unified memory have no model. One is bound by the host, and one card cannot"
        " show the other's pages migrating.",
        "The paper's text has no values for this figure, so none are quoted.",
    ),
)
