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
from cipherbench.exhibits.boostcom.applications.cells import (
    CLIENT,
    MEAN,
    NAMES,
    REDUCTION,
    mean,
    names_at,
    reduced,
    size_of,
    whole,
)
from cipherbench.exhibits.boostcom.cells import HELIB_THREADS, cautions
from cipherbench.files import pictures
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import find_variant

_VARIANTS = ("helib", "cpu", "he_booster", "boostcom", "tuned")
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


def _gains(results: Results, cell: Cell) -> list[float | None]:
    helib, cpu = (cell.model_copy(update={"variant": name}) for name in _VARIANTS[:2])
    return [gain(results, helib, cell), server_gain(results, helib, cell), gain(results, cpu, cell)]


def _notes(results: Results, r: Record) -> str:
    notes = [cautions(results, r.cell.model_copy(update={"variant": "helib"}), r.cell)]
    if r.accuracy:
        notes.append(f"{r.accuracy.right} of {r.accuracy.images} held-out images right")
    return "; ".join(filter(None, notes))


def _table(results: Results) -> Table:
    ratios = ["Speedup over helib", "Without the client", "Speedup over cpu"]
    times, costs = ["Time (ms)", "Client (ms)"], ["Key switches", "Device (GB)"]
    table = Table(["Application", "Size", "Variant", "Origin", *times, *ratios, *costs, "Notes"])
    for variant in _VARIANTS[1:]:
        by_name = (_gains(results, reduced(name, variant)) for name in NAMES)
        if any(means := [mean(column) for column in zip(*by_name, strict=True)]):
            title = label(find_variant(variant))
            table.add(MEAN, "reduced", title, "measured", "", "", *map(shown, means), "", "", "")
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
        )
    return table


def _draw(results: Results) -> Drawing:
    table = _table(results)
    found = measured(results, [reduced(n, variant) for n in NAMES for variant in _variants(n)])
    if not found:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(9, 4.2, 1, 1)
    for variant in map(find_variant, dict.fromkeys(r.cell.variant for r in found)):
        points = [
            (NAMES.index(r.cell.workload), r) for r in found if r.cell.variant == variant.name
        ]
        look = {"label": label(variant), "color": variant.colour, "marker": variant.marker}
        style.plot_times(axes, points, 1e3, **look)
    axes.set(xticks=range(len(NAMES)), xticklabels=NAMES, xlim=(-0.5, len(NAMES) - 0.5))
    axes.set_ylabel("ms for one run")
    style.log_y(axes)
    style.legend_above(figure, axes)
    style.origin_line(figure, "Measured medians with 95% intervals, at reduced sizes. On:", found)
    return Drawing(table, figure)


APPLICATIONS = Exhibit(
    "cipherbench-applications",
    "Five applications on every variant",
    _draw,
    cells=_cells,
    method="Each time is one whole run, from encrypted input to encrypted result. Every variant,"
    " HElib included, has the slot manager and non-blocking comparison, so these speedups are"
    f" smaller than they would be over the papers' baseline. {HELIB_THREADS} Accuracy is the"
    " integer network's, which every encrypted run has matched exactly.",
    deviations=(
        REDUCTION,
        CLIENT,
        "With digits=server there is no interaction; the papers lack that result.",
    ),
)


def _draw_pictures(results: Results) -> Drawing:
    """Users' own files first, and then the largest."""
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
    figure, rows = style.new_figure(7, 2.6 * len(records) + 0.6, len(records), 2)
    for pair, r in zip(rows, records, strict=True):
        assert r.pictures and r.check
        table.add(r.cell, "measured", r.check.values, shown(r.median_s, 1e-3))
        for axes, (title, text) in zip(pair, r.pictures, strict=True):
            axes.imshow(pictures.from_thumbnail(text), interpolation="none")
            axes.set_title(f"{r.cell.options.get('input', 'generated picture')}, {title}")
            axes.set_axis_off()
    style.origin_line(figure, "Decrypted from measured runs. On:", records)
    return Drawing(table, figure)


PICTURES = Exhibit(
    "cipherbench-img-col",
    "img_col, before and after",
    _draw_pictures,
    cells=lambda scale: [reduced("img_col", "cpu")],
    method=f"The latest {_MOST_PICTURES} files given to img_col on this platform, or else its own"
    f" picture, at up to {pictures.THUMBNAIL} pixels a side. Each result was checked in full.",
)
