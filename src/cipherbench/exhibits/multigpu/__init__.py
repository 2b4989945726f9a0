"""Multi-GPU Design and Performance Evaluation of Homomorphic Encryption on GPU Clusters."""

from cipherbench.exhibits.multigpu import exchanges, networks, tables, vectors

OWN = (exchanges.EXCHANGES,)
EXHIBITS = (
    tables.OPERATIONS,
    tables.PLATFORMS,
    vectors.TIMES,
    vectors.SCALING,
    vectors.POWER,
    networks.TIMES,
)
