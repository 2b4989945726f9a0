"""Single kernels, from profiles: their rates, and the three steps of a product."""

from collections.abc import Mapping
from dataclasses import replace

from cipherbench.claims.catalogue import published
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, measured
from cipherbench.exhibits.neo.cells import (
    IN_SMALL_BATCHES,
    KERNEL_CLASSES,
    ORIGINAL,
    SET,
    TOGETHER,
    key_switch,
    seconds_in,
)
from cipherbench.records import Cell, Record
from cipherbench.tables import Table, figures, shown

_STEPS = ("split", "multiply", "merge")
_AFTER = key_switch(kind="profile")
_BEFORE = _AFTER.model_copy(update={"options": _AFTER.options | ORIGINAL})
_PAIRS = {
    "B, hybrid": {
        "tensorfhe": key_switch("neo-B", "profile", variant="tensorfhe"),
        "neo": key_switch("neo-B", "profile", klss=False),
    },
    "C, KLSS": {"neo on tensorfhe's kernels": _BEFORE, "neo": _AFTER},
}
_FUSED = key_switch(kind="profile", ip_cores="tensor")
_UNFUSED = key_switch(kind="profile", ip_cores="tensor", fuse=False)
_WIDTHS = {36: (SET, "neo-claim-07"), 48: ("gme-48", "neo-claim-08")}
_LAST_STAGE = "NTT 4"


def _stacked(bars: Mapping[str, Mapping[str, float]], unit: str, records: list[Record]) -> Drawing:
    """Each bar has seconds by step."""
    steps = [step for step in (*_STEPS, "whole") if any(step in bar for bar in bars.values())]
    table = Table(["Kernel", "Origin", *(f"{s.capitalize()} (us)" for s in steps), "Total (us)"])
    for title, bar in bars.items():
        times = (*map(bar.get, steps), sum(bar.values()))
        table.add(title, "measured", *(shown(seconds, 1e-6) for seconds in times))
    if not bars:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(7, 1.6 + 0.35 * len(bars), 1, 1)
    in_us = {title: {step: 1e6 * s for step, s in bar.items()} for title, bar in bars.items()}
    style.stacked_bars(axes, in_us, steps)
    axes.set_xlabel(f"kernel time for {unit} (µs)")
    axes.grid(axis="x")
    style.legend_above(figure, axes)
    style.origin_line(figure, "Measured by Nsight Systems on:", records)
    return Drawing(table, figure)


def _products(params: str) -> dict[str, Cell]:
    options = {"batch": 128, "level": 0, "klss": False, "fuse": False, "streams": "1"}
    return {
        unit: Cell(
            workload="ntt", params=params, variant="neo", options=options | more, kind="profile"
        )
        for unit, more in (("INT8", {"fp64": False}), ("FP64", {}))
    }


def _draw_product(results: Results) -> Drawing:
    bars: dict[str, dict[str, float]] = {}
    records = []
    findings: dict[str, Finding | str] = {}
    for bits, (params, claim) in _WIDTHS.items():
        cells = _products(params)
        findings[claim] = f"needs a profile of neo's unfused ntt on {params}"
        if len(pair := measured(results, cells.values())) < len(cells):
            continue
        old, new = (
            {
                s: sum(k.seconds for k in r.kernels if k.stage == f"{_LAST_STAGE} {s}")
                for s in _STEPS
            }
            for r in pair
        )
        bars |= {f"{bits} bits, {unit}": bar for unit, bar in zip(cells, (old, new), strict=True)}
        records += pair
        text = (
            "With each step a kernel of its own, as in the figure. All three are bound by memory."
        )
        findings[claim] = Finding(
            sum(old.values()) / sum(new.values()), "measured", tuple(pair), text
        )
    return replace(_stacked(bars, "the product", records), findings=findings)


def _draw_steps(results: Results) -> Drawing:
    whole = {"tensorfhe's": _BEFORE, "fused": _FUSED}
    bars = {}
    for name in KERNEL_CLASSES[:2]:
        for title, cell in (whole | ({"on CUDA cores": _AFTER} if name == "IP" else {})).items():
            if record := results.ok(cell):
                bars[f"{name}, {title}"] = {"whole": seconds_in(record.kernels, name)}
        if record := results.ok(_UNFUSED):
            bars[f"{name}, unfused"] = {s: seconds_in(record.kernels, name, s) for s in _STEPS}
    return _stacked(bars, "one key switch", measured(results, [*whole.values(), _UNFUSED]))


def _draw_rates(results: Results) -> Drawing:
    table = Table(["Set", "System", "Origin", *(f"{name} (per second)" for name in KERNEL_CLASSES)])
    for system, rates in published("neo-tab-7").items():
        table.add("B", system, "quoted", *rates)
    finding: Finding | str = "needs profiles of keyswitch on neo-B, on tensorfhe and on neo"
    for title, cells in _PAIRS.items():
        if len(pair := measured(results, cells.values())) < len(cells):
            continue
        old, new = ([1 / seconds_in(r.kernels, name) for name in KERNEL_CLASSES] for r in pair)
        for system, rates in zip(cells, (old, new), strict=True):
            table.add(title, system, "measured", *map(figures, rates))
        ratios = [after / before for before, after in zip(old, new, strict=True)]
        table.add(title, "Speedup", "measured", *map(figures, ratios))
        if title.startswith("B"):
            text = "Our tensorfhe fuses its splitting and merging, as neo does."
            finding = Finding(ratios[-1], "measured", tuple(pair), text)
    return Drawing(table, findings={"neo-claim-04": finding})


PRODUCT = Exhibit(
    "neo-fig-3",
    "A modular product of 2^19 x 16 x 16 on INT8 and on FP64 tensor cores",
    _draw_product,
    cells=fewer(
        lambda scale: [c for params, _ in _WIDTHS.values() for c in _products(params).values()],
        lambda cell: cell.params == SET,
    ),
    sides=TOGETHER,
    method="It is the last stage of the radix-16 NTT of 128 limbs, which has that shape and"
    " no twiddles. So the transform's oracle checks it. Each step is a kernel of its own.",
    deviations=(
        "INT8 products of equal weight share a sum, so 25 and 36 of them leave 9 and 11 to merge.",
    ),
)
STEPS = Exhibit(
    "neo-fig-13",
    "BConv and IP before and after, and their three steps",
    _draw_steps,
    cells=lambda scale: [_BEFORE, _AFTER, _FUSED, _UNFUSED],
    sides=TOGETHER,
    method=f"Kernel times in a KLSS key switch on {SET}. Splitting includes the scaling and"
    " reordering before a product, and merging the reordering after it. They can be timed only"
    " apart, with fuse=false, where each goes through device memory.",
    deviations=(IN_SMALL_BATCHES, "IP is forced onto tensor cores, except where the bar says not."),
)
RATES = Exhibit(
    "neo-tab-7",
    "The rates of BConv, IP and the NTT",
    _draw_rates,
    cells=lambda scale: [cell for cells in _PAIRS.values() for cell in cells.values()],
    sides=TOGETHER,
    method="The paper does not say what one call is. Ours is all of that kernel's work in one"
    " ciphertext's key switch, so only the speedups can be compared. BConv includes the scalings"
    " and additions round it. The rates come from kernel times under Nsight Systems.",
    deviations=(
        "Set B has no KLSS parameters, and the hybrid method's IP is one kernel in both systems."
        " The rows for set C show what Neo changes.",
        IN_SMALL_BATCHES,
    ),
)
