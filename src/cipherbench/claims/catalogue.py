"""What the papers publish: every table and figure, every claim, and the values we show."""

import csv
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from cipherbench.files import Strict, read_yaml, validate
from cipherbench.tables import quantity

_EXHIBITS = Path(__file__).parents[1] / "exhibits"

Form = Literal["point", "bound", "range", "ordering"]
Experiment = Literal["same", "scaled", "substituted"]
Evidence = Literal["measurement", "model", "arithmetic", "hindsight"]
"""Arithmetic could have no other outcome. Hindsight is a model chosen with the answer known."""


class Cause(Strict):
    """One way in which our experiment differs from a paper's. It holds on every platform."""

    title: str
    brief: str
    """One short sentence, which stands beside a verdict."""
    detail: str
    """The sentences that follow it where the claims with this cause are grouped."""
    topic: str = ""
    """What those claims are about, in a few words, if measurements can settle them."""


class Paper(Strict):
    """The keys of `exhibits/SYSTEM/published/paper.yaml`. That file makes its folder a paper's."""

    name: str
    title: str
    place: int
    """Papers are shown in the order of these numbers."""
    leading_claim: str
    """The id of the claim that the paper puts first."""
    leading_claim_name: str
    idea: str
    experiment: str
    differs: str
    """These three are one sentence each, and open the paper's page of the report."""
    causes: dict[str, Cause] = {}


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
    """A row of `exhibits/SYSTEM/published/claims.csv`, or a claim of a user's sweep."""

    id: str
    system: str
    exhibit: str
    quantity: str
    value: float
    unit: str
    better: Literal["higher", "lower", "none"]
    headline: bool = False
    rule: Literal["relative", "accuracy", "absolute"] = "relative"
    """An absolute value, such as a time or a count of cycles, belongs to the paper's hardware."""
    form: Form
    low: float | None = None
    high: float | None = None
    """A bound has one of these two, and a range has both."""
    experiment: Experiment
    evidence: Evidence = "measurement"
    cause: str = ""
    """A key of its paper's `causes`."""
    topic: str = ""
    """What it is about, in a few words, where its cause's topic would mislead."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        ends = {"bound": 1, "range": 2}.get(self.form, 0)
        if sum(end is not None for end in (self.low, self.high)) != ends:
            raise ValueError(f"{self.id}: a {self.form} has {ends} of low and high")
        if not self.is_comparable and not self.cause:
            raise ValueError(f"{self.id}: needs a cause, since it is not comparable")
        return self

    @property
    def is_comparable(self) -> bool:
        return self.experiment != "substituted" and self.rule != "absolute"

    @property
    def difference(self) -> Cause | None:
        """How our experiment differs from the paper's, if it does."""
        return PAPERS[self.system].causes[self.cause] if self.cause else None

    @property
    def as_published(self) -> str:
        """The published value with its unit, worded according to the claim's form."""
        value, low, high = (
            "" if x is None else quantity(x, self.unit, exact=True)
            for x in (self.value, self.low, self.high)
        )
        if self.form == "bound":
            return f"at least {low}" if low else f"at most {high}"
        if self.form == "range":
            is_an_end = self.system != PLUGINS
            return f"{value} (of {low} to {high})" if is_an_end else f"{low} to {high}"
        return "faster" if self.form == "ordering" and self.unit == "x" else value


def _rows(name: str) -> Iterator[dict[str, str]]:
    for system in PAPERS:
        with (_EXHIBITS / system / "published" / name).open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                given = {key: text for key, text in row.items() if text or key == "exhibit"}
                yield given | {"system": system}


@cache
def entries() -> list[Entry]:
    return [Entry.model_validate(row) for row in _rows("exhibits.csv")]


@cache
def claims() -> list[Claim]:
    return [Claim.model_validate(row) for row in _rows("claims.csv")]


@cache
def claim(name: str) -> Claim:
    """Look up one of the papers' claims by its id."""
    return next(found for found in claims() if found.id == name)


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
