"""The paper's tables of workloads and of hardware."""

from cipherbench.claims.catalogue import published
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.multigpu.cells import TITLES
from cipherbench.parameters import load_parameters
from cipherbench.tables import Table, shown
from cipherbench.workloads.operation_counts import operation_counts, product_memory

_COUNTED = {"hmult": "C x C", "pmult": "C x P", "hadd": "C + C", "padd": "C + P"}


def _draw_operations(results: Results) -> Drawing:
    table = Table(["Workload", "Origin", "Inputs", "Outputs", *_COUNTED.values()])
    for name, title in TITLES.items():
        inputs, outputs, operations = operation_counts(name)
        table.add(title, "derived", inputs, outputs, *(operations.get(k, 0) for k in _COUNTED))
        table.add(title, "quoted", *published("multigpu-tab-2")[title])
    parameters = load_parameters("fv-vectors")
    digits = len(parameters.digits)
    memory = Finding(
        product_memory(parameters),
        "derived",
        explanation="Counted from the allocations of one partition on fv-vectors. The paper's count"
        f" ends with the tensor. Our peak comes later, when the {digits} raised digits alone are"
        f" {digits / 4:g} times the operands.",
    )
    return Drawing(table, findings={"multigpu-claim-13": memory})


def _draw_platforms(results: Results) -> Drawing:
    table = Table(["GPUs", "Origin", "Memory of each (GB)", "CPU", "CPU memory (GB)", "Software"])
    newest = sorted(results.records.values(), key=lambda record: record.provenance.time)
    for record in {str(r.platform): r for r in newest if r.provenance.compiler}.values():
        p = record.platform
        software = [record.provenance.compiler, *[f"driver {p.driver}"] * bool(p.driver)]
        table.add(
            *(p.gpu or "none", "derived", shown(p.gpu_memory_bytes, 2**30)),
            *(f"{p.cpu}, {p.threads} threads", shown(p.memory_bytes, 2**30), ", ".join(software)),
        )
    for cards, values in published("multigpu-tab-3").items():
        table.add(cards, "quoted", *values)
    return Drawing(table)


OPERATIONS = Exhibit(
    "multigpu-tab-2",
    "The operations in each workload",
    _draw_operations,
    method="Counted from the circuits. C is a ciphertext and P a plaintext. Every weight counts,"
    " whatever its value, unless it falls on padding. hcnn11's are for one plaintext prime.",
    deviations=(
        "The paper counts an addition for each product. Here a sum of n terms takes n - 1, and"
        " pooling takes its own.",
        "C + P is here one bias for each sum. The paper's counts fit no layer sizes that we found.",
        "The paper defines its networks only by citation. The layers of hcnn11 give its inputs,"
        " outputs and squares exactly, but more C x P. Leaving out zero weights may explain that.",
    ),
)
PLATFORMS = Exhibit(
    "multigpu-tab-3",
    "The hardware",
    _draw_platforms,
    method="This platform's hosts, as their records describe them, and the paper's two servers."
    " A GB is 2^30 bytes here.",
)
