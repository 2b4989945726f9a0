"""What LITE costs on the regular benchmarks, by kind of shuffle."""

from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.lite import bars
from cipherbench.exhibits.lite.cells import (
    LARGE,
    MEAN,
    PAPER,
    SETS,
    and_mean,
    finding,
    is_quick,
    overhead,
    sets_at,
    timing,
    with_baselines,
)
from cipherbench.lite.benchmarks import REGULAR
from cipherbench.records import Cell, Scale
from cipherbench.variants import Value

_NAIVE, _MASKED, _OPTIMISED, _DIRECT, _TUNED = _NAMES = (
    "naive shuffle (%)",
    "masked (%)",
    "masked and delayed (%)",
    "no shuffles in loads (%)",
    "tuned (%)",
)
_SHUFFLES = {_NAIVE: "naive", _MASKED: "masked", _DIRECT: "direct"}
_SERIES = {PAPER: _NAMES, LARGE: (_NAIVE, _OPTIMISED, _TUNED)}
_CLAIMS = {
    "thesis-claim-04": (_OPTIMISED, MEAN),
    "thesis-claim-06": (_NAIVE, MEAN),
    "thesis-claim-07": (_NAIVE, "spmv"),
    "thesis-claim-08": (_NAIVE, "mm"),
    "thesis-claim-09": (_NAIVE, "gridding"),
    "thesis-claim-10": (_NAIVE, "stencil"),
    "thesis-claim-11": (_DIRECT, MEAN),
    "thesis-claim-12": (_MASKED, "spmv"),
    "thesis-claim-13": (_OPTIMISED, "mm"),
    "thesis-claim-14": (_MASKED, "gridding"),
    "thesis-claim-15": (_MASKED, "stencil"),
    "thesis-claim-16": (_OPTIMISED, "gridding"),
    "thesis-claim-17": (_OPTIMISED, "stencil"),
}


def _cell(name: str, params: str, series: str) -> Cell:
    options: dict[str, Value] = {"shuffle": _SHUFFLES[series]} if series in _SHUFFLES else {}
    return timing(name, params, "tuned" if series == _TUNED else "lite", **options)


def _cells(scale: Scale) -> list[Cell]:
    return with_baselines(
        _cell(name, params, series)
        for params in sets_at(scale)
        for name in REGULAR
        for series in _SERIES[params]
    )


def _draw(results: Results) -> Drawing:
    names, cells = [*REGULAR, MEAN], _cells("paper")
    panels = {
        params: {
            series: and_mean([overhead(results, _cell(name, params, series)) for name in REGULAR])
            for series in _SERIES[params]
        }
        for params in SETS
    }
    findings = {}
    for claim, (series, name) in _CLAIMS.items():
        own = with_baselines(_cell(n, PAPER, series) for n in REGULAR if name in (n, MEAN))
        values = {key: each[names.index(name)] for key, each in panels[PAPER].items()}
        text = "Each block takes 320 table lookups, and a warp works on 8 blocks at a time."
        if series != _DIRECT and values[_DIRECT] is not None:
            text += f" Without shuffles in loads it is {bars.signed(values[_DIRECT])}%."
        findings[claim] = finding(results, values[series], own, text)
    origin = "Measured, with lite a reimplementation."
    return Drawing(
        bars.table(results, names, panels, cells),
        bars.figure(
            results, names, panels, cells, "overhead (%)", origin, left_out=[_MASKED, _DIRECT]
        ),
        findings,
    )


OVERHEADS = Exhibit(
    "thesis-fig-3.7",
    "LITE's overhead on the regular benchmarks",
    _draw,
    cells=fewer(_cells, is_quick),
    method="Kernel time over plain's, in XTS with a tweak for each block. A mean is that of the"
    " slowdowns, geometric, less one. tuned has units of 4 KiB. Claims are judged on lite-paper.",
    deviations=(
        "The thesis stacks encryption and shuffles, and does not say how it parts them. Our bars"
        " are whole overheads, and the table has a run without shuffles in loads for AES alone.",
        "Its listings cannot work as printed, and it has no atomics. Ours are corrected, and"
        " gridding and histo pay for their atomics.",
        "The axis is logarithmic, where the thesis cuts it at 3%.",
    ),
)
