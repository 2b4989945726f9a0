"""The times of HVAdd and HVMul, and their speedups over a CPU library."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from cipherbench.claims.catalogue import published
from cipherbench.claims.verdicts import AgainstBest, Finding, Origin
from cipherbench.exhibits.base import Drawing, Exhibit, Results, against_best, label
from cipherbench.exhibits.multigpu.cells import (
    CLUSTER_MODEL,
    CLUSTERS,
    MODEL,
    OTHER_HARDWARE,
    PAPER,
    PARTITIONS,
    STAND_IN,
    TITLES,
    across,
    claim,
    metered,
    rivals,
    usual,
    variants,
)
from cipherbench.exhibits.multigpu.model import estimates, on_its_cluster, published_s, whole_s
from cipherbench.records import Cell, Record, Scale
from cipherbench.records.ratios import other_processor, share_ring
from cipherbench.tables import Table, quantity, shown
from cipherbench.variants import Variant, find_variant
from cipherbench.workloads import WORKLOADS

NAMES = ("hvadd", "hvmul")
UNITS = (1, 2, 4, 8, 16, 20)
_THREADS = UNITS[:-1]
_CPU_BATCH = {"hvadd": 16, "hvmul": 4}
_EXCHANGING = "hvmul"
"""The workload whose GPUs exchange data, unless each takes whole ciphertexts."""
_LIBRARY = "openfhe"
"""The stand-in that the claims use. Like Cingulata, it is a public library."""
_ENDS = {"hvadd": (claim(1), claim(2)), "hvmul": (claim(3), claim(4))}


class Series(NamedTuple):
    """One row of times: a variant's, the model's of some cluster, or one that the paper prints."""

    system: str
    origin: Origin
    seconds: dict[int, float]
    """The time for the whole vectors, by the number of threads or GPUs."""
    variant: Variant | None = None
    records: dict[int, Record] = {}
    links: str = ""
    notes: str = ""


class Run(NamedTuple):
    """The paper's design on some number of GPUs."""

    gpus: int
    seconds: float
    record: Record
    links: str
    """The topology that it is modelled on. It is empty if the time is measured."""


def _by_units(name: str, variant: Variant) -> dict[int, Cell]:
    """List the cells that need no second GPU, by their number of threads or GPUs."""
    if variant.device == "gpu":
        return {1: usual(name, variant.name)}
    return {n: usual(name, variant.name, threads=n, batch=_CPU_BATCH[name]) for n in _THREADS}


def rows(scale: Scale) -> list[dict[int, Cell]]:
    """List the cells of each workload and variant, by their number of threads or GPUs."""
    device = "gpu" if scale == "quick" else None
    return [_by_units(name, variant) for name in NAMES for variant in variants(name, device)]


def cells(scale: Scale) -> list[Cell]:
    shared = [metered(name, n) for name in NAMES for n in PARTITIONS]
    shared += [metered(_EXCHANGING, n, spread=True) for n in PARTITIONS]
    own = [cell for row in rows(scale) for cell in row.values()]
    return own + shared if scale == "paper" else own


def cells_across(scale: Scale, cards: int) -> list[Cell]:
    counts = [n for n in PARTITIONS if n <= cards]
    spread = [across(_EXCHANGING, n, spread=True) for n in counts if scale == "paper"]
    return [across(name, n) for name in NAMES for n in counts] + spread


def _ours(results: Results, name: str) -> Iterator[Series]:
    length = WORKLOADS[name].settings_model().batch
    for variant in variants(name):
        wanted = _by_units(name, variant)
        wanted |= {n: across(name, n) for n in PARTITIONS if variant.name == PAPER}
        records = {n: r for n, cell in wanted.items() if (r := results.ok(cell))}
        on_cpu = variant.device == "cpu"
        yield Series(
            f"{label(variant)}, standing in for Cingulata" if on_cpu else label(variant),
            "derived" if on_cpu else "measured",
            {n: (r.median_s or 0) * length for n, r in records.items()},
            variant,
            records,
            notes=results.notes(wanted.values()),
        )
    each = {n: estimates(results, name, n) for n in PARTITIONS}
    for links in dict.fromkeys(links for by_links in each.values() for links in by_links):
        found = {n: by_links[links] for n, by_links in each.items() if links in by_links}
        yield Series(
            f"{PAPER}, on the links of {links}",
            "modelled",
            {n: e.seconds for n, e in found.items()},
            find_variant(PAPER),
            {n: results.records[metered(name, n)] for n in found},
            links,
        )


def _modelled_cluster(name: str, cluster: str) -> Series:
    seconds = {
        gpus: on_its_cluster(name, cluster, gpus).seconds if gpus > 1 else time
        for gpus, time in published_s(name, cluster).items()
    }
    notes = "the time on one GPU is the paper's"
    return Series(f"{cluster}, in our model", "modelled", seconds, links=cluster, notes=notes)


def all_series(results: Results, name: str) -> list[Series]:
    quoted = published("multigpu-tab-4")[TITLES[name]].items()
    theirs = (Series(k, "quoted", dict(zip(UNITS, times, strict=False))) for k, times in quoted)
    modelled = (_modelled_cluster(name, cluster) for cluster in CLUSTERS)
    return [series for series in (*_ours(results, name), *modelled, *theirs) if series.seconds]


def runs(series: list[Series]) -> dict[int, Run]:
    """Find this platform's time on each number of GPUs: measured, or else on its first links."""
    own = [s for s in series if s.variant and s.variant.name == PAPER]
    return {
        n: Run(n, seconds, s.records[n], s.links)
        for s in reversed(own)
        for n, seconds in s.seconds.items()
    }


