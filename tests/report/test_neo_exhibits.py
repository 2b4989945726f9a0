"""Neo's exhibits: the model against the tracer, and claims from made-up records."""

import statistics
from collections import Counter
from functools import cache
from itertools import pairwise

import pytest

from cipherbench import Recipe, TracingEvaluator, home, load_parameters
from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import judge
from cipherbench.exhibits import EXHIBITS, neo
from cipherbench.exhibits.base import Results, fair_gain
from cipherbench.exhibits.neo.cells import (
    CUMULATIVE,
    PRINTED,
    application,
    as_published,
    key_switch,
)
from cipherbench.exhibits.neo.model import Sizes, traffic, valid_share
from cipherbench.measure.job import jobs_for
from cipherbench.records import Cell, Kernel
from cipherbench.store import REFERENCE, Store, current
from cipherbench.variants import find_variant
from cipherbench.workflow.planning import cells_of

EVERY = (*neo.EXHIBITS, *neo.ADDED)
CELLS = cells_of(EVERY, "paper")
CLAIMS = {int(claim.id[-2:]): claim for claim in catalogue.claims() if claim.system == "neo"}
THREE = ("bootstrap", "helr", "resnet20")


@pytest.mark.parametrize(("name", "klss"), [("B", False), ("C", False), ("C", True), ("D", True)])
@pytest.mark.parametrize("level", [0, 14, 35])
def test_the_model_counts_what_the_tracer_does(name, klss, level):
    parameters = load_parameters(f"neo-{name}")
    tracer = TracingEvaluator(parameters, Recipe(klss=klss))
    x, sizes = tracer.encrypt([1], level), Sizes.at_levels(parameters, klss)[level]
    trace, counts = tracer.trace(lambda: tracer.switch_key(x, 1)), Counter()
    for node in trace.graph:
        counts[node.operation] += node.limbs * node.terms
    products = sum(c.sources * c.targets for step in sizes.conversions.values() for c in step)
    exactness = 2 * len(sizes.key_digits) * (sizes.auxiliary - 1)
    assert (counts["convert"], counts["multiply"]) == (products + exactness, sizes.products)
    assert trace.counts["transforms"] == sizes.transforms


def test_the_traffic_of_a_small_key_switch_by_hand():
    sizes = Sizes(limbs=2, special=1, digits=(1, 1), auxiliary=3, key_digits=(2, 1))
    assert traffic(sizes, 4, as_matrices=True) == {"BConv": 8 + 18 + 6 + 4, "IP": 24, "NTT": 96}
    assert traffic(sizes, 4, as_matrices=False) == {"BConv": 3 * 28 + 4, "IP": 78, "NTT": 96}


def test_the_inner_product_passes_the_threshold_at_four_levels():
    levels = Sizes.at_levels(load_parameters("neo-C"), klss=True)
    shares = [valid_share(len(s.key_digits), len(s.digits)) for s in levels]
    assert [level for level, share in enumerate(shares) if share > 80] == [28, 29, 30, 31]


def test_the_crossover_is_timed_at_every_share_from_a_half_up():
    levels = Sizes.at_levels(load_parameters("neo-C"), klss=True)
    shares = [valid_share(len(s.key_digits), len(s.digits)) for s in levels]
    timed = {shares[c.options.get("level", 35)] for c in EXHIBITS["neo-fig-12"].cells("paper")}
    assert timed >= {share for share in shares if share >= 50}


def test_every_cell_is_one_that_a_record_can_have():
    assert [job.cell for job in jobs_for(CELLS)] == CELLS


@cache
def reference():
    return current(Store(home.data(), REFERENCE).records())


def usual_seconds(cell):
    """Times grow away from alpha-tilde 7, dnum 6 and 36 bits. Tensor cores slow the IP down."""
    get = cell.options.get
    seconds = 1 + abs(get("alpha_tilde", 5) - 7) + (cell.params != "neo-C-dnum6")
    seconds += get("word_size_t", 48) / 100
    return seconds * (1.1 if get("ip_cores") == "tensor" else 1)


