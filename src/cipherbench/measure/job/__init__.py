"""A cell with its names resolved and its options checked, and what it will need."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from cipherbench.errors import BadInput
from cipherbench.lite.benchmarks import LITE_WORKLOADS
from cipherbench.lite.sets import named_size_sets
from cipherbench.measure.job.application import application_job
from cipherbench.measure.job.base import Job
from cipherbench.measure.job.lite import lite_job
from cipherbench.measure.job.ring import ring_job
from cipherbench.parameters import load_parameters
from cipherbench.records import Cell, Kind
from cipherbench.variants import Value
from cipherbench.workloads import WORKLOADS, Settings, find_workload
from cipherbench.workloads.applications import Application

__all__ = ["Job", "job_for", "jobs_for", "make_job", "setting_names"]


def setting_names(workload: str) -> list[str]:
    """What `--set` may change in it, on any variant."""
    if workload in LITE_WORKLOADS:
        return LITE_WORKLOADS[workload].setting_names()
    if workload in WORKLOADS:
        return WORKLOADS[workload].setting_names()
    return list(Settings.model_fields)


def make_job(
    workload: str,
    params: str | None,
    variant: str,
    options: Mapping[str, Value] | None = None,
    kind: Kind = "timing",
    operands: Path | None = None,
    data: Path | None = None,
) -> Job:
    """`data` is the folder of real inputs. Raises BadInput."""
    if workload in LITE_WORKLOADS:
        if not (params or operands):
            raise BadInput(f"{workload} needs --params, such as lite-paper, or --input")
        return lite_job(workload, params, variant, options or {}, kind, operands, data)
    found = find_workload(workload)
    if isinstance(found, Application):
        params = params or found.default_params(options or {})
    params = params or found.usual_set
    if not params or params.lower() in named_size_sets():
        raise BadInput(f"{workload} needs --params with a ring: see `cipherbench list params`")
    parameters = load_parameters(params)
    if isinstance(found, Application):
        return application_job(found, parameters, variant, options or {}, kind, operands, data)
    return ring_job(workload, found, parameters, variant, options or {}, kind, operands)


def job_for(cell: Cell, data: Path | None = None) -> Job:
    return make_job(cell.workload, cell.params, cell.variant, cell.options, cell.kind, data=data)


def jobs_for(cells: Iterable[Cell], data: Path | None = None) -> Iterator[Job]:
    """The job of each cell, loading each workload and parameter set once."""
    find, load = cache(find_workload), cache(load_parameters)
    for c in cells:
        if c.workload in LITE_WORKLOADS or isinstance(find(c.workload), Application):
            yield job_for(c, data)
        else:
            found, parameters = find(c.workload), load(c.params)
            yield ring_job(c.workload, found, parameters, c.variant, c.options, c.kind)
