"""The parameters that a program reports having used, and the security that follows from them."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, PositiveFloat, PositiveInt, Tag

from cipherbench.files import Strict
from cipherbench.parameters.security import SECURE_BITS, security_bits, security_label


class Effective(Strict):
    """The parameters that a program really used."""

    scheme: str
    n: PositiveInt
    plain_modulus: int
    log_q: PositiveFloat
    log_pq: PositiveFloat
    limbs: int
    dnum: int
    batch: PositiveInt
    threads: PositiveInt


class LiteEffective(Strict):
    """The same for one of LITE's benchmarks."""

    scheme: Literal["lite"]
    encryption: Annotated[str, Field(min_length=1)]
    """How memory was protected, or `none`."""
    threads: PositiveInt


class TfheEffective(Strict):
    """The same for a TFHE library, whose secrets and noise our tables of security do not cover."""

    scheme: Literal["tfhe"]
    parameter_set: Annotated[str, Field(min_length=1)]
    """The library's own name for it."""
    stated_security_bits: PositiveInt
    """What the library's authors give for that set."""
    bits: PositiveInt
    """The width of its integers."""
    batch: PositiveInt
    threads: PositiveInt


def _effective_kind(effective: Any) -> str:
    given = effective.get("scheme") if isinstance(effective, dict) else None
    scheme = getattr(effective, "scheme", given)
    return str(scheme) if scheme in ("lite", "tfhe") else "ring"


AnyEffective = Annotated[
    Annotated[Effective, Tag("ring")]
    | Annotated[LiteEffective, Tag("lite")]
    | Annotated[TfheEffective, Tag("tfhe")],
    Discriminator(_effective_kind),
]


def security_of(effective: AnyEffective, contexts: Iterable[Effective] = ()) -> str:
    """The label of the weakest of a cell's contexts, or for LITE its encryption."""
    if isinstance(effective, LiteEffective):
        return "not encrypted" if effective.encryption == "none" else effective.encryption
    if isinstance(effective, TfheEffective):
        stated = f"{effective.stated_security_bits} bits, by its authors"
        return stated if effective.stated_security_bits >= SECURE_BITS else f"insecure ({stated})"
    sizes = ((used.n, max(used.log_pq, used.log_q)) for used in (effective, *contexts))
    return security_label(*min(sizes, key=lambda size: security_bits(*size)))