def made_up(changed=None, spread=0.001):
    """Give every cell a record, with the `changed` times. INT8 and tensorfhe's NTT take double."""
    timed, records = reference()[Cell(workload="hmult", params="gme", variant="tuned")], {}
    for cell in CELLS:
        seconds = (changed or {}).get(cell, usual_seconds(cell))
        slow = 2 if cell.variant == "tensorfhe" or not cell.options.get("fp64", True) else 1
        kernels = [
            Kernel(stage="NTT 4 split", name="radix16_kernel", launches=1, seconds=slow),
            *(Kernel(stage=s, name="k", launches=1, seconds=1) for s in ("mod_down", "IP merge")),
        ]
        interval = seconds * (1 - spread), seconds * (1 + spread)
        fields = {"median_s": seconds, "interval_s": interval, "kernels": kernels}
        records[cell] = timed.model_copy(
            update=fields | {"cell": cell, "counters": {"levels_left": 9}}
        )
    return Results("made-up", records)


def judged(number, results):
    """Give a claim's value, verdict and reason, from the exhibit that the catalogue names."""
    claim = CLAIMS[number]
    found = EXHIBITS[claim.exhibit].draw(results).findings[claim.id]
    return None if isinstance(found, str) else round(found.value, 2), *judge(claim, found)


def rows(drawing):
    return [dict(zip(drawing.table.columns, row, strict=True)) for row in drawing.table.rows]


def test_no_ratio_is_quoted_from_a_debug_build():
    records, cell = dict(made_up().records), as_published("bootstrap", "B", "tensorfhe")
    origin = records[cell].provenance.model_copy(update={"build_type": "Debug"})
    records[cell] = records[cell].model_copy(update={"provenance": origin})
    del records[as_published("helr", "B", "tensorfhe")]
    _, verdict, reason = judged(1, Results("made-up", records))
    assert (verdict, "also needs Bootstrapping and HELR" in reason) == ("not measured", True)


def test_the_claims_follow_from_the_records():
    results = made_up()
    assert {number: judged(number, results)[:2] for number in CLAIMS} == {
        1: (1, "contradicted"),
        2: (1, "contradicted"),
        3: (0, "not comparable"),
        4: (2, "missed"),
        5: (44.2, "reproduced"),
        6: (41.17, "reproduced"),
        7: (2, "exceeded"),
        8: (2, "exceeded"),
        9: (8, "reproduced"),
        10: (25, "reproduced"),
        11: (100, "reproduced"),
        12: (None, "not measured"),
        13: (6, "contradicted"),
        14: (7, "contradicted"),
        15: (36, "contradicted"),
        16: (None, "not measured"),
    }


@pytest.mark.parametrize(
    ("levels", "share", "verdict"),
    [((30, 31), 87.5, "reproduced"), ((30, 31, 35), 75, "missed"), ((23,), 56.25, "missed")],
)
def test_the_threshold_is_the_lowest_timed_share_that_wins(levels, share, verdict):
    faster = {key_switch(level=level, ip_cores="tensor"): 4 for level in levels}
    value, found, reason = judged(12, made_up(faster))
    assert (value, found) == (share, verdict)
    assert f"first won at a useful share of {share:.0f}%" in reason
    assert judged(12, made_up(faster, spread=0.1))[1] == "not measured"


@pytest.mark.parametrize(
    ("seconds", "verdict", "words"),
    [
        (4.0, "reproduced", "48, as in the paper. The runner-up, 36, took 9.0% longer."),
        (4.355, "not measured", "intervals overlap"),
        (4.365, "not measured", "intervals overlap"),
        (5.45, "contradicted", "36. The paper's choice, 48, took 25.0% longer."),
    ],
)
def test_a_best_choice_states_its_margin_and_must_be_clear(seconds, verdict, words):
    _, found, reason = judged(15, made_up({key_switch(): seconds}))
    assert found == verdict
    assert words in reason


