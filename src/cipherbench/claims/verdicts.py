"""The one rule by which a claim is judged."""

from dataclasses import dataclass
from typing import Literal

from cipherbench.claims.catalogue import Claim, unbuilt
from cipherbench.records import Record

Origin = Literal["measured", "modelled", "derived", "quoted"]
Verdict = Literal[
    "reproduced", "exceeded", "missed", "contradicted", "not comparable", "not measured"
]
SHARE = 0.25
POINTS = 2.0


@dataclass(frozen=True)
class Finding:
    """Our value for a claim, in the claim's unit, and the records it rests on."""

    value: float
    origin: Origin
    records: tuple[Record, ...] = ()
    explanation: str = ""
    comparable: bool = True
    """False for an absolute time on other hardware, or against a system that we do not run."""


def judge(claim: Claim, finding: Finding | str | None) -> tuple[Verdict, str]:
    """The verdict and its reason."""
    if not isinstance(finding, Finding):
        return "not measured", finding or unbuilt(claim.system)
    for record in finding.records:
        if record.debug or not record.ok:
            state = "ran a debug build" if record.debug else f"is {record.status}"
            return "not measured", f"{record.cell} {state}"
    if not finding.comparable:
        return "not comparable", finding.explanation
    return _compare(claim, finding.value), finding.explanation


def _compare(claim: Claim, ours: float) -> Verdict:
    if claim.rule == "exact":
        return "reproduced" if ours == claim.value else "missed"
    allowed = POINTS if claim.rule == "accuracy" else SHARE * abs(claim.value)
    if claim.unit == "%":
        allowed = max(allowed, POINTS)
    is_effect = claim.better != "lower" and claim.rule == "relative"
    if is_effect and claim.unit == "x" and ours <= 1 < claim.value:
        return "contradicted"
    if abs(ours - claim.value) <= allowed:
        return "reproduced"
    if is_effect and claim.unit == "%" and ours <= 0 < claim.value:
        return "contradicted"
    return "exceeded" if claim.better == ("higher" if ours > claim.value else "lower") else "missed"
