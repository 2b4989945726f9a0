"""The three steps of a matrix product on tensor cores: split, multiply and merge."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from cipherbench.claims.catalogue import claim, published
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, measured
from cipherbench.exhibits.neo.cells import (
    AFTER,
    BEFORE,
    IN_SMALL_BATCHES,
    KERNEL_CLASSES,
    PRINTED_IS,
    SET,
    TOGETHER,
    key_switch,
    seconds_in,
)
from cipherbench.records import Cell, Record
from cipherbench.tables import Table, figures, shown

_STEPS = ("split", "multiply", "merge")
_FUSED = key_switch(kind="profile", ip_cores="tensor")
_UNFUSED = key_switch(kind="profile", ip_cores="tensor", fuse=False)
_WIDTHS = {36: (SET, "neo-claim-07"), 48: ("gme-48", "neo-claim-08")}
_LAST_STAGE = "NTT 4"


class _Bar(NamedTuple):
    seconds: dict[str, float]
    """The time of each step."""
    record: Record
    baseline: "_Bar | None" = None

    @property
    def total(self) -> float:
        return sum(self.seconds.values())

    @property
    def speedup(self) -> float | None:
        return self.baseline.total / self.total if self.baseline and self.total else None

    @property
    def records(self) -> tuple[Record, ...]:
        return (self.baseline.record, self.record) if self.baseline else (self.record,)


def _stacked(
    bars: Mapping[str, _Bar], printed: Mapping[str, float], work: str, baseline: str, note: str
) -> Drawing:
    """Draw times by step beside their speedups. `printed` has the paper's speedup for some bars."""
    steps = [s for s in (*_STEPS, "whole") if any(s in bar.seconds for bar in bars.values())]
    times = [*(f"{step.capitalize()} (us)" for step in steps), "Total (us)"]
    table = Table(["Kernel", "Origin", *times, f"Speedup over {baseline}"])
    for title, bar in bars.items():
        row = [shown(seconds, 1e-6) for seconds in (*map(bar.seconds.get, steps), bar.total)]
        cells = [record.cell for record in bar.records]
        table.add(title, "measured", *row, shown(bar.speedup), cells=cells)
    for title, ratio in printed.items():
        table.add(title, "quoted", *[""] * len(times), f"{ratio:.2f}")
    if not bars:
        return Drawing(table)

    figure, [[left, right]] = style.new_figure(
        style.PAGE_WIDTH, 1.6 + 0.3 * len(bars), 1, 2, sharey=True, width_ratios=[2, 1]
    )
    in_us = {
        title: {step.capitalize(): 1e6 * seconds for step, seconds in bar.seconds.items()}
        for title, bar in bars.items()
    }
    style.stacked_bars(left, in_us, [step.capitalize() for step in steps])
    left.set_xlabel(f"Kernel time for {work} (µs)")
    for y, (title, bar) in enumerate(bars.items()):
        if bar.speedup:
            right.barh(y, bar.speedup, 0.7, color="#bbb", edgecolor="#444", lw=0.5)
        if title in printed:
            style.mark_published(right, [printed[title]], [y])
    right.axvline(1, color="black", lw=0.6)
    right.set_xlabel(f"Speedup over {baseline}")
    right.margins(x=0.1)
    right.set_xlim(left=0)
    for axes in (left, right):
        axes.grid(axis="x")
    style.legend_above(figure, left, right)
    records = [bar.record for bar in bars.values()]
    style.origin_line(figure, f"{note} Nsight Systems measured the times on:", records)
    return Drawing(table, figure)


def _products(params: str) -> dict[str, Cell]:
    options = {"batch": 128, "level": 0, "klss": False, "fuse": False, "streams": "1"}
    return {
        unit: Cell(
            workload="ntt", params=params, variant="neo", options=options | more, kind="profile"
        )
        for unit, more in (("INT8", {"fp64": False}), ("FP64", {}))
    }


def _last_stage(record: Record) -> dict[str, float]:
    return {
        step: sum(k.seconds for k in record.kernels if k.stage == f"{_LAST_STAGE} {step}")
        for step in _STEPS
    }


