"""The variants: one folder each, described by its `variant.yaml`."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cipherbench import home
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.files import Strict, read_yaml, validate
from cipherbench.files.yaml_loader import Switch
from cipherbench.host import cards, plugins
from cipherbench.variants import digests, toolchain

SEARCH_PATH = plugins.SEARCH_PATH
TEMPLATES = Path(__file__).with_name("templates")
"""Holds a folder for each form of variant that `variant new` writes."""
Value = bool | int | str
_ONLY_IF_NAMED = ("keygen", "encrypt", "decrypt")
"""They time what a program otherwise does in its set-up, so it must ask for them."""
_SWITCHES = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class Option(Strict):
    default: Value
    choices: list[str] = []
    pattern: re.Pattern[str] | None = None
    help: str

    @model_validator(mode="before")
    @classmethod
    def _read_switch(cls, data: Any) -> Any:
        """An unquoted default such as `no` makes a switch, unless the option describes texts."""
        word = data.get("default") if isinstance(data, dict) else None
        if isinstance(word, Switch) and not (data.get("choices") or data.get("pattern")):
            return data | {"default": _SWITCHES[word.lower()] == "true"}
        return data

    def parse(self, name: str, given: Value) -> Value:
        text = as_text(given)
        if isinstance(self.default, bool):
            text = _SWITCHES.get(text.lower(), text)
        choices = ["true", "false"] if isinstance(self.default, bool) else self.choices
        if choices:
            text = next((choice for choice in choices if choice.lower() == text.lower()), text)
            if text not in choices:
                raise BadInput(f"{name} = {text}: must be one of {', '.join(choices)}")
        if self.pattern and not self.pattern.fullmatch(text):
            raise BadInput(f"{name} = {text}: has the wrong form. {self.help}")
        if isinstance(self.default, bool):
            return text == "true"
        try:
            return type(self.default)(text)
        except ValueError:
            raise BadInput(f"{name} = {text}: must be a whole number") from None


class Program(Strict):
    """What speaks the process protocol: a Python script, or a command in any language."""

    script: str = ""
    """It runs in an interpreter that has its imports."""
    command: list[str] = []
    build: list[str] = []
    imports: list[Annotated[str, Field(pattern=r"^[\w.]+$")]] = []
    fix: str = ""
    pauses: bool = False
    """It heeds `pause` in the timing rule, so a sweep may set up several of its cells at once."""
    pauses_in_profiles: bool = False
    """It does so before a profile's calls too."""
    error_factor: Annotated[float, Field(ge=1, le=64)] = 1
    """On a CKKS tolerance, for a library whose noise is known to exceed what our bound assumes."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.script) == bool(self.command):
            raise ValueError("give exactly one of script and command")
        return self


class Kernels(Strict):
    """A library of LITE's benchmarks, whose options are apart from those of a backend."""

    library: str
    options: dict[str, Option] = {}


class Manifest(Strict):
    description: str
    kind: Literal["ours", "reimplementation", "library", "model"]
    device: Literal["cpu", "gpu"]
    library: str | None = None
    compile: list[str] = []
    """A plug-in backend's source files, which `library` then names."""
    flags: list[str] = []
    program: Program | None = None
    kernels: Kernels | None = None
    workloads: list[str] | None = None
    schemes: list[Literal["bgv", "bfv", "ckks", "lite", "tfhe"]] = ["bgv", "ckks"]
    oracle: bool = False
    """A backend that answers LITE's benchmarks with their own oracles."""
    peer: bool = False
    """A library that no paper has as its baseline. The papers' exhibits leave it out."""
    colour: Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")] = "#555555"
    marker: Literal["o", "s", "^", "v", "<", ">", "D", "P", "X", "*", "h"] = "X"
    options: dict[str, Option] = {}
    baseline_options: dict[str, Value] = {}

    @model_validator(mode="before")
    @classmethod
    def _name_library(cls, data: Any) -> Any:
        return {"library": "backend", **data} if data.get("compile") else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.library is None and self.kernels is None) == (self.program is None):
            raise ValueError("give exactly one of compile, library and program")
        if "tfhe" in self.schemes and (self.schemes != ["tfhe"] or not self.program):
            raise ValueError("schemes: tfhe needs a program that has no other scheme")
        if self.kernels and "lite" not in self.schemes:
            raise ValueError("kernels: needs lite in schemes")
        if self.kernels and not self.library and self.schemes != ["lite"]:
            raise ValueError("schemes: must be [lite], as there is no backend")
        if self.oracle != bool(self.library and "lite" in self.schemes and not self.kernels):
            raise ValueError("oracle must be true exactly for a backend with lite in its schemes")
        if self.device == "cpu" and any(name.endswith(".cu") for name in self.compile):
            raise ValueError("device = cpu: must be gpu, as compile has a CUDA file")
        return self


