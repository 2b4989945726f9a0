"""Marks each number of an exhibit that rests on a stale record.

The exhibit is drawn a second time without those records. Whatever then differs rests on them, so
this holds for any exhibit, a plug-in's too, however it forms its numbers.
"""

from dataclasses import replace

from cipherbench.claims.verdicts import AgainstBest, Finding
from cipherbench.errors import BadInput
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.tables import Table

COLUMN = "Stale"


def without_stale(results: Results) -> Results:
    """Withhold the stale records that have findings. It is `results` itself if there is none."""
    stale = (results.records[cell] for cell in results.stale)
    withheld = {record.cell: record.withheld("stale") for record in stale if record.ok}
    return Results(results.name, results.records | withheld) if withheld else results


def _stale_rows(table: Table, current: Table) -> list[bool]:
    """A row is current if the second table has all of its values, in any columns of those names."""
    origin = table.columns.index("Origin")
    exact = set(map(tuple, current.rows)) if current.columns == table.columns else set()
    by_column: dict[tuple[str, str], set[int]] = {}
    for number, row in enumerate(current.rows):
        for pair in zip(current.columns, row, strict=True):
            by_column.setdefault(pair, set()).add(number)

    def is_current(row: list[str]) -> bool:
        if row[origin] in ("quoted", "") or tuple(row) in exact:
            return True
        shown = [pair for pair in zip(table.columns, row, strict=True) if pair[1]]
        holders = sorted((by_column.get(pair, set()) for pair in shown), key=len)
        return not shown or bool(set.intersection(*holders))

    return [not is_current(row) for row in table.rows]


def _values(drawing: Drawing, claim: str) -> list[float | None]:
    answers = drawing.findings.get(claim), drawing.against_best.get(claim)
    return [a.value if isinstance(a, Finding | AgainstBest) else None for a in answers]


def draw(exhibit: Exhibit, results: Results, only_current: Results) -> tuple[Drawing, set[str]]:
    """Draw an exhibit with its marks. Also return the ids of the claims whose values are stale."""
    whole = exhibit.draw(results)
    if only_current is results:
        return whole, set()
    try:
        current = exhibit.draw(only_current)
    except BadInput:  # A plug-in's exhibit may need all of its records.
        current = Drawing(Table(whole.table.columns))
    claims = {key for key in whole.findings if _values(whole, key) != _values(current, key)}
    marks = _stale_rows(whole.table, current.table)
    if not any(marks):
        return whole, claims
    rows = [
        [*row, "yes" if mark else ""] for row, mark in zip(whole.table.rows, marks, strict=True)
    ]
    if whole.figure:
        rest = "all" if all(marks) else f"{sum(marks)} of the {len(marks)}"
        note = (
            f"Stale: code or parameters have changed since {rest} rows of its table were measured."
        )
        style.add_note(whole.figure, note)
    marked = replace(whole.table, columns=[*whole.table.columns, COLUMN], rows=rows)
    return replace(whole, table=marked), claims
