"""The multi-GPU paper's exhibits, and the sensors behind its power figure."""

import re

import pynvml
import pytest

from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import judge
from cipherbench.exhibits import EXHIBITS, of_system
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.multigpu.cells import TITLES, across
from cipherbench.exhibits.multigpu.networks import WHOLE_MNIST
from cipherbench.exhibits.multigpu.scaling_claims import CLAIMS as SCALING
from cipherbench.exhibits.multigpu.scaling_claims import SLOWDOWNS
from cipherbench.exhibits.multigpu.topology import Topology, topologies
from cipherbench.host import machine
from cipherbench.measure.job import make_job
from cipherbench.measure.profilers import power
from cipherbench.measure.runner import measure
from cipherbench.records import STAND_IN, Accuracy, Cell, Costs
from cipherbench.report.drawing import draw
from cipherbench.store import Store
from cipherbench.workflow.planning import cells_of


@pytest.fixture(scope="module")
def record():
    return measure(make_job("hvmul", "toy-bfv", "cpu", {"batch": 1})).record


@pytest.fixture(autouse=True)
def own_links(monkeypatch):
    """Eight of any card, on links of 16 GB/s whose copies cost nothing but their bytes."""
    free = {"start_us": 0, "latency_us": 0}
    links = Topology(description="", groups=[8], link_gb_per_s=16, direct=free)
    monkeypatch.setitem(topologies(), "mine", links)


def drawn(exhibit, record, fields):
    """From made-up records of all its cells."""
    cells = cells_of([EXHIBITS[exhibit]], "paper")
    records = {cell: record.model_copy(update={"cell": cell, **fields(cell)}) for cell in cells}
    return EXHIBITS[exhibit].draw(Results("made-up", records))


def test_the_operation_counts_against_the_papers_table():
    rows = EXHIBITS["multigpu-tab-2"].draw(Results("none", {})).table.rows
    ours, theirs = ([list(map(int, row[2:])) for row in rows[start::2]] for start in (0, 1))
    assert ours[:2] == theirs[:2]
    assert ours[2] == [*theirs[2][:4], 46000 - 1530, 720 + 800 + 10]
    # A 3 x 3 window on a side of s has (3 s - 2)^2 taps off the padding.
    products = 94**2 * 3 * 32 + 46**2 * 32 * 64 + 22**2 * 64 * 128 + 2048 * 256 + 256 * 10
    assert ours[3][:4] == [*theirs[3][:3], products]


def scaling(record, sent=4e8):
    """The busiest of n partitions computes for 0.4 / n s, and the first sends 1.6 GB."""

    def fields(cell):
        n = len(str(cell.options.get("devices", "0")).split(","))
        threads = cell.options.get("threads")
        counters = {f"seconds of {i}": 0.4 / n / (1 + i) for i in range(n)}
        return {
            "median_s": 0.016 / threads if threads else 0.0016 / n,
            "effective": record.effective.model_copy(update={"batch": 250}),
            "counters": counters | {"values from 0 to 1": sent},
        }

    return fields


def test_times_are_for_the_whole_vectors_and_the_model_adds_the_links(record):
    drawing = drawn("multigpu-tab-4", record, scaling(record))
    rows = [row[:7] for row in drawing.table.rows]
    assert ["HVMul", "tuned", "measured", "400", "", "", ""] in rows
    assert ["HVMul", "multi_gpu, on the links of mine", "modelled", "", "300", "200", "150"] in rows
    stand_in = "openfhe, standing in for Cingulata"
    assert ["HVAdd", stand_in, "derived", "8000", "4000", "2000", "1000"] in rows
    least, most = (drawing.findings[f"multigpu-claim-0{i}"] for i in (3, 4))
    assert (least.value, most.value) == pytest.approx((500 / 150, 10))
    assert (least.origin, most.origin) == ("modelled", "derived")
    assert [r.cell.options.get("threads") for r in least.records] == [None, 8, None, 16]
    assert "One GPU has 0.625x the speed of OpenFHE on 16 of" in least.explanation
    gains = [row[1:] for row in drawn("multigpu-fig-7", record, scaling(record)).table.rows]
    assert [stand_in, "measured", "1.00", "2.00", "4.00", "8.00", "16.0", ""] in gains
    assert ["multi_gpu, on the links of mine", "modelled", "1.00", "1.33", "2.00"] in [
        row[:5] for row in gains
    ]


