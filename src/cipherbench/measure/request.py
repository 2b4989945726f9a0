"""Builds the request of the process protocol, for every command that runs a cell."""

import uuid
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from cipherbench.host import machine
from cipherbench.measure.job import Job
from cipherbench.measure.profilers import counters
from cipherbench_kit import Json

TIMING: dict[str, Json] = {
    "quick": {
        "warm_up_s": 0.1,
        "min_samples": 10,
        "max_samples": 100,
        "max_s": 1,
        "half_width": 0.02,
    },
    "paper": {
        "warm_up_s": 0.2,
        "min_samples": 30,
        "max_samples": 200,
        "max_s": 3,
        "half_width": 0.01,
    },
}


class RevisionProgram(NamedTuple):
    """A variant's program in some revision, which the gate runs in place of the installed one."""

    command: Callable[[Path], list[str]]
    """It is given the cell's folder."""
    fields: Json
    """Those of the request that this revision has in a form of its own."""
    commit: str
    sources: str


def build_request(job: Job, timing: Json, library: str | None) -> Json:
    marked = counters.RANGE if job.cell.kind == "counters" else f"timed {uuid.uuid4()}"
    return {
        "kind": "timing" if job.cell.kind == "power" else job.cell.kind,
        **job.request(),
        "options": job.options,
        "library": library,
        "threads": job.threads,
        "copies": job.copies,
        "timing": timing | {"cpus": sorted(machine.CPUS)},
        "profile": {"range": marked, **job.profile},
    }
