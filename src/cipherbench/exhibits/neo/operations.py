"""Whole operations: the paper's table of them, and what each of Neo's steps is worth."""

from cipherbench.claims.catalogue import published
from cipherbench.exhibits import style
from cipherbench.exhibits.base import (
    Drawing,
    Exhibit,
    Results,
    fewer,
    gain,
    label,
    measured,
    variants_for,
)
from cipherbench.exhibits.neo.cells import (
    BATCH,
    BY_WORKLOAD,
    CUMULATIVE,
    KLSS_IS,
    ORDER_OF_STEPS,
    PRINTED,
    PRINTED_IS,
    SET,
    TOP,
)
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import Value, Variant, find_variant

_OPERATIONS = {
    "HMult": "hmult",
    "HRotate": "hrotate",
    "PMult": "pmult",
    "HAdd": "hadd",
    "PAdd": "padd",
    "Rescale": "rescale",
}
_SETS: dict[str, tuple[str, dict[str, Value]]] = {
    "A": ("gpu", {"batch": BATCH}),
    "B": ("gpu", {"batch": BATCH}),
    "C": ("gpu", {"batch": BATCH}),
    "E": ("gpu", {}),
    "H": ("cpu", {"level": TOP}),
}
_QUICK_SETS = "CEH"
_ELEMENT_WISE = ("pmult", "hadd", "padd")
"""The printed baseline has tensorfhe's kernels for these, so it shares their cells."""
_WITHOUT_TENSOR_CORES: dict[str, Value] = {"fuse": False}


def _rows(letter: str) -> list[tuple[str, Variant, list[Cell]]]:
    """List a set's rows. A variant that defaults to KLSS has one only if the set is for KLSS."""
    device, settings = _SETS[letter]
    systems: list[tuple[str, Variant, dict[str, Value]]] = [
        (label(variant), variant, {})
        for variant in variants_for(_OPERATIONS.values(), device)
        if "alpha-tilde" in published("neo-tab-4")[letter]
        or variant.with_defaults({}).get("klss") != "true"
    ]
    if letter == "E":  # The paper runs HEonGPU on this set.
        systems += [
            ("tuned, without tensor cores", find_variant("tuned"), _WITHOUT_TENSOR_CORES),
            ("heongpu", find_variant("heongpu"), {}),
        ]
    if settings.get("batch") == BATCH:
        systems.insert(0, ("the printed baseline", find_variant("tensorfhe"), PRINTED))

    def cell(workload: str, variant: Variant, own: dict[str, Value]) -> Cell:
        options = settings if own is PRINTED and workload in _ELEMENT_WISE else settings | own
        return Cell(
            workload=workload, params=f"neo-{letter}", variant=variant.name, options=options
        )

    return [
        (title, variant, [cell(workload, variant, own) for workload in _OPERATIONS.values()])
        for title, variant, own in systems
    ]


def _operation_cells(scale: Scale) -> list[Cell]:
    cells = (
        cell
        for letter in _SETS
        for _, variant, cells in _rows(letter)
        if scale == "paper" or (letter in _QUICK_SETS and variant.kind != "library")
        for cell in cells
    )
    return list(dict.fromkeys(cells))


def _draw_operations(results: Results) -> Drawing:
    columns = (f"{name} (us)" for name in _OPERATIONS)
    table = Table(["Set", "System", "Origin", *columns, "HAdd (GB/s)", "Notes"])
    for letter in _SETS:
        for system, times in published("neo-tab-6")[letter].items():
            table.add(letter, system, "quoted", *times, "", "")
        for title, _, cells in _rows(letter):
            add = results.ok(cells[list(_OPERATIONS).index("HAdd")])
            moved = (
                add.least_bytes / add.median_s if add and add.least_bytes and add.median_s else 0
            )
            if any(map(results.ok, cells)):
                row = [*map(results.time, cells), round(moved / 1e9) or "", results.notes(cells)]
                table.add(
                    letter, title, "measured", *row, cells=(c for c in cells if results.ok(c))
                )
    return Drawing(table)


def _hmult(variant: str, options: dict[str, Value] | None = None, params: str = SET) -> Cell:
    chosen = {"batch": BATCH, **(options or {})}
    return Cell(workload="hmult", params=params, variant=variant, options=chosen)


