"""Notices when other work has disturbed a time, and waits for that work to end."""

import os
import time

from cipherbench.host import machine
from cipherbench.records import Record
from cipherbench_kit import HostLoad, median_interval

IGNORE = "CIPHERBENCH_IGNORE_DISTURBANCE"
"""Set to 1 by test suites, which run cells side by side and keep none of their times."""
WIDEST_INTERVAL = 0.2
"""Half of an interval's width, as a share of the median, past which it has not converged."""
_LEAST_CORES, _SHARE_OF_ALL, _SHARE_OF_SPARE = 0.3, 0.1, 0.5
_PROBE_S = 0.15
_BUSY_CARD_PERCENT, _CARD_SETTLES_S = 10, 1.5


def is_ignored() -> bool:
    return os.environ.get(IGNORE) == "1"


def allowed_cores(threads: int) -> float:
    """How many cores other work may keep busy beside a cell with so many threads."""
    cpus = len(machine.CPUS)
    return max(_LEAST_CORES, _SHARE_OF_ALL * cpus, _SHARE_OF_SPARE * (cpus - threads))


def other_cores_now() -> float:
    """Watch the host for a moment, while none of our programs runs."""
    load = HostLoad(None, machine.CPUS)
    time.sleep(_PROBE_S)
    return load.other_cores()


def is_quiet() -> bool:
    """Whether a cell that starts now has every core to itself."""
    return not is_ignored() and other_cores_now() <= allowed_cores(len(machine.CPUS))


def _card_is_busy(cards: set[int]) -> bool:
    """Our own program has just ended, and a card's reading takes up to a second to forget it."""
    deadline = time.monotonic() + _CARD_SETTLES_S
    while machine.gpu_load_percent(cards) > _BUSY_CARD_PERCENT:
        if time.monotonic() > deadline:
            return True
        time.sleep(0.05)
    return False


def host_threads(record: Record) -> int:
    """A GPU cell drives its card from one thread, unless the host does part of the arithmetic."""
    return record.effective.threads if record.effective and record.computes_on_host else 1


def find(record: Record, other_cores: float, cards: set[int]) -> str:
    """Say what disturbed a record that has just been measured. The text is empty if nothing did."""
    if is_ignored():
        return ""
    if other_cores > allowed_cores(host_threads(record)):
        return f"other work kept {other_cores:.1f} of {len(machine.CPUS)} cores busy"
    if record.device == "gpu" and _card_is_busy(cards):
        return "another process was using the GPU"
    if record.interval_s and record.median_s:
        first, *rest = record.samples_s
        # The first may pay once for fresh pages. That moves no median, and would only recur.
        low, high = (
            median_interval(rest) if len(rest) > 1 and first > max(rest) else record.interval_s
        )
        if (half_width := (high - low) / 2 / record.median_s) > WIDEST_INTERVAL:
            return f"the interval did not converge, and spans ±{half_width:.0%}"
    return ""


def await_quiet(threads: int, longest_s: float) -> bool:
    """Wait until the host has room for so many threads. Return whether it has."""
    deadline = time.monotonic() + longest_s
    while other_cores_now() > allowed_cores(threads):
        if time.monotonic() > deadline:
            return False
    return True
