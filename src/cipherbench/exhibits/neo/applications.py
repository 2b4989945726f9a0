"""The times of bootstrapping, HELR and ResNet, and the paper's three speedups on them."""

import statistics
from typing import NamedTuple

from cipherbench.claims.catalogue import claim, published
from cipherbench.claims.verdicts import AgainstBest, Finding
from cipherbench.exhibits.base import (
    Drawing,
    Exhibit,
    Results,
    against_best,
    fair_gain,
    label,
    measured,
)
from cipherbench.exhibits.neo.cells import (
    AS_PUBLISHED_DIFFERS,
    BY_WORKLOAD,
    HOISTING_IS,
    OUR_FORM_IS,
    PRINTED_IS,
    application,
    application_set,
    as_published,
    rivals,
    rotation,
)
from cipherbench.exhibits.overview.deep.cells import ONE_CIRCUIT, THREE, TITLES, bits, guests
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, figures, shown
from cipherbench.variants import Value, find_variant
from cipherbench.workloads.applications.resnet import TOLERANCE

_THEIRS = "the paper's baseline"


class _System(NamedTuple):
    """A variant on one of the paper's parameter sets."""

    letter: str
    variant: str
    is_as_published: bool = False

    def cell(self, workload: str, **options: Value) -> Cell:
        make = as_published if self.is_as_published else application
        return make(workload, self.letter, self.variant, **options)

    def __str__(self) -> str:
        is_printed = self.is_as_published and self.variant == "tensorfhe"
        return f"{_THEIRS if is_printed else self.variant} on set {self.letter}"


_NEO = _System("C", "neo", is_as_published=True)
_BASELINES = {letter: _System(letter, "tensorfhe", is_as_published=True) for letter in "BC"}
_IN_OUR_FORM = (
    *(_System(letter, "tensorfhe") for letter in "FABC"),
    *(_System(letter, "neo") for letter in "GCD"),
    _System("E", "hundred_x"),
)
_STRONGEST = (_System("B", "tuned"), _System("C", "tuned"))
_SINGLE_RESCALING = ("F", "G")


def _row(system: _System) -> list[Cell]:
    """List a row's cells. Single rescaling misses a ResNet's tolerance, so it runs just one."""
    if system.letter in _SINGLE_RESCALING:
        return [*map(system.cell, THREE[:2]), system.cell("resnet20", tolerance="1")]
    return list(
        map(system.cell, THREE if system in _STRONGEST or system.is_as_published else TITLES)
    )


def _systems() -> list[_System]:
    plug_ins = (_System("C", variant.name) for variant in guests("resnet20", "gpu"))
    return [*_BASELINES.values(), _NEO, *_IN_OUR_FORM, *_STRONGEST, *plug_ins]


def _time_cells(scale: Scale) -> list[Cell]:
    if scale == "quick":
        return [system.cell("bootstrap") for system in (_BASELINES["C"], _NEO)]
    return [cell for system in _systems() for cell in _row(system)]


def _speedup(results: Results, old: _System, new: _System) -> Finding | str:
    """Take the paper's mean, which is the arithmetic mean of the first three applications."""
    pairs = {workload: (old.cell(workload), new.cell(workload)) for workload in TITLES}
    sound = {w: p for w, p in pairs.items() if not any(r.debug for r in measured(results, p))}
    ratios = {w: ratio for w, pair in sound.items() if (ratio := fair_gain(results, *pair))}
    each = [f"{figures(ratios[w])}x on {TITLES[w]}" for w in THREE if w in ratios]
    if missing := [TITLES[workload] for workload in THREE if workload not in ratios]:
        if not each:
            return f"There are no comparable times of {old} and {new} for any application."
        return (
            f"The speedup is {' and '.join(each)}, but the mean also needs"
            f" {' and '.join(missing)}, for which there are no comparable times."
        )
    *first, last = each
    text = f"That is the mean of {', '.join(first)} and {last}"
    used = list(THREE)
    if len(ratios) == len(TITLES):
        overall = figures(statistics.geometric_mean(ratios.values()))
        text += f"; with the two deeper ResNets, the geometric mean is {overall}x"
        used = list(TITLES)
    records = measured(results, (cell for workload in used for cell in pairs[workload]))
    mean = statistics.fmean(ratios[workload] for workload in THREE)
    return Finding(mean, "measured", tuple(records), f"{text}.")


def _published_rotation_gain(letter: str) -> float:
    times = published("neo-tab-6")
    _, old, *_ = times[letter]["TensorFHE on an A100"]
    _, new, *_ = times[_NEO.letter]["Neo on an A100"]
    return float(old / new)


