"""The two sides of a gate: this installation, and a base from a wheel or a commit."""

import compileall
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from cipherbench import home
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.gate import probe
from cipherbench.host import definitions, sources
from cipherbench.measure.cleanup import cell_folder
from cipherbench.measure.job import Job
from cipherbench.measure.job.ring import RingJob
from cipherbench.variants import Variant
from cipherbench_kit import Json
from cipherbench_toolchain.choice import REQUIRED_VARIABLE
from cipherbench_toolchain.downloads import user_cache

MAX_UNPACKED_BYTES = 4 << 30
_BUILD_FACTS = "cipherbench/lib/build.json"
_CMAKE_SETTINGS = r"(?m)^(CMAKE_CXX_COMPILER|CMAKE_CXX_FLAGS|helib_DIR):\w+=(.*)(?<!NOTFOUND)$"


@dataclass(frozen=True)
class Revision:
    commit: str
    build: str
    site: Path | None = None
    """The folder with its `cipherbench` package; None for the one that is running."""
    repository: Path | None = None
    tree: Path | None = None
    """The repository's files at this commit."""
    committed: datetime | None = None

    def _own(self, path: Path) -> Path | None:
        if self.tree and self.repository and path.is_relative_to(self.repository):
            return self.tree / path.relative_to(self.repository)
        return None

    def own_folder(self, variant: Variant) -> Path | None:
        """Where this revision has, or would have, its copy of a user's variant."""
        return self._own(variant.folder)

    def own_workload(self, job: Job) -> Path | None:
        """Find this revision's copy of a user's workload, if it has one."""
        own = (source := _source(job)) and self._own(source)
        return own if own and own.is_file() else None

    def has_other_workload(self, job: Job) -> bool:
        """Tell whether its copy of a user's workload differs from the head's."""
        own, heads = self.own_workload(job), _source(job)
        return bool(own and heads and _version(own) != _version(heads))

    def covers(self, job: Job) -> bool:
        """Whether it has its own version of the variant or workload, and not just the head's."""
        has_variant = self.site if job.variant.built_in else self.own_folder(job.variant)
        return bool(has_variant or self.own_workload(job))

    def question(self, job: Job) -> Json:
        """Ask for the head's work, but from this revision's copy of a user's workload."""
        own = self.own_workload(job)
        return question(job) | ({"workload": str(own)} if own else {})

    def wrap(self, command: Sequence[str], folder: Path) -> list[str]:
        """The command, made to import this revision. `folder` stays first on its import path."""
        if self.site:
            places = [f"CIPHERBENCH_BASE={self.site}"]
        elif self.tree:
            places = [
                f"CIPHERBENCH_BASE_TREE={self.tree}",
                f"CIPHERBENCH_HEAD_TREE={self.repository}",
            ]
        else:
            return list(command)
        paths = [folder, Path(__file__).with_name("isolated"), os.environ.get("PYTHONPATH")]
        search_path = os.pathsep.join(str(path) for path in paths if path)
        return ["env", f"PYTHONPATH={search_path}", *places, *command]

    def ask(self, questions: Json, environment: Mapping[str, str] | None = None) -> Json:
        """The probe's answer to each question, by name. Raises CannotMeasure."""
        if not (self.site or self.tree):
            return {name: probe.answer(asked) for name, asked in questions.items()}
        with cell_folder() as folder:
            path = folder / "probe.json"
            path.write_text(json.dumps(questions))
            command = self.wrap([sys.executable, "-P", probe.__file__, str(path)], path.parent)
            done = _run(command, environment)
            if done.returncode:
                reason = "".join(done.stderr.strip().splitlines()[-1:])
                raise CannotMeasure(f"the base, {self.commit}, does not run here: {reason}")
            reply = json.loads(path.read_bytes())
        for file in reply["files"]:
            if file and self.site and not Path(file).is_relative_to(self.site):
                raise CannotMeasure(f"the base imported {file}, which is not in {self.site}")
        return dict(reply["answers"])


def _source(job: Job) -> Path | None:
    """Give the head's file of a job's workload, if a user wrote that."""
    return job.workload.source if isinstance(job, RingJob) else None


