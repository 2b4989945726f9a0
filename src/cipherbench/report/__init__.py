"""Draws one platform's tables, figures and report from its stored records."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from cipherbench.claims import catalogue
from cipherbench.errors import CannotMeasure
from cipherbench.exhibits import EXHIBITS, plugin_exhibits, style
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.files import printable, write_atomically
from cipherbench.host import plugins
from cipherbench.report import page, tidy
from cipherbench.store import REFERENCE, Store, current, this_platform

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_drawing(
    drawing: Drawing,
    table_stem: Path,
    figure_stem: Path,
    render: Callable[..., dict[str, bytes]] = style.render,
) -> bytes | None:
    """Write each format beside the stems, and return the SVG if there is a figure."""
    table = drawing.table
    for suffix, text in {"csv": table.csv(), "md": table.markdown(), "tex": table.latex()}.items():
        write_atomically(Path(f"{table_stem}.{suffix}"), text)
    files = render(drawing.figure) if drawing.figure else {}
    for suffix in ("svg", "pdf"):
        if files:
            write_atomically(Path(f"{figure_stem}.{suffix}"), files[suffix])
        else:  # An earlier figure would show times that the records no longer back.
            Path(f"{figure_stem}.{suffix}").unlink(missing_ok=True)
    return files.get("svg")


_rendered: "WeakKeyDictionary[Figure, dict[str, bytes]]" = WeakKeyDictionary()


def _render_once(figure: "Figure") -> dict[str, bytes]:
    if figure not in _rendered:
        _rendered[figure] = style.render(figure)
    return _rendered[figure]


@cache
def _without_records(name: str) -> Drawing:
    return EXHIBITS[name].draw(Results("", {}))


def _drawing(exhibit: Exhibit, results: Results) -> Drawing:
    """A schematic with no cells is the same on every platform, so one drawing serves them all."""
    is_schematic = any(e.id == exhibit.id and e.kind == "schematic" for e in catalogue.entries())
    is_fixed = is_schematic and not exhibit.cells("paper")
    return _without_records(exhibit.id) if is_fixed else exhibit.draw(results)


def _concerns(exhibit: Exhibit, results: Results) -> bool:
    """A plug-in's exhibit is left out of the reference unless that holds all of its cells."""
    present = [cell in results.records for cell in exhibit.cells("paper")]
    return results.name != REFERENCE or (bool(present) and all(present))


@plugins.snapshot()
def draw(store: Store) -> Path:
    """Returns the report's path. Raises CannotMeasure if the platform has no records."""
    stored = Results(store.name, current(store.records()))
    results = stored.usable()
    if not results.records:
        raise CannotMeasure(f"{store.records_folder}: no records; run `cipherbench reproduce`")
    tables, figures = store.folder("paper_tables"), store.folder("figures")
    chosen = EXHIBITS | {key: e for key, e in plugin_exhibits().items() if _concerns(e, results)}
    with style.house_style():
        # An exhibit that two papers print has one function, and is drawn and rendered once.
        distinct = {id(exhibit.draw): exhibit for exhibit in chosen.values()}
        drawn = {identity: _drawing(exhibit, results) for identity, exhibit in distinct.items()}
        drawings = {key: drawn[id(exhibit.draw)] for key, exhibit in chosen.items()}
        svgs = {
            key: write_drawing(d, tables / key, figures / key, _render_once)
            for key, d in drawings.items()
        }
    frames = {
        "measurements": tidy.measurements(stored),
        "exhibits": tidy.exhibits(results, drawings),
        "claims": tidy.claims(drawings),
    }
    for name, frame in frames.items():
        write_atomically(tables / f"{name}.csv", frame.csv())
    write_atomically(tables / "summary.md", tidy.summary(frames["claims"]).markdown())
    path = store.folder("results") / "report.html"
    write_atomically(path, page.render(results, drawings, svgs, frames))
    return path


def draw_and_say(store: Store) -> None:
    source = f"Report from the records of {store.name}"
    if store.name == REFERENCE:
        source = "Report redrawn from the committed H100 record"
    elif store.name == this_platform().name:
        source = "Report measured on this machine"
    print(f"{source}: {printable(draw(store).resolve())}", flush=True)


def draw_after_sweep(store: Store, swept: Iterable[Exhibit]) -> None:
    """Draw this machine's records, and without a GPU's the reference, if it has such exhibits."""
    if store.paths():
        draw_and_say(store)
        if this_platform().gpu or not any(exhibit.id in EXHIBITS for exhibit in swept):
            return
    reference = Store(store.root, REFERENCE)
    if store != reference and reference.paths():
        draw_and_say(reference)
