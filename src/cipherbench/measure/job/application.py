"""Jobs of whole applications, which have inputs and settings of their own."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from cipherbench.data import data_folder
from cipherbench.errors import BadInput
from cipherbench.files import validate
from cipherbench.measure.job.base import FIXED_BYTES, split_options
from cipherbench.measure.job.ring import RingJob
from cipherbench.parameters import Parameters
from cipherbench.records import STAND_IN, Cell, Kind
from cipherbench.variants import Value, find_variant
from cipherbench.workloads import Task
from cipherbench.workloads.applications import Application
from cipherbench.workloads.applications.deep import DeepApplication


@dataclass(frozen=True, kw_only=True)
class ApplicationJob(RingJob):
    workload: Application[Any]
    data_paths: tuple[Path, ...] = ()

    @property
    def data_path(self) -> Path | None:
        return next(iter(self.data_paths), None)

    @property
    def digest(self) -> str:
        real = b"".join(map(Path.read_bytes, self.data_paths))
        return super().digest + f"+{hashlib.sha256(real).hexdigest()[:8]}" * bool(real)

    @property
    def copies(self) -> int:
        """A run goes through far more memory than any cache holds."""
        return 1

    @property
    def needed_bytes(self) -> float:
        p, task = self.parameters, self.task()
        ciphertexts = 2 * self.workload.live_ciphertexts(task) * p.polynomial_bytes(p.top)
        key_bytes = self._recipe.key_bytes(p) if p.is_power_of_two else p.key_bytes
        return ciphertexts + self.workload.held_bytes(task, key_bytes) + FIXED_BYTES

    @property
    def profile(self) -> dict[str, int]:
        return {"warm_up_calls": 0, "calls": 1}

    @property
    def _is_traced(self) -> bool:
        """HELR and ResNet take seconds to trace, which only their default settings are worth."""
        is_deep = isinstance(self.workload, DeepApplication)
        return super()._is_traced or (is_deep and self.settings == type(self.settings)())

    def task(self) -> Task:
        bare = Task(self.parameters, self.settings, {})
        inputs = self.workload.completed(self.given, bare, self.data_path)
        return Task(self.parameters, self.settings, inputs)

    def evidence(self, values: NDArray[Any]) -> dict[str, Any]:
        return self.workload.evidence(self.task(), values, self.data_path)


def application_job(
    found: Application[Any],
    parameters: Parameters,
    variant: str,
    options: Mapping[str, Value],
    kind: Kind = "timing",
    operands: Path | None = None,
    data: Path | None = None,
    job_type: type[ApplicationJob] = ApplicationJob,
) -> ApplicationJob:
    """Raises BadInput."""
    chosen, subject = find_variant(variant), f"{found.name} on {variant}"
    general, own = split_options(options, found.setting_names(), chosen.options, subject)
    settings = validate(found.settings_model, general, "--set")
    found.check(parameters, settings)
    given, rows = None, 0
    if operands is not None:
        for name in general.keys() & set(found.fixed_by_input):
            raise BadInput(f"--set {name} = {general[name]}: {operands} already fixes that")
        given, rows = found.from_file(operands, parameters, settings)
        settings = validate(found.settings_model, general | found.settings_from(given), operands)
    changed = settings.model_dump(exclude_defaults=True) | chosen.without_defaults(own)
    if operands is not None:
        changed["input"] = operands.name
    names = () if given and found.input_replaces_data else found.data_files(settings)
    paths = tuple((data or data_folder()) / name for name in names)
    real = all(map(Path.is_file, paths))
    cell = Cell(
        workload=found.name, params=parameters.name, variant=variant, options=changed, kind=kind
    )
    return job_type(
        cell=cell,
        workload=found,
        workload_source=found.name,
        parameters=parameters,
        variant=chosen,
        settings=settings,
        options=chosen.with_defaults(own),
        given=given,
        rows=rows,
        data=", ".join(names) if real else STAND_IN,
        data_paths=paths if real else (),
    )
