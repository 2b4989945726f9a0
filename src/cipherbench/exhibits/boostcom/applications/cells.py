"""The sizes at which the applications are compared, and the cells that their exhibits share."""

from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any, cast

from cipherbench.exhibits.base import Results, application_guests, server_gain
from cipherbench.exhibits.boostcom.cells import RIVALS
from cipherbench.exhibits.boostcom.means import Speedups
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
"""The sizes at which all variants are compared with each other."""
SCALED: dict[str, dict[str, Value]] = {
    "sorting": {"count": 6},
    "min": {"count": 6},
    "mlp": {},
    "img_col": {"ciphertexts": 3},
    "private_q": {},
}
"""The sizes for the papers' exhibits. They are the papers' where HElib ends in three minutes."""
NAMES = list(REDUCED)
Series = Callable[[str], Cell]
"""Gives the cell of an application, from its name."""


def _application(name: str) -> Application[Any]:
    return cast(Application[Any], WORKLOADS[name])


def _default(name: str, setting: str) -> Value:
    return cast(Value, _application(name).settings_model.model_fields[setting].default)


def _departures(sizes: dict[str, dict[str, Value]]) -> str:
    return "; ".join(
        f"{name} has {setting} = {value} where the paper has {_default(name, setting)}"
        for name, settings in sizes.items()
        for setting, value in settings.items()
    )


REDUCTION = (
    "Every variant runs the applications at the same reduced sizes, so that HElib ends within about"
    f" a minute: {_departures(REDUCED)}."
)
SCALING = (
    "Where HElib would take over three minutes, an application is smaller than the paper's but"
    f" still has ciphertexts to pack: {_departures(SCALED)}."
)
CLIENT = (
    "The papers do not say how an encrypted sum is split into the digits that a comparison needs."
    " In mlp and img_col the client, who holds the key, decrypts and re-encodes it within the timed"
    " run."
)


def names_at(scale: Scale) -> list[str]:
    return NAMES if scale == "paper" else ["mlp"]


def plug_in_series(device: str | None = None, slot_manager: bool = True) -> dict[str, Series]:
    """Give each plug-in a series, titled by its name in brackets to set it apart from ours."""
    found = dict.fromkeys(variant for name in NAMES for variant in application_guests(name, device))
    return {f"({v})": partial(scaled, variant=v, slot_manager=slot_manager) for v in found}


def whole(name: str, variant: str, **options: Value) -> Cell:
    """Give the cell at the paper's size, without settings that are absent or at their defaults."""
    found = _application(name)
    known = found.settings_model.model_fields
    kept = {k: v for k, v in options.items() if k not in known or v != _default(name, k)}
    if "non_blocking" not in known:
        kept.pop("non_blocking", None)
    return Cell(workload=name, params=found.default_params(kept), variant=variant, options=kept)


def reduced(name: str, variant: str, **options: Value) -> Cell:
    return whole(name, variant, **REDUCED[name] | options)


def scaled(name: str, variant: str, **options: Value) -> Cell:
    return whole(name, variant, **SCALED[name] | options)


def size_of(cell: Cell) -> str:
    shrunk = [f"{k} = {cell.options[k]}" for k in REDUCED[cell.workload] if k in cell.options]
    return ", ".join(shrunk) or "the paper's"


def each(series: Series) -> dict[str, Cell]:
    return {name: series(name) for name in NAMES}


def rivals(name: str) -> list[Cell]:
    """List the cells among which an application's strongest baseline is sought."""
    return [reduced(name, variant) for variant in ("helib", *RIVALS)]


def mean_without_client(results: Results, found: Speedups) -> float | None:
    """Give the mean of the same speedups, with the key holder's time taken from both sides."""
    if not found.fair:
        return None
    return geometric_mean(server_gain(results, *found.pairs[name]) or 0 for name in found.fair)


BARE: dict[str, Value] = {"slot_manager": False, "non_blocking": False}
"""The papers' baselines have neither of BoostCom's changes to the circuits."""
_AS_HE_BOOSTER: dict[str, Value] = {
    **dict.fromkeys(("digit_threads", "parallel_loops"), False),
    **dict.fromkeys(("offload_elementwise", "offload_norms"), False),
    "fuse_key_switch": True,
}


def _series(size: Callable[..., Cell], variant: str, options: dict[str, Value]) -> Series:
    return lambda name: size(name, variant, **options)


HELIB = _series(scaled, "helib", BARE)
GPU_ONLY = _series(scaled, "cuhelib", BARE | {"threads": 1})
HETEROGENEOUS = _series(scaled, "cuhelib", BARE)
MANAGED = _series(scaled, "cuhelib", {"non_blocking": False})
FULL = _series(scaled, "cuhelib", {})
HE_BOOSTER = _series(scaled, "cuhelib", BARE | _AS_HE_BOOSTER)
ON_OUR_ENGINE = {
    GPU_ONLY: _series(reduced, "boostcom", BARE | {"threads": 1}),
    HETEROGENEOUS: _series(reduced, "boostcom", BARE),
    MANAGED: _series(reduced, "boostcom", {"non_blocking": False}),
    FULL: _series(reduced, "boostcom", {}),
    HE_BOOSTER: _series(reduced, "he_booster", BARE),
}
"""The same ideas on our engine, which are what a claim's second answer sets against the best."""


def kept_at(scale: Scale, cells: list[Cell]) -> list[Cell]:
    """The quick scale leaves out our engine on one thread, which is slow and backs no verdict."""
    slow = [] if scale == "paper" else list(map(ON_OUR_ENGINE[GPU_ONLY], NAMES))
    return [cell for cell in cells if cell not in slow]
