"""What the pages show of each claim, and how the claims are counted and grouped."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

from cipherbench.claims.catalogue import PAPERS, PLUGINS, SYSTEMS, Cause, Claim, Evidence
from cipherbench.claims.verdicts import Verdict
from cipherbench.exhibits import all_claims
from cipherbench.report.drawing import Findings, Judged
from cipherbench.report.pages.links import Link, RecordLinks
from cipherbench.tables import quantity

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
EVIDENCE: dict[Evidence, str] = {
    "measurement": "Measurements",
    "model": "Models",
    "arithmetic": "Arithmetic",
    "hindsight": "Hindsight",
}
OBSTACLES = {
    "substituted": "we ran another system, kernel, network or model than the paper did",
    "absolute": "the paper gives a time or a count that belongs to its own hardware",
    "security": "the faster side of our ratio is also the less secure",
}
"""Why a claim may be not comparable."""


@dataclass(frozen=True)
class ShownClaim:
    claim: Claim
    judged: Judged
    records: Link | None
    best_records: Link | None
    notes: list[str]

    @property
    def ours(self) -> str:
        value = self.judged.ours
        return "" if value is None else quantity(value, self.claim.unit)

    @property
    def against_best(self) -> str:
        return quantity(self.judged.against_best, "x") if self.judged.against_best else ""

    @property
    def is_leading(self) -> bool:
        paper = PAPERS.get(self.claim.system)
        return paper is not None and paper.leading_claim == self.claim.id

    @property
    def is_settled(self) -> bool:
        """Whether its verdict counts for the paper or against it."""
        return self.judged.verdict not in ("not comparable", "not measured")

    @property
    def obstacle(self) -> str:
        """Give its key in OBSTACLES, if it is not comparable."""
        if self.judged.verdict != "not comparable":
            return ""
        if self.claim.experiment == "substituted":
            return "substituted"
        return "security" if self.claim.is_comparable else "absolute"

    @property
    def why(self) -> str:
        """Give the one sentence that best explains its verdict."""
        if self.obstacle in ("substituted", "absolute") and self.claim.difference:
            return self.claim.difference.brief
        sentences = re.split(r"(?<!\bal\.)(?<!\bFig\.)(?<=\.) (?=[A-Z])", self.judged.reason)
        return sentences[-1 if self.obstacle else 0]


def shown_claims(
    findings: Findings, links: RecordLinks, notes: Mapping[str, list[str]]
) -> list[ShownClaim]:
    found = []
    for claim in (claim for claim in all_claims() if claim.id in findings.claims):
        judged = findings.claims[claim.id]
        records, best = links.to_cells(judged.cells), links.to_cells(judged.best_cells)
        found.append(ShownClaim(claim, judged, records, best, notes.get(claim.id, [])))
    return found


def leading(claims: Iterable[ShownClaim]) -> dict[str, ShownClaim]:
    """Find each paper's leading claim."""
    return {shown.claim.system: shown for shown in claims if shown.is_leading}


def kind_of(shown: ShownClaim) -> str:
    """Name the row in which a claim is tallied. A user's claims are kept apart from the papers'."""
    return "Your own" if shown.claim.system == PLUGINS else EVIDENCE[shown.claim.evidence]


def tally(claims: Iterable[ShownClaim]) -> dict[str, Counter[Verdict]]:
    """Count the verdicts for each kind of evidence that has any."""
    counts: dict[str, Counter[Verdict]] = {name: Counter() for name in EVIDENCE.values()}
    for shown in claims:
        counts.setdefault(kind_of(shown), Counter())[shown.judged.verdict] += 1
    return {name: verdicts for name, verdicts in counts.items() if verdicts}


def tested(claims: Iterable[ShownClaim]) -> dict[Verdict, dict[str, list[ShownClaim]]]:
    """Group the claims that a measurement has settled by their verdict, and then by their topic."""
    groups: dict[Verdict, dict[str, list[ShownClaim]]] = {verdict: {} for verdict in VERDICTS}
    for shown in claims:
        if shown.is_settled and shown.claim.evidence == "measurement":
            claim, cause = shown.claim, shown.claim.difference
            topic = claim.topic or (cause and cause.topic) or f"claims of {SYSTEMS[claim.system]}"
            groups[shown.judged.verdict].setdefault(topic, []).append(shown)
    return {verdict: topics for verdict, topics in groups.items() if topics}


def obstacles(claims: Iterable[ShownClaim]) -> list[tuple[str, int]]:
    """Count the claims that are not comparable by their key in OBSTACLES, the commonest first."""
    return Counter(shown.obstacle for shown in claims if shown.obstacle).most_common()


class Group(NamedTuple):
    cause: Cause | None
    claims: list[ShownClaim]


def by_cause(claims: Iterable[ShownClaim]) -> list[Group]:
    """Group one system's claims by the way in which our experiment differs, if it does.

    The leading claim and its group come first, then the groups that measurements have settled. A
    note that several claims of a group share stands beside the first of them.
    """
    groups: dict[str, Group] = {}
    for shown in sorted(claims, key=lambda shown: not shown.is_leading):
        group = groups.setdefault(shown.claim.cause, Group(shown.claim.difference, []))
        said = {note for earlier in group.claims for note in earlier.notes}
        group.claims.append(replace(shown, notes=[n for n in shown.notes if n not in said]))

    def rank(group: Group) -> tuple[bool, bool, bool]:
        leads = any(shown.is_leading for shown in group.claims)
        return leads, bool(tested(group.claims)), any(shown.is_settled for shown in group.claims)

    return sorted(groups.values(), key=rank, reverse=True)
