"""Runs a cell under Nsight Compute: for LITE its kernel's counters, and otherwise its traffic."""

import csv
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cipherbench.errors import CannotMeasure
from cipherbench.measure.profilers import privacy
from cipherbench.measure.profilers.nsight import find_tool
from cipherbench.measure.protocol import Failure
from cipherbench.records import Traffic

_OF_PEAK = "__throughput.avg.pct_of_peak_sustained_elapsed"
_THROUGHPUTS = {"sm_percent": f"sm{_OF_PEAK}", "l1_percent": f"l1tex{_OF_PEAK}"}
# Nsight's own hit rates divide counts from different passes over a kernel, and can exceed 100%.
_LOOKUPS = {
    "l1_hit_percent": ("l1tex__t_sectors_lookup_hit.sum", "l1tex__t_sectors_lookup_miss.sum"),
    "l2_hit_percent": ("lts__t_sectors_lookup_hit.sum", "lts__t_sectors_lookup_miss.sum"),
}
_DRAM_BYTES = {
    "dram__bytes_read.sum": "dram_read_bytes",
    "dram__bytes_write.sum": "dram_written_bytes",
    "dram__bytes_op_read.sum": "dram_read_bytes",
    "dram__bytes_op_write.sum": "dram_written_bytes",
}
"""A card offers one of these two pairs, or neither if it shares the host's memory."""
_DRAM = _DRAM_BYTES | {f"dram{_OF_PEAK}": "dram_percent"}
_L2_SECTORS, _SECTOR_BYTES = "lts__t_sectors_srcunit_tex.sum", 32
_NANOSECONDS = "gpu__time_duration.sum"
RANGE = "counted"
BENCHMARK_KERNEL = "benchmark"
QUERY = ["--query-metrics", "--devices=0"]
_FORBIDDEN = "ERR_NVGPUCTRPERM"
_NOT_PERMITTED = (
    "may not read the GPU's counters: load the driver with NVreg_RestrictProfilingToAdminUsers=0,"
    " or run as root, and then not in a rootless container"
)
_IN_IMAGE = ["env", "LC_ALL=C", "ncu"]
_LOG = "counters.csv"
_QUERY_S = 120


class Selection(NamedTuple):
    """The launches that are counted, as flags, and their metrics."""

    launches: list[str]
    needed: list[str]
    if_offered: list[str]


ONE_BENCHMARK = Selection(
    [f"--kernel-name={BENCHMARK_KERNEL}", "--launch-skip=1", "--launch-count=1"],
    [*_THROUGHPUTS.values(), *(metric for pair in _LOOKUPS.values() for metric in pair)],
    list(_DRAM),
)
_IN_RANGE = ["--nvtx", f"--nvtx-include={RANGE}/"]
MANY_LAUNCHES = Selection(
    [*_IN_RANGE, "--replay-mode=range"], ONE_BENCHMARK.needed, [*_DRAM, _NANOSECONDS]
)
"""The same metrics of a whole run. Its replay also idles, so the shares of peak are of `counted_s`,
which is longer than the run's own time."""
TRAFFIC_IN_RANGE = Selection(
    [*_IN_RANGE, "--print-kernel-base=function"],
    [_L2_SECTORS],
    list(_DRAM_BYTES),
)


def executable() -> str:
    """Raises CannotMeasure, with the fix."""
    return find_tool("Nsight Compute", "ncu")


def offered_in(answer: str) -> frozenset[str]:
    """Read the card's metrics from Nsight Compute's answer to QUERY. Raises CannotMeasure."""
    if _FORBIDDEN in answer:
        raise CannotMeasure(_NOT_PERMITTED)
    if not (names := frozenset(re.findall(r"(?m)^[a-z0-9]+__\w+", answer))):
        errors = re.findall(r"==ERROR== (.*)", answer)
        said = errors[0] if errors else " ".join(answer.split())[-200:] or "nothing"
        raise CannotMeasure(f"gets no metrics of this card from Nsight Compute, which says: {said}")
    return names


@cache
def _answer(ncu: str) -> str:
    command = [*privacy.without_variables(), ncu, *QUERY]
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=_QUERY_S)
    except subprocess.TimeoutExpired:
        return f"nothing in {_QUERY_S} s"
    return done.stdout + done.stderr


