"""A cell with its names resolved and its options checked, and what it will need.

Only this package knows which kind of job a workload has.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from cipherbench.errors import BadInput
from cipherbench.host import plugins
from cipherbench.lite.benchmarks import LITE_WORKLOADS
from cipherbench.lite.sets import named_size_sets
from cipherbench.measure.job import tfhe
from cipherbench.measure.job.application import ApplicationJob, application_job
from cipherbench.measure.job.base import Job
from cipherbench.measure.job.lite import lite_job
from cipherbench.measure.job.ring import RingJob, ring_job
from cipherbench.parameters import changes, load_parameters
from cipherbench.records import Cell, Kind
from cipherbench.variants import Value, find_variant
from cipherbench.workloads import find_workload
from cipherbench.workloads.applications import Application

__all__ = ["Job", "job_for", "jobs_for", "make_job"]


def make_job(
    workload: str,
    params: str | None,
    variant: str,
    options: Mapping[str, Value] | None = None,
    kind: Kind = "timing",
    operands: Path | None = None,
    data: Path | None = None,
) -> Job:
    """Resolve a cell. `data` is the folder of real inputs. Raises BadInput.

    A key of `options` is the workload's setting, else the variant's option, else a change to the
    parameter set.
    """
    options = options or {}
    if workload in LITE_WORKLOADS:
        if not (params or operands):
            raise BadInput(f"{workload} needs --params, such as lite-paper, or --input")
        return lite_job(workload, params, variant, options, kind, operands, data)
    found, chosen = find_workload(workload), find_variant(variant)
    is_tfhe = "tfhe" in chosen.schemes
    if isinstance(found, Application):
        params = params or found.default_params(options)
    params = params or found.usual_set or (tfhe.USUAL_SET if is_tfhe else "")
    if not params or params.lower() in named_size_sets():
        raise BadInput(f"{workload} needs --params with a ring: see `cipherbench list params`")
    taken = {*found.setting_names(), *chosen.options}
    changed = {key: value for key, value in options.items() if key in changes.KEYS}
    changed = {key: value for key, value in changed.items() if key not in taken}
    options = {key: value for key, value in options.items() if key not in changed}
    parameters = load_parameters(params, changed)
    if isinstance(found, Application):
        whole = tfhe.TfheApplicationJob if is_tfhe else ApplicationJob
        return application_job(found, parameters, variant, options, kind, operands, data, whole)
    found, single = (tfhe.one_by_one(found), tfhe.TfheJob) if is_tfhe else (found, RingJob)
    return ring_job(workload, found, parameters, variant, options, kind, operands, single)


def job_for(cell: Cell, data: Path | None = None) -> Job:
    return make_job(cell.workload, cell.params, cell.variant, cell.options, cell.kind, data=data)


def jobs_for(cells: Iterable[Cell], data: Path | None = None) -> Iterator[Job]:
    """Resolve many cells, looking for each plug-in once."""
    with plugins.snapshot():
        return iter([job_for(cell, data) for cell in cells])
