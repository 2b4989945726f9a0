"""The applications' exhibits and claims, from made-up records whose ratios are known."""

from datetime import timedelta

import pytest

from cipherbench import home
from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import judge
from cipherbench.exhibits import EXHIBITS
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.boostcom import applications
from cipherbench.exhibits.boostcom.applications.cells import (
    HE_BOOSTER,
    HELIB,
    HETEROGENEOUS,
    MANAGED,
    NAMES,
    reduced,
)
from cipherbench.exhibits.boostcom.cells import comparison
from cipherbench.records import Cell, Costs
from cipherbench.store import REFERENCE, Store, current
from cipherbench.workflow.planning import cells_of

OWN = [*applications.THESIS, *applications.PAPER, *applications.ADDED]
SECONDS = {"helib": 24, "cpu": 1, "he_booster": 6, "boostcom": 3, "cuhelib": 3, "tuned": 0.01}


def on_host(record, host):
    origin = record.provenance.model_copy(update={"host": host})
    return record.model_copy(update={"provenance": origin})


@pytest.fixture(scope="module")
def whole():
    """Each optimisation left off doubles a time, but on HElib, where mlp takes 32 times as long."""
    real = current(Store(home.data(), REFERENCE).records())
    model = on_host(real[comparison("p2-B", "tuned")], "one")
    kernel = real[Cell(workload="hmult", params="gme", variant="tuned", kind="profile")].kernels[0]
    records = {}
    for cell in cells_of(OWN, "paper"):
        off = [k for k, v in cell.options.items() if v is False or (k, v) == ("threads", 1)]
        if cell.options.get("fuse_key_switch"):  # HE-Booster takes twice the time of BoostCom.
            off = ["offloading", *(k for k in off if k in ("slot_manager", "non_blocking"))]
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
    assert {k: f.value for k, (f, _) in found.items()} == {
        "thesis-claim-34": pytest.approx(8 * blocked),
        "thesis-claim-35": pytest.approx(16 * blocked),
        "boostcom-claim-01": pytest.approx(16),
        "boostcom-claim-02": pytest.approx(256),
        "boostcom-claim-03": pytest.approx(4 * blocked),
        "boostcom-claim-04": pytest.approx(100 * (4 / blocked - 1)),
        "boostcom-claim-05": pytest.approx(4 * blocked),
        "boostcom-claim-06": pytest.approx(25),
    }
    assert {k[-2:]: verdict for k, (_, verdict) in found.items()} == {
        **{"34": "reproduced", "35": "reproduced", "01": "reproduced"},
        **{"02": "exceeded", "04": "missed"},
        **{"03": "missed", "05": "reproduced", "06": "reproduced"},
    }
    assert "does best on mlp" in found["boostcom-claim-02"][0].explanation
    assert "ahead, against a published lead of 553%" in found["boostcom-claim-04"][0].explanation
    first = found["boostcom-claim-01"][0]
    assert f"threads give {8 * blocked:.2f}x" in first.key_point
    assert f"multiplies by {2 / blocked:.2f}" in first.explanation
    assert "range from 8x on sorting to 256x on mlp" in first.explanation
    assert {record.cell.variant for record in first.records} == {"helib", "cuhelib"}


def test_a_step_that_spans_two_hosts_does_not_explain_the_headline(whole):
    moved = {HETEROGENEOUS("mlp"): on_host(whole[HETEROGENEOUS("mlp")], "another")}
    first, _ = findings(whole | moved)["boostcom-claim-01"]
    assert first.key_point.startswith("The speedups range from")
    assert "that factor may include a change of host" in first.explanation


@pytest.mark.parametrize(
    ("host", "hours", "verdict"),
    [
        ("one", 100, "missed"),
        ("another", 0, "not comparable"),
        ("", 0.5, "missed"),
        ("", 24, "not comparable"),
    ],
)
def test_a_speedup_that_may_span_two_hosts_has_no_verdict(whole, host, hours, verdict):
    record = whole[HE_BOOSTER("mlp")]
    time = record.provenance.time + timedelta(hours=hours)
    origin = record.provenance.model_copy(update={"host": host, "time": time})
    found = findings(whole | {record.cell: record.model_copy(update={"provenance": origin})})
    verdicts = [found[f"boostcom-claim-0{number}"][1] for number in (1, 3, 4)]
    assert verdicts == ["reproduced", verdict, verdict]


