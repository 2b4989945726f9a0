"""What LITE costs on the irregular benchmarks, by what is padded and what is encrypted."""

from cipherbench.claims.catalogue import claim
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.lite import bars, stacks
from cipherbench.exhibits.lite.bars import Plot, Series
from cipherbench.exhibits.lite.cells import (
    FULL_PADDING,
    INPUTS_ONLY,
    MEAN,
    NO_CIPHER,
    OPTIMISED,
    OUTPUTS_ONLY,
    PAPER,
    Readings,
    combine,
    counted,
    counter,
    is_quick,
    ordinary,
    rung,
    rung_cells,
    with_baselines,
)
from cipherbench.exhibits.lite.cipher import AES_RATE
from cipherbench.exhibits.lite.findings import against_tuned, finding, remark, tuned_cells
from cipherbench.exhibits.lite.ideal import IDEAL, bound, ideal_cipher
from cipherbench.exhibits.lite.stacks import Stack
from cipherbench.lite.benchmarks import IRREGULAR
from cipherbench.records import Cell, Scale

_PLAIN, _FULL, _SELECTIVE = "unencrypted", "full padding", "selective padding"
_PADDINGS = {_FULL: FULL_PADDING, _SELECTIVE: OPTIMISED}
_PADDING_CLAIMS = {_FULL: "thesis-claim-18", _SELECTIVE: "thesis-claim-05"}
_PARTIAL = {"inputs only": INPUTS_ONLY, "outputs only": OUTPUTS_ONLY}
_PARTIAL_CLAIMS = {
    "inputs only": ("thesis-claim-22", "thesis-claim-24"),
    "outputs only": ("thesis-claim-23", "thesis-claim-25"),
}
_MISS_CLAIMS = {
    "thesis-claim-20": (_PLAIN, "Without padding"),
    "thesis-claim-21": (_FULL, "With full padding"),
}


def _padding_cells(scale: Scale) -> list[Cell]:
    rungs = [own | part for own in _PADDINGS.values() for part in (NO_CIPHER, {})]
    return [*with_baselines(rung_cells(IRREGULAR, rungs)), *tuned_cells(IRREGULAR), AES_RATE]


def _draw_padding(results: Results) -> Drawing:
    least = ideal_cipher(results, IRREGULAR)
    panel, drawn, findings, best, published = {}, [], {}, {}, {}
    for run, options in _PADDINGS.items():
        name, series = _PADDING_CLAIMS[run], Series(f"{run} and cipher (%)")
        panel[Series(f"{run} alone (%)")] = alone = rung(results, IRREGULAR, options | NO_CIPHER)
        panel[series] = whole = rung(results, IRREGULAR, options)
        published[series, MEAN] = theirs = claim(name).value
        drawn.append(Stack(run, f"{run} alone", alone, "cipher", whole, {MEAN: theirs}))
        findings[name] = finding(
            results,
            name,
            whole[MEAN],
            f"With {run}, LITE added {{}} to the time of the irregular kernels",
            remark("The padding alone added {}.", alone[MEAN]),
            bound(results, least[MEAN], theirs),
        )
        best[name] = against_tuned(results, whole[MEAN].cells)
    table = bars.table(results, {PAPER: panel | {IDEAL: least}}, published)
    return Drawing(table, stacks.figure(results, drawn), findings, best)


def _profiled(name: str, run: str) -> Cell:
    if run == _PLAIN:
        return counted(ordinary(name, "plain"))
    return counted(ordinary(name, "lite", PAPER, **_PADDINGS[run] | NO_CIPHER))


def _profiled_cells(scale: Scale) -> list[Cell]:
    return [_profiled(name, run) for name in IRREGULAR for run in (_PLAIN, *_PADDINGS)]


def _draw_miss_rates(results: Results) -> Drawing:
    def series(cache: str, run: str) -> Series:
        return Series(f"{cache}, {run} (%)", run, "plain" if run == _PLAIN else "")

    def rates(cache: str, run: str) -> Readings:
        key = f"{cache.lower()}_hit_percent"
        hits = {name: counter(results, _profiled(name, run), key) for name in IRREGULAR}
        return {name: combine(lambda share: 100 - share, each) for name, each in hits.items()}

    runs = _PLAIN, *_PADDINGS
    l2, l1 = ({series(cache, run): rates(cache, run) for run in runs} for cache in ("L2", "L1"))
    findings, published = {}, {}
    for name, (run, opening) in _MISS_CLAIMS.items():
        found = f"{opening}, the L1 miss rate of color was {{}}"
        findings[name] = finding(results, name, l1[series("L1", run)]["color"], found)
        published[series("L1", run), "color"] = claim(name).value
    plots = [Plot(f"L2 cache ({PAPER})", l2, {}), Plot(f"L1 cache ({PAPER})", l1, published)]
    figure = bars.figure(results, plots, "Miss rate (%)", bars.MEASURED, logarithmic=False)
    return Drawing(bars.table(results, {PAPER: l2 | l1}, published), figure, findings)


