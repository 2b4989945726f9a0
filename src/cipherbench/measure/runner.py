"""Turns one job into one record, whatever its program does. Every command measures through here."""

import hashlib
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from cipherbench import home
from cipherbench.errors import CannotMeasure, WrongResult
from cipherbench.host import machine
from cipherbench.measure import disturbance, plausibility, verify
from cipherbench.measure.cleanup import cell_folder
from cipherbench.measure.containers.sandbox import CELL_FOLDER, ContainerExchange
from cipherbench.measure.digits import shown
from cipherbench.measure.job import Job
from cipherbench.measure.job.base import Problem
from cipherbench.measure.obstacles import check_image_suits, check_memory, check_support, ending
from cipherbench.measure.profilers import counters, power, privacy, traces
from cipherbench.measure.profilers.pausing import ProfiledExchange
from cipherbench.measure.protocol import Exchange, Failure, Response, read_outputs
from cipherbench.measure.request import TIMING, RevisionProgram, build_request
from cipherbench.records import (
    WRONG,
    Effective,
    Provenance,
    Record,
    Scale,
    Work,
)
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
    Nsight's files are kept in the folder `profiles`, if that is given.
    """

    def __init__(
        self,
        job: Job,
        scale: Scale,
        timing: Json | None = None,
        program: RevisionProgram | None = None,
        problem: Problem | None = None,
        may_spin: bool = False,
        profiles: Path | None = None,
    ) -> None:
        self._profiles = profiles
        self.job, self._scale, self._timing = job, scale, TIMING[scale] | (timing or {})
        self._revision, self._given_problem, self._may_spin = program, problem, may_spin
        self._held = ExitStack()
        self._fields: dict[str, Any] = {"security": job.security}
        self._origin: dict[str, Any] = {
            "time": datetime.now(UTC),
            "host": machine.identity(),
            "commit": program.commit if program else home.build().commit,
            "sources": program.sources if program else job.sources(),
            "parameters": job.digest,
            "data": job.data,
            "set_entry": job.set_entry,
            "options": job.options,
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
                with self._keeping_trace():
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
        # The job's label stands only if the program reported no parameters of its own.
        record = record.model_copy(update={"security": record.security_now})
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
            if not isinstance(error, Failure | WrongResult | CannotMeasure):
                raise
            self._fields |= dict(zip(("status", "reason"), ending(self.job, error), strict=True))

    @contextmanager
    def _keeping_trace(self) -> Iterator[None]:
        """A trace is kept if the answer was right, even if it has no kernels to reduce."""
        try:
            yield
        except Failure as failure:
            if failure.status == "no_kernel_data":
                self._keep_trace()
            raise
        self._keep_trace()

    def _keep_trace(self) -> None:
        if self._profiles is None:
            return
        job = self.job
        is_private = job.cell.kind == "profile" and not (
            job.sandbox or privacy.without_other_processes()
        )
        self._fields["trace"] = traces.keep(self._folder, self._profiles, job.cell, is_private)
        self._fields["trace_is_private"] = is_private

    def _start(self) -> None:
        job = self.job
        check_support(job)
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
        if sandbox:
            check_image_suits(self.job)
            self._origin |= {"image": sandbox.image.id, "packages": sandbox.packages}
            library = sandbox.image.library if variant.library else None
            profiler = self.job.profiler(CELL_FOLDER)
            return partial(ContainerExchange, sandbox, profiler), library
        command, profiler = variant.command(), self.job.profiler(self._folder)
        launch = partial(ProfiledExchange if profiler else Exchange, profiler + command)
        return launch, str(variant.library_path()) if variant.library else None

    def _check(self, response: Response) -> list[Any] | None:
        """Notes the record's fields as it learns them. Times come last, once all checks pass."""
        job, problem, fields, kind = self.job, self._problem, self._fields, self.job.cell.kind
        self._origin |= response.model_dump(include={"build_type", "compiler", "flags"})
        effective = job.effective(response)
        if isinstance(effective, Effective):
            plausibility.check_parameters([effective, *response.contexts])
        fields["effective"] = effective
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
            range_name = self._request["profile"]["range"]
            fields["kernels"] = job.read_kernels(self._folder / "trace.sqlite", range_name)
        elif kind == "power":
            fields["counters"] = {"watts": self._watts}
        elif kind == "counters":
            fields |= job.read_counters(self._folder)
        else:
            self._check_samples(response, effective.threads, work := problem.work())
            fields |= {"work": work, "counters": response.counters}
            fields |= job.evidence(outputs[-1]) | _times(response, job.items)
        return shown(outputs[-1], expected, job.output) if job.rows else None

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


def measure_once(
    job: Job, scale: Scale = "quick", timeout_s: float = TIMEOUT_S, profiles: Path | None = None
) -> Outcome:
    """The caller holds the lock and stores the record."""
    start, may_spin = time.monotonic(), disturbance.is_quiet()
    with Measurement(job, scale, may_spin=may_spin, profiles=profiles) as measurement:
        return measurement.finish(timeout_s, time.monotonic() - start)


def measure(
    job: Job, scale: Scale = "quick", timeout_s: float = TIMEOUT_S, profiles: Path | None = None
) -> Outcome:
    """The same, with further attempts if the time is disturbed."""
    return retried(job, measure_once(job, scale, timeout_s, profiles), lambda: timeout_s)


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
