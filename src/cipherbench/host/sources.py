"""Digests of the sources that a measurement depends on.

The build runs this file as a script, before any dependency is installed, to write `build.json`.
"""

import hashlib
import json
import re
import subprocess
import sys
from collections.abc import Container, Iterable
from pathlib import Path

_SUFFIXES = {".py", ".cpp", ".hpp", ".cu", ".cuh", ".txt", ".cmake", ".yaml"}
_OTHER_LANGUAGES = """.c .cc .cxx .h .hh .inc .ptx .s .f90 .rs .go .zig .java .kt .scala .cs
.swift .js .ts .jl .hs .ml .lua .pl .rb .sh .toml"""
ANY_LANGUAGE = _SUFFIXES | set(_OTHER_LANGUAGES.split())
_EVERY_VARIANT = ("src/cipherbench/circuits", "src/cipherbench/workloads", "src/cipherbench_kit")
_EVERY_BACKEND = (
    "impls/engine",
    "src/cipherbench/fhe",
    *(f"src/cipherbench/measure/{name}.py" for name in ("audit", "meter", "renewal", "worker")),
)


def digest(root: Path, parts: Iterable[str], suffixes: Container[str] = _SUFFIXES) -> str:
    """Hash the names and contents of the source files in the given files and folders."""
    state = hashlib.sha256()
    for part in parts:
        for path in sorted([root / part, *(root / part).rglob("*")]):
            if path.suffix in suffixes and path.is_file():
                state.update(path.relative_to(root).as_posix().encode() + b"\0")
                state.update(hashlib.sha256(path.read_bytes()).digest())
    return state.hexdigest()[:16]


def _built_from(root: Path, name: str, seen: frozenset[str] = frozenset({"engine"})) -> set[str]:
    """A folder of `impls`, and those whose libraries its CMakeLists.txt names, in turn."""
    folder = f"impls/{name}" if (root / "impls" / name).exists() else f"impls/shared/{name}"
    lists = root / folder / "CMakeLists.txt"
    if not lists.exists():
        return set()
    others = set(re.findall(r"\bcipherbench_(\w+)", lists.read_text(encoding="utf-8")))
    seen |= {name}
    return {folder}.union(*(_built_from(root, other, seen) for other in others - seen))


def variant_digests(root: Path) -> dict[str, str]:
    """The digest of each variant in a checkout, by name."""
    digests = {}
    for manifest in sorted(root.glob("impls/*/variant.yaml")):
        name = manifest.parent.name
        native = sorted(_built_from(root, name))
        own = [*native, *_EVERY_BACKEND] if native else [f"impls/{name}"]
        digests[name] = digest(root, [*own, f"src/cipherbench/{name}", *_EVERY_VARIANT])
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
    info |= {"commit": _commit(root), "digests": variant_digests(root)}
    target.write_text(json.dumps(info, indent=1), encoding="utf-8")


if __name__ == "__main__":
    _write_build_info(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
