"""What the suite reports of one kernel or workload."""

from typing import Literal, NamedTuple


class CheckResult(NamedTuple):
    subject: str
    status: Literal["ok", "wrong", "failed", "skipped"]
    """`failed` is a crash, a hang or a lack of memory."""
    cases: int
    """How many passed."""
    detail: str = ""
