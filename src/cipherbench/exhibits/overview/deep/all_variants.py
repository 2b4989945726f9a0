"""What bootstrapping achieves on each set, the applications on `boot`, and their kernels."""

from collections import defaultdict

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, label, measured
from cipherbench.exhibits.overview import quoted
from cipherbench.exhibits.overview.deep.cells import (
    CHEDDAR_POOL,
    PEERS,
    THREE,
    TITLES,
    bits,
    cell,
    seconds_per_slot_and_level,
    variants,
)
from cipherbench.records import Cell, Record, Scale
from cipherbench.records.ratios import Ratio, speedup
from cipherbench.tables import Table, figures, shown
from cipherbench.variants import Value, find_variant

_SETS = [f"neo-{name}" for name in ("A-boot", "B-boot", "C-boot", "D", "F", "G")]
_OPENFHE = cell("bootstrap", "gme", "openfhe", tolerance="0.01")
_ALL_IMAGES = cell("resnet20", "boot", "tuned", batch=4, images=100)
_BASELINE = "hundred_x"
_ITEMS = {"bootstrap": "one ciphertext", "helr": "one training iteration", "resnet20": "one image"}


def _bootstrap_cells(scale: Scale) -> list[Cell]:
    """The CPU's keys alone would not fit the 8 GB of the quick scale."""
    each = variants("bootstrap", "gpu" if scale == "quick" else None)
    on_boot = [cell("bootstrap", "boot", v.name) for v in each]
    if scale == "quick":
        return on_boot
    packings: list[dict[str, Value]] = [
        {"real": True},
        {"slots": 2**12},
        {"slots": 2**8},
        {"batch": 16},
    ]
    return [
        *on_boot,
        *(cell("bootstrap", "boot", "tuned", "timing", **options) for options in packings),
        _OPENFHE,
        *PEERS,
        *(cell("bootstrap", "gme", v.name) for v in each),
        *(cell("bootstrap", params, "tuned") for params in _SETS),
    ]


def _counter(record: Record, name: str) -> str:
    return f"{record.counters[name]:g}" if name in record.counters else ""


def _peak(record: Record) -> str:
    return shown(record.costs.peak_device_bytes or record.costs.peak_host_bytes, 1e9)


def _draw_bootstrapping(results: Results) -> Drawing:
    counters = {
        "log2 scale": "log_scale",
        "Sparse weight": "sparse_weight",
        "Sparse log PQ": "sparse_log_pq",
        "log2 failure": "log_failure",
    }
    first = ["Time (ms)", "Worst slot (bits)", "Levels left", "Per slot and level (ns)"]
    last = ["Set-up (s)", "Peak memory (GB)", "Security"]
    table = Table(["Set", "System", "Options", "Origin", *first, *counters, *last])
    for r in measured(results, _bootstrap_cells("paper")):
        table.add(
            *(r.cell.params, label(find_variant(r.cell.variant)), r.cell.options_text, "measured"),
            *(shown(r.median_s, 1e-3), bits(r), _counter(r, "levels_left")),
            shown(seconds_per_slot_and_level(r), 1e-9),
            *(_counter(r, name) for name in counters.values()),
            *(
                shown(r.costs.setup_s),
                _peak(r),
                "; ".join(dict.fromkeys([r.security_now, *r.cautions])),
            ),
            cells=[r.cell],
        )
    for system, values in quoted.peers("cipherbench-bootstrap", results).items():
        table.add("its own", system, "", "quoted", *values, *[""] * (len(counters) + len(last) + 1))
    return Drawing(table)


def _application_cells(scale: Scale) -> list[Cell]:
    each = variants("resnet20", "gpu" if scale == "quick" else None)
    cells = [cell(workload, "boot", v.name) for workload in THREE[1:] for v in each]
    deeper = [cell(workload, "boot", "tuned") for workload in TITLES if workload not in THREE]
    return cells if scale == "quick" else [*cells, _ALL_IMAGES, *deeper]


def _draw_applications(results: Results) -> Drawing:
    checks = ["Error", "Error from true ReLU", "Images", "Right", "Right in clear", "Agreeing"]
    costs = ["Time (ms)", f"Speedup over {_BASELINE}", "Bootstraps", "Peak memory (GB)"]
    table = Table(["Workload", "System", "Options", "Origin", *costs, *checks, "Notes"])
    for r in measured(results, _application_cells("paper")):
        assert r.check and r.clear and r.accuracy
        baseline = results.ok(cell(r.cell.workload, "boot", _BASELINE))
        ratio = speedup(baseline, r) if baseline else Ratio(None, "")
        notes = ["" if ratio.is_equally_secure else ratio.note, results.notes([r.cell])]
        table.add(
            *(
                r.cell.workload,
                label(find_variant(r.cell.variant)),
                r.cell.options_text,
                "measured",
            ),
            *(shown(r.median_s, 1e-3), shown(ratio.value)),
            *(_counter(r, "bootstraps"), _peak(r), f"{r.check.worst_error:.1e}"),
            *(shown(r.clear.worst_error), r.accuracy.images, r.accuracy.right),
            *(r.clear.right, r.clear.agreeing, "; ".join(filter(None, notes))),
            cells=[r.cell, baseline.cell] if baseline and ratio.value else [r.cell],
        )
    rows = {v.name: [cell(w, "boot", v.name) for w in THREE] for v in variants("resnet20")}
    series = {
        name: [(x.median_s or 0) * 1e3 if x else None for x in map(results.ok, cells)]
        for name, cells in rows.items()
        if measured(results, cells)
    }
    drawn = measured(results, [c for cells in rows.values() for c in cells])
    if not drawn:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 3.4, 1, 1)
    style.grouped_bars(axes, [f"{TITLES[w]}\n({_ITEMS[w]})" for w in THREE], series)
    for bars in axes.containers:
        axes.bar_label(bars, fmt=figures, fontsize=6.5, padding=1.5)
    style.log_y(axes)
    axes.set_ylim(bottom=1)
    axes.set_ylabel("Time (ms, log scale)")
    style.legend_above(figure, axes, columns=min(len(series), 5))
    note = f"The bars are measured medians on the parameter set boot.{style.missing_bars(series)}"
    style.origin_line(figure, note, drawn)
    return Drawing(table, figure)


