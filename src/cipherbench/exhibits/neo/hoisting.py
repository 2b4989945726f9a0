"""Our own exhibit on what hoisting is worth to each method of key switching."""

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, gain, measured
from cipherbench.exhibits.neo.cells import (
    HOISTING_IS,
    KLSS_IS,
    PRINTED,
    PRINTED_IS,
    SMALL_BATCH,
    TOGETHER,
    application,
)
from cipherbench.exhibits.overview.deep.cells import guests
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import Value

_System = tuple[str, str, dict[str, Value]]
"""The letter of a set, a variant and its options."""
_BASELINE: _System = ("B", "tensorfhe", PRINTED)
_BUILT_IN: dict[str, _System] = {
    "the printed baseline": _BASELINE,
    "tensorfhe": ("B", "tensorfhe", {}),
    "neo": ("C", "neo", {}),
    "neo, early diagonals": ("C", "neo", {"early_diagonals": True}),
    "neo, hybrid": ("B", "neo", {"klss": False}),
    "tuned": ("B", "tuned", {}),
}
_FORMS = {"without hoisting": False, "hoisted": True}


def _systems() -> dict[str, _System]:
    return _BUILT_IN | {f"({v.name})": ("B", v.name, {}) for v in guests("bootstrap", "gpu")}


def _cell(system: _System, hoist: bool) -> Cell:
    letter, variant, options = system
    if not hoist:  # Early diagonals would then widen the auxiliary modulus for nothing.
        options = {k: v for k, v in options.items() if k != "early_diagonals"} | {"hoist": False}
    return application("bootstrap", letter, variant, **options)


def _pair(system: _System) -> list[Cell]:
    return [_cell(system, hoist) for hoist in _FORMS.values()]


def _cells(scale: Scale) -> list[Cell]:
    return list(dict.fromkeys(cell for system in _systems().values() for cell in _pair(system)))


def _milliseconds(record: Record | None) -> float | None:
    return 1e3 * record.median_s if record and record.median_s else None


def _table(results: Results, systems: dict[str, _System]) -> Table:
    times = [f"{form.capitalize()} (ms)" for form in _FORMS]
    speedups = [f"Speedup over the printed baseline, {form}" for form in _FORMS]
    table = Table(["System", "Set", "Origin", *times, "Gain from hoisting", *speedups, "Notes"])
    baselines = _pair(_BASELINE)
    for title, system in systems.items():
        cells = _pair(system)
        table.add(
            *(title, system[0], "measured"),
            *(shown(_milliseconds(results.ok(cell))) for cell in cells),
            shown(gain(results, *cells)),
            *(shown(gain(results, *pair)) for pair in zip(baselines, cells, strict=True)),
            results.notes(cells),
            cells=(record.cell for record in measured(results, [*cells, *baselines])),
        )
    return table


def _draw(results: Results) -> Drawing:
    drawn = {title: s for title, s in _systems().items() if measured(results, _pair(s))}
    table = _table(results, drawn)
    if not table.rows:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 3.4, 1, 1)
    heights = {
        form: [_milliseconds(results.ok(_cell(system, hoist))) for system in drawn.values()]
        for form, hoist in _FORMS.items()
    }
    labels = [title.replace(", ", ",\n").replace(" baseline", "\nbaseline") for title in drawn]
    style.grouped_bars(axes, labels, heights)
    axes.set_ylabel("Time of one bootstrapping (ms)")
    axes.grid(axis="y")
    style.legend_above(figure, axes)
    missing = style.missing_bars(heights)
    note = f"KLSS runs on set C, and the hybrid method on set B.{missing} The medians are from:"
    style.origin_line(figure, note, measured(results, _cells("paper")))
    return Drawing(table, figure)


HOISTING = Exhibit(
    "cipherbench-hoisting",
    "Whether KLSS pays when rotations are hoisted",
    _draw,
    cells=fewer(_cells, lambda cell: "early_diagonals" in cell.options),
    sides=TOGETHER,
    method=f"Each time is for one bootstrapping in a batch of {SMALL_BATCH}. {HOISTING_IS}"
    f" {KLSS_IS} A hoisted rotation needs no transform by the hybrid method, but KLSS must recover"
    " its limbs. With early diagonals, neo first multiplies the rotations by a matrix's diagonals"
    " and sums them, so that one recovery serves each sum. That takes a wider auxiliary modulus,"
    f" and so larger keys. Without hoisting it is plain neo. {PRINTED_IS}",
)
