"""The two homomorphic networks."""

from cipherbench.catalogue import published
from cipherbench.exhibits.base import Drawing, Exhibit, Results, label, measured
from cipherbench.exhibits.multigpu.cells import UNBUILT, unbuilt_claims, variants
from cipherbench.records import STAND_IN, Cell, Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import Variant
from cipherbench.verdicts import Finding

_PRIMES = 10


def _row(variant: Variant) -> list[Cell]:
    """hcnn5, and on a GPU hcnn11 with each prime."""
    primes = range(1, _PRIMES + 1) if variant.device == "gpu" else ()
    sets = {"fv-mnist": "hcnn5"} | {f"fv-cifar-{i}": "hcnn11" for i in primes}
    return [Cell(workload=name, params=s, variant=variant.name) for s, name in sets.items()]


def _cells(scale: Scale) -> list[Cell]:
    if scale == "quick":
        return [_row(variant)[0] for variant in variants("hcnn5", "gpu")]
    return [cell for variant in variants("hcnn5") for cell in _row(variant)]


def _accuracy(results: Results) -> Finding | str:
    for r in measured(results, (_row(variant)[0] for variant in variants("hcnn5"))):
        if r.accuracy and r.provenance.data != STAND_IN:
            cause = "It is trained on 4,000 of MNIST's images, where the paper has 50,000."
            return Finding(100 * r.accuracy.right / r.accuracy.images, "measured", (r,), cause)
    return "it needs hcnn5 on MNIST"


def _draw(results: Results) -> Drawing:
    eleven = ["hcnn11, a prime (s)", "hcnn11, all primes (s)", "hcnn11 (GB)"]
    table = Table(["System", "GPUs", "Origin", "hcnn5 (s)", *eleven, "Notes"])
    for variant in variants("hcnn5"):
        first, *primes = cells = _row(variant)
        five, records = results.ok(first), measured(results, primes)
        total = sum(record.median_s or 0 for record in records)
        peak = max((record.costs.peak_device_bytes or 0 for record in records), default=0)
        if five or records:
            table.add(
                *(label(variant), int(variant.device == "gpu"), "measured"),
                *(shown(five.median_s if five else None), shown(total / max(len(records), 1))),
                *(shown(total * (len(records) == _PRIMES)), shown(peak, 1e9), results.notes(cells)),
            )
    for system, rows in published("multigpu-tab-5").items():
        for gpus, values in rows.items():
            table.add(system, gpus, "quoted", *values, "")
    findings = unbuilt_claims("multigpu-tab-5") | {
        "multigpu-claim-09": _accuracy(results),
        "multigpu-claim-10": "no trained weights of hcnn11 are at hand, and seeded ones stand in",
    }
    return Drawing(table, findings=findings)


TIMES = Exhibit(
    "multigpu-tab-5",
    "Time of the two networks",
    _draw,
    cells=_cells,
    method="The median time from encrypted pixels to encrypted scores, with an image in every slot."
    " Each plaintext prime of hcnn11 is a cell of its own: the table has their mean and their sum.",
    deviations=("The quoted rows ran on other hardware, so no ratio to them is given.",),
    unbuilt=UNBUILT,
)
