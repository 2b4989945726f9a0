"""Jobs of LITE's benchmarks."""

import hashlib
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from cipherbench.data import data_folder
from cipherbench.errors import BadInput
from cipherbench.files import validate
from cipherbench.host import definitions, machine, plugins
from cipherbench.lite import oracle
from cipherbench.lite.benchmarks import LITE_WORKLOADS, Benchmark, Sparse
from cipherbench.lite.formats.edge_lists import EdgeList
from cipherbench.lite.ordinary_layouts import layouts_for
from cipherbench.lite.sets import load_size_set
from cipherbench.lite.sparse import Entries
from cipherbench.lite.sparse_files import read_entries
from cipherbench.measure.job import problems
from cipherbench.measure.job.base import FIXED_BYTES, Job, Problem, split_options
from cipherbench.measure.profilers import counters, nsight
from cipherbench.records import STAND_IN, Cell, Kernel, Kind, LiteEffective
from cipherbench.variants import Value, find_variant
from cipherbench_kit import Json, serve

_DEVICE_COPIES = 5
"""Of the working set. Padding makes a word four times as large."""

_WEIGHTED = ("fw", "spmv", "sssp")
_read = plugins.until_edited(read_entries)


def _digest(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


@dataclass(frozen=True, kw_only=True)
class LiteJob(Job):
    effective_model = LiteEffective
    benchmark: Benchmark
    entries: Entries | None
    """What its file holds, if it has one."""

    @property
    def scheme(self) -> str:
        return "lite"

    @property
    def digest(self) -> str:
        sizes = [(key, getattr(self.benchmark, key)) for key in self.benchmark.size_keys()]
        return _digest((sizes, self.entries and self.entries.digest))

    @property
    def threads(self) -> int:
        return self.benchmark.threads or machine.threads()

    @property
    def needed_bytes(self) -> float:
        copies = _DEVICE_COPIES if self.variant.device == "gpu" else self.benchmark.host_copies
        return copies * self.benchmark.cost.working_bytes + FIXED_BYTES

    @property
    def companions(self) -> Hashable | None:
        """Any variants' kernels on one problem, if the card and the host have room for many."""
        gpu, room = machine.gpu(), machine.free_memory_bytes() / machine.threads()
        fits = gpu and gpu.is_shared and self.needed_bytes < room
        if fits and self.variant.kernels and self.cell.kind == "timing":
            return self.problem_key
        return super().companions

    def workload_definitions(self) -> Iterable[definitions.Definition]:
        found = layouts_for(self.options).get(self.benchmark.name)
        layout = [found] if found and self.variant.kernels else []
        return map(definitions.defining, (type(self.benchmark), *layout))

    def _variant_sources(self) -> str:
        if self.variant.oracle:  # Its backend has no part in these benchmarks.
            return definitions.digest(*map(definitions.defining, (oracle.answer, serve)))
        return super()._variant_sources()

    @property
    def _has_many_launches(self) -> bool:
        return bool(self.variant.kernels) and self.options.get("kernels") == "ordinary"

    @property
    def _counted(self) -> counters.Selection:
        return counters.MANY_LAUNCHES if self._has_many_launches else counters.ONE_BENCHMARK

    def read_counters(self, folder: Path) -> dict[str, Any]:
        return {"counters": counters.read(folder)}

    def read_kernels(self, export: Path, range_name: str) -> list[Kernel]:
        if self._has_many_launches:
            return nsight.breakdown(export, range_name, calls=1)
        if self.variant.kernels:
            return [nsight.last_launch(export, counters.BENCHMARK_KERNEL)]
        return super().read_kernels(export, range_name)

    @property
    def problem_key(self) -> problems.Key:
        return self.benchmark, self.entries

    def prepare_problems(self, waiting: Sequence[Job], wait_s: float) -> None:
        keys = [job.problem_key for job in waiting if isinstance(job, LiteJob)]
        problems.solve_ahead(self.problem_key, keys, wait_s)

    def request(self) -> Json:
        kernels: Json = {"kernels": True} if self.variant.kernels else {}
        return {
            "workload": self.workload_source,
            "parameters": {"scheme": self.scheme} | kernels,
            "settings": self.benchmark.model_dump(exclude={"file"}),
        }

    def problem(self) -> Problem:
        return problems.problem(self.benchmark, self.entries)

    def output(self, values: NDArray[Any]) -> list[Any]:
        assert isinstance(self.benchmark, Sparse)
        return self.benchmark.output(values)


def _input_file(
    kind: type[Benchmark], keys: Json, general: Json, given: Path | None, data: Path | None
) -> Path | None:
    """The user's file, else the set's if the data folder has it and `--set` asks for no other."""
    if not issubclass(kind, Sparse):
        if given:
            takers = ", ".join(
                n for n, other in LITE_WORKLOADS.items() if issubclass(other, Sparse)
            )
            raise BadInput(f"--input {given}: {kind.name} makes its own; files are for {takers}")
        return None
    reshaped = sorted(general.keys() & kind.stand_in_keys)
    if given and reshaped:
        raise BadInput(f"--set {reshaped[0]} = {general[reshaped[0]]}: {given} already fixes it")
    # Pannotia's large graphs end in .graph, where the thesis names them .gr.
    name = keys.get("file", "")
    real = ((data or data_folder()) / n for n in (name, re.sub(r"\.gr$", ".graph", name)))
    return given or (None if reshaped else next(filter(Path.is_file, real), None))


def _source_by_id(entries: Entries | None, general: Json) -> Json:
    """An edge list's ids may start at 0 or have gaps, and a user names the source by its id."""
    if isinstance(entries, EdgeList) and "source" in general:
        return {"source": entries.vertex(general["source"])}
    return {}


def lite_job(
    workload: str,
    params: str | None,
    variant: str,
    options: Mapping[str, Value],
    kind: Kind,
    given: Path | None,
    data: Path | None,
) -> LiteJob:
    """Raises BadInput."""
    chosen, model = find_variant(variant).on("lite"), LITE_WORKLOADS[workload]
    offered = [] if chosen.oracle else chosen.options
    subject = f"{workload} on {variant}"
    general, own = split_options(options, model.setting_names(), offered, subject, set_keys=())
    name, sizes = load_size_set(params) if params else ("input", None)
    keys = sizes.benchmarks.get(workload, {}) if sizes else {}
    set_entry = _digest(sorted(keys.items())) if "file" in keys and not given else ""
    entries, path = None, _input_file(model, keys, general, given, data)
    if path and issubclass(model, Sparse):
        entries = _read(path) if path.is_file() else read_entries(path)
        if isinstance(entries, EdgeList) and entries.doubt and workload in _WEIGHTED:
            raise BadInput(entries.doubt)
        keys = keys | model.sizes_of(entries)
    by_id = _source_by_id(entries, general)
    benchmark = validate(model, keys | general | by_id, path if path and not general else "--set")

    unchanged = {key: keys.get(key, field.default) for key, field in model.model_fields.items()}
    changed = {k: v for k, v in benchmark if k in general and v != unchanged[k]}
    changed |= {k: int(general[k]) for k in by_id.keys() & changed.keys()}
    changed |= chosen.without_defaults(own) | ({"input": given.name} if given else {})
    return LiteJob(
        cell=Cell(workload=workload, params=name, variant=variant, options=changed, kind=kind),
        workload_source=workload,
        variant=chosen,
        options=chosen.with_defaults(own),
        rows=entries.shape[0] if given and entries else 0,
        data=path.name if path else STAND_IN,
        set_entry=set_entry,
        benchmark=benchmark,
        entries=entries,
    )
