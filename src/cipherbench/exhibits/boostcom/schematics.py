"""BoostCom's design: its notation, its slot manager, and the private query's timeline."""

import numpy as np

from cipherbench.circuits.slots import JUNK, LIVE, ZERO
from cipherbench.claims.catalogue import published
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, label, measured, variants_for
from cipherbench.exhibits.boostcom.applications.cells import reduced
from cipherbench.exhibits.drawing import descriptions, diagrams, grids, small_runs
from cipherbench.exhibits.drawing.grids import Span
from cipherbench.parameters import load_parameters
from cipherbench.tables import Table, shown
from cipherbench.variants import find_variant

_SET = "p4-U"
_SLOT_TINTS = {LIVE: 1, JUNK: grids.UNUSED, ZERO: 5}
_SLOT_PANELS = {
    "input": "(a) The input of a convolution",
    "products": "(b) Times the filter",
    "sums": f"(c) After rotating and adding, one slot in {small_runs.WINDOW} is live",
    "digits": f"(d) A ciphertext for each digit in base {small_runs.DIGIT_BASE}, lowest first",
    "packed": "(e) Compacted: one ciphertext to compare for the ReLU",
}
_QUERIES = {
    title: reduced("private_q", "boostcom", ciphertexts=8, non_blocking=overlaps)
    for title, overlaps in (("Blocking", False), ("Non-blocking", True))
}
_QUERY_PARTS = {
    "conditions": "compare the query",
    "arithmetic": "work out every branch",
    "selection": "select",
}


def _draw_notation(results: Results) -> Drawing:
    p = load_parameters(_SET)
    rows = (
        ("p", "The plaintext modulus", p.plain_modulus),
        ("m", "The order of the cyclotomic ring", p.order),
        ("N", "Its degree, phi(m)", p.degree),
        ("Q", "The product of a fresh ciphertext's primes", f"{p.log_q:.0f} bits"),
        ("L", "The highest level", p.top),
        ("lambda", "Security, estimated at log PQ", p.security),
        ("omega", "The transform's root of unity modulo a prime", f"of order {p.order}"),
        ("d", "The digits of an integer that one slot holds", p.slot_digits),
        ("l", "The slots that one integer takes", p.integer_slots),
    )
    return descriptions.notation(rows, _SET)


def _draw_systems(results: Results) -> Drawing:
    table = Table(["System", "Origin", "Schemes", "Comparison", "End to end", "Platform"])
    for system, values in published("thesis-tab-2.2").items():
        table.add(system, "quoted", *values)
    for v in (v for v in variants_for("hmult", scheme="bgv") if v.built_in):
        schemes = ", ".join(name.upper() for name in v.schemes if name != "lite")
        able = ("yes" if v in variants_for(w, scheme="bgv") else "no" for w in ("compare", "cnn"))
        table.add(label(v), "derived", schemes, *able, v.device.upper())
    return Drawing(table)


def _draw_slots(results: Results) -> Drawing:
    steps, table = small_runs.compaction(), Table(["Step", "Ciphertext", "Origin", "Live slots"])
    heights = [len(slots.values) for slots in steps.values()]
    figure, grid = style.new_figure(6.4, 5, len(steps), 1, height_ratios=heights)
    for [axes], (name, (values, kinds)) in zip(grid, steps.items(), strict=True):
        texts = np.where(kinds == LIVE, values.astype(str), "")
        grids.matrix(axes, np.vectorize(_SLOT_TINTS.get)(kinds), texts, title=_SLOT_PANELS[name])
        for number, (row, live) in enumerate(zip(values, kinds == LIVE, strict=True)):
            pairs = (f"{slot}: {row[slot]}" for slot in np.flatnonzero(live))
            table.add(name, number, "derived", ", ".join(pairs))
    grids.key(figure, {1: "live", grids.UNUSED: "junk", 5: "zero"})
    style.origin_line(figure, "Derived: a run of the slot manager on a ring of 16 slots.", [])
    return Drawing(table, figure)


def _draw_query(results: Results) -> Drawing:
    table = Table(["Comparison", "Thread", "Part", "Origin", "From (ms)", "To (ms)"])
    # A record from an earlier release has no timeline.
    records = [r for r in measured(results, _QUERIES.values()) if r.counters]
    if len(records) < len(_QUERIES):
        return Drawing(table)
    figure, grid = style.new_figure(7.5, 3.5, 2, 1, sharex=True, height_ratios=[1, 2])
    for [axes], title, record in zip(grid, _QUERIES, records, strict=True):
        spans = []
        for tint, part in enumerate(_QUERY_PARTS):
            start, end = (1e3 * record.counters[f"{part}_{side}_s"] for side in ("from", "to"))
            thread = "helper" if (title, part) == ("Non-blocking", "conditions") else "main"
            spans.append(Span(thread, start, end, f"{end - start:.0f}", tint))
            table.add(title, thread, part, "measured", shown(start) or 0, shown(end))
        grids.timeline(axes, sorted(spans, reverse=True), title)
    axes.set_xlabel("ms")
    grids.key(figure, dict(enumerate(_QUERY_PARTS.values())))
    style.origin_line(figure, f"Measured on {label(find_variant('boostcom'))}, on:", records)
    return Drawing(table, figure)


THESIS = (
    Exhibit(
        "thesis-tab-2.2",
        "Accelerators, and whether they compare",
        _draw_systems,
        method="The papers' assessment, and our variants of BGV as their manifests have them. For"
        " ours, end to end means that it runs cnn whole.",
        deviations=(
            "HE-Booster's row is in the conference paper alone, and its two marks are not quoted.",
            "compression and the variants on tensor cores take only power-of-two rings, whose few"
            " slots hold few integers. boostcom and he_booster also compute on the host.",
        ),
    ),
    diagrams.exhibit(
        "thesis-fig-4.1",
        "One homomorphic computation, and what of it is timed",
        method="Every cell runs both sides in one process. The harness, in another, checks each"
        " slot.",
    ),
    Exhibit(
        "thesis-tab-4.1",
        "The notation of BGV and of comparison",
        _draw_notation,
        method="Each value is that of the set as the engine builds it.",
    ),
    diagrams.exhibit(
        "thesis-fig-4.5",
        "Digit-level threads",
        method="How boostcom offloads one step of a comparison, here on T threads. Base conversion"
        " stays on the host.",
        deviations=(
            "A comparison's digits are one batch, whose polynomials are dealt to the threads at"
            " each step. In the paper a thread keeps its digit.",
        ),
    ),
    Exhibit(
        "thesis-fig-4.6",
        "Slot compaction after a convolution",
        _draw_slots,
        method="The slot manager runs on the cleartext evaluator, with seeded pixels. The kinds of"
        " slots and the packed order are its own.",
        deviations=(
            "The paper does not say how a sum becomes digits. Here the key holder re-encodes it.",
            "Its first panel, the block of layers, is left to the titles.",
        ),
    ),
    Exhibit(
        "thesis-fig-4.7",
        "The private query, with and without non-blocking comparison",
        _draw_query,
        cells=lambda scale: list(_QUERIES.values()),
        method="The last verified run of private_q on 8 ciphertexts, by the host's clock. The two"
        " threads share the cores and the GPU, so each part takes longer when they overlap, which"
        " can take back all that the overlap saves.",
    ),
    diagrams.exhibit(
        "thesis-fig-4.8",
        "The five steps of an element-wise offload",
        method="boostcom with layout_transformation. Without it, each row has its own transfers"
        " and kernel.",
    ),
)
