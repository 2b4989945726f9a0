"""Turns readings into the findings of LITE's claims, each with a reason that states its numbers."""

from collections.abc import Iterable
from typing import NamedTuple

from cipherbench.claims.catalogue import claim
from cipherbench.claims.verdicts import AgainstBest, Finding, Origin
from cipherbench.exhibits.base import Results, against_best, measured
from cipherbench.exhibits.lite.cells import Reading, on_tuned, ordinary
from cipherbench.records import Cell
from cipherbench.tables import quantity


class Remark(NamedTuple):
    """A sentence that explains a finding, and the cells whose records it quotes."""

    text: str
    cells: tuple[Cell, ...] = ()


def remark(sentence: str, *readings: Reading) -> Remark | None:
    """Fill each `{}` with a reading's percentage. There is no remark if a value is missing."""
    values = [reading.value for reading in readings if reading.value is not None]
    if len(values) < len(readings):
        return None
    cells = tuple(cell for reading in readings for cell in reading.cells)
    return Remark(sentence.format(*(quantity(value, "%") for value in values)), cells)


def _why_not(needed: int, present: int) -> str:
    if present == needed:
        return "The records that this claim needs cannot be compared, or lack a counter."
    if needed == 1:
        return "This platform lacks the measurement that this claim needs."
    return f"This claim needs {needed} measurements, and this platform has {present} of them."


def finding(
    results: Results,
    name: str,
    reading: Reading,
    found: str,
    *remarks: Remark | None,
    origin: Origin = "measured",
) -> Finding | str:
    """Give a claim's finding, or say why there is none.

    `found` opens the reason, and has `{}` where our value belongs. The published value follows it.
    """
    if reading.value is None:
        return _why_not(len(reading.cells), len(measured(results, reading.cells)))
    published = claim(name)
    ours = found.format(quantity(reading.value, published.unit))
    made = [each for each in remarks if each]
    sentences = [f"{ours}, against {published.as_published} in the thesis."]
    sentences += [each.text for each in made]
    cells = dict.fromkeys([*reading.cells, *(cell for each in made for cell in each.cells)])
    return Finding(reading.value, origin, tuple(measured(results, cells)), " ".join(sentences))


def tuned_cells(names: Iterable[str]) -> list[Cell]:
    return [on_tuned(ordinary(name, "lite")) for name in names]


def against_tuned(results: Results, cells: Iterable[Cell]) -> AgainstBest | None:
    """Give the speed of the `lite` cells among these over `tuned` on the same benchmarks."""
    ours = (cell for cell in cells if cell.variant == "lite")
    rivals = {cell: [on_tuned(cell)] for cell in ours}
    is_partial = any("protect" in cell.options for cell in rivals)
    remark = f"which also has other kernels{', and encrypts everything' if is_partial else ''}"
    return against_best(results, rivals, remark=remark)
