"""Downloads a CUDA compiler or cuFFT into the user's cache, once.

CUDA 13 and cuFFT come from PyPI. PyPI's packages of CUDA 12 have no nvcc, so that comes from
conda-forge, through py-rattler.
"""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from cipherbench_toolchain.compilers import UnusableError, output_of

FOLDER_VARIABLE = "CIPHERBENCH_TOOLKITS"
ORIGINS = {13: "PyPI", 12: "conda-forge"}
_CUDA_12 = ["cuda-nvcc-impl=12.9.86", "cuda-cudart-dev=12.9.79", "cuda-nvtx-dev=12.9.79"]


def user_cache() -> Path:
    """Name the folder of all that cipherbench keeps for this user."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cipherbench"


def cache() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache() / "toolkits").absolute()


def _kept(name: str, pins: str, install: Callable[[Path, Path], None]) -> Path:
    """A folder that `install` has filled, given that folder and a scratch one.

    The folder counts only once it is marked as whole, so an interrupted download starts again.
    """
    folder = cache() / f"{name}-{hashlib.sha256(pins.encode()).hexdigest()[:8]}"
    mark = folder / ".whole"
    if mark.exists():
        return folder
    try:
        cache().mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not mark.exists():
                print(f"Downloading {name} into {folder}", file=sys.stderr, flush=True)
                shutil.rmtree(folder, ignore_errors=True)
                with TemporaryDirectory(dir=cache(), prefix="partial-") as scratch:
                    install(folder, Path(scratch))
                mark.touch()
    except (OSError, UnusableError) as error:
        raise UnusableError(f"it could not be downloaded: {error}") from None
    return folder


def _pip(scratch: Path, *arguments: str | Path) -> None:
    """The environment of a build may have no pip, so this makes one that has."""
    output_of([sys.executable, "-m", "venv", scratch])
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-user"]
    output_of([scratch / "bin/python", *install, "--no-compile", *arguments], timeout_s=None)


def _from_pypi(name: str, pins: Path) -> Path:
    return _kept(
        name,
        pins.read_text(encoding="utf-8"),
        lambda folder, scratch: _pip(scratch, "--target", folder, "--requirement", pins),
    )


def nvcc(major: int, requirements: Path) -> Path:
    """Get the nvcc of this CUDA, by the pins in the folder `requirements`. Raises UnusableError."""
    if ORIGINS[major] == "PyPI":
        return _from_pypi("cuda-13", requirements / "cuda.txt") / "nvidia/cu13/bin/nvcc"

    def install(folder: Path, scratch: Path) -> None:
        _pip(scratch, "--requirement", requirements / "rattler.txt")
        script = Path(__file__).with_name("conda.py")
        output_of([scratch / "bin/python", "-I", script, folder, *_CUDA_12], timeout_s=None)

    return _kept("cuda-12", " ".join(_CUDA_12), install) / "bin/nvcc"


def cufft_name(major: int) -> str:
    """Name the cuFFT library of a CUDA. Its own version is one behind."""
    return f"libcufft.so.{major - 1}"


def cufft(major: int, requirements: Path) -> Path:
    """Get the cuFFT of this CUDA, and return its folder. Raises UnusableError."""
    folder = _from_pypi(f"cufft-{major}", requirements / f"cufft{major}.txt")
    return next(folder.glob(f"nvidia/*/lib/{cufft_name(major)}")).parent
