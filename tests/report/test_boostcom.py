"""The exhibits and claims on comparison, from made-up records whose ratios are known."""

import re
from collections import Counter
from functools import cache

import pytest

from cipherbench import home
from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import judge
from cipherbench.exhibits import EXHIBITS, boostcom, style
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.boostcom import applications, charts, offload, schematics
from cipherbench.exhibits.boostcom.cells import SETS, comparison
from cipherbench.exhibits.boostcom.offload_series import BASELINE, SERIES, cell_of
from cipherbench.records import Costs, Kernel
from cipherbench.store import REFERENCE, Store, current
from cipherbench.workflow.planning import cells_of

_APPLIED = {e.draw for e in (*applications.THESIS, *applications.PAPER, *schematics.THESIS)}
OWN = [
    boostcom.COMPARE,
    offload.ON_OUR_ENGINE,
    *(e for e in boostcom.EXHIBITS if e.draw not in _APPLIED),
]
SECONDS = {"helib": 16, "cpu": 1, "he_booster": 3, "boostcom": 2, "cuhelib": 2, "tuned": 0.01}
COMPONENTS = {"BluesteinNTT": 8, "BluesteinFFT": 1, "Element-wise": 2, "CRT": 1}


def made_up(leave_out=lambda cell: False, weak=(), seconds_of=SECONDS):
    """Each option that a variant has off doubles its time, and digit threads halve HElib's. HElib
    takes 4 times as long on the even sets. On those in `weak`, only it has 128 bits of security."""
    model = reference_record()
    records = {}
    for cell in (cell for cell in cells_of(OWN, "paper") if not leave_out(cell)):
        seconds = seconds_of[cell.variant] * 2 ** sum(v is False for v in cell.options.values())
        seconds *= 4 if cell.variant == "helib" and cell.params.split("-")[0][-1] in "02468" else 1
        seconds /= 2 if cell.options.get("digit_threads") else 1
        digits = {"UnivarLT+EQ": 6} if "-U" in cell.params else {"BivarLT": 4, "BivarEQ": 2}
        is_weak = cell.params in weak and cell.variant != "helib"
        records[cell] = model.model_copy(
            update={
                "cell": cell,
                "effective": model.effective.model_copy(update={"log_pq": 700 if is_weak else 400}),
                "median_s": seconds,
                "interval_s": (seconds, seconds),
                "costs": Costs(gpu_busy_s=0.1 if cell.variant == "boostcom" else None),
                "kernels": [Kernel(stage="BluesteinNTT", name="rows", launches=1, seconds=0.2)],
                "steps_s": {"Extraction": 1, **digits, "ShiftMul": 2, "ShiftAdd": 1},
                "components_s": {k: s * seconds / 16 for k, s in COMPONENTS.items()},
            }
        )
    return Results("made-up", records)


@cache
def reference_record():
    return current(Store(home.data(), REFERENCE).records())[comparison("p2-B", "tuned")]


@cache
def whole():
    return made_up()


def draw(exhibit, results):
    return EXHIBITS[exhibit].draw(results)


