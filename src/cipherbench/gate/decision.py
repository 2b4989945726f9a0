"""The statistical rule. A loss is a log ratio, positive where the head is worse."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cipherbench.gate.declaration import GateCheck
from cipherbench.gate.sampling import Pair

MIN_PAIRS, MAX_PAIRS = 3, 10_000
POWER = 0.8
Floats = NDArray[np.float64]
_LEAST_SPREAD = 1e-12


class Decision(NamedTuple):
    """For each check. One that is neither is inconclusive."""

    regression: NDArray[np.bool_]
    passed: NDArray[np.bool_]


def _student() -> Any:
    # It takes a second to import, which other commands need not pay.
    from scipy import stats

    return stats.t


def losses_of(checks: Sequence[GateCheck], pairs: Mapping[str, Sequence[Pair]]) -> Floats:
    """Indexed [check][pair]. A speedup loses what its cell does, less what its baseline does."""

    def own(name: str) -> Floats:
        return np.array([math.log(pair.head_s / pair.base_s) for pair in pairs[name]])

    return np.array([own(c.cell) - own(c.over) if c.over else own(c.cell) for c in checks])


def holm(p_values: Floats, alpha: float) -> NDArray[np.bool_]:
    """Which hypotheses along the last axis Holm's step-down procedure rejects."""
    order = np.argsort(p_values, axis=-1)
    below = np.take_along_axis(p_values, order, -1) <= alpha / np.arange(order.shape[-1], 0, -1)
    return np.take_along_axis(np.logical_and.accumulate(below, -1), np.argsort(order, -1), -1)


def decide(losses: Floats, margins: Sequence[float], alpha: float) -> Decision:
    """One-sided t tests of `losses[..., check, pair]` against each margin, in both directions.

    Any one regression is an alarm, so those tests share `alpha`. A gate passes only if every
    check does, so those need no correction.
    """
    pairs = losses.shape[-1]
    error = np.maximum(losses.std(-1, ddof=1), _LEAST_SPREAD) / math.sqrt(pairs)
    worse = _student().sf((losses.mean(-1) - np.log1p(margins)) / error, pairs - 1)
    return Decision(holm(worse, alpha), 1 - worse <= alpha)


def interval(losses: Floats, alpha: float) -> tuple[float, float]:
    """The one-sided bounds on one check's mean loss, before any correction."""
    pairs = len(losses)
    reach = _student().isf(alpha, pairs - 1) * losses.std(ddof=1) / math.sqrt(pairs)
    return losses.mean() - reach, losses.mean() + reach


def pairs_needed(losses: Floats, margin: float, alpha: float, checks: int) -> int | None:
    """For a verdict with probability POWER, if this mean and spread hold. None past MAX_PAIRS."""
    excess, spread = losses.mean() - math.log1p(margin), losses.std(ddof=1)
    level = alpha / checks if excess > 0 else alpha

    def enough(pairs: int) -> bool:
        quantiles = _student().isf(level, pairs - 1) + _student().ppf(POWER, pairs - 1)
        return bool(abs(excess) * math.sqrt(pairs) > quantiles * spread)

    pairs = bisect_left(range(MAX_PAIRS + 1), True, lo=len(losses) + 1, key=enough)
    return pairs if pairs <= MAX_PAIRS else None
