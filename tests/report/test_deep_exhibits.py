"""The exhibits of the workloads that bootstrap, on the reference's records and on changed ones."""

import pytest

from cipherbench import home
from cipherbench.exhibits import EXHIBITS
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.gme.cells import model
from cipherbench.exhibits.neo.cells import as_published
from cipherbench.exhibits.overview.deep.cells import cell
from cipherbench.store import REFERENCE, Store, current

RECORDS = current(Store(home.data(), REFERENCE).records())


def drawn(name, without=()):
    records = {c: r for c, r in RECORDS.items() if c not in without}
    drawing = EXHIBITS[name].draw(Results("changed", records))
    rows = [dict(zip(drawing.table.columns, row, strict=True)) for row in drawing.table.rows]
    return rows, drawing.findings


def test_neos_claim_is_the_mean_of_three_applications_and_needs_them_all():
    old, new = (
        [as_published(name, *side) for name in ("bootstrap", "helr", "resnet20")]
        for side in (("B", "tensorfhe"), ("C", "neo"))
    )
    ratios = [RECORDS[a].median_s / RECORDS[b].median_s for a, b in zip(old, new, strict=True)]
    assert drawn("neo-tab-5")[1]["neo-claim-01"].value == pytest.approx(sum(ratios) / 3)
    reason = drawn("neo-tab-5", without=old[1:])[1]["neo-claim-01"]
    assert reason.startswith(f"The speedup is {ratios[0]:.2f}x on Bootstrapping, but")
    assert "also needs HELR and ResNet-20" in reason
    assert drawn("neo-tab-5", without=old)[1]["neo-claim-01"].endswith("for any application.")


def test_a_resnet_at_a_looser_tolerance_says_so():
    rows = [row for row in drawn("neo-tab-5")[0] if row["Origin"] == "measured"]
    assert [row["Set"] for row in rows if "logits are off" in row["Notes"]] == ["F", "G"]


def test_the_simulator_is_not_judged_by_the_time_of_another_circuit():
    def judged(more_bootstraps):
        timed, modelled = cell("helr", "gme", "hundred_x"), model("helr", {"machine": "h100"})
        counters = {"bootstraps": RECORDS[modelled].counters["bootstraps"] + more_bootstraps}
        records = RECORDS | {timed: RECORDS[timed].model_copy(update={"counters": counters})}
        table = EXHIBITS["cipherbench-validation"].draw(Results("changed", records)).table
        return ["H100", "HELR"] in [row[:2] for row in table.rows]

    assert (judged(0), judged(1)) == (True, False)


def test_the_amortised_time_is_equation_1():
    (row,) = (row for row in drawn("gme-tab-8")[0] if row["System"] == "tuned")
    seconds = RECORDS[cell("bootstrap", "gme", "tuned", multiply=True)].median_s
    assert float(row["Amortised (ns)"]) == pytest.approx(1e9 * seconds / 9 / 2**15, rel=0.005)


def test_a_batch_that_was_not_run_has_no_time():
    rows, _ = drawn("neo-fig-17")
    for row in rows:
        was_run = int(row["Batch"]) <= 32
        assert (row["Origin"] == "measured", bool(row["Time (ms)"])) == (was_run, was_run)
    assert len(rows) == 15
