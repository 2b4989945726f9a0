"""A key switch's time by its method, and by KLSS's parameters dnum, alpha-tilde and WordSize_T."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from cipherbench.claims.catalogue import claim, published
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, against_best, fair_gain, measured
from cipherbench.exhibits.neo.cells import (
    IN_SMALL_BATCHES,
    KLSS_IS,
    SET,
    SET_C_FOR_B,
    TOGETHER,
    TOP,
    WORDS_OF_64,
    is_surely_faster,
    key_switch,
    rivals,
    rotation,
)
from cipherbench.parameters.model import ALPHA_TILDE
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, figures, shown

_SETS = {dnum: SET if dnum == 9 else f"{SET}-dnum{dnum}" for dnum in (4, 6, 9, 12, 18)}
_ALPHA_TILDES = range(4, 11)
_LEVELS = (15, 23, TOP)
_GRID = {
    (size, dnum): key_switch(params, alpha_tilde=size)
    for size in _ALPHA_TILDES
    for dnum, params in _SETS.items()
}
_HYBRID_ON_C = key_switch(klss=False)
_TOO_CLOSE = "Their 95% intervals overlap, so the order is not settled."


def _seconds(record: Record) -> float:
    return record.median_s or 0


def _margin(slower: float, faster: float) -> str:
    return f"{100 * (slower / faster - 1):.1f}%"


def _best_choice(
    results: Results, name: str, symbol: str, choices: Mapping[int, Iterable[Cell]]
) -> Finding | str:
    """Find the fastest value of a parameter. Each value is represented by its fastest cell.

    The winner must be clear of the paper's choice or, if it is the paper's, of the runner-up.
    """
    cells = {value: list(own) for value, own in choices.items()}
    every = [cell for own in cells.values() for cell in own]
    records = measured(results, every)
    if len(records) < len(every):
        return (
            f"This needs a key switch timed at every {symbol}, and {len(records)} of the"
            f" {len(every)} cells are measured."
        )
    fastest = {value: min(measured(results, own), key=_seconds) for value, own in cells.items()}
    best, second, *_ = sorted(fastest, key=lambda value: _seconds(fastest[value]))
    chosen = int(claim(name).value)
    rival, role = (second, "The runner-up") if best == chosen else (chosen, "The paper's choice")
    agreement = ", as in the paper" if best == chosen else ""
    at_its_best = " at its best" if len(cells[rival]) > 1 else ""
    margin = _margin(_seconds(fastest[rival]), _seconds(fastest[best]))
    text = (
        f"The fastest key switch had {symbol} = {best}{agreement}."
        f" {role}, {rival}, took {margin} longer{at_its_best}."
    )
    if not is_surely_faster(fastest[best], fastest[rival]):
        return f"{text} {_TOO_CLOSE}"
    return Finding(best, "measured", tuple(records), text)


def _best_key_digit(results: Results) -> Finding | str:
    name = "neo-claim-14"
    by_size = {size: [_GRID[size, dnum] for dnum in _SETS] for size in _ALPHA_TILDES}
    found = _best_choice(results, name, "alpha-tilde", by_size)
    if isinstance(found, str) or found.value == claim(name).value:
        return found
    printed = {float(size): min(times) for size, times in published("neo-tab-8").items()}
    margin = _margin(printed[found.value], printed[claim(name).value])
    text = f" In the paper's own table, {found.value:g} is {margin} behind its choice."
    return replace(found, explanation=found.explanation + text)


def _grid_cells(scale: Scale) -> list[Cell]:
    return [c for (size, _), c in _GRID.items() if scale == "paper" or size == ALPHA_TILDE]


def _draw_digits(results: Results) -> Drawing:
    table = Table(["alpha-tilde", "Origin", *(f"dnum = {dnum} (ms)" for dnum in _SETS), "Notes"])
    times = {key: _seconds(record) for key, cell in _GRID.items() if (record := results.ok(cell))}
    notes = {}
    if len(times) == len(_GRID):
        best_size, best_dnum = min(times, key=times.__getitem__)
        notes[best_size] = f"the fastest, at dnum = {best_dnum}"
    for size, printed in published("neo-tab-8").items():
        table.add(size, "quoted", *(f"{time:.2f}" for time in printed), "")
        keys = [(int(size), dnum) for dnum in _SETS]
        if cells := [_GRID[key] for key in keys if key in times]:
            row = (shown(times.get(key), 1e-3) for key in keys)
            table.add(size, "measured", *row, notes.get(int(size)), cells=cells)
    by_dnum = {dnum: [_GRID[size, dnum] for size in _ALPHA_TILDES] for dnum in _SETS}
    findings = {
        "neo-claim-13": _best_choice(results, "neo-claim-13", "dnum", by_dnum),
        "neo-claim-14": _best_key_digit(results),
    }
    return Drawing(table, findings=findings)


def _word_sizes(level: int) -> dict[int, Cell]:
    return {bits: key_switch(level=level, word_size_t=bits) for bits in (36, 48, 64)}


def _hybrid(level: int) -> Cell:
    return key_switch("neo-B", level=level, klss=False)


def _methods(level: int) -> dict[str, Cell]:
    sizes = {f"KLSS, {bits} bits": cell for bits, cell in _word_sizes(level).items()}
    on_set_c = {"hybrid on set C": _HYBRID_ON_C} if level == TOP else {}
    return {"hybrid": _hybrid(level), **sizes, **on_set_c}


def _word_cells(scale: Scale) -> list[Cell]:
    levels = _LEVELS if scale == "paper" else (TOP,)
    return [cell for level in levels for cell in _methods(level).values()]


def _klss_over_hybrid(results: Results) -> Finding | str:
    """Compare the paper's KLSS with the hybrid method on set B, as the paper's figure does."""
    cells = _hybrid(TOP), key_switch()
    ratio = fair_gain(results, *cells)
    if not ratio:
        return f"This needs neo's key switch timed by the hybrid method on neo-B and KLSS on {SET}."
    hybrid, klss = measured(results, cells)
    text = (
        f"At level {TOP}, KLSS on set C ran at {figures(ratio)}x the speed of the hybrid method on"
        " set B, where the paper finds KLSS faster."
    )
    if not (is_surely_faster(hybrid, klss) or is_surely_faster(klss, hybrid)):
        return f"{text} {_TOO_CLOSE}"
    pairs = [(_hybrid(level), cell) for level in _LEVELS for cell in _word_sizes(level).values()]
    gains = {pair: found for pair in pairs if (found := fair_gain(results, *pair))}
    records = measured(results, dict.fromkeys(cell for pair in gains for cell in pair))
    wins = sum(found > 1 for found in gains.values())
    text += f" KLSS was ahead in {wins} of the {len(gains)} timed settings of level and word size."
    text += f" Set B has {hybrid.security_bits} bits of security, and set C {klss.security_bits}."
    if on_one_set := fair_gain(results, _HYBRID_ON_C, klss.cell):
        records += measured(results, [_HYBRID_ON_C])
        text += f" With both methods on set C, KLSS ran at {figures(on_one_set)}x the speed."
    return Finding(ratio, "measured", tuple(records), text)


def _draw_word_sizes(results: Results) -> Drawing:
    names = list(_methods(TOP))
    table = Table(["Level", "Origin", *(f"{name} (us)" for name in names)])
    heights: dict[str, list[float | None]] = {name: [] for name in names}
    for level in _LEVELS:
        found = {name: r for name, cell in _methods(level).items() if (r := results.ok(cell))}
        times = [1e6 * _seconds(found[name]) if name in found else None for name in names]
        if found:
            table.add(level, "measured", *map(shown, times), cells=(r.cell for r in found.values()))
        for name, time in zip(names, times, strict=True):
            heights[name].append(time)
    by_width = {bits: [cell] for bits, cell in _word_sizes(TOP).items()}
    findings = {
        "neo-claim-15": _best_choice(results, "neo-claim-15", "WordSize_T", by_width),
        "neo-claim-16": _klss_over_hybrid(results),
    }
    rotating = rotation("C", "neo")
    others = {rotating: rivals(rotating, "neo-B", SET)}
    remark = "on a rotation, with its faster of the sets B and C"
    best = {"neo-claim-16": against_best(results, others, remark=remark)}
    if not table.rows:
        return Drawing(table, None, findings, best)
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 3.4, 1, 1)
    series = {"hybrid on set B" if name == "hybrid" else name: heights[name] for name in names}
    style.grouped_bars(axes, [f"Level {level}" for level in _LEVELS], series)
    axes.set_ylabel("Time of one key switch (µs)")
    axes.grid(axis="y")
    style.legend_above(figure, axes)
    note = (
        "KLSS runs on set C, with auxiliary primes of three widths. The hybrid method is timed on"
        f" set C only at level {TOP}. The bars are neo's median times on:"
    )
    style.origin_line(figure, note, measured(results, _word_cells("paper")))
    return Drawing(table, figure, findings, best)


DIGITS = Exhibit(
    "neo-tab-8",
    "Time of a KLSS key switch by how the ciphertext and the key are cut",
    _draw_digits,
    cells=_grid_cells,
    sides=TOGETHER,
    method=f"{KLSS_IS} It cuts a ciphertext into dnum digits, and the key into digits of"
    f" alpha-tilde limbs. Each time is neo's median for one ciphertext, on {SET} with that dnum."
    " The quoted rows ran on the paper's A100. To judge the best value of one parameter, we give"
    " each of its values the fastest setting of the other.",
    deviations=(
        "The paper gives no unit. We take milliseconds, which agree with its table of operations.",
        "A smaller dnum needs more special primes, and so gives less security. All five sets have"
        " over 128 bits.",
        IN_SMALL_BATCHES,
    ),
)
WORD_SIZES = Exhibit(
    "neo-fig-16",
    "Time of a key switch by the hybrid method and by KLSS",
    _draw_word_sizes,
    cells=_word_cells,
    sides=TOGETHER,
    method=f"{KLSS_IS} It computes modulo auxiliary primes, whose width is WordSize_T. Each time is"
    " neo's median for one ciphertext, with all of its other steps on, and both claims are judged"
    f" at level {TOP}. Against the best we have, we compare neo's rotation on set C, which is"
    " mostly one key switch, with the fastest other built-in variant's on set B or C."
    " neo-tab-6 has those times.",
    deviations=(
        f"{SET_C_FOR_B} Both sets have the same ciphertext modulus, but B cuts a ciphertext into 3"
        " digits and C into 9. We add the hybrid method on set C, which the paper does not name.",
        "The paper does not say which kernels its hybrid method used. Ours uses Neo's.",
        "The paper's text does not say what its groups of bars are. We take them to be levels.",
        WORDS_OF_64,
        IN_SMALL_BATCHES,
    ),
)
