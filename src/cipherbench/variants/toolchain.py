"""Compiles a user's backend against this installation's headers and libraries."""

import hashlib
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from tempfile import TemporaryDirectory

from cipherbench import home
from cipherbench.errors import BuildFailed, CannotMeasure
from cipherbench.host import machine
from cipherbench.host.sources import BACKEND_KIT
from cipherbench_toolchain.choice import choose
from cipherbench_toolchain.compilers import Compiler, default_host
from cipherbench_toolchain.targets import Target, code_flag

BUILD_FOLDER = ".build"
HOST_FLAGS = [
    "-std=gnu++20",
    "-O3",
    "-DNDEBUG",
    "-fPIC",
    "-fvisibility=hidden",
    "-fopenmp",
    "-Wall",
]
_EMULATED = ["-O1", "-ffp-contract=off", "-fno-strict-aliasing", "-Wno-unknown-pragmas"]
_attempts: dict[tuple[object, ...], CannotMeasure | None] = {}


def _run(command: Sequence[str | Path], folder: Path) -> None:
    """Shows what a build step prints. Raises BuildFailed, or CannotMeasure for a missing tool."""
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, errors="replace"
        )
    except OSError as error:
        raise CannotMeasure(f"does not build: {command[0]}: {error.strerror}") from None
    print(done.stdout, end="", file=sys.stderr)
    if done.returncode:
        errors = (line for line in done.stdout.splitlines() if "error" in line.lower())
        first = next(errors, f"{command[0]} gave exit status {done.returncode}")
        raise BuildFailed(f"does not build: {first[:300]}")


def _once(key: tuple[object, ...], build: Callable[[], None]) -> None:
    """A failure is remembered too, or a sweep would compile again for each of its cells."""
    if key not in _attempts:
        try:
            build()
            _attempts[key] = None
        except CannotMeasure as error:
            _attempts[key] = error
        except OSError as error:
            _attempts[key] = BuildFailed(f"does not build: {error}")
    if failure := _attempts[key]:
        raise failure


@cache
def cuda_compiler() -> Compiler:
    """Choose one that can link this installation's CUDA code. Raises CannotMeasure."""
    built = home.build().cuda
    if built.compiler is None:
        raise CannotMeasure(f"needs a cipherbench with CUDA code, and this build has {built}")
    # Whether the driver suits that CUDA is for the cell to say: a machine may only compile.
    choice = choose(Target(built.archs, None), home.data() / "requirements", built.compiler)
    if choice.compiler is None:
        raise BuildFailed(f"needs nvcc, and {choice.reason}")
    return choice.compiler


def _includes() -> list[str]:
    return [
        f"-I{home.data() / 'impls' / name}" for name in ("engine/include", "engine/cuda", "cpu")
    ]


def _host() -> list[str]:
    return [default_host(), *HOST_FLAGS, *_includes()]


def _emulator() -> list[str]:
    return [*_host(), *_EMULATED, f"-I{home.data() / 'impls/shared/emulator'}"]


def _device() -> list[str]:
    compiler, archs = cuda_compiler(), home.build().cuda.archs
    targets = map(code_flag, archs)
    options = ["-forward-unknown-to-host-compiler", "-std=c++20", *HOST_FLAGS[1:], *targets]
    return [*compiler.command, *options, *_includes()]


def _key(digest: str = "") -> str:
    """Changes with the installation too, but not with the host: a built folder may be carried."""
    build = home.build()
    facts = digest, build.digests[BACKEND_KIT["gpu"]], build.compiler, build.cuda_archs
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _emulated_kernels(store: Path, scratch: Path) -> Path:
    """The engine's CUDA kernels for the emulator. Only a build for the tests comes with them."""
    shipped = home.LIBRARIES / "libcipherbench_cuda_emulated.a"
    archive = shipped if shipped.exists() else store / f"kernels-{_key()}.a"
    if not archive.exists():
        impls = home.data() / "impls"
        sources = [*impls.glob("engine/cuda/*.cu"), impls / "shared/emulator/emulator.cpp"]
        # The kernels take long to compile, and the scheduler takes long to run.
        commands = (
            [*_emulator(), *["-O3"] * (s.suffix == ".cpp"), "-c", "-xc++", s] for s in sources
        )
        with ThreadPoolExecutor(machine.threads()) as pool:
            list(pool.map(lambda command: _run(command, scratch), commands))
        _run(["ar", "rcs", "kernels.a", *scratch.glob("*.o")], scratch)
        (scratch / "kernels.a").replace(archive)
    return archive


def _compile(
    folder: Path, sources: Sequence[str], flags: Sequence[str], form: str, target: Path
) -> None:
    compiler = {"cpu": _host, "cuda": _device, "emulator": _emulator}[form]()
    print(f"Compiling {folder.name} ({form}).", file=sys.stderr)
    target.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=target.parent) as name:
        scratch, inputs = Path(name), [f"./{source}" for source in sources]
        bases = [home.LIBRARIES / "libcipherbench_cpu.a"]
        if form == "emulator":
            inputs = ["-xc++", *inputs, "-xnone"]
            bases.append(_emulated_kernels(target.parent, scratch))
        elif form == "cuda":
            bases.append(home.LIBRARIES / "libcipherbench_cuda.a")
        # Each library keeps its copy of the kernels and of CUDA's runtime to itself.
        linking = ["-shared", "-Xlinker", "--exclude-libs=ALL", "-Xlinker", "--no-undefined"]
        linking += [f"-L{home.LIBRARIES}", "-lcipherbench_engine"]
        _run([*compiler, *inputs, *bases, *linking, *flags, "-o", scratch / target.name], folder)
        (scratch / target.name).replace(target)


def backend(
    folder: Path, sources: Sequence[str], flags: Sequence[str], digest: str, emulated: bool = False
) -> Path:
    """The shared library for these sources, built unless it is current. Raises CannotMeasure."""
    cuda = any(name.endswith(".cu") for name in sources)
    form = "emulator" if emulated else "cuda" if cuda else "cpu"
    target = folder / BUILD_FOLDER / f"{form}-{_key(digest)}.so"
    if not target.exists():
        _once((target,), lambda: _compile(folder, sources, flags, form, target))
    return target


def program(folder: Path, command: Sequence[str], digest: str) -> None:
    """Runs a program's own build, once for each state of its sources. Raises CannotMeasure."""
    _once((folder, digest), lambda: _run(command, folder))
