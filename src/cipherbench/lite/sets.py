"""LITE's parameter sets: the size of each benchmark, and the real input that it prefers."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from cipherbench import home
from cipherbench.errors import BadInput
from cipherbench.files import Strict, read_yaml, validate
from cipherbench.host import plugins
from cipherbench.lite.benchmarks import LITE_WORKLOADS


class SizeSet(Strict):
    """The keys of the file; docs/lite.md explains each."""

    scheme: Annotated[Literal["lite"], BeforeValidator(lambda value: str(value).lower())]
    description: str = ""
    benchmarks: dict[str, dict[str, Any]] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in self.benchmarks.keys() - LITE_WORKLOADS.keys():
            raise ValueError(f"benchmarks: {name}: must be one of {', '.join(LITE_WORKLOADS)}")
        return self


@cache
def named_size_sets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(home.data().glob("params/lite/*.yaml"))}


@plugins.until_edited
def _load(path: Path) -> SizeSet:
    keys = read_yaml(path)
    if isinstance(keys, dict) and str(scheme := keys.get("scheme", "lite")).lower() != "lite":
        raise BadInput(f"{path}: scheme = {scheme!r:.40}: LITE's benchmarks need `lite`")
    found = validate(SizeSet, keys, path)
    for name, own in found.benchmarks.items():
        validate(LITE_WORKLOADS[name], own, f"{path}: {name}")
    return found


def load_size_set(source: str) -> tuple[str, SizeSet]:
    """A named set or a YAML file, after its name in records. Raises BadInput."""
    sets = named_size_sets()
    if (name := source.lower()) in sets:
        return name, _load(sets[name])
    if not Path(source).is_file():
        raise BadInput(f"{source}: no such file or set of LITE; the sets are {', '.join(sets)}")
    return Path(source).name, _load(Path(source).resolve())
