"""The network run whole, beside the thesis's way of estimating its time."""

from functools import partial

from cipherbench.circuits.precision import DIGITS
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import (
    Drawing,
    Exhibit,
    Results,
    application_guests,
    gain,
    measured,
    server_gain,
    sharing,
)
from cipherbench.exhibits.compression.cells import (
    BASELINE,
    CHAINED,
    IN_KERNELS,
    JUDGED_SET,
    KEPT,
    LAZY,
    LEVELS,
    NETWORK,
    OPERATIONS,
    PRNG,
    TENSORFHE,
    TUNED,
    WIDTHS,
    Series,
    as_series,
    sets_at,
    share,
)
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, figures, shown

Bars = dict[str, tuple[Series, int]]
"""By title, each with the digits that it compares."""


def _operations(series: Series, params: str) -> list[Cell]:
    """Lazy evaluation has nothing to leave undone in a key switch."""
    return [
        (PRNG if series is LAZY and name not in CHAINED else series).cell(name, params)
        for name in OPERATIONS
    ]


def _estimate(results: Results, params: str, series: Series, kept: int) -> float | None:
    whole, timed = (
        results.ok(series.cnn(params, kept)),
        measured(results, _operations(series, params)),
    )
    if not whole or len(timed) < len(OPERATIONS):
        return None
    return sum(whole.operations[r.cell.workload] * (r.median_s or 0) for r in timed)


def _row(results: Results, params: str, series: Series, kept: int) -> list[str]:
    cell, first = series.cnn(params, kept), BASELINE.cnn(params)
    record, summed = results.records[cell], _estimate(results, params, series, kept)
    before = _estimate(results, params, BASELINE, DIGITS)
    return [
        *(shown(seconds, 1e-3) for seconds in (record.median_s, record.costs.client_s, summed)),
        *(shown(ratio(results, first, cell)) for ratio in (gain, server_gain)),
        shown(before / summed if before and summed else None),
        shown(gain(results, series.cnn(params), cell)),
        *(shown(record.costs.peak_device_bytes, 1e9), results.notes([cell])),
    ]


def _draw(bars: Bars, claim: str, results: Results) -> Drawing:
    findings = {claim: _finding(results)}
    present = [name for name in application_guests("cnn") if name in results.variants]
    bars = _with(bars, present)
    times = ["Time (ms)", "Client (ms)", "Summed (ms, derived)"]
    ratios = ["Speedup", "Without the client", "Summed speedup (derived)", "From precision alone"]
    table = Table(["Set", "Series", "Origin", *times, *ratios, "Device (GB)", "Notes"])
    cells = {title: [series.cnn(s, kept) for s in WIDTHS] for title, (series, kept) in bars.items()}
    for params in WIDTHS:
        for title, (series, kept) in bars.items():
            if results.ok(series.cnn(params, kept)):
                table.add(params, title, "measured", *_row(results, params, series, kept))
    gains = {
        title: [gain(results, BASELINE.cnn(cell.params), cell) for cell in row]
        for title, row in cells.items()
    }
    if not any(map(any, gains.values())):
        return Drawing(table, findings=findings)
    figure, [[axes]] = style.new_figure(max(7, 1.5 * len(bars)), 4, 1, 1)
    style.grouped_bars(axes, [f"{bits}-bit primes" for bits in WIDTHS.values()], gains)
    axes.set_ylabel(f"speedup over {BASELINE.variant} with all digits")
    axes.grid(axis="y")
    style.legend_above(figure, axes)
    records = measured(results, (cell for row in cells.values() for cell in row))
    style.origin_line(figure, "Measured on whole runs. A gap is not measured. On:", records)
    return Drawing(table, figure, findings)


def _with(bars: Bars, plug_ins: list[str]) -> Bars:
    extra = {title: (series, DIGITS) for title, series in as_series(plug_ins).items()}
    return {BASELINE.variant: (BASELINE, DIGITS), **bars, **extra}


def _finding(results: Results) -> Finding | str:
    cells = BASELINE.cnn(JUDGED_SET), LAZY.cnn(JUDGED_SET), LAZY.cnn(JUDGED_SET, 1)
    first, whole, quarter = cells
    total, own = (gain(results, first, cell) for cell in (quarter, whole))
    if not (total and own):
        return f"needs cnn on {JUDGED_SET}, on hundred_x and on compression"
    text = f"Compression gives {figures(own)}, and lost precision {figures(total / own)}."
    return Finding(total, "measured", tuple(measured(results, cells)), text)


def _exhibit(id_: str, title: str, bars: Bars, claim: str) -> Exhibit:
    def cells(scale: Scale) -> list[Cell]:
        wanted = _with(bars, application_guests("cnn")).values()
        found = (
            cell
            for params in sets_at(scale)
            for series, kept in wanted
            for cell in (series.cnn(params, kept), *_operations(series, params))
        )
        return list(dict.fromkeys(found))

    return Exhibit(
        id_,
        title,
        partial(_draw, bars, claim),
        cells=cells,
        sides=sharing(lambda cell: cell.params),
        method="Each time is one whole run on one image, with the key holder's re-encoding and all"
        " deferred work. The summed estimate is the thesis's method: each operation's count times"
        " its measured time on fresh ciphertexts at the top level. It leaves out the key holder,"
        " modulus switching and deferred work, and gains nothing from lower levels or hoisting.",
        deviations=(NETWORK, IN_KERNELS),
    )


AGAINST_TENSORFHE = _exhibit(
    "thesis-fig-5.6",
    "Compression and TensorFHE on a convolutional network",
    {
        "tensorfhe": (TENSORFHE, DIGITS),
        "compression": (LAZY, DIGITS),
        f"compression, {share(1)} of digits": (LAZY, 1),
        "tuned": (TUNED, DIGITS),
    },
    "thesis-claim-37",
)
CUMULATIVE = _exhibit(
    "thesis-fig-5.7",
    "What compression and lost precision are each worth to that network",
    {title: (series, DIGITS) for title, series in LEVELS.items()}
    | {f"{share(kept)} of digits": (LAZY, kept) for kept in KEPT[1:]},
    "thesis-claim-36",
)
