"""GME's exhibits and claims, drawn from made-up records of the simulator."""

import pytest

from cipherbench import home
from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import judge
from cipherbench.exhibits import EXHIBITS, of_system
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.gme import ADDED, blind
from cipherbench.exhibits.gme import cells as gme
from cipherbench.exhibits.gme.claims import OVER_MI100, claim, quoted_workload_s
from cipherbench.exhibits.overview.deep.cells import THREE
from cipherbench.measure.job import jobs_for
from cipherbench.store import REFERENCE, Store

TEMPLATE = gme.model("bootstrap", gme.LABS | {"multiply": True})
STORED = Store(home.data(), REFERENCE).latest([TEMPLATE, gme.MICROBENCHMARKS])
WITH_CELLS = [e for e in (*of_system("gme"), *ADDED) if e.cells("paper") and e is not blind.BLIND]
MILLISECONDS = [
    (gme.BASELINE, 48),
    (gme.CNOC, 45),
    (gme.MOD, 44),
    (gme.WMAC, 40),
    (gme.LABS, 24),
    (gme.MAPPED, 20),
    (gme.ORDERED_BASELINE, 30),
]


def results(*changes, without=None):
    """Give every workload the same times. A change is a machine's options and its milliseconds."""
    cells = {cell for e in WITH_CELLS for cell in e.cells("paper") if cell.kind == "model"}
    records = {}
    for cell in cells - {without}:
        times = (ms for options, ms in (*changes, *MILLISECONDS) if options == cell.options)
        counters = STORED[TEMPLATE].counters | {"modelled_s": next(times, 16) / 1e3}
        records[cell] = STORED[TEMPLATE].model_copy(update={"cell": cell, "counters": counters})
    return Results("made-up", records)


def answers(number, found):
    published = claim(number)
    drawing = EXHIBITS[published.exhibit].draw(found)
    return drawing.findings[published.id], drawing.against_best.get(published.id)


def test_the_speedups_over_the_mi100_follow_from_the_papers_table():
    plain, extended = map(quoted_workload_s, ("Baseline on an MI100", "GME, simulated"))
    for name, number in OVER_MI100.items():
        assert claim(number).value == round(plain[name] / extended[name], 1)


def test_the_leading_claim_is_like_for_like_and_gives_both_answers():
    assert catalogue.PAPERS["gme"].leading_claim == claim(27).id
    finding, best = answers(27, results())
    assert (finding.value, finding.origin) == (pytest.approx(48 / 24), "modelled")
    assert best.value == pytest.approx(30 / 24)
    assert gme.model("bootstrap", gme.ORDERED_BASELINE) in [record.cell for record in best.records]
    verdict, reason = judge(claim(27), finding)
    assert verdict == "missed"
    assert "2.00x the speed of the plain MI100, against 12.3x" in reason
    assert "alone gives the plain MI100 1.60x" in reason
    assert judge(claim(27), answers(27, results((gme.LABS, 4)))[0])[0] == "reproduced"


def test_the_leading_claim_gives_both_extreme_readings_of_the_latencies():
    slow, fast = (gme.BASELINE | reading for reading in gme.READINGS.values())
    finding, _ = answers(27, results((slow, 80), (fast, 24)))
    assert "between 1.50x and 5.00x" in finding.explanation


def test_the_best_baseline_is_whichever_order_is_faster():
    _, ordered = answers(27, results())
    _, greedy = answers(27, results((gme.ORDERED_BASELINE, 60)))
    assert "scheduler" in ordered.baseline
    assert (greedy.value, greedy.baseline) == (pytest.approx(48 / 24), "the modelled MI100")


def test_a_weaker_baseline_does_not_stand_in_for_a_missing_one():
    finding, best = answers(27, results(without=gme.model("bootstrap", gme.ORDERED_BASELINE)))
    assert (finding.value, best) == (pytest.approx(2), None)


def test_a_ratio_to_a_quoted_time_says_what_the_plain_mi100_scores():
    finding, _ = answers(15, results())
    assert finding.value == pytest.approx(528 / 24)
    assert "scores 11.0x" in finding.explanation
    assert judge(claim(15), finding)[0] == "not comparable"
    machines = [record.cell for record in finding.records]
    assert machines == [gme.model("bootstrap", options) for options in (gme.LABS, gme.BASELINE)]


def test_a_mean_needs_every_workload_and_names_the_missing_cell():
    missing = gme.model("helr", gme.LABS)
    assert str(missing) in answers(2, results(without=missing))[0]
    assert answers(15, results(without=missing))[0].value == pytest.approx(528 / 24)


@pytest.mark.parametrize(("labs_ms", "verdict"), [(25, "reproduced"), (32, "missed")])
def test_the_records_decide_whether_the_scheduler_meets_its_bound(labs_ms, verdict):
    finding, _ = answers(14, results((gme.LABS, labs_ms)))
    assert (finding.value, judge(claim(14), finding)[0]) == (pytest.approx(40 / labs_ms), verdict)
    assert "with no new hardware, it gives 1.60x" in finding.explanation


