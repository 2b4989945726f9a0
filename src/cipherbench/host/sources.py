"""Digests of the sources that a measurement depends on, apart from Python's (see `definitions`).

The build runs this file as a script, before any dependency is installed, to write `build.json`.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Collection, Container, Iterable
from functools import cache
from pathlib import Path

_UNITS = {".cpp", ".cu"}
_NATIVE = _UNITS | {".hpp", ".cuh"}
_SUFFIXES = _NATIVE | {".py", ".txt", ".cmake", ".yaml"}
_OTHER_LANGUAGES = """.c .cc .cxx .h .hh .inc .ptx .s .f90 .rs .go .zig .java .kt .scala .cs
.swift .js .ts .jl .hs .ml .lua .pl .rb .sh .toml"""
ANY_LANGUAGE = _SUFFIXES | set(_OTHER_LANGUAGES.split())
_RUN_BY_CELLS = ("circuits", "fhe", "gme", "lite", "measure", "parameters", "workloads")
_BUILT = ("CMakeLists.txt", "cmake", "impls", "src/cipherbench_kit")
_INCLUDE = re.compile(rb'(?m)^#include [<"]([^>"\n]+)[>"].*\n')
_FLAGS = re.compile(r"(?m)^ *(?:\w+_compile_(?:options|definitions)|set\(CMAKE_\w+_STANDARD)[^)]*")
_KERNELS = re.compile(r"cipherbench_kernels\(\w+ (\S+) (\w+)\)")
BACKEND_KIT = {"cpu": "cpu plug-ins", "gpu": "gpu plug-ins"}
"""By device, the key in `library_digests` of all that a plug-in's backend is compiled with."""


def combined(parts: Iterable[str | bytes]) -> str:
    """Hash some texts, whatever their order."""
    each = (hashlib.sha256(p.encode() if isinstance(p, str) else p).digest() for p in parts)
    return hashlib.sha256(b"".join(sorted(each))).hexdigest()[:16]


def files_in(root: Path, parts: Iterable[str], suffixes: Container[str] = _SUFFIXES) -> list[Path]:
    """List the source files among the given files and folders of `root`."""
    paths = (path for part in parts for path in [root / part, *(root / part).rglob("*")])
    return sorted(path for path in paths if path.suffix in suffixes and path.is_file())


def digest(root: Path, files: Iterable[Path]) -> str:
    """Hash the names and the contents of files. It says when to build again."""
    state = hashlib.sha256()
    for path in files:
        state.update(bytes(path.relative_to(root)) + b"\0")
        state.update(hashlib.sha256(path.read_bytes()).digest())
    return state.hexdigest()[:16]


def checkout_digest(root: Path) -> str:
    """Hash all that cells run, so that no record names a commit whose sources it did not run."""
    parts = [*_BUILT, *(f"src/cipherbench/{name}" for name in _RUN_BY_CELLS)]
    return digest(root, files_in(root, parts))


class _Includes:
    """Source files that may include one another. Their digests do not depend on their places."""

    def __init__(self, files: Collection[Path]) -> None:
        self._texts = {path: path.read_bytes() for path in files}
        self._found = cache(self._find)

    def _find(self, folder: Path, name: bytes) -> list[Path]:
        """The file beside the one that includes it, or else all that a compiler might take."""
        relative = Path(name.decode(errors="replace"))
        if (beside := (folder / relative).resolve()) in self._texts:
            return [beside]
        return [
            path for path in self._texts if path.parts[-len(relative.parts) :] == relative.parts
        ]

    def _names(self, path: Path) -> list[bytes]:
        return _INCLUDE.findall(self._texts[path])

    def _body(self, path: Path) -> bytes:
        return _INCLUDE.sub(b"", self._texts[path])

    def reached(self, roots: Iterable[Path]) -> set[Path]:
        found, waiting = set(), list(roots)
        while waiting:
            if (path := waiting.pop()) not in found:
                found.add(path)
                waiting += (p for name in self._names(path) for p in self._found(path.parent, name))
        return found

    def digest(self, path: Path) -> str:
        """Each file that it includes is named by its text."""
        found = {name: self._found(path.parent, name) for name in self._names(path)}
        targets = (combined(map(self._body, files)) if files else n for n, files in found.items())
        return combined([self._body(path), combined(targets)])


