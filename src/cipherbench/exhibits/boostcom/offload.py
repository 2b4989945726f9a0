"""What each of BoostCom's optimisations is worth to a comparison, and the claims about that."""

from functools import partial
from statistics import geometric_mean

from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, guests
from cipherbench.exhibits.boostcom.cells import (
    CIRCUITS,
    HELIB_THREADS,
    SETS,
    baseline_for,
    cautions,
    comparison,
    gain,
    has_helib,
    measured,
    sets_at,
)
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, figures, shown

_ON_THE_GPU = ("layout_transformation", "branch_removal", "plan_reuse")
_ALL = (*_ON_THE_GPU, "digit_threads")
_SERIES = {
    **{option.replace("_", " "): (option,) for option in _ON_THE_GPU},
    "all": _ON_THE_GPU,
    "mt": ("digit_threads",),
    "all+mt": _ALL,
}
"""The options that each has on."""
_baseline = partial(baseline_for, "boostcom")
_SPEEDUP_CLAIMS = {
    "boostcom-claim-08": ("all", "BU"),
    "boostcom-claim-09": ("mt", "B"),
    "boostcom-claim-10": ("mt", "U"),
    "boostcom-claim-11": ("all+mt", "B"),
    "boostcom-claim-12": ("all+mt", "U"),
}


def _series() -> list[str]:
    """A plug-in's is its name in brackets, which cannot be taken for one of the paper's."""
    return [*_SERIES, *(f"({name})" for name in guests("compare"))]


def _cell(params: str, series: str) -> Cell:
    if series not in _SERIES:
        return comparison(params, series[1:-1])
    return comparison(params, "boostcom", **{o: False for o in _ALL if o not in _SERIES[series]})


def _cells(scale: Scale) -> list[Cell]:
    baselines = [
        _baseline(name, variant) for variant in ("helib", "cpu") for name in sets_at(scale)
    ]
    return baselines + [
        _cell(name, series) for series in reversed(_series()) for name in sets_at(scale)
    ]


def _sets(circuits: str) -> list[str]:
    return [name for name in SETS if name[-1] in circuits]


def _gains(results: Results, series: str, circuits: str, over: str) -> list[float | None]:
    return [gain(results, _baseline(name, over), _cell(name, series)) for name in _sets(circuits)]


def _mean(gains: list[float | None]) -> float | None:
    """Only of all the sets."""
    return geometric_mean(filter(None, gains)) if all(gains) else None


def _busy(results: Results, cell: Cell) -> float | None:
    """The percentage of the time in which a kernel ran."""
    r = results.ok(cell)
    return (
        100 * r.costs.gpu_busy_s / r.median_s if r and r.median_s and r.costs.gpu_busy_s else None
    )


def _speedup_finding(results: Results, series: str, circuits: str) -> Finding | str:
    gains = _gains(results, series, circuits, "helib")
    if (mean := _mean(gains)) is None:
        return f"needs HElib and boostcom on {len(gains)} sets, and {gains.count(None)} lack one"
    cells = [c for name in _sets(circuits) for c in (_baseline(name, "helib"), _cell(name, series))]
    text = "boostcom runs on our engine, whose base conversion needs no big integers."
    if own := _mean(_gains(results, series, circuits, "cpu")):
        text += f" Against that engine without a GPU, the same ratio is {figures(own)}."
    return Finding(mean, "measured", tuple(measured(results, cells)), text)


def _utilisation_findings(results: Results) -> dict[str, Finding | str]:
    claims = ("boostcom-claim-07", "boostcom-claim-13", "boostcom-claim-14")
    cells = [_cell(name, series) for name in SETS for series in ("all", "all+mt")]
    shares = [share for cell in cells if (share := _busy(results, cell))]
    if lacking := len(cells) - len(shares):
        return dict.fromkeys(claims, f"needs {len(cells)} boostcom cells, and lacks {lacking}")
    alone, threaded = shares[::2], shares[1::2]
    rises = [100 * (new / old - 1) for old, new in zip(alone, threaded, strict=True)]
    text = (
        f"Kernels run for {min(alone):.1f}% to {max(alone):.1f}% of a comparison with one"
        f" host thread, and {min(threaded):.1f}% to {max(threaded):.1f}% with all."
    )
    values, records = (max(alone), min(rises), max(rises)), tuple(measured(results, cells))
    return {c: Finding(v, "measured", records, text) for c, v in zip(claims, values, strict=True)}


