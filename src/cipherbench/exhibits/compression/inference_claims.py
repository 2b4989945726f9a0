"""The network's speedup as the thesis estimates it, and against the best that we have measured."""

from functools import partial

from cipherbench.claims.catalogue import Claim, published
from cipherbench.claims.verdicts import AgainstBest, Finding
from cipherbench.exhibits.base import Results, against_best, measured, server_gain
from cipherbench.exhibits.compression import estimates
from cipherbench.exhibits.compression.cells import (
    BASELINE,
    JUDGED_SET,
    LAZY,
    OPERATIONS,
    WIDTHS,
    at_other_widths,
    rivals,
)
from cipherbench.tables import quantity


def best(results: Results) -> AgainstBest | None:
    """Compare the servers' measured times at equal precision, since any variant can drop digits."""
    remark = "measured in software, both comparing all digits"
    return against_best(results, {LAZY.cnn(JUDGED_SET): rivals(LAZY, "cnn")}, server_gain, remark)


def _on_its_comparisons(results: Results) -> float | None:
    """Give the speedup of one comparison, with the operation counts that the thesis prints."""
    printed = published("thesis-tab-5.7")
    before, after = (
        estimates.weighted_s(
            results, JUDGED_SET, series, {name: printed[name.upper()][end] for name in OPERATIONS}
        )
        for series, end in ((BASELINE, 0), (LAZY, -1))
    )
    return before / after if before and after else None


def finding(results: Results, printed: Claim) -> Finding | str:
    quarter = partial(estimates.speedup, results, series=LAZY, kept=1)
    total, own = quarter(JUDGED_SET), estimates.speedup(results, JUDGED_SET, LAZY)
    if not (total and own):
        return (
            "This claim needs cnn and five single operations on hundred_x with the set"
            f" {JUDGED_SET}, cnn on compression with one digit, and the measured speed of a copy."
        )
    others = at_other_widths(quarter)
    cells = [
        cell
        for params in (JUDGED_SET, *others)
        for cell in (BASELINE.cnn(params), *estimates.cells(params, LAZY, 1))
    ]
    point = (
        f"Comparing fewer digits gives {quantity(total / own, 'x')}, and the modelled hardware"
        f" {quantity(own, 'x')}."
    )
    sentences = [
        "Summing single operations as the thesis does, our model of its hardware gives"
        f" {quantity(total, 'x')} the speed of hundred_x with {WIDTHS[JUDGED_SET]}-bit primes and a"
        f" quarter of the digits, against {printed.as_published} in the thesis.",
        point,
    ]
    if others:
        sentences.append(f"The total is {' and '.join(others.values())}.")
    if alone := _on_its_comparisons(results):
        sentences.append(
            "A comparison alone, with the thesis's own operation counts, gains"
            f" {quantity(alone, 'x')}."
        )
    if real := server_gain(results, BASELINE.cnn(JUDGED_SET), LAZY.cnn(JUDGED_SET, 1)):
        sentences.append(
            f"Without the hardware, a whole run measured {quantity(real, 'x')} on the server's"
            " time."
        )
    records = tuple(measured(results, dict.fromkeys(cells)))
    return Finding(total, "modelled", records, " ".join(sentences), point)
