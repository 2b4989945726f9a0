"""The leaderboard puts the fastest first, whoever wrote it, and ranks only what may be paired."""

import pytest
from figure_faults import faults

from cipherbench import home, load_parameters
from cipherbench.exhibits import EXHIBITS, style
from cipherbench.exhibits.base import Results
from cipherbench.measure.job import job_for
from cipherbench.records import Cell, TfheEffective
from cipherbench.records.ratios import speedup
from cipherbench.store import REFERENCE, Store, current

BOARD = EXHIBITS["cipherbench-leaderboard"]
RECORDS = current(Store(home.data(), REFERENCE).records())
PRODUCT = RECORDS[Cell(workload="hmult", params="gme-48", variant="tuned")]
COMPARISON = RECORDS[Cell(workload="compare", params="p5-U", variant="tuned")]
LARGEST = "Multiplication, N = 2^16"


def entry(variant, seconds, like=PRODUCT, cell=(), **effective):
    """A made-up record, with the other fields of a real one."""
    fields = {"median_s": seconds, "interval_s": (seconds, seconds)}
    fields["cell"] = like.cell.model_copy(update={"variant": variant, **dict(cell)})
    fields["effective"] = like.effective.model_copy(update=effective)
    return like.model_copy(update=fields)


def in_tfhe(seconds, batch):
    record = entry("tfhe_rs", seconds, COMPARISON, {"params": "compare-128"})
    used = {"parameter_set": "x", "stated_security_bits": 128, "bits": 64, "threads": 1}
    cell = record.cell.model_copy(update={"options": {"batch": batch} if batch > 1 else {}})
    effective = TfheEffective(scheme="tfhe", batch=batch, **used)
    return record.model_copy(update={"cell": cell, "effective": effective})


def draw(records):
    with style.house_style():
        return BOARD.draw(Results("made-up", {r.cell: r for r in records}).usable())


def board(task, *records):
    table = draw(records).table
    rows = (dict(zip(table.columns, row, strict=True)) for row in table.rows)
    return [row for row in rows if row["Task"] == task]


def ranks(rows):
    return [(row["Rank"], row["Variant"]) for row in rows if row["Origin"]]


@pytest.mark.parametrize(
    ("effective", "is_paired"),
    [
        ({"limbs": 26}, False),
        ({"limbs": 2, "log_q": 1290.0}, False),
        ({"limbs": 22, "log_q": 1290.0}, True),
    ],
    ids=["the set's primes", "too few of any size", "larger primes"],
)
def test_work_at_a_lower_level_has_no_speedup_and_no_rank(effective, is_paired):
    low, whole = entry("seal", 1e-4, **effective), entry("tuned", 3e-4)
    assert bool(speedup(whole, low).value) == bool(speedup(low, whole).value) == is_paired
    expected = [("1", "seal"), ("2", "tuned")] if is_paired else [("1", "tuned"), ("", "seal")]
    assert ranks(board(LARGEST, low, whole)) == expected


def test_a_ckks_answer_without_noise_has_no_rank():
    clear = entry("seal", 1e-6)
    clear = clear.model_copy(update={"check": clear.check.model_copy(update={"worst_error": 0})})
    rows = board(LARGEST, entry("tuned", 3e-4), clear)
    assert ranks(rows) == [("1", "tuned"), ("", "seal")]
    assert "it was not encrypted" in rows[1]["Notes"]


@pytest.mark.parametrize(("form", "rival"), [("cpu", "cpu"), ("cuda", "tuned")])
@pytest.mark.parametrize("scale", ["quick", "paper"])
def test_a_plugin_meets_a_rival_on_every_task_that_it_enters(cli, form, rival, scale):
    cli(f"variant new mine --form {form}")
    cells = set(BOARD.cells(scale))
    rivals = {c.model_copy(update={"variant": rival}) for c in cells if c.variant == "mine"}
    assert set() < rivals < cells


def test_a_peer_is_first_where_it_wins_and_the_absent_are_named():
    rows = board(LARGEST, entry("tuned", 3e-4), entry("seal", 1e-4), entry("cpu", 1e-2))
    assert ranks(rows) == [("1", "seal"), ("2", "tuned"), ("3", "cpu")]
    assert [row["Times the first"] for row in rows[:3]] == ["1.00", "3.00", "100"]
    assert (rows[0]["A second"], rows[0]["Levels left"]) == ("10000", "25")
    assert rows[-1]["Notes"] == "not measured"
    absent = {"openfhe", "hundred_x", "neo", "tensorfhe", "cheddar", "phantom", "heongpu"}
    assert set(rows[-1]["Variant"].split(", ")) == absent


