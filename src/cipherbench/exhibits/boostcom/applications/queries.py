"""Non-blocking comparison in the private query, as its exponent grows."""

from itertools import product

from cipherbench.exhibits import style
from cipherbench.exhibits.base import (
    Drawing,
    Exhibit,
    Results,
    application_guests,
    fewer,
    gain,
    measured,
)
from cipherbench.exhibits.boostcom import charts
from cipherbench.exhibits.boostcom.applications.cells import BARE, REDUCED, reduced
from cipherbench.exhibits.boostcom.cells import cautions, is_unequal
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

_EXPONENTS = [64, 128, 256, 512, 1024]


def _trio(exponent: int, variant: str) -> list[Cell]:
    """List the cells of HElib, and of the variant without and with non-blocking comparison."""
    ours = (reduced("private_q", variant, exponent=exponent, non_blocking=b) for b in (False, True))
    return [reduced("private_q", "helib", exponent=exponent, **BARE), *ours]


def _cells(scale: Scale) -> list[Cell]:
    variants = ["cuhelib", *application_guests("private_q")]
    trios = (_trio(exponent, variant) for variant in variants for exponent in _EXPONENTS)
    return list(dict.fromkeys(cell for column in zip(*trios, strict=True) for cell in column))


def _gains(results: Results, exponent: int, variant: str) -> list[float | None]:
    helib, blocking, overlapped = _trio(exponent, variant)
    pairs = (helib, blocking), (helib, overlapped), (blocking, overlapped)
    return [gain(results, *pair) for pair in pairs]


def _table(results: Results, variants: list[str]) -> Table:
    times = [f"{title} (s)" for title in ("helib", "Blocking", "Non-blocking")]
    ratios = ["Blocking over helib", "Non-blocking over helib", "Non-blocking over blocking"]
    table = Table(["Variant", "Exponent", "Origin", *times, *ratios, "Notes"])
    for variant, exponent in product(variants, _EXPONENTS):
        helib, *own = trio = _trio(exponent, variant)
        if records := measured(results, trio):
            seconds = (r.median_s if r else None for r in map(results.ok, trio))
            numbers = map(shown, (*seconds, *_gains(results, exponent, variant)))
            parts = (part for cell in own for part in cautions(results, cell, helib).split("; "))
            notes = "; ".join(filter(None, dict.fromkeys(parts)))
            behind = (record.cell for record in records)
            table.add(variant, exponent, "measured", *numbers, notes, cells=behind)
    return table


def _draw(results: Results) -> Drawing:
    variants = ["cuhelib", *(v for v in application_guests("private_q") if v in results.variants)]
    table = _table(results, variants)
    has_helib = measured(results, (_trio(exponent, "cuhelib")[0] for exponent in _EXPONENTS))
    bars: dict[str, list[float | None]] = {}
    for variant in variants:
        rows = [_gains(results, exponent, variant) for exponent in _EXPONENTS]
        without, with_it, own = map(list, zip(*rows, strict=True))
        if not has_helib:
            without, with_it = [1.0 if ratio else None for ratio in own], own
        if any(without):
            bars |= {f"{variant}, blocking": without, f"{variant}, non-blocking": with_it}
    if not bars:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 3.2, 1, 1)
    style.grouped_bars(axes, list(map(str, _EXPONENTS)), bars)
    unequal = {
        x
        for variant, (x, exponent) in product(variants, enumerate(_EXPONENTS))
        for helib, *cells in [_trio(exponent, variant)]
        if any(is_unequal(results, helib, cell) for cell in cells)
    }
    charts.shade_unequal(axes, unequal)
    over = "helib" if has_helib else "blocking"
    axes.set(xlabel="exponent in the query's costliest branch", ylabel=f"speedup over {over}")
    axes.grid(axis="y")
    style.legend_above(figure, axes, columns=3)
    note = "Our reimplementation was measured on:"
    records = measured(results, _cells("paper"))
    style.origin_line(figure, f"{charts.SHADED} {note}" if unequal else note, records)
    return Drawing(table, figure)


NON_BLOCKING = Exhibit(
    "thesis-fig-4.13",
    "Non-blocking comparison in the private query",
    _draw,
    cells=fewer(_cells, lambda c: c.variant != "helib" and "exponent" not in c.options),
    method="The private query tests an encrypted query's type, and works out every branch."
    " Non-blocking comparison runs those tests on a helper beside the arithmetic. The helper has a"
    " quarter as many threads as the main computation, on the same cores. The variant cuhelib"
    " has the slot manager in both series, and HElib has neither optimisation.",
    deviations=(
        f"Our database has {REDUCED['private_q']['ciphertexts']} ciphertexts, where the paper's has"
        " 100.",
        "The printed query returns zero for an unknown type. Ours leaves the data unchanged.",
    ),
)
