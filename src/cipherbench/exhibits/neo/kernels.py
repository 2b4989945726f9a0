"""The rates of a key switch's three kernels, before and after Neo's changes."""

from collections.abc import Sequence

from cipherbench.claims.catalogue import claim, published
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Drawing, Exhibit, Results, against_best, measured
from cipherbench.exhibits.neo.cells import (
    AFTER,
    BEFORE,
    IN_SMALL_BATCHES,
    KERNEL_CLASSES,
    KERNELS_ARE,
    PRINTED,
    PRINTED_IS,
    TOGETHER,
    key_switch,
    rivals,
    seconds_in,
)
from cipherbench.records import Cell, Record
from cipherbench.tables import Table, figures

_ON_SET_B = {
    "the printed baseline": key_switch("neo-B", "profile", "tensorfhe", **PRINTED),
    "neo": key_switch("neo-B", "profile", klss=False),
}
_PAIRS = {
    "B, hybrid": _ON_SET_B,
    "C, KLSS": {"neo on the printed kernels": BEFORE, "neo": AFTER},
}
_TRANSFORM = Cell(workload="ntt", params="gme-48", variant="neo")
"""Other variants are timed on this transform too. Its primes are as wide as KLSS's."""
_CLAIM = "neo-claim-04"


def _rates(record: Record) -> list[float]:
    return [1 / seconds_in(record.kernels, name) for name in KERNEL_CLASSES]


def _transform_speedup(results: Results) -> Finding | str:
    pair = measured(results, _ON_SET_B.values())
    if len(pair) < len(_ON_SET_B):
        return "This needs profiles of a key switch on neo-B, on neo and on the printed baseline."
    old, new = (seconds_in(record.kernels, "NTT") for record in pair)
    text = (
        f"Our neo ran its transforms at {figures(old / new)}x the speed of the printed baseline's,"
        f" against the published {claim(_CLAIM).as_published}. In one key switch they took"
        f" {figures(new * 1e6)} µs against {figures(old * 1e6)} µs."
    )
    return Finding(old / new, "measured", tuple(pair), text)


def _draw_rates(results: Results) -> Drawing:
    per_second = [f"{name} (per second)" for name in KERNEL_CLASSES]
    speedups = [f"{name} speedup" for name in KERNEL_CLASSES]
    table = Table(["Set", "System", "Origin", *per_second, "What is counted", *speedups])
    no_speedups: Sequence[object] = [""] * len(speedups)
    printed = published("neo-tab-7")
    gains = [f"{ratio:.2f}" for ratio in printed.pop("Speedup")]
    for (system, rates), ratios in zip(printed.items(), (no_speedups, gains), strict=True):
        table.add("B", system, "quoted", *rates, "kernel calls", *ratios)
    for title, cells in _PAIRS.items():
        if len(pair := measured(results, cells.values())) < len(cells):
            continue
        (baseline, system), (old, new) = cells, map(_rates, pair)
        row = [*map(figures, old), "key switches", *no_speedups]
        table.add(title, baseline, "measured", *row, cells=[cells[baseline]])
        gains = [figures(after / before) for before, after in zip(old, new, strict=True)]
        row = [*map(figures, new), "key switches", *gains]
        table.add(title, system, "measured", *row, cells=cells.values())
    others = {_TRANSFORM: rivals(_TRANSFORM, _TRANSFORM.params)}
    best = against_best(results, others, remark=f"on a lone transform of {_TRANSFORM.params}")
    findings = {_CLAIM: _transform_speedup(results)}
    return Drawing(table, findings=findings, against_best={_CLAIM: best})


RATES = Exhibit(
    "neo-tab-7",
    "Speed of a key switch's three kernels, before and after Neo's changes",
    _draw_rates,
    cells=lambda scale: [cell for cells in _PAIRS.values() for cell in cells.values()],
    sides=TOGETHER,
    method=f"{KERNELS_ARE} {PRINTED_IS}"
    " The paper counts calls of each kernel, without saying how much work a call"
    " does. We count whole key switches: a rate is how many of them that kernel could serve in a"
    " second. So only the speedups, each over the row above, can be compared with the paper's. The"
    " times come from Nsight Systems, and BConv includes the scalings and additions round it."
    " Against the best we have, we compare neo's NTT with the fastest other built-in variant's on"
    f" the set {_TRANSFORM.params}, where the platform has timed those.",
    deviations=(
        "Set B has no parameters for KLSS, the method of key switching that Neo adopts, and the"
        " hybrid method's IP is no product of matrices. So we add rows for KLSS on set C.",
        IN_SMALL_BATCHES,
    ),
)
