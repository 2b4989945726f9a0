"""What LITE costs on the regular benchmarks, with each kind of shuffle."""

from cipherbench.claims.catalogue import claim
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.lite import bars, stacks
from cipherbench.exhibits.lite.bars import Series
from cipherbench.exhibits.lite.cells import (
    CIPHER_ALONE,
    DIRECT,
    MASKED,
    MEAN,
    NAIVE,
    OPTIMISED,
    PAPER,
    Readings,
    combine,
    is_quick,
    rung,
    rung_cells,
    with_baselines,
    with_mean,
)
from cipherbench.exhibits.lite.cipher import AES_RATE
from cipherbench.exhibits.lite.findings import against_tuned, finding, remark, tuned_cells
from cipherbench.exhibits.lite.ideal import IDEAL, bound, ideal_cipher, with_bound
from cipherbench.exhibits.lite.stacks import Stack
from cipherbench.lite.benchmarks import REGULAR
from cipherbench.records import Cell, Scale

_CIPHER = Series("cipher alone (%)")
_NAIVE = Series("naive shuffle (%)")
_MASKED = Series("masked (%)")
_OPTIMISED = Series("masked and delayed (%)")
_DIRECT = Series("direct loads (%)")
_RUNGS = {
    _CIPHER: CIPHER_ALONE,
    _NAIVE: NAIVE,
    _MASKED: MASKED,
    _OPTIMISED: OPTIMISED,
    _DIRECT: DIRECT,
}
_OPENINGS = {
    _CIPHER: "Without the shuffles that gather blocks, the cipher",
    _NAIVE: "With the naive shuffle, LITE",
    _MASKED: "With the masked shuffle, LITE",
    _OPTIMISED: "With masked and delayed shuffles, LITE",
}
_CLAIMS = {
    "thesis-claim-04": (_OPTIMISED, MEAN),
    "thesis-claim-06": (_NAIVE, MEAN),
    "thesis-claim-07": (_NAIVE, "spmv"),
    "thesis-claim-08": (_NAIVE, "mm"),
    "thesis-claim-09": (_NAIVE, "gridding"),
    "thesis-claim-10": (_NAIVE, "stencil"),
    "thesis-claim-11": (_CIPHER, MEAN),
    "thesis-claim-12": (_MASKED, "spmv"),
    "thesis-claim-13": (_OPTIMISED, "mm"),
    "thesis-claim-14": (_MASKED, "gridding"),
    "thesis-claim-15": (_MASKED, "stencil"),
    "thesis-claim-16": (_OPTIMISED, "gridding"),
    "thesis-claim-17": (_OPTIMISED, "stencil"),
}
_STACKED = {
    _NAIVE: ("naive LITE", "naive shuffles"),
    _OPTIMISED: ("optimised LITE", "masked and delayed shuffles"),
}


def _cells(scale: Scale) -> list[Cell]:
    timed = rung_cells(REGULAR, list(_RUNGS.values()))
    return [*with_baselines(timed), *tuned_cells(REGULAR), AES_RATE]


def _fastest(panel: bars.Panel) -> Readings:
    """Give each benchmark its best form that encrypts, since the thesis chooses for each."""
    whole = [readings for series, readings in panel.items() if series != _CIPHER]
    return with_mean({name: combine(min, *(each[name] for each in whole)) for name in REGULAR})


def _draw(results: Results) -> Drawing:
    panel = {series: rung(results, REGULAR, options) for series, options in _RUNGS.items()}
    least, fastest = ideal_cipher(results, REGULAR), _fastest(panel)
    published = {place: claim(name).value for name, place in _CLAIMS.items()}
    findings, best = {}, {}
    for name, (series, benchmark) in _CLAIMS.items():
        reading = panel[series][benchmark]
        kernels = "the regular kernels" if benchmark == MEAN else benchmark
        found = f"{_OPENINGS[series]} added {{}} to the time of {kernels}"
        remarks = [bound(results, least[benchmark], published[series, benchmark])]
        if series == _OPTIMISED:
            choice = "The best choice of shuffles or direct loads added {}."
            remarks.append(remark(choice, fastest[benchmark]))
        if series != _CIPHER:
            remarks.append(remark("The cipher alone added {}.", panel[_CIPHER][benchmark]))
            best[name] = against_tuned(results, reading.cells)
        judged = finding(results, name, reading, found, *remarks)
        findings[name] = with_bound(judged, least[benchmark])
    drawn = [
        Stack(form, "cipher alone", panel[_CIPHER], part, panel[series], bars.of(published, series))
        for series, (form, part) in _STACKED.items()
    ]
    table = bars.table(results, {PAPER: panel | {IDEAL: least}}, published)
    return Drawing(table, stacks.figure(results, drawn), findings, best)


OVERHEADS = Exhibit(
    "thesis-fig-3.7",
    "LITE's overhead on the regular benchmarks",
    _draw,
    cells=fewer(_cells, lambda cell: is_quick(cell) or cell == AES_RATE),
    method=f"A shuffle gathers a 16-byte block from the four threads that hold it. {stacks.METHOD}",
    deviations=(
        bars.OUR_KERNELS,
        stacks.SPLIT,
        "The four threads divide their block's cipher among them, which is faster than leaving it"
        " to one. Their exchanges between rounds count as part of the cipher.",
        "The thesis's listings cannot work as printed, so we corrected them. It does not mention"
        " atomics, whose cost gridding and histo include.",
        "The thesis cuts its axis at 3%, and we do not.",
    ),
)
