"""Runs a cell under Nsight Systems, and reduces the SQLite export to kernel times."""

import os
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from cipherbench.errors import CannotMeasure
from cipherbench.measure.profilers import privacy
from cipherbench.measure.protocol import Failure
from cipherbench.records import Kernel

CALLS = 24

_RANGES = """
SELECT stage.start, stage.end, stage.text, stage.globalTid
FROM NVTX_EVENTS AS whole
JOIN NVTX_EVENTS AS stage ON stage.start > whole.start AND stage.start <= whole.end
WHERE whole.text = ? AND stage.end IS NOT NULL
ORDER BY stage.start
"""
# Launches that the host made inside the range. A correlation id is unique only within its process,
# which a global id has above its lowest 24 bits.
_KERNELS = """
SELECT kernel.start, kernel.end, name.value, launch.start, launch.globalTid
FROM NVTX_EVENTS AS whole
JOIN CUPTI_ACTIVITY_KIND_RUNTIME AS launch ON launch.start BETWEEN whole.start AND whole.end
JOIN CUPTI_ACTIVITY_KIND_KERNEL AS kernel USING (correlationId)
JOIN StringIds AS name ON name.id = kernel.shortName
WHERE whole.text = ? AND launch.globalTid >> 24 = kernel.globalPid >> 24
ORDER BY kernel.start
"""
_ALL_KERNELS = """
SELECT kernel.start, kernel.end, name.value, kernel.start, NULL
FROM CUPTI_ACTIVITY_KIND_KERNEL AS kernel
JOIN StringIds AS name ON name.id = kernel.shortName
ORDER BY kernel.start
"""


def find_tool(product: str, command: str) -> str:
    """One of Nsight's programs. Raises CannotMeasure, with the fix."""
    variable = f"CIPHERBENCH_{command.upper()}"
    found = shutil.which(os.environ.get(variable, command))
    if found is None:
        raise CannotMeasure(f"needs {product}: put {command} on PATH, or set {variable} to it")
    return found


def executable() -> str:
    """Raises CannotMeasure, with the fix."""
    return find_tool("Nsight Systems", "nsys")


def prefix(folder: Path, in_image: bool = False, samples_cpu: bool = False) -> list[str]:
    """The start of a command that leaves `trace.nsys-rep` and `trace.sqlite` in the folder."""
    options = ["--trace=cuda,nvtx", f"--sample={'process-tree' if samples_cpu else 'none'}"]
    options += ["--cpuctxsw=none", "--export=sqlite", f"--output={folder / 'trace'}"]
    if in_image:
        return ["nsys", "profile", *options]
    # Its temporary files are named by process ids, which repeat from one process table to the next.
    start = [*privacy.without_variables(), f"TMPDIR={folder}", *privacy.without_other_processes()]
    return [*start, executable(), "profile", *options]


def _narrowest(ranges: list[Any], moments: list[int]) -> dict[int, str]:
    """The narrowest range round each moment that has one."""
    found, begun, waiting = {}, [], ranges[::-1]
    for moment in sorted(moments):
        while waiting and waiting[-1][0] <= moment:
            begun.append(waiting.pop())
        while begun and begun[-1][1] < moment:
            begun.pop()
        if begun:
            found[moment] = begun[-1][2]
    return found


def _stages(ranges: list[Any], launches: list[tuple[int, int]]) -> dict[tuple[int, int], str]:
    """Give each launch, by its moment and thread, the narrowest range of that thread round it.

    A thread that opens no ranges is a worker, whose launches take the ranges of the others.
    """
    own: dict[int, list[Any]] = defaultdict(list)
    moments: dict[int, list[int]] = defaultdict(list)
    for row in ranges:
        own[row[3]].append(row)
    for moment, thread in launches:
        moments[thread].append(moment)
    return {
        (moment, thread): stage
        for thread, its in moments.items()
        for moment, stage in _narrowest(own.get(thread, ranges), its).items()
    }


def _query(export: Path, query: str, *values: str) -> list[Any]:
    try:
        with closing(sqlite3.connect(f"{export.absolute().as_uri()}?mode=ro", uri=True)) as db:
            return db.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise Failure("no_kernel_data", f"No kernel data: {error}") from None


def breakdown(export: Path, range_name: str, calls: int = CALLS) -> list[Kernel]:
    """Time by stage and kernel within one run's own NVTX range. Raises Failure if there is none."""
    return _summed(_query(export, _KERNELS, range_name), _query(export, _RANGES, range_name), calls)


def whole_run(export: Path) -> list[Kernel]:
    """Time by kernel over all of a trace, set-up included. Raises Failure if it has none."""
    return _summed(_query(export, _ALL_KERNELS), [], 1)


def last_launch(export: Path, name: str) -> Kernel:
    """The time of a kernel's last launch in a trace. Raises Failure if there is none."""
    return _summed([row for row in _query(export, _ALL_KERNELS) if row[2] == name][-1:], [], 1)[0]


def _summed(rows: list[Any], ranges: list[Any], calls: int) -> list[Kernel]:
    if not rows:
        raise Failure("no_kernel_data", "No kernel data: the export holds none from this run")
    spans: dict[tuple[str, str], list[int]] = defaultdict(list)
    busy_until, stages = 0, _stages(ranges, [row[3:] for row in rows])
    for start, end, name, launched, thread in rows:
        # A kernel launched early waits for the one before it, whose time that is.
        spans[stages.get((launched, thread)) or "other", name].append(
            max(0, end - max(start, busy_until))
        )
        busy_until = max(busy_until, end)
    return [
        Kernel(stage=stage, name=name, launches=len(ns) / calls, seconds=sum(ns) / calls / 1e9)
        for (stage, name), ns in spans.items()
    ]
