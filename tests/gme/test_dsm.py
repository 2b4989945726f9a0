"""The transform in a cluster's shared memory, and the microbenchmarks."""

import numpy as np
import pytest
from agreement import transforms
from backends import (
    backend,
    on_gpu_and_emulated,
    random_residues,
    reference,
    ring,
    skip_if_declined,
)

from cipherbench.measure.job import make_job
from cipherbench.measure.runner import measure


@pytest.mark.parametrize("make", on_gpu_and_emulated("dsm"))
@pytest.mark.parametrize("log_n", range(12, 18))
def test_one_launch_gives_the_bits_of_two(make, log_n):
    if not make.emulated:
        skip_if_declined("dsm")
    p = ring(log_n, prime_bits=[60, 48])
    residues = random_residues(p, (1, 0), 2 if log_n < 15 or not make.emulated else 1)
    e = make(p)
    x = e.engine.upload(residues, (1, 0))
    before = e.engine.statistics()["launches"]
    e.engine.backend.forward(x, x)
    launches = e.engine.statistics()["launches"] - before
    assert np.array_equal(e.download(x), transforms(reference(p), residues, (1, 0))[0])
    assert launches == (2 if log_n > 12 else 4), "for two kinds of arithmetic"


@pytest.mark.parametrize("make", [backend("dsm")])
def test_the_microbenchmarks_reach_the_record(make):
    skip_if_declined("dsm")
    record = measure(make_job("ntt", "gme", "dsm", kind="ceiling")).record
    assert record.ok, record.reason
    assert {"add_cycles", "l2_bytes", "cluster_8_bytes_per_s"} < record.counters.keys()
    assert min(record.counters.values()) > 0
