"""The files through which a run's plan reaches its jobs.

A cell is due because of what its record holds, so the workflow plans once, and a cluster's node
never plans from its own hardware. Each job has one order as an input. An order is newer than the
job's outputs exactly when the job has work, so Snakemake's own comparison of times decides what
runs. Cells are batched because each job costs a start of Python. A figure or trace may not come to
exist, so each has its own rule.
"""

import json
import os
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from cipherbench.files import write_atomically
from cipherbench.records import Cell
from cipherbench.store import Store
from cipherbench.workflow.batches import Group
from cipherbench.workflow.planning import Policy
from cipherbench.workflow.settings import Configuration

SCRATCH = Path(".snakemake/cipherbench")
"""Under the folder of results. It may be deleted between runs."""
_LONG_AGO = 1


class Run(BaseModel):
    """What all jobs of one run share."""

    began: datetime
    settings: Configuration
    """Its paths are absolute, and it names the platform that measures."""
    refresh_before: datetime | None = None
    """When its refresh began, which may have been in an earlier run."""
    cells: int = 0
    """How many are due in all batches."""
    expected_s: float = 0

    @property
    def policy(self) -> Policy:
        settings = self.settings
        return Policy(settings.scale, settings.containers, self.refresh_before, settings.data)

    @property
    def store(self) -> Store:
        return Store(self.settings.out, self.settings.platform or "")

    @property
    def notes(self) -> Path:
        """The folder in which its jobs leave word for each other. Each run starts it empty."""
        return self.settings.out / SCRATCH / "notes"


class JobOrder(BaseModel):
    run: Run
    step: str
    platform: str
    subject: str
    """The batch, image, system or exhibit that the job is for."""
    cells: list[Cell] = []
    """Those to measure, in order."""
    groups: list[Group] = []
    """On a cluster, the same cells by the ratios that link them."""

    @property
    def store(self) -> Store:
        return Store(self.run.settings.out, self.platform)

    @property
    def name(self) -> str:
        return f"{self.step}-{self.subject}"

    def write(self, path: Path, is_due: bool) -> None:
        # Pydantic's own JSON would refuse a folder whose name is not UTF-8.
        write_atomically(path, json.dumps(self.model_dump(), default=str))
        os.utime(path, None if is_due else (_LONG_AGO, _LONG_AGO))
