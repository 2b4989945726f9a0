"""How busy the applications keep the GPU, and the memory that the slot manager saves."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean, geometric_mean

from cipherbench.claims.catalogue import claim, published
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Drawing, Exhibit, Results, measured, sharing
from cipherbench.exhibits.boostcom.applications.cells import (
    GPU_ONLY,
    HETEROGENEOUS,
    MANAGED,
    NAMES,
    ON_OUR_ENGINE,
    SCALING,
    Series,
    kept_at,
    names_at,
    plug_in_series,
)
from cipherbench.exhibits.boostcom.cells import BUSY, CUHELIB, busy, profile_of
from cipherbench.exhibits.boostcom.means import MEAN, finding
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, quantity, shown

_CLAIM = "boostcom-claim-06"


def _drivers() -> dict[str, Series]:
    own = {"GPU-only": GPU_ONLY, "Heterogeneous": HETEROGENEOUS}
    on_engine = {f"{title}, on our engine": ON_OUR_ENGINE[s] for title, s in own.items()}
    return own | on_engine | plug_in_series("gpu")


def _draw_utilisation(results: Results) -> Drawing:
    table = Table(["Scheme", "Origin", *(f"{name} (%)" for name in NAMES), "Notes"])
    for title, series in _drivers().items():
        if any(shares := [busy(results, series(name)) for name in NAMES]):
            timed = [series(name) for name, share in zip(NAMES, shares, strict=True) if share]
            notes, behind = results.notes(map(series, NAMES)), [*timed, *map(profile_of, timed)]
            table.add(title, "measured", *map(shown, shares), notes, cells=behind)
    for title, shares in published("boostcom-tab-4").items():
        table.add(f"{title}, on an RTX 3090", "quoted", *shares, "")
    return Drawing(table)


def _utilisation_cells(scale: Scale) -> list[Cell]:
    timed = kept_at(scale, [s(name) for s in _drivers().values() for name in names_at(scale)])
    return timed + list(map(profile_of, timed))


UTILISATION = Exhibit(
    "boostcom-tab-4",
    "The share of an application in which the GPU is busy",
    _draw_utilisation,
    cells=_utilisation_cells,
    sides=sharing(lambda cell: cell.workload),
    method=f"{CUHELIB} {BUSY} GPU-only has one host thread, and Heterogeneous has one for each"
    " core.",
    deviations=(SCALING, "The rows on our engine are those of boostcom, at smaller sizes."),
)


def _peaks(results: Results, series: Series, field: str) -> list[float | None]:
    records = (results.ok(series(name)) for name in NAMES)
    return [getattr(record.costs, field) if record else None for record in records]


def _compared() -> dict[str, tuple[Series, Series]]:
    """Give the series without and with the slot manager, by the start of their rows' titles."""
    without, managed = plug_in_series(slot_manager=False), plug_in_series()
    return {"": (HETEROGENEOUS, MANAGED)} | {f"{k} ": (without[k], managed[k]) for k in managed}


def _savings(results: Results, both: tuple[Series, Series], field: str) -> list[float | None]:
    pairs = zip(*(_peaks(results, series, field) for series in both), strict=True)
    return [100 * (1 - new / old) if old and new else None for old, new in pairs]


def _overall(savings: list[float | None]) -> tuple[float | None, str]:
    """Take the geometric mean of the percentages as the paper does, if all of them are savings."""
    known = [saving for saving in savings if saving is not None]
    if len(known) < len(savings):
        return None, ""
    if min(known) > 0:
        return geometric_mean(known), ""
    return fmean(known), "The mean is arithmetic, as not every application saves."


def _percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def _mean(values: Sequence[float | None]) -> float | None:
    return geometric_mean(filter(None, values)) if all(values) else None


def _behind(results: Results, *all_series: Series) -> list[Cell]:
    return [r.cell for r in measured(results, (s(name) for s in all_series for name in NAMES))]


def _memory_finding(results: Results) -> Finding | str:
    both = HETEROGENEOUS, MANAGED
    savings = _savings(results, both, "peak_host_bytes")
    overall, note = _overall(savings)
    if overall is None:
        return (
            "This claim needs cuhelib's peak memory on all five applications, both with and"
            " without the slot manager."
        )
    least, *_, most = sorted(zip((saving or 0 for saving in savings), NAMES, strict=True))
    effect = "lowers" if overall >= 0 else "raises"
    text = (
        f"The slot manager {effect} the host's peak memory by {quantity(abs(overall), '%')} in the"
        f" mean, against a published saving of {claim(_CLAIM).as_published}. The saving ranges from"
        f" {least[0]:.1f}% on {least[1]} to {most[0]:.1f}% on {most[1]}, and allows for the extra"
        " keys that packing needs."
    )
    return finding(results, overall, _behind(results, *both), text, note)


def _draw_memory(results: Results) -> Drawing:
    table = Table(["Row", "Origin", *NAMES, MEAN, "Notes"])
    memories = (("Host", "peak_host_bytes"), ("Device", "peak_device_bytes"))
    for (who, both), (memory, field) in product(_compared().items(), memories):
        place = who + memory
        for title, series in zip(("without", "with"), both, strict=True):
            if any(peaks := _peaks(results, series, field)):
                sizes = (shown(peak, 1e9) for peak in (*peaks, _mean(peaks)))
                name = f"{place} (GB), {title} the slot manager"
                table.add(name, "measured", *sizes, "", cells=_behind(results, series))
        savings = _savings(results, both, field)
        if any(saving is not None for saving in savings):
            overall, note = _overall(savings)
            row = *map(_percent, (*savings, overall)), note
            table.add(f"{place} saving (%)", "measured", *row, cells=_behind(results, *both))
    for title, (*values, printed) in published("thesis-tab-4.3").items():
        note = f"The mean is printed as {printed}."
        table.add(title, "quoted", *values, shown(_mean(values)), note)
    return Drawing(table, findings={_CLAIM: _memory_finding(results)})


def _memory_cells(scale: Scale) -> list[Cell]:
    return [s(name) for both in _compared().values() for s in both for name in names_at(scale)]


MEMORY = Exhibit(
    "thesis-tab-4.3",
    "The memory that the slot manager saves",
    _draw_memory,
    cells=_memory_cells,
    method="The slot manager packs the useful slots of several ciphertexts into fewer before they"
    " are compared. We give the peak memory of cuhelib's whole process, with its keys, tables and"
    " buffers. It keeps ciphertexts on the host, so that is where packing can save. Its device"
    " memory is that of its own tables and buffers, without CUDA's context.",
    deviations=(
        SCALING,
        "The papers do not say whether they mean the host's memory or the GPU's, so we give both.",
        "We recompute the means of the quoted rows, since two of the printed means do not follow"
        " from their rows.",
    ),
)
