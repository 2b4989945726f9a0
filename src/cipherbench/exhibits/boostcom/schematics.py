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
    "products": "(b) The input times the filter",
    "sums": f"(c) After rotating and adding, one slot in {small_runs.WINDOW} is live",
    "digits": f"(d) A ciphertext for each digit in base {small_runs.DIGIT_BASE}, lowest first",
    "packed": "(e) Compacted: one ciphertext to compare for the ReLU",
}
_QUERIES = {
    title: reduced("private_q", "cuhelib", non_blocking=overlaps)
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
    grids.key(figure, {1: "live (holds a useful value)", grids.UNUSED: "junk", 5: "zero"})
    note = "The values are derived by running our slot manager on a ring of 16 slots."
    style.origin_line(figure, note, [])
    return Drawing(table, figure)


def _draw_query(results: Results) -> Drawing:
    table = Table(["Comparison", "Thread", "Part", "Origin", "From (ms)", "To (ms)"])
    # A record from an earlier release has no timeline.
    records = [r for r in measured(results, _QUERIES.values()) if r.counters]
    if len(records) < len(_QUERIES):
        return Drawing(table)
    figure, grid = style.new_figure(style.PAGE_WIDTH, 3.2, 2, 1, sharex=True, height_ratios=[1, 2])
    for [axes], title, record in zip(grid, _QUERIES, records, strict=True):
        spans = []
        for tint, part in enumerate(_QUERY_PARTS):
            start, end = (1e3 * record.counters[f"{part}_{side}_s"] for side in ("from", "to"))
            thread = "helper" if (title, part) == ("Non-blocking", "conditions") else "main"
            spans.append(Span(thread, start, end, f"{end - start:.0f}", tint))
            span = shown(start) or 0, shown(end)
            table.add(title, thread, part, "measured", *span, cells=[record.cell])
        grids.timeline(axes, sorted(spans, reverse=True), title)
    axes.set_xlabel("time since the start (ms)")
    grids.key(figure, dict(enumerate(_QUERY_PARTS.values())))
    note = f"Each bar shows its length in ms. We measured {label(find_variant('cuhelib'))} on:"
    style.origin_line(figure, note, records)
    return Drawing(table, figure)


THESIS = (
    Exhibit(
        "thesis-tab-2.2",
        "Accelerators, and whether they compare",
        _draw_systems,
        method="The quoted rows are the papers' own assessment. The others are our variants that"
        " run the BGV scheme, as their manifests describe them. For ours, end to end means that the"
        " variant runs the whole of the workload cnn.",
        deviations=(
            "Only the conference paper has a row for HE-Booster, and we do not quote its two"
            " marks.",
            "The variant compression and those on tensor cores take only power-of-two rings, whose"
            " few slots hold few integers. Our cuhelib, boostcom and he_booster also compute on the"
            " host.",
        ),
    ),
    diagrams.exhibit(
        "thesis-fig-4.1",
        "One homomorphic computation, and the part of it that is timed",
        method="Every measurement runs the client and the server in one process. The harness, in"
        " another process, checks each slot of the result.",
    ),
    Exhibit(
        "thesis-tab-4.1",
        "The notation of BGV and of comparison",
        _draw_notation,
        method=f"The last column gives each value in the set {_SET}, as our engine builds it.",
    ),
    diagrams.exhibit(
        "thesis-fig-4.5",
        "Host threads that share the digits of a comparison",
        method="The diagram shows how boostcom offloads one step of a comparison from T threads."
        " Base conversion, which moves a polynomial from one set of primes to another, stays on the"
        " host.",
        deviations=(
            "A comparison's digits are one batch, whose polynomials are dealt to the threads at"
            " each step. In the paper a thread keeps its digit.",
        ),
    ),
    Exhibit(
        "thesis-fig-4.6",
        "Slot compaction after a convolution",
        _draw_slots,
        method="Compaction packs the useful slots of several ciphertexts into one. We run our slot"
        " manager on unencrypted, pseudo-random pixels, and draw the slots as it classes and orders"
        " them.",
        deviations=(
            "The paper does not say how a sum becomes digits. Here the key holder re-encodes it.",
            "We leave out the paper's first panel, which shows the block of layers.",
        ),
    ),
    Exhibit(
        "thesis-fig-4.7",
        "The private query, with and without non-blocking comparison",
        _draw_query,
        cells=lambda scale: list(_QUERIES.values()),
        method="The timelines show the last verified run of private_q at its reduced size, by the"
        " host's clock. The two threads share the cores and the GPU, so each part can take longer"
        " when they overlap, which can cancel what the overlap saves.",
    ),
    diagrams.exhibit(
        "thesis-fig-4.8",
        "The five steps of an element-wise offload",
        method="The diagram shows cuhelib or boostcom with its option layout_transformation."
        " Without that option, each row has its own transfers and its own kernel.",
    ),
)
