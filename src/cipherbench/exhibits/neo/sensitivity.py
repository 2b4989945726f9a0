"""A key switch's time by dnum, alpha-tilde and WordSize_T."""

from collections.abc import Mapping
from typing import TypeVar

from cipherbench.claims.catalogue import published
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, measured
from cipherbench.exhibits.neo.cells import (
    IN_SMALL_BATCHES,
    SET,
    SET_C_FOR_B,
    TOGETHER,
    TOP,
    WORDS_OF_64,
    key_switch,
)
from cipherbench.parameters.model import ALPHA_TILDE
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, figures, shown

K = TypeVar("K")
_SETS = {dnum: SET if dnum == 9 else f"{SET}-dnum{dnum}" for dnum in (4, 6, 9, 12, 18)}
_ALPHA_TILDES = range(4, 11)
_LEVELS = (15, 23, TOP)
_GRID = {
    (size, dnum): key_switch(params, alpha_tilde=size)
    for size in _ALPHA_TILDES
    for dnum, params in _SETS.items()
}


def _fastest(results: Results, cells: Mapping[K, Cell]) -> tuple[K, dict[K, float]] | None:
    """With every time, if all are measured."""
    times = {
        key: r.median_s for key, cell in cells.items() if (r := results.ok(cell)) and r.median_s
    }
    return (min(times, key=times.__getitem__), times) if len(times) == len(cells) else None


def _grid_cells(scale: Scale) -> list[Cell]:
    return [c for (size, _), c in _GRID.items() if scale == "paper" or size == ALPHA_TILDE]


def _draw_digits(results: Results) -> Drawing:
    table = Table(["alpha-tilde", "Origin", *(f"dnum = {dnum} (ms)" for dnum in _SETS), "Notes"])
    claims, best = ("neo-claim-14", "neo-claim-13"), _fastest(results, _GRID)
    for size, printed in published("neo-tab-8").items():
        table.add(size, "quoted", *(f"{time:.2f}" for time in printed), "")
        records = [results.ok(_GRID[int(size), dnum]) for dnum in _SETS]
        if any(records):
            note = (
                f"the fastest, at dnum = {best[0][1]}" if best and best[0][0] == int(size) else ""
            )
            row = (shown(r.median_s, 1e-3) if r else "" for r in records)
            table.add(size, "measured", *row, note)
    if not best:
        return Drawing(table, findings=dict.fromkeys(claims, "needs all cells, at paper scale"))
    choice, times = best
    slower = times[ALPHA_TILDE, 9] / times[choice]
    text = f"The paper's choice takes {figures(slower)} times as long as the fastest."
    every = tuple(measured(results, _GRID.values()))
    found = (Finding(value, "measured", every, text) for value in choice)
    return Drawing(table, findings=dict(zip(claims, found, strict=True)))


def _word_sizes(level: int) -> dict[int, Cell]:
    return {bits: key_switch(level=level, word_size_t=bits) for bits in (36, 48, 64)}


def _methods(level: int) -> dict[str, Cell]:
    sizes = {f"KLSS, {bits} bits": cell for bits, cell in _word_sizes(level).items()}
    return {"hybrid": key_switch("neo-B", level=level, klss=False), **sizes}


def _word_cells(scale: Scale) -> list[Cell]:
    levels = _LEVELS if scale == "paper" else (TOP,)
    return [cell for level in levels for cell in _methods(level).values()]


def _draw_word_sizes(results: Results) -> Drawing:
    table = Table(["Level", "Origin", *(f"{name} (us)" for name in _methods(TOP))])
    found: dict[str, list[Record | None]] = {name: [] for name in _methods(TOP)}
    for level in _LEVELS:
        if any(times := [results.time(cell) for cell in _methods(level).values()]):
            table.add(level, "measured", *times)
        for name, cell in _methods(level).items():
            found[name].append(results.ok(cell))
    finding: Finding | str = f"needs keyswitch on {SET} at each word size"
    if best := _fastest(results, _word_sizes(TOP)):
        top = tuple(measured(results, _word_sizes(TOP).values()))
        finding = Finding(best[0], "measured", top, f"At level {TOP}.")
    if not table.rows:
        return Drawing(table, findings={"neo-claim-15": finding})
    figure, [[axes]] = style.new_figure(7, 3.6, 1, 1)
    heights = {k: [(r.median_s or 0) * 1e6 if r else None for r in row] for k, row in found.items()}
    style.grouped_bars(axes, [f"level {level}" for level in _LEVELS], heights)
    axes.set_ylabel("µs for one key switch")
    axes.grid(axis="y")
    style.legend_above(figure, axes)
    records = measured(results, _word_cells("paper"))
    style.origin_line(
        figure, f"Measured with neo: hybrid on neo-B, and KLSS on {SET}. On:", records
    )
    return Drawing(table, figure, {"neo-claim-15": finding})


DIGITS = Exhibit(
    "neo-tab-8",
    "A KLSS key switch by dnum and alpha-tilde",
    _draw_digits,
    cells=_grid_cells,
    sides=TOGETHER,
    method=f"neo's median time for one ciphertext, on {SET} with each dnum. The quoted rows ran"
    " on an A100.",
    deviations=(
        "The paper gives no unit. Milliseconds agree with its table of operations.",
        "A smaller dnum takes more special primes, and so has less security, though all five sets"
        " have over 128 bits.",
        IN_SMALL_BATCHES,
    ),
)
WORD_SIZES = Exhibit(
    "neo-fig-16",
    "A key switch by method and WordSize_T",
    _draw_word_sizes,
    cells=_word_cells,
    sides=TOGETHER,
    method="The median time of neo for one ciphertext, with all of its other steps on.",
    deviations=(
        f"{SET_C_FOR_B} So the hybrid bars have a smaller dnum.",
        "The paper does not say what its clusters are. We take levels.",
        WORDS_OF_64,
        IN_SMALL_BATCHES,
    ),
)