def _over_tensorfhe(results: Results, name: str, letter: str) -> Finding | str:
    old = _BASELINES[letter]
    found = _speedup(results, old, _NEO)
    if isinstance(found, str):
        return found
    records = list(found.records)
    sentences = [
        f"Our {_NEO} ran at {figures(found.value)}x the speed of {old}, against the published"
        f" {claim(name).as_published}.",
        found.explanation,
    ]
    rotations = [rotation(side.letter, side.variant) for side in (old, _NEO)]
    point = ""
    if alone := fair_gain(results, *rotations):
        records += measured(results, rotations)
        point = (
            f"On a single rotation the ratio is {figures(alone)}x here, and"
            f" {figures(_published_rotation_gain(letter))}x in the paper."
        )
        sentences.append(point)
    return Finding(found.value, "measured", tuple(records), " ".join(sentences), point)


def _over_heongpu(results: Results) -> Finding | str:
    old, new = _System("E", "hundred_x"), _System("D", "neo")
    found = _speedup(results, old, new)
    if isinstance(found, str):
        return found
    text = (
        f"Our {new} ran at {figures(found.value)}x the speed of {old}, where the paper finds Neo"
        f" {claim('neo-claim-03').as_published} faster than HEonGPU. {found.explanation}"
    )
    return Finding(100 * (found.value - 1), "measured", found.records, text)


def _against_best(results: Results, *letters: str) -> AgainstBest | None:
    sets = list(map(application_set, letters))
    cells = (application(workload, _NEO.letter, _NEO.variant) for workload in THREE)
    others = {cell: rivals(cell, *sets) for cell in cells}
    return against_best(results, others, remark="both with hoisting, in smaller batches")


def _missed(record: Record | None) -> str:
    if not (record and record.check and "tolerance" in record.cell.options):
        return ""
    return (
        f"ResNet's logits are off by {record.check.worst_error:.2g}, where {TOLERANCE} is allowed"
    )


def _add_row(table: Table, results: Results, system: _System) -> None:
    cells = _row(system)
    records = list(map(results.ok, cells))
    if not any(records):
        return
    times = [shown(record.median_s if record else None) for record in records]
    times += [""] * (len(TITLES) - len(cells))
    bootstrapping = records[0]
    levels = f"{bootstrapping.counters['levels_left']:g}" if bootstrapping else ""
    notes = "; ".join(filter(None, [results.notes(cells), *map(_missed, records)]))
    form = "the paper's form" if system.is_as_published else "our usual form"
    title = f"{label(find_variant(system.variant))}, {form}"
    row = [title, "measured", *times, bits(bootstrapping), levels]
    table.add(system.letter, *row, notes, cells=(c for c in cells if results.ok(c)))


def _draw_times(results: Results) -> Drawing:
    times = (f"{title} (s)" for title in TITLES.values())
    table = Table(
        ["Set", "System", "Origin", *times, "Bootstrapping (bits)", "Levels left", "Notes"]
    )
    for letter, printed in published("neo-tab-5").items():
        for name, values in printed.items():
            table.add(letter, name, "quoted", *values, "", "", "")
        for system in _systems():
            if system.letter == letter:
                _add_row(table, results, system)
    findings = {
        "neo-claim-01": _over_tensorfhe(results, "neo-claim-01", "B"),
        "neo-claim-02": _over_tensorfhe(results, "neo-claim-02", "C"),
        "neo-claim-03": _over_heongpu(results),
    }
    best = {
        "neo-claim-01": _against_best(results, "B", "C"),
        "neo-claim-02": _against_best(results, "C"),
    }
    return Drawing(table, findings=findings, against_best=best)


TIMES = Exhibit(
    "neo-tab-5",
    "Time of bootstrapping, logistic regression (HELR) and ResNet inference",
    _draw_times,
    cells=_time_cells,
    sides=BY_WORKLOAD,
    method="Each time is the median for one ciphertext, training iteration or image, with at most"
    " 40 GB of keys. Inside bootstrapping, sets A to C rescale by two primes at once, and sets F"
    " and G by one. The precision in bits is that of the worst slot. The paper's speedups are"
    " arithmetic means over the first three applications, and two of them compare different sets."
    " The claims over TensorFHE rest on the rows in the paper's form, which have the printed"
    f" baseline and do not hoist. {PRINTED_IS} {HOISTING_IS} {OUR_FORM_IS} The rows of tuned, our"
    " own implementation, are not in the paper. Against the best we have, we take the geometric"
    " mean of neo's speedup over the fastest other built-in variant in our usual form, on sets B"
    " and C for the first claim and on set C for the second.",
    deviations=(
        ONE_CIRCUIT,
        "The paper does not mention hoisting, so we take its circuits to have none."
        " cipherbench-hoisting has both sides with and without it.",
        AS_PUBLISHED_DIFFERS,
        f"With single rescaling, bootstrapping is too coarse to keep a ResNet's logits within"
        f" {TOLERANCE}. On sets F and G we therefore run only ResNet-20, with a tolerance of 1."
        " HELR keeps its usual check.",
        "The paper bootstraps to level 57, which none of its sets has. We use each set's own top"
        " level.",
        "Our heongpu runs no application. hundred_x stands in, as neither uses tensor cores.",
        "The quoted rows ran on the paper's hardware, so we give no ratio to them.",
    ),
)
