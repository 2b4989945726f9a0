"""What the paper's exhibits share."""

from cipherbench import catalogue
from cipherbench.variants import Variant, all_variants
from cipherbench.verdicts import Finding

TITLES = {"hvadd": "HVAdd", "hvmul": "HVMul", "hcnn5": "HCNN-5-Layer", "hcnn11": "HCNN-11-Layer"}
UNBUILT = "multi_gpu, the paper's own design, is not implemented"


def variants(workload: str, device: str | None = None) -> list[Variant]:
    """Those that run it under BFV."""
    found = (v for v in all_variants().values() if v.runs(workload, "bfv"))
    return sorted(
        (v for v in found if device in (None, v.device)), key=lambda v: (v.device, v.name)
    )


def unbuilt_claims(exhibit: str) -> dict[str, Finding | str]:
    return {claim.id: UNBUILT for claim in catalogue.claims() if claim.exhibit == exhibit}
