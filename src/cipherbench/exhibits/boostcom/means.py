"""Mean speedups that leave out ratios at unequal security, and the findings that rest on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from statistics import geometric_mean

from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Results, fair_gain, gain, measured
from cipherbench.records import Cell, Record
from cipherbench.records.ratios import share_host

MEAN = "Geometric mean"
_PUBLISHED_THREADS = 16
_ONE_RUN = timedelta(hours=1)
Cells = Mapping[str, Cell]
"""One cell for each parameter set, or for each application, by its name."""


@dataclass(frozen=True)
class Speedups:
    """The speedups of one series over one baseline, on several sets or applications."""

    pairs: dict[str, tuple[Cell, Cell]]
    gains: dict[str, float]
    """Every speedup that there is, at equal security or not."""
    fair: dict[str, float]
    """Those at equal security."""
    debug: frozenset[str]
    """The variants that ran a debug build in any of them."""

    @property
    def lacking(self) -> int:
        return len(self.pairs) - len(self.gains)

    @property
    def unequal(self) -> list[str]:
        return [name for name in self.gains if name not in self.fair]

    @property
    def partial_mean(self) -> float | None:
        """The geometric mean of the fair speedups, even if some others were not measured."""
        return geometric_mean(self.fair.values()) if self.fair else None

    @property
    def mean(self) -> float | None:
        """The geometric mean of the fair speedups, provided that every speedup was measured."""
        return None if self.lacking else self.partial_mean

    @property
    def cells(self) -> list[Cell]:
        """Both sides of each fair speedup."""
        return [cell for name in self.fair for cell in self.pairs[name]]

    def sides(self, results: Results) -> list[list[Record]]:
        """The two records of each fair speedup."""
        return [measured(results, self.pairs[name]) for name in self.fair]

    def only(self, names: Iterable[str]) -> "Speedups":
        kept = set(names)
        return replace(
            self,
            pairs={name: pair for name, pair in self.pairs.items() if name in kept},
            gains={name: value for name, value in self.gains.items() if name in kept},
            fair={name: value for name, value in self.fair.items() if name in kept},
        )

    def as_claimed(self) -> "Speedups":
        """Take in the speedups at unequal security too, since a claim is about all of them.

        The verdict on such a mean is then `not comparable`.
        """
        return replace(self, fair=self.gains)

    def coverage(self, things: str) -> str:
        """Say how many of the sets or applications enter the mean, and why the rest do not."""
        if not self.gains:
            return ""
        over = next(iter(self.pairs.values()))[0].variant
        counts = {"at unequal security": len(self.unequal), "not measured": self.lacking}
        rest = ", ".join(f"{count} {why}" for why, count in counts.items() if count)
        if not self.fair:
            return f"No mean over {over} is left of the {len(self.pairs)} {things} ({rest})."
        covered = f"all {len(self.pairs)} {things}"
        if rest:
            covered = f"{len(self.fair)} of the {len(self.pairs)} {things} ({rest})"
        debug = f", with a debug build of {' and '.join(sorted(self.debug))}" if self.debug else ""
        return f"The mean over {over} covers {covered}{debug}."

    def what_is_lacking(self, subject: str, things: str) -> str:
        """Say why these speedups over HElib, of which some are lacking, back no claim."""
        return (
            f"This claim needs both {subject} and HElib on all {len(self.pairs)} {things}, and this"
            f" platform has {len(self.gains) or 'none'} of them."
        )


def speedups(results: Results, baselines: Cells, cells: Cells) -> Speedups:
    pairs = {name: (baselines[name], cell) for name, cell in cells.items()}
    gains = {name: found for name, pair in pairs.items() if (found := gain(results, *pair))}
    fair = {name: found for name in gains if (found := fair_gain(results, *pairs[name]))}
    records = measured(results, (cell for name in fair for cell in pairs[name]))
    return Speedups(pairs, gains, fair, frozenset(r.cell.variant for r in records if r.debug))


def mean_title(columns: Iterable[Speedups], things: str) -> str:
    """Title a row of means, so that one with unmeasured parts does not pass as whole."""
    return f"Mean of some {things}" if any(column.lacking for column in columns) else MEAN


def coverage(columns: Iterable[Speedups], things: str) -> str:
    return " ".join(filter(None, (column.coverage(things) for column in columns)))


def hosts(pairs: Iterable[Sequence[Record]]) -> str:
    """Say how many of these ratios may hold a change of host, if any may."""
    shared = [bool(share_host(*pair)) for pair in pairs]
    if all(shared):
        return ""
    which = f" in {shared.count(False)} of the {len(shared)} ratios" if any(shared) else ""
    return f"The records do not show that both sides had one host{which}."


def _may_share_host(record: Record, other: Record) -> bool:
    """Where a record names no host, only one run is taken to have had one."""
    is_shared = share_host(record, other)
    is_one_run = abs(record.provenance.time - other.provenance.time) <= _ONE_RUN
    return is_one_run if is_shared is None else is_shared


def under_conditions(found: Finding, pairs: Sequence[Sequence[Record]]) -> Finding:
    """Add how these speedups over HElib depart from the paper's, in threads and in hosts.

    Hosts of one model differ by as much as these speedups, so a change of host bars a verdict.
    """
    sentences = [found.explanation]
    threads = {baseline.effective.threads for baseline, _ in pairs if baseline.effective}
    if threads - {_PUBLISHED_THREADS}:
        counts = " or ".join(map(str, sorted(threads)))
        sentences.append(
            f"HElib's threads numbered {counts} here, and {_PUBLISHED_THREADS} in the paper."
        )
    obstacle = ""
    if apart := sum(not _may_share_host(*pair) for pair in pairs):
        obstacle = (
            f"The sides of {apart} of the {len(pairs)} ratios come from separate runs that do not"
            " show one host, and a host's speed enters the ratio. `reproduce --refresh` measures"
            " them together."
        )
    else:
        sentences.append(hosts(pairs))
    return replace(found, explanation=" ".join(filter(None, sentences)), obstacle=obstacle)


def finding(results: Results, value: float, cells: Iterable[Cell], *sentences: str) -> Finding:
    records = measured(results, dict.fromkeys(cells))
    return Finding(value, "measured", tuple(records), " ".join(filter(None, sentences)))
