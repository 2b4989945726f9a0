"""Our own exhibits on multiplication: its speed, its kernels, and what each option is worth."""

from collections import defaultdict

from cipherbench.claims.catalogue import published
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, label, variants_for
from cipherbench.exhibits.overview.ceiling import SETS
from cipherbench.records import Cell, Kind, Record
from cipherbench.records.ratios import Ratio, speedup
from cipherbench.tables import Table, figures, microseconds
from cipherbench.variants import Value, Variant, all_variants

_BASELINE = "openfhe"
_QUICK_ABLATIONS = ("hundred_x", "tuned")
_STAGES = ["tensor", "mod_up", "inner_product", "mod_down", "other"]


def _hmult(params: str, variant: str, kind: Kind = "timing") -> Cell:
    return Cell(workload="hmult", params=params, variant=variant, kind=kind)


def _ratio(baseline: Record | None, record: Record) -> tuple[str, str]:
    ratio = speedup(baseline, record) if baseline else Ratio(None, "the baseline is not measured")
    return figures(ratio.value) if ratio.value else "", ratio.note


def _joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))


def _draw_headline(results: Results) -> Drawing:
    columns = ["HMult (us)", f"Speedup over {_BASELINE}", "Peak device memory (GB)"]
    table = Table(["Set", "System", "Origin", *columns, "Notes"])
    for params in SETS:
        for variant in variants_for("hmult"):
            cell = _hmult(params, variant.name)
            if record := results.ok(cell):
                ratio, note = _ratio(results.ok(_hmult(params, _BASELINE)), record)
                peak = record.costs.peak_device_bytes
                row = [results.time(cell), ratio, f"{peak / 1e9:.2f}" if peak else ""]
                table.add(params, label(variant), "measured", *row, _joined(note, *record.cautions))
        for system, time in published("cipherbench-headline")[params].items():
            table.add(params, system, "quoted", time, "", "", "")
    return Drawing(table)


def _profiles() -> list[Cell]:
    return [
        _hmult(params, v.name, "profile") for params in SETS for v in variants_for("hmult", "gpu")
    ]


def _draw_kernels(results: Results) -> Drawing:
    table = Table(
        ["Set", "Variant", "Origin", "Stage", "Kernel", "Launches", "Time (us)", "Share (%)"]
    )
    cells = [cell for cell in _profiles() if cell in results.records]
    records = [record for record in map(results.ok, cells) if record]
    for cell in cells:
        kernels = results.records[cell].kernels
        if not kernels:
            table.add(cell.params, cell.variant, "", "", "No kernel data", "", "", "")
        for k in kernels:
            share = 100 * k.seconds / sum(other.seconds for other in kernels)
            row = [k.stage, k.name, f"{k.launches:g}", microseconds(k.seconds), f"{share:.1f}"]
            table.add(cell.params, cell.variant, "measured", *row)
    if not records:
        return Drawing(table)

    figure, [[axes]] = style.new_figure(9, 1.6 + 0.5 * len(cells), 1, 1)
    known = list(dict.fromkeys([*_STAGES, *(k.stage for r in records for k in r.kernels)]))
    bars: dict[str, dict[str, float]] = {}
    for y, cell in enumerate(cells):
        stages = bars[f"{cell.variant}, {cell.params}"] = defaultdict(float)
        for kernel in results.records[cell].kernels:
            stages[kernel.stage] += kernel.seconds * 1e6
        total = sum(stages.values())
        axes.text(total, y, f" {total:.0f}" if stages else " No kernel data", va="center")
    style.stacked_bars(axes, bars, known, 0.65)
    axes.set_xlabel("kernel time in one hmult (µs)")
    axes.set_xlim(0, axes.get_xlim()[1] * 1.04)
    axes.grid(axis="x")
    style.legend_above(figure, axes, columns=5)
    style.origin_line(figure, "Measured by Nsight Systems, in runs of their own, on:", records)
    return Drawing(table, figure)


def _changes(variant: Variant) -> list[dict[str, Value]]:
    """The defaults, each option at each other value, and all switches flipped together."""
    askers = [variant, *(other for other in all_variants().values() if other.built_in)]
    extra_work = {name for other in askers for name in other.baseline_options}
    options = {name: o for name, o in variant.options.items() if name not in extra_work}
    flipped = {name: not o.default for name, o in options.items() if isinstance(o.default, bool)}
    singles: list[dict[str, Value]] = [{name: value} for name, value in flipped.items()]
    singles += [{name: c} for name, o in options.items() for c in o.choices if c != o.default]
    if len(flipped) > 1:
        singles.append(dict(flipped))
    return [{}, *singles] if singles else []


def _ablations() -> list[Cell]:
    return [
        Cell(workload="hmult", params=SETS[0], variant=variant.name, options=options)
        for variant in variants_for("hmult")
        for options in _changes(variant)
    ]


def _draw_options(results: Results) -> Drawing:
    table = Table(["Variant", "Options", "Origin", "HMult (us)", "Speed against defaults", "Notes"])
    for cell in _ablations():
        if record := results.ok(cell):
            ratio, note = _ratio(results.ok(_hmult(cell.params, cell.variant)), record)
            row = [results.time(cell), ratio, _joined(record.description, note, *record.cautions)]
            table.add(cell.variant, cell.options_text or "defaults", "measured", *row)
    return Drawing(table)


HEADLINE = Exhibit(
    "cipherbench-headline",
    "Multiplication with relinearisation at N = 2^16",
    _draw_headline,
    cells=lambda scale: [
        _hmult(s, variant.name) for s in SETS for variant in variants_for("hmult")
    ],
    method="The median time of one multiplication at the top level. Both sets have log Q = 1296 and"
    " dnum = 3. Peak memory includes CUDA's context and every copy of the operands.",
    deviations=(
        "The quoted libraries were timed outside this harness, so no ratio to them is given.",
        "The OpenFHE wheel is a generic build without AVX.",
    ),
    headline=True,
)
KERNELS = Exhibit(
    "cipherbench-kernels",
    "Where a multiplication's GPU time goes",
    _draw_kernels,
    cells=fewer(lambda scale: _profiles(), lambda cell: cell.params == SETS[0]),
    method="Kernel times from Nsight Systems, each under the innermost NVTX range of its launch."
    " Where two kernels overlap, the time goes to the earlier one. Profiled runs give no timings.",
    deviations=("A kernel that fuses several stages counts wholly towards one of them.",),
)
OPTIONS = Exhibit(
    "cipherbench-options",
    f"What each option is worth to a multiplication on {SETS[0]}",
    _draw_options,
    cells=fewer(
        lambda scale: _ablations(), lambda c: len(c.options) < 2 and c.variant in _QUICK_ABLATIONS
    ),
    method="Each option is changed alone, and then all of a variant's switches together. Options"
    " that only add work, to match another variant's, are left out.",
    deviations=(
        "An option that picks the path its default already takes shows the drift between runs,"
        " which on a shared CPU is wider than any one run's interval.",
    ),
)
