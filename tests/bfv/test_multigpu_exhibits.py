"""The multi-GPU paper's exhibits, and the sensors behind its power figure."""

import pynvml
import pytest

from cipherbench import machine
from cipherbench.exhibits import EXHIBITS
from cipherbench.exhibits.base import Results
from cipherbench.measure import power
from cipherbench.measure.job import make_job
from cipherbench.measure.runner import measure
from cipherbench.records import Accuracy, Cell


@pytest.fixture(scope="module")
def record():
    return measure(make_job("hvmul", "toy-bfv", "cpu", {"batch": 1})).record


def drawn(exhibit, record, fields):
    """From made-up records of all its cells."""
    cells = EXHIBITS[exhibit].cells("paper")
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


def test_times_are_for_the_whole_vectors_and_scale_with_threads(record):
    def fields(cell):
        return {"median_s": 0.004 / cell.options.get("threads", 8)}

    rows = drawn("multigpu-tab-4", record, fields).table.rows
    assert ["HVMul", "tuned", "measured", "0.125"] in [row[:4] for row in rows]
    stand_in = ["HVAdd", "openfhe, standing in for Cingulata", "derived", "2.00", "1.00"]
    assert stand_in in [row[:5] for row in rows]
    scaling = drawn("multigpu-fig-7", record, fields)
    assert scaling.table.rows[0][2:] == ["measured", "1.00", "2.00", "4.00", "8.00", "16.0", ""]
    assert [len(axes.lines) for axes in scaling.figure.axes] == [5, 5]


def test_the_networks_table_sums_the_primes_and_judges_the_accuracy(record):
    fields = {"median_s": 2, "accuracy": Accuracy(right=960, images=1000)}
    drawing = drawn("multigpu-tab-5", record, lambda cell: fields)
    assert ["tuned", "1", "measured", "2.00", "2.00", "20.0"] in [r[:6] for r in drawing.table.rows]
    assert drawing.findings["multigpu-claim-09"].value == 96


def test_power_is_shown_for_each_unit(record):
    drawing = drawn("multigpu-fig-8", record, lambda cell: {"counters": {"watts": 320}})
    assert ["HVMul", "cpu", "measured", "16", "320", "20.0"] in drawing.table.rows
    assert sorted({bar.get_height() for bar in drawing.figure.axes[0].patches}) == [20, 320]
    assert drawing.figure.axes[0].get_ylim()[0] <= 2, "the lowest bar spans a decade"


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
