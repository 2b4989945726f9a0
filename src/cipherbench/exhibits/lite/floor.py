"""Each benchmark against the least time that encryption in software could take."""

from statistics import geometric_mean

from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.lite import bars
from cipherbench.exhibits.lite.cells import MEAN, SETS, Values, overhead, sets_at, timing
from cipherbench.lite.benchmarks import BENCHMARKS
from cipherbench.records import Cell, Scale
from cipherbench.variants import all_variants

AES_BYTES_PER_S = 482e9
"""Ten rounds of lookups in one table that is copied for each bank, on an H100."""
_NAMES = [*BENCHMARKS, MEAN]


def _variants(*names: str) -> list[str]:
    """Ours, then the plug-ins that run any of these benchmarks with kernels of their own."""
    guests = (v for v in all_variants().values() if not v.built_in and not v.oracle)
    return [
        "plain",
        "tuned",
        "lite",
        *(v.name for v in guests if any(v.runs(n, "lite") for n in names)),
    ]


def _cells(scale: Scale) -> list[Cell]:
    return [timing(n, p, v) for p in sets_at(scale) for n in BENCHMARKS for v in _variants(n)]


def _row(results: Results, name: str, params: str) -> dict[str, float | None]:
    plain = results.ok(timing(name, params, "plain"))
    if not (plain and plain.median_s):
        return {}
    blocks_s, tweaks_s = (
        16 * plain.counters[k] / AES_BYTES_PER_S for k in ("aes_blocks", "aes_tweaks")
    )
    floor_s = max(plain.median_s, blocks_s + tweaks_s)
    overheads = {v: overhead(results, timing(name, params, v)) for v in _variants(name)}
    times = {v: plain.median_s * (1 + x / 100) for v, x in overheads.items() if x is not None}
    row: dict[str, float | None] = {f"{v} (us)": 1e6 * s for v, s in times.items()}
    row |= {"AES term (us)": 1e6 * (blocks_s + tweaks_s), "floor (us)": 1e6 * floor_s}
    row |= {f"{v} / floor": s / floor_s for v, s in times.items() if v != "plain"}
    if "tuned" in times:
        row["tuned / floor without tweaks"] = times["tuned"] / max(plain.median_s, blocks_s)
    return row


def _and_mean(values: Values) -> Values:
    return [*values, geometric_mean(filter(None, values)) if all(values) else None]


def _draw(results: Results) -> Drawing:
    encrypted = [v for v in _variants(*BENCHMARKS)[1:] if v in {"tuned", "lite", *results.variants}]
    drawn = [f"{name} (us)" for name in ("plain", "floor", *encrypted)]
    others = ["AES term (us)", *(f"{v} / floor" for v in encrypted), "tuned / floor without tweaks"]
    panels, cells = {}, _cells("paper")
    for params in SETS:
        rows = [_row(results, name, params) for name in BENCHMARKS]
        panels[params] = {key: _and_mean([row.get(key) for row in rows]) for key in drawn + others}
    origin = "Times are measured, with lite a reimplementation. The floor is derived from counts."
    figure = bars.figure(results, _NAMES, panels, cells, "µs for one run", origin, left_out=others)
    return Drawing(bars.table(results, _NAMES, panels, cells), figure)


FLOOR = Exhibit(
    "cipherbench-lite",
    "Encrypted memory against its floor",
    _draw,
    cells=_cells,
    method="The floor is derived. It is the larger of plain's time and an AES term. Plain's"
    " kernel counts,"
    " for each access of a warp, the distinct 16-byte blocks and 4 KiB units that it touches. An"
    " atomic counts once, though it must decrypt and encrypt. The term is one pass of AES for each,"
    " at 482 GB/s: the speed on an H100 of ten rounds of lookups in one table copied for each bank."
    " It is a yardstick and no bound, since tuned's tables are faster and it keeps its tweaks. The"
    " last column leaves the tweaks out of the term. Means are geometric.",
)
