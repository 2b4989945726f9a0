"""How each image is built, and the tag that changes with everything it is built from."""

import hashlib
import os
import platform
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cipherbench import home
from cipherbench.errors import BadInput, CannotMeasure, CardUnusable
from cipherbench.host import machine
from cipherbench.measure.containers import docker
from cipherbench.records import slug
from cipherbench.variants import Variant, digests, toolchain
from cipherbench_toolchain import targets

WORKFLOW = "workflow"
MAX_CONTEXT_BYTES = 2 << 30
_REFERENCE_ARCH = "90"
_SHARED = {
    "cuda-package": ("gpu", "gpu-sdk", "boostcom", "offloader", WORKFLOW),
    "cpu-package": ("cpu", "gme"),
}
"""The stages that compile, each with those that copy from it."""
_WITH_OPENFHE = ("openfhe", WORKFLOW)
_WHEELS = dict.fromkeys(_WITH_OPENFHE, "OpenFHE") | {"seal": "SEAL"}
"""The stages that need a library which has wheels for x86-64 alone."""
_ON_HELIB = {"helib": "cpu", "cuhelib": "offloader"}
"""The variants that link the user's HElib, each with the stage that it is added to."""
_ON_THE_HOST = ("cheddar", "phantom", "heongpu")
"""These link a build that the user has made with the host's own CUDA."""
_DERIVED = {"__pycache__", toolchain.BUILD_FOLDER}


@dataclass(frozen=True)
class ImageRecipe:
    name: str
    dockerfile: Path
    context: Path
    inputs: tuple[str, ...]
    """Whatever must change the tag, besides the Dockerfile and what follows."""
    arguments: Mapping[str, "str | ImageRecipe"]
    """A recipe stands for its image, which is built first."""
    flags: tuple[str, ...] = ()
    shared: "ImageRecipe | None" = None
    """A stage that other images need too. It is built first, so that it can fail only once."""

    @property
    def parents(self) -> list["ImageRecipe"]:
        return [r for r in (self.shared, *self.arguments.values()) if isinstance(r, ImageRecipe)]

    @property
    def _options(self) -> list[str]:
        values = {k: v if isinstance(v, str) else v.tag for k, v in self.arguments.items()}
        return [*(f"--build-arg={name}={value}" for name, value in values.items()), *self.flags]

    @property
    def repository(self) -> str:
        return f"cipherbench-{slug(self.name)[:100] or 'plugin'}"

    @cached_property
    def tag(self) -> str:
        facts = self.dockerfile.read_bytes(), self.inputs, self._options
        return f"{self.repository}:{hashlib.sha256(repr(facts).encode()).hexdigest()[:12]}"

    def build(self) -> docker.Image:
        """Build it from its parents, unless the engine has it already. Raises CannotMeasure."""
        words: list[str | Path] = ["--file", self.dockerfile, *self._options, self.context]
        return docker.find(self.tag) or docker.build(self.tag, words)


def _files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(set(folders) - _DERIVED)
        yield from (Path(folder, name) for name in sorted(names))


def _sources_digest(root: Path) -> str:
    """Of the files that `.dockerignore` lets through."""
    state = hashlib.sha256()
    for part in re.findall(r"^!(.+)", (root / ".dockerignore").read_text(), re.MULTILINE):
        for path in filter(Path.is_file, _files(root / part)):
            state.update(os.fsencode(path.relative_to(root)) + b"\0")
            state.update(hashlib.sha256(path.read_bytes()).digest())
    return state.hexdigest()


def _folder_digest(folder: Path, subject: str) -> str:
    """Of a user's folder, which may be large: by names, sizes and times. Raises BadInput."""
    state, total = hashlib.sha256(), 0
    for path in _files(folder):
        status = path.lstat()
        if (total := total + status.st_size) > MAX_CONTEXT_BYTES:
            raise BadInput(
                f"{subject}: all of this folder goes into an image,"
                f" so it must hold at most {MAX_CONTEXT_BYTES >> 30} GiB"
            )
        state.update(repr((str(path), status.st_size, status.st_mtime_ns)).encode())
    return state.hexdigest()


def _cuda_arguments() -> dict[str, str]:
    """Choose the images' CUDA from the driver. Raises BadInput or CannotMeasure."""
    try:
        target = targets.wanted()
    except targets.BadSettingError as error:
        raise BadInput(str(error)) from None
    if not target.archs and (target.is_declined or machine.gpu()):
        raise CannotMeasure(f"has no image, because {target.why_empty}")
    if obstacle := targets.update_needed(target.driver):
        raise CardUnusable(f"cannot use the GPU: {obstacle}")
    major = targets.majors_for(target.driver)[0]
    return {
        "CUDA": str(major),
        "CUDA_DRIVER": str(targets.OLDEST_DRIVER[major]),
        "CUDA_ARCHS": ";".join(target.archs) or _REFERENCE_ARCH,
    }


def _user_flags() -> tuple[str, ...]:
    text = os.environ.get("CIPHERBENCH_BUILD_FLAGS", "")
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise BadInput(f"CIPHERBENCH_BUILD_FLAGS = {text}: {str(error).lower()}") from None


