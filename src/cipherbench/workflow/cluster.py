"""Measures the sides of a ratio together, on one node of many."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from cipherbench.records import Cell, Record
from cipherbench.store import Store
from cipherbench.workflow.batches import Group
from cipherbench.workflow.planning import Plan, Policy, make_plan


def ask_for_whole_nodes(gpu: bool) -> dict[str, int | str]:
    """The resources of a measuring job, for Snakemake's Slurm plugin."""
    # --exclusive brings every core but not the memory, and the plugin cannot spell --mem=0.
    os.environ.setdefault("SBATCH_MEM_PER_NODE", "0")
    # With a count of CPUs, srun would confine the job to that many; -1 leaves it out.
    return {"slurm_extra": "--exclusive", "gpu": int(gpu), "cpus_per_task": -1, "mem_mb": 0}


def _notes_folder(store: Store) -> Path:
    return store.folder("results") / ".unsettled"


def _note(cell: Cell) -> str:
    """The name of a file that is there from before a job touches a group until it has finished.

    Each cell has its own, since an edit to a plug-in may regroup them between two runs.
    """
    return hashlib.sha256(str(cell).encode()).hexdigest()[:20]


def unsettled(store: Store, groups: Iterable[Group]) -> list[Group]:
    """Those that a job left half done, so that their sides may be from different jobs."""
    notes = {path.name for path in _notes_folder(store).glob("*")}
    return [g for g in groups if notes and not notes.isdisjoint(map(_note, g.cells))]


def measure_sides(
    store: Store, group: Group, policy: Policy, measure: Callable[[Plan], Iterable[Record]]
) -> Iterator[Record]:
    """Measure what a group lacks, and then again each of its cells that another job measured.

    Those stay as they are if nothing new succeeded, so that a cell which always fails costs only
    itself. The records of what the group lacked are yielded.
    """
    lacking = make_plan(store, group.wanted, policy)
    interrupted, folder = bool(unsettled(store, [group])), _notes_folder(store)
    if not (lacking.due or interrupted):
        return
    folder.mkdir(parents=True, exist_ok=True)
    notes = [folder / _note(cell) for cell in group.cells]
    for note in notes:
        note.touch()

    before = [record for record in store.latest(group.cells).values() if record.ok]

    def from_other_jobs() -> list[Record]:
        now = store.latest(group.cells)
        return [record for record in before if now[record.cell] == record]

    renewed = False
    for record in measure(lacking):
        renewed |= record.ok
        yield record
    if (renewed or interrupted) and (others := from_other_jobs()):
        print(f"Measuring {len(others)} cells again, so that each ratio is from one job.")
        again = replace(policy, refresh_before=datetime.now(UTC))
        list(measure(make_plan(store, [record.cell for record in others], again)))
        if from_other_jobs():  # A failed attempt does not hide the earlier time.
            return
    for note in notes:
        note.unlink(missing_ok=True)
