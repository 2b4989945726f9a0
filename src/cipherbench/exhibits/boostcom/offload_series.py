"""The paper's series of optimisations for one comparison, in HElib and on our engine."""

from cipherbench.exhibits.base import Results, guests
from cipherbench.exhibits.boostcom.cells import RIVALS, SETS, baseline_for, comparison
from cipherbench.exhibits.boostcom.means import Speedups, speedups
from cipherbench.records import Cell

PLAIN = "plain offloading"
_ON_THE_GPU = ("layout_transformation", "branch_removal", "plan_reuse")
_ALL = (*_ON_THE_GPU, "digit_threads")
SERIES = {
    PLAIN: (),
    **{option.replace("_", " "): (option,) for option in _ON_THE_GPU},
    "all": _ON_THE_GPU,
    "mt": ("digit_threads",),
    "all+mt": _ALL,
}
"""The options that each series has on."""
BASELINE = "baseline"
BASELINES = {"cuhelib": "helib", "boostcom": "cpu"}
"""The two variants that have those options, each with the library that it offloads from."""
PROFILED_SET = "p1-B"
"""The paper's profile, which found the GPU mostly idle, is of this set."""


def plug_in_series() -> list[str]:
    return [f"({name})" for name in guests("compare")]


def sets_of(circuits: str) -> list[str]:
    return [name for name in SETS if name[-1] in circuits]


def cell_of(params: str, series: str, variant: str = "cuhelib") -> Cell:
    if series == BASELINE:
        return baseline_for(variant, params, BASELINES[variant])
    if series not in SERIES:
        return comparison(params, series[1:-1])
    if (series, variant) == ("mt", "cuhelib"):  # The paper has these threads on their own.
        return comparison(params, "helib", digit_threads=True)
    return comparison(params, variant, **{o: False for o in _ALL if o not in SERIES[series]})


def cells_of(series: str, circuits: str = "BU", variant: str = "cuhelib") -> dict[str, Cell]:
    """Give the cell of a series, or of the baseline, on each set of these circuits."""
    return {name: cell_of(name, series, variant) for name in sets_of(circuits)}


def speedups_of(
    results: Results, series: str, circuits: str, variant: str = "cuhelib", over: str = BASELINE
) -> Speedups:
    return speedups(results, *(cells_of(name, circuits, variant) for name in (over, series)))


def rivals(params: str) -> list[Cell]:
    return [comparison(params, variant) for variant in ("helib", *RIVALS)]