def test_a_close_rival_with_the_same_dnum_does_not_unsettle_the_best_dnum():
    results = made_up({key_switch(): 1, key_switch(alpha_tilde=10): 0.9999})
    assert judged(13, results)[:2] == (9, "reproduced")
    assert judged(14, results)[1] == "not measured"


@pytest.mark.parametrize(
    ("seconds", "ratio", "verdict", "wins"),
    [(8.96, 2, "reproduced", 4), (2.24, 0.5, "contradicted", 1)],
)
def test_klss_is_judged_against_the_hybrid_method_on_set_b(seconds, ratio, verdict, wins):
    hybrid = {key_switch("neo-B", klss=False): seconds, key_switch(klss=False): 13.44}
    hybrid[key_switch("neo-B", level=15, klss=False)] = 1
    value, found, reason = judged(16, made_up(hybrid))
    assert (value, found) == (ratio, verdict)
    assert f"ahead in {wins} of the 9" in reason
    assert "both methods on set C, KLSS ran at 3.00x" in reason


def test_the_application_speedup_is_the_mean_of_three_ratios_and_needs_them_all():
    old, new = (
        [as_published(w, *side) for w in THREE] for side in (("B", "tensorfhe"), ("C", "neo"))
    )
    results = made_up(dict(zip(old + new, (1, 2, 6, 1, 1, 1), strict=True)))
    value, _, reason = judged(1, results)
    assert value == 3
    assert "1.00x on Bootstrapping, 2.00x on HELR and 6.00x on ResNet-20" in reason
    del results.records[old[1]]
    assert judged(1, results)[1] == "not measured"
    assert judged(1, results)[2].startswith(
        "The speedup is 1.00x on Bootstrapping and 6.00x on ResNet-20, but the mean also"
        " needs HELR,"
    )
    assert judged(2, results)[0] == 4.48


def test_the_speedups_over_tensorfhe_rest_on_the_printed_kernels_without_hoisting():
    findings = EXHIBITS["neo-tab-5"].draw(made_up()).findings
    findings |= EXHIBITS["neo-tab-7"].draw(made_up()).findings
    cells = [r.cell for number in (1, 2, 4) for r in findings[CLAIMS[number].id].records]
    assert {cell.variant for cell in cells} == {"tensorfhe", "neo"}
    for cell in cells:
        assert (PRINTED.items() <= cell.options.items()) == (cell.variant == "tensorfhe")
        assert cell.options.get("hoist", True) == (cell.workload not in THREE)


def test_each_step_of_the_ablation_adds_one_technique_to_the_printed_baseline():
    neo = find_variant("neo")
    off = {"klss": False, "dataflow": False, "radix16": False, "fp64": False, "streams": "1"}
    steps = [neo.with_defaults(options) for options in (off | PRINTED, *CUMULATIVE.values())]
    added = [{key for key in new if new[key] != old[key]} for old, new in pairwise(steps)]
    matrices = {"dataflow", "register_sums"}  # Matrix products have their sums in registers.
    assert added == [{"klss"}, matrices, {"fuse"}, {"radix16"}, {"fp64"}, {"streams"}]
    assert steps[-1] == neo.with_defaults({})


def test_hoisting_is_set_against_the_baseline_in_the_same_form():
    def cell(letter, variant, **options):
        return application("bootstrap", letter, variant, **options)

    times = {
        cell("B", "tensorfhe", hoist=False, **PRINTED): 24,
        cell("B", "tensorfhe", **PRINTED): 12,
        cell("C", "neo", hoist=False): 6,
        cell("C", "neo", early_diagonals=True): 4,
    }
    table = EXHIBITS["cipherbench-hoisting"].draw(made_up(times)).table
    row = next(row for row in table.rows if row[0] == "neo, early diagonals")
    assert list(row[3:8]) == ["6000", "4000", "1.50", "4.00", "3.00"]


