"""What LITE costs on the regular benchmarks, with each kind of shuffle."""

from dataclasses import replace

from cipherbench.claims.catalogue import claim
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.lite import bars
from cipherbench.exhibits.lite.bars import Series
from cipherbench.exhibits.lite.cells import (
    LARGE,
    MEAN,
    PAPER,
    SETS,
    Reading,
    is_quick,
    overheads,
    sets_at,
    timing,
    with_baselines,
    with_mean,
)
from cipherbench.exhibits.lite.cipher import AES_RATE, bytes_per_second
from cipherbench.exhibits.lite.findings import Remark, against_tuned, finding, remark
from cipherbench.exhibits.lite.floor import least_overhead
from cipherbench.lite.benchmarks import REGULAR
from cipherbench.records import Cell, Scale
from cipherbench.tables import quantity, shown
from cipherbench.variants import Value

_NAIVE = Series("naive shuffle (%)", "lite, naive shuffle")
_MASKED = Series("masked (%)", "lite, masked shuffle")
_OPTIMISED = Series("masked and delayed (%)", "lite, masked and delayed shuffle", "lite")
_DIRECT = Series("no shuffles in loads (%)", "lite, no shuffles in loads")
_TUNED = Series("tuned (%)", bars.TUNED_LABEL, "tuned")
_SHUFFLES = {_NAIVE: "naive", _MASKED: "masked", _DIRECT: "direct"}
_SERIES = {
    PAPER: (_NAIVE, _MASKED, _OPTIMISED, _DIRECT, _TUNED),
    LARGE: (_NAIVE, _OPTIMISED, _TUNED),
}
_OPENINGS = {
    _NAIVE: "With the naive shuffle",
    _MASKED: "With the masked shuffle",
    _OPTIMISED: "With masked and delayed shuffles",
    _DIRECT: "Without shuffles in loads",
}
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


def _cell(name: str, params: str, series: Series) -> Cell:
    options: dict[str, Value] = {"shuffle": _SHUFFLES[series]} if series in _SHUFFLES else {}
    return timing(name, params, "tuned" if series == _TUNED else "lite", **options)


def _cells(scale: Scale) -> list[Cell]:
    timed = (_cell(n, p, series) for p in sets_at(scale) for n in REGULAR for series in _SERIES[p])
    return [*with_baselines(timed), AES_RATE]


def _bound(results: Results, least: Reading, published: float) -> Remark | None:
    """Say what the cipher alone must cost, and whether that leaves room for the published value."""
    if least.value is None:
        return None
    rate = shown(bytes_per_second(results, AES_RATE).value, 1e9)
    effect = "could hide entirely behind the other work"
    if least.value:
        room = "already exceeds" if least.value > published else "leaves room for"
        effect = (
            f"would add at least {quantity(least.value, '%')}, which {room} the published value"
        )
    text = f"An ideal cipher, at the {rate} GB/s measured here for AES, {effect}."
    return Remark(text, tuple(least.cells))


def _with_bound(found: Finding | str, least: Reading) -> Finding | str:
    if isinstance(found, str) or not least.value:
        return found
    added = quantity(least.value, "%")
    return replace(found, key_point=f"Even ideal software AES would add {added} to our kernels.")


def _draw(results: Results) -> Drawing:
    panels = {
        p: {s: overheads(results, (_cell(name, p, s) for name in REGULAR)) for s in _SERIES[p]}
        for p in SETS
    }
    least = with_mean({n: least_overhead(results, timing(n, PAPER, "plain")) for n in REGULAR})
    published = {place: claim(name).value for name, place in _CLAIMS.items()}
    findings, best = {}, {}
    for name, (series, benchmark) in _CLAIMS.items():
        reading, direct = (panels[PAPER][each][benchmark] for each in (series, _DIRECT))
        kernels = "our regular kernels" if benchmark == MEAN else benchmark
        found = f"{_OPENINGS[series]}, LITE added {{}} to the time of {kernels}"
        remarks = [_bound(results, least[benchmark], published[series, benchmark])]
        if series != _DIRECT:
            remarks.append(remark("Without shuffles in loads, LITE added {}.", direct))
        findings[name] = _with_bound(
            finding(results, name, reading, found, *remarks), least[benchmark]
        )
        best[name] = against_tuned(results, reading.cells)
    bound = {Series("least for one AES pass (%)", origin="derived"): least}
    table = bars.table(results, panels | {PAPER: panels[PAPER] | bound}, published)
    plots = bars.by_set(panels, published)
    return Drawing(
        table, bars.figure(results, plots, "Overhead (%)", bars.MEASURED), findings, best
    )


OVERHEADS = Exhibit(
    "thesis-fig-3.7",
    "LITE's overhead on the regular benchmarks",
    _draw,
    cells=fewer(_cells, lambda cell: is_quick(cell) or cell == AES_RATE),
    method="An overhead is the time that encryption adds to the unencrypted kernel (plain), and"
    " the mean is the overhead of the geometric mean slowdown. Both encrypted variants use AES-XTS:"
    " lite encrypts a tweak for each 16-byte block, and tuned for each 4 KiB. A shuffle gathers the"
    " four words of a block from four threads. The table's derived rows give the overhead of one"
    " pass of AES over each block that plain touches, if it overlapped the kernel perfectly and ran"
    " as fast as tuned decrypts a stream. Claims are judged on lite-paper.",
    deviations=(
        "The kernels are ours, not Parboil's. A whole warp makes each access in them, so the"
        " masked shuffle has no divergent branch to help with.",
        "A thread of plain moves 16 bytes at a time and a thread of lite moves 4, so the two differ"
        " in more than encryption.",
        "The thesis splits each bar into encryption and shuffles, but does not say how. Our bars"
        " are whole overheads, and a run without shuffles in loads stands for encryption alone.",
        "The thesis's listings cannot work as printed, so we corrected them. It does not mention"
        " atomics, whose cost our gridding and histo include.",
        "Our axis is logarithmic above 1%, whereas the thesis cuts its axis at 3%.",
    ),
)
