"""The sentences that open the pages follow from the verdicts."""

import pytest

from cipherbench import home
from cipherbench.claims import catalogue
from cipherbench.records import Cell
from cipherbench.report.drawing import Judged
from cipherbench.report.pages import answers, claims
from cipherbench.store import REFERENCE, Store

PAPER = catalogue.PAPERS["neo"]
CAUSE = next(iter(PAPER.causes))


def shown(verdict="reproduced", changes=(), **judged):
    claim = next(claim for claim in catalogue.claims() if claim.id == PAPER.leading_claim)
    plain = {"value": 3.0, "unit": "x", "form": "point", "experiment": "same", "cause": CAUSE}
    claim = claim.model_copy(update=plain | {"evidence": "measurement"} | dict(changes))
    found = {"ours": 2.5, "origin": "measured", "reason": "", "best_baseline": "rival"} | judged
    return claims.ShownClaim(claim, Judged(verdict=verdict, **found), None, None, [])


@pytest.mark.parametrize(
    ("claim", "ending"),
    [
        (shown(), "gives 3x and we measured 2.50x, which reproduces the claim."),
        (shown("missed", origin="modelled"), "model gives 2.50x, which misses the claim."),
        (shown("contradicted", is_stale=True), "(stale), which contradicts the claim."),
        (shown("not measured", ours=None), "gives 3x, and this platform has not measured it."),
        (
            shown("not comparable", {"experiment": "substituted"}, key_point="Our side is slow."),
            "which neither confirms nor refutes the claim; our side is slow.",
        ),
        (
            shown("not comparable", reason="We found 2.5x. The sides differ in security."),
            "nor refutes the claim; the sides differ in security.",
        ),
    ],
)
def test_the_finding(claim, ending):
    assert answers.finding(claim).endswith(ending)


@pytest.mark.parametrize(
    ("verdict", "experiment", "is_said"),
    [
        ("reproduced", "scaled", True),
        ("not comparable", "substituted", True),
        ("not comparable", "scaled", False),  # Only unequal security can be the cause.
        ("not measured", "scaled", False),
    ],
)
def test_a_verdict_is_shown_with_the_way_our_experiment_differs(verdict, experiment, is_said):
    found = shown(verdict, {"experiment": experiment}, key_point="Our side is slow.")
    whole = f"{PAPER.causes[CAUSE].brief} Our side is slow."
    assert found.judged.in_brief(found.claim) == (whole if is_said else "")


@pytest.mark.parametrize(
    ("claim", "start", "ending"),
    [
        (
            shown(against_best=1.5),
            "Yes",
            "1.50x the speed of rival, the strongest baseline that we have.",
        ),
        (
            shown(against_best=0.5, is_stale=True),
            "Not for",
            "that we have.",
        ),
        (shown(against_best=1.04), "It makes no difference", "that we have."),
        (shown(against_best=0.96), "It makes no difference", "that we have."),
        (
            shown(against_best=9, origin="modelled", is_best_modelled=True),
            "We could not measure",
            "of rival.",
        ),
        (shown(against_best=0.5, origin="modelled"), "Not for", "may do better."),
        (shown(changes={"experiment": "substituted"}, against_best=2), "Yes", "may do better."),
        (shown(), "This platform cannot say", "that we have."),
    ],
)
def test_whether_to_adopt(claim, start, ending):
    said = answers.adoption(claim, [])
    assert (said[: len(start)], said[-len(ending) :]) == (start, ending)


def test_a_gain_within_the_intervals_of_its_times_is_a_tie():
    cell = Cell(workload="hmult", params="gme", variant="tuned")
    record = Store(home.data(), REFERENCE).latest([cell])[cell]
    wide = record.model_copy(update={"median_s": 1.0, "interval_s": (0.85, 1.15)})
    assert answers.adoption(shown(against_best=1.2), [record]).startswith("Yes")
    assert answers.adoption(shown(against_best=1.2), [wide]).startswith("It makes no difference")


def test_only_measurements_count_as_settling_a_claim():
    others = [shown(changes={"evidence": kind}) for kind in ("model", "arithmetic", "hindsight")]
    substituted = shown("not comparable", {"experiment": "substituted"})
    everything = [shown(), shown("missed"), substituted, *others]
    said = answers.overall(everything)
    assert (
        "6 claims, measurements here settle 2, models or arithmetic judge 3, and 1 cannot" in said
    )
    assert {kind: counts["reproduced"] for kind, counts in claims.tally(everything).items()} == {
        "Measurements": 1,
        "Models": 1,
        "Arithmetic": 1,
        "Hindsight": 1,
    }
    nothing = answers.overall([*others, shown("not measured")])
    assert nothing.endswith(
        "settle none, models or arithmetic judge 3, and there is no value yet for 1."
    )
