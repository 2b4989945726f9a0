"""Our own exhibits on the workloads that bootstrap, and the cells that Neo's and GME's share."""

from cipherbench.exhibits.overview.deep import own

OWN = (own.BOOTSTRAPPING, own.APPLICATIONS, own.KERNELS)
