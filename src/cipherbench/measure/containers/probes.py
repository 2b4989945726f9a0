"""Asks an image what it holds, and whether a container sees the card and may read its counters."""

import shutil
from pathlib import Path

from pydantic import BaseModel

from cipherbench.errors import CannotMeasure, CardUnusable
from cipherbench.measure.cleanup import cell_folder
from cipherbench.measure.containers import docker, inspector
from cipherbench.measure.containers.sandbox import CELL_FOLDER, Sandbox
from cipherbench.measure.profilers import counters


class Sighting(BaseModel):
    """What `inspector` prints."""

    packages: dict[str, dict[str, str]]
    gpu_fault: str = ""
    metrics: str = ""
    """Nsight Compute's answer when it is asked for the card's metrics."""


def _inspect(sandbox: Sandbox, *ncu_flags: str) -> Sighting:
    """Run `inspector` as a cell would run. Raises CannotMeasure with the engine's complaint."""
    program = "".join(sandbox.image.program[:1])
    python = program if Path(program).name.startswith("python") else "python3"
    with cell_folder() as folder:
        script = CELL_FOLDER / Path(shutil.copy(inspector.__file__, folder)).name
        flags = [*sandbox.flags(folder, reads_counters=bool(ncu_flags)), f"--entrypoint={python}"]
        done = docker.ask("run", *flags, sandbox.image.id, str(script), *ncu_flags)
    if not done.returncode:
        return Sighting.model_validate_json(done.stdout)
    if folder.name in done.stderr or f"can't open file '{script}'" in done.stderr:
        raise CannotMeasure(
            f"{sandbox.engine.name} cannot see {folder.parent}, as when it comes from snap or runs"
            " on another host: set TMPDIR to a folder that it can see, such as one in your home"
        )
    raise CannotMeasure(docker.complaint(done.stderr))


def look_at_image(engine: docker.Engine, image: docker.Image) -> Sighting:
    """Raises CannotMeasure if a cell could not start in it."""
    try:
        return _inspect(Sandbox(engine, image, needs_gpu=False))
    except CannotMeasure as error:
        raise CannotMeasure(f"its container does not start: {error}") from None


def _toolkit_set_up(engine: docker.Engine) -> str:
    if engine.name == "Podman":
        return "and run `sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`"
    if engine.is_rootless:
        return "and follow its guide's steps for rootless mode"
    return "run `sudo nvidia-ctk runtime configure`, and restart Docker"


def look_at_card(engine: docker.Engine, image: docker.Image) -> Sighting:
    """Raises CardUnusable, with the fix, unless a container of this image can use the card."""
    try:
        found = _inspect(Sandbox(engine, image, needs_gpu=True), *counters.QUERY)
        if found.gpu_fault:
            raise CannotMeasure(found.gpu_fault)
    except CannotMeasure as error:
        raise CardUnusable(
            f"cannot use the GPU: a container of {engine.name} does not see it ({error}):"
            f" install the NVIDIA Container Toolkit, {_toolkit_set_up(engine)}"
        ) from None
    return found