def _table(results: Results) -> Table:
    columns = ["Time (s)", "Speedup over helib", "Speedup over cpu", "GPU busy (%)"]
    table = Table(["Set", "Series", "Origin", *columns, "Notes"])
    for r in measured(results, [_baseline(s, over) for s in SETS for over in ("helib", "cpu")]):
        alone = shown(r.median_s), "", "", "", "; ".join(r.cautions)
        table.add(r.cell.params, f"baseline ({r.cell.variant})", "measured", *alone)
    for name, series in ((name, series) for name in SETS for series in _series()):
        if record := results.ok(cell := _cell(name, series)):
            gains = (gain(results, _baseline(name, over), cell) for over in ("helib", "cpu"))
            row = map(shown, (record.median_s, *gains, _busy(results, cell)))
            table.add(
                name, series, "measured", *row, cautions(results, _baseline(name, "helib"), cell)
            )
    for letter, series in ((letter, series) for letter in CIRCUITS for series in _series()):
        if any(means := [_mean(_gains(results, series, letter, o)) for o in ("helib", "cpu")]):
            table.add(
                f"Geometric mean, {CIRCUITS[letter]}",
                series,
                "measured",
                "",
                *map(shown, means),
                "",
                "",
            )
    return table


def _draw(results: Results) -> Drawing:
    findings = {c: _speedup_finding(results, *about) for c, about in _SPEEDUP_CLAIMS.items()}
    findings |= _utilisation_findings(results)
    table, over = _table(results), "helib" if has_helib(results) else "cpu"
    if not any(any(_gains(results, series, "BU", over)) for series in _series()):
        return Drawing(table, findings=findings)

    figure, panels = style.new_figure(11, 6.4, 2, 1, sharey=True)
    for [axes], (letter, circuit) in zip(panels, CIRCUITS.items(), strict=True):
        bars = {series: _gains(results, series, letter, over) for series in _series()}
        bars = {series: gains for series, gains in bars.items() if series in _SERIES or any(gains)}
        ones = [1.0 if any(column) else None for column in zip(*bars.values(), strict=True)]
        bars = {f"baseline ({over})": ones, **bars}
        names = [*(name[:-2] for name in _sets(letter)), "mean"]
        style.grouped_bars(axes, names, {k: [*gains, _mean(gains)] for k, gains in bars.items()})
        axes.set(title=circuit, ylabel=f"speedup over {over}")
        style.log_y(axes, (1, 2, 5))
    style.legend_above(figure, *panels[:, 0])
    records = measured(
        results, [c for c in _cells("paper") if c.variant not in {"helib", "cpu"} - {over}]
    )
    style.origin_line(
        figure, "Measured, with boostcom a reimplementation. A gap is not measured. On:", records
    )
    return Drawing(table, figure, findings)


OPTIMISATIONS = Exhibit(
    "thesis-fig-4.10",
    "What BoostCom's optimisations are worth to a comparison",
    _draw,
    cells=fewer(_cells, lambda cell: len(cell.options) <= 1),
    method="Every series offloads the transforms, the norms and element-wise work, and has only the"
    " optimisations that it names: all is the first three, and mt is digit-level threads. The"
    " speedup over cpu, which here measures norms too, is the net effect of offloading, which"
    " also gives up cpu's fused steps. GPU busy is the share of the time in which any kernel ran,"
    f" by CUDA events. {HELIB_THREADS}",
    deviations=(
        "boostcom runs on our engine and not inside HElib, so its host steps are cheaper.",
        "The paper does not say whether a single optimisation's bar offloads the other components"
        " in their plain form or leaves them on the CPU. We offload them.",
        "The paper counts six bars and names seven.",
    ),
)
