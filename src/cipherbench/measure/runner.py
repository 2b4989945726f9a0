"""Turns one job into one record, whatever its program does."""

import hashlib
import statistics
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

from cipherbench import home
from cipherbench.containers.sandbox import ContainerExchange
from cipherbench.errors import CannotMeasure, WrongResult
from cipherbench.measure import counters, nsight, power, verify
from cipherbench.measure.job import Job
from cipherbench.measure.protocol import Exchange, Failure, Response, read_outputs
from cipherbench.records import Effective, Provenance, Record, Scale, security_of
from cipherbench.store import this_platform
from cipherbench_kit import median_interval

TIMEOUT_S = 900.0
TIMING = {
    "quick": {
        "warm_up_s": 0.1,
        "min_samples": 10,
        "max_samples": 100,
        "max_s": 1,
        "half_width": 0.02,
    },
    "paper": {
        "warm_up_s": 0.2,
        "min_samples": 30,
        "max_samples": 200,
        "max_s": 3,
        "half_width": 0.01,
    },
}


class Outcome(NamedTuple):
    record: Record
    output: list[Any] | None
    """The verified result, if the operands came from a file."""


class Measurement:
    """One job on its way to a record. Its program starts on entry, and is gone on exit.

    The caller holds the lock and stores the record. With `pause`, which only a variant that
    `pauses` may be given, the program sets up and then waits for `finish`.
    """

    def __init__(self, job: Job, scale: Scale, pause: bool = False) -> None:
        self.job, self._scale, self._pause = job, scale, pause
        self._held = ExitStack()
        self._fields: dict[str, Any] = {"security": job.security}
        self._origin: dict[str, Any] = {"time": datetime.now(UTC), "commit": home.build().commit}
        self._origin |= {"sources": job.sources(), "parameters": job.digest, "data": job.data}

    def __enter__(self) -> Self:
        with self._noting_failure():
            self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def await_pause(self, timeout_s: float) -> None:
        """Afterwards the program uses no processor: it has paused, or it has ended."""
        if "status" not in self._fields:
            with self._noting_failure():
                self._program.await_pause(timeout_s)

    def finish(self, timeout_s: float, setup_s: float = 0) -> Outcome:
        """`setup_s` is this cell's share of the time that has passed, for its `wall_s`."""
        start, output = time.monotonic(), None
        if "status" not in self._fields:
            with self._noting_failure(), self._held:
                output = self._check(self._response(timeout_s))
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
                self._fields |= {"status": "skipped", "reason": f"{self.job.variant.name} {error}"}
            else:
                raise

    def _start(self) -> None:
        job = self.job
        if not job.is_supported:
            what = job.cell.workload if job.scheme in job.variant.schemes else job.scheme.upper()
            raise Failure("unsupported", f"{job.variant.name} does not run {what}")
        self._folder = Path(self._held.enter_context(TemporaryDirectory(prefix="cipherbench-")))
        launch, library = self._launcher()
        _check_memory(job)
        self._sensor = power.sensor(job.variant.device) if job.cell.kind == "power" else None
        self._problem = problem = job.problem()
        digest = hashlib.sha256(b"".join(map(bytes, problem.inputs.values())))
        self._origin["inputs"] = digest.hexdigest()[:16]
        self._budget = problem.budget
        if job.variant.program:  # The margin is the engine's; a library has noise of its own.
            self._budget = self._budget._replace(margin_bits=None)
        timing = TIMING[self._scale] | ({"pause": True} if self._pause else {})
        timing |= power.TIMING if self._sensor else {}
        self._request = _request(job, timing, library)
        self._program = launch(self._folder, self._request, problem.inputs)
        self._held.callback(self._program.close)

    def _launcher(self) -> tuple[Callable[..., Exchange], str | None]:
        """What starts the program, and the path at which that will find the backend."""
        variant, sandbox = self.job.variant, self.job.sandbox
        if isinstance(sandbox, str):
            raise CannotMeasure(sandbox)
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
        fields |= {"effective": effective, "security": security_of(effective)}
        fields |= {"description": response.description, "costs": response.costs}
        fields |= {"largest_norm": response.largest_norm, "contexts": response.contexts}
        if response.contexts and isinstance(effective, Effective):
            weakest = min([effective, *response.contexts], key=lambda e: e.n / e.log_pq)
            fields["security"] = security_of(weakest)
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
        fields["check"] = verify.check_outputs(outputs, expected, self._budget, job.copies, cause)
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
            fields |= {"work": problem.work(), "counters": response.counters}
            fields |= _times(response, job.items) | job.evidence(outputs[-1])
        return job.output(outputs[-1]) if job.rows else None


def measure(job: Job, scale: Scale = "quick", timeout_s: float = TIMEOUT_S) -> Outcome:
    """The caller holds the lock and stores the record."""
    start = time.monotonic()
    with Measurement(job, scale) as measurement:
        return measurement.finish(timeout_s, time.monotonic() - start)


def _check_memory(job: Job) -> None:
    if job.cell.kind != "model" and job.needed_bytes > (available := job.free_bytes()):
        kind = "device" if job.variant.device == "gpu" else "host"
        raise Failure(
            "out_of_memory",
            f"needs about {job.needed_bytes / 1e9:.1f} GB of {kind} memory,"
            f" and {available / 1e9:.1f} GB are available",
        )


def _request(job: Job, timing: dict[str, Any], library: str | None) -> dict[str, Any]:
    marked = counters.RANGE if job.cell.kind == "counters" else f"timed {uuid.uuid4()}"
    return {
        "kind": "timing" if job.cell.kind == "power" else job.cell.kind,
        **job.request(),
        "options": job.options,
        "library": library,
        "threads": job.threads,
        "copies": job.copies,
        "timing": timing,
        "profile": {"range": marked, **job.profile},
    }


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
