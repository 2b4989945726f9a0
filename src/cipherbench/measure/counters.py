"""Runs one of LITE's benchmarks under Nsight Compute, and reads its kernel's counters."""

import csv
from pathlib import Path

from cipherbench.measure.nsight import find_tool
from cipherbench.measure.protocol import Failure

METRICS = {
    "sm_percent": "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    "dram_percent": "dram__throughput.avg.pct_of_peak_sustained_elapsed",
    "l1_percent": "l1tex__throughput.avg.pct_of_peak_sustained_elapsed",
    "l1_hit_percent": "l1tex__t_sector_hit_rate.pct",
    "l2_hit_percent": "lts__t_sector_hit_rate.pct",
    "dram_read_bytes": "dram__bytes_read.sum",
    "dram_written_bytes": "dram__bytes_write.sum",
}
_LOG = "counters.csv"


def executable() -> str:
    """Raises CannotMeasure, with the fix."""
    return find_tool("Nsight Compute", "ncu")


def prefix(folder: Path, ncu: str = "") -> list[str]:
    """The start of a command. It leaves the card's clocks alone, and its caches as they fill."""
    options = ["--clock-control=none", "--cache-control=none", "--kernel-name=benchmark"]
    options += ["--launch-skip=1", "--launch-count=1", "--csv", "--print-units=base"]
    metrics = f"--metrics={','.join(METRICS.values())}"
    return [ncu or executable(), *options, metrics, f"--log-file={folder / _LOG}"]


def _lines(folder: Path) -> list[str]:
    path = folder / _LOG
    return path.read_text(errors="replace").splitlines() if path.exists() else []


def check_access(folder: Path) -> None:
    """Raises Failure if the driver refused the counters, which also fails the program."""
    if any("ERR_NVGPUCTRPERM" in line for line in _lines(folder)):
        fix = "run as root, or load the driver with NVreg_RestrictProfilingToAdminUsers=0"
        raise Failure("skipped", f"this user may not read the GPU's counters: {fix}")


def read(folder: Path) -> dict[str, float]:
    """Raises Failure unless the log has every metric."""
    lines = _lines(folder)
    rows = csv.DictReader(line for line in lines if line.startswith('"'))
    try:
        values = {row["Metric Name"]: row["Metric Value"].replace(",", "") for row in rows}
        return {name: float(values[metric]) for name, metric in METRICS.items()}
    except (KeyError, ValueError) as error:
        cause = next((line for line in lines if "ERROR" in line), f"no value of {error}")
        raise Failure("no_kernel_data", f"No kernel data: {cause}") from None
