"""A model of what PSSM's metadata would cost a kernel, from that kernel's measured counters.

docs/lite.md explains it. The sizes are our assumptions, and none is fitted.
"""

from collections.abc import Mapping

_SECTOR_BYTES = 32
_MAC_BYTES = 4
_SECTORS_A_COUNTER_SECTOR = 32
_TREE_ARITY = 16
_SECTORS_A_LINE = 4

_STREAMING = (
    _MAC_BYTES / _SECTOR_BYTES + _TREE_ARITY / (_TREE_ARITY - 1) / _SECTORS_A_COUNTER_SECTOR
)
"""Sectors of metadata for one of data, when neighbours share them: MACs, counters and the tree."""
_SCATTERED = 3
"""When they do not: one of MACs, one of counters, and one node under the cached top of the tree."""


def streaming_share(counters: Mapping[str, float]) -> float:
    """Of the sectors that miss L2, taking each request for either a whole line or one sector."""
    sectors, requests = counters["l2_missed_sectors"], counters["l2_missed_requests"]
    lines = (sectors - requests) / (_SECTORS_A_LINE - 1)
    return min(max(_SECTORS_A_LINE * lines / sectors, 0), 1) if sectors else 1


def added_traffic(counters: Mapping[str, float]) -> float:
    """As a share of the kernel's own. A write both reads its metadata and writes it back."""
    read, written = counters["dram_read_bytes"], counters["dram_written_bytes"]
    share = streaming_share(counters)
    each = share * _STREAMING + (1 - share) * _SCATTERED
    return each * (read + 2 * written) / (read + written) if read + written else 0


def overhead(counters: Mapping[str, float]) -> float:
    """In percent. The time in which DRAM is busy grows with its traffic, and nothing hides that."""
    return counters["dram_percent"] * added_traffic(counters)
