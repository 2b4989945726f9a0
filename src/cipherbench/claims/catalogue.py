"""What the papers publish: every table and figure, every claim, and the values we show."""

import csv
from functools import cache
from typing import Any, Literal

from cipherbench import home
from cipherbench.files import Strict, read_yaml

OWN = "cipherbench"
PLUGINS = "plugins"
SYSTEMS = {
    "lite": "LITE",
    "boostcom": "BoostCom",
    "compression": "Ciphertext compression",
    "multigpu": "Multi-GPU FV",
    "neo": "Neo",
    "gme": "GME",
    OWN: "Our own exhibits",
    PLUGINS: "Plug-ins",
}
LEADING_CLAIMS = {
    "lite": ("thesis-claim-04", "Overhead on regular kernels"),
    "boostcom": ("boostcom-claim-01", "Applications over HElib"),
    "compression": ("thesis-claim-36", "CNN inference over 100x"),
    "neo": ("neo-claim-01", "Applications over TensorFHE"),
    "gme": ("gme-claim-02", "Workloads over 100x on a V100"),
    "multigpu": ("multigpu-claim-04", "Products over a CPU library, at best"),
}
"""The one that each paper puts first, with a short name for it."""


class Entry(Strict):
    id: str
    system: str
    kind: Literal["descriptive", "schematic", "derived", "measured", "modelled"]
    shows: str
    same_as: str = ""


class Claim(Strict):
    id: str
    system: str
    exhibit: str
    quantity: str
    value: float
    unit: str
    better: Literal["higher", "lower", "none"]
    headline: bool
    rule: Literal["relative", "accuracy", "exact"]


def unbuilt(system: str) -> str:
    return f"this part of {SYSTEMS[system]} is not implemented"


def _rows(name: str) -> list[dict[str, str]]:
    with (home.data() / "params/published" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def entries() -> list[Entry]:
    return [Entry.model_validate(row) for row in _rows("exhibits.csv")]


@cache
def claims() -> list[Claim]:
    return [Claim.model_validate(row) for row in _rows("claims.csv")]


@cache
def _tables() -> dict[str, Any]:
    tables = read_yaml(home.data() / "params/published/tables.yaml")
    assert isinstance(tables, dict)
    return tables


def published(exhibit: str) -> dict[str, Any]:
    return dict(_tables()[exhibit])
