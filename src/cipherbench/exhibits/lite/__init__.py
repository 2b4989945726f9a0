"""The dissertation's chapter on LITE, and our own exhibits of the same kernels."""

from cipherbench.exhibits.lite import (
    benchmarks,
    cipher,
    floor,
    hardware,
    irregular,
    ladder,
    regular,
    schematics,
)

ADDED = (floor.FLOOR, cipher.AES, ladder.LADDER, ladder.ROUNDS)
EXHIBITS = (
    hardware.CROSSING,
    benchmarks.BENCHMARK_TABLE,
    benchmarks.UTILISATION,
    regular.OVERHEADS,
    irregular.PADDING,
    irregular.MISS_RATES,
    irregular.PARTIAL,
    hardware.AGAINST_PSSM,
    *schematics.EXHIBITS,
)
