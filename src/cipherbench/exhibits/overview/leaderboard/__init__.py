"""Ranks every variant and plug-in on each standard task."""

import math
from typing import TYPE_CHECKING, cast

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fair_gain, label, sharing
from cipherbench.exhibits.overview.deep.cells import CHEDDAR_POOL
from cipherbench.exhibits.overview.leaderboard.ranking import Entry, ranking
from cipherbench.exhibits.overview.leaderboard.tasks import (
    BFV_SET,
    CKKS_SETS,
    ROOMY_SET,
    TFHE_BATCH,
    Task,
    tasks,
)
from cipherbench.measure.job.tfhe import USUAL_SET
from cipherbench.parameters import load_parameters
from cipherbench.records import Cell, Effective, Record, Scale, TfheEffective
from cipherbench.tables import Table, figures, microseconds, shown
from cipherbench.variants import find_variant

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLUMNS = [
    *("Task", "Rank", "Variant", "Origin", "Set", "Time (us)", "A second", "Times the first"),
    *("Security", "Precision (bits)", "Levels left", "Memory (GB)", "Notes"),
]
_PANELS_ACROSS = 2
_ROW_INCHES, _PANEL_INCHES = 0.135, 0.55


def _cells(scale: Scale) -> list[Cell]:
    """A plug-in gets no more cells than the others, or it would be first for want of a rival."""
    cells = dict.fromkeys(cell for task in tasks() for cell in task.cells)
    return [c for c in cells if scale == "paper" or c.params in (CKKS_SETS[13], BFV_SET)]


def _precision(record: Record) -> str:
    assert record.check
    error = record.check.worst_error
    return f"{-math.log2(error):.1f}" if error else "exact"


def _levels_left(record: Record) -> str:
    used = record.effective
    if isinstance(used, TfheEffective):
        return "unlimited"
    if "levels_left" in record.counters:
        return f"{record.counters['levels_left']:g}"
    if (
        isinstance(used, Effective)
        and used.scheme == "ckks"
        and record.cell.workload != "bootstrap"
    ):
        # These are the set's levels, for each of which a library may take several short primes.
        return str(load_parameters(record.cell.params).top - (record.cell.workload == "hmult"))
    return ""


def _notes(entry: Entry) -> str:
    record, used = entry.record, entry.record.effective
    assert used
    notes = [
        entry.obstacle and f"no rank: {entry.obstacle}",
        "another scheme, TFHE" if isinstance(used, TfheEffective) else "",
        f"CPU threads: {used.threads}" if record.device == "cpu" else "",
        *(
            caution
            for caution in record.cautions
            if caution not in (record.security_now, entry.obstacle)
        ),
    ]
    return "; ".join(filter(None, notes))


def _add_entries(table: Table, results: Results, task: Task, entries: list[Entry]) -> None:
    for rank, entry in enumerate(entries, 1):
        record, first = entry.record, entries[0].record.cell
        behind = None if entry.obstacle else fair_gain(results, record.cell, first)
        costs, is_tfhe = record.costs, isinstance(record.effective, TfheEffective)
        table.add(
            *(task.title, "" if entry.obstacle else rank, label(find_variant(record.cell.variant))),
            *("measured", "its own" if is_tfhe else record.cell.params),
            *(microseconds(entry.seconds), figures(1 / entry.seconds), shown(behind)),
            *(record.security_now, _precision(record), _levels_left(record)),
            shown(
                costs.peak_device_bytes if record.device == "gpu" else costs.peak_host_bytes, 1e9
            ),
            _notes(entry),
            cells=[record.cell, first] if behind else [record.cell],
        )


def _add_absent(table: Table, results: Results, task: Task, entries: list[Entry]) -> None:
    """A ranking says little unless the reader knows who is not in it."""
    entered, reasons = {entry.record.cell.variant for entry in entries}, dict[str, str]()
    for cell in task.cells:
        if record := results.records.get(cell):
            reasons[cell.variant] = record.failure
        elif find_variant(cell.variant).built_in:
            reasons.setdefault(cell.variant, "not measured")
    absent = {name: reason for name, reason in reasons.items() if name not in entered}
    for reason in dict.fromkeys(absent.values()):
        names = ", ".join(name for name in absent if absent[name] == reason)
        table.add(task.title, "", names, *[""] * (len(_COLUMNS) - 4), reason)


