"""The simulator against a real card, and against the paper's baseline."""

from cipherbench.claims.catalogue import published
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.gme.cells import BASELINE, BLOCKS, Options, model
from cipherbench.exhibits.overview.deep.cells import THREE, TITLES
from cipherbench.gme.machines import load_machine
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, shown
from cipherbench.workloads import WORKLOADS

_H100: Options = {"machine": "h100"}
_ROWS = BLOCKS | {TITLES[name]: name for name in THREE}


def _timed(name: str) -> Cell:
    return Cell(workload=name, params="gme", variant="hundred_x")


def _cells(scale: Scale) -> list[Cell]:
    names = [name for name in _ROWS.values() if scale == "paper" or name not in THREE[1:]]
    return [c for name in names for c in (model(name, _H100), _timed(name), model(name, BASELINE))]


def _quoted_s() -> list[float]:
    blocks, whole = (published(key)["Baseline on an MI100"] for key in ("gme-tab-7", "gme-tab-8"))
    return [1e-6 * time for time in blocks] + [1e-3 * time for time in whole[1:]]


def _launches(timed: Record) -> str:
    workload = WORKLOADS[timed.cell.workload]
    return f"{(timed.costs.launches or 0) / workload.items(workload.settings_model()):.0f}"


def _draw(results: Results) -> Drawing:
    columns = ["Model (us)", "Reference (us)", "Reference is", "Error (%)"]
    busy = ["Compute busy (%)", "DRAM busy (%)", "Launches", "Real launches"]
    table = Table(["Machine", "Workload", "Origin", *columns, *busy])

    def add(machine: str, title: str, record: Record, seconds: float, origin: str, n: str) -> None:
        m = record.counters
        table.add(
            *(machine, title, "modelled", shown(m["modelled_s"], 1e-6), shown(seconds, 1e-6)),
            *(origin, f"{100 * (m['modelled_s'] / seconds - 1):+.0f}"),
            *(f"{100 * m[key]:.0f}" for key in ("utilisation", "dram_utilisation")),
            *(f"{m['launches']:.0f}", n),
        )

    card = load_machine("h100").gpu
    for title, name in _ROWS.items():
        record, timed = results.ok(model(name, _H100)), results.ok(_timed(name))
        if record and timed and timed.median_s and timed.platform.gpu == card:
            add("H100", title, record, timed.median_s, "measured", _launches(timed))
    for (title, name), seconds in zip(_ROWS.items(), _quoted_s(), strict=True):
        if record := results.ok(model(name, BASELINE)):
            add("MI100", title, record, seconds, "quoted", "")
    return Drawing(table)


VALIDATION = Exhibit(
    "cipherbench-validation",
    "The simulator's errors",
    _draw,
    cells=_cells,
    method="The H100 is described by microbenchmarks alone, and its reference is hundred_x on gme."
    " Those rows need that card. The MI100 is described by the paper's Tables 4 and 5, and its"
    " reference is the paper's baseline.",
    deviations=(
        "The MI100's reference is other code, and for the three workloads other circuits. Its"
        " HE-Add, which has no circuit to differ in, runs at 28% of the card's bandwidth.",
    ),
)
