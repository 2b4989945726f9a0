"""Each benchmark against the least time that encryption in software could take."""

from operator import add, truediv
from statistics import geometric_mean

from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.lite import bars
from cipherbench.exhibits.lite.bars import Series
from cipherbench.exhibits.lite.cells import (
    MEAN,
    SETS,
    Reading,
    combine,
    microseconds,
    overhead,
    sets_at,
    timing,
)
from cipherbench.exhibits.lite.cipher import AES_RATE
from cipherbench.exhibits.lite.ideal import aes_microseconds
from cipherbench.lite.benchmarks import BENCHMARKS
from cipherbench.records import Cell, Scale
from cipherbench.variants import all_variants

_LABELS = {"tuned": "tuned (our own design)", "lite": "lite (reimplementation)"}


def _variants(*names: str) -> list[str]:
    """List our variants, then the plug-ins that have their own kernels for these benchmarks."""
    guests = (v for v in all_variants().values() if not v.built_in and not v.oracle)
    return [
        "plain",
        "tuned",
        "lite",
        *(v.name for v in guests if any(v.runs(n, "lite") for n in names)),
    ]


def _cells(scale: Scale) -> list[Cell]:
    timed = (timing(n, p, v) for p in sets_at(scale) for n in BENCHMARKS for v in _variants(n))
    return [*timed, AES_RATE]


def _row(results: Results, name: str, params: str, encrypted: list[str]) -> dict[Series, Reading]:
    cell = timing(name, params, "plain")
    plain = microseconds(results, cell)
    blocks, tweaks = (aes_microseconds(results, cell, k) for k in ("aes_blocks", "aes_tweaks"))
    aes = combine(add, blocks, tweaks)
    floor = combine(max, plain, aes)
    # A time is taken from its overhead, so that one which cannot be compared is left out.
    added = {variant: overhead(results, timing(name, params, variant)) for variant in encrypted}
    times = {v: combine(lambda us, x: us * (1 + x / 100), plain, added[v]) for v in encrypted}
    return {
        Series("plain (us)", "plain (unencrypted)", "plain"): plain,
        Series("floor (us)", "floor (derived)"): floor,
        **{Series(f"{v} (us)", _LABELS.get(v, v), v): us for v, us in times.items()},
        Series("AES term (us)"): aes,
        **{Series(f"{v} / floor"): combine(truediv, us, floor) for v, us in times.items()},
        Series("tuned / floor without tweaks"): combine(
            truediv, times["tuned"], combine(max, plain, blocks)
        ),
    }


def _panel(results: Results, params: str, encrypted: list[str]) -> bars.Panel:
    rows = {name: _row(results, name, params, encrypted) for name in BENCHMARKS}
    panel = {}
    for series in next(iter(rows.values())):
        readings = {name: row[series] for name, row in rows.items()}
        mean = combine(lambda *values: geometric_mean(values), *readings.values())
        panel[series] = readings | {MEAN: mean}
    return panel


def _draw(results: Results) -> Drawing:
    encrypted = [v for v in _variants(*BENCHMARKS)[1:] if v in {"tuned", "lite", *results.variants}]
    panels = {params: _panel(results, params, encrypted) for params in SETS}
    note = "Times are measured. The floor is derived from counted blocks and the measured AES rate."
    figure = bars.figure(results, bars.by_set(panels, {}), "Time of one run (µs)", note)
    return Drawing(bars.table(results, panels, {}), figure)


FLOOR = Exhibit(
    "cipherbench-lite",
    "Kernels on encrypted memory, against the least time that software AES allows",
    _draw,
    cells=_cells,
    method="These are our persistent kernels, each one launch, and not those on which the thesis's"
    " claims are judged. The floor is the time of a kernel whose encryption overlaps its other work"
    " perfectly. It is derived, as the larger of plain's time and the AES term. For each"
    " access of a warp, plain counts the distinct 16-byte blocks that it touches, and the distinct"
    " 4 KiB units, which each need a tweak. An atomic counts once, though it must both decrypt and"
    " encrypt. The AES term is one pass of AES for each block and unit, at the rate at which tuned"
    " decrypts a stream on this platform (see cipherbench-aes). The floor is a yardstick rather"
    " than a strict bound, because a kernel can keep its tweaks and that rate includes a copy. The"
    " last ratio leaves the tweaks out. Means are geometric.",
)
