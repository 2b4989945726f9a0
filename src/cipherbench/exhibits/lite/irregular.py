"""What LITE costs on the irregular benchmarks, by what is padded and what is encrypted."""

from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.lite import bars
from cipherbench.exhibits.lite.cells import (
    MEAN,
    PAPER,
    SETS,
    Values,
    and_mean,
    counted,
    counter,
    finding,
    is_quick,
    overhead,
    sets_at,
    timing,
    with_baselines,
)
from cipherbench.lite.benchmarks import IRREGULAR
from cipherbench.records import Cell, Scale
from cipherbench.variants import Value

_PLAIN, _FULL, _SELECTIVE, _TUNED = "unencrypted", "full padding", "selective padding", "tuned"
_INPUTS, _OUTPUTS = "inputs only", "outputs only"
_SERIES: dict[str, tuple[str, dict[str, Value]]] = {
    _PLAIN: ("plain", {}),
    _FULL: ("lite", {"padding": "full"}),
    _SELECTIVE: ("lite", {}),
    _TUNED: ("tuned", {}),
    _INPUTS: ("lite", {"protect": "inputs"}),
    _OUTPUTS: ("lite", {"protect": "outputs"}),
}
_PADDINGS, _PROFILED = (_FULL, _SELECTIVE, _TUNED), (_PLAIN, _FULL, _SELECTIVE)
_NAMES = [*IRREGULAR, MEAN]
_ORIGIN = "Measured, with lite a reimplementation."


def _cells(params: str, *series: str) -> list[Cell]:
    entrants = [_SERIES[each] for each in series]
    return [timing(n, params, variant, **own) for n in IRREGULAR for variant, own in entrants]


def _overheads(results: Results, params: str, series: str) -> Values:
    return and_mean([overhead(results, cell) for cell in _cells(params, series)])


def _padding_cells(scale: Scale) -> list[Cell]:
    return with_baselines(c for params in sets_at(scale) for c in _cells(params, *_PADDINGS))


def _draw_padding(results: Results) -> Drawing:
    cells = _padding_cells("paper")
    panels = {p: {f"{s} (%)": _overheads(results, p, s) for s in _PADDINGS} for p in SETS}
    text = "The cipher is the cost, and not the memory that padding takes."
    findings = {
        claim: finding(
            results, panels[PAPER][f"{series} (%)"][-1], with_baselines(_cells(PAPER, series)), text
        )
        for claim, series in {"thesis-claim-05": _SELECTIVE, "thesis-claim-18": _FULL}.items()
    }
    figure = bars.figure(results, _NAMES, panels, cells, "overhead (%)", _ORIGIN)
    return Drawing(bars.table(results, _NAMES, panels, cells), figure, findings)


def _profiled_cells(scale: Scale) -> list[Cell]:
    return list(map(counted, _cells(PAPER, *_PROFILED)))


def _draw_miss_rates(results: Results) -> Drawing:
    def misses(level: str, series: str) -> Values:
        key = f"{level.lower()}_hit_percent"
        hits = (counter(results, counted(cell), key) for cell in _cells(PAPER, series))
        return [None if share is None else max(100 - share, 0) for share in hits]

    cells, color = _profiled_cells("paper"), IRREGULAR.index("color")
    panel = {f"{c}, {s} (%)": misses(c, s) for c in ("L2", "L1") for s in _PROFILED}
    claims = {
        "thesis-claim-20": (_PLAIN, "Our kernel reads each row's arcs in whole blocks."),
        "thesis-claim-21": (
            _FULL,
            "The AES tables pass through this cache, and nearly all hit.",
        ),
    }
    findings = {
        claim: finding(results, misses("L1", s)[color], [counted(_cells(PAPER, s)[color])], text)
        for claim, (s, text) in claims.items()
    }
    figure = bars.figure(
        *(results, IRREGULAR, {PAPER: panel}, cells, "miss rate (%)"),
        "Measured by Nsight Compute, with lite a reimplementation.",
        logarithmic=False,
        left_out=[name for name in panel if name.startswith("L1")],
    )
    return Drawing(bars.table(results, IRREGULAR, {PAPER: panel}, cells), figure, findings)


def _partial_cells(scale: Scale) -> list[Cell]:
    return with_baselines(_cells(PAPER, _SELECTIVE, _INPUTS, _OUTPUTS))


def _draw_partial(results: Results) -> Drawing:
    cells, whole = _partial_cells("paper"), _overheads(results, PAPER, _SELECTIVE)
    shares, own, findings = {}, {}, {}
    text = "The cost follows the number of encrypted accesses, and an atomic both reads and writes."
    for series, claims in {_INPUTS: (22, 24), _OUTPUTS: (23, 25)}.items():
        own[f"{series}, overhead (%)"] = part = _overheads(results, PAPER, series)
        shares[f"{series} (% of full)"] = share = [
            100 * some / full if some is not None and full else None
            for some, full in zip(part, whole, strict=True)
        ]
        values = part[-1], None if share[-1] is None else 100 - share[-1]
        used = with_baselines(_cells(PAPER, _SELECTIVE, series))
        for number, value in zip(claims, values, strict=True):
            findings[f"thesis-claim-{number}"] = finding(results, value, used, text)
    label = "% of the overhead of full encryption"
    figure = bars.figure(results, _NAMES, {PAPER: shares}, cells, label, _ORIGIN, logarithmic=False)
    return Drawing(bars.table(results, _NAMES, {PAPER: shares | own}, cells), figure, findings)


PADDING = Exhibit(
    "thesis-fig-3.8",
    "LITE's overhead on the irregular benchmarks",
    _draw_padding,
    cells=_padding_cells,
    method="As in thesis-fig-3.7. Selective padding leaves the inputs as they are.",
    deviations=("bc, pagerank and sssp pay for their atomics, which the thesis does not mention.",),
)
MISS_RATES = Exhibit(
    "thesis-fig-3.9",
    "What padding does to miss rates",
    _draw_miss_rates,
    cells=fewer(_profiled_cells, is_quick),
    method="The share of sectors that miss, over a whole run after one that warms the caches. Hits"
    " and totals come from different passes, so a rate can be a few points out; one below zero is"
    " shown as zero.",
    deviations=("The H100's L2 holds each of these working sets until it is padded.",),
)
PARTIAL = Exhibit(
    "thesis-fig-3.10",
    "Encrypting only inputs, or only outputs",
    _draw_partial,
    cells=fewer(_partial_cells, is_quick),
    method="The overhead over plain, as a share of lite's with everything encrypted. Inputs are the"
    " arrays that a kernel only reads, and all others are outputs. The mean is that of the"
    " overheads, as a share of the other mean.",
    deviations=(
        "The thesis pads the encrypted inputs here. Its selective padding does not, and we keep to"
        " that, so that the three bars of a benchmark differ only in what is encrypted.",
    ),
)
