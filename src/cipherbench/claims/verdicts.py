"""The one rule by which a claim is judged. docs/method.md states it in words."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations
from typing import Literal

from cipherbench.claims.catalogue import PLUGINS, Claim
from cipherbench.records import Record
from cipherbench.records.ratios import speedup, unequal_security

Origin = Literal["measured", "modelled", "derived", "quoted"]
Verdict = Literal[
    "reproduced", "exceeded", "missed", "contradicted", "not comparable", "not measured"
]
TOLERANCE = 0.25
"""Our effect may differ from the published one by this share of it."""
LEAST_EFFECT = 0.1
"""An effect under this share of the published one is absent."""
ACCURACY_POINTS = 2.0


@dataclass(frozen=True)
class Finding:
    """Our value for a claim, in the claim's unit, and the records it rests on."""

    value: float
    origin: Origin
    records: tuple[Record, ...] = ()
    explanation: str = ""
    """Whole sentences, computed from these records, that say what was found."""
    key_point: str = ""
    """For a paper's leading claim, a short sentence with the fact that best explains our value."""
    obstacle: str = ""
    """A sentence that says why these records cannot settle the claim, if they cannot."""


@dataclass(frozen=True)
class AgainstBest:
    """A system's speedup over the strongest baseline that the platform has measured."""

    value: float
    baseline: str
    records: tuple[Record, ...]
    is_modelled: bool = False


def judge(claim: Claim, finding: Finding | str) -> tuple[Verdict, str]:
    """Give the verdict and its reason. A text in place of a finding says why there is none."""
    if isinstance(finding, str):
        return "not measured", finding
    for record in finding.records:
        if record.debug or not record.ok:
            state = "ran a debug build" if record.debug else f"is {record.status}"
            return "not measured", f"The cell {record.cell} {state}."
    obstacles = [_security_gap(finding.records), finding.obstacle]
    if not claim.is_comparable and claim.difference:
        obstacles.insert(0, claim.difference.brief)
    if any(obstacles):
        return "not comparable", " ".join(filter(None, [finding.explanation, *obstacles]))
    return _compare(claim, finding.value), finding.explanation


def _security_gap(records: Iterable[Record]) -> str:
    """Describe the first two times of the same work where the faster is the less secure."""
    timed = {record.cell: record for record in records if record.median_s}
    for fast, slow in permutations(timed.values(), 2):
        if unequal_security(fast, slow) and (speedup(slow, fast).value or 0) > 1:
            return (
                f"The sides differ in security: {fast.cell} has {fast.security_bits} bits,"
                f" and the slower {slow.cell} has {slow.security_bits}."
            )
    return ""


def _compare(claim: Claim, ours: float) -> Verdict:
    if claim.form == "ordering":
        holds = ours > 1 if claim.unit == "x" else ours == claim.value
        return "reproduced" if holds else "contradicted"
    if claim.form == "point":
        return _against_point(claim, ours, claim.value)
    low = -math.inf if claim.low is None else claim.low
    high = math.inf if claim.high is None else claim.high
    if low <= ours <= high:
        return "reproduced"
    nearest = low if ours < low else high
    # A paper reports the range that it happened to find, but a user declares limits.
    if claim.form == "range" and claim.system != PLUGINS:
        return _against_point(claim, ours, nearest)
    return "contradicted" if _is_absent(claim, ours, nearest) else "missed"


def _effect(claim: Claim, value: float) -> float:
    """Put a value on a scale where 0 means no effect: for a ratio, that is its logarithm."""
    return math.log(value) if claim.unit == "x" else value


def _is_absent(claim: Claim, ours: float, published: float) -> bool:
    """Tell whether an effect is reversed or all but gone. A cost that is gone is good news."""
    if claim.better == "lower" or claim.rule == "accuracy":
        return False
    ours, published = _effect(claim, ours), _effect(claim, published)
    return ours / published < LEAST_EFFECT if published else True


def _against_point(claim: Claim, ours: float, published: float) -> Verdict:
    if _is_absent(claim, ours, published):
        return "contradicted"
    effect = _effect(claim, published)
    allowed = ACCURACY_POINTS if claim.rule == "accuracy" else TOLERANCE * abs(effect)
    if abs(_effect(claim, ours) - effect) <= allowed:
        return "reproduced"
    return "exceeded" if claim.better == ("higher" if ours > published else "lower") else "missed"
