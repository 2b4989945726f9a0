"""Neo: Towards Efficient Fully Homomorphic Encryption Acceleration using Tensor Core."""

from cipherbench.exhibits.neo import (
    application_studies,
    applications,
    complexity,
    hoisting,
    kernels,
    layouts,
    operations,
    padding,
    products,
    schematics,
    sensitivity,
    sets,
    traffic,
)

EXHIBITS = (
    complexity.OPERATION_COUNTS,
    traffic.SHARES,
    products.PRODUCT,
    padding.VALID_FRACTIONS,
    sets.PLATFORM,
    sets.SETS,
    applications.TIMES,
    operations.TIMES,
    kernels.RATES,
    products.STEPS,
    application_studies.STEPS,
    traffic.SAVINGS,
    sensitivity.DIGITS,
    sensitivity.WORD_SIZES,
    application_studies.BATCHES,
    *schematics.EXHIBITS,
    *layouts.EXHIBITS,
)
ADDED = (operations.ABLATION, hoisting.HOISTING)
