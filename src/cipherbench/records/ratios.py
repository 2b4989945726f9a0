"""Speedups, given only between measurements of the same thing."""

import math
from dataclasses import dataclass
from operator import attrgetter

from cipherbench.parameters.security import SECURE_BITS
from cipherbench.records import Effective, Record

LOG_Q_TOLERANCE = 0.02
"""Libraries choose their own primes, so their moduli may differ by this share of the bits."""
SECURITY_TOLERANCE = 3
"""A side that is under 128 bits may be this many bits below the other, and still count as equal."""
_MOST_PRIME_BITS = 64
_SETTINGS = ("level", "steps", "iterations", "multiply")


@dataclass(frozen=True)
class Ratio:
    value: float | None
    """None if the comparison is refused."""
    note: str
    """Why it is refused, or what differs without preventing it."""
    is_equally_secure: bool = True
    """If the faster side has bought speed with security, the ratio backs no claim or headline."""


def unequal_security(record: Record, other: Record) -> bool:
    """Tell whether a record is under 128 bits, and also well below another."""
    own, others = record.security_bits, other.security_bits
    if own is None or others is None:
        return False
    return own < SECURE_BITS and own < others - SECURITY_TOLERANCE


def share_host(record: Record, other: Record) -> bool | None:
    """Tell whether one machine took both records. The answer is None if either does not say."""
    own, others = record.provenance.host, other.provenance.host
    return own == others if own and others else None


def are_close_moduli(log_q: float, other: float) -> bool:
    return math.isclose(log_q, other, rel_tol=LOG_Q_TOLERANCE)


def is_at_other_level(used: Effective, log_q: float, limbs: int, is_top: bool) -> bool:
    """Tell whether operands cannot have had the modulus of so many limbs of this log Q.

    With the same primes the limbs must be equal. A library's own primes may be larger, so they
    are judged only at the top level, where they must be able to make up log Q.
    """
    if math.isclose(used.log_q, log_q, rel_tol=1e-12):
        return used.limbs != limbs
    least = (1 - LOG_Q_TOLERANCE) * log_q / _MOST_PRIME_BITS
    return is_top and min(used.limbs, limbs) < least <= max(used.limbs, limbs)


def is_refreshing(record: Record) -> bool:
    """Such a record may count the limbs before bootstrapping, or after it."""
    return record.cell.workload == "bootstrap" or "bootstraps" in record.counters


def share_ring(record: Record, other: Record) -> bool:
    """Tell whether two records have one scheme, ring and plaintext modulus, and about one log Q."""
    own, theirs = record.effective, other.effective
    if not (isinstance(own, Effective) and isinstance(theirs, Effective)):
        return False
    ring = attrgetter("scheme", "n", "plain_modulus")
    return ring(own) == ring(theirs) and are_close_moduli(own.log_q, theirs.log_q)


def other_processor(record: Record, other: Record) -> str:
    """Name the two processors if they differ and either time depends on them."""
    if not (record.computes_on_host or other.computes_on_host):
        return ""
    own, theirs = record.platform, other.platform
    return "" if own.has_cpu_of(theirs) else f"CPU is {own.processor} against {theirs.processor}"


def _changed_circuit(record: Record, other: Record) -> str:
    """Give both counts of bootstrappings if two versions of a workload differ in them on one set.

    Within one version they may differ, since a plug-in may bring a better circuit.
    """
    versions = {r.provenance.sources.partition("+")[2] for r in (record, other)}
    own, theirs = (r.counters.get("bootstraps") for r in (record, other))
    is_other_version = len(versions) > 1 and record.cell.params == other.cell.params
    if not is_other_version or None in (own, theirs) or own == theirs:
        return ""
    return f"the circuit has changed: {own:g} bootstrappings against {theirs:g}"