def _over_one_card(results: Results, name: str, one: Run, run: Run) -> AgainstBest | None:
    """Compare a run with the fastest other way to do its work on one card."""
    names = rivals(name) if run.gpus == 1 else [*rivals(name), PAPER]
    best = against_best(results, {one.record.cell: [usual(name, other) for other in names]})
    if not best or run.record.debug:
        return None
    return replace(
        best,
        value=best.value * one.seconds / run.seconds,
        baseline=f"{best.baseline} on one card"
        + (" (several cards are modelled)" if run.links else ""),
        records=(*best.records, run.record),
        is_modelled=bool(run.links),
    )


def _over_whole_ciphertexts(results: Results, name: str, run: Run) -> AgainstBest | None:
    """Compare a run with as many cards that divide the batch, measured or modelled as it is."""
    rival = results.ok((metered if run.links else across)(name, run.gpus, spread=True))
    seconds = whole_s(rival)
    if run.links:
        estimate = estimates(results, name, run.gpus, spread=True).get(run.links)
        seconds = estimate.seconds if estimate else None
    if not (rival and seconds) or rival.debug or run.record.debug:
        return None
    baseline = f"{PAPER} with whole ciphertexts on each card"
    baseline += " (both are modelled)" if run.links else ""
    return AgainstBest(seconds / run.seconds, baseline, (run.record, rival), bool(run.links))


def over_the_best(results: Results, name: str, one: Run, run: Run) -> AgainstBest | None:
    """Compare a run with the fastest other way to do its work, on one card or on as many."""
    answers = _over_one_card(results, name, one, run), _over_whole_ciphertexts(results, name, run)
    return min(filter(None, answers), key=lambda answer: answer.value, default=None)


def _is_like_for_like(ours: Record, library: Record) -> bool:
    """Tell whether two times, each scaled from its own batch, are of the same operation."""
    return share_ring(ours, library) and not other_processor(ours, library)


def _add_answers(results: Results, name: str, series: list[Series], drawing: Drawing) -> None:
    """Add the smallest and the largest speedup of GPUs over as many threads of the library."""
    library = next((s for s in series if s.variant and s.variant.name == _LIBRARY), None)
    found = runs(series).values()
    gains = [
        (library.seconds[run.gpus] / run.seconds, run, library.records[run.gpus])
        for run in found
        if library and run.gpus in library.seconds
        if _is_like_for_like(run.record, library.records[run.gpus])
    ]
    counts = ", ".join(map(str, sorted(run.gpus for _, run, _ in gains)))
    one = next((run for run in found if run.gpus == 1), None)
    for printed, end, word in zip(_ENDS[name], (min, max), ("smallest", "largest"), strict=True):
        if not gains:
            needs = f"comparable times of {name} on {PAPER} and on {_LIBRARY}"
            drawing.findings[printed.id] = f"This claim needs {needs}."
            continue
        value, run, threads = end(gains, key=lambda gain: gain[0])
        sides = (
            f"{run.gpus} GPUs over as many threads" if run.gpus > 1 else "one GPU over one thread"
        )
        how = f"modelled on {run.links}" if run.links else "measured"
        text = (
            f"Our {word} speedup over OpenFHE is {quantity(value, 'x')}, against the paper's"
            f" {printed.value:g}x over Cingulata. It is for {sides}, and the GPU time is {how}."
            f" The numbers of GPUs that we compared are {counts}."
        )
        records = [run.record, threads]
        if one and library:
            most = max(library.seconds)
            records += [one.record, library.records[most]]
            text += (
                f" One GPU has {quantity(library.seconds[most] / one.seconds, 'x')} the speed of"
                f" OpenFHE on {most} of the host's {threads.platform.threads} threads."
            )
        origin: Origin = "modelled" if run.links else "derived"
        behind = tuple({record.cell: record for record in records}.values())
        drawing.findings[printed.id] = Finding(value, origin, behind, text)
        drawing.against_best[printed.id] = one and over_the_best(results, name, one, run)


def _milliseconds(series: Series, units: int) -> str:
    """Write a time. A quoted one keeps all of its digits."""
    seconds = series.seconds.get(units)
    return f"{1e3 * seconds:g}" if seconds and series.origin == "quoted" else shown(seconds, 1e-3)


def _draw(results: Results) -> Drawing:
    table = Table(["Workload", "System", "Origin", *(f"{n} units (ms)" for n in UNITS), "Notes"])
    drawing = Drawing(table)
    for name in NAMES:
        for s in (series := all_series(results, name)):
            times = (_milliseconds(s, n) for n in UNITS)
            behind = (record.cell for record in s.records.values())
            table.add(TITLES[name], s.system, s.origin, *times, s.notes, cells=behind)
        _add_answers(results, name, series, drawing)
    return drawing


TIMES = Exhibit(
    "multigpu-tab-4",
    "The time of 500 additions (HVAdd) and of 250 multiplications (HVMul)",
    _draw,
    cells=cells,
    cells_across=cells_across,
    method="The times are medians on the set fv-vectors. A unit is one CPU thread or one GPU. A GPU"
    f" runs the whole vectors. A CPU adds only {_CPU_BATCH['hvadd']} pairs or multiplies"
    f" {_CPU_BATCH['hvmul']}, and we scale its time up to the whole vectors. {MODEL}"
    f" {CLUSTER_MODEL}",
    deviations=(STAND_IN, OTHER_HARDWARE),
)
