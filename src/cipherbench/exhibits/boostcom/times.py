"""Our own exhibit on comparison: every variant on every set."""

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, gain, guests, label, measured
from cipherbench.exhibits.boostcom import charts
from cipherbench.exhibits.boostcom.cells import (
    EQUAL_SECURITY,
    HELIB_THREADS,
    SETS,
    baseline_for,
    cautions,
    comparison,
    has_helib,
    sets_at,
)
from cipherbench.exhibits.boostcom.means import Speedups, coverage, mean_title, speedups
from cipherbench.parameters import load_parameters
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, figures, shown
from cipherbench.variants import find_variant

_VARIANTS = ("helib", "cpu", "cuhelib", "he_booster", "boostcom", "tuned")
_BASELINES = _VARIANTS[:2]


def _variants() -> list[str]:
    return [*_VARIANTS, *guests("compare")]


def _speedups(results: Results, variant: str, over: str) -> Speedups:
    baselines = {name: baseline_for(variant, name, over) for name in SETS}
    return speedups(results, baselines, {name: comparison(name, variant) for name in SETS})


def _cells(scale: Scale) -> list[Cell]:
    own = [comparison(s, name) for name in reversed(_variants()) for s in sets_at(scale)]
    return own + [baseline_for("boostcom", s, "cpu") for s in sets_at(scale)]


def _table(results: Results) -> Table:
    columns = ["Time (ms)", "Per integer (us)", *(f"Speedup over {name}" for name in _BASELINES)]
    costs = ["Margin (bits)", "Set-up (s)", "Device (GB)"]
    table = Table(["Set", "Variant", "Origin", *columns, *costs, "Notes"])
    for variant in map(find_variant, _variants()[1:]):
        found = [_speedups(results, variant.name, over) for over in _BASELINES]
        if present := [column for column in found if column.gains]:
            title = mean_title(present, "sets")
            means = (shown(column.partial_mean) for column in found)
            table.add(
                *(title, label(variant), "measured", "", "", *means, "", "", ""),
                coverage(found, "sets"),
                cells=(cell for column in found for cell in column.cells),
            )
    for r in measured(results, [comparison(s, name) for s in SETS for name in _variants()]):
        assert r.median_s and r.check
        params, variant = r.cell.params, find_variant(r.cell.variant)
        times = r.median_s * 1e3, r.median_s * 1e6 / load_parameters(params).integers
        baselines = [baseline_for(variant.name, params, over) for over in _BASELINES]
        table.add(
            *(params, label(variant), "measured", *map(figures, times)),
            *(shown(gain(results, baseline, r.cell)) for baseline in baselines),
            round(r.check.margin_bits or 0) if variant.library else "",
            *(shown(r.costs.setup_s), shown(r.costs.peak_device_bytes, 1e9)),
            cautions(results, r.cell, *baselines),
            cells=(record.cell for record in measured(results, [r.cell, *baselines])),
        )
    return table


def _draw(results: Results) -> Drawing:
    table = _table(results)
    if not table.rows:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 4.2, 1, 1)
    records = []
    for variant in map(find_variant, _variants()):
        if found := measured(results, [comparison(name, variant.name) for name in SETS]):
            points = [(SETS.index(r.cell.params), r) for r in found]
            look = {"color": variant.colour, "marker": variant.marker, "markersize": 5}
            style.plot_times(axes, points, 1e3, label=label(variant), **look)
            records += found
    ratios = (_speedups(results, variant, over) for variant in _variants() for over in _BASELINES)
    unequal = {SETS.index(name) for column in ratios for name in column.unequal}
    charts.shade_unequal(axes, unequal)
    ticks = [name.replace("-", "\n") for name in SETS]
    axes.set(xticks=range(len(SETS)), xticklabels=ticks, xlim=(-0.6, len(SETS) - 0.4))
    axes.set_xlabel("parameter set, with the bivariate (B) or univariate (U) circuit")
    axes.set_ylabel("time to compare two ciphertexts (ms)")
    style.log_y(axes)
    style.legend_above(figure, axes, columns=3)
    notes = [charts.SHADED] if unequal else []
    if not has_helib(results):
        notes.append("HElib was not measured.")
    notes.append("Points are medians with 95% intervals, measured on:")
    style.origin_line(figure, " ".join(notes), records)
    return Drawing(table, figure)


COMPARE = Exhibit(
    "cipherbench-compare",
    "Exact comparison of 64-bit integers",
    _draw,
    cells=_cells,
    method="Each time is for comparing one ciphertext full of integers with another, at the modulus"
    " size (log Q) that BoostCom's paper prints. All variants run the same circuits, on operands"
    " that include equal, adjacent and extreme values. The margin is the room for noise that the"
    f" result has left. {HELIB_THREADS} {EQUAL_SECURITY}",
    deviations=(
        "HElib, cuhelib and boostcom also estimate each ciphertext's noise as they go, and so does"
        " cpu when it is boostcom's baseline.",
    ),
)
