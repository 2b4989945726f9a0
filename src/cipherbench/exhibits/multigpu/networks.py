"""The two homomorphic networks."""

from collections.abc import Sequence

from cipherbench.claims.catalogue import published
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Drawing, Exhibit, Results, against_best, label, measured
from cipherbench.exhibits.multigpu.cells import (
    MODEL,
    OTHER_HARDWARE,
    PAPER,
    PARTITIONS,
    across,
    claim,
    metered,
    rivals,
    usual,
    variants,
)
from cipherbench.exhibits.multigpu.model import estimates, whole_s
from cipherbench.records import STAND_IN, Cell, Record, Scale
from cipherbench.tables import Table, quantity, shown
from cipherbench.variants import Variant, find_variant

_PRIMES = 10
_NETWORKS = ("hcnn5", "hcnn11")
_DIVIDED = [*(("hcnn5", n) for n in PARTITIONS), ("hcnn11", PARTITIONS[-1])]
_MNIST, _CIFAR, _MEMORY, _SPEEDUP = map(claim, range(9, 13))
WHOLE_MNIST = usual("hcnn5", mnist="whole", images=10_000)


def _row(variant: Variant) -> list[Cell]:
    """List a variant's cell of hcnn5 and, on a GPU, those of hcnn11 with each prime."""
    primes = range(1, _PRIMES + 1) if variant.device == "gpu" else ()
    sets = {"fv-mnist": "hcnn5"} | {f"fv-cifar-{i}": "hcnn11" for i in primes}
    return [Cell(workload=name, params=s, variant=variant.name) for s, name in sets.items()]


def _cells(scale: Scale) -> list[Cell]:
    if scale == "quick":
        return [_row(variant)[0] for variant in variants("hcnn5", "gpu")]
    whole = [cell for variant in variants("hcnn5") for cell in _row(variant)]
    return [*whole, WHOLE_MNIST, *(metered(name, n) for name, n in _DIVIDED)]


def _accuracy(results: Results) -> Finding | str:
    for r in measured(results, [WHOLE_MNIST]):
        if r.accuracy and r.provenance.data != STAND_IN:
            value = 100 * r.accuracy.right / r.accuracy.images
            text = (
                f"Trained on MNIST's 60,000 training images, our 5-layer network classifies"
                f" {value:.2f}% of the {r.accuracy.images:,} test images correctly, against"
                f" {_MNIST.as_published} in the paper. Every test image went through the encrypted"
                " network. The paper only cites its network, so the layers and weights are ours."
            )
            return Finding(value, "measured", (r,), text)
    return f"This claim needs the cell {WHOLE_MNIST}, with the files of `data get mnist-whole`."


def _eleven_layers(results: Results) -> dict[str, Finding | str]:
    records = tuple(measured(results, _row(find_variant(PAPER))[1:]))
    if len(records) < _PRIMES:
        why = f"This claim needs hcnn11 on {PAPER}, with each of its {_PRIMES} plaintext primes."
        return dict.fromkeys((_MEMORY.id, _SPEEDUP.id), why)
    total, (theirs,) = _total_s(records), published(_SPEEDUP.id).values()
    peak = _peak_bytes(records) / 1e9
    memory = (
        f"Our 11-layer network held at most {quantity(peak, 'GB')} on one GPU, where the paper's"
        f" needs {_MEMORY.as_published}."
    )
    speedup = (
        f"One GPU ran our network for all {_PRIMES} plaintext primes in {quantity(total, 's')}."
        f" That is {quantity(theirs / total, 'x')} the speed published for Faster CryptoNets,"
        f" against {_SPEEDUP.as_published} in the paper."
    )
    return {
        _MEMORY.id: Finding(peak, "measured", records, memory),
        _SPEEDUP.id: Finding(theirs / total, "derived", records, speedup),
    }


def _total_s(records: Sequence[Record]) -> float:
    return sum(record.median_s or 0 for record in records)


def _peak_bytes(records: Sequence[Record]) -> int:
    return max((record.costs.peak_device_bytes or 0 for record in records), default=0)


def _add_measured(
    table: Table, results: Results, system: str, gpus: int, cells: list[Cell]
) -> None:
    five, records = results.ok(cells[0]), measured(results, cells[1:])
    total = _total_s(records)
    if five or records:
        table.add(
            *(system, gpus, "measured", shown(whole_s(five)), shown(total / max(len(records), 1))),
            *(shown(total if len(records) == _PRIMES else None), shown(_peak_bytes(records), 1e9)),
            results.notes(cells),
            cells=(record.cell for record in measured(results, cells)),
        )


def _add_modelled(table: Table, results: Results, gpus: int) -> None:
    each = {name: estimates(results, name, gpus) for name in _NETWORKS}
    for links in dict.fromkeys(links for found in each.values() for links in found):
        five, prime = (found[links].seconds if links in found else 0 for found in each.values())
        table.add(
            *(f"{PAPER}, on the links of {links}", gpus, "modelled"),
            *(*map(shown, (five, prime, prime * _PRIMES)), ""),
            results.notes([metered("hcnn11", gpus)]) if prime else "",
            cells=[metered(name, gpus) for name, found in each.items() if links in found],
        )


def _draw(results: Results) -> Drawing:
    eleven = ["hcnn11, a prime (s)", "hcnn11, all primes (s)", "hcnn11 (GB)"]
    table = Table(["System", "GPUs", "Origin", "hcnn5 (s)", *eleven, "Notes"])
    for variant in variants("hcnn5"):
        _add_measured(table, results, label(variant), int(variant.device == "gpu"), _row(variant))
    for n in PARTITIONS:
        _add_measured(table, results, PAPER, n, [across(name, n) for name in _NETWORKS])
    for n in PARTITIONS:
        _add_modelled(table, results, n)
    for system, rows in published("multigpu-tab-5").items():
        for gpus, values in rows.items():
            table.add(system, gpus, "quoted", *values, "")
    findings = _eleven_layers(results) | {
        _MNIST.id: _accuracy(results),
        _CIFAR.id: "We have no trained weights for the 11-layer network, so it has no accuracy.",
    }
    others = {
        cell: [cell.model_copy(update={"variant": name}) for name in rivals("hcnn11")]
        for cell in _row(find_variant(PAPER))[1:]
    }
    return Drawing(table, None, findings, {_SPEEDUP.id: against_best(results, others)})


TIMES = Exhibit(
    "multigpu-tab-5",
    "The time of the two encrypted networks",
    _draw,
    cells=_cells,
    cells_across=lambda scale, cards: [
        across(name, n) for name, n in _DIVIDED if n <= cards and scale == "paper"
    ],
    method="Each time is the median from encrypted pixels to encrypted scores, with an image in"
    " every slot of the ciphertexts. The 5-layer network is hcnn5, and the 11-layer one is hcnn11."
    " The latter runs once for each of ten plaintext primes, and the table gives the mean and the"
    f" sum of those runs. {MODEL} The model runs one prime, and multiplies its time by ten.",
    deviations=(OTHER_HARDWARE,),
)
