"""An exhibit names the cells it needs, and draws itself from their records."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import geometric_mean
from typing import TYPE_CHECKING

from cipherbench.claims.catalogue import Claim
from cipherbench.claims.verdicts import AgainstBest, Finding
from cipherbench.measure.staleness import OTHER_DEFAULTS
from cipherbench.records import Cell, Record, Scale
from cipherbench.records.ratios import speedup
from cipherbench.tables import Table, microseconds
from cipherbench.variants import Variant, all_variants, find_variant
from cipherbench.workloads import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Sides = Callable[[list[Cell]], Iterable[list[Cell]]]
"""Divides an exhibit's cells into the sets within which it takes ratios. They may overlap."""
_MUST_MATCH = {k: Settings.model_fields[k].default for k in ("batch", "level", "steps", "seed")}


@dataclass(frozen=True)
class Results:
    """The current record of each cell on one platform."""

    name: str
    records: dict[Cell, Record]
    stale: Mapping[Cell, str] = field(default_factory=dict)
    """For each record that ran something which has changed since, what that is."""

    def usable(self) -> "Results":
        """Withhold what no exhibit may take a ratio of, however it forms one.

        That is a disturbed time, a record of other defaults than its cell now has, and one on a
        set's earlier primes once there are later ones.
        """
        on_rings = (r for r in self.records.values() if r.ok and r.set_digest)
        by_age = sorted(on_rings, key=lambda record: record.provenance.time)
        versions = {(r.cell.params, r.set_digest): r for r in by_age}
        ranked = sorted(
            versions.values(), key=lambda r: (not r.is_on_other_primes, r.provenance.time)
        )
        chosen = {r.cell.params: r.set_digest for r in ranked}

        def usable(r: Record) -> Record:
            if r.disturbance:
                return r.withheld("disturbed")
            if r.ok and self.stale.get(r.cell) == OTHER_DEFAULTS:
                return r.withheld("measured with other defaults")
            if r.ok and r.set_digest not in ("", chosen.get(r.cell.params)):
                return r.withheld("measured on other primes")
            return r

        return replace(self, records={cell: usable(r) for cell, r in self.records.items()})

    @cached_property
    def variants(self) -> set[str]:
        """Those with any record."""
        return {cell.variant for cell in self.records}

    @cached_property
    def has_gpu(self) -> bool:
        return any(record.platform.gpu for record in self.records.values())

    def ok(self, cell: Cell) -> Record | None:
        record = self.records.get(cell)
        return record if record and record.ok else None

    def time(self, cell: Cell) -> str:
        """Microseconds, or nothing if there is no verified time."""
        record = self.ok(cell)
        return microseconds(record.median_s) if record and record.median_s else ""

    def notes(self, cells: Iterable[Cell]) -> str:
        """Give the cautions about these cells' times, and the statuses of those that failed.

        Among several workloads a failure names its own, lest it seem to be about the others' times.
        """
        records = [self.records[cell] for cell in cells if cell in self.records]
        is_mixed = len({r.cell.workload for r in records}) > 1

        def failure(r: Record) -> str:
            return f"{r.cell.workload}: {r.failure}" if is_mixed else r.failure

        notes = [note for r in records for note in (r.cautions if r.ok else [failure(r)])]
        return "; ".join(dict.fromkeys(notes))


@dataclass(frozen=True)
class Drawing:
    table: Table
    figure: "Figure | None" = None
    findings: dict[str, Finding | str] = field(default_factory=dict)
    """By claim: our value, or why there is none."""
    against_best: dict[str, AgainstBest | None] = field(default_factory=dict)
    """By claim: the second answer to a paper's speedup."""


def gain(results: Results, baseline: Cell, cell: Cell) -> float | None:
    """The speedup, if both are measured and may be compared."""
    old, new = results.ok(baseline), results.ok(cell)
    return speedup(old, new).value if old and new else None


def fair_gain(results: Results, baseline: Cell, cell: Cell) -> float | None:
    """The speedup, if it may back a claim or a headline: the sides must be equally secure."""
    old, new = results.ok(baseline), results.ok(cell)
    ratio = speedup(old, new) if old and new else None
    return ratio.value if ratio and ratio.is_equally_secure else None


