"""Estimates the security of a ring and a modulus, for a ternary secret, from published tables."""

import math
from collections.abc import Mapping

SECURE_BITS = 128
MOST_SPARSE_LOG_PQ = 121
"""The largest modulus with a published estimate for a secret of 32 non-zero coefficients."""
# The largest log PQ at 128 classical bits, by log N. The first table is that of "Security
# Guidelines for Implementing Homomorphic Encryption" (2024), and the second that of the
# "Homomorphic Encryption Security Standard" (2018), which ends at N = 2^15.
_GUIDELINES = {10: 26, 11: 53, 12: 106, 13: 214, 14: 430, 15: 868, 16: 1747, 17: 3523}
_STANDARD = {10: 27, 11: 54, 12: 109, 13: 218, 14: 438, 15: 881}
# Lattigo's bootstrapping sets with a main secret of weight 192 stop at these shares of the first
# table's limits: 768 bits at N = 2^15, and 1553 at 2^16.
_LEAST_WEIGHT, _SHARE_AT_THAT_WEIGHT = 192, min(768 / 868, 1553 / 1747)


def _limit(table: Mapping[int, int], degree: int) -> float:
    """Scale the nearest row to this degree. The result is 0 if the table lacks that row."""
    log_n = min(_GUIDELINES, key=lambda known: abs(known - math.log2(degree)))
    return table.get(log_n, 0) * degree / (1 << log_n)


def security_bits(degree: int, log_pq: float) -> int:
    """Estimate by the 2024 guidelines, taking security to be proportional to N / log PQ."""
    return math.floor(SECURE_BITS * _limit(_GUIDELINES, degree) / log_pq)


def sparse_security_bits(degree: int, log_pq: float, weight: float) -> int:
    """Estimate for a main secret with so few non-zero coefficients. Under 192 that gives 0."""
    return security_bits(degree, log_pq / _SHARE_AT_THAT_WEIGHT) if weight >= _LEAST_WEIGHT else 0


def security_label(degree: int, log_pq: float) -> str:
    """Put the estimate in words, which start with "insecure" if neither table admits the set."""
    bits = security_bits(degree, log_pq)
    if bits >= SECURE_BITS:
        return f"{bits} bits"
    if log_pq <= _limit(_STANDARD, degree):
        return f"{bits} bits ({SECURE_BITS} by the 2018 standard)"
    return f"insecure ({bits} bits)"
