"""Writes exhibits' tables and figures, and keeps what the report needs of them as findings."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import Verdict, judge
from cipherbench.exhibits import EXHIBITS, style
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.files import write_atomically
from cipherbench.records import Record
from cipherbench.report import stale_marks
from cipherbench.store import Store
from cipherbench.tables import Table
from cipherbench.variants import find_variant

_MOST_CARDS = 64
TABLE_FORMATS = ("csv", "md", "tex")
FIGURE_FORMATS = ("svg", "pdf")


class Judged(BaseModel):
    """One claim's verdict, and our value if there is one."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    verdict: Verdict
    reason: str
    ours: float | None = None
    origin: str = ""
    key_point: str = ""
    cells: list[str] = []
    """The cells whose records our value rests on."""
    against_best: float | None = None
    best_baseline: str = ""
    best_cells: list[str] = []
    is_best_modelled: bool = False
    is_stale: bool = False

    def in_brief(self, claim: catalogue.Claim) -> str:
        """Say how our experiment differs and what it shows, unless something else decided."""
        is_insecure = self.verdict == "not comparable" and claim.is_comparable
        if not claim.difference or is_insecure or self.verdict == "not measured":
            return ""
        return f"{claim.difference.brief} {self.key_point}".strip()


class Findings(BaseModel):
    """What some exhibits have found."""

    tables: dict[str, Table] = {}
    figures: list[str] = []
    """The ids of those that have a figure."""
    claims: dict[str, Judged] = {}

    @classmethod
    def merged(cls, parts: Iterable["Findings"]) -> "Findings":
        whole = cls()
        for part in parts:
            whole.tables |= part.tables
            whole.figures += part.figures
            whole.claims |= part.claims
        return whole


def write_files(
    table: Table, images: Mapping[str, bytes], table_stem: Path, figure_stem: Path
) -> list[Path]:
    """Write a table and a figure's `images` in each format, and return their paths."""
    texts = zip(TABLE_FORMATS, (table.csv(), table.markdown(), table.latex()), strict=True)
    files: dict[Path, str | bytes] = {Path(f"{table_stem}.{end}"): text for end, text in texts}
    files |= {Path(f"{figure_stem}.{end}"): image for end, image in images.items()}
    for path, content in files.items():
        write_atomically(path, content)
    if not images:  # An earlier figure would show times that the records no longer back.
        for end in FIGURE_FORMATS:
            Path(f"{figure_stem}.{end}").unlink(missing_ok=True)
    return list(files)


def _is_fixed(exhibit: Exhibit) -> bool:
    """A schematic with no cells is the same on every platform."""
    is_schematic = any(e.id == exhibit.id and e.kind == "schematic" for e in catalogue.entries())
    return is_schematic and not exhibit.cells("paper")


def _names(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(str(record.cell) for record in records))


def _wrong_results(exhibit: Exhibit, results: Results) -> str:
    """Name an exhibit's wrong answers, which its claims would otherwise count as missing times."""
    wrong = [cell for cell, r in results.records.items() if r.status == "wrong_result"]
    if not wrong:
        return ""
    own = {*exhibit.cells("paper"), *exhibit.cells_across("paper", _MOST_CARDS)}
    named = [cell for cell in wrong if cell in own and find_variant(cell.variant).built_in]
    if not named:
        return ""
    others = f", as did {len(named) - 1} more" if len(named) > 1 else ""
    return f"In this experiment, {named[0]} gave a wrong result{others}."


def _judged(claim: catalogue.Claim, drawing: Drawing, is_stale: bool, wrong: str) -> Judged:
    finding = drawing.findings[claim.id]
    verdict, reason = judge(claim, finding)
    judged = Judged(verdict=verdict, reason=f"{reason} {wrong}".strip())
    if not isinstance(finding, str) and verdict != "not measured":
        judged.ours, judged.origin = finding.value, finding.origin
        judged.key_point = wrong or finding.key_point
        judged.cells, judged.is_stale = _names(finding.records), is_stale
    if best := drawing.against_best.get(claim.id):
        judged.against_best, judged.best_baseline = best.value, best.baseline
        judged.best_cells, judged.is_stale = _names(best.records), is_stale
        judged.is_best_modelled = best.is_modelled
    return judged


class _Drawn(NamedTuple):
    table: Table
    images: dict[str, bytes]
    claims: dict[str, Judged]


def _draw_one(exhibit: Exhibit, results: Results, only_current: Results) -> _Drawn:
    drawing, stale_claims = stale_marks.draw(exhibit, results, only_current)
    wrong = _wrong_results(exhibit, results)
    claims = {
        claim.id: _judged(claim, drawing, claim.id in stale_claims, wrong)
        for claim in (*catalogue.claims(), *exhibit.claims)
        if claim.id in drawing.findings
    }
    return _Drawn(drawing.table, style.render(drawing.figure) if drawing.figure else {}, claims)


@cache
def _without_records(name: str) -> _Drawn:
    empty = Results("", {})
    return _draw_one(EXHIBITS[name], empty, empty)


def draw(store: Store, stored: Results, chosen: Sequence[Exhibit]) -> tuple[Findings, list[Path]]:
    """Draw exhibits into a platform's folders. Return their findings and their files' paths."""
    results, findings, paths = stored.usable(), Findings(), []
    only_current = stale_marks.without_stale(results)
    # An exhibit that two papers print has one function, and is drawn and rendered once.
    distinct = {id(exhibit.draw): exhibit for exhibit in chosen}
    with style.house_style():
        drawn = {
            key: _without_records(e.id) if _is_fixed(e) else _draw_one(e, results, only_current)
            for key, e in distinct.items()
        }
    for exhibit in chosen:
        table, images, claims = drawn[id(exhibit.draw)]
        stems = (store.folder(kind) / exhibit.id for kind in ("paper_tables", "figures"))
        paths += write_files(table, images, *stems)
        findings.tables[exhibit.id] = table
        findings.claims |= claims
        if images:
            findings.figures.append(exhibit.id)
    return findings, paths
