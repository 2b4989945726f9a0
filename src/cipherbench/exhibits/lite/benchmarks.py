"""LITE's benchmarks, and what bounds each without encryption."""

from cipherbench.claims.catalogue import published
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.lite import bars
from cipherbench.exhibits.lite.cells import (
    PAPER,
    SETS,
    counted,
    counter,
    finding,
    is_quick,
    sets_at,
    timing,
)
from cipherbench.lite.benchmarks import BENCHMARKS
from cipherbench.lite.sets import load_size_set
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

_CACHE = "L1 and shared memory (%)"
_SERIES = {"SM (%)": "sm_percent", "DRAM (%)": "dram_percent", _CACHE: "l1_percent"}


def _cell(name: str, params: str) -> Cell:
    return counted(timing(name, params, "plain"))


def _cells(scale: Scale) -> list[Cell]:
    return [_cell(name, params) for params in sets_at(scale) for name in BENCHMARKS]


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
        row = []
        for params, sizes in map(load_size_set, SETS):
            benchmark = kind(**sizes.benchmarks[name])
            row += [benchmark.sizes_text, shown(benchmark.cost.working_bytes, 1e6)]
            row.append(_bottleneck(results, _cell(name, params)))
        table.add(name, "derived", *row, *published("thesis-tab-3.2")[name])
    return Drawing(table)


def _draw_utilisation(results: Results) -> Drawing:
    names, cells, sad = list(BENCHMARKS), _cells("paper"), _cell("sad", PAPER)
    panels = {
        params: {
            series: [counter(results, _cell(name, params), key) for name in names]
            for series, key in _SERIES.items()
        }
        for params in SETS
    }
    text = "Of the first-level cache and shared memory. Our kernel packs four pixels in a word."
    origin = "Measured by Nsight Compute, on the unencrypted kernels."
    return Drawing(
        bars.table(results, names, panels, cells),
        bars.figure(
            results, names, panels, cells, "% of peak", origin, logarithmic=False, left_out=[_CACHE]
        ),
        {"thesis-claim-19": finding(results, counter(results, sad, "l1_percent"), [sad], text)},
    )


BENCHMARK_TABLE = Exhibit(
    "thesis-tab-3.2",
    "LITE's benchmarks",
    _draw_benchmarks,
    cells=fewer(_cells, is_quick),
    method="Derived from each set's sizes. A working set is an unencrypted kernel's inputs,"
    " result and scratch. The bottleneck is the busier of the SMs and DRAM in thesis-fig-3.6.",
    deviations=(
        "For the three inputs that can be had, the printed size is the file's. That says little"
        " of the memory that a kernel uses.",
        "Parboil's data sets and Pannotia's large graphs are replaced by seeded stand-ins.",
        "The thesis's rule calls a kernel bound by compute if its data stays in the cache, even"
        " when it mostly waits. We make no exception for SAD.",
    ),
)
UTILISATION = Exhibit(
    "thesis-fig-3.6",
    "How busy the SMs and DRAM are without encryption",
    _draw_utilisation,
    cells=fewer(_cells, is_quick),
    method="Nsight Compute's throughputs over a whole run, after one that warms the caches.",
    deviations=("The kernels are ours, and the card has 50 MB of L2 against the thesis's 4.",),
)
