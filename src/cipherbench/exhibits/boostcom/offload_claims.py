"""The claims about one comparison: its speedups, and how busy it keeps the GPU."""

from collections.abc import Iterable

from cipherbench.claims.catalogue import claim
from cipherbench.claims.verdicts import AgainstBest, Finding
from cipherbench.exhibits.base import Results, against_best
from cipherbench.exhibits.boostcom.cells import ON_OUR_ENGINE_REMARK, busy, profile_of
from cipherbench.exhibits.boostcom.means import finding, hosts, under_conditions
from cipherbench.exhibits.boostcom.offload_series import (
    PLAIN,
    PROFILED_SET,
    cell_of,
    cells_of,
    rivals,
    speedups_of,
)
from cipherbench.records import Cell
from cipherbench.tables import figures, quantity

SPEEDUP_CLAIMS = {
    "boostcom-claim-08": ("all", "BU"),
    "boostcom-claim-09": ("mt", "B"),
    "boostcom-claim-10": ("mt", "U"),
    "boostcom-claim-11": ("all+mt", "B"),
    "boostcom-claim-12": ("all+mt", "U"),
}
"""The series and the circuits of each."""
PROFILED = ("all", "all+mt")
"""The series whose busy shares are compared on every set."""
_BOUND, _LEAST_RISE, _GREATEST_RISE = (f"boostcom-claim-{n}" for n in ("07", "13", "14"))
_SUBJECTS = {
    "all": "cuhelib without digit threads",
    "mt": "HElib with digit threads",
    "all+mt": "cuhelib",
}


def _speedup(results: Results, id_: str) -> Finding | str:
    series, circuits = SPEEDUP_CLAIMS[id_]
    found, subject = speedups_of(results, series, circuits).as_claimed(), _SUBJECTS[series]
    if not found.mean:
        return found.what_is_lacking(subject, "parameter sets")
    least, most = (quantity(end(found.fair.values()), "x") for end in (min, max))
    text = (
        f"On all {len(found.pairs)} parameter sets, {subject} is {quantity(found.mean, 'x')} as"
        f" fast as HElib, against {claim(id_).as_published} published. Single sets give {least} to"
        f" {most}."
    )
    gpu = speedups_of(results, series, circuits, over="mt").as_claimed()
    split, cells = "", found.cells
    if series == "all+mt" and gpu.mean:
        split = (
            f"Digit threads alone give {quantity(found.mean / gpu.mean, 'x')}, and the GPU"
            f" multiplies that by {figures(gpu.mean)}."
        )
        cells += gpu.cells
    return under_conditions(finding(results, found.mean, cells, text, split), found.sides(results))


def _with_profiles(cells: Iterable[Cell]) -> list[Cell]:
    return [each for cell in cells for each in (cell, profile_of(cell))]


def _span(percentages: Iterable[float]) -> str:
    ordered = sorted(percentages)
    return f"{quantity(ordered[0], '%')} to {quantity(ordered[-1], '%')}"


def _bound(results: Results) -> Finding | str:
    cell = cell_of(PROFILED_SET, PLAIN)
    if not (share := busy(results, cell)):
        return f"This claim needs a time and a profile of cuhelib's {PLAIN} on {PROFILED_SET}."
    text = (
        f"With {PLAIN}, kernels run for {quantity(share, '%')} of a comparison on {PROFILED_SET},"
        f" against {claim(_BOUND).as_published} published."
    )
    return finding(results, share, _with_profiles([cell]), text)


def _rises(results: Results) -> dict[str, Finding | str]:
    runs = speedups_of(results, PROFILED[1], "BU", over=PROFILED[0]).as_claimed()
    shares = [[s for cell in runs.pairs[name] if (s := busy(results, cell))] for name in runs.fair]
    if (have := sum(len(pair) == 2 for pair in shares)) < len(runs.pairs):
        why_not = (
            "This claim needs comparable times and profiles of cuhelib, with and without digit"
            f" threads, on {len(runs.pairs)} sets. This platform has {have or 'none'} of them."
        )
        return dict.fromkeys((_LEAST_RISE, _GREATEST_RISE), why_not)
    alone, threaded = zip(*shares, strict=True)
    rises = [100 * (new / old - 1) for old, new in zip(alone, threaded, strict=True)]
    ends = {_LEAST_RISE: min(rises), _GREATEST_RISE: max(rises)}
    text = (
        f"Digit threads change the GPU's busy share by {min(rises):+.0f}% to {max(rises):+.0f}%,"
        f" against a published rise of {_span(claim(id_).value for id_ in ends)}. Kernels"
        f" run for {_span(alone)} of a comparison without them, and for {_span(threaded)}"
        " with them."
    )
    behind, caution = _with_profiles(runs.cells), hosts(runs.sides(results))
    return {id_: finding(results, end, behind, text, caution) for id_, end in ends.items()}


def findings(results: Results) -> dict[str, Finding | str]:
    speeds = {id_: _speedup(results, id_) for id_ in SPEEDUP_CLAIMS}
    return {**speeds, _BOUND: _bound(results), **_rises(results)}


def second_answers(results: Results) -> dict[str, AgainstBest | None]:
    """Compare each claim's series on our engine with the fastest other variant, on every set."""
    return {
        id_: against_best(
            results,
            {cell: rivals(name) for name, cell in cells_of(*about, "boostcom").items()},
            remark=ON_OUR_ENGINE_REMARK,
        )
        for id_, about in SPEEDUP_CLAIMS.items()
    }
