"""Every workload by name, described alike whether it runs on a ring or is a benchmark of LITE."""

from typing import NamedTuple

from cipherbench.lite.benchmarks import LITE_WORKLOADS
from cipherbench.lite.sets import named_size_sets
from cipherbench.parameters import changes, named_sets
from cipherbench.workloads import Settings, find_workload, workload_names


class WorkloadFacts(NamedTuple):
    name: str
    summary: str
    own_keys: list[str]
    """The columns of its input file, or else the settings that few other workloads have."""
    settings: list[str]
    """What `--set` may change in it, on any variant."""
    set_keys: list[str]
    """What `--set` may change in its parameter set."""
    schemes: tuple[str, ...]
    compared_on: str | None
    """The set that `compare` takes if none is named, unless the workload chooses its own."""
    input_replaces_set: bool = False
    is_composite: bool = False
    """Whether it is made of other workloads, so that `variant check` need not run it."""


def names() -> list[str]:
    return [*workload_names(), *LITE_WORKLOADS]


def set_names() -> list[str]:
    return [*named_sets(), *named_size_sets()]


def describe(name: str) -> WorkloadFacts:
    """Raises BadInput if there is no such workload."""
    if benchmark := LITE_WORKLOADS.get(name):
        return WorkloadFacts(
            name,
            benchmark.summary,
            own_keys=benchmark.size_keys(),
            settings=benchmark.setting_names(),
            set_keys=[],
            schemes=("lite",),
            compared_on="lite-paper",
            input_replaces_set=True,
        )
    workload = find_workload(name)
    settings = list(Settings.model_fields) if workload.source else workload.setting_names()
    special = [key for key in workload.setting_names() if key not in Settings.model_fields]
    has_set = bool(workload.usual_set and not workload.source)
    return WorkloadFacts(
        workload.name,
        workload.summary,
        own_keys=special or list(workload.operands),
        settings=settings,
        set_keys=changes.KEYS,
        schemes=("ckks", "bgv", "bfv", "tfhe"),
        compared_on=None if has_set else "gme-48",
        is_composite=has_set,
    )
