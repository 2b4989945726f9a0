"""The sentences that open the first page and a paper's page, computed from the verdicts."""

import math
from collections import Counter
from collections.abc import Sequence

from cipherbench.claims.catalogue import PAPERS
from cipherbench.records import Record
from cipherbench.report.pages.claims import ShownClaim
from cipherbench.tables import counted

LEAST_NOISE = 0.05
"""A speedup within this share of 1 is a tie, however narrow the intervals of its times are."""
_FOUND = {"measured": "we measured", "modelled": "our model gives", "derived": "we derived"}
_OUTCOMES = {
    "reproduced": "which reproduces the claim",
    "exceeded": "which exceeds the claim",
    "missed": "which misses the claim",
    "contradicted": "which contradicts the claim",
    "not comparable": "which neither confirms nor refutes the claim",
}
_COMMON_WORDS = {"Comparing", "Even", "For", "On", "Our", "The", "With"}


def overall(claims: Sequence[ShownClaim]) -> str:
    """Account for every claim of the papers, starting with those that measurements have settled."""
    settled = [shown for shown in claims if shown.is_settled]
    measured = sum(shown.claim.evidence == "measurement" for shown in settled)
    verdicts = Counter(shown.judged.verdict for shown in claims)
    others = {
        "models or arithmetic judge {}": len(settled) - measured,
        "{} cannot be compared": verdicts["not comparable"],
        "there is no value yet for {}": verdicts["not measured"],
    }
    parts = [f"measurements here settle {measured or 'none'}"]
    parts += [text.format(count) for text, count in others.items() if count]
    listed = f"{', '.join(parts[:-1])}, and {parts[-1]}" if parts[1:] else parts[0]
    return f"Of their {counted(len(claims), 'claim')}, {listed}."


def _as_clause(sentence: str) -> str:
    """Let a sentence follow a semicolon. A name at its start keeps its capital."""
    is_common = sentence.partition(" ")[0] in _COMMON_WORDS
    return (sentence[0].lower() + sentence[1:] if is_common else sentence).removesuffix(".")


def finding(shown: ShownClaim) -> str:
    """Say in one sentence what this platform found for a paper's leading claim."""
    claim, judged = shown.claim, shown.judged
    start = f"For “{PAPERS[claim.system].leading_claim_name}”, the paper gives {claim.as_published}"
    if judged.verdict == "not measured":
        return f"{start}, and this platform has not measured it."
    ours = f"{_FOUND.get(judged.origin, 'we have')} {shown.ours}"
    stale = " (stale)" if judged.is_stale else ""
    point = shown.why if shown.obstacle == "security" else judged.key_point
    end = f"; {_as_clause(point)}." if point else "."
    return f"{start} and {ours}{stale}, {_OUTCOMES[judged.verdict]}{end}"


def _noise(records: Sequence[Record]) -> float:
    """Give the share by which a ratio of these times may be off: the widest of their intervals."""
    widths = (
        (record.interval_s[1] - record.interval_s[0]) / record.median_s
        for record in records
        if record.interval_s and record.median_s
    )
    return max([LEAST_NOISE, *widths])


def adoption(shown: ShownClaim, records: Sequence[Record]) -> str:
    """Say whether a technique is worth adopting. `records` are those of its second answer."""
    judged = shown.judged
    is_modelled = judged.origin == "modelled"
    if not judged.against_best:
        lack = "exists here only as a model, and " if is_modelled else ""
        return (
            f"This platform cannot say, since the technique {lack}has not been measured against"
            " the strongest baseline that we have."
        )
    speed = f"{shown.against_best} the speed of {judged.best_baseline}"
    end = "."
    if shown.claim.experiment == "substituted" or (is_modelled and not judged.is_best_modelled):
        end = ", though the paper's own version may do better."
    if judged.is_best_modelled:
        return f"We could not measure that, but our model of it has {speed}{end}"
    if abs(math.log(judged.against_best)) <= math.log1p(_noise(records)):
        answer = "It makes no difference that we can tell from noise"
    else:
        answer = "Yes, for speed here" if judged.against_best > 1 else "Not for speed here"
    return f"{answer}: our version of it runs at {speed}, the strongest baseline that we have{end}"
