"""Our own exhibits on multiplication: its speed, its kernels, and what each option is worth."""

from collections import defaultdict

from cipherbench.exhibits import style
from cipherbench.exhibits.base import (
    Drawing,
    Exhibit,
    Results,
    fewer,
    label,
    measured,
    variants_for,
)
from cipherbench.exhibits.overview.ceiling import SETS
from cipherbench.records import Cell, Kind, Record
from cipherbench.records.ratios import Ratio, speedup
from cipherbench.tables import Table, figures, microseconds
from cipherbench.variants import Value, Variant, all_variants, find_variant

_BASELINE = "openfhe"
_QUICK_ABLATIONS = ("hundred_x", "tuned")
_WIDE_CHEDDAR = Cell(workload="hmult", params="gme", variant="cheddar", options={"word_bits": "64"})
_FOR_SMALL_RINGS = {"one_launch"}
"""Options that change nothing on the set of the ablations."""
_STAGES = {
    "tensor": "Tensor product",
    "mod_up": "Raising the modulus",
    "inner_product": "Product with the key",
    "mod_down": "Lowering the modulus",
    "other": "Other",
    "recover_limbs": "Recovering limbs (KLSS)",
}


def _hmult(params: str, variant: str, kind: Kind = "timing") -> Cell:
    return Cell(workload="hmult", params=params, variant=variant, kind=kind)


def _ratio(baseline: Record | None, record: Record) -> tuple[str, str]:
    ratio = speedup(baseline, record) if baseline else Ratio(None, "the baseline is not measured")
    return figures(ratio.value) if ratio.value else "", ratio.note


def _joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))


def _headline_cells() -> list[Cell]:
    """Of the peers, it has those on the GPU."""
    peers = (v for v in variants_for("hmult", "gpu", with_peers=True) if v.peer)
    names = [variant.name for variant in (*variants_for("hmult"), *peers)]
    cells = [*(_hmult(params, name) for params in SETS for name in names), _WIDE_CHEDDAR]
    return sorted(cells, key=lambda cell: SETS.index(cell.params))


def _draw_headline(results: Results) -> Drawing:
    columns = ["HMult (us)", f"Speedup over {_BASELINE}", "Peak device memory (GB)"]
    table = Table(["Set", "System", "Origin", *columns, "Notes"])
    for record in measured(results, _headline_cells()):
        cell, baseline = record.cell, _hmult(record.cell.params, _BASELINE)
        ratio, note = _ratio(results.ok(baseline), record)
        peak = record.costs.peak_device_bytes
        row = [results.time(cell), ratio, f"{peak / 1e9:.2f}" if peak else ""]
        system = ", ".join(filter(None, [label(find_variant(cell.variant)), cell.options_text]))
        notes, cells = _joined(note, *record.cautions), [cell, baseline] if ratio else [cell]
        table.add(cell.params, system, "measured", *row, notes, cells=cells)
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
            table.add(cell.params, cell.variant, "", "", "No kernel data", "", "", "", cells=[cell])
        for k in kernels:
            share = 100 * k.seconds / sum(other.seconds for other in kernels)
            row = [k.stage, k.name, f"{k.launches:g}", microseconds(k.seconds), f"{share:.1f}"]
            table.add(cell.params, cell.variant, "measured", *row, cells=[cell])
    if not records:
        return Drawing(table)

    height = min(1.6 + 0.28 * len(cells), style.PAGE_HEIGHT)
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, height, 1, 1)
    names = _STAGES | {
        k.stage: k.stage for r in records for k in r.kernels if k.stage not in _STAGES
    }
    bars: dict[str, dict[str, float]] = {}
    for y, cell in enumerate(cells):
        stages = bars[f"{cell.variant} on {cell.params}"] = defaultdict(float)
        for kernel in results.records[cell].kernels:
            stages[names[kernel.stage]] += kernel.seconds * 1e6
        total = sum(stages.values())
        axes.text(total, y, f" {total:.0f}" if stages else " No kernel data", va="center")
    style.stacked_bars(axes, bars, list(names.values()), 0.65)
    axes.set_xlabel("Time in GPU kernels for one multiplication (µs)")
    axes.set_xlim(0, axes.get_xlim()[1] * 1.04)
    axes.grid(axis="x")
    style.legend_above(figure, axes, columns=3)
    style.origin_line(
        figure, "Nsight Systems measured these times, in runs apart from the timed ones.", records
    )
    return Drawing(table, figure)


def _changes(variant: Variant) -> list[dict[str, Value]]:
    """List the defaults, each option at each other value, and all switches flipped together."""
    askers = [variant, *(other for other in all_variants().values() if other.built_in)]
    extra_work = {name for other in askers for name in other.baseline_options}
    left_out = extra_work | _FOR_SMALL_RINGS
    options = {name: o for name, o in variant.options.items() if name not in left_out}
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
            defaults = _hmult(cell.params, cell.variant)
            ratio, note = _ratio(results.ok(defaults), record)
            row = [results.time(cell), ratio, _joined(record.description, note, *record.cautions)]
            cells = [cell, defaults] if ratio else [cell]
            table.add(cell.variant, cell.options_text or "defaults", "measured", *row, cells=cells)
    return Drawing(table)


HEADLINE = Exhibit(
    "cipherbench-headline",
    "The time to multiply two ciphertexts, in each variant",
    _draw_headline,
    cells=fewer(lambda scale: _headline_cells(), lambda cell: not find_variant(cell.variant).peer),
    method="HMult is the median time to multiply two ciphertexts at their top level and to"
    " relinearise the product. Both parameter sets have polynomials of N = 2^16 coefficients and a"
    " modulus of 1296 bits, and switch keys in three digits. Peak memory includes CUDA's context"
    " and every copy of the operands.",
    deviations=(
        "With its default words of 32 bits, Cheddar has shorter primes of its own, and a modulus"
        " that is up to 1% shorter. Its pool starts with half of the card's memory, however little"
        " it needs. HEonGPU's memory is what it takes from its pool.",
        "The baseline is OpenFHE's Python wheel, a generic build without AVX vector instructions."
        " Speedups over it may be larger than those over a build for the host's processor.",
    ),
    headline=True,
)
KERNELS = Exhibit(
    "cipherbench-kernels",
    "Where a multiplication's GPU time goes",
    _draw_kernels,
    cells=fewer(lambda scale: _profiles(), lambda cell: cell.params == SETS[0]),
    method="Nsight Systems times each GPU kernel of one multiplication. A kernel belongs to the"
    " stage that launched it, which is its innermost NVTX range. The stages mod_up, inner_product"
    " and mod_down make up the key switch: they raise the modulus, multiply by the key, and lower"
    " the modulus again. The KLSS method of key switching adds recover_limbs. Where two kernels"
    " overlap, the shared time goes to the earlier one. Only the times of kernels come from"
    " profiled runs, and never the time of a whole operation.",
    deviations=("A kernel that fuses several stages counts wholly towards one of them.",),
)
OPTIONS = Exhibit(
    "cipherbench-options",
    f"What each option is worth to a multiplication, on the parameter set {SETS[0]}",
    _draw_options,
    cells=fewer(
        lambda scale: _ablations(), lambda c: len(c.options) < 2 and c.variant in _QUICK_ABLATIONS
    ),
    method="We change each of a variant's options alone, and then flip all of its on-or-off options"
    " together. A speed under 1 means that the change slows the multiplication down. We leave out"
    " options that only add work in order to match another variant.",
    deviations=(
        "Some options choose the path that the defaults already take. Their rows show only the"
        " drift between runs, which on a shared CPU can exceed any one run's interval.",
    ),
)
