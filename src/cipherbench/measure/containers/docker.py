"""The Docker engine, through its command line."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, STDOUT
from tempfile import NamedTemporaryFile

from cipherbench.errors import CannotMeasure

LIBRARY_LABEL = "cipherbench.library"
_ANSWER_S = 120
_SHOWN_LINES = 25


@dataclass(frozen=True)
class Engine:
    version: str
    user: str
    """The user and group in a container whose files are the caller's."""


@dataclass(frozen=True)
class Image:
    id: str
    program: tuple[str, ...]
    """Its entry point, which answers the process protocol."""
    library: str | None
    """The path of its backend."""


def ask(*words: str) -> subprocess.CompletedProcess[str]:
    """Runs a short `docker` command. Raises CannotMeasure, with the fix, if there is no answer."""
    try:
        return subprocess.run(
            ["docker", *words], stdin=DEVNULL, capture_output=True, text=True, timeout=_ANSWER_S
        )
    except FileNotFoundError:
        raise CannotMeasure(
            "containers need Docker: install it (https://docs.docker.com/engine/install/),"
            " and put `docker` on PATH"
        ) from None
    except subprocess.TimeoutExpired:
        raise CannotMeasure(f"Docker gave no answer in {_ANSWER_S} s: restart its engine") from None


def complaint(output: str) -> str:
    """Docker's own error, without the advice that follows it."""
    lines = [line for line in output.splitlines() if line.strip() and "--help" not in line]
    return lines[-1].removeprefix("docker: ").strip(" .")[:400] if lines else "no message"


def engine() -> Engine:
    """Raises CannotMeasure, with the fix."""
    done = ask("version", "--format", "{{.Server.Version}}")
    if done.returncode and "permission denied" in done.stderr.lower():
        raise CannotMeasure(
            "containers need permission to use Docker: run `sudo usermod -aG docker $USER` and log"
            " in again, or use rootless Docker"
        )
    if done.returncode:
        raise CannotMeasure(
            "containers need a running Docker engine: start it, as with `sudo systemctl start"
            f" docker`, or correct DOCKER_HOST. Docker says: {complaint(done.stderr)}"
        )
    # A rootless engine maps the caller to the container's root.
    rootless = "name=rootless" in ask("info", "--format", "{{.SecurityOptions}}").stdout
    return Engine(done.stdout.strip(), "0:0" if rootless else f"{os.getuid()}:{os.getgid()}")


def find(name: str) -> Image | None:
    """The image of this name, if the engine has it."""
    done = ask("image", "inspect", "--", name)
    if done.returncode:
        return None
    facts = json.loads(done.stdout)[0]
    settings = facts.get("Config") or {}
    labels = settings.get("Labels") or {}
    return Image(facts["Id"], tuple(settings.get("Entrypoint") or ()), labels.get(LIBRARY_LABEL))


def build(tag: str, words: Sequence[str | Path]) -> Image:
    """Runs `docker build`. Raises CannotMeasure, having shown the end of its log."""
    with NamedTemporaryFile(prefix="cipherbench-build-", suffix=".log", delete=False) as log:
        print(f"Building the image {tag}; its log is {log.name}", file=sys.stderr, flush=True)
        failed = subprocess.call(
            ["docker", "build", "--force-rm", "--tag", tag, *words],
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
