"""Turns one job into one record, whatever its program does. Every command measures through here."""

import hashlib
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple, Self

from cipherbench import home
from cipherbench.errors import BuildFailed, CannotMeasure, WrongResult
from cipherbench.host import machine
from cipherbench.measure import disturbance, plausibility, verify
from cipherbench.measure.cleanup import cell_folder
from cipherbench.measure.containers.sandbox import ContainerExchange
from cipherbench.measure.digits import right_digits
from cipherbench.measure.job import Job
from cipherbench.measure.job.base import Problem
from cipherbench.measure.profilers import counters, nsight, power
from cipherbench.measure.protocol import Exchange, Failure, Response, read_outputs
from cipherbench.measure.request import TIMING, RevisionProgram, build_request
from cipherbench.records import WRONG, Effective, Provenance, Record, Scale, Work, security_of
from cipherbench.store import this_platform
from cipherbench_kit import Json, median_interval

TIMEOUT_S = 900.0
ATTEMPTS = 3
"""The most that are made at a time that is not disturbed."""
_QUIET_WAIT_S = 2


class Outcome(NamedTuple):
    record: Record
    output: list[Any] | None
    """The verified result, if the operands came from a file."""


class Measurement:
    """One job on its way to a record. Its program starts on entry, and is gone on exit.

    The caller holds the lock and stores the record. `timing` changes the scale's rule: with its
    `pause`, the program sets up and then waits for a turn or for `finish`. The gate also gives a
    revision's `program`, and the `problem` that all of its samples share. Idle threads
    `may_spin` on a quiet host, since waking them would slow a program with many short loops.
    """

    def __init__(
        self,
        job: Job,
        scale: Scale,
        timing: Json | None = None,
        program: RevisionProgram | None = None,
        problem: Problem | None = None,
        may_spin: bool = False,
    ) -> None:
        self.job, self._scale, self._timing = job, scale, TIMING[scale] | (timing or {})
        self._revision, self._given_problem, self._may_spin = program, problem, may_spin
        self._held = ExitStack()
        self._fields: dict[str, Any] = {"security": job.security}
        self._origin: dict[str, Any] = {
            "time": datetime.now(UTC),
            "commit": program.commit if program else home.build().commit,
            "sources": program.sources if program else job.sources(),
            "parameters": job.digest,
            "data": job.data,
        }

    def __enter__(self) -> Self:
        with self._noting_failure():
            self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    @property
    def _has_ended(self) -> bool:
        return "status" in self._fields

    def await_pause(self, timeout_s: float) -> None:
        """Afterwards the program uses no processor: it has paused, or it has ended."""
        if not self._has_ended:
            with self._noting_failure():
                self._program.await_pause(timeout_s)

    def take_turn(self, timeout_s: float, cpu: int | None = None) -> bool:
        """Let a paused program run, on `cpu` if that is given. Return False once it has ended."""
        if not self._has_ended:
            with self._noting_failure():
                return self._program.take_turn(timeout_s, cpu)
        return False

    def finish(self, timeout_s: float, setup_s: float = 0) -> Outcome:
        """`setup_s` is this cell's share of the time that has passed, for its `wall_s`."""
        start, output, other_cores = time.monotonic(), None, 0.0
        if not self._has_ended:
            with self._noting_failure(), self._held:
                response = self._response(timeout_s)
                other_cores = response.other_cores or 0
                output = self._check(response)
                self._fields["status"] = "ok"
        record = Record(
            cell=self.job.cell,
            scale=self._scale,
            device=self.job.variant.device,
            wall_s=round(setup_s + time.monotonic() - start, 2),
            platform=this_platform(),
            provenance=Provenance(**self._origin),
            **self._fields,
        )
        # The two sides of a gate's pair meet the same disturbance, and each is the other's too.
        if (
            record.ok
            and self.job.cell.kind in ("timing", "ceiling", "power")
            and not self._revision
        ):
            found = disturbance.find(record, other_cores, self.job.cards)
            record = record.model_copy(update={"disturbance": found})
        return Outcome(record, output)

    def _response(self, timeout_s: float) -> Response:
        try:
            if self._sensor:
                self._watts = power.mean_watts(self._program, self._sensor, timeout_s)
            return self._program.response(timeout_s)
        finally:
            counters.check_access(self._folder)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """Any exception ends the program. One that is the cell's own becomes its status."""
        try:
            yield
        except BaseException as error:
            self._held.close()
            if isinstance(error, Failure):
                self._fields |= {"status": error.status, "reason": str(error)}
            elif isinstance(error, WrongResult):
                self._fields |= {"status": "wrong_result", "reason": str(error)}
            elif isinstance(error, CannotMeasure):
                status = "crashed" if isinstance(error, BuildFailed) else "skipped"
                self._fields |= {"status": status, "reason": f"{self.job.variant.name} {error}"}
            else:
                raise

    def _start(self) -> None:
        job = self.job
        if not job.is_supported:
            what = job.cell.workload if job.scheme in job.variant.schemes else job.scheme.upper()
            raise Failure("unsupported", f"{job.variant.name} does not run {what}")
        self._folder = self._held.enter_context(cell_folder())
        launch, library = self._launcher()
        check_memory(job)
        self._sensor = power.sensor(job.variant.device) if job.cell.kind == "power" else None
        self._problem = problem = self._given_problem or job.problem()
        digest = hashlib.sha256(b"".join(map(bytes, problem.inputs.values())))
        self._origin["inputs"] = digest.hexdigest()[:16]
        self._budget = problem.budget
        if job.variant.program:  # The margin is the engine's; a library has noise of its own.
            self._budget = self._budget._replace(margin_bits=None)
        timing = self._timing | (power.TIMING if self._sensor else {})
        self._request = build_request(job, timing, library)
        self._request |= self._revision.fields if self._revision else {}
        self._program = launch(self._folder, self._request, problem.inputs, self._may_spin)
        self._held.callback(self._program.close)

    def _launcher(self) -> tuple[Callable[..., Exchange], str | None]:
        """What starts the program, and the path at which that will find the backend."""
        variant, sandbox = self.job.variant, self.job.sandbox
        if self._revision:
            return partial(Exchange, self._revision.command(self._folder)), None
        if isinstance(sandbox, CannotMeasure):
            raise sandbox
        if sandbox and self.job.cell.kind == "power":
            raise CannotMeasure("gives its power only when it runs natively")
        if sandbox:
            self._origin["image"] = sandbox.image.id
            library = sandbox.image.library if variant.library else None
            return partial(ContainerExchange, sandbox), library
        command = variant.command()
        if self.job.cell.kind == "profile":
            command = nsight.prefix(self._folder) + command
        if self.job.cell.kind == "counters":
            command = counters.prefix(self._folder, scheme=self.job.scheme) + command
        return partial(Exchange, command), str(variant.library_path()) if variant.library else None

    def _check(self, response: Response) -> list[Any] | None:
        """Notes the record's fields as it learns them. Times come last, once all checks pass."""
        job, problem, fields, kind = self.job, self._problem, self._fields, self.job.cell.kind
        self._origin |= response.model_dump(include={"build_type", "compiler", "flags"})
        effective = job.effective(response)
        if isinstance(effective, Effective):
            plausibility.check_parameters([effective, *response.contexts])
        fields |= {"effective": effective, "security": security_of(effective, response.contexts)}
        fields |= {"description": response.description, "costs": response.costs}
        fields |= {"largest_norm": response.largest_norm, "contexts": response.contexts}
        if kind == "ceiling":
            if response.ceilings is None:
                raise Failure("unsupported", f"{job.variant.name} does not measure ceilings")
            fields |= {"ceilings": response.ceilings, "counters": response.counters}
            return None

        if kind == "model":
            fields["counters"] = response.counters
            return None

        outputs, cause = read_outputs(self._folder), job.departures(effective)
        expected = problem.expected()
        check = verify.check_outputs(outputs, expected, self._budget, job.copies, cause)
        if response.checked_calls:
            verify.check_extremes(read_outputs(self._folder, "extremes"), expected, self._budget)
        fields["check"] = check.model_copy(update={"checked_calls": response.checked_calls})
        if kind == "profile":
            trace, timed = self._folder / "trace.sqlite", self._request["profile"]
            fields["kernels"] = nsight.breakdown(trace, timed["range"], timed["calls"])
        elif kind == "power":
            fields["counters"] = {"watts": self._watts}
        elif kind == "counters" and job.scheme == "lite":
            fields["counters"] = counters.read(self._folder)
        elif kind == "counters":
            fields["traffic"] = counters.read_traffic(self._folder, job.profile["calls"])
        else:
            self._check_samples(response, effective.threads, work := problem.work())
            fields |= {"work": work, "counters": response.counters}
            fields |= job.evidence(outputs[-1]) | _times(response, job.items)
        return job.output(right_digits(outputs[-1], expected)) if job.rows else None

    def _check_samples(self, response: Response, threads: int, work: Work | None) -> None:
        job, device, samples_s = self.job, self.job.variant.device, response.samples_s
        plausibility.check_duration(samples_s, self._program.running_s)
        if work:  # That is of one item of the batch.
            least = job.batch * work.bytes, job.batch * work.butterflies
        else:
            least = sum(values.nbytes for values in self._problem.inputs.values()), 0
        units = len(job.cards) if device == "gpu" else min(threads, len(machine.CPUS))
        plausibility.check_floor(samples_s, *least, device, units)
        plausibility.check_unit(samples_s, response.wall_per_call_s)


