"""Our own exhibits on the applications: every variant on the same circuits, and the pictures."""

from cipherbench.exhibits import style
from cipherbench.exhibits.base import (
    Drawing,
    Exhibit,
    Results,
    application_guests,
    gain,
    label,
    measured,
    server_gain,
)
from cipherbench.exhibits.boostcom import charts
from cipherbench.exhibits.boostcom.applications.cells import (
    CLIENT,
    NAMES,
    REDUCTION,
    mean_without_client,
    names_at,
    reduced,
    size_of,
    whole,
)
from cipherbench.exhibits.boostcom.cells import EQUAL_SECURITY, HELIB_THREADS, cautions, is_unequal
from cipherbench.exhibits.boostcom.means import coverage, mean_title, speedups
from cipherbench.files import pictures
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import find_variant

_VARIANTS = ("helib", "cpu", "cuhelib", "he_booster", "boostcom", "tuned")
_SPREAD = 0.5
"""The points of an application share this much of its width, so that none hides another."""
_MOST_PICTURES = 4


def _variants(name: str) -> list[str]:
    return [*_VARIANTS, *application_guests(name)]


def _whole_cells() -> list[Cell]:
    ours = [whole(name, "tuned", slot_manager=on) for name in NAMES for on in (True, False)]
    return ours + [whole("mlp", variant, digits="server") for variant in ("cpu", "tuned")]


def _cells(scale: Scale) -> list[Cell]:
    compared = [reduced(name, variant) for name in names_at(scale) for variant in _variants(name)]
    compared.sort(key=lambda cell: cell.variant)
    return list(dict.fromkeys([*compared, *(_whole_cells() if scale == "paper" else [])]))


def _baselines(cell: Cell) -> list[Cell]:
    return [cell.model_copy(update={"variant": name}) for name in _VARIANTS[:2]]


def _gains(results: Results, cell: Cell) -> list[float | None]:
    helib, cpu = _baselines(cell)
    return [gain(results, helib, cell), server_gain(results, helib, cell), gain(results, cpu, cell)]


def _notes(results: Results, r: Record) -> str:
    notes = [cautions(results, r.cell, *_baselines(r.cell))]
    if r.accuracy:
        notes.append(f"{r.accuracy.right} of {r.accuracy.images} held-out images right")
    return "; ".join(filter(None, notes))


def _table(results: Results) -> Table:
    ratios = ["Speedup over helib", "Without the client", "Speedup over cpu"]
    times, costs = ["Time (ms)", "Client (ms)"], ["Key switches", "Device (GB)"]
    table = Table(["Application", "Size", "Variant", "Origin", *times, *ratios, *costs, "Notes"])
    cells = {variant: {name: reduced(name, variant) for name in NAMES} for variant in _VARIANTS}
    for variant in _VARIANTS[1:]:
        helib, cpu = (speedups(results, cells[over], cells[variant]) for over in _VARIANTS[:2])
        if present := [column for column in (helib, cpu) if column.gains]:
            title = mean_title(present, "applications")
            means = helib.partial_mean, mean_without_client(results, helib), cpu.partial_mean
            table.add(
                *(title, "reduced", label(find_variant(variant)), "measured", "", ""),
                *(*map(shown, means), "", "", coverage((helib, cpu), "applications")),
                cells=(cell for column in present for cell in column.cells),
            )
    compared = [reduced(name, variant) for name in NAMES for variant in _variants(name)]
    for r in measured(results, dict.fromkeys([*compared, *_whole_cells()])):
        own = [
            f"{k}={v}".lower() for k, v in r.cell.options.items() if k in ("slot_manager", "digits")
        ]
        table.add(
            *(", ".join([r.cell.workload, *own]), size_of(r.cell)),
            *(label(find_variant(r.cell.variant)), "measured"),
            *(shown(r.median_s, 1e-3), shown(r.costs.client_s, 1e-3)),
            *map(shown, _gains(results, r.cell)),
            *(round(r.work.key_switches) if r.work else "", shown(r.costs.peak_device_bytes, 1e9)),
            _notes(results, r),
            cells=(record.cell for record in measured(results, [r.cell, *_baselines(r.cell)])),
        )
    return table