def test_the_scaling_claims_are_ratios_of_the_printed_times():
    assert len(SCALING) == 10
    for (name, cluster, gpus), claim in SCALING.items():
        times = catalogue.published("multigpu-tab-4")[TITLES[name]][cluster]
        assert claim.value == float(f"{times[0] / times[gpus.bit_length() - 1]:.3g}")
        assert f"({TITLES[name]}) on {gpus} GPUs of the {cluster} cluster" in claim.quantity
    for (cluster, gpus), claim in SLOWDOWNS.items():
        *_, fewer, more = catalogue.published("multigpu-tab-4")["HVMul"][cluster]
        assert (claim.value, f"against {gpus} " in claim.quantity) == (round(more / fewer, 2), True)
    assert catalogue.PAPERS["multigpu"].leading_claim == SCALING["hvmul", "K80", 4].id


def test_scaling_is_judged_on_the_papers_cluster_whatever_this_platform_has(record):
    claim = SCALING["hvmul", "K80", 4]
    light, heavy = (
        drawn("multigpu-fig-7", record, scaling(record, sent)).findings[claim.id]
        for sent in (4e8, 28e8)
    )
    bare = EXHIBITS["multigpu-fig-7"].draw(Results("empty", {})).findings[claim.id]
    assert light.value == heavy.value == bare.value
    assert 1 < bare.value < 4
    assert (light.origin, claim.experiment, claim.evidence) == ("modelled", "scaled", "hindsight")
    assert re.search(r"modelled on mine, the speedup is 2(\.00)?x", light.key_point)
    assert ("the speedup is 0.500x" in heavy.key_point, bare.key_point) == (True, "")


@pytest.mark.parametrize(("cluster", "gpus"), SLOWDOWNS)
def test_the_slowdown_comes_from_staging_and_goes_without_it(cluster, gpus, monkeypatch):
    def verdict():
        claim = SLOWDOWNS[cluster, gpus]
        findings = EXHIBITS[claim.exhibit].draw(Results("empty", {})).findings
        return judge(claim, findings[claim.id])[0]

    assert verdict() == "reproduced"
    connected = topologies()[cluster].model_copy(update={"groups": [gpus]})
    monkeypatch.setitem(topologies(), cluster, connected)
    assert verdict() == "contradicted"


def test_the_second_answer_to_scaling_is_over_the_fastest_single_card(record):
    def fields(cell):
        return scaling(record)(cell) | ({"median_s": 0.0004} if cell.variant == "tuned" else {})

    best = drawn("multigpu-fig-7", record, fields).against_best["multigpu-claim-15"]
    assert best.value == pytest.approx(100 / 200)
    assert best.baseline == "tuned on one card (several cards are modelled)"


def test_the_second_answer_is_over_whole_ciphertexts_on_as_many_cards_if_that_is_faster(record):
    def fields(cell):
        return scaling(record, sent=0 if cell.options.get("spread") else 4e8)(cell)

    best = drawn("multigpu-fig-7", record, fields).against_best["multigpu-claim-15"]
    assert best.value == pytest.approx(100 / 200)
    assert best.baseline == "multi_gpu with whole ciphertexts on each card (both are modelled)"


def test_no_model_stands_in_for_a_wrong_result_on_real_cards(record, monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "gpus", lambda: [None] * 4)
    exhibit, wrong = EXHIBITS["multigpu-fig-7"], across("hvmul", 4)
    records = {
        cell: record.model_copy(update={"cell": cell, **scaling(record)(cell)})
        for cell in cells_of([exhibit], "paper")
    }
    records[wrong] = records[wrong].withheld("").model_copy(update={"status": "wrong_result"})
    findings, _ = draw(Store(tmp_path, "made-up"), Results("made-up", records), [exhibit])
    judged = findings.claims["multigpu-claim-15"]
    assert (judged.against_best, "this platform's GPUs" in judged.reason) == (None, False)
    for text in (judged.reason, judged.in_brief(catalogue.claim("multigpu-claim-15"))):
        assert text.endswith(f"{wrong} gave a wrong result.")


