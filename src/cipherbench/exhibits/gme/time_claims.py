"""The claims of the paper's Tables 7 and 8, on the times of operations and of workloads."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import geometric_mean, mean

from cipherbench.claims.verdicts import AgainstBest, Finding
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.gme.cells import (
    BASELINE,
    BLOCKS,
    CNOC,
    DOUBLED_LDS_MIB,
    LABS,
    ORDERED_BASELINE,
    READINGS,
    WMAC,
    Options,
    with_lds,
)
from cipherbench.exhibits.gme.claims import (
    OVER_MI100,
    claim,
    numbered,
    quoted_block_s,
    quoted_workload_s,
)
from cipherbench.exhibits.gme.reader import Reader, all_or_none
from cipherbench.exhibits.overview.deep.cells import THREE, TITLES
from cipherbench.parameters import load_parameters
from cipherbench.tables import figures, shown

Answers = tuple[dict[str, Finding | str], dict[str, AgainstBest | None]]
"""An exhibit's findings, and its speedups over the best baseline."""

_BOOT, _HELR = THREE[:2]
_TITLES = TITLES | {name: title for title, name in BLOCKS.items()}
_LATTIGO, _100X, _FAB = "Lattigo on a CPU", "100x on a V100", "FAB on an FPGA"
_OVER_OTHERS = {
    1: (_LATTIGO, [_BOOT, _HELR]),
    2: (_100X, [_BOOT, _HELR]),
    3: (_FAB, [_BOOT, _HELR]),
    4: (_100X, [_BOOT, _HELR]),
    15: (_100X, [_BOOT]),
    16: (_100X, [_HELR]),
    17: (_LATTIGO, [_BOOT]),
    18: (_LATTIGO, [_HELR]),
    20: (_FAB, [_BOOT]),
    21: (_FAB, [_HELR]),
    23: ("F1, an ASIC", [_HELR]),
}
_PLAIN = {"the modelled MI100": BASELINE}
_PLAIN_IN_ANY_ORDER = _PLAIN | {"a modelled MI100 with only GME's scheduler": ORDERED_BASELINE}


def _against_best(
    results: Results, workloads: Sequence[str], gme: Options, rivals: Mapping[str, Options]
) -> AgainstBest | None:
    """Compare modelled GME with the fastest rival machine. Every rival must have its records."""
    reader = Reader(results)
    each = {name: reader.ratios(workloads, rival, gme) for name, rival in rivals.items()}
    if not all(each.values()):
        return None
    gain, name = min((geometric_mean(gains), name) for name, gains in each.items())
    return AgainstBest(gain, name, reader.records, is_modelled=True)


def _over_quoted(
    results: Results, number: int, quoted_s: Mapping[str, float], gme: Options
) -> Finding | str:
    """Divide another system's published times by GME's modelled ones, and by the plain MI100's."""
    reader = Reader(results)

    def speedup(options: Options) -> float | None:
        ours = all_or_none(reader.counter(name, options) for name in quoted_s)
        return mean(a / b for a, b in zip(quoted_s.values(), ours, strict=True)) if ours else None

    with_extensions, without = speedup(gme), speedup(BASELINE)
    if not (with_extensions and without):
        return reader.why_not()
    *others, last = (_TITLES[name] for name in quoted_s)
    over = f", in the mean of {', '.join(others)} and {last}" if others else ""
    return reader.finding(
        with_extensions,
        f"The other system's published time is {figures(with_extensions)}x our modelled time for"
        f" GME{over}, where the paper reports {claim(number).as_published}.",
        f"Our modelled MI100 with no extension scores {figures(without)}x in the same way, so the"
        f" extensions account for a factor of {figures(with_extensions / without)}.",
    )


