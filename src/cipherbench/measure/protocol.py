"""The harness's side of the process protocol: docs/formats.md has the fields."""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, NonNegativeInt

import cipherbench_kit
from cipherbench.files import MIB, Strict, read_text, validate
from cipherbench.host import machine
from cipherbench.measure.cleanup import MARKER, end_with_parent
from cipherbench.records import AnyEffective, Ceilings, Costs, Effective, Status
from cipherbench.workloads.base import Inputs

_TURN_POLL_S = 0.001
_POLL_S = 0.01
_SPINS = 2000
"""Beside other work, an idle OpenMP thread sleeps after about a tenth of a millisecond."""


class Failure(Exception):
    """Ends one cell with a status other than ok."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Response(Strict):
    protocol: Literal[1]
    status: Literal["ok", "unsupported", "out_of_memory", "wrong_result"]
    reason: str = ""
    samples_s: Annotated[list[Annotated[float, Field(ge=1e-10)]], Field(max_length=10_000)] = []
    checked_calls: NonNegativeInt = 0
    other_cores: NonNegativeFloat | None = None
    wall_per_call_s: NonNegativeFloat = 0
    effective: AnyEffective | None = None
    contexts: list[Effective] = []
    costs: Costs = Costs()
    steps_s: dict[str, NonNegativeFloat] = {}
    components_s: dict[str, NonNegativeFloat] = {}
    counters: dict[str, float] = {}
    largest_norm: float | None = None
    ceilings: Ceilings | None = None
    description: str = ""
    build_type: str = ""
    compiler: str = ""
    flags: str = ""


class Exchange:
    """A program at work on one request, in an empty folder. `close` ends it and its children."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        request: dict[str, Any],
        inputs: Inputs,
        may_spin: bool,
    ) -> None:
        self._folder = folder
        files = {name: f"input-{number}.npy" for number, name in enumerate(inputs)}
        for name, values in inputs.items():
            np.save(folder / files[name], values)
        path = folder / "request.json"
        whole = {"protocol": cipherbench_kit.PROTOCOL, **request, "inputs": files}
        path.write_text(json.dumps(whole))
        shutil.copy(cipherbench_kit.__file__, folder / "cipherbench_kit.py")
        settings = {
            **({} if may_spin else _sleeping()),
            "OMP_NUM_THREADS": str(request["threads"]),
            "OPENBLAS_NUM_THREADS": "1",
            "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
        }
        self._start, self._idle_s, self._oom_kills = time.monotonic(), 0.0, machine.oom_kills()
        self._idle_since: float | None = None
        with (folder / "log.txt").open("wb") as output:
            self._process = self._launch(command, path, settings, output)
        self._load = cipherbench_kit.HostLoad(self._process.pid, machine.CPUS)

    @property
    def running_s(self) -> float:
        """The time since its start, without the stretches in which it was seen to be idle."""
        return (self._idle_since or time.monotonic()) - self._start - self._idle_s

    def await_pause(self, timeout_s: float) -> None:
        """Until it has stopped itself or ended. Raises Failure so long after its start."""
        reason = f"not set up after {timeout_s:.0f} s"
        self._await(self._is_idle, self._start + timeout_s, reason, _POLL_S)

    def take_turn(self, timeout_s: float, cpu: int | None = None) -> bool:
        """Let it go on until it stops itself again. False once it has ended. Raises Failure.

        Its first thread is kept on `cpu` from then on, if that is given.
        """
        if self._has_ended():
            return False
        if cpu is not None:
            os.sched_setaffinity(self._process.pid, {cpu})
        self._resume()
        reason = f"no answer after {timeout_s:.0f} s"
        self._await(self._is_idle, time.monotonic() + timeout_s, reason, _TURN_POLL_S)
        return True

    def response(self, timeout_s: float) -> Response:
        """Let it go on, and wait for its end. Raises Failure."""
        if not self._has_ended():
            if self._idle_since:  # What ran while it was paused has not disturbed it.
                self._load = cipherbench_kit.HostLoad(self._process.pid, machine.CPUS)
            self._resume()
        reason = f"no answer after {timeout_s:.0f} s"
        self._await(self._has_ended, time.monotonic() + timeout_s, reason, _POLL_S)
        other_cores = self._load.other_cores()  # Its own time can be read only until it is reaped.
        if code := self._process.wait():
            raise self._failure(code)
        response = _read_response(self._folder)
        if response.other_cores is None:  # A program that uses the kit has watched its samples.
            return response.model_copy(update={"other_cores": self._other_cores(other_cores)})
        return response

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _await(self, done: Callable[[], bool], deadline: float, reason: str, poll_s: float) -> None:
        while not done():
            if time.monotonic() > deadline:
                raise Failure("timeout", reason)
            time.sleep(poll_s)
        self._idle_since = self._idle_since or time.monotonic()

    def _launch(
        self, command: Sequence[str], request: Path, settings: Mapping[str, str], output: IO[bytes]
    ) -> subprocess.Popen[bytes]:
        paths = filter(None, [str(request.parent), os.environ.get("PYTHONPATH")])
        own = {"PYTHONPATH": os.pathsep.join(paths), MARKER: str(request.parent)}
        return subprocess.Popen(
            [*command, str(request)],
            env={**os.environ, **settings, **own},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=_in_child,
        )

    def _has_ended(self) -> bool:
        return self._has_event(os.WEXITED)

    def _is_idle(self) -> bool:
        return self._has_event(os.WSTOPPED | os.WEXITED)

    def _has_event(self, events: int) -> bool:
        if self._process.returncode is not None:  # It has been reaped.
            return True
        return os.waitid(os.P_PID, self._process.pid, events | os.WNOHANG | os.WNOWAIT) is not None

    def _resume(self) -> None:
        if self._idle_since:
            self._idle_s += time.monotonic() - self._idle_since
        self._idle_since = None
        self._wake()

    def _wake(self) -> None:
        os.kill(self._process.pid, signal.SIGCONT)

    def _other_cores(self, during_its_run: float) -> float:
        return during_its_run

    def _failure(self, code: int) -> Failure:
        """`code` is negative for a signal."""
        if code == -signal.SIGKILL and machine.oom_kills() > self._oom_kills:
            return Failure("out_of_memory", "the kernel killed the program, as memory ran out")
        ending = f"exit status {code}" if code > 0 else signal.strsignal(-code)
        last = self._log_end(400).splitlines()[-1:]
        return Failure("crashed", ": ".join([str(ending), *last]))

    def _log_end(self, size: int) -> str:
        return (self._folder / "log.txt").read_bytes()[-size:].decode(errors="replace").strip()


def _read_response(folder: Path) -> Response:
    try:
        data = json.loads(read_text(folder / "response.json", MIB))
        response = validate(Response, data, "response.json")
    except (ValueError, RecursionError) as error:
        raise Failure("crashed", f"no usable response: {error}".replace(f"{folder}/", "")) from None
    if response.status != "ok":
        raise Failure(response.status, response.reason)
    return response


def _sleeping() -> dict[str, str]:
    """A thread that spins for long takes a core from other work, and then loses its own turn."""
    if "OMP_WAIT_POLICY" in os.environ:
        return {}
    spins = os.environ.get("GOMP_SPINCOUNT", str(_SPINS))
    return {"OMP_WAIT_POLICY": "passive", "GOMP_SPINCOUNT": spins}


def read_outputs(folder: Path, name: str = "outputs") -> NDArray[Any]:
    try:
        return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
    except (OSError, ValueError, EOFError):
        raise Failure("wrong_result", f"the program left no readable {name}.npy") from None


def _in_child() -> None:
    """Die with the harness, and take all of its CPUs."""
    end_with_parent(signal.SIGKILL)
    os.sched_setaffinity(0, machine.CPUS)
