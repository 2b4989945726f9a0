"""Jobs of homomorphic encryption."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.fhe.noise import Recipe
from cipherbench.fhe.schemes import Ckks
from cipherbench.fhe.tracing import TracingEvaluator
from cipherbench.files import validate
from cipherbench.gme.machines import chosen_machine
from cipherbench.host import definitions, machine, plugins, sources
from cipherbench.measure import digits, verify
from cipherbench.measure.job.base import FIXED_BYTES, Job, Problem, split_options
from cipherbench.measure.profilers import nsight
from cipherbench.measure.protocol import Failure
from cipherbench.parameters import Parameters
from cipherbench.records import AnyEffective, Cell, Effective, Kind, Work
from cipherbench.variants import Value, find_variant
from cipherbench.workloads import WORKLOADS, Settings, Task, Workload
from cipherbench.workloads.base import Circuit, Inputs, Linear
from cipherbench.workloads.operands import read_operands
from cipherbench_kit import Json

# Four times the H100's L2, and twice the last-level cache of most servers.
_ROTATED_BYTES = 200e6
_MAX_COPIES = 8
_NAMED_ROWS = 10
_WIDEST_FOR_NOISE = 2.0**-4
"""No `error_factor` widens a tolerance further, or it could let a wrong answer pass."""
_CEILING_BYTES = 2 << 30


@dataclass(frozen=True, kw_only=True)
class RingJob(Job):
    effective_model: ClassVar[type[AnyEffective]] = Effective
    workload: Workload
    parameters: Parameters
    settings: Settings
    given: Inputs | None = None

    def __post_init__(self) -> None:
        self.variant.check_kind(self.cell.kind)
        _ = self._modelled
        with suppress(CannotMeasure):  # That is the cell's status, and no fault in the request.
            self._recipe.decomposition(self.parameters)

    @cached_property
    def _modelled(self) -> Json:
        """What a model's request has besides. Raises BadInput."""
        if self.cell.kind != "model":
            return {}
        return {"machine": chosen_machine(self.options).model_dump()}

    @property
    def _recipe(self) -> Recipe:
        return Recipe().under(self.options) if self.variant.library else Recipe()

    @property
    def scheme(self) -> str:
        return self.parameters.scheme

    @property
    def digest(self) -> str:
        extra = self._modelled
        described = hashlib.sha256(json.dumps(extra).encode()).hexdigest()[:8]
        return self.parameters.digest + f"+{described}" * bool(extra)

    @property
    def threads(self) -> int:
        return self.settings.threads or machine.threads()

    @property
    def batch(self) -> int:
        return self.settings.batch

    @property
    def items(self) -> int:
        return self.workload.items(self.settings)

    @property
    def security(self) -> str:
        return self.parameters.security

    @property
    def _level(self) -> int:
        return Task(self.parameters, self.settings, {}).level

    @property
    def _touched_bytes(self) -> int:
        polynomials = self.batch * self.workload.polynomials
        return polynomials * self.parameters.polynomial_bytes(self._level)

    @property
    def copies(self) -> int:
        """Enough that no call finds its own operands in a cache."""
        return min(math.ceil(_ROTATED_BYTES / self._touched_bytes), _MAX_COPIES)

    @property
    def profile(self) -> dict[str, int]:
        if self.variant.built_in and self.variant.program:  # One call may take a library a minute.
            return {"warm_up_calls": 0, "calls": self.copies}
        calls = 1 if self.cell.kind == "counters" else math.ceil(nsight.CALLS / self.batch)
        return {"warm_up_calls": self.copies, "calls": max(calls, self.copies)}

    @property
    def needed_bytes(self) -> float:
        """An estimate: operands, what renews them, a key, its digits, and tables."""
        if self.cell.kind == "ceiling":
            return _CEILING_BYTES + FIXED_BYTES
        return (
            (1.3 * self.copies + 0.3) * self._touched_bytes
            + 2 * self.parameters.key_bytes
            + FIXED_BYTES
        )

    def workload_definitions(self) -> Iterable[definitions.Definition]:
        if self.workload.source:
            return [definitions.Definition(self.workload.source)]
        return map(definitions.defining, (self.workload, self.workload.settings_model))

    def sources(self) -> str:
        data = definitions.data_beside(self.workload.source) if self.workload.source else []
        return f"{super().sources()}+{sources.combined(data)}" if data else super().sources()

    def request(self) -> Json:
        return {
            "workload": self.workload_source,
            "parameters": asdict(self.parameters),
            "settings": self.settings.model_dump() | {"level": self._level},
            **self._scale,
            **self._modelled,
        }

    @property
    def _scale(self) -> Json:
        """A CKKS tolerance holds only for a library that encodes at this scale or a larger one."""
        return (
            {"scale": Ckks(self.parameters).scale_at(self._level)} if self.scheme == "ckks" else {}
        )

    def task(self) -> Task:
        inputs = self.given or self.workload.seeded(self.parameters, self.settings)
        return Task(self.parameters, self.settings, inputs)

    def problem(self) -> Problem:
        with self._blaming_its_file():
            task = replace(self.task(), by_library=self.variant.program is not None)
            budget = verify.declared_budget(self.workload, task)
        if program := self.variant.program:
            wider = min(budget.tolerance * program.error_factor, _WIDEST_FOR_NOISE)
            budget = budget._replace(tolerance=max(budget.tolerance, wider))

        @cache
        @self._blaming_its_file()
        def expected() -> NDArray[Any]:
            return self.workload.expected(task)

        if self.rows and budget.tolerance and isinstance(self.workload, Circuit | Linear):
            self._check_magnitudes(task, expected(), budget.tolerance)
        if budget.tolerance and (self.rows or self.workload.source):
            self._check_visible(expected(), budget.tolerance)
        return Problem(task.inputs, budget, expected, cache(partial(self._least_work, task)))

    @contextmanager
    def _blaming_its_file(self) -> Iterator[None]:
        """An exception in a user's own workload is bad input, and the message gives its line."""
        try:
            yield
        except Failure:
            raise
        except Exception as error:
            if self.workload.source is None:
                raise
            raise plugins.blamed(self.workload.source, error) from None

    def _check_magnitudes(self, task: Task, expected: NDArray[Any], tolerance: float) -> None:
        """All slots share one absolute error, which grows with the largest. Raises BadInput."""
        if (largest := max(np.abs(values).max() for values in task.inputs.values())) <= 1:
            return
        near_one = {name: np.clip(values, -1, 1) for name, values in task.inputs.items()}
        usual = self.workload.budget(replace(task, inputs=near_one)).tolerance
        rows = [str(i + 1) for i in digits.swamped(expected, tolerance, usual) if i < self.rows]
        if rows:
            more = f" and {len(rows) - _NAMED_ROWS} more" if len(rows) > _NAMED_ROWS else ""
            raise BadInput(
                f"{self.cell.options['input']}: a value of {largest:g} allows an error of"
                f" {tolerance:.2g} in every row, which would swamp the result of"
                f" row{'s' if len(rows) > 1 else ''} {', '.join(rows[:_NAMED_ROWS])}{more};"
                " put the large values in a file of their own, or scale them down"
            )

    def _check_visible(self, expected: NDArray[Any], tolerance: float) -> None:
        """Raises BadInput if an answer of zeros would be wrong, and yet pass the check."""
        if 0 < (largest := np.abs(expected).max()) <= tolerance:
            raise BadInput(
                f"{self.cell.options.get('input', self.workload.name)}: the largest result is"
                f" {largest:.2g}, and an error of {tolerance:.2g} is allowed, so no result could be"
                " told from zero; scale the values up"
            )

    def output(self, values: NDArray[Any]) -> list[Any]:
        return self.workload.output(values, self.rows)

    def departures(self, effective: AnyEffective) -> str:
        asked, used = {"n": self.parameters.degree, "batch": self.batch}, effective.model_dump()
        return "".join(f"{k} is {used[k]}, not {v}; " for k, v in asked.items() if used[k] != v)

    @property
    def _is_traced(self) -> bool:
        return self.workload.traceable

    def _least_work(self, task: Task) -> Work | None:
        """Each operand and key read once, the result written once, and the textbook transforms."""
        if not self._is_traced:
            return None
        tracer = TracingEvaluator(self.parameters, self._recipe)
        returned, counts, graph = tracer.trace(self.workload.prepare(tracer, task))
        result, n = self.workload.stored(returned), self.parameters.limb_size
        steps = Counter[str]()
        for node in graph if self.workload.name == "keyswitch" else ():
            steps[f"{node.stage or 'other'} {node.operation}"] += node.limbs * node.terms
        return Work(
            limb_operations={step: count // self.batch for step, count in steps.items()},
            bytes=(counts["input_bytes"] + 8 * n * result.count * len(result.basis)) / self.batch,
            butterflies=counts["transforms"] * self.parameters.butterflies / self.batch,
            key_switches=counts["key_switches"] / self.batch,
        )


def ring_job(
    workload: str,
    found: Workload,
    parameters: Parameters,
    variant: str,
    options: Mapping[str, Value],
    kind: Kind = "timing",
    operands: Path | None = None,
    job_type: type[RingJob] = RingJob,
) -> RingJob:
    """`found` is what the name or file `workload` gave. Raises BadInput."""
    chosen, params = find_variant(variant), parameters.name
    general, own = split_options(options, Settings.model_fields, chosen.options, variant)
    given, rows, domain = None, 0, found.domain(parameters)
    if operands is not None:
        for name in general.keys() & {"batch", "seed"}:
            raise BadInput(f"--set {name} = {general[name]}: {operands} already fixes the operands")
        given, rows = read_operands(operands, found.operands, domain)
        general["batch"] = len(given[found.operands[0]])
    settings = validate(Settings if found.source else found.settings_model, general, "--set")
    if (settings.level or 0) > parameters.top:
        raise BadInput(f"--set: level = {settings.level}: {params} has 0 to {parameters.top}")
    rotates = "steps" in general or found is WORKLOADS["hrotate"]
    if rotates and settings.steps % parameters.hypercube.sizes[0] == 0:
        if parameters.slots == 1:
            raise BadInput(f"{parameters.name}: has one slot, so there is nothing to rotate")
        raise BadInput(f"--set: steps = {settings.steps}: this rotation would move no slot")

    changed = settings.model_dump(exclude_defaults=True) | chosen.without_defaults(own)
    if operands is not None:
        changed["input"] = operands.name
    return job_type(
        cell=Cell(workload=found.name, params=params, variant=variant, options=changed, kind=kind),
        workload=found,
        workload_source=str(found.source or workload),
        parameters=parameters,
        variant=chosen,
        settings=settings,
        options=chosen.with_defaults(own),
        given=given,
        rows=rows,
    )