def _over_mi100(results: Results, workload: str) -> Finding | str:
    reader = Reader(results)
    plain, gme = (reader.counter(workload, options) for options in (BASELINE, LABS))
    if not (plain and gme):
        return reader.why_not()
    their_plain, their_gme = (
        1e3 * quoted_workload_s(row)[workload] for row in ("Baseline on an MI100", "GME, simulated")
    )
    sentences = [
        f"In our model GME has {figures(plain / gme)}x the speed of the plain MI100, against"
        f" {claim(OVER_MI100[workload]).as_published} in the paper.",
        f"Our plain MI100 takes {shown(plain, 1e-3)} ms and the paper's {their_plain:g}, while our"
        f" GME takes {shown(gme, 1e-3)} ms and the paper's {their_gme:g}.",
    ]
    if larger := reader.ratio(workload, BASELINE, with_lds(LABS, DOUBLED_LDS_MIB)):
        sentences.append(
            f"With {DOUBLED_LDS_MIB} MiB of local memory, our speedup is {figures(larger)}x."
        )
    readings = [
        reader.ratio(workload, BASELINE | reading, LABS | reading) for reading in READINGS.values()
    ]
    if gains := all_or_none(readings):
        sentences.append(
            f"It lies between {figures(min(gains))}x and {figures(max(gains))}x, depending on how"
            " much of the arithmetic's latency other work hides."
        )
    if alone := reader.ratio(workload, BASELINE, ORDERED_BASELINE):
        sentences.append(f"The scheduler alone gives the plain MI100 {figures(alone)}x.")
    point = (
        f"Our GME takes {shown(gme, 1e-3)} ms and the paper's {their_gme:g}, but our baseline"
        f" {shown(plain, 1e-3)} ms and the paper's {their_plain:g}."
    )
    return replace(reader.finding(plain / gme, *sentences), key_point=point)


def _transfer_time(results: Results) -> Finding | str:
    reader, p = Reader(results), load_parameters("gme")
    cuts = reader.ratios(("hmult", "hrotate"), BASELINE, WMAC, "dram_bytes")
    if not cuts:
        return reader.why_not()
    before, after = (reader.counter("hmult", options, "dram_bytes") for options in (BASELINE, WMAC))
    least = 3 * 2 * p.polynomial_bytes(p.top) + p.key_bytes  # Three ciphertexts and a key.
    return reader.finding(
        mean(cuts),
        f"In our model DRAM is busy {figures(mean(cuts))}x as long without the extensions as with"
        f" them, against {claim(12).as_published} in the paper.",
        f"A multiplication moves {shown(before, 1e6)} MB without them and {shown(after, 1e6)} MB"
        f" with them, of which its operands, key and result take {shown(least, 1e6)} MB.",
    )


def _rescaling_latency(results: Results) -> Finding | str:
    reader = Reader(results)
    before, after = (
        reader.counter("rescale", options, "cycles_per_transaction") for options in (BASELINE, CNOC)
    )
    if not (before and after):
        return reader.why_not()
    return reader.finding(
        before / after,
        f"In our model a memory access in rescaling takes {figures(before)} cycles without the"
        f" network and {figures(after)} with it, a factor of {figures(before / after)} against"
        f" {claim(13).as_published} in the paper.",
        "Our latencies are assumed, and leave out time spent in queues.",
    )


def of_blocks(results: Results) -> Answers:
    findings = {
        11: _over_quoted(results, 11, quoted_block_s(_100X), WMAC),
        12: _transfer_time(results),
        13: _rescaling_latency(results),
    }
    best = {11: _against_best(results, list(BLOCKS.values()), WMAC, _PLAIN)}
    return numbered(findings), numbered(best)


def of_workloads(results: Results) -> Answers:
    findings: dict[int, Finding | str] = {
        19: "The paper gives no time for ResNet-20 on Lattigo, and we do not run that library.",
        22: "The paper gives no time for FAB on eight FPGAs, and we do not run that design.",
    }
    best = {}
    for number, (system, workloads) in _OVER_OTHERS.items():
        quoted_s = {name: quoted_workload_s(system)[name] for name in workloads}
        findings[number] = _over_quoted(results, number, quoted_s, LABS)
        best[number] = _against_best(results, workloads, LABS, _PLAIN_IN_ANY_ORDER)
    for workload, number in OVER_MI100.items():
        findings[number] = _over_mi100(results, workload)
        best[number] = _against_best(results, [workload], LABS, _PLAIN_IN_ANY_ORDER)
    return numbered(findings), numbered(best)
