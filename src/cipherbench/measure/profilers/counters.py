"""Runs a cell under Nsight Compute: for LITE its kernel's counters, and otherwise its traffic."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from cipherbench.measure.profilers import privacy
from cipherbench.measure.profilers.nsight import find_tool
from cipherbench.measure.protocol import Failure
from cipherbench.records import Traffic

METRICS = {
    "sm_percent": "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    "dram_percent": "dram__throughput.avg.pct_of_peak_sustained_elapsed",
    "l1_percent": "l1tex__throughput.avg.pct_of_peak_sustained_elapsed",
    "l1_hit_percent": "l1tex__t_sector_hit_rate.pct",
    "l2_hit_percent": "lts__t_sector_hit_rate.pct",
    "dram_read_bytes": "dram__bytes_read.sum",
    "dram_written_bytes": "dram__bytes_write.sum",
}
TRAFFIC = {
    "dram__bytes_read.sum": ("dram_bytes", 1),
    "dram__bytes_write.sum": ("dram_bytes", 1),
    "lts__t_sectors_srcunit_tex.sum": ("l2_bytes", 32),
}
"""Each metric's field, and the bytes in its unit."""
RANGE = "counted"
BENCHMARK_KERNEL = "benchmark"
_LOG = "counters.csv"


class Selection(NamedTuple):
    """The launches that are counted, as flags, and their metrics."""

    launches: list[str]
    metrics: list[str]


ONE_BENCHMARK = Selection(
    [f"--kernel-name={BENCHMARK_KERNEL}", "--launch-skip=1", "--launch-count=1"],
    list(METRICS.values()),
)
TRAFFIC_IN_RANGE = Selection(
    ["--nvtx", f"--nvtx-include={RANGE}/", "--print-kernel-base=function"], list(TRAFFIC)
)


def executable() -> str:
    """Raises CannotMeasure, with the fix."""
    return find_tool("Nsight Compute", "ncu")


def prefix(folder: Path, counted: Selection, in_image: bool = False) -> list[str]:
    """The start of a command. It leaves the card's clocks alone, and its caches as they fill."""
    options = ["--clock-control=none", "--cache-control=none", "--csv", "--print-units=base"]
    options += [*counted.launches, f"--metrics={','.join(counted.metrics)}"]
    # With a report to write, it prints nothing unless it is asked for a page.
    outputs = [f"--export={folder / 'counters'}", "--page=details", f"--log-file={folder / _LOG}"]
    start = ["ncu"] if in_image else [*privacy.without_variables(), executable()]
    return [*start, *options, *outputs]


def _lines(folder: Path) -> list[str]:
    path = folder / _LOG
    return path.read_text(errors="replace").splitlines() if path.exists() else []


def check_access(folder: Path) -> None:
    """Raises Failure if the driver refused the counters, which also fails the program."""
    if any("ERR_NVGPUCTRPERM" in line for line in _lines(folder)):
        fix = "run as root, or load the driver with NVreg_RestrictProfilingToAdminUsers=0"
        raise Failure("skipped", f"this user may not read the GPU's counters: {fix}")


@contextmanager
def _rows(folder: Path) -> Iterator[Iterator[dict[str, str]]]:
    """What is missing or malformed in them becomes a Failure."""
    lines = _lines(folder)
    try:
        yield csv.DictReader(line for line in lines if line.startswith('"'))
    except (LookupError, ValueError) as error:
        cause = next((line for line in lines if "ERROR" in line), f"no value of {error}")
        raise Failure("no_kernel_data", f"No kernel data: {cause}") from None


def _value(row: dict[str, str]) -> float:
    return float(row["Metric Value"].replace(",", ""))


def read(folder: Path) -> dict[str, float]:
    """Raises Failure unless the log has every metric."""
    with _rows(folder) as rows:
        found = {row["Metric Name"]: row for row in rows}
        return {name: _value(found[metric]) for name, metric in METRICS.items()}


def read_traffic(folder: Path, calls: int) -> list[Traffic]:
    """By innermost range and kernel. Raises Failure unless the log has every metric."""
    found: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with _rows(folder) as rows:
        missing = set(TRAFFIC)
        for row in rows:
            ranges = "".join(text for heading, text in row.items() if "Push/Pop" in heading)
            stage = re.findall(r'"[^":]*:([^":]*):', ranges)[-1]
            field, unit = TRAFFIC[row["Metric Name"]]
            kernel = "other" if stage == RANGE else stage, row["Kernel Name"]
            found[kernel][field] += round(_value(row) * unit / calls)
            missing.discard(row["Metric Name"])
        if missing:
            raise KeyError(min(missing))
    return [Traffic(stage=stage, name=name, **moved) for (stage, name), moved in found.items()]
