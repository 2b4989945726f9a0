"""The three tidy tables that hold everything a report says, as data frames of typed values."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from cipherbench.claims import catalogue
from cipherbench.exhibits import all_claims, all_entries, all_exhibits
from cipherbench.exhibits.base import Exhibit, Results
from cipherbench.records import Cell, Record
from cipherbench.report.drawing import Findings
from cipherbench.report.stale_marks import COLUMN
from cipherbench.tables import Table, inert, one_line, quantity
from cipherbench.variants import find_variant

if TYPE_CHECKING:
    from pandas import DataFrame

_TEXT: Final = "string"
_WHOLE, _REAL, _FLAG = "Int64", "float64", "bool"


def _typed(kind: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), kind)


_MEASUREMENTS = {
    **_typed(_TEXT, "workload params variant options status"),
    **_typed(_REAL, "median_s low_s high_s"),
    **_typed(_WHOLE, "samples"),
    **_typed(_TEXT, "commit reason security build_type scheme"),
    **_typed(_WHOLE, "n plain_modulus"),
    **_typed(_REAL, "log_q log_pq"),
    **_typed(_WHOLE, "limbs dnum batch threads values"),
    **_typed(_REAL, "worst_error tolerance margin_bits setup_s upload_s download_s"),
    **_typed(_WHOLE, "result_bytes key_bytes peak_host_bytes peak_device_bytes launches"),
    **_typed(_REAL, "gpu_busy_s client_s"),
    **_typed(_WHOLE, "deferred_polynomials"),
    **_typed(_REAL, "value_bytes"),
    **_typed(_TEXT, "gpu cpu data"),
    **_typed(_WHOLE, "checked_calls"),
    **_typed(_TEXT, "cautions"),
    **_typed(_FLAG, "stale"),
}
_EXHIBITS = _typed(_TEXT, "id system origin status reason shows") | _typed(_FLAG, "stale")
_CLAIMS = {
    **_typed(_TEXT, "id"),
    **_typed(_REAL, "published ours"),
    **_typed(_TEXT, "unit origin verdict reason"),
    **_typed(_FLAG, "headline"),
    **_typed(_TEXT, "exhibit quantity"),
    **_typed(_FLAG, "stale"),
    **_typed(_TEXT, "form experiment"),
    **_typed(_REAL, "against_best"),
    **_typed(_TEXT, "best_baseline"),
    **_typed(_REAL, "published_low published_high"),
    **_typed(_TEXT, "evidence cause system"),
}
_DIGITS = {"ours": 4, "against_best": 4}
"""Significant figures in print, where they are not six."""


def _frame(rows: Iterable[Mapping[str, Any]], types: Mapping[str, str]) -> "DataFrame":
    import pandas as pd  # On use, since a job that only measures need not wait for it.

    listed = list(rows)
    blank = {name: "" if kind == _TEXT else None for name, kind in types.items()}
    columns = {
        name: [blank[name] if row.get(name) is None else row[name] for row in listed]
        for name in types
    }
    return pd.DataFrame({name: pd.Series(columns[name], dtype=types[name]) for name in types})


def printed(frame: "DataFrame") -> "DataFrame":
    """Turn each value into its text: a flag into yes or no, and a missing number into nothing."""

    def column(name: str) -> Any:
        values = frame[name]
        if values.dtype == _FLAG:
            return values.map({True: "yes", False: "no"})
        if values.dtype == _REAL:
            return values.map(f"{{:.{_DIGITS.get(name, 6)}g}}".format, na_action="ignore")
        return values.astype(_TEXT).map(one_line, na_action="ignore")

    return frame.assign(**{name: column(name).astype(_TEXT).fillna("") for name in frame.columns})


def as_csv(frame: "DataFrame") -> str:
    return printed(frame).map(inert).to_csv(index=False, lineterminator="\n")


class Completeness(NamedTuple):
    status: str
    reason: str


def _why_missing(results: Results, cell: Cell, quick: set[Cell]) -> str:
    if record := results.records.get(cell):
        return f"{record.failure} for {cell.variant}"
    if find_variant(cell.variant).device == "gpu" and not results.has_gpu:
        return "no GPU on this platform"
    return "not run" if cell in quick else "not run at paper scale"


def _counts(results: Results, cell: Cell) -> bool:
    """Whether one of our exhibits needs it: a plug-in is extra, and need not run everything."""
    if find_variant(cell.variant).built_in:
        return True
    record = results.records.get(cell)
    return record.status != "unsupported" if record else cell.variant in results.variants


def completeness(results: Results, exhibit: Exhibit, system: str) -> Completeness:
    cells, quick = exhibit.cells("paper"), set(exhibit.cells("quick"))
    if system != catalogue.PLUGINS:
        cells = [cell for cell in cells if _counts(results, cell)]
    lacking = Counter(_why_missing(results, c, quick) for c in cells if not results.ok(c))
    reasons = [f"{count} of {len(cells)} cells: {why}" for why, count in lacking.items()]
    reason = "; ".join(filter(None, [exhibit.unbuilt, *reasons]))
    if cells and lacking.total() == len(cells):
        return Completeness("missing", reason)
    return Completeness("partial" if reason else "complete", reason)


def exhibits(results: Results, findings: Findings) -> "DataFrame":
    rows, known = [], all_exhibits()
    for entry in (entry for entry in all_entries() if entry.id in findings.tables):
        table = findings.tables[entry.id]
        status, reason = completeness(results, known[entry.id], entry.system)
        origins = {row[table.columns.index("Origin")] for row in table.rows}
        ranked = (o for o in ("modelled", "measured", "derived", "quoted") if o in origins)
        rows.append(
            dict(entry)
            | {"origin": "" if status == "missing" else next(ranked, "")}
            | {"status": status, "reason": reason, "stale": COLUMN in table.columns}
        )
    return _frame(rows, _EXHIBITS)


def claims(findings: Findings) -> "DataFrame":
    """List the claims of every exhibit that was drawn. A plug-in's may have been left out."""
    rows = []
    for claim in (claim for claim in all_claims() if claim.id in findings.claims):
        judged = findings.claims[claim.id]
        published = {"published_low": claim.low, "published_high": claim.high}
        cause = claim.difference.title if claim.difference else ""
        renamed = {"published": claim.value, "stale": judged.is_stale, "cause": cause}
        rows.append(dict(claim) | dict(judged) | published | renamed)
    return _frame(rows, _CLAIMS)


