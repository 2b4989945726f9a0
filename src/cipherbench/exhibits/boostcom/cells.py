"""The comparison cells that BoostCom's exhibits share, and the cautions about their ratios."""

from cipherbench.exhibits.base import Results
from cipherbench.records import Cell, Scale
from cipherbench.records.ratios import Ratio, speedup
from cipherbench.variants import Value, find_variant

CIRCUITS = {"B": "bivariate", "U": "univariate"}
SETS = [f"p{number}-{circuit}" for number in range(1, 11) for circuit in CIRCUITS]
RIVALS = ("tuned", "he_booster", "cpu")
"""With HElib, these are the variants among which a claim's strongest baseline is sought."""
ON_OUR_ENGINE_REMARK = "for the same ideas on our engine"
"""A claim's verdict is about cuhelib, but its second answer is not."""
HELIB_THREADS = (
    "HElib divides the primes of one polynomial among its threads, and handles an integer's digits"
    " one after another unless it has digit threads."
)
CUHELIB = (
    "The variant cuhelib is HElib with its transforms, its noise estimates and its element-wise"
    " work sent to the GPU, and with the loops of a modulus switch shared among host threads."
)
SMALL_LOOPS = (
    "The paper runs HElib's small loops in parallel, without saying which. We take those of the"
    " modulus switch, which cost the most. The others stay on one thread."
)
BUSY = (
    "The GPU's busy share is the time in which any kernel runs, taken from one run under Nsight"
    " Systems, over the time of a run without the profiler. Transfers do not count as busy."
)
EQUAL_SECURITY = (
    "A ratio is at unequal security if its faster side has under 128 bits and is more than 3 bits"
    " below the other. The notes then give both estimates, and the means leave the ratio out."
)


def sets_at(scale: Scale) -> list[str]:
    return SETS if scale == "paper" else ["p4-U"]


def comparison(params: str, variant: str, **options: Value) -> Cell:
    return Cell(workload="compare", params=params, variant=variant, options=options)


def baseline_for(variant: str, params: str, baseline: str) -> Cell:
    return comparison(params, baseline, **find_variant(variant).asks_of(find_variant(baseline)))


def has_helib(results: Results) -> bool:
    """Tell whether HElib is measured. If not, figures show `cpu` in its place, and say so."""
    return any(results.ok(comparison(name, "helib")) for name in SETS)


def profile_of(cell: Cell) -> Cell:
    return cell.model_copy(update={"kind": "profile"})


def busy(results: Results, cell: Cell) -> float | None:
    """Give the percentage of a cell's time in which a kernel ran, if it was also profiled."""
    timed, profiled = results.ok(cell), results.ok(profile_of(cell))
    if not (timed and timed.median_s and profiled):
        return None
    return 100 * sum(kernel.seconds for kernel in profiled.kernels) / timed.median_s


def _ratio(results: Results, baseline: Cell, cell: Cell) -> Ratio:
    old, new = results.ok(baseline), results.ok(cell)
    return speedup(old, new) if old and new else Ratio(None, "")


def is_unequal(results: Results, baseline: Cell, cell: Cell) -> bool:
    """Tell whether there is a speedup, and its faster side is the less secure."""
    return not _ratio(results, baseline, cell).is_equally_secure


def cautions(results: Results, cell: Cell, baseline: Cell, *others: Cell) -> str:
    """Say what qualifies a cell's speedup over `baseline`, and any unequal security of the rest."""
    own, theirs = results.notes([cell]), results.notes([baseline])
    notes = [own, _ratio(results, baseline, cell).note]
    if theirs not in ("", own):
        notes.append(f"{baseline.variant}: {theirs.replace(';', ',')}")
    for other in others:
        if added := {k: v for k, v in other.options.items() if k not in cell.options}:
            text = other.model_copy(update={"options": added}).options_text
            notes.append(f"over {other.variant} with {text}")
    for other in (other for other in others if is_unequal(results, other, cell)):
        note = _ratio(results, other, cell).note.replace(";", ",")
        notes.append(f"over {other.variant}: {note}")
    return "; ".join(filter(None, notes))
