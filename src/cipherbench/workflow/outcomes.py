"""How a measured cell is reported, and the exit code that it gives."""

from collections.abc import Iterable

from cipherbench.records import WRONG, Record, Status
from cipherbench.tables import microseconds

EXCUSED: set[Status] = {"skipped", "unsupported", "out_of_memory", "no_kernel_data"}
"""These say what a machine lacks, and do not make a sweep fail."""


def summary(record: Record) -> str:
    if not record.ok:
        return f"{record.status}: {record.reason}"
    time_taken = f"{microseconds(record.median_s)} us" if record.median_s else "ok"
    if modelled := record.counters.get("modelled_s"):
        time_taken = f"{microseconds(modelled)} us, modelled"
    return ", ".join([time_taken, *record.cautions])


def exit_code(statuses: Iterable[Status], may_skip: bool) -> int:
    """Give 3 for any wrong answer, else 4 for a lost cell. `may_skip` excuses what a host lacks."""
    failed = set(statuses) - {"ok"}
    if failed & WRONG:
        return 3
    return 4 if failed - (EXCUSED if may_skip else set()) else 0