def _version(workload: Path) -> list[str]:
    """Give the digests of a workload's file, with the helpers and data beside it."""
    return [
        definitions.digest(definitions.Definition(workload)),
        *definitions.data_beside(workload),
    ]


def question(job: Job) -> Json:
    """Both sides get the head's parameters, so that they do the same work."""
    return dict(json.loads(json.dumps(job.request())))


def default_cache() -> Path:
    return user_cache() / "gate"


def _run(
    command: Sequence[str | Path], environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    # In a git hook, these would turn a checkout anywhere on the user's own index and files.
    local = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
    whole = {k: v for k, v in os.environ.items() if k not in local} | dict(environment or {})
    return subprocess.run(command, env=whole, capture_output=True, text=True, errors="replace")


def _git(folder: Path, *arguments: str) -> str:
    done = _run(["git", "-C", folder, *arguments])
    if done.returncode:
        raise CannotMeasure(f"git {arguments[0]} failed in {folder}: {done.stderr.strip()}")
    return done.stdout.strip()


def _described(build: Json) -> str:
    return ", ".join(filter(None, (build[key] for key in ("type", "compiler", "flags"))))


def _head(repository: Path | None) -> Revision:
    commit, committed = home.build().commit, None
    if repository and (repository / ".git").exists():
        commit = _git(repository, "rev-parse", "--short=12", "HEAD")
        changed = _git(repository, "--no-optional-locks", "status", "--porcelain", "-uno")
        commit += "-dirty" * bool(changed)
        date = _git(repository, "log", "-1", "--no-show-signature", "--format=%cI")
        committed = datetime.fromisoformat(date)
    return Revision(commit, _described(home.build().model_dump()), committed=committed)


def _cached(target: Path, make: Callable[[Path], None]) -> Path:
    """`make` fills a new folder, which becomes `target` only once it is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists():
            with TemporaryDirectory(dir=target.parent, prefix="partial-") as scratch:
                make(made := Path(scratch, "made"))
                made.rename(target)
    return target


def _unpack(wheel: Path, site: Path) -> None:
    try:
        with zipfile.ZipFile(wheel) as archive:
            if _BUILD_FACTS not in archive.namelist():
                raise BadInput(f"--base {wheel}: must be a built wheel of cipherbench")
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise BadInput(f"--base {wheel}: unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB")
            archive.extractall(site)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise BadInput(f"--base {wheel}: not a readable wheel: {error}") from None
    compileall.compile_dir(site, quiet=2)


def _installed(site: Path, repository: Path | None = None, tree: Path | None = None) -> Revision:
    # A backend finds PyPI's cuFFT beside its package.
    link, libraries = site / "nvidia", home.LIBRARIES.parents[1] / "nvidia"
    if libraries.exists() and not link.exists():
        link.unlink(missing_ok=True)
        link.symlink_to(libraries)
    build = json.loads((site / _BUILD_FACTS).read_bytes())
    return Revision(build["commit"], _described(build), site, repository, tree)


def _submodules(repository: Path, commit: str) -> dict[str, str]:
    """Give the commit of each submodule by its path, if the working tree has a copy of it."""
    listed = _git(repository, "ls-tree", "-rz", commit)
    found = re.findall(r"(?:^|\0)160000 commit (\w+)\t([^\0]+)", listed)
    return {path: own for own, path in found if (repository / path / ".git").exists()}


def _check_out(repository: Path, commit: str, tree: Path) -> None:
    """Submodules come from the working tree's copies, so that nothing is downloaded."""
    _git(tree.parent, "init", "--quiet", str(tree))
    _git(tree, "fetch", "--quiet", "--depth=1", str(repository), commit)
    _git(tree, "checkout", "--quiet", "--detach", commit)
    for path, own in _submodules(repository, commit).items():
        if _run(["git", "-C", repository / path, "cat-file", "-e", own]).returncode:
            raise CannotMeasure(
                f"the submodule {path} lacks the base's commit {own[:12]}:"
                " run `git fetch --unshallow` in it, or check out with `fetch-depth: 0`"
            )
        _check_out(repository / path, own, tree / path)


def _head_settings(with_cuda: bool) -> dict[str, str]:
    """How the head was configured, as settings of the build backend."""
    build = home.build()
    cmake_cache = Path(build.folder, "CMakeCache.txt")
    defines = dict(
        re.findall(_CMAKE_SETTINGS, cmake_cache.read_text() if cmake_cache.exists() else "")
    )
    archs = build.cuda_archs.replace(",", ";") if with_cuda else ""
    defines |= {"CIPHERBENCH_CUDA_ARCHS": archs or "none", "CIPHERBENCH_EMULATOR": "OFF"}
    settings = {f"cmake.define.{name}": value for name, value in defines.items() if value}
    return settings | {"cmake.build-type": build.type}


def _build(tree: Path, settings: dict[str, str], site: Path) -> None:
    print("Building the base, which is then kept for later runs.", file=sys.stderr)
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--disable-pip-version-check"]
    if find_spec("scikit_build_core") and find_spec("nanobind"):
        command.append("--no-build-isolation")
    command += [f"--config-settings={name}={value}" for name, value in settings.items()]
    tools = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    variables = {"PATH": tools, REQUIRED_VARIABLE: "1"}
    if nvcc := home.build().cuda.compiler:  # Any revision's build heeds these names of CMake's.
        flags = shlex.join([*nvcc.flags, *shlex.split(os.environ.get("CUDAFLAGS", ""))])
        variables |= {"CUDACXX": nvcc.nvcc, "CUDAHOSTCXX": nvcc.host, "CUDAFLAGS": flags}
    done = _run([*command, f"--wheel-dir={site.parent}", tree], variables)
    if done.returncode:
        log = tree.with_suffix(".log")
        log.write_text(done.stdout + done.stderr)
        raise CannotMeasure(f"the base did not build; its output is in {log}")
    _unpack(next(site.parent.glob("*.whl")), site)


def _find_commit(reference: str) -> tuple[Path, str]:
    try:
        repository = Path(_git(Path.cwd(), "rev-parse", "--show-toplevel"))
    except CannotMeasure:
        if (checkout := home.checkout()) is None:
            raise BadInput(f"--base {reference}: outside a git repository, give a wheel") from None
        repository = checkout
    try:
        name = f"{reference}^{{commit}}"
        return repository, _git(repository, "rev-parse", "--verify", "--end-of-options", name)
    except CannotMeasure:
        raise BadInput(
            f"--base {reference}: must be a wheel, or a commit of {repository}"
        ) from None


def base_and_head(reference: str, cache: Path, with_cuda: bool) -> tuple[Revision, Revision]:
    """Raises BadInput, or CannotMeasure if the base does not build."""
    cache = cache.resolve()
    if reference.endswith(".whl"):
        if not (wheel := Path(reference)).is_file():
            raise BadInput(f"--base {wheel}: no such file")
        with wheel.open("rb") as file:
            key = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        site = _cached(cache / f"wheel-{key}", lambda site: _unpack(wheel, site))
        return _installed(site), _head(home.checkout())

    repository, commit = _find_commit(reference)
    ours = (repository / "src/cipherbench/host/sources.py").exists()
    if ours and sources.checkout_digest(repository) != home.build().sources:
        raise BadInput(
            f"the running cipherbench was not built from the sources in {repository}:"
            " run `make build` there and use its .venv, or install it again"
        )
    name = f"tree-{commit}-{len(_submodules(repository, commit))}"
    tree = _cached(cache / name, lambda tree: _check_out(repository, commit, tree))
    head = _head(repository)
    if not ours:  # A user's repository: only its own code differs between the sides.
        return Revision(commit[:12], head.build, None, repository, tree), head
    settings = _head_settings(with_cuda)
    key = hashlib.sha256(f"{settings} {head.build} {sys.version}".encode()).hexdigest()[:8]
    site = _cached(cache / f"build-{commit}-{key}", lambda site: _build(tree, settings, site))
    return _installed(site, repository, tree), head
