"""Turns the pairs into findings on times, speedups and launches, and into readings to keep."""

import math
from statistics import median_high

import numpy as np

from cipherbench.gate import decision
from cipherbench.gate.decision import Floats
from cipherbench.gate.declaration import FloorCheck, GateCheck, GatePlan
from cipherbench.gate.findings import GateFinding, GateVerdict
from cipherbench.gate.kept import Estimate, Reading
from cipherbench.gate.sampling import Dropped, Pairing, Series
from cipherbench.records import ratios
from cipherbench.tables import figures, microseconds

_SIDES = ("base", "head")
_BUSY = "the host was busy, which changes the speedup of a CPU cell: run it on a quiet one"
_ONE_THREAD = "busy rounds took one thread, and so cannot show a loss in sharing work"


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def _sides(check: GateCheck) -> tuple[str, ...]:
    return ("head",) if isinstance(check, FloorCheck) else _SIDES


def _latest_ratios(check: GateCheck, pairing: Pairing) -> list[ratios.Ratio]:
    records = pairing.series[check.cell].records
    if not check.over:
        return [ratios.speedup(*(records[side][-1] for side in _SIDES))]
    baselines = pairing.series[check.over].records
    return [ratios.speedup(baselines[side][-1], records[side][-1]) for side in _sides(check)]


def obstacle(check: GateCheck, pairing: Pairing) -> Dropped | None:
    """Why a check cannot be made, once its cells have been sampled."""
    if reason := pairing.obstacle(check):
        is_unproven = isinstance(check, FloorCheck) and check.cell not in pairing.dropped
        if is_unproven and reason.verdict == GateVerdict.LEFT_OUT:  # Only its baseline is lacking.
            return Dropped(GateVerdict.FAILED, str(reason))
        return reason
    unlike = [ratio.note for ratio in _latest_ratios(check, pairing) if ratio.value is None]
    return Dropped(GateVerdict.FAILED, unlike[0]) if unlike else None


def _logs(check: GateCheck, pairing: Pairing, side: str) -> Floats:
    """The logarithm of one side's time or speedup, in each round."""

    def of(name: str) -> Floats:
        return np.log([getattr(pair, f"{side}_s") for pair in pairing.series[name].pairs])

    return of(check.over) - of(check.cell) if check.over else of(check.cell)


def _value(check: GateCheck, pairing: Pairing, side: str) -> str:
    mean = math.exp(_logs(check, pairing, side).mean())
    return f"{figures(mean)}x" if check.over else f"{microseconds(mean)} us"


def _losses(check: GateCheck, pairing: Pairing) -> Floats:
    if isinstance(check, FloorCheck):
        return math.log(check.at_least) - _logs(check, pairing, "head")
    pairs = {name: pairing.series[name].pairs for name in check.cells}
    return np.array(decision.losses_of([check], pairs)[0])


def _was_busy(check: GateCheck, pairing: Pairing) -> bool:
    """A busy host's rounds compare two revisions fairly, but may time a CPU cell on one thread."""
    jobs = (pairing.series[name].job for name in check.cells)
    on_all_cores = (
        j for j in jobs if j.variant.device == "cpu" and "threads" not in j.cell.options
    )
    return bool(pairing.busy_rounds) and any(job.threads > 1 for job in on_all_cores)


def _cautions(check: GateCheck, pairing: Pairing) -> list[str]:
    series = (pairing.series[name] for name in check.cells)
    latest = (each.records[side][-1] for each in series for side in _sides(check))
    notes = [caution for record in latest for caution in record.cautions]
    notes += [ratio.note for ratio in _latest_ratios(check, pairing)]
    return list(dict.fromkeys(filter(None, notes)))


def _tested(
    checks: list[GateCheck], pairing: Pairing, alpha: float
) -> dict[GateCheck, GateFinding]:
    losses = np.array([_losses(check, pairing) for check in checks])
    decided, findings = decision.decide(losses, [check.margin for check in checks], alpha), {}
    for check, own, regression, passed in zip(checks, losses, *decided, strict=True):
        verdict, notes = GateVerdict.REGRESSION if regression else GateVerdict.PASS, []
        is_floor = isinstance(check, FloorCheck)
        if is_floor and _was_busy(check, pairing):
            verdict, notes = GateVerdict.INCONCLUSIVE, [_BUSY]
        elif not (regression or passed):
            needed = decision.pairs_needed(own, check.margin, alpha, len(checks))
            amount = f"about {needed}" if needed else f"over {decision.MAX_PAIRS}"
            verdict, notes = GateVerdict.INCONCLUSIVE, [f"needs {amount} pairs"]
        if not is_floor and _was_busy(check, pairing):
            notes.append(_ONE_THREAD)
        mean, low, high = map(math.expm1, (own.mean(), *decision.interval(own, alpha)))
        findings[check] = GateFinding(
            check.cell,
            check.measure,
            verdict,
            note="; ".join(notes + _cautions(check, pairing)),
            base="" if is_floor else _value(check, pairing, "base"),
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
    # A floor suffices for a new variant. An old one could have lost time above its floor.
    only_floors = all(isinstance(check, FloorCheck) for check in usable)
    if not usable or (only_floors and pairing.base_declines):
        findings.append(
            GateFinding("any cell", "time", GateVerdict.FAILED, "none was timed on both sides")
        )
    return findings


def _estimate(logs: Floats, alpha: float) -> Estimate:
    value, low, high = map(math.exp, (logs.mean(), *decision.interval(logs, alpha)))
    return Estimate(value=value, low=low, high=high)


def readings_of(plan: GatePlan, pairing: Pairing) -> list[Reading]:
    """Give each time and speedup that some check has measured on the head."""
    usable = [check for check in plan.checks if not obstacle(check, pairing)]
    floors = {(c.cell, c.over): c.at_least for c in usable if isinstance(c, FloorCheck)}
    readings = []
    for check in (check for check in plan.checks if not isinstance(check, FloorCheck)):
        is_paired, at_least = check in usable, floors.get((check.cell, check.over))
        if not (is_paired or at_least):
            continue
        head, base = (_logs(check, pairing, side) for side in ("head", "base"))
        reading = Reading(
            cell=check.cell,
            measure=check.measure,
            head=_estimate(head, plan.alpha),
            change=_estimate(head - base, plan.alpha) if is_paired else None,
            margin=check.margin,
            at_least=at_least,
            was_busy=_was_busy(check, pairing),
        )
        readings.append(reading)
    return readings
