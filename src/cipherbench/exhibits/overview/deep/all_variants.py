"""What bootstrapping achieves on each set, the applications on `boot`, and their kernels."""

from collections import defaultdict

from cipherbench.claims.catalogue import published
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, gain, label, measured
from cipherbench.exhibits.overview.deep.cells import (
    THREE,
    TITLES,
    bits,
    cell,
    seconds_per_slot_and_level,
    variants,
)
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import Value, find_variant

_SETS = [f"neo-{name}" for name in ("A-boot", "B-boot", "C-boot", "D", "F", "G")]
_OPENFHE = cell("bootstrap", "gme", "openfhe", tolerance="0.01")
_ALL_IMAGES = cell("resnet20", "boot", "tuned", batch=4, images=100)
_BASELINE = "hundred_x"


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
        )
    for system, values in published("cipherbench-bootstrap").items():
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
        baseline = cell(r.cell.workload, "boot", _BASELINE)
        table.add(
            *(
                r.cell.workload,
                label(find_variant(r.cell.variant)),
                r.cell.options_text,
                "measured",
            ),
            *(shown(r.median_s, 1e-3), shown(gain(results, baseline, r.cell))),
            *(_counter(r, "bootstraps"), _peak(r), f"{r.check.worst_error:.1e}"),
            *(shown(r.clear.worst_error), r.accuracy.images, r.accuracy.right),
            *(r.clear.right, r.clear.agreeing, results.notes([r.cell])),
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
    figure, [[axes]] = style.new_figure(7, 3.6, 1, 1)
    style.grouped_bars(axes, [TITLES[workload] for workload in THREE], series)
    style.log_y(axes)
    axes.set_ylim(bottom=1)
    axes.set_ylabel("Time for one (ms)")
    style.legend_above(figure, axes)
    style.origin_line(figure, "Measured medians on boot, on:", drawn)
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
            table.add(r.cell.workload, r.cell.params, r.cell.variant, "measured", *row)
    return Drawing(table)


BOOTSTRAPPING = Exhibit(
    "cipherbench-bootstrap",
    "Bootstrapping on each set",
    _draw_bootstrapping,
    cells=_bootstrap_cells,
    method="The median time for one ciphertext of 2^15 slots, whose real and imaginary parts are"
    " uniform in [-1, 1]. Precision is that of the worst slot's complex error. The levels left are"
    " those that a circuit may spend before it must bootstrap again. Sparse log PQ is the modulus"
    " of the only key under the sparse secret, and the failure probability is derived, for one"
    " ciphertext. Peak memory is the device's, or for a CPU variant the host's.",
    deviations=(
        "openfhe runs its own circuit, and is held to a looser tolerance. It takes one prime a"
        " level, so it runs on gme and not on boot.",
        "The quoted rows were measured on an H100 outside this harness.",
    ),
    headline=True,
)
APPLICATIONS = Exhibit(
    "cipherbench-deep",
    "HELR and ResNet on boot",
    _draw_applications,
    cells=fewer(_application_cells, lambda cell: cell.variant in (_BASELINE, "tuned")),
    method="HELR's time and bootstraps are for one of 32 iterations, and ResNet's for one image."
    " Error is the largest in a weight or a logit, from the same polynomials in the clear. Right in"
    " clear and Agreeing are of the training without encryption, or the network with a true ReLU.",
    deviations=(
        "HELR draws its mini-batches of 1,024 from 800 images, and is scored on 200 more.",
    ),
)
KERNELS = Exhibit(
    "cipherbench-deep-stages",
    "Where bootstrapping's time goes",
    _draw_kernels,
    cells=fewer(_profiles, lambda cell: (cell.workload, cell.variant) == ("bootstrap", "tuned")),
    method="Kernel time by Nsight Systems, summed by stage. Products with diagonals count as other,"
    " except in tuned's baby_steps. Kernels that overlap are each counted in full.",
)
