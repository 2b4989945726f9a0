"""Nsight Compute's metrics on each kind of card and in any locale, through a stand-in for it."""

import json
import subprocess
from pathlib import Path

import pytest

from cipherbench.errors import CannotMeasure
from cipherbench.measure.job import make_job
from cipherbench.measure.profilers import counters
from cipherbench.measure.protocol import Failure
from cipherbench.measure.runner import measure

# As `ncu --query-metrics --chips` lists them, for gh100, gb202 and gb20b.
EVERY_CARD = ["sm__throughput", "l1tex__throughput", "lts__t_sectors_srcunit_tex"] + [
    f"{unit}__t_sectors_lookup_{end}" for unit in ("l1tex", "lts") for end in ("hit", "miss")
]
CARDS = {
    "H100": [*EVERY_CARD, "dram__throughput", "dram__bytes_read", "dram__bytes_write"],
    "RTX 5090": [*EVERY_CARD, "dram__throughput", "dram__bytes_op_read", "dram__bytes_op_write"],
    "GB10": EVERY_CARD,
}


@pytest.fixture
def ncu(cli, monkeypatch):
    def describe(card="H100", **keys):
        tool = Path("ncu").resolve()
        tool.write_bytes(Path(__file__).parents[1].joinpath("mock/ncu.py").read_bytes())
        tool.chmod(0o755)
        Path("ncu.json").write_text(json.dumps({"offered": CARDS[card], **keys}))
        monkeypatch.setenv("CIPHERBENCH_NCU", str(tool))

    return describe


def benchmark_counters():
    subprocess.run([*counters.prefix(Path(), counters.ONE_BENCHMARK), "true"], check=True)
    return counters.read(Path())


@pytest.mark.parametrize("card", CARDS)
def test_a_benchmark_has_the_metrics_that_its_card_offers_in_any_locale(ncu, monkeypatch, card):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    ncu(card, values={"lts__t_sectors_lookup_hit": 3000, "dram__throughput": 18.95})
    wanted = {"sm_percent": 50, "l1_percent": 50, "l1_hit_percent": 50, "l2_hit_percent": 98.36}
    if card != "GB10":
        wanted |= {"dram_percent": 18.95, "dram_read_bytes": 50, "dram_written_bytes": 50}
    assert benchmark_counters() == wanted


def test_a_run_of_many_launches_says_how_long_its_replay_took(ncu):
    ncu(offered=[*CARDS["H100"], "gpu__time_duration"], values={"gpu__time_duration": 2500})
    subprocess.run([*counters.prefix(Path(), counters.MANY_LAUNCHES), "true"], check=True)
    assert counters.read(Path())["counted_s"] == pytest.approx(2.5e-6)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"values": {"sm__throughput": 100.5}}, "sm_percent = 100.5: is over 100"),
        ({"values": {"sm__throughput": "n/a"}}, "n/a: is not a number"),
        ({"values": {"sm__throughput": "18,95"}}, "18,95: is not a number"),
        ({"launches": []}, "no value of 'sm__throughput"),
    ],
)
def test_a_value_that_cannot_be_right_is_not_kept(ncu, keys, reason):
    ncu(**keys)
    with pytest.raises(Failure, match=reason):
        benchmark_counters()


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"offered": ["sm__throughput"]}, "needs the metric l1tex__throughput"),
        ({"refusal": "ERR_NVGPUCTRPERM - no permission"}, "NVreg_RestrictProfilingToAdminUsers=0"),
        ({"refusal": "Driver could not be loaded."}, "says: Driver could not be loaded"),
    ],
)
def test_counters_that_cannot_be_had_are_skipped_with_the_reason(ncu, keys, reason):
    ncu(**keys)
    with pytest.raises(CannotMeasure, match=reason):
        benchmark_counters()


@pytest.mark.parametrize("card", CARDS)
def test_traffic_is_summed_by_stage_and_kernel(ncu, card):
    launches = [["rows", "counted", "mod_down", "mod_up"]] * 2 + [["add", "counted"]]
    ncu(card, launches=launches, usual=8000)
    record = measure(make_job("keyswitch", "toy", "cpu", kind="counters")).record
    found = [(k.stage, k.name, k.dram_bytes, k.l2_bytes) for k in record.traffic]
    # The toy set has eight copies of its operands, and so eight calls.
    dram = (None, None) if card == "GB10" else (4000, 2000)
    assert found == [("mod_up", "rows", dram[0], 64000), ("other", "add", dram[1], 32000)]


@pytest.mark.parametrize(
    ("keys", "status"),
    [({"launches": []}, "no_kernel_data"), ({"failure": "ERR_NVGPUCTRPERM"}, "skipped")],
)
def test_a_run_without_counts_is_not_ok(ncu, keys, status):
    ncu(**keys)
    record = measure(make_job("keyswitch", "toy", "cpu", kind="counters")).record
    assert (record.status, record.traffic) == (status, [])
