"""Finds this machine's CUDA compilers, and tries whether one can build our code."""

import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from cipherbench_toolchain.targets import (
    OLDEST_DRIVER,
    Target,
    arch_number,
    code_flag,
    driver_obstacle,
)

OLDEST_GCC = 11
SYSTEM_TOOLKITS = Path("/usr/local")
_GLIBC_WITH_C23_MATH, _NVCC_THAT_EXPECTS_IT = (2, 41), (13, 2)
_ANSWER_S = 300
_FAILS = "it fails on a small program"
_TRIAL = """\
#include <cooperative_groups.h>
#include <nvtx3/nvToolsExt.h>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <span>
__global__ void kernel(double* x) { *x = sqrt(*x); }
int main() { kernel<<<1, 1>>>(nullptr); }
"""


class UnusableError(Exception):
    """A compiler cannot be had or used. The message says why."""


@dataclass(frozen=True)
class Compiler:
    nvcc: str
    version: str
    host: str
    """The C++ compiler that it hands host code to."""
    host_version: str
    flags: tuple[str, ...]
    """The search paths that it needs on this machine."""
    libraries: str
    """The folder of its toolkit's libraries. It is empty if they are among the system's."""

    @property
    def major(self) -> int:
        return numbers(self.version)[0]

    @property
    def command(self) -> list[str]:
        return [self.nvcc, f"--compiler-bindir={self.host}", *self.flags]


def numbers(text: str) -> tuple[int, ...]:
    """Read a version, so that versions can be compared."""
    return tuple(map(int, re.findall(r"\d+", text)))


def output_of(command: Sequence[str | Path], timeout_s: float | None = _ANSWER_S) -> str:
    """Run a tool and return what it prints. Raises UnusableError with its first error."""
    # pip hides the installed packages from a build through PYTHONPATH, and ours need theirs.
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | {"LC_ALL": "C"}
    try:
        done = subprocess.run(
            command,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=timeout_s,
        )
    except OSError as error:
        raise UnusableError(f"{command[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise UnusableError(f"{command[0]} gave no answer in {timeout_s} s") from None
    if done.returncode:
        lines = done.stdout.strip().splitlines() or [f"exit status {done.returncode}"]
        errors = (line for line in lines if re.search(r"(?i)(error|fatal) *:|cannot find", line))
        raise UnusableError(" ".join(next(errors, lines[-1]).split())[:200].rstrip("."))
    return done.stdout


def _distinct(paths: Iterable[str | Path | None]) -> list[str]:
    """The executables among these, each once, whatever links lead to it."""
    found: dict[Path, str] = {}
    for path in filter(None, map(shutil.which, filter(None, paths))):
        found.setdefault(Path(path).resolve(), str(Path(path).absolute()))
    return list(found.values())


def installed_nvccs() -> list[str]:
    """List the nvcc on PATH, and then those in the usual places."""
    versioned = sorted(SYSTEM_TOOLKITS.glob("cuda-*"), key=lambda p: numbers(p.name), reverse=True)
    toolkits = [os.environ.get("CUDA_PATH"), os.environ.get("CUDA_HOME"), SYSTEM_TOOLKITS / "cuda"]
    toolkits += [*versioned, Path(sysconfig.get_path("purelib"), "nvidia/cu13")]
    return _distinct(["nvcc", *(Path(toolkit, "bin/nvcc") for toolkit in toolkits if toolkit)])


def default_host() -> str:
    """Name the compiler of all our C++ code, without any launcher or flags that CXX has."""
    return ["g++", *(w for w in os.environ.get("CXX", "").split() if not w.startswith("-"))][-1]


def host_version(host: str) -> str:
    """Raises UnusableError."""
    return output_of([host, "-dumpfullversion", "-dumpversion"]).strip()


def _hosts() -> Iterator[str]:
    """The usual compiler first, and then every other g++ on PATH, from the newest down."""
    if named := os.environ.get("CUDAHOSTCXX"):
        yield shutil.which(named) or named
        return
    names = {path.name for folder in os.get_exec_path() for path in Path(folder).glob("g++-[0-9]*")}
    others = (name for name in names if numbers(name)[0] >= OLDEST_GCC)
    yield from _distinct([default_host(), *sorted(others, key=numbers, reverse=True)])


def glibc() -> tuple[int, ...]:
    return numbers(os.confstr("CS_GNU_LIBC_VERSION") or "")


def _libraries(nvcc: str) -> str:
    root = Path(nvcc).resolve().parents[1]
    folders = [*root.glob("targets/*/lib"), root / "lib64", root / "lib"]
    return next((str(f) for f in folders if (f / "libcudart_static.a").exists()), "")


def _checked_version(nvcc: str, target: Target) -> str:
    """Raises UnusableError if the version alone rules the compiler out."""
    if not (found := re.search(r"release .*, V([\d.]+)", output_of([nvcc, "--version"]))):
        raise UnusableError("it does not say that it is nvcc")
    version = found[1]
    if (major := numbers(version)[0]) not in OLDEST_DRIVER:
        supported = " or ".join(map(str, sorted(OLDEST_DRIVER)))
        raise UnusableError(f"it is CUDA {version}, and the code needs CUDA {supported}")
    if obstacle := driver_obstacle(major, target.driver):
        raise UnusableError(obstacle)
    known = numbers(output_of([nvcc, "--list-gpu-code"]))
    if unknown := [arch for arch in target.archs if arch_number(arch) not in known]:
        raise UnusableError(f"CUDA {version} cannot compile for sm_{unknown[0]}")
    return version


def _try(compiler: Compiler, arch: str) -> None:
    with TemporaryDirectory(prefix="cipherbench-nvcc-") as folder:
        source = Path(folder, "trial.cu")
        source.write_text(_TRIAL, encoding="ascii")
        options = ["-std=c++20", code_flag(arch), "-o", str(source.with_suffix(""))]
        output_of([*compiler.command, *options, source])


def _explained(failure: str, host: str, version: str) -> str:
    if limit := re.search(r"gcc versions later than (\d+)", failure):
        newest = f"g++-{limit[1]}"
        return f"it takes no g++ after {limit[1]}, and {host} is {version}: install {newest}"
    return f"{_FAILS} with {host} {version}: {failure}"


def tried(nvcc: str, target: Target) -> Compiler:
    """Pair an nvcc with the first host compiler that it builds a small program with.

    Raises UnusableError if it suits neither the target nor any host compiler.
    """
    nvcc = str(Path(shutil.which(nvcc) or nvcc).resolve())  # It finds its parts beside itself.
    version, libraries = _checked_version(nvcc, target), _libraries(nvcc)
    flags = [f"-L{libraries}"] if libraries else []
    if glibc() >= _GLIBC_WITH_C23_MATH and numbers(version) < _NVCC_THAT_EXPECTS_IT:
        flags.append(f"-I{Path(__file__).with_name('glibc')}")
    failures = []
    for host in _hosts():
        compiler = Compiler(nvcc, version, host, host_version(host), tuple(flags), libraries)
        try:
            _try(compiler, target.archs[0])
        except UnusableError as error:
            failures.append(_explained(str(error), Path(host).name, compiler.host_version))
        else:
            return compiler
    if not failures:
        raise UnusableError("it needs g++, and there is none on PATH")
    # A g++ that is merely too new says less than one that it takes, and then fails with.
    raise UnusableError(next((f for f in failures if f.startswith(_FAILS)), failures[0]))