def _partial_cells(scale: Scale) -> list[Cell]:
    timed = rung_cells(IRREGULAR, [OPTIMISED, *_PARTIAL.values()])
    return [*with_baselines(timed), *tuned_cells(IRREGULAR)]


def _share(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


def _draw_partial(results: Results) -> Drawing:
    whole = rung(results, IRREGULAR, OPTIMISED)
    everything = remark("With everything encrypted, LITE added {}.", whole[MEAN])
    shares, parts, findings, best, published = {}, {}, {}, {}, {}
    for run, (cost, saving) in _PARTIAL_CLAIMS.items():
        of_full, alone = Series(f"{run} (% of full)", run), Series(f"{run}, overhead (%)")
        parts[alone] = part = rung(results, IRREGULAR, _PARTIAL[run])
        shares[of_full] = {name: combine(_share, part[name], whole[name]) for name in part}
        found = f"Encrypting {run} added {{}} to the time of the irregular kernels"
        findings[cost] = finding(results, cost, part[MEAN], found, everything)
        best[cost] = against_tuned(results, part[MEAN].cells)
        findings[saving] = finding(
            results,
            saving,
            combine(lambda share: 100 - share, shares[of_full][MEAN]),
            f"Encrypting {run} removed {{}} of the overhead of encrypting everything",
            remark("The two overheads were {} and {}.", part[MEAN], whole[MEAN]),
        )
        published[alone, MEAN] = claim(cost).value
        published[of_full, MEAN] = 100 - claim(saving).value
    plots, label = bars.by_set({PAPER: shares}, published), "Share of the full overhead (%)"
    figure = bars.figure(results, plots, label, bars.MEASURED, logarithmic=False)
    return Drawing(bars.table(results, {PAPER: shares | parts}, published), figure, findings, best)


PADDING = Exhibit(
    "thesis-fig-3.8",
    "LITE's overhead on the irregular benchmarks",
    _draw_padding,
    cells=fewer(_padding_cells, lambda cell: is_quick(cell) or cell == AES_RATE),
    method="Padding gives each element of an array a 16-byte block of its own, so that two threads"
    " never write to one block. Full padding does this to every array, and selective padding only"
    f" to those that a kernel writes. {stacks.METHOD}",
    deviations=(
        bars.OUR_KERNELS,
        bars.FEW_SEARCHES,
        stacks.SPLIT,
        "The times of bc and pagerank include their atomics, which the thesis does not mention.",
    ),
)
MISS_RATES = Exhibit(
    "thesis-fig-3.9",
    "How padding changes the miss rates of the caches",
    _draw_miss_rates,
    cells=fewer(_profiled_cells, is_quick),
    method="Nsight Compute gives the share of 32-byte sectors that miss, over a whole run that"
    " follows one to warm the caches. The padded runs leave out the cipher, whose table lookups"
    " would hit in L1 and hide the misses of the data.",
    deviations=(
        bars.OUR_KERNELS,
        bars.FEW_SEARCHES,
        "Miss rates depend on the sizes of the card's caches.",
        "The thesis plots only the L2 cache. We add L1, for which its text gives two values.",
    ),
)
PARTIAL = Exhibit(
    "thesis-fig-3.10",
    "The overhead that remains when only inputs or only outputs are encrypted",
    _draw_partial,
    cells=fewer(_partial_cells, is_quick),
    method="Each bar is lite's overhead with some arrays encrypted, as a share of its overhead with"
    " all of them encrypted and selective padding. Inputs are the arrays that a kernel only reads,"
    " and all others are outputs. As in the thesis, a partial run pads the arrays that it encrypts."
    " The last bars divide one mean overhead by the other. The thesis's text gives the shares that"
    " are saved, so its markers are at 100% less those.",
    deviations=(bars.OUR_KERNELS, bars.FEW_SEARCHES),
)