_TENSORFHE, _NEO = _hmult("tensorfhe", PRINTED), _hmult("neo")
_STEPS = {
    "the printed baseline": _TENSORFHE,
    **{title: _hmult("neo", options) for title, options in CUMULATIVE.items()},
    "neo, hybrid": _hmult("neo", {"klss": False}),
    "neo, unfused": _hmult("neo", {"fuse": False}),
    "tensorfhe: fused, with sums in registers": _hmult("tensorfhe"),
    "hundred_x: hybrid, CUDA cores": _hmult("hundred_x"),
    "tuned, unfused: hybrid, CUDA cores": _hmult("tuned", _WITHOUT_TENSOR_CORES),
    "tuned, unfused: KLSS, CUDA cores": _hmult("tuned", _WITHOUT_TENSOR_CORES | {"klss": True}),
    "tuned: hybrid, BConv on INT8": _hmult("tuned"),
}
_OTHER_SETS = [_hmult("neo", params=params) for params in ("neo-D", "neo-G")] + [
    Cell(workload="rescale", params=params, variant="neo", options={"batch": BATCH})
    for params in (SET, f"{SET}-ds")
]


def _steps() -> dict[str, Cell]:
    plug_ins = (v.name for v in variants_for("hmult", "gpu") if not v.built_in)
    return _STEPS | {f"({name})": _hmult(name) for name in plug_ins}


def _draw_ablation(results: Results) -> Drawing:
    ratios = ["Speedup over the printed baseline", "Over neo"]
    table = Table(
        ["Set", "Operation", "System", "Origin", "Time (us)", *ratios, "Key (MB)", "Notes"]
    )
    bars = {title: record for title, cell in _steps().items() if (record := results.ok(cell))}
    for title, r in [*bars.items(), *(("neo", r) for r in measured(results, _OTHER_SETS))]:
        gains = {old: gain(results, old, r.cell) for old in (_TENSORFHE, _NEO)}
        row = [results.time(r.cell), *map(shown, gains.values()), shown(r.costs.key_bytes, 1e6)]
        row.append(results.notes([r.cell]))
        used = [r.cell, *filter(gains.get, gains)]
        table.add(r.cell.params, r.cell.workload, title, "measured", *row, cells=used)
    if not bars:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 1.3 + 0.24 * len(bars), 1, 1)
    for y, record in enumerate(bars.values()):
        colour = find_variant(record.cell.variant).colour
        bar = axes.barh(
            y, (record.median_s or 0) * 1e6, 0.7, color=colour, xerr=style.error_bar(record)
        )
        axes.bar_label(bar, [results.time(record.cell)], padding=3)
    axes.set(yticks=range(len(bars)), yticklabels=list(bars), ylim=(len(bars) - 0.5, -0.5))
    axes.set_xlabel("Time to multiply two ciphertexts (µs)")
    axes.margins(x=0.1)
    axes.grid(axis="x")
    note = (
        f"The bars are medians with 95% intervals, on {SET} in batches of {BATCH}. Each + adds one"
        " of Neo's steps to the earlier ones. They were measured on:"
    )
    style.origin_line(figure, note, list(bars.values()))
    return Drawing(table, figure)


TIMES = Exhibit(
    "neo-tab-6",
    f"Time of each basic operation at level {TOP}",
    _draw_operations,
    cells=fewer(_operation_cells, lambda cell: cell.workload == "hmult"),
    sides=BY_WORKLOAD,
    method="HMult and HAdd multiply and add two ciphertexts, PMult and PAdd take a plaintext"
    " instead, and HRotate rotates a ciphertext's slots. Each time is the median for one"
    f" ciphertext. Sets A to C run in batches of {BATCH}, and sets E and H one at a time. As in the"
    " paper, set H runs on the CPU and the others on the GPU. neo switches keys by the KLSS method,"
    " and the other variants by the hybrid method. Like HEonGPU, hundred_x uses no tensor cores,"
    f" and neither does tuned with fuse=false. {PRINTED_IS}",
    deviations=(
        "The paper says that its times are for a batch, but they can only be for one ciphertext."
        " Even then its HAdd implies 2,457 GB/s, which is more than an A100's 1,555 GB/s.",
        "The quoted rows ran on the paper's hardware, so we give no ratio to them.",
    ),
)
ABLATION = Exhibit(
    "cipherbench-neo",
    "Whether Neo's techniques beat a tuned hybrid key switch",
    _draw_ablation,
    cells=fewer(
        lambda scale: [*_steps().values(), *_OTHER_SETS],
        lambda cell: cell in (_TENSORFHE, _NEO, _hmult("tuned")),
    ),
    method=f"{KLSS_IS} {PRINTED_IS} {ORDER_OF_STEPS}"
    " Each row that starts with + adds one of Neo's steps to the row above, and"
    " each of the next two rows takes one feature away from neo. BConv is base conversion, and IP"
    " is the inner product with the key. The unfused rows of tuned (fuse=false) use our engine's"
    " separate kernels and no tensor cores. The table's last rows run neo on the paper's other KLSS"
    f" sets, and compare rescaling by one prime with rescaling by two ({SET}-ds).",
)
