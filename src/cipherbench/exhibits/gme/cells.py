"""The cells of the simulator, and what all of its exhibits say of it."""

from cipherbench.exhibits.base import Results
from cipherbench.records import Cell
from cipherbench.variants import Value

Options = dict[str, Value]

BLOCKS = {
    "CMult": "pmult",
    "HE-Add": "hadd",
    "HE-Mult": "hmult",
    "Rotate": "hrotate",
    "Rescale": "rescale",
}
BASELINE: Options = {"cnoc": False, "mod": False}
CNOC: Options = {"mod": False, "labs": "greedy"}
MOD: Options = {"wmac": False, "labs": "greedy"}
WMAC: Options = {"labs": "greedy"}
LABS: Options = {}
ORDERED: Options = {"labs": "ordered"}
STEPS = {
    "MI100": BASELINE,
    "+cNoC": CNOC,
    "+MOD": MOD,
    "+WMAC": WMAC,
    "+LABS": LABS,
    "or LABS's order only": ORDERED,
}
"""Each adds to those before it, but the last is in place of the one before."""
MICROBENCHMARKS = Cell(workload="ntt", params="gme", variant="dsm", kind="ceiling")
ASSUMED = (
    "The paper gives no link width, latency, L2 bandwidth or residency policy. Ours are in"
    " params/machines/mi100.yaml and docs/gme.md. None is fitted to its results."
)


def model(workload: str, options: Options) -> Cell:
    return Cell(workload=workload, params="gme", variant="gme", options=options, kind="model")


def counter(results: Results, cell: Cell, name: str = "modelled_s") -> float | None:
    record = results.ok(cell)
    return record.counters.get(name) if record else None


def ratio(
    results: Results, workload: str, old: Options, new: Options, name: str = "modelled_s"
) -> float | None:
    before, after = (counter(results, model(workload, options), name) for options in (old, new))
    return before / after if before and after else None
