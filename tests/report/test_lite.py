"""LITE's exhibits, against figures worked out again from the committed records."""

import math
from pathlib import Path

import numpy as np
import pytest

from cipherbench import home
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


def draw(exhibit, records):
    return EXHIBITS[exhibit].draw(Results(REFERENCE, records))


def mean_overhead(records, names, **options):
    times = [
        [records[c].median_s for c in (cell(n, "lite", **options), cell(n, "plain"))] for n in names
    ]
    return 100 * (math.prod(a / b for a, b in times) ** (1 / len(names)) - 1)


@pytest.mark.parametrize(
    ("exhibit", "claim", "names", "options"),
    [
        ("3.7", "04", REGULAR, {}),
        ("3.7", "06", REGULAR, {"shuffle": "naive"}),
        ("3.7", "15", ["stencil"], {"shuffle": "masked"}),
        ("3.8", "05", IRREGULAR, {}),
        ("3.8", "18", IRREGULAR, {"padding": "full"}),
        ("3.10", "22", IRREGULAR, {"protect": "inputs"}),
        ("3.11", "30", list(BENCHMARKS), {}),
    ],
)
def test_a_mean_is_that_of_the_slowdowns(records, exhibit, claim, names, options):
    finding = draw(f"thesis-fig-{exhibit}", records).findings[f"thesis-claim-{claim}"]
    assert finding.value == pytest.approx(mean_overhead(records, names, **options))


def test_the_floor_is_the_larger_of_two_times(records):
    table = draw("cipherbench-lite", records).table
    for row in (dict(zip(table.columns, row, strict=True)) for row in table.rows):
        if row["Benchmark"] != "mean":
            plain, tuned = (
                records[cell(row["Benchmark"], v, row["Set"])] for v in ("plain", "tuned")
            )
            passes = plain.counters["aes_blocks"] + plain.counters["aes_tweaks"]
            floor = max(plain.median_s, 16 * passes / 482e9)
            assert float(row["tuned / floor"]) == pytest.approx(tuned.median_s / floor, rel=0.005)
    assert len(table.rows) == 2 * 16


def test_a_lost_cell_leaves_a_gap_and_no_mean(records):
    fewer = {key: record for key, record in records.items() if key != cell("mm", "lite")}
    drawing = draw("thesis-fig-3.7", fewer)
    assert drawing.findings["thesis-claim-04"].startswith("needs 18 comparable cells, of which 17")
    assert drawing.findings["thesis-claim-06"].value > 0
    (bars,) = (p for p in drawing.figure.axes[0].patches if p.get_label() == "masked and delayed")
    assert np.flatnonzero(np.isnan(bars.get_data().values[::2])).tolist() == [1, 9]


def test_other_inputs_give_no_overhead(records):
    record = records[cell("fw", "lite")]
    other = record.model_copy(
        update={"provenance": record.provenance.model_copy(update={"inputs": "x"})}
    )
    findings = draw("thesis-fig-3.8", records | {record.cell: other}).findings
    assert isinstance(findings["thesis-claim-05"], str)


def test_every_claim_has_a_finding_and_only_pssm_s_are_modelled(records):
    findings = {
        k: f for e in (*lite.EXHIBITS, *lite.ADDED) for k, f in draw(e.id, records).findings.items()
    }
    assert sorted(findings) == [f"thesis-claim-{n:02}" for n in range(1, 32)]
    assert [k[-2:] for k in sorted(findings) if findings[k].origin == "modelled"] == ["03", "31"]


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
