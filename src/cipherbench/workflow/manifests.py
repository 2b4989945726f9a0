"""What a batch's job leaves: the records that it stored, and the cells that it did not reach."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from cipherbench.measure.profilers import traces
from cipherbench.records import Record, Status
from cipherbench.store import Store, record_name
from cipherbench.workflow import outcomes
from cipherbench.workflow.orders import Run


class MeasuredCell(BaseModel):
    cell: str
    status: Status
    summary: str
    is_disturbed: bool
    record: str | None
    """The name of its file, unless it is a failure that only repeats a stored one."""
    profiles: list[str]
    expected_s: float

    @classmethod
    def of(cls, store: Store, record: Record, expected_s: float) -> "MeasuredCell":
        name = record_name(record)
        return cls(
            cell=str(record.cell),
            status=record.status,
            summary=outcomes.summary(record),
            is_disturbed=bool(record.disturbance),
            record=name if (store.records_folder / name).exists() else None,
            profiles=[path.name for path in traces.of_record(store.profiles_folder, record)],
            expected_s=expected_s,
        )


class BatchManifest(BaseModel):
    run: datetime
    """When the run that wrote it began."""
    measured: list[MeasuredCell] = []
    unfinished: list[str] = []
    """The cells that the budget has left for the next run."""
    spent_s: float = 0


def folder(store: Store) -> Path:
    return store.folder("results") / "manifests"


def of_run(run: Run) -> Iterator[BatchManifest]:
    """Read the manifests that this run's jobs have written so far."""
    for path in sorted(folder(run.store).glob("*/[!.]*.json")):
        with suppress(FileNotFoundError, ValueError):  # Snakemake removes one before its job runs.
            if (found := BatchManifest.model_validate_json(path.read_bytes())).run == run.began:
                yield found
