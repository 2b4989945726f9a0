"""Divides a sweep into jobs, so that the sides of a ratio are always in the same one."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from cipherbench.exhibits.base import Exhibit
from cipherbench.measure.profilers import traces
from cipherbench.records import Cell, slug

Stage = Literal["measure", "profile"]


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


class Batch(NamedTuple):
    """The cells of one job."""

    stage: Stage
    name: str
    """It starts with the batch's place in the sweep."""
    groups: list[Group]


def _stage(group: Group) -> Stage:
    return "profile" if all(cell.kind in traces.LEFT for cell in group.wanted) else "measure"


def _name(place: int, groups: list[Group]) -> str:
    cells = [cell for group in groups for cell in group.wanted]
    digest = hashlib.sha256("\n".join(map(str, cells)).encode()).hexdigest()[:8]
    return f"{place:03}-{slug(f'{cells[0].workload} {cells[0].params}')[:60]}-{digest}"


def pack(groups: Iterable[Group], size: int) -> list[Batch]:
    """Make batches of up to `size` cells. A group that is larger has a batch to itself.

    They depend on no record, so a sweep has the same batches in every run.
    """
    packed: list[tuple[Stage, list[Group]]] = []
    filling: dict[Stage, list[Group]] = {}
    room: dict[Stage, int] = {}
    for group in groups:
        stage = _stage(group)
        if len(group.wanted) > room.get(stage, 0):
            filling[stage], room[stage] = [], size
            packed.append((stage, filling[stage]))
        filling[stage].append(group)
        room[stage] -= len(group.wanted)
    return [Batch(stage, _name(i, own), own) for i, (stage, own) in enumerate(packed, 1)]
