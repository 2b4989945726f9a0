"""Runs whole workloads through the process protocol, on small rings and extreme operands."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from cipherbench.conformance.outcome import CheckResult
from cipherbench.errors import BadInput
from cipherbench.measure.job import Job, catalogue, make_job
from cipherbench.measure.job.ring import RingJob, ring_job
from cipherbench.measure.runner import measure_once
from cipherbench.parameters import load_parameters
from cipherbench.variants import Value, Variant
from cipherbench.workloads import find_workload

_SETS = ("toy", "toy-bgv", "toy-compare")
_BFV_SET, _LITE_SET = "toy-bfv", "lite-toy"
_LARGER = "[log_n=12]"
"""A GPU library may have no transform for a smaller ring."""
_INTEGER_PAIRS = 12
_OPERANDS = "ciphertext 0 has seeded operands, and 1 has extremes"
_EXCUSED = {"unsupported", "noise_exhausted"}
"""The harness finds an exhausted budget before the variant runs."""


def _with_extremes(job: RingJob) -> RingJob:
    """The second ciphertext has every pairing of the lowest value, the highest and zero."""
    width, kind, lowest, highest = job.workload.domain(job.parameters)
    edges = [-1, 1, 0] if kind is float else [lowest, highest, 0]
    inputs = job.task().inputs
    for number, values in enumerate(inputs.values()):
        values[1] = np.array(edges, values.dtype)[np.arange(width) // 3**number % 3]
    return replace(job, given=inputs)


def _jobs(
    variant: Variant, workload: str, options: Mapping[str, Value]
) -> Iterator[tuple[Job, str, str]]:
    """Each with words for it and for its inputs.

    A program is tried at every level. A backend's kernels have been, so it takes one ring. The
    larger rings come last, for a program that declines the small ones.
    """
    if not catalogue.describe(workload).set_keys:  # It has sizes, and no ring or levels to vary.
        yield make_job(workload, _LITE_SET, variant.name, options), _LITE_SET, "seeded inputs"
        return
    if "tfhe" in variant.schemes:  # Its seeded pairs start with the extremes, and it has no levels.
        job = make_job(workload, _SETS[-1], variant.name, {**options, "batch": _INTEGER_PAIRS})
        yield job, _SETS[-1], "extreme and seeded integers"
        return
    found = find_workload(workload)
    sets = [*(_SETS[::-1] if variant.library else _SETS), *[_BFV_SET] * ("bfv" in variant.schemes)]
    if variant.program and variant.device == "gpu":
        sets += [name + _LARGER for name in sets if load_parameters(name).is_power_of_two]
    for p in map(load_parameters, sets):
        for level in [p.top] if variant.library else range(p.top, -1, -1):
            try:
                settings = {**options, "batch": 2, "level": level}
                job = ring_job(workload, found, p, variant.name, settings)
            except BadInput:  # The workload does not apply to this set.
                break
            yield _with_extremes(job), f"{p.name}, level {level}", _OPERANDS


def check_workload(
    variant: Variant, workload: str, options: Mapping[str, Value], timeout_s: float
) -> CheckResult:
    passed, has_run, excuses = 0, set[str](), dict[tuple[str, str], str]()
    for job, where, inputs in _jobs(variant, workload, options):
        params = job.cell.params
        small = params.removesuffix(_LARGER)
        if (params, "unsupported") in excuses or (params != small and small in has_run):
            continue
        if params != small:  # It stands in for the small ring, which was declined.
            excuses.pop((small, "unsupported"), None)
        record = measure_once(job, "quick", timeout_s).record
        if record.ok:
            passed += 1
            has_run.add(params)
            if variant.library:
                break
        elif record.status in _EXCUSED:
            excuses[params, record.status] = f"{where}: {record.reason}"
        elif record.status == "wrong_result":
            return CheckResult(workload, "wrong", passed, f"{where}; {inputs}. {record.reason}")
        else:
            return CheckResult(
                workload, "failed", passed, f"{where}. {record.status}: {record.reason}"
            )
    declined = (text for (_, status), text in excuses.items() if status == "unsupported")
    return CheckResult(workload, "ok" if passed else "skipped", passed, "; ".join(declined))
