"""Parameter sets: from a name, a file or a mapping to one validated, immutable value."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from cipherbench import home
from cipherbench.arguments import refusal
from cipherbench.errors import BadInput
from cipherbench.files import read_yaml, validate
from cipherbench.host import plugins
from cipherbench.parameters.chain import resolve
from cipherbench.parameters.model import Parameters
from cipherbench.parameters.spec import Spec

__all__ = ["Parameters", "load_parameters", "named_sets"]


@cache
def _built_in() -> dict[str, Path]:
    return {p.stem: p for p in sorted(home.data().glob("params/sets/*.yaml"), key=lambda p: p.stem)}


def named_sets() -> dict[str, Path]:
    """The built-in sets, then those of plug-ins."""
    found = dict(_built_in())
    for path in plugins.files("sets/*.yaml"):
        if path.stem.lower() in map(str.lower, found):
            raise BadInput(f"{path}: there is already a parameter set named {path.stem}")
        found[path.stem] = path
    return found


@plugins.until_edited
def _load_set(path: Path) -> Parameters:
    return _load(path, path.stem)


def _load(path: Path, name: str) -> Parameters:
    return resolve(validate(Spec, read_yaml(path), path), name, str(path))


def load_parameters(source: str | Path | Mapping[str, object]) -> Parameters:
    """Load a named set, a YAML file, or a mapping with a file's keys. Raises BadInput."""
    if isinstance(source, Mapping):
        return resolve(validate(Spec, dict(source), "parameters"), "custom", "parameters")
    if not isinstance(source, str | os.PathLike):
        raise refusal("source", source, "must be a name, a file or a mapping")
    sets = named_sets()
    path = next((p for name, p in sets.items() if name.lower() == str(source).lower()), None)
    if path is None and not os.path.exists(source):  # noqa: PTH110 (Path raises on long names)
        raise BadInput(f"{source}: no such file or parameter set; the sets are {', '.join(sets)}")
    # A file keeps its suffix, so that it is never taken for the set of the same name.
    return _load_set(path) if path else _load(Path(source), Path(source).name)
