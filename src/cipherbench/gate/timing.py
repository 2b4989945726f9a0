"""Turns the pairs into findings on times, speedups and launches."""

import math
from statistics import geometric_mean, median_high

from cipherbench.gate import decision
from cipherbench.gate.declaration import GateCheck, GatePlan
from cipherbench.gate.findings import GateFinding, GateVerdict
from cipherbench.gate.sampling import Dropped, Pairing, Series
from cipherbench.records import ratios
from cipherbench.tables import figures, microseconds

_SIDES = ("base", "head")


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def _latest_ratios(check: GateCheck, pairing: Pairing) -> list[ratios.Ratio]:
    records = pairing.series[check.cell].records
    if not check.over:
        return [ratios.speedup(*(records[side][-1] for side in _SIDES))]
    baselines = pairing.series[check.over].records
    return [ratios.speedup(baselines[side][-1], records[side][-1]) for side in _SIDES]


def obstacle(check: GateCheck, pairing: Pairing) -> Dropped | None:
    """Why a check cannot be made, once its cells have been sampled."""
    if reason := pairing.obstacle(check.cells):
        return reason
    unlike = [ratio.note for ratio in _latest_ratios(check, pairing) if ratio.value is None]
    return Dropped(GateVerdict.FAILED, unlike[0]) if unlike else None


def _value(check: GateCheck, pairing: Pairing, side: str) -> str:
    def time(name: str) -> float:
        return geometric_mean(getattr(pair, f"{side}_s") for pair in pairing.series[name].pairs)

    if check.over:
        return f"{figures(time(check.over) / time(check.cell))}x"
    return f"{microseconds(time(check.cell))} us"


def _cautions(check: GateCheck, pairing: Pairing) -> list[str]:
    latest = (pairing.series[name].records[side][-1] for name in check.cells for side in _SIDES)
    notes = [caution for record in latest for caution in record.cautions]
    notes += [ratio.note for ratio in _latest_ratios(check, pairing)]
    return list(dict.fromkeys(filter(None, notes)))


def _tested(
    checks: list[GateCheck], pairing: Pairing, alpha: float
) -> dict[GateCheck, GateFinding]:
    losses = decision.losses_of(checks, {k: series.pairs for k, series in pairing.series.items()})
    decided, findings = decision.decide(losses, [check.margin for check in checks], alpha), {}
    for check, own, regression, passed in zip(checks, losses, *decided, strict=True):
        verdict, notes = GateVerdict.REGRESSION if regression else GateVerdict.PASS, []
        if not (regression or passed):
            needed = decision.pairs_needed(own, check.margin, alpha, len(checks))
            amount = f"about {needed}" if needed else f"over {decision.MAX_PAIRS}"
            verdict, notes = GateVerdict.INCONCLUSIVE, [f"needs {amount} pairs"]
        mean, low, high = map(math.expm1, (own.mean(), *decision.interval(own, alpha)))
        findings[check] = GateFinding(
            check.cell,
            check.measure,
            verdict,
            note="; ".join(notes + _cautions(check, pairing)),
            base=_value(check, pairing, "base"),
            head=_value(check, pairing, "head"),
            loss=f"{mean:+.1%} ({low:+.1%} to {high:+.1%})",
            margin=percent(check.margin),
        )
    return findings


def _launches(name: str, series: Series) -> list[GateFinding]:
    old, new = (
        [
            record.costs.launches
            for record in series.records[side]
            if record.costs.launches is not None
        ]
        for side in _SIDES
    )
    if not (old and new):
        side, verdict = ("head", GateVerdict.FAILED) if old else ("base", GateVerdict.MISSING)
        return (
            [GateFinding(name, "launches", verdict, f"{side}: reports none")] if old or new else []
        )
    base, head = median_high(old), median_high(new)
    verdict = GateVerdict.REGRESSION if head > base else GateVerdict.PASS
    return [GateFinding(name, "launches", verdict, base=str(base), head=str(head))]


def findings_of(plan: GatePlan, pairing: Pairing) -> list[GateFinding]:
    obstacles = {check: obstacle(check, pairing) for check in plan.checks}
    usable = [check for check, reason in obstacles.items() if reason is None]
    tested = _tested(usable, pairing, plan.alpha) if usable else {}
    findings = []
    for check, reason in obstacles.items():
        if reason:
            findings.append(GateFinding(check.cell, check.measure, reason.verdict, str(reason)))
            continue
        findings.append(tested[check])
        if not check.over:
            findings += _launches(check.cell, pairing.series[check.cell])
    if not usable:
        findings.append(
            GateFinding("any cell", "time", GateVerdict.FAILED, "none was timed on both sides")
        )
    return findings