def prefix(folder: Path, counted: Selection, in_image: str | None = None) -> list[str]:
    """Give the start of a command. It leaves the card's clocks alone, and its caches as they fill.

    `in_image` is the answer to QUERY of the image that will run it. Raises CannotMeasure.
    """
    start = [*privacy.without_variables(), executable()] if in_image is None else _IN_IMAGE
    offered = offered_in(_answer(start[-1]) if in_image is None else in_image)
    metrics = [m for m in (*counted.needed, *counted.if_offered) if m.partition(".")[0] in offered]
    if lacking := [metric for metric in counted.needed if metric not in metrics]:
        raise CannotMeasure(f"needs the metric {lacking[0]}, which this card does not offer")
    options = ["--clock-control=none", "--cache-control=none", "--csv", "--print-units=base"]
    options += [*counted.launches, f"--metrics={','.join(metrics)}"]
    # With a report to write, it prints nothing unless it is asked for a page.
    outputs = [f"--export={folder / 'counters'}", "--page=details", f"--log-file={folder / _LOG}"]
    return [*start, *options, *outputs]


def _lines(folder: Path) -> list[str]:
    path = folder / _LOG
    return path.read_text(errors="replace").splitlines() if path.exists() else []


def check_access(folder: Path) -> None:
    """Raises CannotMeasure if the driver refused the counters, which also fails the program."""
    if any(_FORBIDDEN in line for line in _lines(folder)):
        raise CannotMeasure(_NOT_PERMITTED)


@contextmanager
def _rows(folder: Path) -> Iterator[Iterator[dict[str, str]]]:
    """What is missing or malformed in them becomes a Failure."""
    lines = _lines(folder)
    try:
        yield csv.DictReader(line for line in lines if line.startswith('"'))
    except (LookupError, ValueError) as error:
        own = f"no value of {error}" if isinstance(error, LookupError) else error
        cause = next((line for line in lines if "ERROR" in line), own)
        raise Failure("no_kernel_data", f"No kernel data: {cause}") from None


def _value(row: dict[str, str]) -> float:
    """Nsight runs in the C locale, so a comma or a second dot would mean a wrong reading."""
    if not re.fullmatch(r"\d+(\.\d+)?", text := row["Metric Value"]):
        raise ValueError(f"{row['Metric Name']} = {text}: is not a number")
    return float(text)


def read(folder: Path) -> dict[str, float]:
    """Raises Failure unless the log has every needed metric, and no rate over 100%."""
    with _rows(folder) as rows:
        found = {row["Metric Name"]: _value(row) for row in rows}
        values = {name: found[metric] for name, metric in _THROUGHPUTS.items()}
        values |= {name: found[metric] for metric, name in _DRAM.items() if metric in found}
        if _NANOSECONDS in found:
            values["counted_s"] = found[_NANOSECONDS] / 1e9
        for name, (hits, misses) in _LOOKUPS.items():
            if lookups := found[hits] + found[misses]:
                values[name] = round(100 * found[hits] / lookups, 2)
        for name in (name for name in values if name.endswith("_percent") and values[name] > 100):
            raise ValueError(f"{name} = {values[name]}: is over 100")
        return values


def read_traffic(folder: Path, calls: int) -> list[Traffic]:
    """By innermost range and kernel. Raises Failure unless the log has every needed metric."""
    found: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with _rows(folder) as rows:
        for row in rows:
            ranges = "".join(text for heading, text in row.items() if "Push/Pop" in heading)
            stage = re.findall(r'"[^":]*:([^":]*):', ranges)[-1]
            is_l2 = row["Metric Name"] == _L2_SECTORS
            field, unit = ("l2_bytes", _SECTOR_BYTES) if is_l2 else ("dram_bytes", 1)
            kernel = "other" if stage == RANGE else stage, row["Kernel Name"]
            found[kernel][field] += round(_value(row) * unit / calls)
        if not found or any("l2_bytes" not in moved for moved in found.values()):
            raise KeyError(_L2_SECTORS)
    return [Traffic(stage=stage, name=name, **moved) for (stage, name), moved in found.items()]
