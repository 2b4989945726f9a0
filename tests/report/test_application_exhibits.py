"""The applications' exhibits and claims, from made-up records whose ratios are known."""

import pytest

from cipherbench import home
from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import judge
from cipherbench.exhibits import EXHIBITS
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.boostcom import applications
from cipherbench.exhibits.boostcom.applications.cells import NAMES, bare, reduced
from cipherbench.exhibits.boostcom.cells import comparison
from cipherbench.records import Cell, Costs
from cipherbench.store import REFERENCE, Store, current
from cipherbench.workflow.planning import cells_of

OWN = [*applications.THESIS, *applications.PAPER, *applications.ADDED]
SECONDS = {"helib": 24, "cpu": 1, "he_booster": 6, "boostcom": 3, "tuned": 0.01}


@pytest.fixture(scope="module")
def whole():
    """Each optimisation left off doubles a time, but on HElib, where mlp takes 32 times as long."""
    real = current(Store(home.data(), REFERENCE).records())
    model = real[comparison("p2-B", "tuned")]
    kernel = real[Cell(workload="hmult", params="gme", variant="tuned", kind="profile")].kernels[0]
    records = {}
    for cell in cells_of(OWN, "paper"):
        off = [k for k, v in cell.options.items() if v is False or (k, v) == ("threads", 1)]
        factor = 2 ** len(off) if cell.variant != "helib" else 32 ** (cell.workload == "mlp")
        seconds = SECONDS[cell.variant] * factor
        peak = 4e9 if "slot_manager" in off else 3e9
        records[cell] = model.model_copy(
            update={
                "cell": cell,
                "median_s": seconds,
                "interval_s": (seconds, seconds),
                "costs": Costs(peak_host_bytes=peak, client_s=0.005 * (cell.workload == "mlp")),
                "kernels": [kernel.model_copy(update={"seconds": 0.6})] * 2,
            }
        )
    return records


def findings(records):
    found = {k: f for e in OWN for k, f in e.draw(Results("made-up", records)).findings.items()}
    return {
        c.id: (found[c.id], judge(c, found[c.id])[0]) for c in catalogue.claims() if c.id in found
    }


def table(exhibit, records):
    found = EXHIBITS[exhibit].draw(Results("made-up", records)).table
    return [dict(zip(found.columns, row, strict=True)) for row in found.rows]


def test_the_claims_follow_from_the_times(whole):
    blocked = 2**-0.2  # Only one of the five has anything to overlap.
    found = findings(whole)
    assert {k: (f.value, verdict) for k, (f, verdict) in found.items()} == {
        "thesis-claim-34": (pytest.approx(8 * blocked), "reproduced"),
        "thesis-claim-35": (pytest.approx(16 * blocked), "exceeded"),
        "boostcom-claim-01": (pytest.approx(16), "exceeded"),
        "boostcom-claim-02": (pytest.approx(256), "exceeded"),
        "boostcom-claim-03": (pytest.approx(4 * blocked), "missed"),
        "boostcom-claim-04": (pytest.approx(100 * (4 / blocked - 1)), "missed"),
        "boostcom-claim-05": (pytest.approx(4 * blocked), "reproduced"),
        "boostcom-claim-06": (pytest.approx(25), "reproduced"),
    }
    assert found["boostcom-claim-02"][0].explanation == "The best is mlp."


def test_a_mean_that_lacks_an_application_backs_no_claim(whole):
    found = findings({c: r for c, r in whole.items() if c != bare("min", "helib")})
    assert found["boostcom-claim-01"][0] == "needs 5 speedups over HElib, and lacks 1"
    assert [k for k, (_, verdict) in found.items() if verdict != "not measured"] == [
        "boostcom-claim-06"
    ]


def test_memory_that_compaction_costs_counts_against_it(whole):
    cell = reduced("min", "boostcom")
    dearer = whole[cell].model_copy(update={"costs": Costs(peak_host_bytes=10e9)})
    finding, verdict = findings(whole | {cell: dearer})["boostcom-claim-06"]
    assert (finding.value, verdict) == (pytest.approx((4 * 25 - 150) / 5), "contradicted")


def test_the_busy_share_is_the_profiles_kernels_over_the_timed_run(whole):
    one_thread, all_threads, *quoted = table("boostcom-tab-4", whole)
    assert [one_thread[f"{name} (%)"] for name in NAMES] == ["10.0"] * 4 + ["5.00"]
    assert all_threads["sorting (%)"] == "20.0"
    assert {row["Origin"] for row in quoted} == {"quoted"}


def test_the_key_holders_time_is_shown_apart_and_each_reduction_is_stated(whole):
    rows = [r for r in table("cipherbench-applications", whole) if r["Variant"] == "tuned"]
    by_size = {(r["Application"], r["Size"]): r for r in rows}
    mlp = by_size["mlp", "the paper's"]
    assert (mlp["Speedup over helib"], mlp["Without the client"]) == ("76800", "153599")
    assert by_size["sorting", "count = 4"]["Speedup over helib"] == "2400"
    assert by_size["sorting", "the paper's"]["Speedup over helib"] == ""
    assert by_size["Geometric mean", "reduced"]["Speedup over helib"] == "4800"


def test_overlapping_is_compared_at_each_exponent(whole):
    rows = table("thesis-fig-4.13", whole)
    assert [int(row["Exponent"]) for row in rows] == [64, 128, 256, 512, 1024]
    assert {row["Non-blocking over blocking"] for row in rows} == {"2.00"}


def test_a_plug_in_is_a_new_series_and_changes_no_claim(whole, cli):
    cli("variant new mine --form cuda")
    records = dict(whole)
    for cell in set(cells_of(OWN, "paper")) - set(whole):
        seconds = 2 if cell.options.get("non_blocking", True) else 3
        peak = 1e9 if cell.options.get("slot_manager", True) else 5e9
        fields = {"cell": cell, "median_s": seconds, "costs": Costs(peak_host_bytes=peak)}
        fields["interval_s"] = seconds, seconds
        records[cell] = whole[reduced("min", "tuned")].model_copy(update=fields)

    def column(exhibit, name, key, title):
        return [row[name] for row in table(exhibit, records) if row[key] == title]

    assert column("boostcom-fig-8", "Speedup over helib", "Series", "(mine)")[-1] == "24.0"
    assert (
        column("thesis-fig-4.13", "Non-blocking over blocking", "Variant", "mine") == ["1.50"] * 5
    )
    assert column("thesis-tab-4.3", "min", "Row", "(mine) Host saving (%)") == ["80.0"]
    assert column("boostcom-tab-4", "min (%)", "Scheme", "(mine)") == ["60.0"]
    assert findings(records) == findings(whole)


@pytest.mark.parametrize("exhibit", OWN, ids=lambda e: e.id)
def test_nothing_is_drawn_from_no_records(exhibit):
    empty = exhibit.draw(Results("empty", {}))
    assert empty.figure is None
    assert [row for row in empty.table.rows if "measured" in row] == []