def against_best(
    results: Results,
    rivals: Mapping[Cell, Iterable[Cell]],
    ratio: Callable[[Results, Cell, Cell], float | None] = gain,
    remark: str = "",
) -> AgainstBest | None:
    """Compare each cell with the fastest of its rivals by `ratio`, and take the geometric mean.

    There is no answer unless every cell has a measured rival that it may fairly be compared with.
    The `remark` follows the rival's name, and says how this experiment differs from the verdict's.
    """
    gains, pairs = [], []
    for cell, others in rivals.items():
        comparable = (other for other in others if fair_gain(results, other, cell))
        fair = {other: found for other in comparable if (found := ratio(results, other, cell))}
        if not fair:
            return None
        best = min(fair, key=fair.__getitem__)
        gains.append(fair[best])
        pairs.append((cell, best))
    records = measured(results, (cell for pair in pairs for cell in pair))
    if not records or any(record.debug for record in records):
        return None
    names = " or ".join(sorted({best.variant for _, best in pairs}))
    baseline = f"{names} ({remark})" if remark else names
    return AgainstBest(geometric_mean(gains), baseline, tuple(records))


def server_s(record: Record, seconds: float | None) -> float:
    """Take the key holder's time from one of a record's times."""
    return (seconds or 0) - (record.costs.client_s or 0)


def server_gain(results: Results, baseline: Cell, cell: Cell) -> float | None:
    """The speedup with the key holder's time taken from both sides."""
    if not gain(results, baseline, cell):
        return None
    records = results.records[baseline], results.records[cell]
    old, new = (server_s(r, r.median_s) for r in records)
    return old / new


def measured(results: Results, cells: Iterable[Cell]) -> list[Record]:
    return [record for record in map(results.ok, cells) if record]


def sharing(key: Callable[[Cell], Hashable]) -> Sides:
    """The sides of a ratio have the same key."""

    def divide(cells: list[Cell]) -> Iterable[list[Cell]]:
        found = defaultdict(list)
        for cell in cells:
            found[key(cell)].append(cell)
        return found.values()

    return divide


def _like_for_like(cell: Cell) -> Hashable:
    """Equal for any two cells whose speedup `ratios` would give. A profile has no time."""
    if cell.kind in ("profile", "counters", "power", "model"):
        return cell
    settings = (cell.options.get(name, default) for name, default in _MUST_MATCH.items())
    return cell.workload, cell.params, cell.kind, *settings


_LIKE_FOR_LIKE = sharing(_like_for_like)


@dataclass(frozen=True)
class Exhibit:
    id: str
    title: str
    draw: Callable[[Results], Drawing]
    method: str
    cells: Callable[[Scale], list[Cell]] = lambda scale: []
    """Those of `quick` are among those of `paper`."""
    deviations: tuple[str, ...] = ()
    unbuilt: str = ""
    """What the paper's exhibit has and this one lacks on every platform."""
    headline: bool = False
    sides: Sides = _LIKE_FOR_LIKE
    """A cluster measures each set in one job."""
    cells_across: Callable[[Scale, int], list[Cell]] = lambda scale, cards: []
    """More cells, for a machine with so many GPUs. It is complete without them."""
    skipped: tuple[str, ...] = ()
    """The combinations of a sweep that are no cells, each with its reason."""
    claims: tuple[Claim, ...] = ()
    """Those that a user's sweep declares. The papers' claims are in the catalogue."""


def fewer(
    cells: Callable[[Scale], list[Cell]], keep: Callable[[Cell], bool]
) -> Callable[[Scale], list[Cell]]:
    """The same, but at the quick scale only the cells to `keep` and those of plug-ins."""
    return lambda scale: [
        cell
        for cell in cells(scale)
        if scale == "paper" or keep(cell) or not find_variant(cell.variant).built_in
    ]


def variants_for(
    workload: str | Iterable[str],
    device: str | None = None,
    scheme: str = "ckks",
    with_peers: bool = False,
) -> list[Variant]:
    """Those that run it, or any of several, under a scheme."""
    names = [workload] if isinstance(workload, str) else list(workload)
    runners = (v for v in all_variants().values() if any(v.runs(name, scheme) for name in names))
    found = (v for v in runners if device in (None, v.device) and v.kind != "model")
    found = (v for v in found if with_peers or not v.peer)
    return sorted(found, key=lambda v: (v.device, v.kind == "ours", v.name))


def guests(workload: str, device: str | None = None) -> list[str]:
    """The plug-ins that run it under BGV, for exhibits that name their own variants."""
    runners = (v for v in all_variants().values() if v.runs(workload, "bgv") and not v.built_in)
    return [v.name for v in runners if device in (None, v.device) and v.kind != "model"]


def application_guests(name: str, device: str | None = None) -> list[str]:
    """A plug-in's program must name an application, as it has no circuit unless it brings one."""
    return [v.name for v in map(find_variant, guests(name, device)) if v.workloads or not v.program]


def label(variant: Variant) -> str:
    is_copy = variant.kind == "reimplementation"
    return f"{variant.name} (reimplementation)" if is_copy else variant.name
