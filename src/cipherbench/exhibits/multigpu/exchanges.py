"""What the partitions of a multiplication send each other, and the least time that it takes."""

from itertools import product

from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.multigpu.topology import topologies
from cipherbench.parameters import load_parameters
from cipherbench.tables import Table, shown
from cipherbench.workloads import WORKLOADS
from cipherbench.workloads.census import census, product_traffic

_WORD_BYTES = 4


def _draw(results: Results) -> Drawing:
    each = ["Copies in a product", "Sent in a product (MB)"]
    links = (f"Links of {name} (s)" for name in topologies())
    table = Table(["Workload", "Products", "Partitions", "Origin", *each, *links])
    products = {name: census(name).operations["hmult"] for name in ("hvmul", "hcnn5", "hcnn11")}
    for name, partitions in product(products, (2, 4, 8)):
        parameters = load_parameters(WORKLOADS[name].usual_set)
        values, copies = product_traffic(parameters, partitions, square=name != "hvmul")
        times = (
            topology.seconds(products[name] * _WORD_BYTES * values)
            if partitions <= topology.cards
            else None
            for topology in topologies().values()
        )
        table.add(
            *(name, products[name], partitions, "modelled"),
            *(copies.sum(), shown(_WORD_BYTES * int(values.sum()), 1e6), *map(shown, times)),
        )
    return Drawing(table)


EXCHANGES = Exhibit(
    "cipherbench-exchanges",
    "What the partitions of a BFV product send each other",
    _draw,
    method="The copies and bytes are counted by the partitioned backend, for words of 4 bytes. The"
    " times are modelled for all of a workload's products, and hcnn11's for one prime: the bytes on"
    " the busiest link over its rate. They hold no arithmetic and no cost for starting a copy, so"
    " they are floors. Nothing here has run on several GPUs.",
    deviations=(
        "The paper counts three changes of layout in a product. There are four, as a result stays"
        " in rows and the next product starts in columns; and relinearisation sends every digit to"
        " every partition.",
    ),
)
