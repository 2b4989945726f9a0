"""The least that our fastest AES could add to a kernel, and what that says of a claim."""

from collections.abc import Iterable
from dataclasses import replace

from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.lite.bars import Series
from cipherbench.exhibits.lite.cells import (
    PAPER,
    Reading,
    Readings,
    combine,
    counter,
    microseconds,
    ordinary,
    with_mean,
)
from cipherbench.exhibits.lite.cipher import AES_RATE, bytes_per_second
from cipherbench.exhibits.lite.findings import Remark
from cipherbench.records import Cell
from cipherbench.tables import quantity, shown

IDEAL = Series("ideal AES (%)", "ideal AES (derived)", origin="derived")
_BLOCK_BYTES = 16


def aes_microseconds(results: Results, plain: Cell, count: str) -> Reading:
    """Work out how long AES takes, at its measured rate, for the blocks or tweaks of a kernel."""
    return combine(
        lambda passes, rate: 1e6 * _BLOCK_BYTES * passes / rate,
        counter(results, plain, count),
        bytes_per_second(results, AES_RATE),
    )


def ideal_cipher(results: Results, names: Iterable[str], params: str = PAPER) -> Readings:
    """Work out the overhead, in percent, of one pass of AES over each block that a kernel touches.

    The cipher is taken to overlap the kernel perfectly, and tweaks and shuffles to cost nothing.
    """

    def least(plain: Cell) -> Reading:
        return combine(
            lambda aes, kernel: 100 * max(aes / kernel - 1, 0),
            aes_microseconds(results, plain, "aes_blocks"),
            microseconds(results, plain),
        )

    return with_mean({name: least(ordinary(name, "plain", params)) for name in names})


def bound(results: Results, least: Reading, published: float) -> Remark | None:
    """Say what the cipher alone must cost, and whether that leaves room for the published value."""
    if least.value is None:
        return None
    rate = shown(bytes_per_second(results, AES_RATE).value, 1e9)
    effect = "could hide entirely behind the other work"
    if least.value:
        room = "already exceeds" if least.value > published else "leaves room for"
        effect = (
            f"would add at least {quantity(least.value, '%')}, which {room} the published value"
        )
    text = f"An ideal cipher, at the {rate} GB/s measured here for AES, {effect}."
    return Remark(text, tuple(least.cells))


def with_bound(found: Finding | str, least: Reading) -> Finding | str:
    """Make the ideal cipher's cost the finding's key point, if it has one."""
    if isinstance(found, str) or not least.value:
        return found
    added = quantity(least.value, "%")
    return replace(found, key_point=f"Our fastest AES, perfectly overlapped, would add {added}.")
