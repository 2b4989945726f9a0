"""Puts the variants that have run a task in order, as far as they may be compared."""

from dataclasses import dataclass, replace

from cipherbench.exhibits.base import Results, measured
from cipherbench.exhibits.overview.leaderboard.tasks import Task
from cipherbench.parameters import load_parameters
from cipherbench.parameters.security import SECURE_BITS
from cipherbench.records import EXPOSED, Effective, Record
from cipherbench.records.ratios import (
    are_close_moduli,
    is_at_other_level,
    is_refreshing,
    other_processor,
    speedup,
    unequal_security,
)


@dataclass(frozen=True)
class Entry:
    record: Record
    seconds: float
    """For one of what the task times."""
    obstacle: str = ""
    """Why it has no rank."""


def _departure_from_set(record: Record) -> str:
    """Say how a variant's own ring or modulus differs from those that it was asked for."""
    used, asked = record.effective, load_parameters(record.cell.params)
    assert isinstance(used, Effective)
    if used.n != asked.degree:
        return f"n is {used.n} against {asked.degree}"
    if not are_close_moduli(used.log_q, asked.log_q):
        return f"log Q is {used.log_q:.0f} against {asked.log_q:.0f}"
    limbs = len(asked.bases[-1])
    if is_at_other_level(used, asked.log_q, limbs, is_top=True) and not is_refreshing(record):
        return f"the number of limbs is {used.limbs} against {limbs}"
    return ""


def _yardstick(records: list[Record]) -> Record:
    """Choose the one that the others must pair with.

    A GPU's record pairs with another GPU's from any host, so one from a CPU comes last.
    """
    return min(records, key=lambda record: record.computes_on_host)


def _why_unpaired(task: Task, record: Record, records: list[Record]) -> str:
    if not task.pairs_on_each_set:
        return other_processor(record, _yardstick(records))
    if departure := _departure_from_set(record):
        return departure
    on_its_set = (other for other in records if other.cell.params == record.cell.params)
    faithful = [other for other in on_its_set if not _departure_from_set(other)]
    yardstick = _yardstick(sorted(faithful, key=_log_q_gap))
    ratio = speedup(yardstick, record)
    return "" if ratio.value else ratio.note.removeprefix("no speedup: ")


def _log_q_gap(record: Record) -> float:
    assert isinstance(record.effective, Effective)
    return abs(record.effective.log_q - load_parameters(record.cell.params).log_q)


def _obstacle(task: Task, record: Record, records: list[Record]) -> str:
    if record.debug:
        return "a debug build"
    if record.exposes_sparse_secret:
        return EXPOSED
    is_ckks = isinstance(record.effective, Effective) and record.effective.scheme == "ckks"
    if is_ckks and record.check and not record.check.worst_error:
        return "its CKKS answer has no noise, so it was not encrypted"
    if unpaired := _why_unpaired(task, record, records):
        return unpaired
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
    every = (results.records[cell] for cell in task.cells if cell in results.records)
    wrong = {
        r.cell.variant: f"it gave a wrong result on {r.cell.params}"
        for r in every
        if r.status == "wrong_result"
    }
    entries = [
        Entry(
            r, r.median_s / task.items(r), wrong.get(r.cell.variant) or _obstacle(task, r, records)
        )
        for r in records
        if r.median_s
    ]
    for entry in _in_order(entries):
        best.setdefault(entry.record.cell.variant, entry)
    return _in_order(_at_equal_security(list(best.values())))
