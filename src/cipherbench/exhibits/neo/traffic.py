"""The traffic that a key switch needs, and Nsight Compute's count of it."""

from itertools import product

from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.neo.cells import (
    BATCH,
    KERNEL_CLASSES,
    SET,
    SET_C_FOR_B,
    SMALL_BATCH,
    TOP,
    kernel_class,
    key_switch,
)
from cipherbench.exhibits.neo.model import Sizes, traffic
from cipherbench.parameters import load_parameters
from cipherbench.records import Record
from cipherbench.tables import Table, shown

_LEVELS = (7, 15, 23, TOP)
_COUNTED = {
    ("matrix products", 15): key_switch(kind="counters", level=15),
    ("matrix products", TOP): key_switch(kind="counters"),
    ("tensorfhe's", TOP): key_switch(kind="counters", dataflow=False),
}
_MODEL = (
    "In the paper's Algorithms 1 and 3 each product reads its operand, and reads and writes its"
    " sum. A batch reads the key once. No cache is assumed."
)


def _bytes(params: str, klss: bool, batch: int, as_matrices: bool) -> dict[int, dict[str, float]]:
    """By level and class of kernel, for one ciphertext."""
    parameters = load_parameters(params)
    sizes, limb = Sizes.at_levels(parameters, klss), 8 * parameters.limb_size
    return {
        level: {name: n * limb for name, n in traffic(sizes[level], batch, as_matrices).items()}
        for level in _LEVELS
    }


def _percentages(moved: dict[str, float]) -> dict[str, float]:
    return {name: 100 * part / sum(moved.values()) for name, part in moved.items()}


def _draw_shares(results: Results) -> Drawing:
    methods = {
        "hybrid": _bytes("neo-B", False, BATCH, False),
        "KLSS": _bytes(SET, True, BATCH, False),
    }
    table = Table(
        ["Level", "Method", "Origin", *(f"{f} (%)" for f in KERNEL_CLASSES), "Total (MB)"]
    )
    figure, [[axes]] = style.new_figure(7, 3.8, 1, 1)
    bars = {}
    for y, (level, method) in enumerate(product(_LEVELS, methods)):
        total, shares = sum(methods[method][level].values()), _percentages(methods[method][level])
        table.add(level, method, "derived", *map(shown, shares.values()), shown(total, 1e6))
        axes.text(100, y, f" {total / 1e6:,.0f} MB", va="center")
        bars[f"level {level}, {method}"] = shares
    style.stacked_bars(axes, bars, KERNEL_CLASSES)
    axes.set(xlim=(0, 115), xticks=range(0, 101, 20))
    axes.set_xlabel("share of one key switch's traffic (%)")
    style.legend_above(figure, axes)
    style.origin_line(figure, f"Derived: hybrid on neo-B, and KLSS on {SET}.", [])
    text = "For the algorithms as printed. This model was chosen knowing the published shares."
    judged = _percentages(methods["KLSS"][TOP])
    claims = {"neo-claim-05": judged["BConv"], "neo-claim-06": judged["IP"]}
    return Drawing(table, figure, {k: Finding(v, "derived", (), text) for k, v in claims.items()})


def _counted(record: Record, field: str) -> list[str]:
    """By class of kernel, in MB for one ciphertext."""
    sums = (
        sum(getattr(k, field) for k in record.traffic if kernel_class(k) == f)
        for f in KERNEL_CLASSES
    )
    return [shown(moved / SMALL_BATCH, 1e6) for moved in sums]


def _draw_savings(results: Results) -> Drawing:
    forms = {
        "as printed": _bytes(SET, True, SMALL_BATCH, False),
        "matrix products": _bytes(SET, True, SMALL_BATCH, True),
    }
    table = Table(["Level", "Kernels", "Origin", "Traffic", *(f"{f} (MB)" for f in KERNEL_CLASSES)])
    for level in _LEVELS:
        for form, moved in forms.items():
            table.add(
                level, form, "derived", "needed", *(shown(b, 1e6) for b in moved[level].values())
            )
        for (form, at), cell in _COUNTED.items():
            if at == level and (record := results.ok(cell)):
                if all(kernel.dram_bytes is not None for kernel in record.traffic):
                    table.add(level, form, "measured", "DRAM", *_counted(record, "dram_bytes"))
                table.add(level, form, "measured", "L2", *_counted(record, "l2_bytes"))

    figure, [panels] = style.new_figure(8, 3.2, 1, 2, sharey=True)
    for axes, name in zip(panels, KERNEL_CLASSES, strict=False):
        heights = {form: [moved[k][name] / 1e6 for k in _LEVELS] for form, moved in forms.items()}
        style.grouped_bars(axes, list(map(str, _LEVELS)), heights)
        axes.set(title=name, xlabel="level")
        axes.grid(axis="y")
    panels[0].set_ylabel("MB for one key switch")
    style.legend_above(figure, panels[0])
    style.origin_line(figure, f"Derived, for KLSS on {SET}. The table has measured points.", [])
    return Drawing(table, figure)


SHARES = Exhibit(
    "neo-fig-2",
    "Where a key switch's traffic goes, before Neo's changes",
    _draw_shares,
    method=f"{_MODEL} A transform has two passes. neo-fig-15 has Nsight Compute's counts.",
    deviations=(
        SET_C_FOR_B,
        "The paper gives neither its model nor its levels below 35. Ours is the literal reading of"
        " its algorithms, but was chosen knowing that it agrees with the printed shares. So that"
        " agreement is weak evidence.",
    ),
)
SAVINGS = Exhibit(
    "neo-fig-15",
    "The traffic of BConv and IP, as printed and as matrix products",
    _draw_savings,
    cells=fewer(lambda scale: list(_COUNTED.values()), lambda cell: "level" not in cell.options),
    method=f"{_MODEL} A matrix product reads each operand once, and writes each result once. The"
    " measured rows are Nsight Compute's bytes to and from DRAM, and between L2 and the"
    f" multiprocessors, tables included. All are for one ciphertext in a batch of {SMALL_BATCH}.",
    deviations=(
        "No kernel here is as wasteful as the printed ones. Those of tensorfhe keep their sums in"
        " registers: BConv reads a source once for every four results, and IP a digit once for"
        " each key digit.",
        "The NTT moves more than it needs: it also reads its twiddles, and spills registers.",
    ),
)
