"""What the paper's exhibits share."""

from functools import partial

from cipherbench import catalogue
from cipherbench.exhibits.base import variants_for
from cipherbench.verdicts import Finding

TITLES = {"hvadd": "HVAdd", "hvmul": "HVMul", "hcnn5": "HCNN-5-Layer", "hcnn11": "HCNN-11-Layer"}
UNBUILT = "multi_gpu, the paper's own design, is not implemented"
variants = partial(variants_for, scheme="bfv")


def unbuilt_claims(exhibit: str) -> dict[str, Finding | str]:
    return {claim.id: UNBUILT for claim in catalogue.claims() if claim.exhibit == exhibit}
