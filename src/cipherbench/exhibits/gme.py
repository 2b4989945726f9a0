"""GME: GPU-based Microarchitectural Extensions to Accelerate Homomorphic Encryption."""

from cipherbench import catalogue
from cipherbench.catalogue import published
from cipherbench.exhibits.base import Drawing, Exhibit, Results, label, variants_for
from cipherbench.exhibits.deep import cells as deep
from cipherbench.exhibits.parameter_row import parameter_row
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import Variant

_BLOCKS = {
    "CMult": "pmult",
    "HE-Add": "hadd",
    "HE-Mult": "hmult",
    "Rotate": "hrotate",
    "Rescale": "rescale",
}


def _row(variant: Variant) -> list[Cell]:
    return [Cell(workload=name, params="gme", variant=variant.name) for name in _BLOCKS.values()]


def _draw_blocks(results: Results) -> Drawing:
    table = Table(["System", "Origin", *(f"{name} (us)" for name in _BLOCKS), "Notes"])
    for system, times in published("gme-tab-7").items():
        table.add(system, "quoted", *times, "")
    for variant in variants_for(_BLOCKS.values()):
        cells = _row(variant)
        if any(map(results.ok, cells)):
            table.add(label(variant), "measured", *map(results.time, cells), results.notes(cells))
    return Drawing(table)


def _workloads(variant: Variant) -> list[Cell]:
    amortised = deep.cell("bootstrap", "gme", variant.name, multiply=True)
    return [amortised, *(deep.cell(name, "gme", variant.name) for name in deep.THREE)]


def _workload_cells(scale: Scale) -> list[Cell]:
    each = [v for v in deep.variants("helr", "gpu") if scale == "paper" or v.name == "hundred_x"]
    return [cell for variant in each for cell in _workloads(variant)]


def _draw_workloads(results: Results) -> Drawing:
    times = (f"{deep.TITLES[name]} (ms)" for name in deep.THREE)
    table = Table(["System", "Origin", "Amortised (ns)", *times, "Levels left", "Notes"])
    for system, values in published("gme-tab-8").items():
        table.add(system, "quoted", *values, "", "")
    for variant in deep.variants("helr", "gpu"):
        amortised, *whole = map(results.ok, cells := _workloads(variant))
        if amortised or any(whole):
            table.add(
                *(
                    label(variant),
                    "measured",
                    shown(deep.seconds_per_slot_and_level(amortised), 1e-9),
                ),
                *(shown(record.median_s if record else None, 1e-3) for record in whole),
                *(amortised and f"{amortised.counters['levels_left']:g}", results.notes(cells)),
            )
    claims = (claim.id for claim in catalogue.claims() if claim.exhibit == "gme-tab-8")
    reason = "it needs GME's own times, and the GME model is not implemented"
    return Drawing(table, findings=dict.fromkeys(claims, reason))


EXHIBITS = (
    parameter_row("gme-tab-3", "GME's CKKS parameters"),
    Exhibit(
        "gme-tab-7",
        "Time of the CKKS building blocks",
        _draw_blocks,
        cells=lambda scale: [
            c for variant in variants_for(_BLOCKS.values()) for c in _row(variant)
        ],
        method="The median time of one operation on one ciphertext at the top level of gme.",
        deviations=(
            "CMult is taken as multiplication by a plaintext polynomial, and HE-Mult as"
            " multiplication with relinearisation but no rescaling.",
            "The quoted rows ran on other hardware, so no ratio to them is given.",
            "GME's HE-Add of 28 us is below the 61 us in which an MI100 can move its 75 MB.",
        ),
        unbuilt="the GME model and the speedup rows are not implemented",
        headline=True,
    ),
    Exhibit(
        "gme-tab-8",
        "Time of bootstrapping, HELR and ResNet-20",
        _draw_workloads,
        cells=_workload_cells,
        method="Medians on gme, for one ciphertext, iteration or image. The amortised time is the"
        " paper's Equation 1, timed as one run: a bootstrapping and then a multiplication at each"
        " level left, over those levels and the slots.",
        deviations=(
            f"{deep.ONE_CIRCUIT} GME's spends 17, which leaves 6.",
            "The paper's amortised times do not follow from its Equation 1: with 6 levels,"
            " bootstrapping alone would give GME 171 ns.",
            "The quoted rows ran on other hardware, so no ratio to them is given.",
        ),
        unbuilt="the GME model is not implemented",
    ),
)