class ImageRecipes:
    """The definitions in `containers/`, for the sources and the environment as they are now.

    Each method raises CannotMeasure, with the fix, for an image that cannot be had here.
    """

    def __init__(self) -> None:
        self._root = home.data()
        self._folder = self._root / "containers"
        self._flags = _user_flags()
        base = os.environ.get("CIPHERBENCH_BASE_IMAGE")
        self._bases = {"BASE_IMAGE": base} if base else {}

    def variant(self, variant: Variant) -> ImageRecipe:
        name, device = variant.name, variant.device
        library = variant.on(variant.schemes[0]).library
        cuda = _cuda_arguments() if device == "gpu" else {}
        if not variant.built_in:
            return self._plugin(variant, self._stage(f"{device}-sdk", cuda))
        if name in _ON_HELIB:
            return self._installed("helib", self._stage(_ON_HELIB[name], cuda), name)
        if name in _ON_THE_HOST:
            raise CannotMeasure("has no image, as it links your own build: run it natively")
        if (own := self._folder / f"{name}.Dockerfile").exists():
            parents = {"CONDA": self._stage("conda", {}), "PARENT": self._stage("runtime", {})}
            flags = f"--target={name}", *self._flags
            return ImageRecipe(name, own, self._root, self._inputs, parents, flags)
        stages = re.findall(r"^FROM .* AS (\S+)$", self._dockerfile.read_text(), re.MULTILINE)
        if name in stages:
            return self._stage(name, cuda)
        if library:
            return self._stage(device, cuda | {f"{device.upper()}_LIBRARY": library}, name)
        raise CannotMeasure(f"has no image: add a stage named {name} to {self._dockerfile}")

    def workflow(self) -> ImageRecipe:
        """It also has the user's HElib, if that is named."""
        recipe = self._stage(WORKFLOW, _cuda_arguments() | {"COMMIT": home.build().commit})
        is_named = os.environ.get(_prefix_variable("helib"))
        return self._installed("helib", recipe, "added") if is_named else recipe

    @property
    def _dockerfile(self) -> Path:
        return self._folder / "Dockerfile"

    @cached_property
    def _inputs(self) -> tuple[str, ...]:
        """A base that is given by name may have been replaced under that name."""
        bases = (docker.find(name) for name in self._bases.values())
        return _sources_digest(self._root), *(base.id for base in bases if base)

    def _stage(self, target: str, arguments: dict[str, str], name: str = "") -> ImageRecipe:
        if target in _WHEELS and platform.machine() != "x86_64":
            raise CannotMeasure(f"has no image: {_WHEELS[target]}'s wheel is built only for x86-64")
        first = next((stage for stage, users in _SHARED.items() if target in users), None)
        common = {key: value for key, value in arguments.items() if key.startswith("CUDA")}
        shared = self._stage(first, common) if first else None
        if common and target not in _WITH_OPENFHE:
            arguments = arguments | {"WITH_OPENFHE": "no"}
        flags, arguments = (f"--target={target}", *self._flags), self._bases | arguments
        return ImageRecipe(
            name or target, self._dockerfile, self._root, self._inputs, arguments, flags, shared
        )

    def _installed(self, name: str, parent: ImageRecipe, target: str) -> ImageRecipe:
        """`parent`, with a library that the user has installed. Raises BadInput."""
        variable = _prefix_variable(name)
        if not (given := os.environ.get(variable)):
            raise CannotMeasure(f"needs your installation of it: set {variable} to that folder")
        prefix, subject = Path(os.path.abspath(given)), f"{variable} = {given}"  # noqa: PTH100
        if not prefix.is_dir():
            raise BadInput(f"{subject}: must be a folder")
        digest = _folder_digest(prefix, subject)
        if not any(path.name == f"{name}Config.cmake" for path in _files(prefix)):
            raise BadInput(f"{subject}: must be an installation, with a {name}Config.cmake in it")
        return ImageRecipe(
            parent.name if target == "added" else target,
            self._folder / f"{name}.Dockerfile",
            prefix,
            (digest,),
            {"OBJECTS": self._stage("cpu-objects", {}), "PARENT": parent, "PREFIX": str(prefix)},
            (f"--target={target}", *self._flags),
        )

    def _plugin(self, variant: Variant, parent: ImageRecipe) -> ImageRecipe:
        name, folder = f"plugin-{variant.name}", variant.folder
        inputs = digests.of_build(variant), _folder_digest(folder, str(folder))
        if (own := folder / "Dockerfile").exists():
            parent = ImageRecipe(
                f"{name}-tools", own, folder, inputs, {"PARENT": parent}, self._flags
            )
        arguments: dict[str, str | ImageRecipe] = {"PARENT": parent, "NAME": variant.name}
        dockerfile = self._folder / "plugin.Dockerfile"
        return ImageRecipe(name, dockerfile, folder, inputs, arguments, self._flags)


def _prefix_variable(name: str) -> str:
    return f"CIPHERBENCH_{name.upper()}_PREFIX"