@pytest.mark.parametrize(
    ("variant", "params", "levels", "expected"),
    [
        ("cheddar", "cheddar-40", 13, [("1", "cheddar"), ("2", "tuned")]),
        ("heongpu", "heongpu-boot", 9, [("1", "tuned"), ("", "heongpu")]),
    ],
)
def test_a_bootstrapping_on_another_set_ranks_if_it_leaves_as_many_levels(
    variant, params, levels, expected
):
    ours, own = (
        RECORDS[Cell(workload="bootstrap", params="boot", variant="tuned")],
        load_parameters(params),
    )
    origin = ours.provenance.model_copy(update={"parameters": own.digest})
    like = ours.model_copy(update={"provenance": origin, "counters": {"levels_left": levels}})
    rows = board(
        "Bootstrapping", ours, entry(variant, 1e-3, like, {"params": params}, log_q=own.log_q)
    )
    assert ranks(rows) == expected
    assert rows[1]["Times the first"] == ""


def test_a_bootstrapping_that_shrinks_its_sets_modulus_has_no_rank():
    ours = RECORDS[Cell(workload="bootstrap", params="boot", variant="tuned")]
    rows = board("Bootstrapping", ours, entry("cpu", 1e-3, ours, log_q=1000))
    assert ranks(rows) == [("1", "tuned"), ("", "cpu")]
    assert "log Q is 1000 against" in rows[1]["Notes"]


def test_a_cpus_time_from_another_host_costs_no_gpu_its_rank():
    ours = RECORDS[Cell(workload="bootstrap", params="boot", variant="tuned")]
    host = ours.platform.model_copy(update={"cpu_id": "family 6 model 1"})
    elsewhere = entry("cpu", 1, ours).model_copy(update={"platform": host, "device": "cpu"})
    rows = board("Bootstrapping", ours, elsewhere)
    assert ranks(rows) == [("1", "tuned"), ("", "cpu")]
    assert "no rank: CPU is" in rows[1]["Notes"]


def test_a_sparse_secret_under_a_large_modulus_is_called_insecure_and_has_no_rank():
    ours = RECORDS[Cell(workload="bootstrap", params="boot", variant="tuned")]
    exposed = ours.model_copy(update={"counters": ours.counters | {"sparse_log_pq": 1541}})
    rows = board("Bootstrapping", ours, entry("neo", 1e-3, exposed))
    assert ranks(rows) == [("1", "tuned"), ("", "neo (reimplementation)")]
    assert rows[1]["Notes"] == "no rank: insecure modulus for its sparse secret"
    assert (rows[1]["Security"], exposed.security_bits) == (exposed.cautions[0], 0)
    assert (ours.cautions, exposed.cautions) == ([], ["insecure modulus for its sparse secret"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"log_q": 1200}, "log Q is 1200 against 1296"),
        ({"n": 2**15}, "n is 32768 against 65536"),
        ({"log_pq": 2000}, "less secure than tuned"),
    ],
)
def test_speed_that_is_bought_has_no_rank(change, reason):
    rows = board(LARGEST, entry("tuned", 3e-4), entry("seal", 1e-4, **change))
    assert ranks(rows) == [("1", "tuned"), ("", "seal")]
    assert (reason in rows[1]["Notes"], rows[1]["Times the first"]) == (True, "")


@pytest.mark.parametrize("change", [{"log_q": 1200}, {"n": 2**15, "log_pq": 800}])
def test_entrants_that_all_depart_from_their_set_have_no_rank(change):
    rows = board(LARGEST, entry("seal", 1e-4, **change), entry("tuned", 3e-4, **change))
    assert ranks(rows) == [("", "seal"), ("", "tuned")]


def test_a_wrong_comparison_on_one_set_costs_the_rank_on_the_other():
    wrong = entry("tuned", 1, COMPARISON, {"params": "compare-128"})
    wrong = wrong.model_copy(update={"status": "wrong_result", "median_s": None})
    rows = board("Comparison, latency", COMPARISON, wrong)
    assert ranks(rows) == [("", "tuned")]
    assert "it gave a wrong result on compare-128" in rows[0]["Notes"]


def test_a_comparison_on_another_processor_has_no_rank():
    host = COMPARISON.platform.model_copy(update={"cpu": "Other"})
    elsewhere = entry("cpu", 1, COMPARISON).model_copy(update={"platform": host, "device": "cpu"})
    assert ranks(board("Comparison, latency", elsewhere, COMPARISON)) == [
        ("1", "tuned"),
        ("", "cpu"),
    ]