def measure_once(job: Job, scale: Scale = "quick", timeout_s: float = TIMEOUT_S) -> Outcome:
    """The caller holds the lock and stores the record."""
    start = time.monotonic()
    with Measurement(job, scale, may_spin=disturbance.is_quiet()) as measurement:
        return measurement.finish(timeout_s, time.monotonic() - start)


def measure(job: Job, scale: Scale = "quick", timeout_s: float = TIMEOUT_S) -> Outcome:
    """The same, with further attempts if the time is disturbed."""
    return retried(job, measure_once(job, scale, timeout_s), lambda: timeout_s)


def retried(job: Job, outcome: Outcome, allowed_s: Callable[[], float]) -> Outcome:
    """Measure a disturbed cell again: once in any case, and further while the host falls quiet."""
    for attempt in range(1, ATTEMPTS):
        record = outcome.record
        if not record.disturbance or allowed_s() < _QUIET_WAIT_S + record.wall_s:
            break
        is_quiet = disturbance.await_quiet(disturbance.host_threads(record), _QUIET_WAIT_S)
        if attempt > 1 and not is_quiet:
            break
        again = measure_once(job, record.scale, allowed_s())
        if again.record.ok or again.record.status in WRONG:
            outcome = again
    return outcome


def check_memory(job: Job) -> None:
    """Raises Failure if the job will not fit."""
    if job.cell.kind != "model" and job.needed_bytes > (available := job.free_bytes()):
        kind = "device" if job.variant.device == "gpu" else "host"
        raise Failure(
            "out_of_memory",
            f"needs about {job.needed_bytes / 1e9:.1f} GB of {kind} memory,"
            f" and {available / 1e9:.1f} GB are available",
        )


def _times(response: Response, items: int) -> dict[str, Any]:
    def each(seconds: float) -> float:
        return float(f"{seconds / items:.5g}")

    samples = list(map(each, response.samples_s))
    median = float(f"{statistics.median(samples):.6g}")
    shares = {"steps_s": response.steps_s, "components_s": response.components_s}
    return {
        "samples_s": samples,
        "median_s": median,
        "interval_s": median_interval(samples),
        **{field: {k: each(s) for k, s in parts.items()} for field, parts in shares.items()},
    }
