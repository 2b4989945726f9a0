"""The comparison cells that BoostCom's exhibits share."""

from cipherbench.exhibits.base import Results
from cipherbench.exhibits.base import gain as gain
from cipherbench.exhibits.base import measured as measured
from cipherbench.records import Cell, Scale
from cipherbench.records.ratios import speedup
from cipherbench.variants import Value, find_variant

CIRCUITS = {"B": "bivariate", "U": "univariate"}
SETS = [f"p{number}-{circuit}" for number in range(1, 11) for circuit in CIRCUITS]
HELIB_THREADS = (
    "HElib's threads share the primes of one polynomial; it takes the digits one after another."
)


def sets_at(scale: Scale) -> list[str]:
    return SETS if scale == "paper" else ["p4-U"]


def comparison(params: str, variant: str, **options: Value) -> Cell:
    return Cell(workload="compare", params=params, variant=variant, options=options)


def baseline_for(variant: str, params: str, baseline: str) -> Cell:
    return comparison(params, baseline, **find_variant(variant).asks_of(find_variant(baseline)))


def has_helib(results: Results) -> bool:
    """If not, figures show our `cpu` variant in its place, and say so."""
    return any(results.ok(comparison(name, "helib")) for name in SETS)


def cautions(results: Results, baseline: Cell, cell: Cell) -> str:
    old, new = results.ok(baseline), results.ok(cell)
    note = speedup(old, new).note if old and new else ""
    own, other = results.notes([cell]), results.notes([baseline])
    other = f"{baseline.variant}: {other.replace(';', ',')}" if other not in ("", own) else ""
    return "; ".join(filter(None, [own, note, other]))
