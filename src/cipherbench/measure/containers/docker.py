"""The container engine, which is Docker or Podman, through its command line."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, STDOUT
from tempfile import NamedTemporaryFile

from cipherbench.errors import BadInput, CannotMeasure

LIBRARY_LABEL = "cipherbench.library"
ENGINE_VARIABLE = "CIPHERBENCH_CONTAINER_ENGINE"
_COMMANDS = ("docker", "podman")
_DOCKER_LIMITS = {"cpuset": "CPUSet", "cpu": "CpuCfsQuota", "memory": "MemoryLimit"}
_ANSWER_S = 120
_SHOWN_LINES = 25


@dataclass(frozen=True)
class Engine:
    name: str
    version: str
    is_rootless: bool
    limits: frozenset[str]
    """The control groups in which it can limit a container, such as `memory`."""

    @property
    def user(self) -> str:
        """The user and group in a container whose files are the caller's."""
        return "0:0" if self.is_rootless else f"{os.getuid()}:{os.getgid()}"

    def __str__(self) -> str:
        return f"{'rootless ' if self.is_rootless else ''}{self.name} {self.version}"


@dataclass(frozen=True)
class Image:
    id: str
    program: tuple[str, ...]
    """Its entry point, which answers the process protocol."""
    library: str | None
    """The path of its backend."""


def command() -> str:
    """Name the engine's program. Raises CannotMeasure, with the fix, or BadInput."""
    named = os.environ.get(ENGINE_VARIABLE, "").lower()
    if named and named not in _COMMANDS:
        raise BadInput(f"{ENGINE_VARIABLE} = {named}: must be {' or '.join(_COMMANDS)}")
    choices = [named] if named else _COMMANDS
    if found := next(filter(shutil.which, choices), None):
        return found
    raise CannotMeasure(
        f"containers need {' or '.join(map(str.title, choices))}: install it, and put"
        f" {' or '.join(f'`{name}`' for name in choices)} on PATH"
    )


def ask(*words: str) -> subprocess.CompletedProcess[str]:
    """Run a short command of the engine. Raises CannotMeasure if there is no answer."""
    line = [command(), *words]
    try:
        return subprocess.run(
            line, stdin=DEVNULL, capture_output=True, text=True, timeout=_ANSWER_S
        )
    except subprocess.TimeoutExpired:
        raise CannotMeasure(f"{line[0]} gave no answer in {_ANSWER_S} s: restart it") from None


def complaint(output: str) -> str:
    """The engine's own error, without the advice that follows it."""
    lines = [line for line in output.splitlines() if line.strip() and "--help" not in line]
    said = lines[-1].removeprefix("docker: ").removeprefix("Error: ") if lines else "no message"
    return said.strip(" .")[:400]


def _unreachable(said: str) -> CannotMeasure:
    if command() == "podman":
        return CannotMeasure(f"containers need a working Podman, which says: {complaint(said)}")
    if "permission denied" in said.lower():
        return CannotMeasure(
            "containers need permission to use Docker: run `sudo usermod -aG docker $USER` and log"
            " in again, or use rootless Docker or Podman"
        )
    return CannotMeasure(
        "containers need a running Docker engine: start it, as with `sudo systemctl start"
        f" docker`, or correct DOCKER_HOST. Docker says: {complaint(said)}"
    )


def engine() -> Engine:
    """Raises CannotMeasure, with the fix."""
    done = ask("info", "--format", "{{json .}}")
    if done.returncode:
        raise _unreachable(done.stderr)
    facts = json.loads(done.stdout)
    if errors := facts.get("ServerErrors"):  # Docker before 28 then still exits with 0.
        raise _unreachable(errors[0])
    if host := facts.get("host"):  # Podman answers so, even when it is installed as `docker`.
        limits = frozenset(host.get("cgroupControllers") or ())
        return Engine("Podman", facts["version"]["Version"], host["security"]["rootless"], limits)
    is_rootless = "name=rootless" in (facts.get("SecurityOptions") or ())
    limits = frozenset(name for name, key in _DOCKER_LIMITS.items() if facts.get(key))
    return Engine("Docker", facts["ServerVersion"], is_rootless, limits)


def find(name: str) -> Image | None:
    """The image of this name, if the engine has it."""
    done = ask("image", "inspect", "--", name)
    if done.returncode:
        return None
    facts = json.loads(done.stdout)[0]
    settings = facts.get("Config") or {}
    labels = settings.get("Labels") or {}
    digest = f"sha256:{facts['Id'].removeprefix('sha256:')}"  # Podman leaves that prefix out.
    return Image(digest, tuple(settings.get("Entrypoint") or ()), labels.get(LIBRARY_LABEL))


def build(tag: str, words: Sequence[str | Path]) -> Image:
    """Build an image. Raises CannotMeasure, having shown the end of its log."""
    with NamedTemporaryFile(prefix="cipherbench-build-", suffix=".log", delete=False) as log:
        print(f"Building the image {tag}; its log is {log.name}", file=sys.stderr, flush=True)
        failed = subprocess.call(
            [command(), "build", "--force-rm", "--tag", tag, *words],
            env=os.environ | {"BUILDKIT_PROGRESS": "plain"},
            stdin=DEVNULL,
            stdout=log,
            stderr=STDOUT,
        )
    if not failed and (image := find(tag)):
        Path(log.name).unlink()
        return image
    output = re.sub(r"\x1b\[\d*m", "", Path(log.name).read_text(errors="replace"))
    print(*output.splitlines()[-_SHOWN_LINES:], sep="\n", file=sys.stderr)
    # A step that is one of our programs says why it failed better than Docker can.
    ours = re.findall(r"^(?:#\d+ [\d.]+ )?cipherbench: (.+)", output, re.MULTILINE)
    reason = ours[-1] if ours else complaint(output) if failed else "the engine did not load it"
    raise CannotMeasure(f"the image {tag.partition(':')[0]} does not build: {reason}")
