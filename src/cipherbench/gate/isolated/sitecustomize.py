"""Makes a Python import the base's code, where it would have imported the head's.

PYTHONPATH would not do: an editable install's import hook is asked first. Python imports this
module after it has set up such hooks. A user's program may run it on an old Python.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path


class _BaseFinder:
    """Takes `cipherbench` from the folder in CIPHERBENCH_BASE, and from nowhere else."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != "cipherbench":
            return None
        spec = PathFinder.find_spec(name, path or [os.environ["CIPHERBENCH_BASE"]])
        if spec is None:  # The next finder would supply the head's module.
            raise ModuleNotFoundError(f"the base has no module {name}", name=name)
        return spec


def _in_base(path: str) -> str | None:
    """Give the base's counterpart of a path in the user's repository, if it has one."""
    whole, head = Path(path).resolve(), Path(os.environ["CIPHERBENCH_HEAD_TREE"])
    if head not in (whole, *whole.parents):
        return None
    own = os.environ["CIPHERBENCH_BASE_TREE"] / whole.relative_to(head)
    return str(own) if own.exists() else None


class _TreeFinder:
    """Takes a module of the user's repository from the base's files, if they have it."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        found = (other.find_spec(name, path) for other in sys.meta_path if other is not self)
        spec = next(filter(None, found), None)
        if spec is None:  # The head may have removed it.
            return PathFinder.find_spec(name, list(filter(None, map(_in_base, path or sys.path))))
        if not (spec.has_location and spec.origin and (own := _in_base(spec.origin))):
            return spec
        # Only the head has a package's generated files.
        heads = spec.submodule_search_locations
        folders = heads and [str(Path(own).parent), *heads]
        return spec_from_file_location(name, own, submodule_search_locations=folders)


sys.meta_path.insert(0, _BaseFinder() if "CIPHERBENCH_BASE" in os.environ else _TreeFinder())
