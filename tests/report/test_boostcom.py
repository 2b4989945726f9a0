"""The exhibits and claims on comparison, from made-up records whose ratios are known."""

import pytest

from cipherbench import home
from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import judge
from cipherbench.exhibits import EXHIBITS, boostcom, style
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.boostcom import applications, schematics
from cipherbench.exhibits.boostcom.cells import comparison
from cipherbench.records import Costs
from cipherbench.store import REFERENCE, Store, current
from cipherbench.workflow.planning import cells_of

_APPLIED = {e.draw for e in (*applications.THESIS, *applications.PAPER, *schematics.THESIS)}
OWN = [boostcom.COMPARE, *(e for e in boostcom.EXHIBITS if e.draw not in _APPLIED)]
SECONDS = {"helib": 16, "cpu": 1, "he_booster": 3, "boostcom": 2, "tuned": 0.01}
COMPONENTS = {"BluesteinNTT": 8, "BluesteinFFT": 1, "Element-wise": 2, "CRT": 1}


def made_up(leave_out=lambda cell: False):
    """Each option that boostcom has off doubles its time, and so do the even sets on HElib."""
    model = current(Store(home.data(), REFERENCE).records())[comparison("p2-B", "tuned")]
    records = {}
    for cell in (cell for cell in cells_of(OWN, "paper") if not leave_out(cell)):
        seconds = SECONDS[cell.variant] * 2 ** sum(v is False for v in cell.options.values())
        seconds *= 4 if cell.variant == "helib" and cell.params.split("-")[0][-1] in "02468" else 1
        digits = {"UnivarLT+EQ": 6} if "-U" in cell.params else {"BivarLT": 4, "BivarEQ": 2}
        records[cell] = model.model_copy(
            update={
                "cell": cell,
                "median_s": seconds,
                "interval_s": (seconds, seconds),
                "costs": Costs(gpu_busy_s=0.2),
                "steps_s": {"Extraction": 1, **digits, "ShiftMul": 2, "ShiftAdd": 1},
                "components_s": COMPONENTS,
            }
        )
    return Results("made-up", records)


def verdicts(results):
    findings = {k: f for e in OWN for k, f in e.draw(results).findings.items()}
    return {
        c.id: (findings[c.id], judge(c, findings[c.id])[0])
        for c in catalogue.claims()
        if c.id in findings
    }


def test_the_claims_follow_from_the_times():
    found = verdicts(made_up())
    assert {k: (round(f.value, 6), verdict) for k, (f, verdict) in found.items()} == {
        "thesis-claim-32": (1, "contradicted"),
        "thesis-claim-33": (1, "contradicted"),
        "boostcom-claim-07": (5, "missed"),
        "boostcom-claim-08": (8, "exceeded"),
        "boostcom-claim-09": (2, "missed"),
        "boostcom-claim-10": (2, "reproduced"),
        "boostcom-claim-11": (16, "exceeded"),
        "boostcom-claim-12": (16, "exceeded"),
        "boostcom-claim-13": (100, "exceeded"),
        "boostcom-claim-14": (100, "missed"),
    }
    assert "is 495 times as slow" in found["thesis-claim-32"][0].explanation
    assert "the same ratio is 0.500" in found["boostcom-claim-11"][0].explanation


def test_a_mean_that_lacks_a_set_backs_no_claim():
    results = made_up(lambda cell: cell == comparison("p10-B", "helib"))
    found = verdicts(results)
    assert found["boostcom-claim-11"] == (
        "needs HElib and boostcom on 10 sets, and 1 lack one",
        "not measured",
    )
    assert found["boostcom-claim-12"][1] == "exceeded"
    assert boostcom.COMPARE.draw(results).table.rows[0][0] == "Mean of some sets"


def test_without_helib_ratios_are_over_cpu_and_its_claims_are_not_measured():
    results = made_up(lambda cell: cell.variant == "helib")
    figure = EXHIBITS["thesis-fig-4.10"].draw(results).figure
    assert {axes.get_ylabel() for axes in figure.axes} == {"speedup over cpu"}
    measured = {
        k[-2:] for k, (_, verdict) in verdicts(results).items() if verdict != "not measured"
    }
    assert measured == {"07", "13", "14"}


def test_shares_add_up_to_the_whole():
    results = made_up()
    components = EXHIBITS["thesis-fig-4.2"].draw(results).table.rows
    assert [row[3] for row in components] == ["50.0", "6.2", "12.5", "6.2", "25.0"]
    steps = EXHIBITS["thesis-fig-4.3"].draw(results).table.rows
    assert steps[0][4:] == ["10.0", "40.0", "20.0", "", "20.0", "10.0"]


@pytest.mark.parametrize(
    "exhibit", [e for e in OWN if e.cells("paper") and "boostcom-" not in e.id], ids=lambda e: e.id
)
def test_each_figure_is_drawn_from_a_whole_record_and_not_from_none(exhibit):
    with style.house_style():
        assert b"<svg" in style.render(exhibit.draw(made_up()).figure)["svg"]
    empty = exhibit.draw(Results("empty", {}))
    assert (empty.table.rows, empty.figure) == ([], None)
