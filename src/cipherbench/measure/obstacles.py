"""What keeps a cell from running, as far as that is known before its program starts."""

from collections.abc import Callable
from pathlib import Path

from cipherbench.errors import BuildFailed, CannotMeasure, CardUnusable, WrongResult
from cipherbench.host import cards
from cipherbench.measure.job import Job
from cipherbench.measure.profilers import power
from cipherbench.measure.protocol import Failure
from cipherbench.records import Status

_FAULTS: dict[type, Status] = {BuildFailed: "crashed", CardUnusable: "card_unusable"}


def ending(job: Job, error: Failure | WrongResult | CannotMeasure) -> tuple[Status, str]:
    """Give the status and the reason of a cell that ends with this error."""
    if isinstance(error, CannotMeasure):
        return _FAULTS.get(type(error), "skipped"), f"{job.variant.name} {error}"
    if isinstance(error, WrongResult):
        return "wrong_result", str(error)
    if error.status == "unsupported" and (cause := str(error).partition(cards.REFUSAL)[2]):
        return ending(job, CardUnusable(f"cannot use the GPU: {cause}"))
    return error.status, str(error)


def check_support(job: Job) -> None:
    """Raises Failure if the variant's manifest leaves the workload or the scheme out."""
    if not job.is_supported:
        what = job.cell.workload if job.scheme in job.variant.schemes else job.scheme.upper()
        raise Failure("unsupported", f"{job.variant.name} does not run {what}")


def check_image_suits(job: Job) -> None:
    if job.cell.kind == "power":
        raise CannotMeasure("gives its power only when it runs natively")


def check_memory(job: Job) -> None:
    """Raises Failure if the job will not fit."""
    if job.cell.kind != "model" and job.needed_bytes > (available := job.free_bytes()):
        kind = "device" if job.variant.device == "gpu" else "host"
        raise Failure(
            "out_of_memory",
            f"needs about {job.needed_bytes / 1e9:.1f} GB of {kind} memory,"
            f" and {available / 1e9:.1f} GB are available",
        )


def foresee(
    job: Job, in_image: bool, check_variant: Callable[[Job], object], with_memory: bool
) -> Status | None:
    """Give the status that a job would end with at once, or None if it would start.

    `check_variant` raises CannotMeasure if the variant's program or image cannot be had. An
    application's memory is known only once its inputs are made, which may take seconds.
    """
    try:
        check_support(job)
        check_variant(job)
        if in_image:
            check_image_suits(job)
        else:
            job.profiler(Path())
        if with_memory:
            check_memory(job)
        if job.cell.kind == "power":
            power.sensor(job.variant.device)
    except (Failure, CannotMeasure) as error:
        return ending(job, error)[0]
    return None
