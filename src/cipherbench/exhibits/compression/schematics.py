"""The chapter's design: its operations, its three compressions, fusion and lazy evaluation."""

from functools import partial
from itertools import accumulate

import numpy as np

from cipherbench.circuits.precision import BOUND, DIGITS, Precision
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.compression.cells import JUDGED_SET, WIDTHS
from cipherbench.exhibits.drawing import descriptions, diagrams, grids, small_runs
from cipherbench.exhibits.drawing.grids import UNUSED, Span
from cipherbench.parameters import load_parameters
from cipherbench.tables import Table, shown
from cipherbench.workloads import WORKLOADS

_HEADER = "impls/compression/fragment.cuh"
_SUM, _KEPT = 23456, 2
_WAYS = ("load", "store", "draw")
_FRAGMENT = "A Fragment is a lane's 8 of the 256 values that a warp takes in one call."
_CHAIN = (
    f"The tracing backend's kernels for PMULT, HADD and PADD on {JUDGED_SET}, in 64-bit words. They"
    " are bound by memory, so bytes stand for time. A and B are a ciphertext's uniform half and its"
    " other, and P is a plaintext."
)


def fields(bits: int) -> list[int]:
    """The planes of a packed value, as fragment.cuh cuts it."""
    return [32] * (bits >= 32) + [size for size in (16, 8, 4, 2, 1) if bits & size]


def _draw_operations(results: Results) -> Drawing:
    table = Table(["Operation", "Meaning", "Origin", "Kernels (limbs written)"])
    for name in ("hadd", "padd", "pmult", "hmult", "hrotate"):
        kernels = descriptions.kernels_of(name, JUDGED_SET)
        table.add(name.upper(), WORKLOADS[name].summary.replace("`", ""), "derived", kernels)
    return Drawing(table)


