"""Tells whether anything that a record's cell ran has changed since."""

import os
from collections.abc import Iterable
from pathlib import Path

from cipherbench import home
from cipherbench.errors import BadInput
from cipherbench.host import plugins
from cipherbench.measure.job import Job, job_for
from cipherbench.records import STAND_IN, WRONG, Cell, Record
from cipherbench.store import this_platform

OTHER_DEFAULTS = "an option that it took by default has another default now"
"""Its cell then stands for another experiment, under whose name its time must not be shown."""
_NO_DATA = Path(os.devnull)
_ANY_SIZES = "lite-toy"
"""For a cell whose file took the place of a set."""
_DEVICES = ("cpu", "gpu")


def _of_sources(job: Job, record: Record) -> str:
    if any(job.options.get(key, had) != had for key, had in record.provenance.options.items()):
        return OTHER_DEFAULTS
    then, now = record.provenance.sources.partition("+"), job.sources().partition("+")
    if then[0] != now[0]:
        return "its variant's sources have changed"
    return "its workload has changed" if then[2] != now[2] else ""


def _of_set(job: Job, record: Record) -> str:
    is_same = record.set_digest in ("", job.digest.partition("+")[0])
    return "" if is_same else "its parameters have changed"


def _of_parameters(job: Job, record: Record, is_local: bool) -> str:
    if reason := _of_set(job, record):
        return reason
    if record.provenance.data == job.data:
        is_same = record.provenance.parameters == job.digest
        return "" if is_same else "its parameters or inputs have changed"
    if record.provenance.set_entry not in ("", job.set_entry):
        return "its parameters have changed"
    # A record of real inputs stays current where they are absent: a stand-in would be no better.
    has_arrived = is_local and job.data not in ("", STAND_IN)
    return f"its inputs are now {job.data}" if has_arrived else ""


def _of_flags(job: Job, record: Record) -> str:
    """An image and a program have builds of their own, and an oracle has none."""
    origin, build = record.provenance, home.build()
    if origin.image or job.variant.program or not origin.build_type:
        return ""
    if origin.build_type != build.type or origin.flags not in map(build.flags_for, _DEVICES):
        return "the compiler's flags have changed"
    used = 1 if record.device == "cpu" else None  # A build names g++ first, and then nvcc.
    is_same = origin.compiler.split(", ")[:used] == build.compiler.split(", ")[:used]
    return "" if is_same else "the compiler has changed"


def why_stale(job: Job, record: Record, is_local: bool = True) -> str:
    """Say what differs between a record and its cell's job. The text is empty if nothing does.

    This build's flags and this folder of data count only if the record `is_local`, which means
    that they would be used to measure it again.
    """
    of_flags = _of_flags(job, record) if is_local else ""
    return _of_sources(job, record) or _of_parameters(job, record, is_local) or of_flags


def _judge(record: Record, is_local: bool, data: Path | None) -> str:
    cell, given = record.cell, record.cell.options.get("input")
    if given:  # A record has only the name of a user's file, so its contents cannot be compared.
        options = {k: v for k, v in cell.options.items() if k not in ("input", "source")}
        params = _ANY_SIZES if cell.params == "input" else cell.params
        cell = cell.model_copy(update={"options": options, "params": params})
    try:
        job = job_for(cell, data if is_local else _NO_DATA)
    except BadInput:
        if cell.workload.endswith(".py") and not Path(cell.workload).is_file():
            return "its workload's file is not in the current folder, and so cannot be compared"
        return "its variant, workload or set is not here, or no longer allows it"
    if given:
        return _of_sources(job, record) or _of_set(job, record)
    return why_stale(job, record, is_local)


@plugins.snapshot()
def stale_cells(records: Iterable[Record], data: Path | None = None) -> dict[Cell, str]:
    """Find the stale ones among current records, and say why each is.

    Another host's records are judged on what every installation of these sources has, so they
    are drawn the same everywhere.
    """
    here = this_platform().name
    ran = (record for record in records if record.ok or record.status in WRONG)
    judged = ((r.cell, _judge(r, r.platform.name == here, data)) for r in ran)
    return {cell: reason for cell, reason in judged if reason}
