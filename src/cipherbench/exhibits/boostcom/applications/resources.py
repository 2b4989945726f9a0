"""How busy the applications keep the GPU, and the memory that the slot manager saves."""

from itertools import product
from statistics import fmean

from cipherbench.claims.catalogue import published
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Drawing, Exhibit, Results, measured, sharing
from cipherbench.exhibits.boostcom.applications.cells import (
    MEAN,
    NAMES,
    REDUCTION,
    Series,
    mean,
    names_at,
    plug_in_series,
)
from cipherbench.exhibits.boostcom.applications.speedups import GPU_ONLY, HETEROGENEOUS, MANAGED
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown


def _drivers() -> dict[str, Series]:
    return {"GPU-only": GPU_ONLY, "Heterogeneous": HETEROGENEOUS, **plug_in_series("gpu")}


def _profile(cell: Cell) -> Cell:
    return cell.model_copy(update={"kind": "profile"})


def _busy(results: Results, cell: Cell) -> float | None:
    timed, profiled = results.ok(cell), results.ok(_profile(cell))
    if not (timed and timed.median_s and profiled):
        return None
    return 100 * sum(kernel.seconds for kernel in profiled.kernels) / timed.median_s


def _draw_utilisation(results: Results) -> Drawing:
    table = Table(["Scheme", "Origin", *(f"{name} (%)" for name in NAMES), "Notes"])
    for title, series in _drivers().items():
        if any(shares := [_busy(results, series(name)) for name in NAMES]):
            table.add(title, "measured", *map(shown, shares), results.notes(map(series, NAMES)))
    for title, shares in published("boostcom-tab-4").items():
        table.add(f"{title}, on an RTX 3090", "quoted", *shares, "")
    return Drawing(table)


def _utilisation_cells(scale: Scale) -> list[Cell]:
    timed = [series(name) for series in _drivers().values() for name in names_at(scale)]
    return timed + list(map(_profile, timed))


UTILISATION = Exhibit(
    "boostcom-tab-4",
    "The share of an application in which the GPU is busy",
    _draw_utilisation,
    cells=_utilisation_cells,
    sides=sharing(lambda cell: cell.workload),
    method="The time in which any kernel runs, from one run under Nsight Systems, over the time of"
    " a run without the profiler. Transfers do not count. GPU-only has one host thread.",
    deviations=(REDUCTION,),
)


def _peaks(results: Results, series: Series, field: str) -> list[float | None]:
    records = (results.ok(series(name)) for name in NAMES)
    return [getattr(record.costs, field) if record else None for record in records]


def _compared() -> dict[str, tuple[Series, Series]]:
    """Without and with the slot manager, by the start of their rows' titles."""
    without, managed = plug_in_series(slot_manager=False), plug_in_series()
    return {"": (HETEROGENEOUS, MANAGED)} | {f"{k} ": (without[k], managed[k]) for k in managed}


def _savings(results: Results, both: tuple[Series, Series], field: str) -> list[float | None]:
    pairs = zip(*(_peaks(results, series, field) for series in both), strict=True)
    return [100 * (1 - new / old) if old and new else None for old, new in pairs]


def _overall(savings: list[float | None]) -> tuple[float | None, str]:
    """The paper takes the geometric mean of percentages, which only savings have."""
    known = [saving for saving in savings if saving is not None]
    if len(known) < len(savings):
        return None, ""
    if min(known) > 0:
        return mean(known), ""
    return fmean(known), "The mean is arithmetic, as not every application saves."


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def _draw_memory(results: Results) -> Drawing:
    table = Table(["Row", "Origin", *NAMES, MEAN, "Notes"])
    memories = (("Host", "peak_host_bytes"), ("Device", "peak_device_bytes"))
    for (who, both), (memory, field) in product(_compared().items(), memories):
        place = who + memory
        for title, series in zip(("without", "with"), both, strict=True):
            if any(peaks := _peaks(results, series, field)):
                sizes = (shown(peak, 1e9) for peak in (*peaks, mean(peaks)))
                table.add(f"{place} (GB), {title} the slot manager", "measured", *sizes, "")
        savings = _savings(results, both, field)
        if any(saving is not None for saving in savings):
            overall, note = _overall(savings)
            table.add(f"{place} saving (%)", "measured", *map(_percent, (*savings, overall)), note)
    for title, (*values, printed) in published("thesis-tab-4.3").items():
        table.add(title, "quoted", *values, shown(mean(values)), f"printed as {printed}")

    finding: Finding | str = "needs boostcom with and without the slot manager on all five"
    host, note = _overall(_savings(results, (HETEROGENEOUS, MANAGED), "peak_host_bytes"))
    if host is not None:
        text = "Of the host's peak, at reduced sizes. It counts the keys that compaction needs."
        records = measured(results, [*map(HETEROGENEOUS, NAMES), *map(MANAGED, NAMES)])
        finding = Finding(host, "measured", tuple(records), f"{text} {note}".strip())
    return Drawing(table, findings={"boostcom-claim-06": finding})


def _memory_cells(scale: Scale) -> list[Cell]:
    return [s(name) for both in _compared().values() for s in both for name in names_at(scale)]


MEMORY = Exhibit(
    "thesis-tab-4.3",
    "The memory that the slot manager saves",
    _draw_memory,
    cells=_memory_cells,
    method="The peaks of boostcom's whole process, with its keys, tables and buffers. It keeps"
    " ciphertexts on the host, so that is where compaction can save.",
    deviations=(
        REDUCTION,
        "The papers do not say which memory they mean, so both are given.",
        "The quoted rows' means are recomputed, as two of the printed ones do not follow.",
    ),
)
