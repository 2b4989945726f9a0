"""The rule that judges a claim, on made-up claims and on the catalogue."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from cipherbench import home
from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import Finding, judge
from cipherbench.exhibits.base import Results, against_best, fair_gain, gain
from cipherbench.records import Cell, Costs
from cipherbench.records.ratios import speedup
from cipherbench.store import REFERENCE, Store, current, parse_record

CLAIMS = {claim.id: claim for claim in catalogue.claims()}


def claim(value, unit="x", better="higher", **keys):
    given = {"form": "point", "experiment": "same"} | keys
    names = {"id": "c", "system": "neo", "exhibit": "", "quantity": "A speedup"}
    return catalogue.Claim(**names, value=value, unit=unit, better=better, **given)


def verdict(claim, ours, *records):
    return judge(claim, Finding(ours, "measured", records))[0]


def test_the_catalogue_is_whole():
    ids = {entry.id for entry in catalogue.entries()}
    assert (len(ids), len(CLAIMS), len(catalogue.claims())) == (119, 144, 144)
    assert {claim.exhibit for claim in CLAIMS.values()} - {""} <= ids


@pytest.mark.parametrize("system", catalogue.PAPERS)
def test_a_paper_explains_itself_and_uses_each_of_its_causes(system):
    paper = catalogue.PAPERS[system]
    own = [claim for claim in CLAIMS.values() if claim.system == system]
    assert {claim.cause for claim in own} - {""} == set(paper.causes)
    assert CLAIMS[paper.leading_claim] in own
    briefs = [cause.brief for cause in paper.causes.values()]
    assert all(
        text.endswith(".") for text in (paper.idea, paper.experiment, paper.differs, *briefs)
    )


AT_LEAST = claim(1.5, form="bound", low=1.5)
AT_MOST = claim(10, "%", "none", form="bound", high=10)
RANGE = claim(30, "%", form="range", low=30, high=260)
ACCURACY = claim(77.55, "%", rule="accuracy")


@pytest.mark.parametrize(
    ("claim", "ours", "expected"),
    [
        # 16 to the powers 0.1, 0.75 and 1.25 is 1.32, 8 and 32.
        (claim(16), 0.5, "contradicted"),
        (claim(16), 1.31, "contradicted"),
        (claim(16), 1.33, "missed"),
        (claim(16), 7.9, "missed"),
        (claim(16), 8.1, "reproduced"),
        (claim(16), 31.9, "reproduced"),
        (claim(16), 32.1, "exceeded"),
        (claim(1.51), 1.16, "missed"),
        (claim(1.1), 0.99, "contradicted"),
        (claim(1.7, better="none"), 5, "missed"),
        (claim(1.1, "%", "lower"), 1.3, "reproduced"),
        (claim(1.1, "%", "lower"), 3, "missed"),
        (claim(55.7, "%", "lower"), -1, "exceeded"),
        (claim(19.9, "%"), -4, "contradicted"),
        (claim(19.9, "%"), 1.9, "contradicted"),
        (claim(1.5, "%"), -0.1, "contradicted"),
        (ACCURACY, 76, "reproduced"),
        (ACCURACY, 75, "missed"),
        (AT_LEAST, 1.5, "reproduced"),
        (AT_LEAST, 100, "reproduced"),
        (AT_LEAST, 1.49, "missed"),
        (AT_LEAST, 1.02, "contradicted"),
        (claim(1, form="bound", low=1), 0.99, "contradicted"),
        (AT_MOST, 0.1, "reproduced"),
        (AT_MOST, 10.1, "missed"),
        (claim(1, better="lower", form="bound", high=1), 2, "missed"),
        (RANGE, 116, "reproduced"),
        (RANGE, 320, "reproduced"),
        (RANGE, 330, "exceeded"),
        (RANGE, 20, "missed"),
        (RANGE, 2, "contradicted"),
        (claim(9, "digits", "none", form="ordering"), 9, "reproduced"),
        (claim(9, "digits", "none", form="ordering"), 10, "contradicted"),
        (claim(1, form="ordering"), 1.2, "reproduced"),
        (claim(1, form="ordering"), 0.8, "contradicted"),
    ],
)
def test_the_rule(claim, ours, expected):
    assert verdict(claim, ours) == expected


@settings(derandomize=True, max_examples=200)
@given(st.floats(1.01, 1e3), st.lists(st.floats(1e-3, 1e5), min_size=2, max_size=6))
def test_a_larger_speedup_never_has_a_worse_verdict_and_a_slowdown_never_passes(published, ours):
    order = ["contradicted", "missed", "reproduced", "exceeded"]
    ranks = {value: order.index(verdict(claim(published), value)) for value in sorted(ours)}
    assert list(ranks.values()) == sorted(ranks.values())
    assert all(rank == 0 for value, rank in ranks.items() if value <= 1)


def test_another_experiment_is_not_comparable_even_where_the_number_agrees():
    others = [c for c in CLAIMS.values() if c.experiment == "substituted" or c.rule == "absolute"]
    assert {"neo-claim-03", "thesis-claim-29"} <= {c.id for c in others}
    for other in others:
        judged = judge(other, Finding(other.value, "measured", explanation="They agree."))
        assert judged == ("not comparable", f"They agree. {other.difference.brief}")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"experiment": "substituted"}, "needs a cause"),
        ({"form": "bound"}, "a bound has 1 of low and high"),
        ({"form": "range", "low": 1}, "a range has 2 of low and high"),
    ],
)
def test_a_claim_that_could_not_be_judged_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        claim(2, **keys)


def test_what_is_not_measured_says_why(cli, mock):
    assert judge(claim(2), "It needs HElib.") == ("not measured", "It needs HElib.")
    ran = cli("run hadd --variant mock --params toy --json --set fault=debug")
    found, reason = judge(claim(2), Finding(2, "measured", (parse_record(ran.out, ""),)))
    assert (found, "debug build" in reason) == ("not measured", True)


@cache
def measured():
    records = current(Store(home.data(), REFERENCE).records())
    return records[Cell(workload="hmult", params="gme-48", variant="tuned")]


def timing(variant, seconds, bits=128, **effective):
    """A multiplication at N = 2^16, where a modulus of 1747 bits gives 128 bits of security."""
    record = measured()
    used = record.effective.model_copy(update={"log_pq": 1747 * 128 / (bits + 0.5), **effective})
    cell = record.cell.model_copy(update={"variant": variant})
    return record.model_copy(update={"cell": cell, "median_s": seconds, "effective": used})


@pytest.mark.parametrize(
    ("fast", "slow", "is_equal"),
    [(128, 170, True), (127, 131, False), (127, 130, True), (90, 94, False), (130, 90, True)],
)
def test_speed_that_was_bought_with_security_backs_no_claim(fast, slow, is_equal):
    old, new = timing("old", 2, slow), timing("new", 1, fast)
    results = Results("here", {old.cell: old, new.cell: new})
    note = "" if is_equal else f"unequal security: {fast} bits against {slow}"
    assert (speedup(old, new).note, gain(results, old.cell, new.cell)) == (note, 2)
    assert fair_gain(results, old.cell, new.cell) == (2 if is_equal else None)
    assert fair_gain(results, new.cell, old.cell) == (0.5 if is_equal else None)
    assert verdict(claim(2), 2, old, new) == ("reproduced" if is_equal else "not comparable")


@pytest.mark.parametrize(
    ("device", "other", "note"),
    [
        ("cpu", "model 143", ""),
        ("cpu", "", ""),
        ("cpu", "model 207", "no speedup: CPU is Xeon (model 143) against Xeon (model 207)"),
        ("gpu", "model 207", ""),
    ],
)
def test_a_time_on_the_cpu_is_not_compared_across_generations_of_one_name(device, other, note):
    def on(record, cpu_id):
        host = record.platform.model_copy(update={"cpu": "Xeon", "cpu_id": cpu_id})
        return record.model_copy(update={"platform": host, "device": device})

    ratio = speedup(on(timing("old", 3), other), on(timing("new", 1), "model 143"))
    assert (ratio.value, ratio.note) == (None if note else 3, note)


@pytest.mark.parametrize(
    ("device", "other", "note"),
    [("cpu", "a", ""), ("cpu", "", ""), ("cpu", "b", "the hosts differ"), ("gpu", "b", "")],
)
def test_a_time_on_the_cpu_of_another_host_is_compared_with_a_note(device, other, note):
    def on(record, host):
        origin = record.provenance.model_copy(update={"host": host})
        return record.model_copy(update={"provenance": origin, "device": device})

    ratio = speedup(on(timing("old", 3), other), on(timing("new", 1), "a"))
    assert (ratio.value, ratio.note) == (3, note)


@pytest.mark.parametrize("sign", [{"steps_s": {"ShiftAdd": 1}}, {"costs": Costs(gpu_busy_s=1)}])
def test_a_variant_that_offloads_is_not_compared_across_processors(sign):
    host = measured().platform.model_copy(update={"cpu": "Other"})
    ratio = speedup(
        timing("old", 3).model_copy(update={"platform": host, **sign}), timing("new", 1)
    )
    assert (ratio.value, ratio.note.startswith("no speedup: CPU is")) == (None, True)


@pytest.mark.parametrize(
    ("log_pq", "weight", "label"),
    [
        (1541, 192, "128 bits for a secret of weight 192"),
        (1747, 192, "insecure (113 bits for a secret of weight 192)"),
        (1000, 64, "insecure (no estimate for a secret of weight 64)"),
    ],
)
def test_a_sparse_main_secret_lowers_the_security(log_pq, weight, label):
    sparse = timing("new", 1, log_q=1000, log_pq=log_pq)
    sparse = sparse.model_copy(update={"counters": {"secret_weight": weight}})
    is_secure = speedup(timing("old", 2, log_q=1000), sparse).is_equally_secure
    assert (sparse.security_now, is_secure) == (label, not label.startswith("insecure"))


def test_a_speedup_over_a_debug_build_says_so():
    origin = measured().provenance.model_copy(update={"build_type": "Debug"})
    ratio = speedup(timing("old", 3).model_copy(update={"provenance": origin}), timing("new", 1))
    assert (ratio.value, ratio.note) == (3, "old ran a debug build")


def test_a_librarys_own_digits_are_shown_and_do_not_prevent_a_ratio():
    ratio = speedup(timing("old", 3, dnum=24), timing("new", 1, dnum=3))
    assert (ratio.value, ratio.note) == (3, "dnum is 3 against 24")


def test_the_best_baseline_is_the_fastest_that_is_measured_and_equally_secure():
    own, *rivals = timing("own", 4), timing("slow", 8), timing("best", 2), timing("weak", 1, 90)
    results = Results("here", {record.cell: record for record in (own, *rivals)})
    absent = timing("absent", 0.1).cell
    best = against_best(results, {own.cell: [absent, *(rival.cell for rival in rivals)]})
    assert (best.value, best.baseline) == (pytest.approx(0.5), "best")
    assert against_best(results, {own.cell: [absent]}) is None
