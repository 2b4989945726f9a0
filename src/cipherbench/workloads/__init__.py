"""The benchmarks, by name."""

from copy import copy
from pathlib import Path

from cipherbench.errors import BadInput
from cipherbench.host import plugins
from cipherbench.lite.benchmarks import LITE_WORKLOADS
from cipherbench.workloads.applications import APPLICATIONS
from cipherbench.workloads.base import Circuit, Settings, Task, Workload
from cipherbench.workloads.client import CLIENT
from cipherbench.workloads.compare import COMPARE
from cipherbench.workloads.norm import Norm
from cipherbench.workloads.ntt import Ntt
from cipherbench.workloads.operations import OPERATIONS, VECTORS
from cipherbench.workloads.repartition import Repartition

__all__ = [
    "WORKLOADS",
    "Circuit",
    "Settings",
    "Task",
    "Workload",
    "find_workload",
    "workload_names",
]

WORKLOADS: dict[str, Workload] = {
    workload.name: workload
    for workload in (
        *OPERATIONS,
        *CLIENT,
        Ntt(),
        Norm(),
        COMPARE,
        *VECTORS,
        Repartition(),
        *APPLICATIONS,
    )
}


def _plugins() -> dict[str, Path]:
    found = {}
    for path in plugins.files("workload.py"):
        if (name := path.parent.name) in WORKLOADS or name in LITE_WORKLOADS or name in found:
            raise BadInput(f"{path}: there is already a workload named {name}")
        found[name] = path
    return found


def workload_names() -> list[str]:
    """The built-in workloads on a ring, then those of plug-ins."""
    return [*WORKLOADS, *_plugins()]


@plugins.until_edited
def _load(path: Path) -> Workload:
    found = plugins.defined_in(path, "workload", Workload)  # type: ignore[type-abstract]
    if isinstance(found, Circuit) and not hasattr(found, "polynomials"):
        raise BadInput(f"{path}: must set `polynomials` to how many its function reads and writes")
    found.source = path
    return found


def find_workload(name: str) -> Workload:
    """A built-in workload, a plug-in's, or a Python file's `workload`. Raises BadInput."""
    path = _plugins().get(name, Path(name))  # First, so that none is hidden by one of ours.
    if name in WORKLOADS:
        return WORKLOADS[name]
    if path.suffix != ".py" or not path.is_file():
        known = ", ".join([*workload_names(), *LITE_WORKLOADS])
        raise BadInput(f"workload = {name}: must be a Python file or one of {known}")
    found = copy(_load(path.resolve()))
    found.name = Path(name).name
    return found