def test_a_debug_build_gives_no_speedup_of_this_platform(record):
    origin = record.provenance.model_copy(update={"build_type": "Debug"})

    def fields(cell):
        return scaling(record)(cell) | ({} if cell.options else {"provenance": origin})

    finding = drawn("multigpu-fig-7", record, fields).findings["multigpu-claim-15"]
    assert "this platform's GPUs" not in finding.explanation


@pytest.mark.parametrize("change", [{"n": 2**16}, {"log_q": 1200}])
def test_no_speedup_is_taken_over_a_library_on_another_ring(record, change):
    def fields(cell):
        own = scaling(record)(cell)
        is_changed = cell.variant == "openfhe" and cell.options["threads"] != 2
        return own | {"effective": own["effective"].model_copy(update=change if is_changed else {})}

    finding = drawn("multigpu-tab-4", record, fields).findings["multigpu-claim-03"]
    assert "The numbers of GPUs that we compared are 2." in finding.explanation


def test_measured_cards_replace_the_model_of_this_platform(record, monkeypatch):
    monkeypatch.setattr(machine, "gpus", lambda: [None] * 4)
    drawing = drawn("multigpu-fig-7", record, scaling(record))
    four, eight = (drawing.findings[SCALING["hvmul", "K80", n].id] for n in (4, 8))
    assert re.search(r"GPUs, measured, the speedup is 4(\.00)?x", four.explanation)
    assert "GPUs, modelled on mine" in eight.explanation
    best = drawing.against_best["multigpu-claim-15"]
    assert {r.cell.options.get("devices") for r in best.records} == {"0,1,2,3"}
    assert "modelled" not in best.baseline


def marked(figure):
    lines = (line for axes in figure.axes for line in axes.lines if line.get_gid() == "published")
    return [y for line in lines for y in line.get_ydata()]


def test_the_scaling_figure_marks_every_quoted_speedup(record):
    drawing = drawn("multigpu-fig-7", record, scaling(record))
    quoted = [float(x) for row in drawing.table.rows if row[2] == "quoted" for x in row[4:] if x]
    assert len(quoted) == 20
    assert marked(drawing.figure) == pytest.approx(quoted, rel=0.005)


def test_every_claim_has_an_answer_without_records():
    empty = Results("empty", {})
    found = {e.id: e.draw(empty).findings for e in of_system("multigpu")}
    for claim in (c for c in catalogue.claims() if c.system == "multigpu"):
        verdict, reason = judge(claim, found[claim.exhibit][claim.id])
        needs_no_record = claim.evidence in ("arithmetic", "hindsight")
        assert (verdict != "not measured") == needs_no_record
        assert (reason[0].isupper(), reason[-1]) == (True, ".")


def test_several_cards_are_measured_and_give_the_models_error(record, monkeypatch):
    exhibit = EXHIBITS["cipherbench-exchanges"]

    def lists(cards):
        monkeypatch.setattr(machine, "gpus", lambda: [None] * cards)
        return {
            c.options["devices"] for c in cells_of([exhibit], "paper") if "meter" not in c.options
        }

    assert (lists(1), lists(5)) == (set(), {"0,1", "0,1,2,3"})
    rows = drawn(exhibit.id, record, scaling(record)).table.rows
    model = ["hvmul", "polynomials", "2", "mine", "modelled", "200", "1.60", "100", "", "300"]
    assert [*model, "200", "50"] in rows
    assert {tuple(row[-2:]) for row in rows if row[2] == "8"} == {("", "")}


def test_the_repartitioning_figure_halves_a_round_trip(record):
    rows = drawn("multigpu-fig-4", record, scaling(record)).table.rows
    assert ["One card", "Unified", "measured", "0.400", "0.200", "0.100", ""] in rows
    assert ["Links of mine", "Direct", "modelled", "50.0", "50.0", "50.0", ""] in rows
    errors = "errors of +24900%, +49900%, +99900% against the measured row"
    assert rows[-1] == ["One card", "Host, pinned", "modelled", "100", "100", "100", errors]


