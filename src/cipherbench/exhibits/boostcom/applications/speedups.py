"""End-to-end speedups over HElib, and the claims about them."""

from collections.abc import Callable, Mapping
from functools import partial

from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, gain, measured, server_gain
from cipherbench.exhibits.boostcom.applications.cells import (
    CLIENT,
    MEAN,
    NAMES,
    REDUCTION,
    Series,
    bare,
    mean,
    names_at,
    plug_in_series,
    reduced,
    size_of,
)
from cipherbench.exhibits.boostcom.cells import HELIB_THREADS, cautions
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, figures, shown

BASELINES: dict[str, Series] = {
    "helib": partial(bare, variant="helib"),
    "cpu": partial(bare, variant="cpu", measure_norms=True),
}
GPU_ONLY: Series = partial(bare, variant="boostcom", threads=1)
HETEROGENEOUS: Series = partial(bare, variant="boostcom")
MANAGED: Series = partial(reduced, variant="boostcom", non_blocking=False)
_FULL: Series = partial(reduced, variant="boostcom")
_HE_BOOSTER: Series = partial(bare, variant="he_booster")
Findings = dict[str, Finding | str]


def _gains(results: Results, series: Series, over: str = "helib") -> list[float | None]:
    return [gain(results, BASELINES[over](name), series(name)) for name in NAMES]


def _finding(
    results: Results, value: Callable[[], float], text: str, *all_series: Series
) -> Finding | str:
    lacking = sum(_gains(results, series).count(None) for series in all_series)
    if lacking:
        return f"needs {len(all_series) * len(NAMES)} speedups over HElib, and lacks {lacking}"
    cells = [series(name) for series in (BASELINES["helib"], *all_series) for name in NAMES]
    return Finding(value(), "measured", tuple(measured(results, cells)), text)


def _mean_finding(results: Results, series: Series) -> Finding | str:
    text = "At reduced sizes, and on our engine."
    if own := mean(_gains(results, series, "cpu")):
        text += f" Against that engine without a GPU, the same ratio is {figures(own)}."
    return _finding(results, lambda: mean(_gains(results, series)) or 0, text, series)


def _paper_findings(results: Results) -> Findings:
    full, rival = (mean(_gains(results, series)) or 0 for series in (_FULL, _HE_BOOSTER))
    best, name = max(zip((g or 0 for g in _gains(results, _FULL)), NAMES, strict=True))
    margin = f"The means are {figures(full)} and {figures(rival)}; only boostcom compacts slots."
    return {
        "boostcom-claim-01": _mean_finding(results, _FULL),
        "boostcom-claim-02": _finding(results, lambda: best, f"The best is {name}.", _FULL),
        "boostcom-claim-03": _mean_finding(results, _HE_BOOSTER),
        "boostcom-claim-04": _finding(
            results, lambda: 100 * (full / rival - 1), margin, _FULL, _HE_BOOSTER
        ),
    }


def _table(results: Results, all_series: Mapping[str, Series]) -> Table:
    ratios = ["Speedup over helib", "Without the client", "Speedup over cpu"]
    table = Table(
        ["Application", "Size", "Series", "Origin", "Time (s)", "Client (s)", *ratios, "Notes"]
    )

    def gains(name: str, series: Series) -> list[float | None]:
        helib, cpu, cell = *(baseline(name) for baseline in BASELINES.values()), series(name)
        return [
            gain(results, helib, cell),
            server_gain(results, helib, cell),
            gain(results, cpu, cell),
        ]

    rows = {f"baseline ({over})": series for over, series in BASELINES.items()} | dict(all_series)
    for name, (title, series) in ((name, row) for name in NAMES for row in rows.items()):
        if r := results.ok(cell := series(name)):
            numbers = map(shown, (r.median_s, r.costs.client_s, *gains(name, series)))
            notes = cautions(results, BASELINES["helib"](name), cell)
            table.add(name, size_of(cell), title, "measured", *numbers, notes)
    for title, series in all_series.items():
        means = [mean(column) for column in zip(*(gains(n, series) for n in NAMES), strict=True)]
        if any(means):
            table.add(MEAN, "", title, "measured", "", "", *map(shown, means), "")
    return table


