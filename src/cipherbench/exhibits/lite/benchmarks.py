"""The dissertation's chapter on LITE."""

from cipherbench.catalogue import published
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.lite.benchmarks import BENCHMARKS
from cipherbench.lite.sets import load_size_set
from cipherbench.tables import Table, shown

_SETS = ("lite-paper", "lite-large")


def _draw_benchmarks(results: Results) -> Drawing:
    quoted = ["Input", "Suite", "Regular", "Input MB", "Bottleneck"]
    ours = [f"{name}: {what}" for name in _SETS for what in ("sizes", "working set (MB)")]
    table = Table(["Benchmark", "Origin", *ours, *(f"{name} (quoted)" for name in quoted)])
    for name, kind in BENCHMARKS.items():
        row = []
        for _, sizes in map(load_size_set, _SETS):
            benchmark = kind(**sizes.benchmarks[name])
            row += [benchmark.sizes_text, shown(benchmark.cost.working_bytes, 1e6)]
        table.add(name, "derived", *row, *published("thesis-tab-3.2")[name])
    return Drawing(table)


EXHIBITS = (
    Exhibit(
        "thesis-tab-3.2",
        "LITE's benchmarks",
        _draw_benchmarks,
        method="Derived from each set's sizes. A working set is an unencrypted kernel's inputs,"
        " result and scratch.",
        deviations=(
            "For the three inputs that can be had, the printed size is the file's. That says little"
            " of the memory that a kernel uses.",
            "Parboil's data sets and Pannotia's large graphs are replaced by seeded stand-ins.",
        ),
        unbuilt="our own bottlenecks need the counters of GPU kernels, which are not implemented",
    ),
)
