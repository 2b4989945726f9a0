"""Puts the variants that have run a task in order, as far as they may be compared."""

from dataclasses import dataclass, replace

from cipherbench.exhibits.base import Results, measured
from cipherbench.exhibits.overview.leaderboard.tasks import Task
from cipherbench.parameters import load_parameters
from cipherbench.parameters.security import SECURE_BITS
from cipherbench.records import EXPOSED, Effective, Record
from cipherbench.records.ratios import speedup, unequal_security


@dataclass(frozen=True)
class Entry:
    record: Record
    seconds: float
    """For one of what the task times."""
    obstacle: str = ""
    """Why it has no rank."""


def _distance_from_set(record: Record) -> tuple[bool, float]:
    """Tell how far a variant's own ring and modulus are from those that it was asked for."""
    used, asked = record.effective, load_parameters(record.cell.params)
    assert isinstance(used, Effective)
    return used.n != asked.degree, abs(used.log_q - asked.log_q)


def _yardstick(records: list[Record]) -> Record:
    """Choose the one that the others must pair with, among those nearest to their set.

    A GPU's record pairs with another GPU's from any host, so one from a CPU comes last.
    """
    return min(records, key=lambda record: (*_distance_from_set(record), record.device == "cpu"))


def _obstacle(task: Task, record: Record, records: list[Record]) -> str:
    if record.debug:
        return "a debug build"
    if record.exposes_sparse_secret:
        return EXPOSED
    is_ckks = isinstance(record.effective, Effective) and record.effective.scheme == "ckks"
    if is_ckks and record.check and not record.check.worst_error:
        return "its CKKS answer has no noise, so it was not encrypted"
    if task.pairs_on_each_set:
        on_its_set = [other for other in records if other.cell.params == record.cell.params]
        if not (ratio := speedup(_yardstick(on_its_set), record)).value:
            return ratio.note.removeprefix("no speedup: ")
    if task.is_one_set:
        return ""
    if (left := record.counters.get("levels_left", task.levels_left)) < task.levels_left:
        return f"it leaves {left:g} levels, and the task asks for {task.levels_left}"
    return f"under {SECURE_BITS} bits" if (record.security_bits or 0) < SECURE_BITS else ""


def _in_order(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda e: (bool(e.obstacle), e.seconds, str(e.record.cell)))


def _at_equal_security(entries: list[Entry]) -> list[Entry]:
    """No variant ranks above one whose security it has given up. The slowest is settled first."""
    settled: list[Entry] = []
    for entry in reversed(entries):
        slower = (other.record for other in settled if not other.obstacle)
        safer = next((other for other in slower if unequal_security(entry.record, other)), None)
        if safer and not entry.obstacle:
            entry = replace(entry, obstacle=f"less secure than {safer.cell.variant}")
        settled.append(entry)
    return settled


def ranking(results: Results, task: Task) -> list[Entry]:
    """List each variant's best entry: the fastest first, and those without a rank last."""
    records, best = measured(results, task.cells), dict[str, Entry]()
    entries = [
        Entry(r, r.median_s / task.items(r), _obstacle(task, r, records))
        for r in records
        if r.median_s
    ]
    for entry in _in_order(entries):
        best.setdefault(entry.record.cell.variant, entry)
    return _in_order(_at_equal_security(list(best.values())))
