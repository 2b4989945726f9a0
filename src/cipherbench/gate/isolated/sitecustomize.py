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


class _TreeFinder:
    """Takes a module of the user's repository from the base's files, if they have it."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        found = (other.find_spec(name, path) for other in sys.meta_path if other is not self)
        spec = next(filter(None, found), None)
        if not (spec and spec.has_location and spec.origin):
            return spec
        file, head = Path(spec.origin).resolve(), Path(os.environ["CIPHERBENCH_HEAD_TREE"])
        if head not in file.parents:
            return spec
        own = os.environ["CIPHERBENCH_BASE_TREE"] / file.relative_to(head)
        return spec_from_file_location(name, own) if own.is_file() else spec


sys.meta_path.insert(0, _BaseFinder() if "CIPHERBENCH_BASE" in os.environ else _TreeFinder())
