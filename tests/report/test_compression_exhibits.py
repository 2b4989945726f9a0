"""The compression chapter's exhibits and model, from made-up records whose ratios are known."""

import pytest

from cipherbench import TracingEvaluator, home, load_parameters
from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import judge
from cipherbench.exhibits import EXHIBITS
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.compression import model
from cipherbench.exhibits.compression.cells import CEILING, OPERATIONS, WIDTHS
from cipherbench.measure.job import jobs_for
from cipherbench.records import Cell, Costs
from cipherbench.store import REFERENCE, Store, current
from cipherbench.workflow.planning import cells_of

NAMES = ["cipherbench-compression", "thesis-tab-5.6", "thesis-fig-5.6", "thesis-fig-5.7"]
CELLS = cells_of([EXHIBITS[name] for name in NAMES], "paper")


@pytest.fixture(scope="module")
def whole():
    """A copy moves 1 TB/s. Compression quarters a time, and each level left off adds a fifth."""
    real = current(Store(home.data(), REFERENCE).records())
    timed = real[Cell(workload="hmult", params="gme", variant="tuned")]
    rates = real[CEILING].ceilings.model_copy(update={"copy_bytes_per_s": 1e12})
    records = {CEILING: real[CEILING].model_copy(update={"ceilings": rates})}
    for cell in set(CELLS) - {CEILING}:
        options, ours = cell.options, cell.variant == "compression"
        seconds = 0.1 * options.get("compared_digits", 4) if cell.workload == "cnn" else 1e-4
        seconds *= 0.25 * 1.2 ** (("prng" in options) + ("lazy" in options)) if ours else 1
        size = 30e6 * (WIDTHS[cell.params] / 64 / (2 - ("prng" in options)) if ours else 1)
        costs = Costs(
            result_bytes=round(size), key_bytes=round(4 * size), launches=1, client_s=0.01
        )
        fields = {"cell": cell, "median_s": seconds, "costs": costs}
        records[cell] = timed.model_copy(
            update=fields | {"operations": dict.fromkeys(OPERATIONS, 8)}
        )
    return Results("made-up", records)


def rows(exhibit, results, **wanted):
    found = EXHIBITS[exhibit].draw(results).table
    every = (dict(zip(found.columns, row, strict=True)) for row in found.rows)
    return [row for row in every if wanted.items() <= row.items()]


def test_every_cell_is_one_that_a_record_can_have():
    timed = [cell for cell in CELLS if cell.params == "bgv-28"]
    assert [job.cell for job in jobs_for(timed)] == timed


def test_the_claims_follow_from_the_times_and_sizes(whole):
    found = {k: f for name in NAMES for k, f in EXHIBITS[name].draw(whole).findings.items()}
    verdicts = {
        c.id[-2:]: (found[c.id].value, judge(c, found[c.id])[0])
        for c in catalogue.claims()
        if c.id in found
    }
    assert verdicts == {
        "36": (pytest.approx(16), "exceeded"),
        "37": (pytest.approx(16), "exceeded"),
        "38": (pytest.approx(128 / 28), "reproduced"),
        "40": (pytest.approx(60), "reproduced"),
        "41": (pytest.approx(30), "reproduced"),
        "42": (pytest.approx(10), "missed"),
    }
    assert (
        found["thesis-claim-36"].explanation == "Compression gives 4.00, and lost precision 4.00."
    )


def test_measured_modelled_and_quoted_speedups_are_rows_apart(whole):
    measured, modelled = rows("thesis-tab-5.6", whole, Operation="HADD", Bits="28")
    assert [measured[k] for k in ("Origin", "Layout", "+ PRNG", "+ lazy")] == [
        "measured",
        "2.78",
        "3.33",
        "4.00",
    ]
    assert [modelled[k] for k in ("Origin", "Layout", "+ PRNG", "+ lazy")] == [
        "modelled",
        "2.29",
        "3.42",
        "4.56",
    ]
    assert {row["+ lazy"] for row in rows("thesis-tab-5.6", whole, Operation="HMULT")} == {""}
    assert rows("thesis-tab-5.6", whole, Operation="PADD", Origin="quoted")[0]["TensorFHE"] == "2.3"


def test_the_summed_estimate_stands_beside_the_whole_run(whole):
    (row,) = rows("thesis-fig-5.7", whole, Set="bgv-36", Series="50% of digits")
    assert (row["Time (ms)"], row["Summed (ms, derived)"]) == ("50.0", "1.08")
    assert [row[k] for k in ("Speedup", "Without the client", "From precision alone")] == [
        "8.00",
        "9.75",
        "2.00",
    ]


def test_sizes_and_bandwidth_count_the_layouts_own_bytes(whole):
    packed, seeded = (
        rows("cipherbench-compression", whole, Bits="36", Series=s)[0] for s in ("Layout", "+ PRNG")
    )
    assert (seeded["Ciphertext, times smaller"], seeded["Key, times smaller"]) == ("3.56", "3.56")
    assert float(packed["HADD (% of a copy)"]) == pytest.approx(100 * 3 * 16.875 / 36, abs=0.5)


@pytest.mark.parametrize("params", WIDTHS)
def test_the_model_counts_the_transforms_that_the_tracer_does(params):
    tracer = TracingEvaluator(parameters := load_parameters(params))
    x = tracer.encrypt([1])
    assert tracer.trace(lambda: tracer.multiply(x, x)).counts["transforms"] == model.transforms(
        parameters
    )


def test_the_model_saves_only_the_time_that_memory_takes():
    parameters = load_parameters("bgv-36")
    memory_s = 6 * 36 * 2**19 / 1e12
    found = model.modelled_s(parameters, "hadd", 1e-3, 31, 1e12, prng=True)
    assert found == pytest.approx(1e-3 - memory_s * (1 - 4 / 6 * 36 / 64) + 1e-6)


@pytest.mark.parametrize("name", [*NAMES, "thesis-tab-5.4", "thesis-tab-5.7", "thesis-tab-5.8"])
def test_nothing_is_drawn_from_no_records(name):
    empty = EXHIBITS[name].draw(Results("empty", {}))
    assert empty.figure is None
    assert [row for row in empty.table.rows if {"measured", "modelled"} & set(row)] == []
    assert all(isinstance(reason, str) for reason in empty.findings.values())
