"""Collects a pool of pairs on unchanged code, and resamples it to see how a gate would behave."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from cipherbench.errors import BadInput, CannotMeasure, CipherbenchError, WrongResult
from cipherbench.files import MIB, Strict, validate, write_atomically
from cipherbench.gate import decision, timing
from cipherbench.gate.counts import read_json
from cipherbench.gate.declaration import Alpha, GateCheck, GatePlan
from cipherbench.gate.findings import GateVerdict
from cipherbench.gate.sampling import TIMING, TURNS, Dropped, Pair, Pairing
from cipherbench.measure.lock import exclusive
from cipherbench.records import Platform
from cipherbench.store import this_platform
from cipherbench.tables import Table

RESAMPLES = 10_000
POWER = 0.95
_SLOWDOWNS = [step / 1000 for step in range(1001)]
_SHOWN_SLOWDOWN = 0.2
_MOST_VALUES = 50_000_000


class Pool(Strict):
    format: Literal[1] = 1
    platform: Platform
    commit: str
    sources: dict[str, str]
    """The digest of each cell's sources, which is the same on both sides."""
    timing: dict[str, float]
    alpha: Alpha
    checks: Annotated[list[GateCheck], Field(min_length=1)]
    pairs: dict[str, list[Pair]]
    """For each cell, in the order they were taken."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        named = {name for check in self.checks for name in check.cells}
        if named != self.pairs.keys() or len(set(map(len, self.pairs.values()))) != 1:
            raise ValueError("pairs must hold equally many for each cell that the checks name")
        return self

    @property
    def size(self) -> int:
        return len(self.pairs[self.checks[0].cell])


def read_pool(path: Path) -> Pool:
    return validate(Pool, read_json(path, 16 * MIB), path)


def _stop(name: str, reason: Dropped) -> CipherbenchError:
    return (WrongResult if reason.verdict == GateVerdict.WRONG else CannotMeasure)(
        f"{name}: {reason}"
    )


def _empty_pool(plan: GatePlan, pairing: Pairing) -> Pool:
    reasons = {check: pairing.obstacle(check) for check in plan.checks}
    checks = [check for check, reason in reasons.items() if reason is None]
    for check, reason in reasons.items():
        if reason and not (
            checks and reason.verdict in (GateVerdict.LEFT_OUT, GateVerdict.MISSING)
        ):
            raise _stop(check.cell, reason)
    if not checks:
        raise CannotMeasure("no cell is declared to be timed")
    sources = {}
    for name in pairing.wanted:
        base, head = pairing.series[name].base, pairing.series[name].head
        sources[name] = head.program["sources"]
        if base.program["sources"] != sources[name]:
            raise BadInput(f"--base: {name} has other sources there; a pool needs unchanged code")
    return Pool(
        platform=this_platform(),
        commit=head.revision.commit,
        sources=sources,
        timing=TIMING | {"cpu_turns": TURNS},
        alpha=plan.alpha,
        checks=checks,
        pairs={name: [] for name in sources},
    )


def _resumed(path: Path, new: Pool) -> Pool:
    old = read_pool(path)
    same = {name: getattr(old, name) == value for name, value in new}
    # Another host of the same kind may finish a pool, as may a commit that changes no source.
    same |= {"platform": old.platform.name == new.platform.name, "commit": True, "pairs": True}
    if differing := [name for name in same if not same[name]]:
        raise BadInput(f"{path}: differs from this run in its {differing[0]}; name another file")
    return old


def collect(
    path: Path,
    plan: GatePlan,
    pairing: Pairing,
    size: int,
    deadline: float,
    timeout_s: float,
    say: Callable[[str], None],
) -> Pool:
    """Add pairs, saving each, until there are `size` or the next would end past the deadline."""
    pool, round_s = _empty_pool(plan, pairing), 0.0
    if path.exists():
        pool = _resumed(path, pool)
    with exclusive(pairing.device):
        while pool.size < size and (start := time.monotonic()) + round_s < deadline:
            pairing.add_round(timeout_s)
            for check in pool.checks:
                if reason := timing.obstacle(check, pairing):
                    raise _stop(check.cell, reason)
            for name, pairs in pool.pairs.items():
                pairs.append(pairing.series[name].pairs[-1])
            write_atomically(path, pool.model_dump_json() + "\n")
            round_s = time.monotonic() - start
            busy = f", {pairing.busy_rounds} so far on a busy host" if pairing.busy_rounds else ""
            say(f"[{pool.size}/{size} pairs] {round_s:.1f} s{busy}")
    return pool


def analyse(pool: Pool, pairs: int, seed: int) -> Table:
    """What gates of so many pairs, drawn with replacement, decide. Raises BadInput."""
    if pool.size < pairs:
        raise BadInput(f"--pairs {pairs}: the pool has only {pool.size}")
    if RESAMPLES * pairs * len(pool.checks) > _MOST_VALUES:
        raise BadInput(f"--pairs {pairs}: pairs times checks may be {_MOST_VALUES // RESAMPLES}")
    whole, margins = decision.losses_of(pool.checks, pool.pairs), [c.margin for c in pool.checks]
    # NumPy keeps this generator's stream the same from one version to the next.
    drawn = np.random.RandomState(seed).randint(pool.size, size=(RESAMPLES, pairs))
    losses = whole[:, drawn].swapaxes(0, 1)
    alarm, passed = decision.decide(losses, margins, pool.alpha)

    def caught(index: int, slowdown: float) -> float:
        slowed = losses.copy()
        slowed[:, index] += math.log1p(slowdown)
        return float(decision.decide(slowed, margins, pool.alpha).regression[:, index].mean())

    def smallest(index: int) -> str:
        step = bisect_left(_SLOWDOWNS, True, key=lambda slowdown: caught(index, slowdown) >= POWER)
        return f"{_SLOWDOWNS[step]:.1%}" if step < len(_SLOWDOWNS) else "over 100%"

    columns = ["Cell", "Check", "Margin", "Spread", "False alarms", "Inconclusive"]
    table = Table([*columns, "Smallest slowdown caught", f"{_SHOWN_SLOWDOWN:.0%} caught"])
    for i, check in enumerate(pool.checks):
        table.add(
            check.cell,
            check.measure,
            timing.percent(check.margin),
            f"{whole[i].std(ddof=1):.1%}",
            f"{alarm[:, i].mean():.2%}",
            f"{(~alarm & ~passed)[:, i].mean():.2%}",
            smallest(i),
            f"{caught(i, _SHOWN_SLOWDOWN):.2%}",
        )
    if len(pool.checks) > 1:
        shares = alarm.any(1), ~alarm.any(1) & ~passed.all(1)
        table.add("The whole gate", "", "", "", *(f"{s.mean():.2%}" for s in shares), "", "")
    return table


def markdown(pool: Pool, pairs: int, seed: int) -> str:
    facts = Table(["Platform", "Commit", "Pairs in the pool", "Pairs in a gate", "Resamples"])
    facts.add(pool.platform, pool.commit, pool.size, pairs, RESAMPLES)
    return f"{facts.markdown()}\n{analyse(pool, pairs, seed).markdown()}"
