"""The three tidy tables that hold everything a report says."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import Finding, judge
from cipherbench.exhibits import all_entries, all_exhibits
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.records import Cell, Check, Costs, Effective
from cipherbench.tables import Table, figures
from cipherbench.variants import find_variant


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


def exhibits(results: Results, drawings: Mapping[str, Drawing]) -> Table:
    table = Table(["id", "system", "origin", "status", "reason", "shows"])
    known = all_exhibits()
    for entry in all_entries():
        if entry.system == catalogue.PLUGINS and entry.id not in drawings:
            continue
        status, reason = completeness(results, known[entry.id], entry.system)
        origin = ""
        if status != "missing":
            drawn = drawings[entry.id].table
            origins = {row[drawn.columns.index("Origin")] for row in drawn.rows}
            origin = next(
                (o for o in ("modelled", "measured", "derived", "quoted") if o in origins), ""
            )
        table.add(entry.id, entry.system, origin, status, reason, entry.shows)
    return table


def claims(drawings: Mapping[str, Drawing]) -> Table:
    findings = {key: f for drawing in drawings.values() for key, f in drawing.findings.items()}
    columns = ["id", "published", "ours", "unit", "origin", "verdict", "reason"]
    table = Table([*columns, "headline", "exhibit", "quantity"])
    for claim in catalogue.claims():
        finding = findings.get(claim.id)
        verdict, reason = judge(claim, finding)
        ours = origin = ""
        if isinstance(finding, Finding) and verdict != "not measured":
            ours, origin = f"{finding.value:.4g}", finding.origin
        about = ["yes" if claim.headline else "no", claim.exhibit, claim.quantity]
        table.add(claim.id, f"{claim.value:g}", ours, claim.unit, origin, verdict, reason, *about)
    return table


def summary(claims: Table) -> Table:
    """Each system's leading claim."""
    table = Table(["System", "Claim", "Published", "Ours", "Origin", "Verdict"])
    rows = {row[0]: dict(zip(claims.columns, row, strict=True)) for row in claims.rows}
    for paper in catalogue.PAPERS.values():
        row = rows[paper.leading_claim]
        values = (
            figures(float(row[k])) + row["unit"] if row[k] else "" for k in ("published", "ours")
        )
        table.add(paper.name, paper.leading_claim_name, *values, row["origin"], row["verdict"])
    return table


def measurements(results: Results) -> Table:
    details = [*Effective.model_fields, *Check.model_fields, *Costs.model_fields]
    details.remove("checked_calls")
    table = Table(
        [
            *("workload", "params", "variant", "options", "status", "median_s", "low_s", "high_s"),
            *("samples", "commit", "reason", "security", "build_type", *details, "gpu", "cpu"),
            *("data", "checked_calls", "cautions"),
        ]
    )
    for cell in sorted((cell for cell in results.records if cell.kind == "timing"), key=str):
        r = results.records[cell]
        known = {k: v for part in (r.effective, r.check, r.costs) if part for k, v in part}
        values = (f"{v:.5g}" if isinstance(v, float) else v for v in map(known.get, details))
        table.add(
            *(cell.workload, cell.params, cell.variant, cell.options_text, r.status, r.median_s),
            *(r.interval_s or (None, None)),
            *(
                len(r.samples_s),
                r.provenance.commit,
                r.reason,
                r.security_now,
                r.provenance.build_type,
            ),
            *(*values, r.platform.gpu, r.platform.cpu, r.provenance.data),
            *(known.get("checked_calls") or None, "; ".join(r.cautions)),
        )
    return table
