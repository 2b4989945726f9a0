"""Answers a request for one of LITE's benchmarks by timing its oracle."""

from functools import partial

from cipherbench.lite.benchmarks import LITE_WORKLOADS
from cipherbench_kit import Answer, Arrays, Json, Sampler, WallClock

DESCRIPTION = "the NumPy and SciPy oracle"
"""A record with this description has no check but against itself, and is labelled so."""


def answer(request: Json, inputs: Arrays) -> Answer:
    benchmark = LITE_WORKLOADS[request["workload"]](**request["settings"])
    sampler = Sampler([partial(benchmark.solve, inputs)] * request["copies"], WallClock())
    samples = sampler.collect(request["timing"])
    response = {
        "samples_s": samples,
        "description": DESCRIPTION,
        "effective": {"scheme": "lite", "encryption": "none", "threads": 1},
    }
    return response, sampler.results
