"""Compares the simulator's times with those of a real GPU, and with the paper's baseline."""

from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.gme.cells import BASELINE, BLOCKS, Options, model
from cipherbench.exhibits.gme.claims import quoted_block_s, quoted_workload_s
from cipherbench.exhibits.overview.deep.cells import THREE, TITLES
from cipherbench.gme.machines import load_machine
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, percent_error, shown
from cipherbench.workloads import WORKLOADS

_H100: Options = {"machine": "h100"}
_QUOTED_ROW = "Baseline on an MI100"
_ROWS = BLOCKS | {TITLES[name]: name for name in THREE}


def _timed(name: str) -> Cell:
    return Cell(workload=name, params="gme", variant="hundred_x")


def _cells(scale: Scale) -> list[Cell]:
    names = [name for name in _ROWS.values() if scale == "paper" or name not in THREE[1:]]
    return [c for name in names for c in (model(name, _H100), _timed(name), model(name, BASELINE))]


def _launches(timed: Record) -> str:
    workload = WORKLOADS[timed.cell.workload]
    return f"{(timed.costs.launches or 0) / workload.items(workload.settings_model()):.0f}"


def _draw(results: Results) -> Drawing:
    columns = ["Model (us)", "Reference (us)", "Reference is", "Error (%)"]
    busy = ["Compute busy (%)", "DRAM busy (%)", "Launches", "Real launches"]
    table = Table(["Machine", "Workload", "Origin", *columns, *busy])

    def add(machine: str, title: str, record: Record, seconds: float, timed: Record | None) -> None:
        m = record.counters
        table.add(
            *(machine, title, "modelled", shown(m["modelled_s"], 1e-6), shown(seconds, 1e-6)),
            *("measured" if timed else "quoted", percent_error(m["modelled_s"], seconds)),
            *(f"{100 * m[key]:.0f}" for key in ("utilisation", "dram_utilisation")),
            *(f"{m['launches']:.0f}", _launches(timed) if timed else ""),
            cells=[r.cell for r in (record, timed) if r],
        )

    card = load_machine("h100").gpu
    for title, name in _ROWS.items():
        record, timed = results.ok(model(name, _H100)), results.ok(_timed(name))
        if not (record and timed and timed.median_s and timed.platform.gpu == card):
            continue
        # A stale time may be that of another circuit, and then says nothing of the model.
        if record.counters.get("bootstraps") == timed.counters.get("bootstraps"):
            add("H100", title, record, timed.median_s, timed)
    quoted_s = quoted_block_s(_QUOTED_ROW) | quoted_workload_s(_QUOTED_ROW)
    for title, name in _ROWS.items():
        if record := results.ok(model(name, BASELINE)):
            add("MI100", title, record, quoted_s[name], None)
    return Drawing(table)


VALIDATION = Exhibit(
    "cipherbench-validation",
    "How far our GPU simulator's times are from real ones",
    _draw,
    cells=_cells,
    method="Each row compares the simulator's time with a reference, on the parameter set gme. A"
    " measured reference is the time of hundred_x, and the simulator knows that GPU only by its"
    " microbenchmarks. Such rows appear only if this platform has the GPU that the simulator"
    " describes. A quoted reference is the paper's time for a plain MI100, which the simulator"
    " knows by the paper's Tables 4 and 5. A negative error means that the model is too fast.",
    deviations=(
        "The paper's MI100 ran other code, and other circuits for the three workloads, so those"
        " rows show more than the simulator's error. The paper's HE-Add, which has no circuit to"
        " differ in, uses 28% of the MI100's bandwidth.",
        "The comparison is not a blind test. No parameter is fitted, but the microbenchmark of base"
        " conversion was chosen with a profile of the real kernels in view. cipherbench-blind has"
        " cells that the simulator was not developed on.",
    ),
)
