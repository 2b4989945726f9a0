import csv
import sys
from pathlib import Path

import pytest

from cipherbench.measure.job import make_job
from cipherbench.measure.profilers import counters
from cipherbench.measure.runner import measure

RANGES = "thread Domain:Push/Pop_Range:PL_Type:PL_Value:CLR_Type:Color:Msg_Type:Msg"


def launch(name, *ranges):
    """Its rows, as Nsight Compute 2025 writes them."""
    nested = "  ".join(f'"<default domain>:{text}{":none" * 6}"' for text in ranges)
    return [[f"702  {nested} ", name, metric, "8,000"] for metric in counters.TRAFFIC]


@pytest.mark.parametrize("kept", [9, 2, 0])
def test_traffic_is_summed_by_stage_and_kernel(cli, monkeypatch, kept):
    rows = launch("rows", "counted", "mod_down", "mod_up") * 2 + launch("add", "counted")
    with Path("log").open("w") as log:
        heading = [RANGES, "Kernel Name", "Metric Name", "Metric Value"]
        csv.writer(log, quoting=csv.QUOTE_ALL).writerows([heading, *rows[:kept]])
    tool = Path("ncu").resolve()
    tool.write_text(
        f"#!{sys.executable}\nimport shutil, subprocess, sys\n"
        "(at,) = (i for i, word in enumerate(sys.argv) if word.startswith('--log-file='))\n"
        f"shutil.copy({str(Path('log').resolve())!r}, sys.argv[at].partition('=')[2])\n"
        "sys.exit(subprocess.call(sys.argv[at + 1 :]))\n"
    )
    tool.chmod(0o755)
    monkeypatch.setenv("CIPHERBENCH_NCU", str(tool))
    record = measure(make_job("keyswitch", "toy", "cpu", kind="counters")).record
    found = [(k.stage, k.name, k.dram_bytes, k.l2_bytes) for k in record.traffic]
    # The toy set has eight copies of its operands, and so eight calls.
    wanted = [("mod_up", "rows", 4000, 64000), ("other", "add", 2000, 32000)]
    assert (record.status, found) == (("ok", wanted) if kept == 9 else ("no_kernel_data", []))
