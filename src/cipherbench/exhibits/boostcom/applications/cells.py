"""The sizes at which the applications are compared, and the cells that their exhibits share."""

from collections.abc import Callable, Iterable
from functools import partial
from statistics import geometric_mean
from typing import Any, cast

from cipherbench.exhibits.base import application_guests
from cipherbench.records import Cell, Scale
from cipherbench.variants import Value
from cipherbench.workloads import WORKLOADS
from cipherbench.workloads.applications import Application

REDUCED: dict[str, dict[str, Value]] = {
    "sorting": {"count": 4},
    "min": {"count": 4},
    "mlp": {},
    "img_col": {"ciphertexts": 3},
    "private_q": {"ciphertexts": 10},
}
NAMES = list(REDUCED)
Series = Callable[[str], Cell]
"""The cell of each application."""
MEAN = "Geometric mean"


def _application(name: str) -> Application[Any]:
    return cast(Application[Any], WORKLOADS[name])


def _default(name: str, setting: str) -> Value:
    return cast(Value, _application(name).settings_model.model_fields[setting].default)


REDUCTION = "For all variants alike, so that HElib ends within about a minute: {}.".format(
    ", ".join(
        f"{name} has {setting} = {value} for the paper's {_default(name, setting)}"
        for name, settings in REDUCED.items()
        for setting, value in settings.items()
    )
)
CLIENT = (
    "The papers do not say how a sum becomes digits. In mlp and img_col the key holder re-encodes"
    " it, within the timed run."
)


def names_at(scale: Scale) -> list[str]:
    return NAMES if scale == "paper" else ["mlp"]


def plug_in_series(device: str | None = None, slot_manager: bool = True) -> dict[str, Series]:
    """Titled by their names in brackets, which cannot be taken for one of the paper's."""
    found = dict.fromkeys(variant for name in NAMES for variant in application_guests(name, device))
    return {f"({v})": partial(reduced, variant=v, slot_manager=slot_manager) for v in found}


def whole(name: str, variant: str, **options: Value) -> Cell:
    """At the paper's size. Settings that the application lacks, or has by default, are dropped."""
    found = _application(name)
    known = found.settings_model.model_fields
    kept = {k: v for k, v in options.items() if k not in known or v != _default(name, k)}
    if "non_blocking" not in known:
        kept.pop("non_blocking", None)
    return Cell(workload=name, params=found.default_params(kept), variant=variant, options=kept)


def reduced(name: str, variant: str, **options: Value) -> Cell:
    return whole(name, variant, **REDUCED[name] | options)


def bare(name: str, variant: str, **options: Value) -> Cell:
    """Without the slot manager and non-blocking comparison, as the papers' baselines run."""
    return reduced(name, variant, slot_manager=False, non_blocking=False, **options)


def size_of(cell: Cell) -> str:
    shrunk = [f"{k} = {cell.options[k]}" for k in REDUCED[cell.workload] if k in cell.options]
    return ", ".join(shrunk) or "the paper's"


def mean(values: Iterable[float | None]) -> float | None:
    """Only if none is missing."""
    known = list(values)
    return geometric_mean(filter(None, known)) if all(known) else None
