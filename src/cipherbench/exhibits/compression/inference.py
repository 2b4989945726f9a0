"""The network's time as the thesis estimates it, beside that of a whole run in software."""

from functools import partial
from typing import TYPE_CHECKING, cast

from cipherbench.circuits.precision import DIGITS
from cipherbench.claims.catalogue import Claim
from cipherbench.exhibits import style
from cipherbench.exhibits.base import (
    Drawing,
    Exhibit,
    Results,
    application_guests,
    measured,
    server_gain,
    server_s,
    sharing,
)
from cipherbench.exhibits.compression import estimates, inference_claims
from cipherbench.exhibits.compression.cells import (
    BASELINE,
    FUSED,
    IN_KERNELS,
    JUDGED_SET,
    KEPT,
    LAYOUT,
    LAZY,
    NETWORK,
    PRNG,
    TENSORFHE,
    TUNED,
    WIDTHS,
    Series,
    as_series,
    claim,
    sets_at,
    share,
)
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Bars = dict[str, tuple[Series, int]]
"""By its title, the series of each bar and the number of digits that it compares."""
_CLAIMED = LAZY, 1
_SUM, _RUN = "sum of operations", "whole run"
_COLUMNS = (
    *("Set", "Series", "Method", "Origin", "Server (ms)", "Speedup", "From precision alone"),
    *("Client (ms)", "Device (GB)", "Notes"),
)
_SUM_LOOK = {"label": "Sum of single operations, as in the thesis", **style.fill(0)}
_RUN_LOOK = {"label": "Whole run in software, server's time", **style.fill(1)}


def _add_rows(table: Table, results: Results, params: str, title: str, bars: Bars) -> None:
    series, kept = bars[title]
    if found := estimates.summed(results, params, series, kept):
        exact = estimates.summed(results, params, series)
        behind = dict.fromkeys([*found.cells, *estimates.cells(params, BASELINE, DIGITS)])
        table.add(
            *(params, title, _SUM, found.origin, shown(found.seconds, 1e-3)),
            shown(estimates.speedup(results, params, series, kept)),
            *(shown(exact.seconds / found.seconds if exact else None), "", "", ""),
            cells=[cell for cell in behind if results.ok(cell)],
        )
    if record := results.ok(cell := series.cnn(params, kept)):
        others = BASELINE.cnn(params), series.cnn(params)
        table.add(
            *(params, title, _RUN, "measured", shown(server_s(record, record.median_s), 1e-3)),
            *(shown(server_gain(results, other, cell)) for other in others),
            *(shown(record.costs.client_s, 1e-3), shown(record.costs.peak_device_bytes, 1e9)),
            results.notes([cell]),
            cells=dict.fromkeys(r.cell for r in measured(results, [cell, *others])),
        )


def _table(results: Results, bars: Bars, printed: Claim) -> Table:
    table = Table(list(_COLUMNS))
    for params in WIDTHS:
        for title in bars:
            _add_rows(table, results, params, title, bars)
    title = next(title for title, bar in bars.items() if bar == _CLAIMED)
    quoted = {"Series": title, "Method": _SUM, "Origin": "quoted", "Speedup": printed.value}
    table.add(*map((quoted | {"Notes": "simulated"}).get, _COLUMNS))
    return table


def _draw_run(axes: "Axes", results: Results, first: Cell, cell: Cell, y: float) -> None:
    if not (value := server_gain(results, first, cell)):
        return
    axes.barh(y, value, 0.4, **_RUN_LOOK)
    sides = results.records[first], results.records[cell]
    old, new = ([server_s(record, end) for end in record.interval_s or ()] for record in sides)
    if old and new and new[0] > 0 and cell != first:
        axes.hlines(y, old[0] / new[1], old[1] / new[0], "black", lw=0.8)


def _draw_panel(axes: "Axes", results: Results, params: str, bars: Bars) -> None:
    for y, (series, kept) in enumerate(bars.values()):
        if value := estimates.speedup(results, params, series, kept):
            axes.barh(y - 0.2, value, 0.4, **_SUM_LOOK)
        _draw_run(axes, results, BASELINE.cnn(params), series.cnn(params, kept), y + 0.2)
    axes.axvline(1, color="#444", lw=0.6, ls=":")
    axes.set(title=f"{WIDTHS[params]}-bit primes", xlabel="Speedup (times)")
    axes.locator_params(axis="x", nbins=7, steps=[1, 2, 5, 10])
    axes.grid(axis="x")


