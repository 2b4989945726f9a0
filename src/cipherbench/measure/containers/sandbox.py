"""One cell in a container: what it is given, and how it is paused and ended."""

import csv
import io
import os
import re
import shutil
import signal
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import psutil

from cipherbench.host import machine
from cipherbench.measure import disturbance
from cipherbench.measure.containers import docker, supervisor
from cipherbench.measure.protocol import Exchange, Failure
from cipherbench.workloads.base import Inputs

CELL_LABEL = "cipherbench.cell"
CELL_FOLDER, _WORKLOAD = Path("/cell"), Path("/workload")
_SUPERVISOR = "cipherbench_supervisor.py"
_NOT_STARTED = range(125, 128)
_ENGINES_ERROR = re.compile(r"^(docker|Error): .*", re.MULTILINE | re.DOTALL)
_ENDING_S = 10
_PASSED_ON = ("OMP_", "GOMP_", "CIPHERBENCH_AS_GEFORCE")
_CONFINED = [
    "--network=none",
    "--read-only",
    "--tmpfs=/tmp:exec",
    "--env=HOME=/tmp",
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
]


@dataclass(frozen=True)
class Sandbox:
    """Where a variant's cells run."""

    engine: docker.Engine
    image: docker.Image
    needs_gpu: bool
    packages: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    metrics: str = ""
    """What Nsight Compute answers in it, when it is asked for the card's metrics."""

    def flags(self, folder: Path, reads_counters: bool) -> list[str]:
        """Give the flags of `run` for a cell whose files are in this folder."""
        flags = ["--rm", f"--user={self.engine.user}", "--userns=host", *_CONFINED]
        flags += [_mount(folder.resolve(), CELL_FOLDER), f"--workdir={CELL_FOLDER}"]
        flags += [flag for group, flag in _limits().items() if group in self.engine.limits]
        is_podman = self.engine.name == "Podman"
        if is_podman:  # SELinux would keep the folder and the card from it.
            flags.append("--security-opt=label=disable")
        if self.needs_gpu and (gpu := machine.gpu()):  # The card that the record names.
            flags.append(("--device=nvidia.com/gpu=" if is_podman else "--gpus=device=") + gpu.uuid)
        # The driver may keep its counters for administrators. Root could read them natively too.
        if reads_counters and os.getuid() == 0 and not self.engine.is_rootless:
            flags.append("--cap-add=SYS_ADMIN")
        return flags


def _mount(source: Path, target: Path, *options: str) -> str:
    """Docker reads this flag as a row of CSV."""
    row = io.StringIO()
    csv.writer(row).writerow(["type=bind", f"source={source}", f"target={target}", *options])
    return f"--mount={row.getvalue().rstrip()}"


def _limits() -> dict[str, str]:
    """By control group. A container is the engine's child, and inherits none of ours."""
    flags = {"cpuset": f"--cpuset-cpus={_cpus()}"}
    if machine.threads() < len(machine.CPUS):
        flags["cpu"] = f"--cpus={machine.threads()}"
    if machine.memory_bytes() < psutil.virtual_memory().total:
        flags["memory"] = f"--memory={machine.memory_bytes()}"
    return flags


def _cpus() -> str:
    return ",".join(map(str, sorted(machine.CPUS)))


class ContainerExchange(Exchange):
    """The process protocol with an image's entry point, which runs under `supervisor`."""

    def __init__(
        self,
        sandbox: Sandbox,
        profiler: Sequence[str],
        folder: Path,
        request: dict[str, Any],
        inputs: Inputs,
        may_spin: bool,
    ) -> None:
        self._sandbox, self._name = sandbox, f"cipherbench-{uuid.uuid4().hex[:16]}"
        self._flags = sandbox.flags(folder, reads_counters=request["kind"] == "counters")
        if request["workload"].endswith(".py"):
            source = Path(request["workload"])
            self._flags.append(_mount(source.parent, _WORKLOAD, "readonly"))
            request = request | {"workload": str(_WORKLOAD / source.name)}
        super().__init__([*profiler, *sandbox.image.program], folder, request, inputs, may_spin)

    def _launch(
        self, command: Sequence[str], request: Path, settings: Mapping[str, str], output: IO[bytes]
    ) -> subprocess.Popen[bytes]:
        shutil.copy(supervisor.__file__, request.with_name(_SUPERVISOR))
        passed = {k: v for k, v in os.environ.items() if k.startswith(_PASSED_ON)}
        flags = [*self._flags, "--interactive", f"--name={self._name}", f"--label={CELL_LABEL}"]
        flags += ["--log-driver=none", "--entrypoint=python3"]
        flags += [f"--env={name}={value}" for name, value in {**passed, **settings}.items()]
        inside = ["-I", "-S", str(CELL_FOLDER / _SUPERVISOR), _cpus(), *command]
        inside.append(str(CELL_FOLDER / request.name))
        # The client outlives a killed harness just long enough to pass on the end of its input.
        return subprocess.Popen(
            [docker.command(), "run", *flags, self._sandbox.image.id, *inside],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def _is_idle(self) -> bool:
        return (self._folder / supervisor.PAUSED).exists() or self._has_ended()

    def _other_cores(self, during_its_run: float) -> float:
        """A container's processes are not in the client's session, so look just afterwards."""
        return disturbance.other_cores_now()

    def _wake(self) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(b"\n")

    def _failure(self, code: int) -> Failure:
        if code < 0:
            return Failure("crashed", f"the engine's client ended: {signal.strsignal(-code)}")
        if code in _NOT_STARTED and (said := _ENGINES_ERROR.search(self._log_end(2000))):
            return Failure("crashed", f"the container did not start: {docker.complaint(said[0])}")
        return super()._failure(128 - code if code - 128 in signal.valid_signals() else code)

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            if self._process.wait(_ENDING_S) >= 0:
                return  # The client ends only when the container has been removed.
        self._process.kill()
        self._process.wait()
        docker.ask("rm", "--force", self._name)
