"""GME's interconnect idea on a card that has it: Hopper's distributed shared memory."""

from itertools import product

from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, gain
from cipherbench.exhibits.gme.cells import MICROBENCHMARKS, Options
from cipherbench.records import Cell
from cipherbench.tables import Table, shown

_LEVELS = {
    "cluster_1": "A block's own shared memory",
    **{f"cluster_{n}": f"The next block's, in clusters of {n}" for n in (2, 4, 8)},
    "l2": "L2",
    "dram": "DRAM",
}
_TRANSFORMS = list(product(("gme", "gme-48"), (1, 8)))


def _pair(params: str, batch: int) -> list[Cell]:
    """Two launches, then one."""
    options: Options = {"batch": batch} if batch > 1 else {}
    return [
        Cell(workload="ntt", params=params, variant="dsm", options=chosen)
        for chosen in (options | {"launches": "2"}, options)
    ]


def _draw(results: Results) -> Drawing:
    times = ["Two launches (us)", "One (us)", "Speedup"]
    table = Table(["What", "Origin", "Latency (cycles)", "Bandwidth (GB/s)", *times])
    if record := results.ok(MICROBENCHMARKS):
        for key, title in _LEVELS.items():
            latency, rate = (
                record.counters[f"{key}_{k}"] for k in ("latency_cycles", "bytes_per_s")
            )
            table.add(title, "measured", shown(latency), shown(rate, 1e9), "", "", "")
    for params, batch in _TRANSFORMS:
        if speedup := gain(results, *(cells := _pair(params, batch))):
            title = f"NTT on {params}, in a batch of {batch}"
            table.add(title, "measured", "", "", *map(results.time, cells), shown(speedup))
    return Drawing(table)


CLUSTERS = Exhibit(
    "cipherbench-clusters",
    "Distributed shared memory, and an NTT in it",
    _draw,
    cells=fewer(
        lambda scale: [MICROBENCHMARKS, *(c for case in _TRANSFORMS for c in _pair(*case))],
        lambda cell: "batch" not in cell.options,
    ),
    method="Latency is that of one thread's dependent loads. Bandwidth is the whole card's: reads"
    " for shared memory, and reads plus writes for L2 and DRAM. An NTT's time is for all limbs of"
    " one polynomial, in integers on gme and in FP64 on gme-48. One launch keeps each limb in the"
    " shared memory of eight blocks.",
)