def rows(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def verdicts(results):
    drawings = (draw(exhibit, results) for exhibit in ("thesis-fig-4.4", "thesis-fig-4.10"))
    findings = {k: f for drawing in drawings for k, f in drawing.findings.items()}
    return {
        c.id: (findings[c.id], judge(c, findings[c.id])[0])
        for c in catalogue.claims()
        if c.id in findings
    }


def marked(figure):
    """List the points of each panel's published markers."""
    return [
        [tuple(xy) for line in axes.lines if line.get_gid() for xy in line.get_xydata()]
        for axes in figure.axes
    ]


def shaded(axes):
    spans = (patch for patch in axes.patches if patch.get_label() == charts.UNEQUAL)
    return sorted(round(patch.get_x() + 0.5) for patch in spans)


def test_the_claims_follow_from_the_times():
    found = verdicts(whole())
    assert {k: (round(f.value, 6), verdict) for k, (f, verdict) in found.items()} == {
        "thesis-claim-32": (495, "reproduced"),
        "thesis-claim-33": (145, "reproduced"),
        "boostcom-claim-07": (0.625, "reproduced"),
        "boostcom-claim-08": (8, "exceeded"),
        "boostcom-claim-09": (2, "missed"),
        "boostcom-claim-10": (2, "reproduced"),
        "boostcom-claim-11": (16, "exceeded"),
        "boostcom-claim-12": (16, "exceeded"),
        "boostcom-claim-13": (100, "reproduced"),
        "boostcom-claim-14": (100, "reproduced"),
    }
    reason = found["thesis-claim-32"][0].explanation
    assert "For each integer, HElib takes 495x as long" in reason
    assert "One whole comparison takes 1x as long" in reason


def test_a_ring_that_costs_no_more_for_each_integer_contradicts_the_thesis():
    records, cell = dict(whole().records), comparison("p9-B-pow2", "helib")
    records[cell] = records[cell].model_copy(update={"median_s": 16 / 495})
    finding, verdict = verdicts(Results("made-up", records))["thesis-claim-32"]
    assert (finding.value, verdict) == (pytest.approx(1), "contradicted")


def test_a_reason_says_what_digit_threads_and_the_gpu_each_give():
    finding, _ = verdicts(whole())["boostcom-claim-11"]
    assert "Single sets give 8x to 32x" in finding.explanation
    assert "threads alone give 2.00x, and the GPU multiplies that by 8.00" in finding.explanation
    assert Counter(r.cell.variant for r in finding.records) == {"helib": 20, "cuhelib": 10}


@pytest.mark.parametrize(
    ("id_", "hosts_of_helib", "said"),
    [
        ("boostcom-claim-11", {}, []),
        ("boostcom-claim-11", {"p1-B": "", "p2-B": "", "p3-U": "b"}, [" in 2 of the 10 ratios"]),
        ("boostcom-claim-11", dict.fromkeys(SETS, ""), [""]),
        ("thesis-claim-33", {}, []),
        ("thesis-claim-33", {"p1-B-pow2": "b"}, [""]),
    ],
)
def test_a_reason_counts_the_ratios_that_may_span_two_hosts(id_, hosts_of_helib, said):
    def moved(cell, record):
        host = hosts_of_helib.get(cell.params, "a") if cell.variant == "helib" else "a"
        origin = record.provenance.model_copy(update={"host": host})
        return record.model_copy(update={"provenance": origin})

    records = {cell: moved(cell, record) for cell, record in whole().records.items()}
    finding, _ = verdicts(Results("made-up", records))[id_]
    assert re.findall(r"both sides had one host(.*)\.", finding.explanation) == said
    assert finding.value == verdicts(whole())[id_][0].value


def test_the_reference_takes_a_sets_single_optimisations_on_the_host_of_its_other_series():
    """They differ from one another by less than two hosts do."""
    records = current(Store(home.data(), REFERENCE).records())
    stepped = [name for name in SETS if cell_of(name, "plan reuse") in records]
    assert stepped
    for name in stepped:
        hosts = {records[cell_of(name, series)].provenance.host for series in (BASELINE, *SERIES)}
        assert len(hosts) == 1 and "" not in hosts, name


def test_no_verdict_depends_on_our_engine():
    others = made_up(seconds_of=SECONDS | {"cpu": 5, "boostcom": 0.3, "he_booster": 9})
    assert verdicts(others) == verdicts(whole())
    means = (r for r in rows(draw("cipherbench-offload", others).table) if "mean" in r["Set"])
    assert {r["Speedup over cpu"] for r in means if r["Series"] == "all+mt"} == {"16.7"}


@pytest.mark.parametrize(
    ("exhibit", "speedups"),
    [
        ("thesis-fig-4.11", {"BluesteinNTT": "8.00", "BluesteinNTT, on our engine": "0.500"}),
        ("thesis-fig-4.12", {"whole matrix": "8.00", "row by row": "4.00"}),
    ],
)
def test_single_routines_are_compared_within_their_own_library(exhibit, speedups):
    found = rows(draw(exhibit, whole()).table)
    first = {series: next(r for r in found if r["Series"] == series) for series in speedups}
    assert {series: row["Speedup"] for series, row in first.items()} == speedups


def test_a_mean_that_lacks_a_set_backs_no_claim():
    results = made_up(lambda cell: cell == comparison("p10-B", "helib"))
    found = verdicts(results)
    why_not, verdict = found["boostcom-claim-11"]
    assert ("on all 10 parameter sets" in why_not, "has 9 of them" in why_not) == (True, True)
    assert (verdict, found["boostcom-claim-12"][1]) == ("not measured", "exceeded")
    assert boostcom.COMPARE.draw(results).table.rows[0][0] == "Mean of some sets"


def test_ratios_at_unequal_security_are_marked_and_enter_no_mean():
    even = [name for name in boostcom.SETS if name.split("-")[0][-1] in "02468"]
    results = made_up(weak=even)
    finding, verdict = verdicts(results)["boostcom-claim-11"]
    assert (finding.value, verdict) == (pytest.approx(16), "not comparable")

    drawing = boostcom.COMPARE.draw(results)
    tuned = {row["Set"]: row for row in rows(drawing.table) if row["Variant"] == "tuned"}
    mean = tuned["Geometric mean"]
    assert (mean["Speedup over helib"], mean["Speedup over cpu"]) == ("1600", "100")
    assert "covers 10 of the 20 sets (10 at unequal security)" in mean["Notes"]
    bits = (results.records[comparison("p2-B", v)].security_bits for v in ("tuned", "helib"))
    assert "unequal security: {} bits against {}".format(*bits) in tuned["p2-B"]["Notes"]
    assert tuned["p2-B"]["Speedup over helib"] == "6400"
    assert shaded(drawing.figure.axes[0]) == list(map(boostcom.SETS.index, even))
    assert shaded(draw("thesis-fig-4.10", results).figure.axes[0]) == [1, 3, 5, 7, 9]


def changed(results, is_chosen, part, **update):
    def change(record):
        return record.model_copy(update={part: getattr(record, part).model_copy(update=update)})

    return Results("", {c: change(r) if is_chosen(c) else r for c, r in results.records.items()})


def test_a_claim_says_when_helib_had_other_threads_than_the_papers():
    def reason(threads):
        results = changed(made_up(), lambda c: c.variant == "helib", "effective", threads=threads)
        return verdicts(results)["boostcom-claim-11"][0].explanation

    assert "threads numbered" not in reason(16)
    assert "threads numbered 2 here, and 16 in the paper" in reason(2)


def test_no_rise_of_the_busy_share_is_taken_across_processors():
    threaded = {cell_of(name, "all+mt") for name in SETS}
    found = verdicts(changed(made_up(), threaded.__contains__, "platform", cpu="Other"))
    assert [found[f"boostcom-claim-{n}"][1] for n in (13, 14)] == ["not measured"] * 2


def test_a_mean_over_a_debug_build_says_so():
    results = changed(made_up(), lambda c: c.variant == "helib", "provenance", build_type="Debug")
    mean = rows(boostcom.COMPARE.draw(results).table)[0]
    assert "covers all 20 sets, with a debug build of helib." in mean["Notes"]


def test_a_row_names_a_baseline_that_is_not_in_its_table():
    found = rows(boostcom.COMPARE.draw(made_up()).table)
    named = {row["Variant"] for row in found if "over cpu with measure_norms=true" in row["Notes"]}
    assert named == {"boostcom (reimplementation)"}


def test_with_no_set_at_equal_security_there_is_no_verdict_and_no_mean():
    results = made_up(weak=boostcom.SETS)
    assert verdicts(results)["boostcom-claim-11"][1] == "not comparable"
    mean = rows(boostcom.COMPARE.draw(results).table)[0]
    assert (mean["Set"], mean["Speedup over helib"]) == ("Geometric mean", "")
    assert mean["Notes"].startswith("No mean over helib is left of the 20 sets")


def test_without_helib_no_claim_is_judged_and_the_second_answer_remains():
    results = made_up(lambda cell: "helib" in cell.variant)
    drawing = draw("thesis-fig-4.10", results)
    assert drawing.figure is None
    assert {verdict for _, verdict in verdicts(results).values()} == {"not measured"}
    on_engine = draw("cipherbench-offload", results).figure
    assert {axes.get_ylabel() for axes in on_engine.axes} == {"speedup over cpu"}
    assert marked(on_engine) == [[], []]
    best = drawing.against_best["boostcom-claim-11"]
    assert best.value == pytest.approx(0.005)
    assert best.baseline == "tuned (for the same ideas on our engine)"


@pytest.mark.parametrize(
    ("exhibit", "column", "values"),
    [
        ("thesis-fig-4.2", "Share (%)", [75]),
        ("thesis-fig-4.4", "Slowdown per integer", [351.6, 165.9]),
        ("thesis-fig-4.10", "Speedup over helib", [2.8, 2.9, 7.8, 2.8, 2.2, 5.8]),
    ],
)
def test_published_values_are_marked_and_quoted(exhibit, column, values):
    drawing = draw(exhibit, whole())
    assert [float(r[column]) for r in rows(drawing.table) if r["Origin"] == "quoted"] == values
    side = 0 if exhibit == "thesis-fig-4.2" else 1
    assert [point[side] for panel in marked(drawing.figure) for point in panel] == values


def test_shares_add_up_to_the_whole():
    *parts, together, _ = draw("thesis-fig-4.2", whole()).table.rows
    assert [row[3] for row in parts] == ["50.0", "6.2", "12.5", "6.2", "25.0"]
    assert together[3:] == ["68.8", "1.38", "0.200"]
    steps = draw("thesis-fig-4.3", whole()).table.rows
    assert steps[0][4:] == ["10.0", "40.0", "20.0", "", "20.0", "10.0"]


@pytest.mark.parametrize(
    "exhibit", [e for e in OWN if e.cells("paper") and "boostcom-" not in e.id], ids=lambda e: e.id
)
def test_each_figure_is_drawn_from_a_whole_record_and_not_from_none(exhibit):
    with style.house_style():
        drawing = exhibit.draw(whole())
        assert b"<svg" in style.render(drawing.figure)["svg"]
    origins = [row["Origin"] for row in rows(drawing.table)]
    assert list(drawing.table.sources) == [i for i, o in enumerate(origins) if o == "measured"]
    empty = exhibit.draw(Results("empty", {}))
    assert ({row["Origin"] for row in rows(empty.table)} - {"quoted"}, empty.figure) == (
        set(),
        None,
    )


@pytest.mark.parametrize(
    "claim", [c for c in catalogue.claims() if c.system == "boostcom"], ids=lambda c: c.id
)
def test_with_no_records_a_claims_exhibit_says_what_it_needs(claim):
    why_not = draw(claim.exhibit, Results("empty", {})).findings[claim.id]
    assert re.fullmatch(r"This claim needs .+\.", why_not)