def folder_digest(folder: Path, files: Collection[Path], named: Iterable[Path]) -> str:
    """Hash a plug-in's files, of which its manifest has `named` some, in that order.

    Those and what they include may be moved or renamed. Any other file may be found by its name in
    some language, so its name counts, and so does its folder if another file has that name.
    """
    named = list(named)
    includes = _Includes({*files, *named})
    reached, names = includes.reached(named), Counter(path.name for path in files)

    def label(path: Path) -> bytes:
        return bytes(path.relative_to(folder) if names[path.name] > 1 else Path(path.name))

    order = " ".join(map(includes.digest, named))
    others = (label(path) + b"\0" + path.read_bytes() for path in files if path not in reached)
    return combined([order, *map(includes.digest, reached), *others])


def _folder(root: Path, name: str) -> Path:
    return root / "impls" / (name if (root / "impls" / name).exists() else f"shared/{name}")


def _lists(folder: Path) -> str:
    path = folder / "CMakeLists.txt"
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _linked(root: Path, name: str) -> set[Path]:
    """A folder of `impls`, and those whose libraries its CMakeLists.txt names, in turn."""
    found, waiting = set(), [_folder(root, name)]
    while waiting:
        if (folder := waiting.pop()) not in found and _lists(folder):
            found.add(folder)
            names = re.findall(r"\bcipherbench_(\w+)", _KERNELS.sub("", _lists(folder)))
            waiting += (_folder(root, other) for other in names)
    return found


def library_digests(root: Path) -> dict[str, str]:
    """Hash the native sources and the flags of each library in a checkout, built here or not.

    A variant's name is the key of its backend, and `NAME kernels` that of its kernels for LITE.
    """
    root = root.resolve()
    engine, cpu, lite = (root / "impls" / name for name in ("engine", "cpu", "lite"))
    cmake = [root / "CMakeLists.txt", *sorted(root.glob("cmake/*.cmake"))]
    common = [flag for path in cmake for flag in _FLAGS.findall(path.read_text(encoding="utf-8"))]

    @cache
    def native(folder: Path) -> list[Path]:
        return files_in(folder, ["."], _NATIVE)

    def of(units: Iterable[Path], folders: set[Path]) -> str:
        includes = _Includes([path for folder in folders | {engine} for path in native(folder)])
        flags = (flag for folder in folders for flag in _FLAGS.findall(_lists(folder)))
        settings = (" ".join(flag.split()) for flag in (*common, *flags))
        return combined([*map(includes.digest, includes.reached(units)), *settings])

    on_host = [path for path in native(engine) if "cuda" not in path.relative_to(engine).parts]
    digests = {
        BACKEND_KIT["cpu"]: of([*on_host, *native(cpu)], {engine, cpu}),
        BACKEND_KIT["gpu"]: of([*native(engine), *native(cpu)], {engine, cpu}),
    }
    for folder in sorted(path.parent for path in root.glob("impls/*/variant.yaml")):
        folders = _linked(root, folder.name) - {engine}
        units = {path for other in folders for path in native(other) if path.suffix in _UNITS}
        if kernels := _KERNELS.search(_lists(folder)):
            source, headers = folder / kernels[1], kernels[2].removeprefix("cipherbench_")
            units.discard(source)
            own = {folder, *_linked(root, headers)}
            digests[f"{folder.name} kernels"] = of([source, lite / "module.cpp"], own)
        if units and (not kernels or "_backend(" in _lists(folder)):
            if _folder(root, "peer") not in folders:  # A peer's adapter runs none of the engine.
                has_cuda = any(path.suffix == ".cu" for path in units)
                under = native(engine) if has_cuda else on_host
                units |= {path for path in under if path.suffix in _UNITS}
            digests[folder.name] = of(units, folders | {engine})
    return digests


def _commit(root: Path) -> str:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", str(root), *arguments], text=True).strip()

    try:
        if not (root / ".git").exists():
            return "unknown"
        changed = git("status", "--porcelain", "--", "src", "impls", "cmake", "CMakeLists.txt")
        return git("rev-parse", "--short=12", "HEAD") + ("-dirty" if changed else "")
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def _write_build_info(root: Path, target: Path, facts: list[str]) -> None:
    info: dict[str, object] = {k: v.strip() for k, v in (fact.split("=", 1) for fact in facts)}
    info |= {"commit": _commit(root), "sources": checkout_digest(root)}
    info["digests"] = library_digests(root)
    info["cuda"] = json.loads(os.environ["CIPHERBENCH_CUDA_CHOICE"])
    target.write_text(json.dumps(info, indent=1), encoding="utf-8")


if __name__ == "__main__":
    _write_build_info(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