def _profiles(scale: Scale) -> list[Cell]:
    cells = [cell("bootstrap", "boot", v.name, "profile") for v in variants("bootstrap", "gpu")]
    on_c = [cell("bootstrap", "neo-C-boot", name, "profile") for name in ("tensorfhe", "neo")]
    return [*cells, *on_c, cell("resnet20", "boot", "tuned", "profile")]


def _draw_kernels(results: Results) -> Drawing:
    columns = ["Stage", "Launches", "Time (ms)", "Share (%)"]
    table = Table(["Workload", "Set", "Variant", "Origin", *columns])
    for r in measured(results, _profiles("paper")):
        stages, total = defaultdict(list), sum(k.seconds for k in r.kernels)
        for kernel in r.kernels:
            stages[kernel.stage].append(kernel)
        for stage, kernels in sorted(stages.items()):
            seconds, launches = sum(k.seconds for k in kernels), sum(k.launches for k in kernels)
            row = [stage, f"{launches:g}", shown(seconds, 1e-3), f"{100 * seconds / total:.1f}"]
            table.add(
                r.cell.workload, r.cell.params, r.cell.variant, "measured", *row, cells=[r.cell]
            )
    return Drawing(table)


BOOTSTRAPPING = Exhibit(
    "cipherbench-bootstrap",
    "The time and precision of bootstrapping, on each parameter set",
    _draw_bootstrapping,
    cells=_bootstrap_cells,
    method="Bootstrapping refreshes a ciphertext so that it can be multiplied further. We give the"
    " median time for one ciphertext of 2^15 slots, whose real and imaginary parts are uniform in"
    " [-1, 1]. Precision is that of the slot with the largest complex error. The levels left are"
    " the multiplications in a row that a circuit may do before it must bootstrap again."
    " Bootstrapping briefly switches to a sparse secret key: Sparse weight counts that secret's"
    " non-zero coefficients, and Sparse log PQ is the size in bits of the modulus of the only key"
    " under it. The probability that one bootstrapping fails is derived. Peak memory is the GPU's,"
    " or the host's for a variant that runs on the CPU.",
    deviations=(
        "On the set boot our variants run a lean circuit, whose shortcuts the papers' sets do not"
        " take, so the difference between two sets is more than that of their primes.",
        "OpenFHE runs its own bootstrapping circuit, and is held to a looser tolerance. It needs"
        " one prime for each level, so it runs on the set gme and not on boot.",
        CHEDDAR_POOL,
        quoted.DEVIATION,
    ),
    headline=True,
)
APPLICATIONS = Exhibit(
    "cipherbench-deep",
    "Encrypted training (HELR) and image classification (ResNet), in each variant",
    _draw_applications,
    cells=fewer(_application_cells, lambda cell: cell.variant in (_BASELINE, "tuned")),
    method="HELR trains a logistic regression, and its time and bootstraps are for one of 32"
    " iterations. ResNet classifies images, and its figures are for one image. Both use the"
    " parameter set boot. Error is the largest difference in a weight or a class's score from the"
    " same polynomials computed without encryption. Right counts the images that were classified"
    " correctly. Right in clear counts them for training without encryption, or for the network"
    " with a true ReLU, and Agreeing counts the images on which the two give the same answer.",
    deviations=(
        "HELR draws its mini-batches of 1,024 from only 800 images, and is scored on 200 others.",
    ),
)
KERNELS = Exhibit(
    "cipherbench-deep-stages",
    "Where bootstrapping's time goes",
    _draw_kernels,
    cells=fewer(_profiles, lambda cell: (cell.workload, cell.variant) == ("bootstrap", "tuned")),
    method="Nsight Systems times each GPU kernel, and we sum those times by stage. The stages"
    " mod_up, inner_product, recover_limbs and mod_down make up the key switches. Products with a"
    " matrix's diagonals count as other, except that tuned has them in its stage baby_steps."
    " Where two kernels overlap, the shared time goes to the earlier one.",
)