def summary(findings: Findings) -> Table:
    """Give both answers to each paper's leading claim."""
    answers = ["Ours", "Origin", "Verdict", "Why", "Against the best we have"]
    table = Table(["System", "Claim", "Published", *answers])
    for paper in catalogue.PAPERS.values():
        claim, judged = catalogue.claim(paper.leading_claim), findings.claims[paper.leading_claim]
        mark = ", stale" if judged.is_stale else ""
        why = judged.in_brief(claim) or judged.reason
        best = "not measured"
        if judged.against_best:
            best = f"{quantity(judged.against_best, 'x')} the speed of {judged.best_baseline}"
        if judged.ours is not None:
            ours, origin = quantity(judged.ours, claim.unit), f"{judged.origin}{mark}"
        else:  # Only a second answer can then be stale.
            ours, origin, best = "", "", best + mark
        start = paper.name, paper.leading_claim_name, claim.as_published
        cells = [*judged.cells, *judged.best_cells]
        table.add(*start, ours, origin, judged.verdict, why, best, cells=cells)
    return table


def _measurement(record: Record, is_stale: bool) -> dict[str, Any]:
    parts = record.provenance, record.effective, record.check, record.costs
    row = {key: value for part in parts if part for key, value in part}
    low_s, high_s = record.interval_s or (None, None)
    return (row | dict(record.cell)) | {
        "options": record.cell.options_text,
        "status": record.status,
        "reason": record.reason,
        "median_s": record.median_s,
        "low_s": low_s,
        "high_s": high_s,
        "samples": len(record.samples_s),
        "security": record.security_now,
        "gpu": record.platform.gpu,
        "cpu": record.platform.cpu,
        "checked_calls": row.get("checked_calls") or None,
        "cautions": "; ".join(record.cautions),
        "stale": is_stale,
    }


def measurements(results: Results) -> "DataFrame":
    cells = sorted((cell for cell in results.records if cell.kind == "timing"), key=str)
    rows = (_measurement(results.records[cell], cell in results.stale) for cell in cells)
    return _frame(rows, _MEASUREMENTS)