def _draw(
    all_series: Mapping[str, Series], findings: Callable[[Results], Findings], results: Results
) -> Drawing:
    extra = plug_in_series().items()
    all_series = {**all_series, **{k: s for k, s in extra if measured(results, map(s, NAMES))}}
    table = _table(results, all_series)
    over = "helib" if measured(results, map(BASELINES["helib"], NAMES)) else "cpu"
    bars = {title: _gains(results, series, over) for title, series in all_series.items()}
    if not any(map(any, bars.values())):
        return Drawing(table, findings=findings(results))
    ones = [1.0 if any(column) else None for column in zip(*bars.values(), strict=True)]
    bars = {f"baseline ({over})": ones, **bars}
    figure, [[axes]] = style.new_figure(9, 4, 1, 1)
    heights = {title: [*gains, mean(gains)] for title, gains in bars.items()}
    style.grouped_bars(axes, [*NAMES, "mean"], heights, {f"baseline ({over})": over})
    axes.set_ylabel(f"speedup over {over}")
    style.log_y(axes, (1, 2, 5))
    style.legend_above(figure, axes)
    cells = [series(name) for series in (BASELINES[over], *all_series.values()) for name in NAMES]
    text = "Measured at reduced sizes, on reimplementations. A gap is not measured. On:"
    style.origin_line(figure, text, measured(results, cells))
    return Drawing(table, figure, findings(results))


def _exhibit(
    id_: str,
    title: str,
    all_series: Mapping[str, Series],
    findings: Callable[[Results], Findings],
    method: str,
    *deviations: str,
) -> Exhibit:
    def cells(scale: Scale) -> list[Cell]:
        wanted = (*BASELINES.values(), *all_series.values(), *plug_in_series().values())
        return list(dict.fromkeys(series(name) for series in wanted for name in names_at(scale)))

    return Exhibit(
        id_,
        title,
        partial(_draw, all_series, findings),
        cells=cells,
        method=f"Each time is one whole run. {method} The baselines have neither the slot manager"
        " nor non-blocking comparison, and only private_q has work for the latter to overlap."
        f" {HELIB_THREADS}",
        deviations=(
            REDUCTION,
            CLIENT,
            "The reimplementations run on our engine and not inside HElib.",
            *deviations,
        ),
    )


_ADDED = {"+ slot manager": MANAGED, "+ non-blocking": _FULL}
CUMULATIVE = _exhibit(
    "thesis-fig-4.9",
    "BoostCom on five applications",
    {"hybrid CPU/GPU": HETEROGENEOUS, **_ADDED},
    lambda results: {
        "thesis-claim-34": _mean_finding(results, HETEROGENEOUS),
        "thesis-claim-35": _mean_finding(results, MANAGED),
    },
    "Each series adds to the one before it.",
)
AGAINST_HE_BOOSTER = _exhibit(
    "boostcom-fig-8",
    "BoostCom and HE-Booster on five applications",
    {"he_booster": _HE_BOOSTER, "boostcom": _FULL},
    _paper_findings,
    "boostcom has every optimisation, and he_booster runs the baselines' circuits.",
)
BREAKDOWN = _exhibit(
    "boostcom-fig-9",
    "What each of BoostCom's optimisations is worth to an application",
    {"GPU-only": GPU_ONLY, "heterogeneous": HETEROGENEOUS, **_ADDED},
    lambda results: {"boostcom-claim-05": _mean_finding(results, GPU_ONLY)},
    "GPU-only has one host thread for everything, and each series adds to the one before it.",
    "The paper does not say whether threads or the slot manager come first. We follow its Table 5.",
)
