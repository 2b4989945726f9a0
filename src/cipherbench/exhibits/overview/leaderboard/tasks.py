"""The standard tasks, and the cells with which each variant enters them."""

from typing import NamedTuple

from cipherbench.circuits.ckks.refresh_plan import RefreshPlan
from cipherbench.exhibits.base import variants_for
from cipherbench.exhibits.overview.deep import cells as deep
from cipherbench.measure.job.tfhe import USUAL_SET
from cipherbench.parameters import load_parameters
from cipherbench.records import Cell, Record, TfheEffective
from cipherbench.variants import Value

CKKS_SETS = {13: "ckks-13", 14: "ckks-14", 15: "ckks-15", 16: "gme-48"}
"""By log N."""
BFV_SET = "seal-16384"
ROOMY_SET = "p5-U"
"""The ring of our own comparison set, with a larger modulus for libraries whose noise needs it."""
TFHE_BATCH = 64
_ANY_RING = ("cpu", "boostcom", "he_booster", "tuned", "helib", "cuhelib")


class Task(NamedTuple):
    title: str
    cells: list[Cell]
    """A variant may have several, and its fastest counts."""
    is_one_set: bool = True
    """Whether all run on one set. If not, each must have 128 bits of security."""
    is_throughput: bool = False
    levels_left: int = 0
    """How many a bootstrapping must leave."""

    @property
    def pairs_on_each_set(self) -> bool:
        """Whether an entrant must keep its set's ring and modulus. A comparison's need not."""
        return self.is_one_set or bool(self.levels_left)

    def items(self, record: Record) -> int:
        """Give how many of the things that the task times are in one of a record's."""
        is_packed = self.is_throughput and not isinstance(record.effective, TfheEffective)
        return load_parameters(record.cell.params).integers if is_packed else 1


def on_set(workload: str, params: str) -> list[Cell]:
    variants = variants_for(workload, scheme=load_parameters(params).scheme, with_peers=True)
    return [Cell(workload=workload, params=params, variant=variant.name) for variant in variants]


def in_tfhe(workload: str, **options: Value) -> list[Cell]:
    names = (v.name for v in variants_for(workload, scheme="tfhe", with_peers=True))
    return [Cell(workload=workload, params=USUAL_SET, variant=v, options=options) for v in names]


def _comparisons() -> list[Cell]:
    """Our other backends take only rings whose order is a power of two."""
    runners = variants_for("compare", scheme="bgv", with_peers=True)
    own = [v.name for v in runners if v.name in _ANY_RING or not v.built_in]
    pairs = [(params, name) for params in (USUAL_SET, ROOMY_SET) for name in own]
    return [Cell(workload="compare", params=params, variant=name) for params, name in pairs]


def tasks() -> list[Task]:
    largest = CKKS_SETS[max(CKKS_SETS)]
    on_boot = [deep.cell("bootstrap", "boot", v.name) for v in deep.variants("bootstrap")]
    return [
        *(Task(f"Multiplication, N = 2^{k}", on_set("hmult", s)) for k, s in CKKS_SETS.items()),
        Task(f"Rotation, N = 2^{max(CKKS_SETS)}", on_set("hrotate", largest)),
        Task(
            "Bootstrapping",
            [*on_boot, *(cell for cell in deep.PEERS if not cell.options)],
            is_one_set=False,
            levels_left=RefreshPlan(load_parameters("boot")).levels,
        ),
        Task("BFV multiplication", on_set("hmult", BFV_SET)),
        Task("Comparison, latency", [*_comparisons(), *in_tfhe("compare")], is_one_set=False),
        Task(
            "Comparison, throughput",
            [*_comparisons(), *in_tfhe("compare", batch=TFHE_BATCH)],
            is_one_set=False,
            is_throughput=True,
        ),
    ]
