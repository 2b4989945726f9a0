"""Orders kept results by commit, and finds the commits at which a time or a speedup stepped."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from cipherbench.gate.kept import Estimate, KeptRun, Reading


@dataclass(frozen=True)
class Point:
    place: int
    """Of its commit, among those of the platform."""
    run: KeptRun
    reading: Reading


@dataclass(frozen=True)
class Step:
    point: Point
    change: float
    """The new value over the old."""
    is_paired: bool
    """Whether the old value was timed beside the new, so that the machine cannot be the cause."""


def _step(before: Point, after: Point) -> Step | None:
    """A step is a change that is shown to exceed the check's margin, in either direction."""
    old, new = before.reading.head, after.reading.head
    paired = after.reading.change if after.run.base == before.run.commit else None
    if not paired and (before.reading.was_busy or after.reading.was_busy):
        return None
    change = paired or Estimate(
        value=new.value / old.value, low=new.low / old.high, high=new.high / old.low
    )
    limit = 1 + after.reading.margin
    has_stepped = change.low > limit or change.high < 1 / limit
    return Step(after, change.value, bool(paired)) if has_stepped else None


@dataclass(frozen=True)
class Track:
    """One cell's time, or one speedup, over the commits."""

    points: list[Point]

    @property
    def latest(self) -> Reading:
        return self.points[-1].reading

    @property
    def is_time(self) -> bool:
        return self.latest.measure == "time"

    @property
    def steps(self) -> list[Step]:
        return list(filter(None, (_step(*pair) for pair in pairwise(self.points))))

    def is_worse(self, step: Step) -> bool:
        return (step.change > 1) == self.is_time


@dataclass(frozen=True)
class History:
    """The results of one platform. Those of two are never drawn together."""

    commits: list[str]
    tracks: list[Track]


def _history(runs: list[KeptRun]) -> History:
    runs = sorted(runs, key=lambda run: (run.committed or run.time, run.time))
    commits = list(dict.fromkeys(run.commit for run in runs))
    places = {commit: place for place, commit in enumerate(commits)}
    found: dict[tuple[str, str], dict[int, Point]] = defaultdict(dict)
    for run in runs:  # A later run of a commit takes the place of an earlier one.
        for reading in run.readings:
            place = places[run.commit]
            found[reading.cell, reading.measure][place] = Point(place, run, reading)
    return History(commits, [Track([at[p] for p in sorted(at)]) for at in found.values()])


def by_platform(runs: Iterable[KeptRun]) -> dict[str, History]:
    grouped = defaultdict(list)
    for run in runs:
        if run.readings:
            grouped[run.platform.name].append(run)
    return {name: _history(own) for name, own in sorted(grouped.items())}