def _draw(results: Results) -> Drawing:
    table = _table(results)
    found = measured(results, [reduced(n, variant) for n in NAMES for variant in _variants(n)])
    if not found:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 3.9, 1, 1)
    names = list(dict.fromkeys(r.cell.variant for r in found))
    for number, variant in enumerate(map(find_variant, names)):
        shift = (number + 0.5) / len(names) - 0.5
        own = (r for r in found if r.cell.variant == variant.name)
        points = [(NAMES.index(r.cell.workload) + _SPREAD * shift, r) for r in own]
        look = {"label": label(variant), "color": variant.colour, "marker": variant.marker}
        style.plot_times(axes, points, 1e3, **look)
    axes.set(xticks=range(len(NAMES)), xticklabels=NAMES, xlim=(-0.5, len(NAMES) - 0.5))
    axes.set(xlabel="application, at its reduced size", ylabel="time of one run (ms)")
    unequal = {
        NAMES.index(r.cell.workload)
        for r in found
        if any(is_unequal(results, baseline, r.cell) for baseline in _baselines(r.cell))
    }
    charts.shade_unequal(axes, unequal)
    style.log_y(axes)
    style.legend_above(figure, axes, columns=3)
    note = "Points are medians with 95% intervals, measured on:"
    style.origin_line(figure, f"{charts.SHADED} {note}" if unequal else note, found)
    return Drawing(table, figure)


APPLICATIONS = Exhibit(
    "cipherbench-applications",
    "Five applications on every variant",
    _draw,
    cells=_cells,
    method="Each time is one whole run, from encrypted input to encrypted result. Every variant,"
    " HElib included, has the slot manager, which packs half-empty ciphertexts together, and"
    " overlaps comparisons with other work. The papers' baseline has neither, so these speedups are"
    f" not the papers'. {HELIB_THREADS} The accuracy is that of the integer network, which every"
    f" encrypted run has matched exactly. {EQUAL_SECURITY}",
    deviations=(
        REDUCTION,
        CLIENT,
        "With digits=server, the server splits the sum itself and needs no client. The papers have"
        " no such result.",
    ),
)


def _draw_pictures(results: Results) -> Drawing:
    """Show the pictures that users have given, or else the largest generated one."""
    found = [r for r in results.records.values() if r.ok and r.pictures]
    found.sort(key=lambda r: (r.provenance.time, str(r.cell)), reverse=True)
    found.sort(key=lambda r: ("input" not in r.cell.options, "ciphertexts" in r.cell.options))
    distinct: dict[str, Record] = {}
    for record in found:
        if "input" in record.cell.options or not distinct:
            distinct.setdefault(record.provenance.inputs, record)
    records = list(distinct.values())[:_MOST_PICTURES]
    table = Table(["Cell", "Origin", "Values checked", "Time (ms)"])
    if not records:
        return Drawing(table)
    height = min(2.6 * len(records) + 0.6, style.PAGE_HEIGHT)
    figure, rows = style.new_figure(style.PAGE_WIDTH, height, len(records), 2)
    for pair, r in zip(rows, records, strict=True):
        assert r.pictures and r.check
        table.add(r.cell, "measured", r.check.values, shown(r.median_s, 1e-3), cells=[r.cell])
        for axes, (title, text) in zip(pair, r.pictures, strict=True):
            axes.imshow(pictures.from_thumbnail(text), interpolation="none")
            axes.set_title(f"{r.cell.options.get('input', 'generated picture')}, {title}")
            axes.set_axis_off()
    style.origin_line(figure, "Each result was decrypted from a run that was measured on:", records)
    return Drawing(table, figure)


PICTURES = Exhibit(
    "cipherbench-img-col",
    "A picture before and after encrypted recolouring (img_col)",
    _draw_pictures,
    cells=lambda scale: [reduced("img_col", "cpu")],
    method=f"The figure shows the latest {_MOST_PICTURES} files that were given to img_col on this"
    f" platform, or else its own generated picture, at up to {pictures.THUMBNAIL} pixels a side."
    " Every pixel of each result was checked.",
)
