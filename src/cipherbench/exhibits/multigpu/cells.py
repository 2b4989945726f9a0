"""What the paper's exhibits share."""

from functools import partial

from cipherbench.exhibits.base import variants_for
from cipherbench.records import Cell
from cipherbench.variants import Value
from cipherbench.workloads import WORKLOADS

PAPER = "multi_gpu"
TITLES = {"hvadd": "HVAdd", "hvmul": "HVMul", "hcnn5": "HCNN-5-Layer", "hcnn11": "HCNN-11-Layer"}
PARTITIONS = (2, 4, 8)
MODEL = (
    "Times on several GPUs are modelled, as in cipherbench-exchanges, unless a row says measured."
    " The model's cards are this platform's, whatever cluster its links are named after."
)
STAND_IN = (
    "Cingulata is not run. OpenFHE and cpu stand in for it, and both divide each operation among"
    " the threads, where Cingulata gives each thread whole operations."
)
variants = partial(variants_for, scheme="bfv")


def usual(workload: str, variant: str = PAPER, **options: Value) -> Cell:
    params = WORKLOADS[workload].usual_set
    return Cell(workload=workload, params=params, variant=variant, options=options)


def sharing_a_card(workload: str, partitions: int, **options: Value) -> Cell:
    return usual(workload, PAPER, devices=",".join("0" * partitions), **options)


def metered(workload: str, partitions: int, **options: Value) -> Cell:
    return sharing_a_card(workload, partitions, meter=True, **options)


def across(workload: str, cards: int, **options: Value) -> Cell:
    return usual(workload, PAPER, devices=",".join(map(str, range(cards))), **options)
