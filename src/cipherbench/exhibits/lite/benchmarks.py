"""LITE's benchmarks, and what limits the speed of each without encryption."""

from cipherbench.claims.catalogue import claim, published
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.lite import bars
from cipherbench.exhibits.lite.bars import Series
from cipherbench.exhibits.lite.cells import (
    PAPER,
    SETS,
    counted,
    is_quick,
    ordinary,
    sets_at,
    utilisation,
)
from cipherbench.exhibits.lite.findings import finding
from cipherbench.lite.benchmarks import BENCHMARKS
from cipherbench.lite.sets import load_size_set
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

_CACHE = Series("L1 and shared memory (%)", "L1 cache and shared memory")
_COUNTERS = {
    Series("SM (%)", "Multiprocessors (SMs)"): "sm_percent",
    Series("DRAM (%)", "DRAM"): "dram_percent",
    _CACHE: "l1_percent",
}
_SAD = "thesis-claim-19"


def _cell(name: str, params: str) -> Cell:
    return ordinary(name, "plain", params)


def _cells(scale: Scale) -> list[Cell]:
    timed = [_cell(name, params) for params in sets_at(scale) for name in BENCHMARKS]
    return [*timed, *map(counted, timed)]


def _bottleneck(results: Results, cell: Cell) -> str:
    if not (record := results.ok(cell)) or "dram_percent" not in record.counters:
        return ""
    return (
        "memory" if record.counters["dram_percent"] > record.counters["sm_percent"] else "compute"
    )


def _draw_benchmarks(results: Results) -> Drawing:
    quoted = ["Input", "Suite", "Regular", "Input MB", "Bottleneck"]
    ours = [f"{s}: {what}" for s in SETS for what in ("sizes", "working set (MB)", "bottleneck")]
    table = Table(["Benchmark", "Origin", *ours, *(f"{name} (quoted)" for name in quoted)])
    for name, kind in BENCHMARKS.items():
        row, cells = [], []
        for params, sizes in map(load_size_set, SETS):
            benchmark = kind(**sizes.benchmarks[name])
            cell = counted(_cell(name, params))
            bottleneck = _bottleneck(results, cell)
            row += [benchmark.sizes_text, shown(benchmark.cost.working_bytes, 1e6), bottleneck]
            if bottleneck:
                cells.append(cell)
        table.add(name, "derived", *row, *published("thesis-tab-3.2")[name], cells=cells)
    return Drawing(table)


def _draw_utilisation(results: Results) -> Drawing:
    panels = {
        params: {
            series: {name: utilisation(results, _cell(name, params), key) for name in BENCHMARKS}
            for series, key in _COUNTERS.items()
        }
        for params in SETS
    }
    found = finding(
        results,
        _SAD,
        panels[PAPER][_CACHE]["sad"],
        "Our sad kernel used {} of the peak throughput of the L1 cache and shared memory",
    )
    theirs = {(_CACHE, "sad"): claim(_SAD).value}
    note = "Nsight Compute measured our unencrypted kernels."
    plots = bars.by_set(panels, theirs)
    figure = bars.figure(results, plots, "Throughput (% of peak)", note, logarithmic=False)
    return Drawing(bars.table(results, panels, theirs), figure, {_SAD: found})


BENCHMARK_TABLE = Exhibit(
    "thesis-tab-3.2",
    "LITE's benchmarks, their sizes and their bottlenecks",
    _draw_benchmarks,
    cells=fewer(_cells, is_quick),
    method="The working set is derived from each set's sizes. It counts the inputs, result and"
    " scratch memory of the unencrypted kernel. The bottleneck is memory if DRAM is busier than the"
    " multiprocessors in thesis-fig-3.6, and compute otherwise.",
    deviations=(
        "For the three inputs that we could obtain, the thesis prints the size of the file. That"
        " says little about the memory that a kernel uses.",
        "Seeded stand-ins replace Parboil's data sets and Pannotia's large graphs.",
        "By the thesis's rule, a kernel whose data stays in the cache is bound by compute, even if"
        " it mostly waits. The thesis makes an exception for sad, and we do not.",
    ),
)
UTILISATION = Exhibit(
    "thesis-fig-3.6",
    "How busy the multiprocessors, DRAM and caches are without encryption",
    _draw_utilisation,
    cells=fewer(_cells, is_quick),
    method="Nsight Compute gives each throughput as a share of its peak, over a whole run that"
    " follows one to warm the caches. Its replay of the run also idles, so we scale each share to"
    " the time that the run takes without it.",
    deviations=(
        bars.OUR_KERNELS,
        bars.FEW_SEARCHES,
        "On a card with a larger L2 cache than the 4 MB of the thesis's RTX 2080, the same inputs"
        " cause less DRAM traffic.",
        "The thesis plots only multiprocessors and DRAM. We add the L1 cache and shared memory,"
        " because its text gives one value for the internal caches.",
    ),
)
