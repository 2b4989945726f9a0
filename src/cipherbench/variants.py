"""The variants: one folder each, described by its `variant.yaml`."""

import os
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cipherbench import home, machine, sources
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.files import Strict, read_yaml, validate

SEARCH_PATH = "CIPHERBENCH_VARIANT_PATH"
Value = bool | int | str


def as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class Option(Strict):
    default: Value
    choices: list[str] = []
    help: str

    def parse(self, name: str, given: Value) -> Value:
        text = as_text(given)
        choices = ["true", "false"] if isinstance(self.default, bool) else self.choices
        if choices:
            text = next((choice for choice in choices if choice.lower() == text.lower()), text)
            if text not in choices:
                raise BadInput(f"{name} = {text}: must be one of {', '.join(choices)}")
        if isinstance(self.default, bool):
            return text == "true"
        try:
            return type(self.default)(text)
        except ValueError:
            raise BadInput(f"{name} = {text}: must be a whole number") from None


class Program(Strict):
    """A Python script that speaks the process protocol, in an interpreter that has its imports."""

    script: str
    imports: list[Annotated[str, Field(pattern=r"^[\w.]+$")]] = []
    fix: str = ""
    pauses: bool = False
    """It heeds `pause` in the timing rule, so a sweep may set up several of its cells at once."""


class Manifest(Strict):
    description: str
    kind: Literal["ours", "reimplementation", "library"]
    device: Literal["cpu", "gpu"]
    library: str | None = None
    program: Program | None = None
    workloads: list[str] | None = None
    schemes: list[Literal["bgv", "ckks"]] = ["bgv", "ckks"]
    colour: Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")] = "#555555"
    marker: Literal["o", "s", "^", "v", "<", ">", "D", "P", "X", "*", "h"] = "X"
    options: dict[str, Option] = {}
    baseline_options: dict[str, Value] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.library is None) == (self.program is None):
            raise ValueError("give exactly one of library and program")
        return self


class Variant(Manifest):
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def runs(self, workload: str, scheme: str) -> bool:
        return scheme in self.schemes and (self.workloads is None or workload in self.workloads)

    def with_defaults(self, options: Mapping[str, Value]) -> dict[str, str]:
        """Every option of this variant, as text. Raises BadInput."""
        for name in options.keys() - self.options.keys():
            known = ", ".join(self.options) or "none"
            raise BadInput(f"{name}: {self.name} has no such option; it has {known}")
        return {
            name: as_text(option.parse(name, options.get(name, option.default)))
            for name, option in self.options.items()
        }

    def asks_of(self, baseline: "Variant") -> dict[str, Value]:
        """The options that make a baseline do the work that this variant does."""
        return {k: value for k, value in self.baseline_options.items() if k in baseline.options}

    def sources(self) -> str:
        """The digest of the sources that a measurement would run."""
        if self.folder.parent != home.data() / "impls":
            return sources.digest(self.folder, ["."])
        return home.build().digests[self.name]

    def library_path(self) -> Path:
        """Raises CannotMeasure if the backend cannot run here."""
        if self.library is None:
            raise BadInput(f"{self.name} is a separate program, not a backend of the engine")
        self._check_device()
        path = home.LIBRARIES / f"lib{self.library}.so"
        if not path.exists():
            raise CannotMeasure(
                "is not built; install cipherbench again where nvcc and a card of compute"
                " capability 8.0 or more are present, or with CIPHERBENCH_CUDA_ARCHS set"
            )
        return path

    def command(self) -> list[str]:
        """The program that answers requests. Raises CannotMeasure, with the fix."""
        if self.program is None:
            self.library_path()
            return [sys.executable, "-P", "-m", "cipherbench.measure.worker"]
        self._check_device()
        chosen = os.environ.get(f"CIPHERBENCH_{self.name.upper()}_PYTHON")
        beside = (home.checkout() or Path.cwd()) / f".venv-{self.name}/bin/python"
        for python in [chosen] if chosen else [str(beside), sys.executable]:
            if _can_import(python, tuple(self.program.imports)):
                return [python, str(self.folder / self.program.script)]
        lacks = f"{chosen} cannot" if chosen else "needs a Python that can"
        raise CannotMeasure(f"{lacks} import {', '.join(self.program.imports)}. {self.program.fix}")

    def obstacle(self) -> str:
        """Why this variant cannot run here; empty if it can."""
        try:
            self.command()
        except CannotMeasure as error:
            return str(error)
        return ""

    def _check_device(self) -> None:
        if self.device == "gpu" and machine.gpu() is None:
            raise CannotMeasure("needs an NVIDIA GPU and its driver")


@cache
def _can_import(python: str, modules: tuple[str, ...]) -> bool:
    command = [python, "-c", "".join(f"import {module}\n" for module in modules)]
    try:
        return subprocess.run(command, capture_output=True, timeout=120).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def all_variants() -> dict[str, Variant]:
    """The built-in variants, then those in the folders of CIPHERBENCH_VARIANT_PATH."""
    return _variants_in(os.environ.get(SEARCH_PATH, ""))


@cache
def _variants_in(search_path: str) -> dict[str, Variant]:
    found: dict[str, Variant] = {}
    extra = [Path(entry).resolve() for entry in search_path.split(os.pathsep) if entry]
    for root in [home.data() / "impls", *extra]:
        for path in sorted(root.glob("*/variant.yaml")):
            if path.parent.name in found:
                raise BadInput(f"{path}: there is already a variant named {path.parent.name}")
            manifest = validate(Manifest, read_yaml(path), path)
            found[path.parent.name] = Variant(**dict(manifest), folder=path.parent)
    return found


def find_variant(name: str) -> Variant:
    if name not in all_variants():
        raise BadInput(f"variant = {name}: must be one of {', '.join(all_variants())}")
    return all_variants()[name]
