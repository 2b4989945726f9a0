"""Backends whose polynomials are divided among partitions, and what those send each other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench import home
from cipherbench.arguments import refusal, whole
from cipherbench.fhe.encrypted import EngineEvaluator, checked_options
from cipherbench.parameters import Parameters

_MOST_PARTITIONS = 1024


def partitioned(
    parameters: Parameters,
    partitions: int,
    library: Path | None,
    options: Mapping[str, str] | None = None,
    **arguments: Any,
) -> EngineEvaluator:
    """So many backends of a library, or tracers, that exchange through the host's memory."""
    if not isinstance(library, str | Path | None):
        raise refusal("library", library, "must be the path of a backend")
    partitions = whole("partitions", partitions, 1, _MOST_PARTITIONS)
    own = {"partitions": str(partitions), "library": str(library or "")}
    staged = home.LIBRARIES / "libstaged_partitions.so"
    return EngineEvaluator(
        parameters, staged, {"spread": "false", **checked_options(options), **own}, **arguments
    )


def growth(before: Mapping[str, float], after: Mapping[str, float], calls: int) -> dict[str, float]:
    """From two readings of a backend's statistics, one call's transfers and metered times."""
    names = (name for name in after if name.startswith(("values from ", "seconds of ")))
    grown = {name: (after[name] - before[name]) / calls for name in names}
    return {name: float(f"{value:.9g}") for name, value in grown.items() if value}


def sent(statistics: Mapping[str, float], partitions: int, what: str) -> NDArray[np.int64]:
    """The `values` or the `copies` so far, indexed [source][target]."""
    if not isinstance(statistics, Mapping):
        raise refusal("statistics", statistics, "must be a backend's statistics")
    if not isinstance(what, str) or what not in ("values", "copies"):
        raise refusal("what", what, "must be values or copies")
    each = range(whole("partitions", partitions, 1, _MOST_PARTITIONS))
    counts = [[statistics.get(f"{what} from {i} to {j}", 0) for j in each] for i in each]
    return np.array(counts, np.int64)
