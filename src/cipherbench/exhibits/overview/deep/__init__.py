"""Our own exhibits on the workloads that bootstrap, and the cells that Neo's and GME's share."""

from cipherbench.exhibits.overview.deep import all_variants

ADDED = (all_variants.BOOTSTRAPPING, all_variants.APPLICATIONS, all_variants.KERNELS)