def _fp64_over_int8(name: str, int8: _Bar, fp64: _Bar) -> Finding:
    ratio = int8.total / fp64.total
    split, multiply, merge = (
        f"{figures(1e6 * fp64.seconds[step])} against {figures(1e6 * int8.seconds[step])} µs"
        for step in _STEPS
    )
    text = (
        f"FP64 tensor cores ran the product at {figures(ratio)}x the speed of INT8, against the"
        f" published {claim(name).as_published}. They took {split} to split the operands,"
        f" {multiply} to multiply, and {merge} to merge the results."
    )
    return Finding(ratio, "measured", fp64.records, text)


def _draw_product(results: Results) -> Drawing:
    bars, printed = {}, {}
    findings: dict[str, Finding | str] = {}
    for bits, (params, name) in _WIDTHS.items():
        printed[f"{bits} bits, FP64"] = claim(name).value
        old, new = map(results.ok, _products(params).values())
        if not (old and new):
            findings[name] = (
                f"This needs profiles of neo's unfused NTT on {params}, with INT8 and with FP64."
            )
            continue
        int8 = bars[f"{bits} bits, INT8"] = _Bar(_last_stage(old), old)
        fp64 = bars[f"{bits} bits, FP64"] = _Bar(_last_stage(new), new, int8)
        findings[name] = _fp64_over_int8(name, int8, fp64)
    note = "The product has the shape 2^19 x 16 x 16."
    return replace(_stacked(bars, printed, "the product", "INT8", note), findings=findings)


def _draw_steps(results: Results) -> Drawing:
    speedups = dict(zip(KERNEL_CLASSES, published("neo-tab-7")["Speedup"], strict=True))
    forms = {"BConv": {"fused": _FUSED}, "IP": {"fused": _FUSED, "on CUDA cores": AFTER}}
    bars = {}
    for name, cells in forms.items():
        before = None
        if record := results.ok(BEFORE):
            before = _Bar({"whole": seconds_in(record.kernels, name)}, record)
            bars[f"{name}, as printed"] = before
        for title, cell in cells.items():
            if record := results.ok(cell):
                whole = {"whole": seconds_in(record.kernels, name)}
                bars[f"{name}, {title}"] = _Bar(whole, record, before)
        for record in measured(results, [_UNFUSED]):
            apart = {step: seconds_in(record.kernels, name, step) for step in _STEPS}
            bars[f"{name}, unfused"] = _Bar(apart, record, before)
    printed = {f"{name}, fused": speedups[name] for name in forms}
    note = "BConv is base conversion, and IP the inner product."
    return _stacked(bars, printed, "one key switch", "the printed kernel", note)


PRODUCT = Exhibit(
    "neo-fig-3",
    "A matrix product of wide integers on INT8 and on FP64 tensor cores",
    _draw_product,
    cells=fewer(
        lambda scale: [c for params, _ in _WIDTHS.values() for c in _products(params).values()],
        lambda cell: cell.params == SET,
    ),
    sides=TOGETHER,
    method="Tensor cores cannot multiply 36-bit or 48-bit integers directly. So one kernel splits"
    " them into pieces, a second multiplies the pieces, and a third merges the results. We time the"
    " last stage of the radix-16 transform (NTT) of 128 polynomials. It is a plain modular product"
    " of the paper's shape, 2^19 x 16 x 16, and checking the transform verifies it.",
    deviations=(
        "Our INT8 kernel adds partial products of equal weight inside the tensor cores. Of its 25"
        " products at 36 bits, 9 sums are left to merge, and of its 36 at 48 bits, 11 are.",
    ),
)
STEPS = Exhibit(
    "neo-fig-13",
    "Base conversion and the inner product, before and after Neo's changes",
    _draw_steps,
    cells=lambda scale: [BEFORE, AFTER, _FUSED, _UNFUSED],
    sides=TOGETHER,
    method="We time base conversion (BConv) and the inner product (IP) within a KLSS key switch on"
    f" {SET}. Neo fuses splitting, multiplying and merging into one kernel, which can only be timed"
    " whole. The unfused bars (fuse=false) time the steps apart, and each step then passes its data"
    " through device memory. Splitting includes the scaling and reordering before a product, and"
    f" merging includes the reordering after it. {PRINTED_IS}",
    deviations=(
        "The paper's text gives no values for this figure. The published marks are the speedups of"
        " the same kernels in its Table 7.",
        IN_SMALL_BATCHES,
        "We force IP onto tensor cores, except for the printed kernel and the bar on CUDA cores.",
    ),
)