def test_two_of_the_papers_times_are_under_its_dram_bound():
    bound, lenient, plain, extended = EXHIBITS["cipherbench-dram-bound"].draw(results()).table.rows
    limb_us = 2**19 / 1229e3
    limbs = 5 * 24, 6 * 24, 6 * 24 + 6 * 32, 4 * 24 + 6 * 32, 2 * (24 + 23)
    assert list(map(float, bound[2:7])) == pytest.approx([n * limb_us for n in limbs], rel=0.005)
    assert float(lenient[3]) == pytest.approx((144 * 54 / 64 - 62) * limb_us, rel=0.005)
    assert plain[-1] == "under the DRAM bound: none; under the lenient bound: none"
    assert extended[-1] == "under the DRAM bound: CMult, HE-Add; under the lenient bound: none"


def test_each_prediction_is_of_a_cell_that_runs_and_that_the_simulator_was_not_developed_on():
    cells = blind.BLIND.cells("paper")
    assert [job.cell for job in jobs_for(cells)] == cells != []
    developed = EXHIBITS["cipherbench-validation"].cells("paper")
    card = STORED[gme.MICROBENCHMARKS].platform.gpu
    assert not {p.cell for p in blind.predictions() if p.gpu == card} & set(developed)


def test_a_prediction_meets_only_a_time_from_its_own_card_and_set():
    first = blind.predictions()[0]
    record = STORED[gme.MICROBENCHMARKS].model_copy(update={"cell": first.cell})

    def rows(gpu, digest=first.set_digest):
        changes = {
            "platform": record.platform.model_copy(update={"gpu": gpu}),
            "provenance": record.provenance.model_copy(update={"parameters": digest}),
            "median_s": 2 * first.modelled_s,
        }
        results = Results(gpu, {first.cell: record.model_copy(update=changes)})
        return blind.BLIND.draw(results).table.rows

    assert [row[-1] for row in rows(first.gpu) if row[-1]] == ["-50"]
    assert len(rows(first.gpu)) == sum(p.gpu == first.gpu for p in blind.predictions())
    assert rows("Other card") == []
    assert not any(row[-1] for row in rows(first.gpu, "another set"))
    assert len({(p.gpu, p.cell) for p in blind.predictions()}) == len(blind.predictions())


def test_the_papers_cycles_are_never_shown_as_ours():
    record = STORED[gme.MICROBENCHMARKS]
    card = record.platform.model_copy(update={"gpu": "Other card"})
    found = Results("other", {record.cell: record.model_copy(update={"platform": card})})
    measured, _ = answers(7, found)
    assert measured.value == record.counters["reduce_latency_cycles"]
    assert "on the Other card" in measured.explanation
    assert [judge(claim(n), answers(n, found)[0])[0] for n in (7, 8, 9)] == [
        "not comparable",
        "not measured",
        "not measured",
    ]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("gme-fig-6", [0.62]),
        ("gme-fig-7", [1.19, 1.5, 1.5, 1.5, 10.2, 12.1, 12.3]),
        ("gme-fig-8", [1.51, 1.53, 1.74]),
    ],
)
def test_a_figure_marks_the_values_that_its_table_quotes(name, values):
    drawing = EXHIBITS[name].draw(results())
    origin = drawing.table.columns.index("Origin")
    rows = [row[origin + 1 :] for row in drawing.table.rows if row[origin] == "quoted"]
    lines = [line for axes in drawing.figure.axes for line in axes.lines]
    marked = [y for line in lines if line.get_gid() == "published" for y in line.get_ydata()]
    assert sorted(float(text) for row in rows for text in row if text) == values
    assert sorted(marked) == pytest.approx(values)


@pytest.mark.parametrize("exhibit", WITH_CELLS, ids=lambda exhibit: exhibit.id)
def test_rows_and_findings_rest_only_on_cells_that_the_exhibit_measures(exhibit):
    drawing = exhibit.draw(Results("both", STORED | results().records))
    table, own = drawing.table, set(map(str, exhibit.cells("paper")))
    origin = table.columns.index("Origin")
    assert set(table.sources) == {n for n, row in enumerate(table.rows) if row[origin] != "quoted"}
    assert {cell for cells in table.sources.values() for cell in cells} <= own
    for answer in (*drawing.findings.values(), *drawing.against_best.values()):
        if not isinstance(answer, str):
            assert set() < {str(record.cell) for record in answer.records} <= own


def test_the_table_of_workloads_has_the_plain_mi100_in_the_schedulers_order():
    rows = {row[0]: row for row in EXHIBITS["gme-tab-8"].draw(results()).table.rows}
    assert rows["MI100 with LABS alone"][3:6] == ["30.0"] * len(THREE)


def test_without_records_every_claim_but_the_synthesised_clock_says_why_it_has_no_value():
    claims = [c for c in catalogue.claims() if c.system == "gme"]
    drawings = {name: EXHIBITS[name].draw(Results("", {})) for name in {c.exhibit for c in claims}}
    findings = {c.id: drawings[c.exhibit].findings[c.id] for c in claims}
    assert findings.pop(claim(10).id).origin == "derived"
    assert all(text[0].isupper() and text.endswith(".") for text in findings.values())
    assert not any(drawing.figure for drawing in drawings.values())
