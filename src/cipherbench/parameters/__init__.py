"""Parameter sets: from a name, a file or a mapping to one validated, immutable value."""

import json
import os
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from cipherbench import home
from cipherbench.arguments import refusal
from cipherbench.errors import BadInput
from cipherbench.files import read_yaml, validate
from cipherbench.host import plugins
from cipherbench.parameters import changes
from cipherbench.parameters.chain import resolve
from cipherbench.parameters.model import Parameters
from cipherbench.parameters.spec import MAX_LOG_N, MIN_LOG_N, Spec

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


_read = plugins.until_edited(read_yaml)


@plugins.until_edited
def _load_set(path: Path) -> Parameters:
    return _load(_read(path), path.stem, path)


def _load(keys: object, name: str, source: object) -> Parameters:
    spec = validate(Spec, keys, source)
    if spec.security is None:
        return resolve(spec, name, str(source))
    others = spec.model_dump(exclude_unset=True, exclude={"security"})
    place = f"{source},"
    for log_n in range(MIN_LOG_N, MAX_LOG_N + 1):
        found = _load(others | {"log_n": log_n}, name, f"{place} at log_n = {log_n}")
        if found.security_bits >= spec.security:
            return found
        # If a larger ring does not suit the file's primes, the cause is that this one fell short.
        place = f"{source}: security = {spec.security}: log_n = {log_n} gives {found.security}; and"
    raise BadInput(
        f"{source}: security = {spec.security}: log PQ is {found.log_pq:.0f}, which gives"
        f" {found.security_bits} bits on the largest ring; take a smaller Q or a larger dnum"
    )


@lru_cache(maxsize=1024)
def _load_changed(keys: str, name: str) -> Parameters:
    """A sweep asks for one set many times, and finding its primes takes milliseconds."""
    return _load(json.loads(keys), name, name)


def _locate(source: str | Path) -> tuple[Path, bool]:
    """Find a set's file, and tell whether it is a named set's. Raises BadInput."""
    sets = named_sets()
    path = next((p for name, p in sets.items() if name.lower() == str(source).lower()), None)
    if path is None and not os.path.exists(source):  # noqa: PTH110 (Path raises on long names)
        raise BadInput(f"{source}: no such file or parameter set; the sets are {', '.join(sets)}")
    return path or Path(source), path is not None


def load_parameters(
    source: str | Path | Mapping[str, object], changed: Mapping[str, object] | None = None
) -> Parameters:
    """Load a named set, a YAML file, or a mapping with a file's keys. Raises BadInput.

    `changed` gives some keys other values. So does a name such as `toy[dnum=2 log_n=13]`.
    """
    if isinstance(source, Mapping):
        keys = changes.apply(dict(source), changed, "")[0] if changed else dict(source)
        return _load(keys, "custom", "parameters")
    if not isinstance(source, str | os.PathLike):
        raise refusal("source", source, "must be a name, a file or a mapping")
    if isinstance(source, str) and not os.path.exists(source):  # noqa: PTH110
        source, named = changes.split_name(source)
        changed = {**named, **(changed or {})}
    path, is_named = _locate(source)
    # A file keeps its suffix, so that it is never taken for the set of the same name.
    plain = _load_set(path) if is_named else _load(read_yaml(path), path.name, path)
    if not changed:
        return plain
    stated = _read(path) if is_named else read_yaml(path)
    assert isinstance(stated, dict)
    keys, name = changes.apply(stated, changed, plain.name)
    return _load_changed(json.dumps(keys, default=str), name)
