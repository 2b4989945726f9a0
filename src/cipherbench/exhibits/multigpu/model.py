"""The time on several GPUs: this platform's cards on their own links, or the paper's clusters."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cipherbench.claims.catalogue import published
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.multigpu.cells import PARTITIONS, TITLES, across, metered
from cipherbench.exhibits.multigpu.topology import Topology, Transfers, topologies, topologies_of
from cipherbench.fhe.partitions import sent
from cipherbench.parameters import load_parameters
from cipherbench.records import Record
from cipherbench.variants import Value
from cipherbench.workloads import WORKLOADS
from cipherbench.workloads.operation_counts import operation_counts, product_traffic

WORD_BYTES = 4


class Estimate(NamedTuple):
    """The modelled time of a whole workload, and its terms."""

    compute_s: float
    """The work of the busiest card."""
    transfers: Transfers
    links_s: float
    host_s: float
    """The time that the host needs to start every kernel and copy."""

    @property
    def seconds(self) -> float:
        """The cards compute and exchange in turn, while the host queues work ahead of them."""
        return max(self.compute_s + self.links_s, self.host_s)

    @property
    def sent_bytes(self) -> int:
        return int(self.transfers.sent_bytes.sum())


def _estimate(topology: Topology, compute_s: float, launches: int, moved: Transfers) -> Estimate:
    links_s, copies_s = topology.peer_to_peer(moved)
    return Estimate(
        compute_s, moved, links_s, copies_s + 1e-6 * topology.direct.start_us * launches
    )


@cache
def _of_a_product(workload: str, partitions: int) -> Transfers:
    """Trace one product of a workload. The networks only square."""
    parameters = load_parameters(WORKLOADS[workload].usual_set)
    values, copies = product_traffic(parameters, partitions, square=workload.startswith("hcnn"))
    return Transfers(WORD_BYTES * values, copies)


def sent_bytes(record: Record, partitions: int) -> NDArray[np.int64]:
    return WORD_BYTES * sent(record.counters, partitions, "values")


def whole_s(record: Record | None) -> float | None:
    """Give a record's time for its whole batch."""
    batch = int(getattr(record and record.effective, "batch", 1))
    return record.median_s * batch if record and record.median_s else None


def estimates(
    results: Results, workload: str, partitions: int, **options: Value
) -> dict[str, Estimate]:
    """Model several of this platform's cards, on each of their topologies that has enough.

    There is no estimate for a run that gave a wrong result on real cards.
    """
    record = results.ok(metered(workload, partitions, **options))
    real = results.records.get(across(workload, partitions, **options))
    if record is None or (real and real.status == "wrong_result"):
        return {}
    compute_s = max(record.counters.get(f"seconds of {i}", 0) for i in range(partitions))
    moved = sent_bytes(record, partitions)
    # A strided copy takes the same strip of a whole batch of products.
    copies = _of_a_product(workload, partitions).copies * operation_counts(workload).product_batches
    transfers = Transfers(moved, copies * (moved > 0))
    return {
        name: _estimate(topology, compute_s, record.costs.launches or 0, transfers)
        for name, topology in topologies_of(record.platform.gpu).items()
        if partitions <= topology.cards
    }


def published_s(workload: str, cluster: str) -> dict[int, float]:
    """Look up the paper's times for a workload on a cluster, by the number of GPUs."""
    if workload == "hcnn5":
        return {gpus: times[0] for gpus, times in published("multigpu-tab-5")[cluster].items()}
    times = published("multigpu-tab-4")[TITLES[workload]][cluster]
    return dict(zip((1, *PARTITIONS), times, strict=False))


def on_its_cluster(workload: str, cluster: str, gpus: int) -> Estimate:
    """Model the paper's own run, given only its time on one GPU.

    As in the paper's algorithms, each operation takes one ciphertext and each copy one row.
    """
    operations = operation_counts(workload).operations
    rows = len(load_parameters(WORKLOADS[workload].usual_set).bases[-1])
    compute_s = published_s(workload, cluster)[1] * math.ceil(rows / gpus) / rows
    moved = Transfers(*(operations.get("hmult", 0) * x for x in _of_a_product(workload, gpus)))
    return _estimate(topologies()[cluster], compute_s, gpus * sum(operations.values()), moved)
