"""What the papers publish: every table and figure, every claim, and the values we show."""

import csv
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal

from cipherbench.files import Strict, read_yaml, validate

_EXHIBITS = Path(__file__).parents[1] / "exhibits"


class Paper(Strict):
    """The keys of `exhibits/SYSTEM/published/paper.yaml`. That file makes its folder a paper's."""

    name: str
    place: int
    """Papers are shown in the order of these numbers."""
    leading_claim: str
    """The id of the claim that the paper puts first."""
    leading_claim_name: str


def _find_papers() -> dict[str, Paper]:
    paths = sorted(_EXHIBITS.glob("*/published/paper.yaml"))
    found = {path.parents[1].name: validate(Paper, read_yaml(path), path) for path in paths}
    return dict(sorted(found.items(), key=lambda item: item[1].place))


PAPERS = _find_papers()
OVERVIEW = "cipherbench"
PLUGINS = "plugins"
SYSTEMS = {
    **{system: paper.name for system, paper in PAPERS.items()},
    OVERVIEW: "Our own exhibits",
    PLUGINS: "Plug-ins",
}


class Entry(Strict):
    id: str
    system: str
    kind: Literal["descriptive", "schematic", "derived", "measured", "modelled"]
    shows: str
    same_as: str = ""


class Claim(Strict):
    id: str
    system: str
    exhibit: str
    quantity: str
    value: float
    unit: str
    better: Literal["higher", "lower", "none"]
    headline: bool
    rule: Literal["relative", "accuracy", "exact"]


def unbuilt(system: str) -> str:
    return f"this part of {SYSTEMS[system]} is not implemented"


def _rows(name: str) -> Iterator[dict[str, str]]:
    for system in PAPERS:
        with (_EXHIBITS / system / "published" / name).open(encoding="utf-8", newline="") as file:
            yield from (row | {"system": system} for row in csv.DictReader(file))


@cache
def entries() -> list[Entry]:
    return [Entry.model_validate(row) for row in _rows("exhibits.csv")]


@cache
def claims() -> list[Claim]:
    return [Claim.model_validate(row) for row in _rows("claims.csv")]


@cache
def _tables() -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for path in _EXHIBITS.glob("*/published/tables.yaml"):
        found = read_yaml(path)
        assert isinstance(found, dict)
        tables |= found
    return tables


def published(exhibit: str) -> dict[str, Any]:
    return dict(_tables()[exhibit])
