"""Divides a sweep into jobs, so that the sides of a ratio are always in the same one."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cipherbench.exhibits.base import Exhibit
from cipherbench.records import Cell, slug


class Group(NamedTuple):
    """Cells that the ratios of some exhibits link together."""

    wanted: list[Cell]
    """Those that this sweep asks for."""
    cells: list[Cell]
    """With those of other exhibits and scales, whose ratios a new record would also change."""


def groups_of(wanted: Sequence[Cell], exhibits: Iterable[Exhibit]) -> list[Group]:
    """Each wanted cell once, in their order as far as the groups allow."""
    numbers = {cell: number for number, cell in enumerate(wanted)}
    parents: dict[int, int] = {}

    def root(number: int) -> int:
        while (parent := parents.get(number, number)) != number:
            parents[number] = parents.get(parent, parent)
            number = parent
        return number

    for exhibit in exhibits:
        for sides in exhibit.sides(exhibit.cells("paper")):
            roots = {root(numbers.setdefault(cell, len(numbers))) for cell in sides}
            parents |= dict.fromkeys(roots, min(roots, default=0))
    groups: dict[int, Group] = defaultdict(lambda: Group([], []))
    for cell, number in numbers.items():
        group = groups[root(number)]
        group.cells.append(cell)
        if number < len(wanted):
            group.wanted.append(cell)
    return [group for group in groups.values() if group.wanted]


def _name(batch: list[Group]) -> str:
    cells = [cell for group in batch for cell in group.wanted]
    digest = hashlib.sha256("\n".join(map(str, cells)).encode()).hexdigest()[:12]
    return f"{slug(f'{cells[0].workload} {cells[0].params}')[:60]}-{digest}"


def pack(groups: Iterable[Group], size: int) -> dict[str, list[Group]]:
    """Batches of up to `size` cells, by name. A group that is larger has a batch to itself.

    They depend on no record, so a job finds the batch that the plan meant, whatever has run since.
    """
    batches: list[list[Group]] = []
    room = 0
    for group in groups:
        if len(group.wanted) > room:
            batches.append([])
            room = size
        batches[-1].append(group)
        room -= len(group.wanted)
    return {_name(batch): batch for batch in batches}
