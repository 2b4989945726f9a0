"""The build backend: scikit-build-core, with the CUDA compiler chosen first.

If there is no usable compiler, or it fails on our code, the CPU variants are built without it.
"""

import ctypes
import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import replace
from importlib.machinery import PathFinder
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

# The hook of an editable install is asked first, and would give another checkout's modules.
sys.path.insert(0, str(Path(__file__).parent))
sys.meta_path.insert(0, PathFinder)

from cipherbench_toolchain import compilers, downloads, targets
from cipherbench_toolchain.choice import KEPT_VARIABLE, REQUIRED_VARIABLE, Choice, choose
from cipherbench_toolchain.compilers import OLDEST_GCC, Compiler, UnusableError

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, str | list[str]]
_ARCHS = f"cmake.define.{targets.ARCHS_VARIABLE}"
_REQUIREMENTS = Path("requirements")


def _check_host() -> None:
    """Raises UnusableError for what even the CPU variants need."""
    host = compilers.default_host()
    if not shutil.which(host):
        raise UnusableError(f"the build needs {host}: install the package g++")
    if compilers.numbers(version := compilers.host_version(host))[0] < OLDEST_GCC:
        raise UnusableError(f"{host} is {version}: set CXX to a g++ from {OLDEST_GCC} on")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        package = f"python{sysconfig.get_python_version()}-dev"
        raise UnusableError(f"the build needs Python's headers: install the package {package}")


def _has_cufft(compiler: Compiler) -> bool:
    name = downloads.cufft_name(compiler.major)
    if compiler.libraries and Path(compiler.libraries, name).exists():
        return True
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True


def _with_cufft(choice: Choice, is_required: bool) -> Choice:
    """Only `boostcom` and `cuhelib` need it, and only to run.

    A build that requires CUDA and has no card is for a bundle, an image or CI, and goes without.
    """
    is_for_elsewhere = is_required and not targets.installed().archs
    if choice.compiler is None or is_for_elsewhere or _has_cufft(choice.compiler):
        return choice
    try:
        return replace(choice, cufft=str(downloads.cufft(choice.compiler.major, _REQUIREMENTS)))
    except UnusableError as error:
        return replace(choice, reason=f"{choice.reason}. There is no cuFFT, as {error}")


def _defines(choice: Choice) -> dict[str, str]:
    if (found := choice.compiler) is None:
        return {targets.ARCHS_VARIABLE: "none"}
    return {
        targets.ARCHS_VARIABLE: ";".join(choice.archs),
        "CMAKE_CUDA_COMPILER": found.nvcc,
        "CMAKE_CUDA_HOST_COMPILER": found.host,
        "CMAKE_CUDA_FLAGS_INIT": shlex.join(found.flags),
        "CIPHERBENCH_CUDA_LIBRARIES": ";".join(filter(None, [found.libraries, choice.cufft])),
        "CIPHERBENCH_CUFFT": downloads.cufft_name(found.major),
    }


def _forget_other_compilers(folder: Path, choice: Choice) -> None:
    """CMake keeps the first compilers that it finds. Ninja keeps the objects that still hold."""
    note = folder / "compilers.txt"
    now = repr([compilers.default_host(), choice.compiler, os.environ.get("CUDAFLAGS")])
    if note.exists() and note.read_text(encoding="utf-8") == now:
        return
    (folder / "CMakeCache.txt").unlink(missing_ok=True)
    for findings in folder.glob("CMakeFiles/[0-9]*.[0-9]*"):
        shutil.rmtree(findings)
    folder.mkdir(parents=True, exist_ok=True)
    note.write_text(now, encoding="utf-8")


def _attempt(hook: Callable[[Settings], str], settings: Settings, choice: Choice) -> str:
    print(f"Building {choice}.", file=sys.stderr, flush=True)
    if folder := settings.get("build-dir"):
        _forget_other_compilers(Path(str(folder)), choice)
    os.environ[KEPT_VARIABLE] = choice.to_json()
    return hook(settings | {f"cmake.define.{k}": v for k, v in _defines(choice).items()})


def _build(hook: Callable[[Settings], str], settings: Settings) -> str:
    is_required = os.environ.get(REQUIRED_VARIABLE) == "1"
    try:
        _check_host()
        if kept := os.environ.get(KEPT_VARIABLE):
            choice = Choice.from_json(kept)
        else:
            target = targets.wanted(str(settings.get(_ARCHS, "")))
            choice = _with_cufft(choose(target, _REQUIREMENTS), is_required)
    except (UnusableError, targets.BadSettingError) as error:
        sys.exit(f"cipherbench: {error}")
    if is_required and choice.archs and choice.compiler is None:
        sys.exit(f"cipherbench: there would be {choice}")
    try:
        return _attempt(hook, settings, choice)
    except SystemExit:  # scikit-build-core has shown the compiler's errors.
        if is_required or choice.compiler is None:
            raise
    reason = (
        f"nvcc {choice.compiler.version} ({choice.compiler.nvcc}) failed on the CUDA code. Build"
        f" with {REQUIRED_VARIABLE}=1 to see its errors, or set CUDACXX to another nvcc"
    )
    return _attempt(hook, settings, Choice(None, choice.archs, reason))


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    return _build(
        lambda settings: build.build_wheel(wheel_directory, settings, metadata_directory),
        config_settings or {},
    )


def build_editable(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    return _build(
        lambda settings: build.build_editable(wheel_directory, settings, metadata_directory),
        config_settings or {},
    )
