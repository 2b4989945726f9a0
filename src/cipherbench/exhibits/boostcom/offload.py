"""What each of BoostCom's optimisations is worth to a comparison, in HElib and on our engine."""

from functools import partial
from itertools import product
from typing import TYPE_CHECKING, cast

from cipherbench.claims.catalogue import claim
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, gain, measured
from cipherbench.exhibits.boostcom import charts, offload_claims
from cipherbench.exhibits.boostcom.cells import (
    BUSY,
    CIRCUITS,
    CUHELIB,
    EQUAL_SECURITY,
    HELIB_THREADS,
    SETS,
    SMALL_LOOPS,
    busy,
    cautions,
    profile_of,
    sets_at,
)
from cipherbench.exhibits.boostcom.means import MEAN, coverage
from cipherbench.exhibits.boostcom.offload_series import (
    BASELINE,
    BASELINES,
    PLAIN,
    PROFILED_SET,
    SERIES,
    cell_of,
    cells_of,
    plug_in_series,
    rivals,
    sets_of,
    speedups_of,
)
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAPERS = "cuhelib"


def _series(variant: str) -> list[str]:
    return [*(name for name in SERIES if variant == _PAPERS or name != PLAIN), *plug_in_series()]


def _published(variant: str, circuit: str) -> dict[str, float]:
    """Give the paper's mean speedup of each series for which its text has one."""
    about = offload_claims.SPEEDUP_CLAIMS.items() if variant == _PAPERS else ()
    return {series: claim(id_).value for id_, (series, circuits) in about if circuit in circuits}


def _busy(results: Results, cell: Cell) -> float | None:
    """A backend of the engine times its own kernels, and needs no profile."""
    r = results.ok(cell)
    if r and r.median_s and r.costs.gpu_busy_s:
        return 100 * r.costs.gpu_busy_s / r.median_s
    return busy(results, cell)


def _table(results: Results, variant: str) -> Table:
    over = BASELINES[variant]
    columns = ["Time (s)", f"Speedup over {over}", "GPU busy (%)"]
    table = Table(["Set", "Series", "Origin", *columns, "Notes"])
    for name, series in product(SETS, (BASELINE, *_series(variant))):
        cell, baseline = (cell_of(name, s, variant) for s in (series, BASELINE))
        if record := results.ok(cell):
            row = map(shown, (record.median_s, gain(results, baseline, cell), _busy(results, cell)))
            title = f"{BASELINE} ({over})" if series == BASELINE else series
            behind = [r.cell for r in measured(results, [cell, baseline, profile_of(cell)])]
            table.add(
                name, title, "measured", *row, cautions(results, cell, baseline), cells=behind
            )
    for letter, series in product(CIRCUITS, _series(variant)):
        if not (found := speedups_of(results, series, letter, variant)).lacking:
            start = f"{MEAN}, {CIRCUITS[letter]}", series, "measured", ""
            table.add(*start, shown(found.mean), "", coverage([found], "sets"), cells=found.cells)
    for letter, circuit in CIRCUITS.items():
        for series, value in _published(variant, letter).items():
            note = "The paper's mean covers all ten sets, on an RTX 3090."
            table.add(f"{MEAN}, {circuit}", series, "quoted", "", value, "", note)
    return table


def _figure(results: Results, variant: str) -> "Figure | None":
    everywhere = {s: speedups_of(results, s, "BU", variant) for s in _series(variant)}
    drawn = {s: found for s, found in everywhere.items() if s in SERIES or found.gains}
    if not any(found.gains for found in drawn.values()):
        return None
    figure, panels = style.new_figure(style.PAGE_WIDTH, 5.8, 2, 1, sharey=True)
    for [axes], (letter, circuit) in zip(panels, CIRCUITS.items(), strict=True):
        names = sets_of(letter)
        bars = {series: found.only(names) for series, found in drawn.items()}
        groups, marks = [name[:-2] for name in names], {"mean": _published(variant, letter)}
        charts.speedup_bars(axes, groups, bars, BASELINES[variant], marks)
        axes.set_title(f"{circuit.capitalize()} circuit")
    panels[-1, 0].set_xlabel("parameter set")
    style.legend_above(figure, *panels[:, 0], columns=4)
    shown_cells = [c for s in (BASELINE, *drawn) for c in cells_of(s, "BU", variant).values()]
    key = 'The series "all" has the three GPU optimisations, and "mt" has digit threads.'
    note = charts.bars_note(drawn.values())
    style.origin_line(figure, f"{key} {note}", measured(results, shown_cells))
    return cast("Figure", figure)


def _draw_in_helib(results: Results) -> Drawing:
    answers = offload_claims.findings(results), offload_claims.second_answers(results)
    return Drawing(_table(results, _PAPERS), _figure(results, _PAPERS), *answers)


def _timed(variant: str, scale: Scale) -> list[Cell]:
    series = BASELINE, *reversed(_series(variant))
    return [cell_of(name, s, variant) for s in series for name in sets_at(scale)]


def _cells_in_helib(scale: Scale) -> list[Cell]:
    """List the cells that are drawn, their profiles, and what the claims' second answers need."""
    names, claimed = sets_at(scale), dict(offload_claims.SPEEDUP_CLAIMS.values())
    profiled = [cell_of(name, series) for series in offload_claims.PROFILED for name in names]
    profiled += [cell_of(name, PLAIN) for name in names if name == PROFILED_SET]
    on_engine = [cell_of(name, series, "boostcom") for series in claimed for name in names]
    others = (cell for name in names for cell in rivals(name))
    return list(
        dict.fromkeys([*_timed(_PAPERS, scale), *map(profile_of, profiled), *on_engine, *others])
    )


def _is_quick(cell: Cell) -> bool:
    return len(cell.options) <= 1 and cell.kind == "timing"


OPTIMISATIONS = Exhibit(
    "thesis-fig-4.10",
    "What BoostCom's optimisations are worth to a comparison",
    _draw_in_helib,
    cells=fewer(_cells_in_helib, _is_quick),
    method=f'{CUHELIB} Each of its series has only the optimisations that it names, and "all" has'
    ' the first three. The series "mt" is HElib with threads for the tests of each digit, and'
    f" no GPU. {BUSY} {HELIB_THREADS} {EQUAL_SECURITY}",
    deviations=(
        "The paper does not say whether the bar of a single optimisation offloads the other steps"
        " in their plain form or leaves them on the CPU. We offload them, and add a bar for plain"
        " offloading.",
        "The paper does not say where a transform's values are filtered without branch removal. We"
        " leave that to the host, which is faster than one thread of a GPU.",
        SMALL_LOOPS,
        "The paper takes the mean of ten runs. Here a run of over five seconds is timed once.",
    ),
)
ON_OUR_ENGINE = Exhibit(
    "cipherbench-offload",
    "BoostCom's optimisations on a modern engine",
    lambda results: Drawing(_table(results, "boostcom"), _figure(results, "boostcom")),
    cells=fewer(partial(_timed, "boostcom"), _is_quick),
    method="The variant boostcom offloads the paper's three steps from our own engine instead of"
    " HElib. Every series offloads all three, and has only the optimisations that it names. The"
    " baseline cpu is the same engine without a GPU, and here it estimates noise too. A speedup"
    " over it is the net effect of offloading, which also gives up the steps that cpu fuses. GPU"
    " busy is the share of the time in which any kernel ran, measured by CUDA events.",
    deviations=("Without branch removal, boostcom filters each row on one thread of the GPU.",),
)
