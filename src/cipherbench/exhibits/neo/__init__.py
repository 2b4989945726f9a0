"""Neo: Towards Efficient Fully Homomorphic Encryption Acceleration using Tensor Core."""

from cipherbench.exhibits.neo import (
    applications,
    complexity,
    kernels,
    layouts,
    operations,
    schematics,
    sensitivity,
    sets,
    traffic,
)

EXHIBITS = (
    complexity.OPERATION_COUNTS,
    traffic.SHARES,
    kernels.PRODUCT,
    complexity.VALID_FRACTIONS,
    sets.PLATFORM,
    sets.SETS,
    applications.TIMES,
    operations.TIMES,
    kernels.RATES,
    kernels.STEPS,
    applications.STEPS,
    traffic.SAVINGS,
    sensitivity.DIGITS,
    sensitivity.WORD_SIZES,
    applications.BATCHES,
    *schematics.EXHIBITS,
    *layouts.EXHIBITS,
)
ADDED = (operations.ABLATION,)