def test_a_faster_he_booster_puts_boostcom_behind(whole):
    faster = {
        cell: record.model_copy(update={"median_s": 1.5, "interval_s": (1.5, 1.5)})
        for cell, record in whole.items()
        if cell.options.get("fuse_key_switch")
    }
    finding, _ = findings(whole | faster)["boostcom-claim-04"]
    assert (finding.value, "behind" in finding.explanation) == (pytest.approx(-50), True)


def weakened(records, names):
    """Make HElib the slowest on these applications, and give it alone 128 bits of security."""

    def changed(r):
        is_helib = r.cell.variant == "helib"
        effective = r.effective.model_copy(update={"log_pq": 400 if is_helib else 620})
        slow = {"median_s": 1000, "interval_s": (1000, 1000)} if is_helib else {}
        return r.model_copy(update=slow | {"effective": effective})

    return records | {cell: changed(r) for cell, r in records.items() if cell.workload in names}


def test_an_application_at_unequal_security_backs_no_verdict_and_enters_no_mean(whole):
    records = weakened(whole, ["mlp"])
    found = findings(records)
    for id_ in ("boostcom-claim-01", "boostcom-claim-02"):
        assert found[id_][1] == "not comparable"
    rows = table("cipherbench-applications", records)
    tuned = {r["Application"]: r for r in rows if r["Variant"] == "tuned"}
    mean = tuned["Geometric mean"]
    assert (mean["Speedup over helib"], mean["Without the client"]) == ("2400", "2400")
    assert "covers 4 of the 5 applications (1 at unequal security)" in mean["Notes"]
    assert "unequal security: " in tuned["mlp"]["Notes"]


def test_with_no_application_at_equal_security_there_is_no_verdict_and_no_mean(whole):
    records = weakened(whole, NAMES)
    left = [k for k, (_, verdict) in findings(records).items() if verdict != "not comparable"]
    assert left == ["boostcom-claim-06"]
    mean = table("cipherbench-applications", records)[0]
    assert (mean["Speedup over helib"], mean["Without the client"]) == ("", "")
    assert mean["Notes"].startswith("No mean over helib is left of the 5 applications")
    assert all("unequal security: " in row["Notes"] for row in table("thesis-fig-4.13", records))


@pytest.mark.parametrize(
    ("absent", "value", "baseline"), [({"helib"}, 0.01 / 3, "tuned"), ({"tuned"}, 1 / 3, "cpu")]
)
def test_the_second_answer_is_over_the_fastest_variant_measured(whole, absent, value, baseline):
    exhibit = EXHIBITS["boostcom-fig-8"]
    records = {cell: whole[cell] for cell in exhibit.cells("paper") if cell.variant not in absent}
    best = exhibit.draw(Results("made-up", records)).against_best["boostcom-claim-01"]
    assert best.value == pytest.approx(value)
    assert best.baseline == f"{baseline} (for the same ideas on our engine)"


@pytest.mark.parametrize(
    ("exhibit", "values"),
    [
        ("thesis-fig-4.9", [6, 11.1]),
        ("boostcom-fig-8", [1.7, 11.1, 26.7]),
        ("boostcom-fig-9", [3.6, 11.1]),
    ],
)
def test_published_speedups_are_marked_and_quoted(whole, exhibit, values):
    quoted = (row for row in table(exhibit, whole) if row["Origin"] == "quoted")
    assert [float(row["Speedup over helib"]) for row in quoted] == values
    (axes,) = EXHIBITS[exhibit].draw(Results("made-up", whole)).figure.axes
    assert [y for line in axes.lines if line.get_gid() for y in line.get_ydata()] == values


def test_a_mean_that_lacks_an_application_backs_no_claim(whole):
    found = findings({c: r for c, r in whole.items() if c != HELIB("min")})
    assert found["boostcom-claim-01"][0].endswith("this platform has 4 of them.")
    assert [k for k, (_, verdict) in found.items() if verdict != "not measured"] == [
        "boostcom-claim-06"
    ]


def test_memory_that_compaction_costs_counts_against_it(whole):
    cell = MANAGED("min")
    dearer = whole[cell].model_copy(update={"costs": Costs(peak_host_bytes=10e9)})
    finding, _ = findings(whole | {cell: dearer})["boostcom-claim-06"]
    assert finding.value == pytest.approx((4 * 25 - 150) / 5)
    assert finding.explanation.startswith("The slot manager raises the host's peak memory by 10")


def test_the_busy_share_is_the_profiles_kernels_over_the_timed_run(whole):
    one_thread, all_threads, _, _, *quoted = table("boostcom-tab-4", whole)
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