class Variant(Manifest):
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def built_in(self) -> bool:
        return self.folder.parent == home.data() / "impls"

    @property
    def runs_kernels(self) -> bool:
        """Whether its `library` is that of LITE's benchmarks, as after `on("lite")`."""
        return self.kernels is not None and self.library in (None, self.kernels.library)

    def runs(self, workload: str, scheme: str) -> bool:
        if scheme not in self.schemes:
            return False
        if self.workloads is not None:
            return workload in self.workloads
        return self.built_in or not self.program or workload not in _ONLY_IF_NAMED

    def checks(self, workload: str, scheme: str) -> bool:
        """Tell whether it runs this with code of its own, and not with the oracle."""
        return self.runs(workload, scheme) and not (self.oracle and scheme == "lite")

    def check_kind(self, kind: str) -> None:
        """Raises BadInput unless it has cells of this kind."""
        is_model = self.kind == "model"
        if kind == "model" and not is_model:
            raise BadInput(f"{self.name} is no model")
        if kind != "model" and is_model:
            raise BadInput(f"{self.name} is a model, with nothing to time: use `cipherbench run`")

    def on(self, scheme: str) -> "Variant":
        """With the library and the options that it has for this scheme."""
        if self.kernels is None or (scheme != "lite" and self.library):
            return self
        return self.model_copy(update={**dict(self.kernels), "compile": []})

    def with_defaults(self, options: Mapping[str, Value]) -> dict[str, str]:
        """Every option of this variant, as text. Raises BadInput."""
        for name in options.keys() - self.options.keys():
            known = ", ".join(self.options) or "none"
            raise BadInput(f"{name}: {self.name} has no such option; it has {known}")
        return {
            name: as_text(option.parse(name, options.get(name, option.default)))
            for name, option in self.options.items()
        }

    def without_defaults(self, options: Mapping[str, Value]) -> dict[str, Value]:
        """Those that change something, in their own types. Raises BadInput."""
        parsed = {name: self.options[name].parse(name, value) for name, value in options.items()}
        return {k: value for k, value in parsed.items() if value != self.options[k].default}

    def asks_of(self, baseline: "Variant") -> dict[str, Value]:
        """The options that make a baseline do the work that this variant does."""
        return {k: value for k, value in self.baseline_options.items() if k in baseline.options}

    def sources(self) -> str:
        """The digest of the sources that a measurement would run."""
        return plugins.remembered((self.folder, self.library), lambda: digests.of_run(self))

    def compiled(self, emulated: bool = False) -> Path:
        """The library of the files in `compile`. Raises CannotMeasure if they do not build."""
        digest = digests.of_build(self)
        return toolchain.backend(self.folder, self.compile, self.flags, digest, emulated)

    def library_path(self, emulated: bool = False) -> Path:
        """Raises CannotMeasure if the backend cannot run here. A GPU's may be `emulated`."""
        if self.library and not emulated:
            self._check_build_suits_device()
        return self.built_library(emulated)

    def built_library(self, emulated: bool = False) -> Path:
        """The same, whether or not this machine has the device."""
        if self.library is None:
            raise BadInput(f"{self.name} is a separate program, not a backend of the engine")
        if self.compile and not self.built_in:
            return self.compiled(emulated)
        path = home.LIBRARIES / f"lib{self.library}{'_emulated' * emulated}.so"
        if emulated and not path.exists():
            raise CannotMeasure("needs a GPU, or the emulator that `make test` builds")
        if not path.exists():
            raise CannotMeasure(f"is not built: the build has {home.build().cuda}")
        return path

    def command(self) -> list[str]:
        """The program that answers requests. Raises CannotMeasure, with the fix."""
        self._check_build_suits_device()
        return self.built_command()

    def built_command(self) -> list[str]:
        """The same, whether or not this machine has the device."""
        if self.program is None:
            self.on(self.schemes[0]).built_library()
            return [sys.executable, "-P", "-m", "cipherbench.measure.worker"]
        if self.program.build:
            toolchain.program(self.folder, self.program.build, digests.of_build(self))
        if self.program.command:
            return self._located(self.program)
        chosen = os.environ.get(f"CIPHERBENCH_{self.name.upper()}_PYTHON")
        beside = (home.checkout() or Path.cwd()) / f".venv-{self.name}/bin/python"
        for python in [chosen] if chosen else [str(beside), sys.executable]:
            if (cause := _import_failure(python, tuple(self.program.imports))) is None:
                return [python, str(self.folder / self.program.script)]
        lacks = f"{chosen} cannot" if chosen else "needs a Python that can"
        modules = ", ".join(self.program.imports)
        why = f" ({cause})" if cause else ""
        raise CannotMeasure(f"{lacks} import {modules}{why}. {self.program.fix}")

    def _located(self, program: Program) -> list[str]:
        """A file of the folder becomes its path, and `python` this interpreter."""
        words = [str(p) if (p := self.folder / w).is_file() else w for w in program.command]
        executable = sys.executable if words[0] == "python" else shutil.which(words[0])
        if executable is None:
            raise CannotMeasure(f"needs the executable {program.command[0]}. {program.fix}".strip())
        return [executable, *words[1:]]

    def obstacle(self) -> str:
        """Why this variant cannot run here; empty if it can."""
        try:
            self.command()
        except CannotMeasure as error:
            return str(error)
        return ""

    def check_device(self) -> None:
        """Raises CannotMeasure if this machine lacks its device, whatever the build."""
        if self.device == "gpu":
            (cards.require_supported if self._has_engine_cuda else cards.require_card)()

    def _check_build_suits_device(self) -> None:
        if self.device == "gpu" and self._has_engine_cuda:
            cards.require_fitting_build()
        else:
            self.check_device()

    @property
    def _has_engine_cuda(self) -> bool:
        is_ours = self.built_in or not self.compile
        if self.program:
            return self.built_in
        return is_ours or any(n.endswith(".cu") for n in self.compile)


@cache
def _import_failure(python: str, modules: tuple[str, ...]) -> str | None:
    """Give None if the modules import. If one is there but fails to load, give its reason."""
    command = [python, "-c", "".join(f"import {module}\n" for module in modules)]
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=120)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    if done.returncode == 0:
        return None
    return "".join(re.findall(r"(?m)^ImportError: (.*)", done.stderr)[-1:])


def _load(path: Path) -> Variant:
    return Variant(**dict(validate(Manifest, read_yaml(path), path)), folder=path.parent)


_load_plugin = plugins.until_edited(_load)


@cache
def _built_in() -> dict[str, Variant]:
    return {p.parent.name: _load(p) for p in sorted(home.data().glob("impls/*/variant.yaml"))}


def all_variants() -> dict[str, Variant]:
    """The built-in variants, then those of plug-ins."""
    found = dict(_built_in())
    for path in plugins.files("variant.yaml"):
        if path.parent.name in found:
            raise BadInput(f"{path}: there is already a variant named {path.parent.name}")
        found[path.parent.name] = _load_plugin(path)
    return found


def find_variant(name: str) -> Variant:
    if name not in (found := all_variants()):
        raise BadInput(f"variant = {name}: must be one of {', '.join(found)}")
    return found[name]
