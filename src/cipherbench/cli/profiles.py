"""What `--profile` adds to `run` and `compare`."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from cipherbench.errors import BadInput
from cipherbench.files import printable
from cipherbench.measure.job import Job
from cipherbench.measure.profilers import nsight, traces
from cipherbench.measure.protocol import Failure
from cipherbench.records import Kernel, Record
from cipherbench.store import Store
from cipherbench.tables import Table, microseconds
from cipherbench.workflow import outcomes


def job_to_trace(job: Job) -> Job:
    """Make the job that runs the same cell under Nsight Systems. Raises BadInput."""
    if job.cell.kind != "timing":
        raise BadInput(f"--profile: {job.variant.name} is a model, which runs no kernel")
    return replace(job, cell=job.cell.model_copy(update={"kind": "profile"}))


def _table(kernels: list[Kernel]) -> str:
    table = Table(["Kernel", "Stage", "Launches", "Time (us)", "Share (%)"])
    total_s = sum(kernel.seconds for kernel in kernels) or 1
    for k in sorted(kernels, key=lambda kernel: -kernel.seconds):
        share = f"{100 * k.seconds / total_s:.1f}"
        table.add(k.name, k.stage, f"{k.launches:g}", microseconds(k.seconds), share)
    return table.text().rstrip()


def _kernels(record: Record, export: Path) -> str:
    if record.kernels:
        return f"its kernels in one call\n{_table(record.kernels)}"
    try:
        table = _table(nsight.whole_run(export))
    except Failure:
        return "traced, with no GPU kernel to list"
    return f"its program opened no NVTX range, so these are all of its kernels, set-up too\n{table}"


def as_json(store: Store, record: Record) -> dict[str, Any]:
    files = [printable(path) for path in traces.of_record(store.profiles_folder, record)]
    return record.model_dump(mode="json", include={"status", "reason", "kernels"}) | {
        "files": files
    }


def show(store: Store, record: Record, output: TextIO) -> int:
    """Print a profile's kernels by time and the file to open, and return an exit code."""
    files = traces.of_record(store.profiles_folder, record)
    if not files:
        print(f"cipherbench: {record.cell}: {outcomes.summary(record)}", file=sys.stderr)
        return outcomes.exit_code([record.status], may_skip=False)
    print(f"\n{record.cell}: {_kernels(record, files[-1])}", file=output)
    if record.trace_is_private:
        print("Do not share it: it may hold other processes' environment variables.", file=output)
    print(f"Open it in Nsight Systems: nsys-ui {shlex.quote(printable(files[0]))}", file=output)
    return 0