def _draw_stages(results: Results) -> Drawing:
    p, base = load_parameters(JUDGED_SET), 2 * BOUND + 1
    half = p.polynomial_bytes(p.top) / 1e6
    digits = Precision(base**DIGITS // 2).digits(np.array(_SUM))[::-1].tolist()
    ciphertexts = [Span("stored", 0, half, "B", 0), Span("stored", half, 2 * half, "A", 0)]
    ciphertexts += [
        Span("seeded", 0, half, "B, and a seed", 0),
        Span("seeded", half, 2 * half, "", UNUSED),
    ]
    words = []
    for bits in WIDTHS.values():
        sizes, row = fields(bits), f"{bits} bits"
        words += [
            Span(row, e - n, e, str(n), 0) for n, e in zip(sizes, accumulate(sizes), strict=True)
        ]
        words.append(Span(row, bits, 64, "", UNUSED))
    compared = [
        Span(str(_SUM), k, k + 1, str(d), UNUSED * (k >= _KEPT)) for k, d in enumerate(digits)
    ]
    panels = {
        f"(a) Comparing only {_KEPT} leading digits": (compared, f"digits in base {base}"),
        f"(b) Drawing the uniform half again, on {JUDGED_SET}": (ciphertexts, "MB in 64-bit words"),
        "(c) Packing a residue, in planes of whole fields": (words, "bits of a word"),
    }
    table = Table(["Stage", "Row", "Origin", "Kept", "Of", "Unit"])
    figure, grid = style.new_figure(7, 4.8, 3, 1, height_ratios=[1, 2, 3])
    for [axes], (title, (spans, unit)) in zip(grid, panels.items(), strict=True):
        grids.timeline(axes, spans, title)
        axes.set(xlabel=unit, xlim=(0, whole := spans[-1].end))
        axes.locator_params(axis="x", integer=True, steps=[1, 2, 4, 8])
        for row, kept in {s.row: s.end for s in spans if s.tint != UNUSED}.items():
            table.add(title[:3], row, "derived", f"{kept:.3g}", f"{whole:.3g}", unit)
    grids.key(figure, {0: "kept", UNUSED: "saved"})
    style.origin_line(figure, "Derived from the sets and the layout.", [])
    return Drawing(table, figure)


def _draw_chain(
    rows: dict[str, list[small_runs.Access]], key: dict[int, str], lazy: bool
) -> Drawing:
    p = load_parameters(JUDGED_SET)
    size, spans = p.polynomial_bytes(p.top) / 1e6, list[Span]()
    table = Table(["Row", "Origin", "Loads", "Stores", "Draws", "Moved (MB)"])
    for row, accesses in rows.items():
        ways = [
            "store" if a.stores else "draw" if lazy and a.part == "A" else "load" for a in accesses
        ]
        for i, (a, way) in enumerate(zip(accesses, ways, strict=True)):
            tint = UNUSED if a.inner else _WAYS.index(way)
            spans.append(Span(row, i * size, (i + 1) * size, f"{way}\n{a.part}", tint))
        loads, stores, draws = map(ways.count, _WAYS)
        table.add(row, "derived", loads, stores, draws, shown((loads + stores) * size))
    figure, [[axes]] = style.new_figure(8, 1.5 + 0.5 * len(rows), 1, 1)
    grids.timeline(axes, spans)
    firsts = {a.operation: i for i, a in reversed(list(enumerate(next(iter(rows.values())))))}
    for name, first in firsts.items():
        axes.text(first * size, -0.45, f" {name}", va="bottom", fontsize=8)
        axes.plot([first * size] * 2, [-0.8, 0.38], color="black", lw=1)
    axes.set(xlabel="MB of polynomials, in the order of their use", ylim=(len(rows) - 0.5, -0.85))
    grids.key(figure, key)
    style.origin_line(figure, f"Derived from a trace on {JUDGED_SET}.", [])
    return Drawing(table, figure)


def _fused() -> list[small_runs.Access]:
    outer = (a for a in small_runs.chain_accesses(JUDGED_SET) if not a.inner)
    return sorted(outer, key=lambda access: access.stores)


def _draw_fusion(results: Results) -> Drawing:
    rows = {"separate kernels": small_runs.chain_accesses(JUDGED_SET), "fused": _fused()}
    return _draw_chain(rows, {0: "load", 1: "store", UNUSED: "removed by fusion"}, lazy=False)


def _draw_laziness(results: Results) -> Drawing:
    fused = _fused()
    rows = {
        "fused": fused,
        "online": [a for a in fused if a.part != "A"],
        "deferred": [a for a in fused if a.part == "A" or (a.part, a.operation) == ("P", "PMULT")],
    }
    return _draw_chain(rows, {0: "load", 2: "drawn from a seed", 1: "store"}, lazy=True)


EXHIBITS = (
    Exhibit(
        "thesis-tab-5.1",
        "The operations of BGV, and their kernels",
        _draw_operations,
        method=f"Traced on {JUDGED_SET} at its top level, with no kernel fused.",
    ),
    Exhibit(
        "thesis-fig-5.1",
        "The three compressions",
        _draw_stages,
        method="The digits are those that cnn's key holder makes of one sum. A seed takes 40"
        " bytes.",
        deviations=(f"Our sums have {DIGITS} digits, and the thesis's example has 5.",),
    ),
    diagrams.exhibit(
        "thesis-fig-5.2",
        "A compressed ciphertext's way to the arithmetic units",
        method="A warp takes a fragment of 256 values at a time. Stores go back the upper way.",
        deviations=(
            "The thesis puts a converter and a generator in hardware, between L2 and L1. Ours are"
            " kernel code, so L1 also holds packed values.",
        ),
    ),
    diagrams.exhibit(
        "thesis-fig-5.3",
        "The search for the fewest digits to compare",
        method="The setting least_accuracy of cnn. It judges the integer network in the clear,"
        " which an encrypted run matches exactly.",
        facts=partial(dict, digits=DIGITS),
    ),
    Exhibit(
        "thesis-tab-5.2",
        "The calls for a limb that a seed generates",
        lambda results: descriptions.calls(
            _HEADER,
            {
                "load_limb_fragment_prng": "Draws one row of the limb from its seed",
                "store_limb_fragment": "Packs and stores a row, whether drawn or computed",
            },
        ),
        method=f"Read from the header. {_FRAGMENT}",
        deviations=("A generated fragment needs no store of its own.",),
    ),
    Exhibit(
        "thesis-tab-5.3",
        "The calls for a packed limb",
        lambda results: descriptions.calls(
            _HEADER,
            {
                "load_limb_fragment": "Reads one row's planes, and turns them into words",
                "store_limb_fragment": "Cuts words into fields, and writes their planes",
            },
        ),
        method=f"Read from the header. {_FRAGMENT} A PackedLimb has its address and its width.",
    ),
    Exhibit("thesis-fig-5.4", "What fusion removes from a chain", _draw_fusion, method=_CHAIN),
    Exhibit(
        "thesis-fig-5.5",
        "What lazy evaluation puts off",
        _draw_laziness,
        method=f"{_CHAIN} The deferred part runs when an HMULT, or any other use, first needs A.",
    ),
)
