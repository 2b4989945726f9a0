"""The memory traffic that a key switch needs, and Nsight Compute's count of it."""

from itertools import accumulate, product

from cipherbench.claims.catalogue import claim
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.neo.cells import (
    BATCH,
    KERNEL_CLASSES,
    KERNELS_ARE,
    KLSS_IS,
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
from cipherbench.tables import Table, figures, shown

_LEVELS = (7, 15, 23, TOP)
_COUNTED = {
    ("matrix products", 15): key_switch(kind="counters", level=15),
    ("matrix products", TOP): key_switch(kind="counters"),
    ("as printed", TOP): key_switch(kind="counters", dataflow=False, register_sums=False),
    ("sums in registers", TOP): key_switch(kind="counters", dataflow=False),
}
_MODEL = (
    "We count bytes for the paper's Algorithms 1 and 3 as printed, in which every multiplication"
    " reads its operand, and reads and writes its sum. A batch reads the key once, and nothing is"
    " cached."
)
_CLAIMS = {
    "BConv": ("neo-claim-05", "base conversion"),
    "IP": ("neo-claim-06", "the inner product"),
}


def _bytes(params: str, klss: bool, batch: int, as_matrices: bool) -> dict[int, dict[str, float]]:
    """Count one ciphertext's bytes, by level and by class of kernel."""
    parameters = load_parameters(params)
    sizes, limb = Sizes.at_levels(parameters, klss), 8 * parameters.limb_size
    return {
        level: {name: n * limb for name, n in traffic(sizes[level], batch, as_matrices).items()}
        for level in _LEVELS
    }


def _percentages(moved: dict[str, float]) -> dict[str, float]:
    return {name: 100 * part / sum(moved.values()) for name, part in moved.items()}


def _share_findings(moved: dict[str, float]) -> dict[str, Finding | str]:
    shares = _percentages(moved)
    return {
        name: Finding(
            shares[kernel],
            "derived",
            explanation=f"By our count of the paper's printed algorithms, {words} causes"
            f" {figures(shares[kernel])}% of the traffic, against the published"
            f" {claim(name).as_published}. We chose that way of counting with the published shares"
            " in view, so agreement is weak evidence.",
        )
        for kernel, (name, words) in _CLAIMS.items()
    }


def _draw_shares(results: Results) -> Drawing:
    methods = {
        "hybrid": _bytes("neo-B", False, BATCH, False),
        "KLSS": _bytes(SET, True, BATCH, False),
    }
    table = Table(
        ["Level", "Method", "Origin", *(f"{f} (%)" for f in KERNEL_CLASSES), "Total (MB)"]
    )
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 3.6, 1, 1)
    bars = {}
    for y, (level, method) in enumerate(product(_LEVELS, methods)):
        total, shares = sum(methods[method][level].values()), _percentages(methods[method][level])
        table.add(level, method, "derived", *map(shown, shares.values()), shown(total, 1e6))
        axes.text(100, y, f" {total / 1e6:,.0f} MB", va="center")
        bars[f"Level {level}, {method}"] = shares
    style.stacked_bars(axes, bars, KERNEL_CLASSES)
    printed = [claim(name).value for name, _ in _CLAIMS.values()]
    table.add(TOP, "KLSS", "quoted", *printed, "", "")
    y = list(bars).index(f"Level {TOP}, KLSS")
    style.mark_published(axes, list(accumulate(printed)), [y] * len(printed))
    axes.set(xlim=(0, 115), xticks=range(0, 101, 20))
    axes.set_xlabel("Share of one key switch's memory traffic (%)")
    style.legend_above(figure, axes)
    note = (
        f"The bars are derived from the sizes of neo-B (hybrid) and {SET} (KLSS). BConv is base"
        " conversion, IP the inner product and NTT the transform. The diamonds mark where the"
        " paper's BConv and IP end."
    )
    style.origin_line(figure, note, [])
    return Drawing(table, figure, _share_findings(methods["KLSS"][TOP]))


def _counted(record: Record, field: str) -> list[str]:
    """Give one ciphertext's measured megabytes for each class of kernel."""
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
                    dram = _counted(record, "dram_bytes")
                    table.add(level, form, "measured", "DRAM", *dram, cells=[cell])
                l2 = _counted(record, "l2_bytes")
                table.add(level, form, "measured", "L2", *l2, cells=[cell])

    figure, [panels] = style.new_figure(style.PAGE_WIDTH, 3, 1, 2, sharey=True)
    titles = {"BConv": "Base conversion (BConv)", "IP": "Inner product (IP)"}
    legend = "The paper's original algorithms", "Neo's matrix products"
    for axes, name in zip(panels, titles, strict=True):
        heights = {
            words: [moved[k][name] / 1e6 for k in _LEVELS]
            for words, moved in zip(legend, forms.values(), strict=True)
        }
        style.grouped_bars(axes, list(map(str, _LEVELS)), heights)
        axes.set(title=titles[name], xlabel="Level")
        axes.grid(axis="y")
    panels[0].set_ylabel("Traffic of one key switch (MB)")
    style.legend_above(figure, panels[0])
    note = f"The bars are derived from the sizes of KLSS on {SET}. They are not measurements."
    style.origin_line(figure, note, [])
    return Drawing(table, figure)


SHARES = Exhibit(
    "neo-fig-2",
    "Where a key switch's memory traffic goes, before Neo's changes",
    _draw_shares,
    method=f"{KERNELS_ARE} {KLSS_IS} {_MODEL} A transform passes over its data twice. neo-fig-15"
    " has the traffic that Nsight Compute measures for our kernels.",
    deviations=(
        SET_C_FOR_B,
        "The paper's text gives neither its model of traffic nor its levels below 35. Our model is"
        " the literal reading of its algorithms, but we chose it knowing that it agrees with the"
        " published shares. That agreement is therefore weak evidence.",
    ),
)
SAVINGS = Exhibit(
    "neo-fig-15",
    "Memory traffic saved by turning two kernels into matrix products",
    _draw_savings,
    cells=fewer(lambda scale: list(_COUNTED.values()), lambda cell: "level" not in cell.options),
    method=f"{KERNELS_ARE} {_MODEL} A matrix product reads each operand once and writes each result"
    " once. The measured rows are the bytes that Nsight Compute counts to and from device memory"
    " (DRAM), and between the L2 cache and the multiprocessors, including tables of constants."
    f" Every row is for one ciphertext in a batch of {SMALL_BATCH}.",
    deviations=(
        "Our printed kernels move less than the count says. A sum's first term does not read it,"
        " and both parts of the key share one read of a digit. The kernels with their sums in"
        " registers are those that tensorfhe has by default.",
        "The derived traffic of the NTT leaves out its twiddle factors and any spilled registers,"
        " which the measured rows include.",
    ),
)
