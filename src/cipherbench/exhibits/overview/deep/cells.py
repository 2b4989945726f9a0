"""Cells of the workloads that bootstrap, and what every table of them shows."""

import math

from cipherbench.exhibits.base import variants_for
from cipherbench.records import Cell, Kind, Record
from cipherbench.variants import Value, Variant

TITLES = {
    "bootstrap": "Bootstrapping",
    "helr": "HELR",
    "resnet20": "ResNet-20",
    "resnet32": "ResNet-32",
    "resnet56": "ResNet-56",
}
THREE = tuple(TITLES)[:3]
"""The workloads of both papers."""
ONE_CIRCUIT = (
    "The papers do not publish their circuits, so every variant of our engine runs ours. It spends"
    " 14 levels on bootstrapping, and in HELR and ResNet it bootstraps only the slots' real parts."
    " HELR's weights and their momentum share one bootstrapping."
)
_VARIANTS = ("cpu", "hundred_x", "tensorfhe", "neo", "tuned")


def cell(workload: str, params: str, variant: str, kind: Kind = "timing", **options: Value) -> Cell:
    chosen = {name: value for name, value in options.items() if (name, value) != ("batch", 1)}
    return Cell(workload=workload, params=params, variant=variant, options=chosen, kind=kind)


CHEDDAR_POOL = (
    "Cheddar's memory is its pool, which starts with half of the card's, whatever it needs."
)
PEERS = (
    cell("bootstrap", "cheddar-40", "cheddar"),
    cell("bootstrap", "cheddar-40-64bit", "cheddar", word_bits="64"),
    cell("bootstrap", "heongpu-boot", "heongpu"),
)
"""Each GPU library bootstraps by its own circuit, on the set that its authors give for that."""


def guests(workload: str, device: str | None = None) -> list[Variant]:
    """A plug-in's program must name the workload, as it has no circuit unless it brings one."""
    found = (v for v in variants_for(workload, device) if not v.built_in)
    return [v for v in found if v.workloads or not v.program]


def variants(workload: str, device: str | None = None) -> list[Variant]:
    """List the built-in variants that were made for CKKS, and then the plug-ins."""
    own = (v for v in variants_for(workload, device) if v.name in _VARIANTS)
    return [*own, *guests(workload, device)]


def bits(record: Record | None) -> str:
    """Format the bits of precision in a record's worst slot."""
    return f"{-math.log2(record.check.worst_error):.1f}" if record and record.check else ""


def seconds_per_slot_and_level(record: Record | None) -> float | None:
    """Divide a bootstrapping's time by its slots and by the levels that it leaves."""
    if not (record and record.median_s and record.effective and "levels_left" in record.counters):
        return None
    slots = int(record.cell.options.get("slots", record.effective.model_dump()["n"] // 2))
    return record.median_s / (slots * record.counters["levels_left"])
