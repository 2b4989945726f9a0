"""The choice of a CUDA compiler, with its reason."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Self

from cipherbench_toolchain import compilers, downloads
from cipherbench_toolchain.compilers import Compiler, UnusableError, numbers
from cipherbench_toolchain.targets import OLDEST_DRIVER, Target, driver_obstacle, update_needed

KEPT_VARIABLE = "CIPHERBENCH_CUDA_CHOICE"
"""Holds a choice as JSON. A build takes it as it is, and embeds it."""
REQUIRED_VARIABLE = "CIPHERBENCH_CUDA_REQUIRED"
"""If it is 1, a build that wants CUDA code fails where it would go on without."""


@dataclass(frozen=True)
class Choice:
    compiler: Compiler | None
    archs: tuple[str, ...]
    """What CUDA code was wanted for, even if there is no compiler."""
    reason: str
    """Why this compiler was taken, or why none was."""
    cufft: str = ""
    """The folder of a cuFFT that was downloaded for it."""

    def __str__(self) -> str:
        if (found := self.compiler) is None:
            return f"no CUDA code, because {self.reason}"
        archs = ", ".join(f"sm_{arch}" for arch in self.archs)
        return (
            f"nvcc {found.version} ({found.nvcc}) with {Path(found.host).name}"
            f" {found.host_version}, for {archs}, because {self.reason}"
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        facts = json.loads(text)
        if found := facts["compiler"]:
            facts["compiler"] = Compiler(**found | {"flags": tuple(found["flags"])})
        return cls(**facts | {"archs": tuple(facts["archs"])})


def _downloaded(major: int, target: Target, requirements: Path) -> str:
    if obstacle := driver_obstacle(major, target.driver):
        raise UnusableError(obstacle)
    return str(downloads.nvcc(major, requirements))


def _candidates(
    target: Target, requirements: Path, like: Compiler | None
) -> Iterator[tuple[str, Callable[[], str], str]]:
    """Each has a name, a way to get its path, and the reason to take it."""
    if named := os.environ.get("CUDACXX"):
        yield f"CUDACXX = {named}", partial(str, named), "CUDACXX names it"
        return
    if like and Path(like.nvcc).exists():
        yield like.nvcc, partial(str, like.nvcc), "it built cipherbench"
    for path in compilers.installed_nvccs():
        yield path, partial(str, path), "it is installed here and suits the driver and the card"
    for major in [like.major] if like else OLDEST_DRIVER:
        name = f"CUDA {major} from {downloads.ORIGINS[major]}"
        reason = f"no installed nvcc will do, so {name} was downloaded"
        yield name, partial(_downloaded, major, target, requirements), reason


def _check_links_with(found: Compiler, like: Compiler) -> None:
    if found.major != like.major or numbers(found.version)[:2] < numbers(like.version)[:2]:
        raise UnusableError(f"CUDA {found.version} cannot link code from CUDA {like.version}")


def choose(target: Target, requirements: Path, like: Compiler | None = None) -> Choice:
    """Take the first compiler that suits the target and this host. It may download one.

    The folder `requirements` has the pins of what is downloaded. The compiler must be able to link
    code from the one that it is `like`, if that is given.
    """
    if not target.archs:
        return Choice(None, (), target.why_empty)
    if obstacle := update_needed(target.driver):
        return Choice(None, target.archs, obstacle)
    refused = []
    for name, path, reason in _candidates(target, requirements, like):
        try:
            found = compilers.tried(path(), target)
            if like:
                _check_links_with(found, like)
        except UnusableError as error:
            refused.append(f"Not {name}: {error}")
        else:
            return Choice(found, target.archs, ". ".join([reason, *refused]))
    return Choice(None, target.archs, ". ".join(["no compiler will do", *refused]))
