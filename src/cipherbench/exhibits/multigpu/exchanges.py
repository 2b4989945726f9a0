"""The model of several GPUs, term by term, and its error where a machine has them."""

from itertools import product

from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.multigpu.cells import PARTITIONS, across, metered
from cipherbench.exhibits.multigpu.model import estimates, whole_s
from cipherbench.records import Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import Value

Run = tuple[str, int, dict[str, Value]]


def _runs(scale: Scale) -> list[Run]:
    """Each has a workload, its partitions and its options."""
    if scale == "quick":
        return [("hvmul", PARTITIONS[0], {})]
    spread: list[dict[str, Value]] = [{}, {"spread": True}]
    products = product(("hvmul", "hcnn5"), spread, PARTITIONS)
    return [
        *(("hvadd", n, spread[0]) for n in PARTITIONS),
        *((name, n, options) for name, options, n in products),
        *(("hcnn11", PARTITIONS[-1], options) for options in spread),
    ]


def _draw(results: Results) -> Drawing:
    terms = ["Compute (ms)", "Sent (GB)", "Links (ms)", "Total (ms)", "Measured (ms)", "Error (%)"]
    table = Table(["Workload", "Divides", "GPUs", "Links of", "Origin", *terms])
    for name, n, options in _runs("paper"):
        real = whole_s(results.ok(across(name, n, **options)))
        for topology, e in estimates(results, name, n, **options).items():
            table.add(
                *(name, "batches" if options else "polynomials", n, topology, "modelled"),
                shown(e.compute_s, 1e-3),
                *(shown(e.sent_bytes, 1e9) or 0, shown(e.links_s, 1e-3) or 0),
                *(shown(e.seconds, 1e-3), shown(real, 1e-3)),
                f"{100 * (e.seconds / real - 1):.0f}" if real else "",
            )
    return Drawing(table)


EXCHANGES = Exhibit(
    "cipherbench-exchanges",
    "The model of multi_gpu on several GPUs",
    _draw,
    cells=lambda scale: [metered(name, n, **options) for name, n, options in _runs(scale)],
    cells_across=lambda scale, cards: [
        across(name, n, **options) for name, n, options in _runs(scale) if n <= cards
    ],
    method="All partitions run on one card, in turn, and the result is checked. Compute is the"
    " busiest one's time by CUDA events, with its copies to itself. What they send each other is"
    " counted, and takes the bytes on the busiest link over its rate. The total is the sum of the"
    " two: nothing overlaps, and neither the host's work nor starting a copy costs anything. hcnn11"
    " is for one prime. Dividing batches is the option spread. The last two columns are empty"
    " unless the platform has that many GPUs.",
    deviations=(
        "The paper counts three changes of layout in a product. There are four, as a result stays"
        " in rows and the next product starts in columns; and relinearisation sends every digit to"
        " every partition.",
    ),
)