def _panel(axes: "Axes", task: Task, entries: list[Entry]) -> None:
    from matplotlib.ticker import EngFormatter

    with_unit = EngFormatter("s")
    for y, entry in enumerate(entries):
        variant = find_variant(entry.record.cell.variant)
        axes.errorbar(
            entry.seconds,
            y,
            xerr=style.error_bar(entry.record, 1 / task.items(entry.record)),
            color=variant.colour,
            marker=variant.marker,
            mfc="white" if entry.obstacle else variant.colour,
            ms=4.5,
        )
        text, place = with_unit(float(f"{entry.seconds:.3g}")), (entry.seconds, y)
        axes.annotate(text, place, (6, 0), textcoords="offset points", va="center", size=7)
    times = [entry.seconds for entry in entries]
    room = max(max(times) / min(times), 10)
    style.log_x(axes)
    axes.set_xlim(min(times) / room**0.08, min(times) * room**1.3)
    axes.locator_params(axis="x", numticks=5)
    axes.xaxis.set_major_formatter(with_unit)
    names = [entry.record.cell.variant for entry in entries]
    axes.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.4, -0.6))
    axes.set_title(task.title, loc="left")


def _figure(boards: list[tuple[Task, list[Entry]]]) -> "Figure":
    rows = [boards[i : i + _PANELS_ACROSS] for i in range(0, len(boards), _PANELS_ACROSS)]
    lengths = [max(len(entries) for _, entries in row) for row in rows]
    height = min(0.9 + _ROW_INCHES * sum(lengths) + _PANEL_INCHES * len(rows), style.PAGE_HEIGHT)
    shape = len(rows), _PANELS_ACROSS
    figure, grid = style.new_figure(style.PAGE_WIDTH, height, *shape, height_ratios=lengths)
    for axes, board in zip(grid.flat, boards, strict=False):
        _panel(axes, *board)
    for axes in grid.flat[len(boards) :]:
        axes.set_visible(False)
    note = (
        "Measured medians with 95% intervals, on log scales. A hollow marker has no rank. The table"
        " names the variants that were not measured."
    )
    style.origin_line(figure, note, [entry.record for _, entries in boards for entry in entries])
    return cast("Figure", figure)


def _draw(results: Results) -> Drawing:
    table, boards = Table(_COLUMNS), [(task, ranking(results, task)) for task in tasks()]
    if not (entered := [(task, entries) for task, entries in boards if entries]):
        return Drawing(table)
    for task, entries in boards:
        _add_entries(table, results, task, entries)
        _add_absent(table, results, task, entries)
    return Drawing(table, _figure(entered))


LEADERBOARD = Exhibit(
    "cipherbench-leaderboard",
    "Every variant and plug-in, ranked on the standard tasks",
    _draw,
    cells=_cells,
    sides=sharing(lambda cell: (cell.workload, cell.workload == "compare" or cell.params)),
    method="Each variant runs with its default options. A multiplication includes the"
    " relinearisation, and is in CKKS unless the task says BFV. A variant has no rank if its ring"
    " or modulus differs from the set's, or if it is under 128 bits and well below a slower one."
    " Precision is that of the worst slot. The levels left are those after a product's rescaling."
    " Memory is the peak on the variant's device, with every copy of the operands. A comparison is"
    " of two 64-bit integers, on any parameters with at least 128 bits of security. BGV variants"
    f" enter with the faster of the sets {USUAL_SET} and {ROOMY_SET}. Their latency is the time for"
    " a ciphertext full of integers, and their throughput divides that among the integers. TFHE's"
    f" latency is the time for one pair, and its throughput is measured on {TFHE_BATCH} pairs.",
    deviations=(
        "TFHE bootstraps, so its answer can be computed on without limit. A BGV comparison uses up"
        " most of its modulus, and reaches its throughput only with a thousand pairs at once. We"
        " therefore rank the two schemes together, but give no ratio between them.",
        "Cheddar and HEonGPU bootstrap on their authors' sets, whose moduli differ from that of"
        " boot. We rank a bootstrapping that has 128 bits and leaves as many levels as ours, but"
        " give no ratio between different sets.",
        CHEDDAR_POOL,
        "TFHE's security is its authors' figure, and every other is our estimate.",
        "The wheels of SEAL and OpenFHE are generic builds, and so may be slower than a build for"
        " the host's processor.",
    ),
    headline=True,
)