def _figure(results: Results, bars: Bars, printed: Claim) -> "Figure | None":
    cells = [series.cnn(params, kept) for params in WIDTHS for series, kept in bars.values()]
    runs = [server_gain(results, BASELINE.cnn(cell.params), cell) for cell in cells]
    if not any(runs):
        return None
    sums = [estimates.speedup(results, params, *bar) for params in WIDTHS for bar in bars.values()]
    gaps = style.missing_bars({"runs": runs, "sums": sums})
    height = min(1.9 + 0.3 * len(bars), style.PAGE_HEIGHT - 0.5)
    figure, [row] = style.new_figure(
        style.PAGE_WIDTH, height, 1, len(WIDTHS), sharex=True, sharey=True
    )
    for params, axes in zip(WIDTHS, row, strict=True):
        _draw_panel(axes, results, params, bars)
        if params == JUDGED_SET:
            place = list(bars.values()).index(_CLAIMED) - 0.2
            style.mark_published(axes, [printed.value], [place])
    row[0].set(yticks=range(len(bars)), yticklabels=list(bars), ylim=(len(bars) - 0.5, -0.5))
    row[0].set_xlim(0, 1.04 * row[0].get_xlim()[1])
    style.legend_above(figure, *row)
    text = (
        "Each bar is a speedup over hundred_x, which compares all digits. The sums for compression"
        " are modelled, with the thesis's hardware, and the other sums add measured times. Lines"
        f" are the intervals of whole runs.{gaps} The thesis does not"
        f" state the width of its primes, so its value stands beside the {WIDTHS[JUDGED_SET]}-bit"
        " ones, which fit its other numbers."
    )
    style.origin_line(figure, text, measured(results, cells))
    return cast("Figure", figure)


def _with(bars: Bars, plug_ins: list[str]) -> Bars:
    extra = {title: (series, DIGITS) for title, series in as_series(plug_ins).items()}
    return {BASELINE.variant: (BASELINE, DIGITS), **bars, **extra}


def _draw(bars: Bars, printed: Claim, results: Results) -> Drawing:
    bars = _with(bars, [name for name in application_guests("cnn") if name in results.variants])
    return Drawing(
        _table(results, bars, printed),
        _figure(results, bars, printed),
        {printed.id: inference_claims.finding(results, printed)},
        {printed.id: inference_claims.best(results)},
    )


def _exhibit(title: str, bars: Bars, printed: Claim, *deviations: str) -> Exhibit:
    def cells(scale: Scale) -> list[Cell]:
        wanted = _with(bars, application_guests("cnn")).values()
        found = (
            cell
            for params in sets_at(scale)
            for series, kept in wanted
            for cell in (series.cnn(params, kept), *estimates.cells(params, series, kept))
        )
        return list(dict.fromkeys([*found, TUNED.cnn(JUDGED_SET)]))

    return Exhibit(
        printed.exhibit,
        title,
        partial(_draw, bars, printed),
        cells=cells,
        sides=sharing(lambda cell: cell.params),
        method="A sum follows the thesis's method. We count the operations of the network on one"
        " image, and multiply each count by that operation's time on fresh ciphertexts. For"
        " compression, those times come from our model of the thesis's hardware, which"
        " thesis-tab-5.6 describes, and include the work that lazy evaluation puts off. For the"
        " other variants they are measured. A sum leaves out modulus switching, and ignores that"
        " later operations have fewer primes and no seeds, and that rotations share work. A whole"
        " run is measured, with the hardware's work done in kernel code. Its time is the server's"
        " alone, without the client, who holds the key and re-encrypts the sums as digits before"
        " each ReLU.",
        deviations=(NETWORK, IN_KERNELS, *deviations),
    )


AGAINST_TENSORFHE = _exhibit(
    "A convolutional network's speedup with compression and with TensorFHE",
    {
        "tensorfhe": (TENSORFHE, DIGITS),
        "compression": (LAZY, DIGITS),
        f"compression, {share(1)} of digits": _CLAIMED,
        "tuned": (TUNED, DIGITS),
    },
    claim(37),
    "The thesis's text gives no values for this figure. The marker is the speedup in the chapter's"
    " introduction, which names no configuration, so we set it beside the fastest one.",
)
CUMULATIVE = _exhibit(
    "What each compression and each dropped digit adds to a network's speed",
    {"Layout": (LAYOUT, DIGITS), "+ PRNG": (PRNG, DIGITS)}
    | {"+ fusion": (FUSED, DIGITS), "+ lazy": (LAZY, DIGITS)}
    | {f"{share(kept)} of digits": (LAZY, kept) for kept in KEPT[1:]},
    claim(36),
    "Each row adds one technique to the row above it. Layout packs values to the bit, and PRNG"
    " regenerates half of a ciphertext from a seed. Fusion runs several operations as one kernel,"
    " which a sum of single operations cannot show. Lazy evaluation puts off the seeded half.",
)
