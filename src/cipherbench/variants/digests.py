"""What a variant brings to a cell, as digests that change only when that does."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from cipherbench import home
from cipherbench.host import definitions, sources
from cipherbench.variants import inputs, toolchain

if TYPE_CHECKING:
    from cipherbench.variants import Variant

_NOT_SOURCES = {
    *("variant.yaml", "workload.py", "exhibit.py", "exhibit.yaml", "sets"),
    *("build", "target", "node_modules"),
}

_CARGO = {".rs", ".toml", ".lock"}
"""Cargo builds these, so the engine's build has no digest of them."""


def _files(folder: Path) -> list[Path]:
    parts = {path.name for path in folder.glob("[!.]*")} - _NOT_SOURCES
    return sources.files_in(folder, parts, sources.ANY_LANGUAGE)


def _words(variant: "Variant") -> list[str]:
    """All in its manifest that says what is built and run. Its looks and texts do not."""
    program = variant.program
    runs = [program.script, *program.command, *program.build] if program else []
    return [*variant.compile, *variant.flags, *filter(None, runs)]


def _elsewhere(variant: "Variant") -> list[str]:
    """Hash what a plug-in is compiled from, beyond the sources that `_files` finds."""
    folder = variant.folder.resolve()
    own = _files(folder)
    found = inputs.reached(folder, _words(variant), own).difference(own)
    if variant.program:  # Anything else may be what its own build leaves.
        outside = (path for path in found if not path.is_relative_to(folder))
        found = {path for path in outside if path.suffix in sources.ANY_LANGUAGE}
    names = Counter(path.name for path in found)
    labels = {p: os.path.relpath(p, folder) if names[p.name] > 1 else p.name for p in found}
    return [f"{label!r} {definitions.contents(path)}" for path, label in labels.items()]


def _own_folder(variant: "Variant") -> str:
    folder = variant.folder.resolve()
    files, words = _files(folder), _words(variant)
    # A file of no known language counts too, unless it may be what the build leaves.
    builds = variant.program and variant.program.build
    paths = {word: (folder / word).resolve() for word in words}
    named = {w: p for w, p in paths.items() if p in files or (p.is_file() and not builds)}
    shape = repr([word not in named and word for word in words])
    return sources.combined([shape, sources.folder_digest(folder, files, named.values())])


def _python(variant: "Variant") -> str:
    if variant.program:
        paths = (variant.folder / word for word in _words(variant) if word.endswith(".py"))
        return definitions.digest(*map(definitions.Definition, filter(Path.is_file, paths)))
    if variant.runs_kernels:
        answer = definitions.ours("cipherbench.lite.device", "answer")
    else:
        answer = definitions.ours("cipherbench.measure.worker", "answer_on_ring")
    return definitions.digest(answer, definitions.ours("cipherbench_kit", "serve"))


def of_run(variant: "Variant") -> str:
    """Hash the variant's own code, the engine under it, and the Python that calls and times it."""
    built = home.build().digests
    if variant.built_in:
        native = [
            built.get(f"{variant.name} kernels" if variant.runs_kernels else variant.name, "")
        ]
        native += map(Path.read_text, sources.files_in(variant.folder, ["."], _CARGO))
    else:
        kit = built[sources.BACKEND_KIT[variant.device]] if variant.library else ""
        flags = repr(toolchain.HOST_FLAGS) if variant.library else ""
        native = [_own_folder(variant), *_elsewhere(variant), kit, flags]
    return sources.combined([*native, _python(variant)])


def of_build(variant: "Variant") -> str:
    """Hash a plug-in's files with their names, so that any change builds it again."""
    files = sources.digest(variant.folder, _files(variant.folder))
    return sources.combined([files, *_elsewhere(variant), repr(_words(variant))])