def test_the_networks_table_sums_the_primes_and_judges_the_accuracy(record):
    fields = {"median_s": 2, "accuracy": Accuracy(right=960, images=1000)}
    fields |= {"costs": Costs(peak_device_bytes=3 * 10**10), "counters": {"seconds of 1": 0.5}}
    drawing = drawn("multigpu-tab-5", record, lambda cell: fields)
    rows = [row[:6] for row in drawing.table.rows]
    assert ["tuned", "1", "measured", "2.00", "2.00", "20.0"] in rows
    assert ["multi_gpu, on the links of mine", "8", "modelled", "0.500", "0.500", "5.00"] in rows
    values = [drawing.findings[f"multigpu-claim-{i:02}"].value for i in (9, 11, 12)]
    assert values == [96, 30, 22372 / 20]


def test_only_the_whole_of_mnist_judges_the_accuracy(record):
    def verdict(fields):
        claim = catalogue.claim("multigpu-claim-09")
        return judge(claim, drawn(claim.exhibit, record, fields).findings[claim.id])[0]

    right = {"accuracy": Accuracy(right=9850, images=10000)}
    stand_in = {"provenance": record.provenance.model_copy(update={"data": STAND_IN})}
    assert verdict(lambda cell: right) == "reproduced"
    assert verdict(lambda cell: {} if cell == WHOLE_MNIST else right) == "not measured"
    assert verdict(lambda cell: right | stand_in) == "not measured"


def test_power_is_shown_for_each_unit(record):
    def fields(cell):
        return {"counters": {"watts": 320}, "device": "cpu" if cell.options else "gpu"}

    drawing = drawn("multigpu-fig-8", record, fields)
    assert ["HVMul", "cpu", "measured", "16", "320", "20.0", ""] in drawing.table.rows
    assert sorted({bar.get_height() for bar in drawing.figure.axes[0].patches}) == [20, 320]
    assert drawing.figure.axes[0].get_ylim()[0] <= 2, "the lowest bar spans a decade"
    assert drawing.findings["multigpu-claim-08"].value == 1500
    assert marked(drawing.figure) == [14, 556, 88, 492]
    assert [row[-1] for row in drawing.table.rows if row[2] == "quoted"] == [
        "14",
        "556",
        "88",
        "492",
    ]


def zone(folder, name, kind, energy):
    (folder / name).mkdir(exist_ok=True)
    for file, text in {"name": kind, "energy_uj": energy, "max_energy_range_uj": 10**9}.items():
        (folder / name / file).write_text(f"{text}\n")


def test_rapl_sums_the_packages_across_a_wrap(tmp_path, monkeypatch):
    monkeypatch.setattr(power, "_POWERCAP", tmp_path)
    zones = [
        ("intel-rapl:0", "package-0"),
        ("intel-rapl:0:0", "core"),
        ("intel-rapl:1", "package-1"),
    ]
    for names in zones:
        zone(tmp_path, *names, 10**9 - 10**6)
    spent = power.sensor("cpu")()
    for names in zones:
        zone(tmp_path, *names, 2 * 10**6)
    assert spent() == 6


def test_nvml_gives_millijoules(monkeypatch):
    readings = iter([0, 5000, 12500])
    monkeypatch.setattr(machine, "gpu", lambda: machine.Gpu("card", "uuid", 1, "9.0", ""))
    monkeypatch.setattr(pynvml, "nvmlDeviceGetHandleByUUID", {"uuid": readings}.get)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetTotalEnergyConsumption", next)
    assert power.sensor("gpu")()() == 7.5


def test_a_power_cell_is_checked_and_has_no_time(tmp_path, monkeypatch):
    def steady():
        start = power.time.monotonic()
        return lambda: 150 * (power.time.monotonic() - start)

    job = make_job("hvmul", "toy-bfv", "cpu", {"batch": 2}, "power")
    monkeypatch.setattr(power, "_POWERCAP", tmp_path)
    lacking = measure(job).record
    assert (lacking.status, "has no power sensor" in lacking.reason) == ("skipped", True)
    monkeypatch.setattr(power, "sensor", lambda device: steady)
    monkeypatch.setattr(power, "TIMING", power.TIMING | {"warm_up_s": 0, "max_s": 0.3})
    record = measure(job).record
    assert record.cell == Cell(**job.cell.model_dump() | {"kind": "power"})
    assert (record.ok, record.median_s, record.check.values > 0) == (True, None, True)
    assert record.counters["watts"] == pytest.approx(150, rel=0.5)