def test_neo_is_set_against_the_fastest_other_variant_on_the_claims_sets():
    times = {("C", "neo"): (4, 4, 4), ("B", "tuned"): (1, 3, 1), ("C", "tuned"): (2, 2, 2)}
    changed = {
        application(workload, *side): seconds
        for side, row in times.items()
        for workload, seconds in zip(THREE, row, strict=True)
    }
    best = EXHIBITS["neo-tab-5"].draw(made_up(changed)).against_best
    on_either, on_c = best["neo-claim-01"], best["neo-claim-02"]
    assert on_either.value == pytest.approx(statistics.geometric_mean([1 / 4, 2 / 4, 1 / 4]))
    assert on_c.value == pytest.approx(0.5)
    assert on_c.baseline == "tuned (both with hoisting, in smaller batches)"


@pytest.mark.parametrize("number", [3, 13, 14, 15, 16])
def test_no_claim_compares_sides_of_unequal_security(number):
    value, _, reason = judged(number, Results(REFERENCE, reference()))
    assert value is not None
    assert "differ in security" not in reason


@pytest.mark.parametrize("letter", "BC")
def test_the_printed_baseline_is_as_secure_as_neo(letter):
    sides = as_published("bootstrap", letter, "tensorfhe"), as_published("bootstrap", "C", "neo")
    assert fair_gain(Results(REFERENCE, reference()), *sides)


@pytest.mark.parametrize(
    ("name", "column", "values", "marks"),
    [
        ("neo-fig-2", "IP (%)", ["41.8"], [43.4, 85.2]),
        ("neo-fig-3", "Speedup over INT8", ["1.65", "1.74"], [1.65, 1.74]),
        ("neo-fig-9", "Work of (a) over (b)", ["8"], []),
        ("neo-fig-11", "Useful (%)", ["25", "100"], []),
        ("neo-fig-12", "IP (%)", ["", "80"], [80, 100]),
        ("neo-fig-13", "Speedup over the printed kernel", ["2.74", "2.60"], [2.74, 2.6]),
        ("neo-fig-14", "Relative to the baseline", ["0.282", "0.301", "0.296"], [0.28, 0.3]),
    ],
)
def test_published_values_are_quoted_and_marked(name, column, values, marks):
    drawing = EXHIBITS[name].draw(made_up())
    assert [row[column] for row in rows(drawing) if row["Origin"] == "quoted"] == values
    lines = (k for axes in drawing.figure.axes for k in axes.lines if k.get_gid() == "published")
    places = {round(place, 2) for line in lines for place in line.get_xydata().flat}
    assert places >= set(marks)
    assert bool(places) == bool(marks)


def test_the_kernels_rates_and_speedups_have_separate_columns():
    found = rows(EXHIBITS["neo-tab-7"].draw(made_up()))
    assert [(r["NTT (per second)"], r["NTT speedup"], r["What is counted"]) for r in found[:4]] == [
        ("25478", "", "kernel calls"),
        ("95329", "3.74", "kernel calls"),
        ("8.00", "", "key switches"),
        ("16.0", "2.00", "key switches"),
    ]


@pytest.mark.parametrize("name", [e.id for e in EVERY if e.cells("paper")])
def test_every_measured_row_names_its_cells_and_no_other_card(name):
    exhibit, results = EXHIBITS[name], made_up()
    drawing, own = exhibit.draw(results), set(map(str, exhibit.cells("paper")))
    for number, row in enumerate(rows(drawing)):
        if row["Origin"] == "measured":
            assert set() < set(drawing.table.sources[number]) <= own
    assert "H100" not in " ".join([drawing.table.csv(), exhibit.method, *exhibit.deviations])


@pytest.mark.parametrize("name", [exhibit.id for exhibit in EVERY])
def test_nothing_is_measured_without_records(name):
    empty = EXHIBITS[name].draw(Results("empty", {}))
    assert [row for row in empty.table.rows if "measured" in row] == []
    assert set(empty.findings) == {claim.id for claim in CLAIMS.values() if claim.exhibit == name}
    for found in empty.findings.values():
        assert found.endswith(".") if isinstance(found, str) else found.origin == "derived"
