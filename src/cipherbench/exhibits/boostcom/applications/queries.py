"""Non-blocking comparison in the private query, as its exponent grows."""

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
from cipherbench.exhibits.boostcom.applications.cells import REDUCED, bare, reduced
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

_EXPONENTS = [64, 128, 256, 512, 1024]


def _trio(exponent: int, variant: str) -> list[Cell]:
    """HElib, then the variant without and with non-blocking comparison."""
    ours = (reduced("private_q", variant, exponent=exponent, non_blocking=b) for b in (False, True))
    return [bare("private_q", "helib", exponent=exponent), *ours]


def _cells(scale: Scale) -> list[Cell]:
    variants = ["boostcom", *application_guests("private_q")]
    trios = (_trio(exponent, variant) for variant in variants for exponent in _EXPONENTS)
    return list(dict.fromkeys(cell for column in zip(*trios, strict=True) for cell in column))


def _gains(results: Results, exponent: int, variant: str) -> list[float | None]:
    helib, blocking, overlapped = _trio(exponent, variant)
    pairs = (helib, blocking), (helib, overlapped), (blocking, overlapped)
    return [gain(results, *pair) for pair in pairs]


def _draw(results: Results) -> Drawing:
    times = [f"{title} (s)" for title in ("helib", "Blocking", "Non-blocking")]
    ratios = ["Blocking over helib", "Non-blocking over helib", "Non-blocking over blocking"]
    table = Table(["Variant", "Exponent", "Origin", *times, *ratios, "Notes"])
    has_helib = measured(results, (_trio(exponent, "boostcom")[0] for exponent in _EXPONENTS))
    over = "helib" if has_helib else "blocking"
    bars: dict[str, list[float | None]] = {}
    for variant in [
        "boostcom",
        *(v for v in application_guests("private_q") if v in results.variants),
    ]:
        rows = [_gains(results, exponent, variant) for exponent in _EXPONENTS]
        for exponent, gains in zip(_EXPONENTS, rows, strict=True):
            if measured(results, trio := _trio(exponent, variant)):
                seconds = (r.median_s if r else None for r in map(results.ok, trio))
                numbers = map(shown, (*seconds, *gains))
                table.add(variant, exponent, "measured", *numbers, results.notes(trio))
        without, with_it, own = map(list, zip(*rows, strict=True))
        if not has_helib:
            without, with_it = [1.0 if ratio else None for ratio in own], own
        if any(without):
            bars |= {f"{variant}, blocking": without, f"{variant}, non-blocking": with_it}
    if not bars:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(3 + 2 * len(bars), 3.6, 1, 1)
    style.grouped_bars(axes, list(map(str, _EXPONENTS)), bars)
    axes.set(xlabel="exponent", ylabel=f"speedup over {over}")
    axes.grid(axis="y")
    style.legend_above(figure, axes)
    records = measured(results, _cells("paper"))
    style.origin_line(figure, "Measured, with boostcom a reimplementation. On:", records)
    return Drawing(table, figure)


NON_BLOCKING = Exhibit(
    "thesis-fig-4.13",
    "Non-blocking comparison in the private query",
    _draw,
    cells=fewer(_cells, lambda c: c.variant != "helib" and "exponent" not in c.options),
    method="boostcom with the slot manager. Its helper has a quarter as many threads and streams as"
    " the main computation, on the same cores. HElib has neither optimisation.",
    deviations=(
        f"The database has {REDUCED['private_q']['ciphertexts']} ciphertexts for the paper's 100.",
        "The printed query returns zero for an unknown type. Ours leaves the data unchanged.",
    ),
)
