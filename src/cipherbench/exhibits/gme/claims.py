"""Findings from the simulator's records."""

import statistics
from collections.abc import Callable, Iterable

from cipherbench.verdicts import Finding


def finding(
    values: Iterable[float | None],
    explanation: str,
    join: Callable[[list[float]], float] = statistics.mean,
    comparable: bool = True,
) -> Finding | str:
    """It needs every value."""
    listed = list(values)
    if len(known := [value for value in listed if value is not None]) < len(listed):
        return "it needs more cells of the simulator"
    return Finding(join(known), "modelled", explanation=explanation, comparable=comparable)


def numbered(findings: dict[int, Finding | str]) -> dict[str, Finding | str]:
    return {f"gme-claim-{number:02}": found for number, found in findings.items()}