def _must_match(record: Record) -> dict[str, object]:
    assert record.effective is not None
    return {
        "workload": record.cell.workload,
        "GPU": record.platform.gpu,
        **record.effective.model_dump(include={"n", "plain_modulus", "bits", "batch"}),
        **{name: record.cell.options.get(name, "default") for name in _SETTINGS},
    }


def _described(context: Effective) -> str:
    return f"N = {context.n}, modulo {context.plain_modulus}, log Q = {context.log_q:.0f}"


def speedup(baseline: Record, record: Record) -> Ratio:
    """The baseline's time over the record's."""
    if not (baseline.median_s and baseline.effective and record.median_s and record.effective):
        failed = record if baseline.ok else baseline
        return Ratio(None, f"no speedup: {failed.cell.variant} is {failed.status}")
    for side in (baseline, record):
        if side.disturbance:
            return Ratio(None, f"no speedup: the time of {side.cell.variant} was disturbed")
    if (scheme := record.effective.scheme) != baseline.effective.scheme:
        return Ratio(None, f"no speedup: scheme is {scheme} against {baseline.effective.scheme}")
    if baseline.cell.params == record.cell.params and baseline.set_digest != record.set_digest:
        return Ratio(None, f"no speedup: {record.cell.params} has other primes on each side")
    old, new = baseline.effective, record.effective
    with_cpu = baseline.computes_on_host or record.computes_on_host
    theirs, ours = _must_match(baseline), _must_match(record)
    pairs = {name: (ours[name], theirs.get(name)) for name in ours}
    notes = []
    if isinstance(new, Effective) and isinstance(old, Effective):
        moduli = f"{new.log_q:.0f}", f"{old.log_q:.0f}"
        if moduli[0] != moduli[1]:
            notes.append("log Q is {} against {}".format(*moduli))
        if not are_close_moduli(new.log_q, old.log_q):
            pairs["log Q"] = moduli
        is_top = "level" not in record.cell.options
        refreshes = is_refreshing(record) or is_refreshing(baseline)
        if not refreshes and is_at_other_level(new, old.log_q, old.limbs, is_top):
            pairs["the number of limbs"] = new.limbs, old.limbs
        if new.dnum != old.dnum:
            notes.append(f"dnum is {new.dnum} against {old.dnum}")
        pairs["number of other contexts"] = len(record.contexts), len(baseline.contexts)
        for own, other in zip(record.contexts, baseline.contexts, strict=False):
            close = are_close_moduli(own.log_q, other.log_q)
            if not close or (own.n, own.plain_modulus) != (other.n, other.plain_modulus):
                pairs["another context"] = _described(own), _described(other)
    else:  # Settings such as the number of iterations change the work but not the inputs.
        pairs["sizes"] = record.provenance.parameters, baseline.provenance.parameters
        if record.security != baseline.security:
            what = "memory" if new.scheme == "lite" else "security"
            notes.append(f"{what} is {record.security} against {baseline.security}")
    pairs["inputs"] = record.provenance.inputs, baseline.provenance.inputs
    for name, (mine, their) in pairs.items():
        if mine != their:
            return Ratio(None, f"no speedup: {name} is {mine} against {their}")
    if mismatch := other_processor(record, baseline) or _changed_circuit(record, baseline):
        return Ratio(None, f"no speedup: {mismatch}")
    if baseline.debug and not record.debug:
        notes.append(f"{baseline.cell.variant} ran a debug build")
    if with_cpu and new.threads != old.threads:
        notes.append(f"threads are {new.threads} against {old.threads}")
    if with_cpu and share_host(record, baseline) is False:
        notes.append("the hosts differ")
    value = baseline.median_s / record.median_s
    faster, slower = (record, baseline) if value > 1 else (baseline, record)
    if is_unequal := unequal_security(faster, slower):
        bits = record.security_bits, baseline.security_bits
        notes.append("unequal security: {} bits against {}".format(*bits))
    return Ratio(value, "; ".join(notes), is_equally_secure=not is_unequal)
