"""Says how far a run has come, across all of its jobs, and how much of its budget is left."""

import time

from cipherbench.files import write_atomically
from cipherbench.records import Record
from cipherbench.workflow import manifests
from cipherbench.workflow.manifests import BatchManifest, MeasuredCell
from cipherbench.workflow.orders import Run
from cipherbench.workflow.planning import UNKNOWN_CELL_S
from cipherbench.workflow.settings import duration


class Progress:
    """One job's part in a run. It fills that job's `manifest`."""

    def __init__(self, run: Run) -> None:
        self._run, self._store, self._start = run, run.store, time.monotonic()
        earlier = list(manifests.of_run(run))
        self._before = [cell for manifest in earlier for cell in manifest.measured]
        self._spent_before_s = sum(manifest.spent_s for manifest in earlier)
        self.manifest = BatchManifest(run=run.began)
        # The budget starts with the first cell, so that building images takes none of it.
        first = run.notes / "first-cell"
        write_atomically(first, repr(time.time()), replace=False)
        self._deadline = float(first.read_text()) + run.settings.budget_s

    @property
    def left_s(self) -> float:
        return self._deadline - time.time()

    def note(self, record: Record, expected_s: float) -> None:
        """Add a cell to the manifest, and print it with an estimate of the time left."""
        cell = MeasuredCell.of(self._store, record, expected_s)
        so_far = [*self._before, *self.manifest.measured]
        is_repeat = not record.ok and any(other.summary == cell.summary for other in so_far)
        self.manifest.measured.append(cell)
        self.manifest.spent_s = time.monotonic() - self._start
        covered_s = expected_s + sum(other.expected_s for other in so_far)
        spent_s = self._spent_before_s + self.manifest.spent_s
        pace = (spent_s + UNKNOWN_CELL_S) / (covered_s + UNKNOWN_CELL_S)
        left = duration(min(pace * (self._run.expected_s - covered_s), self.left_s))
        text = f"{record.status}, as above" if is_repeat else cell.summary
        print(f"[{len(so_far) + 1}/{self._run.cells}, {left} left] {cell.cell}: {text}", flush=True)