def test_shorter_primes_leave_no_more_levels():
    rows = board(LARGEST, entry("tuned", 3e-4), entry("cheddar", 4e-4, limbs=43))
    assert [row["Levels left"] for row in rows[:2]] == ["25", "25"]


def test_a_slower_variant_keeps_its_rank_however_insecure():
    rows = board(LARGEST, entry("tuned", 3e-4), entry("seal", 1, log_pq=2000))
    assert ranks(rows) == [("1", "tuned"), ("2", "seal")]
    assert rows[1]["Security"].startswith("insecure")


def test_a_disturbed_time_is_named_and_not_shown():
    disturbed = entry("seal", 1e-4).model_copy(update={"disturbance": "other work"})
    rows = board(LARGEST, entry("tuned", 3e-4), disturbed)
    assert ranks(rows) == [("1", "tuned")]
    assert ("seal", "disturbed") in [(row["Variant"], row["Notes"]) for row in rows]


def test_latency_and_throughput_may_have_different_winners():
    records = entry("cpu", 1.031, COMPARISON), in_tfhe(0.1, 1), in_tfhe(0.05, 64)
    latency, throughput = (board(f"Comparison, {k}", *records) for k in ("latency", "throughput"))
    assert ranks(latency) == [("1", "tfhe_rs"), ("2", "cpu")]
    assert ranks(throughput) == [("1", "cpu"), ("2", "tfhe_rs")]
    assert [row["A second"] for row in throughput[:2]] == ["1000", "20.0"]
    assert (throughput[1]["Times the first"], throughput[1]["Levels left"]) == ("", "unlimited")


def test_a_comparison_counts_with_its_faster_set_if_that_has_128_bits():
    def own(**effective):
        digest = {"parameters": load_parameters("compare-128").digest}
        like = COMPARISON.model_copy(
            update={"provenance": COMPARISON.provenance.model_copy(update=digest)}
        )
        return entry("tuned", 1e-3, like, {"params": "compare-128"}, **effective)

    roomy = entry("tuned", 2e-3, COMPARISON)
    assert board("Comparison, latency", roomy, own())[0]["Set"] == "compare-128"
    assert board("Comparison, latency", roomy, own(log_pq=900))[0]["Set"] == "p5-U"
    assert ranks(board("Comparison, latency", own(log_pq=900))) == [("", "tuned")]


def test_a_plug_in_enters_every_task_that_it_runs(cli):
    assert cli("variant new mine").code == 0
    entered = {cell.workload for cell in BOARD.cells("paper") if cell.variant == "mine"}
    assert entered == {"hmult", "hrotate", "bootstrap", "compare"}
    assert ranks(board(LARGEST, entry("tuned", 3e-4), entry("mine", 1e-4)))[0] == ("1", "mine")


@pytest.mark.parametrize("name", ["cipherbench-leaderboard", "cipherbench-client"])
def test_every_set_is_secure_and_has_room_for_its_task(name):
    for cell in EXHIBITS[name].cells("paper"):
        if cell.variant == "cpu" and cell.workload != "bootstrap":
            job = job_for(cell)
            assert not job.security.startswith("insecure")
            assert job.problem().budget.margin_bits > 0


def test_no_papers_exhibit_asks_for_a_peer():
    cells = ((name, cell) for name, e in EXHIBITS.items() for cell in e.cells("paper"))
    asking = {name for name, cell in cells if cell.variant in ("seal", "tfhe_rs")}
    assert asking == {"cipherbench-leaderboard", "cipherbench-client"}


def test_the_figure_is_clear_with_the_reference_and_with_every_cell():
    every = [
        in_tfhe(0.1, cell.options.get("batch", 1))
        if cell.variant == "tfhe_rs"
        else entry(cell.variant, 1e-5 * 4 ** (i % 9), cell=cell)
        for i, cell in enumerate(BOARD.cells("paper"))
    ]
    for records in (RECORDS.values(), every):
        with style.house_style():
            assert faults(draw(records).figure) == []


def test_helib_may_compare_on_the_same_sets_as_our_engine():
    cells = [
        c for c in EXHIBITS["cipherbench-leaderboard"].cells("paper") if c.workload == "compare"
    ]
    ours, theirs = ({c.params for c in cells if c.variant == v} for v in ("tuned", "helib"))
    assert ours == theirs == {"compare-128", "p5-U"}
