"""LITE's exhibits, against figures worked out again from the committed records."""

import math
from pathlib import Path

import pytest

from cipherbench import home
from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import judge
from cipherbench.exhibits import EXHIBITS, lite
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.lite import pssm
from cipherbench.lite.benchmarks import BENCHMARKS, IRREGULAR, REGULAR
from cipherbench.records import Cell
from cipherbench.store import REFERENCE, Store, current
from cipherbench.variants import SEARCH_PATH


@pytest.fixture(scope="module")
def records():
    return current(Store(home.data(), REFERENCE).records())


def cell(name, variant, params="lite-paper", **options):
    return Cell(workload=name, params=params, variant=variant, options=options)


def ordinary(name, variant, **options):
    own = {"unit_bytes": 4096} if variant == "lite" else {}
    return cell(name, variant, kernels="ordinary", **own, **searches(name), **options)


def searches(name):
    return {"sources": 16} if name == "bc" else {}


def draw(exhibit, records):
    return EXHIBITS[exhibit].draw(Results(REFERENCE, records))


def rows(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def faster(records, key, factor):
    record = records[key]
    times = {"median_s": record.median_s / factor}
    return records | {key: record.model_copy(update=times)}


STREAM = cell("aes_stream", "tuned", "lite-large", protect="inputs")
ALL = (*lite.EXHIBITS, *lite.ADDED)


def aes_rate(records):
    return records[STREAM].costs.result_bytes / records[STREAM].median_s


def mean_overhead(records, names, **options):
    times = [
        [records[c].median_s for c in (ordinary(n, "lite", **options), ordinary(n, "plain"))]
        for n in names
    ]
    return 100 * (math.prod(a / b for a, b in times) ** (1 / len(names)) - 1)


@pytest.mark.parametrize(
    ("exhibit", "claim", "names", "options"),
    [
        ("3.7", "04", REGULAR, {}),
        ("3.7", "06", REGULAR, {"shuffle": "naive"}),
        ("3.7", "11", REGULAR, {"shuffle": "none"}),
        ("3.7", "15", ["stencil"], {"shuffle": "masked"}),
        ("3.8", "05", IRREGULAR, {}),
        ("3.8", "18", IRREGULAR, {"padding": "full"}),
        ("3.10", "22", IRREGULAR, {"protect": "inputs", "padding": "full"}),
        ("3.11", "30", list(BENCHMARKS), {}),
    ],
)
def test_a_mean_is_that_of_the_slowdowns(records, exhibit, claim, names, options):
    finding = draw(f"thesis-fig-{exhibit}", records).findings[f"thesis-claim-{claim}"]
    assert finding.value == pytest.approx(mean_overhead(records, names, **options))


@pytest.mark.parametrize("factor", [1, 0.25])
def test_the_floor_is_the_larger_of_two_times_at_the_measured_rate(records, factor):
    records = faster(records, STREAM, factor)
    table = draw("cipherbench-lite", records).table
    for row in rows(table):
        if row["Benchmark"] != "mean":
            plain, tuned = (
                records[cell(row["Benchmark"], v, row["Set"])] for v in ("plain", "tuned")
            )
            passes = plain.counters["aes_blocks"] + plain.counters["aes_tweaks"]
            floor = max(plain.median_s, 16 * passes / aes_rate(records))
            assert float(row["tuned / floor"]) == pytest.approx(tuned.median_s / floor, rel=0.005)
    assert len(table.rows) == 2 * 16


def test_without_a_measured_rate_there_are_times_but_no_floor_and_no_bound(records):
    fewer = {key: record for key, record in records.items() if key != STREAM}
    table = rows(draw("cipherbench-lite", fewer).table)
    assert len(table) == 2 * 16
    assert all(row["lite (us)"] and not row["floor (us)"] for row in table)
    finding = draw("thesis-fig-3.7", fewer).findings["thesis-claim-04"]
    assert "against 1.1% in the thesis" in finding.explanation
    assert "overlapped" not in finding.explanation


def test_the_leading_claim_gives_the_least_cost_of_one_aes_pass(records):
    plains = [records[ordinary(name, "plain")] for name in REGULAR]
    slowdowns = [
        max(16 * r.counters["aes_blocks"] / aes_rate(records) / r.median_s, 1) for r in plains
    ]
    least = 100 * (math.prod(slowdowns) ** (1 / len(REGULAR)) - 1)
    finding = draw("thesis-fig-3.7", records).findings["thesis-claim-04"]
    assert f"at least {least:.3g}%, which already exceeds" in finding.explanation
    assert records[STREAM] in finding.records


@pytest.mark.parametrize(
    ("factor", "claim", "words"),
    [(2, "06", "leaves room for the published value"), (100, "04", "could hide entirely")],
)
def test_a_faster_cipher_changes_what_the_bound_says(records, factor, claim, words):
    findings = draw("thesis-fig-3.7", faster(records, STREAM, factor)).findings
    assert words in findings[f"thesis-claim-{claim}"].explanation


def test_the_records_decide_whether_hardware_is_cheaper(records):
    def reason(records):
        return draw("thesis-fig-3.11", records).findings["thesis-claim-30"].explanation

    assert "Unlike in the thesis, PSSM with re-encryption costs less" in reason(records)
    free = {ordinary(n, "lite"): records[ordinary(n, "plain")].median_s for n in BENCHMARKS}
    changed = {key: records[key].model_copy(update={"median_s": s}) for key, s in free.items()}
    assert "As in the thesis, PSSM with re-encryption costs more" in reason(records | changed)


@pytest.mark.parametrize(
    ("exhibit", "claim", "names", "options"),
    [
        ("3.7", "04", REGULAR, {}),
        ("3.7", "08", ["mm"], {"shuffle": "naive"}),
        ("3.8", "18", IRREGULAR, {"padding": "full"}),
        ("3.10", "22", IRREGULAR, {"protect": "inputs", "padding": "full"}),
        ("3.11", "30", list(BENCHMARKS), {}),
    ],
)
def test_the_second_answer_is_lite_s_speed_over_tuned(records, exhibit, claim, names, options):
    best = draw(f"thesis-fig-{exhibit}", records).against_best[f"thesis-claim-{claim}"]
    speeds = [
        records[cell(n, "tuned", **searches(n))].median_s
        / records[ordinary(n, "lite", **options)].median_s
        for n in names
    ]
    wholly = ", and encrypts everything" if "protect" in options else ""
    assert best.baseline == f"tuned (which also has other kernels{wholly})"
    assert best.value == pytest.approx(math.prod(speeds) ** (1 / len(names)))


@pytest.mark.parametrize(
    ("exhibit", "quoted", "marked"),
    [
        ("3.1", [16, 60, 322], None),
        ("3.6", [98], None),
        (
            "3.7",
            [0.4, 0.5, 0.6, 1.1, 1.7, 2, 4, 10.4, 14.3, 18.9, 42, 66, 70.2],
            [0.4, 0.6, 1.1, 1.7, 14.3, 18.9, 42, 66, 70.2],
        ),
        ("3.8", [55.7, 206.5], None),
        ("3.9", [71, 79], None),
        ("3.10", [10, 18, 44.3, 79.5], [18, 79.5]),
        ("3.11", [11.7, 68.8], None),
    ],
)
def test_published_values_are_quoted_and_marked(records, exhibit, quoted, marked):
    drawing = draw(f"thesis-fig-{exhibit}", records)
    texts = (text for row in drawing.table.rows if row[2] == "quoted" for text in row[3:])
    assert sorted(float(text) for text in texts if text) == quoted
    lines = (line for axes in drawing.figure.axes for line in axes.lines)
    heights = (y for line in lines if line.get_gid() == "published" for y in line.get_ydata())
    assert sorted(heights) == (marked or quoted)


@pytest.mark.parametrize("exhibit", ["thesis-fig-3.1", "thesis-fig-3.11"])
def test_a_row_holds_only_values_of_its_own_origin(records, exhibit):
    found = {
        (row["Origin"], "PSSM" in column)
        for row in rows(draw(exhibit, records).table)
        for column, text in row.items()
        if text and column.endswith("(%)") and row["Origin"] != "quoted"
    }
    assert found == {("measured", False), ("modelled", True)}


def test_a_row_names_only_the_cells_behind_it(records):
    table = draw("thesis-fig-3.11", records).table
    sources = {tuple(table.rows[number][:3]): set(c) for number, c in table.sources.items()}
    timed = ordinary("mm", "plain"), ordinary("mm", "lite"), cell("mm", "tuned", crossing=True)
    assert sources["lite-paper", "mm", "measured"] == set(map(str, timed))
    assert f"{timed[0]} [counters]" in sources["lite-paper", "mm", "modelled"]
    assert len(sources) == sum(row[2] != "quoted" for row in table.rows)


@pytest.mark.parametrize("exhibit", ALL, ids=lambda exhibit: exhibit.id)
def test_an_exhibit_plans_every_cell_that_it_reads(records, exhibit):
    planned = {key: records[key] for key in exhibit.cells("paper")}
    alone, whole = draw(exhibit.id, planned), draw(exhibit.id, records)
    assert (alone.table, alone.findings) == (whole.table, whole.findings)
    assert alone.against_best == whole.against_best


def test_an_empty_platform_gets_a_sentence_for_every_claim():
    reasons = [reason for e in ALL for reason in draw(e.id, {}).findings.values()]
    assert len(reasons) == 31
    assert all(reason.startswith("This ") and reason.endswith(".") for reason in reasons)


def stacks(drawing):
    """Give each part's bottom and top, by the place of its benchmark."""
    found = {}
    for part in drawing.figure.axes[0].containers:
        (bar,) = part
        ends = bar.get_y(), bar.get_y() + bar.get_height()
        found.setdefault(part.get_label(), {})[round(bar.get_center()[0])] = ends
    return found


def test_a_stack_rises_from_the_part_that_was_timed_alone_to_the_whole(records):
    shuffles = stacks(draw("thesis-fig-3.7", records))["naive shuffles"][1]
    wanted = [mean_overhead(records, ["mm"], shuffle=kind) for kind in ("none", "naive")]
    assert shuffles == pytest.approx(wanted)
    cipher = stacks(draw("thesis-fig-3.8", records))["cipher"][6]
    wanted = [mean_overhead(records, IRREGULAR, **part) for part in ({"cipher": False}, {})]
    assert cipher == pytest.approx(wanted)


def test_a_part_that_outlasts_the_whole_is_cut_at_the_whole(records):
    slow = faster(records, ordinary("mm", "lite", shuffle="none"), 0.5)
    whole = mean_overhead(records, ["mm"], shuffle="naive")
    assert stacks(draw("thesis-fig-3.7", slow))["naive shuffles"][1] == pytest.approx([whole] * 2)


def test_utilisation_is_over_the_run_s_own_time_and_not_its_replay_s(records):
    timed = ordinary("sad", "plain")
    counters = records[timed.model_copy(update={"kind": "counters"})].counters
    assert counters["counted_s"] > 1.1 * records[timed].median_s
    wanted = counters["l1_percent"] * counters["counted_s"] / records[timed].median_s
    found = draw("thesis-fig-3.6", records).findings["thesis-claim-19"]
    assert found.value == pytest.approx(wanted)


@pytest.mark.parametrize("exhibit", ["cipherbench-lite", "cipherbench-ladder"])
def test_only_a_benchmark_without_its_real_input_is_called_a_stand_in(records, exhibit):
    notes = {}
    for row in rows(draw(exhibit, records).table):
        notes.setdefault(row["Benchmark"], row["Notes"])
    assert {name for name in BENCHMARKS if "stand-in" not in notes[name]} == {"spmv", "fw", "bc"}


def test_a_lost_cell_leaves_a_gap_and_no_mean(records):
    fewer = {key: record for key, record in records.items() if key != ordinary("mm", "lite")}
    drawing = draw("thesis-fig-3.7", fewer)
    assert "needs 18 measurements, and this platform has 17" in drawing.findings["thesis-claim-04"]
    assert drawing.against_best["thesis-claim-04"] is None
    assert drawing.findings["thesis-claim-06"].value > 0
    assert list(stacks(drawing)["masked and delayed shuffles"]) == [0, 2, 3, 4, 5, 6, 7, 8]
    assert "Missing bars" in drawing.figure.get_supxlabel()


def test_other_inputs_give_no_overhead(records):
    record = records[ordinary("fw", "lite")]
    other = record.model_copy(
        update={"provenance": record.provenance.model_copy(update={"inputs": "x"})}
    )
    findings = draw("thesis-fig-3.8", records | {record.cell: other}).findings
    assert "cannot be compared" in findings["thesis-claim-05"]


@pytest.mark.parametrize(("exhibit", "claim"), [("3.1", "01"), ("3.11", "31")])
def test_other_inputs_give_no_cost_of_re_encryption(records, exhibit, claim):
    record = records[cell("spmv", "tuned", crossing=True)]
    other = record.model_copy(
        update={"provenance": record.provenance.model_copy(update={"inputs": "x"})}
    )
    findings = draw(f"thesis-fig-{exhibit}", records | {record.cell: other}).findings
    assert "cannot be compared" in findings[f"thesis-claim-{claim}"]


def test_every_claim_has_a_finding_and_only_pssm_s_are_modelled(records):
    findings = {k: f for e in ALL for k, f in draw(e.id, records).findings.items()}
    assert sorted(findings) == [f"thesis-claim-{n:02}" for n in range(1, 32)]
    assert [k[-2:] for k in sorted(findings) if findings[k].origin == "modelled"] == ["03", "31"]
    claims = [claim for claim in catalogue.claims() if claim.system == "lite"]
    assert [claim.id[-2:] for claim in claims if claim.evidence == "model"] == ["03", "31"]
    unsettled = {"not comparable", "not measured"}
    judged = [claim for claim in claims if judge(claim, findings[claim.id])[0] not in unsettled]
    assert [int(claim.id[-2:]) for claim in judged] == list(range(4, 26))
    behind = {record.cell for claim in judged for record in findings[claim.id].records} - {STREAM}
    assert {each.options["kernels"] for each in behind} == {"ordinary"}


def test_the_model_counts_macs_counters_and_the_tree():
    tree = sum(32 / 16**level for level in range(12))
    reads = {"dram_read_bytes": 1024, "dram_written_bytes": 0, "dram_percent": 50}
    writes = reads | {"dram_read_bytes": 0, "dram_written_bytes": 1024}
    assert pssm.metadata_bytes(reads) == pytest.approx(32 * 4 + tree)
    assert pssm.overhead(writes) == pytest.approx(50 * 2 * (32 * 4 + tree) / 1024)


def test_a_plug_in_joins_the_floor_s_figure(records, monkeypatch):
    monkeypatch.setenv(SEARCH_PATH, str(Path(__file__).parents[1] / "lite/plugins"))
    planned = EXHIBITS["cipherbench-lite"].cells("quick")
    assert [c.workload for c in planned if c.variant == "guest"] == ["spmv", "fw"]
    guest = records[cell("fw", "tuned")].model_copy(update={"cell": cell("fw", "guest")})
    table = draw("cipherbench-lite", records | {guest.cell: guest}).table
    ours, theirs = (table.columns.index(f"{name} / floor") for name in ("tuned", "guest"))
    assert [(row[1], row[theirs] == row[ours]) for row in table.rows if row[theirs]] == [
        ("fw", True)
    ]


@pytest.fixture(scope="module")
def ladder(records):
    """Made-up records, in which each round of the cipher adds a tenth of the control's time."""
    model, made = records[cell("mm", "plain")], {STREAM: records[STREAM]}
    blocks = 3e-3 * aes_rate(records) / 16
    for each in (*lite.ladder.LADDER.cells("paper"), *lite.ladder.ROUNDS.cells("paper")):
        has_cipher = each.variant == "lite" and each.options.get("cipher", True)
        seconds = 1e-3 * (1 + each.options.get("rounds", 10) / 10 if has_cipher else 1)
        fields = {"cell": each, "median_s": seconds, "counters": {"aes_blocks": blocks}}
        made.setdefault(each, model.model_copy(update=fields))
    return made


def test_the_rounds_are_set_against_the_ordinary_control_and_the_ideal_cipher(ladder):
    means = [r for r in rows(draw("cipherbench-rounds", ladder).table) if r["Benchmark"] == "mean"]
    found = {(r["Group"][:-11], r["Origin"]): r for r in means}
    for group, published in (("Regular", "1.1"), ("Irregular", "55.7")):
        columns = [f"{n} of 10 rounds, insecure (%)" for n in (1, 2, 5)] + ["LITE (%)"]
        measured = [float(found[group, "measured"][column]) for column in columns]
        assert measured == pytest.approx([10, 20, 50, 100])
        assert float(found[group, "derived"]["ideal AES (%)"]) == pytest.approx(200)
        assert found[group, "quoted"]["LITE (%)"] == published


def test_the_ladder_has_every_rung_on_its_benchmarks(records):
    drawing = draw("cipherbench-ladder", records)
    filled = {
        row["Benchmark"]: sum(bool(text) for key, text in row.items() if key.endswith("(%)"))
        for row in rows(drawing.table)
        if row["Origin"] == "measured"
        and row["Benchmark"] != "mean"
        and "larger" not in row["Group"]
    }
    assert filled == dict.fromkeys(REGULAR, 6) | dict.fromkeys(IRREGULAR, 5)
    timed = set(lite.ladder.LADDER.cells("paper")) - {STREAM}
    assert all(each.options["kernels"] == "ordinary" for each in timed)
    assert all(records[each].check.checked_calls for each in timed)
