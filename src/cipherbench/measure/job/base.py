"""What the harness asks of a job, whichever kind of workload it has."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from numpy.typing import NDArray

from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.host import definitions, machine, sources
from cipherbench.measure.containers.sandbox import Sandbox
from cipherbench.measure.profilers import counters, nsight
from cipherbench.measure.protocol import Failure, Response
from cipherbench.parameters import changes
from cipherbench.records import AnyEffective, Cell, Kernel, Work
from cipherbench.variants import Value, Variant
from cipherbench.workloads.base import Budget, Inputs
from cipherbench_kit import Json

FIXED_BYTES = 1e9


class Problem(NamedTuple):
    """A job's inputs, and all that judges an answer to them."""

    inputs: Inputs
    budget: Budget
    expected: Callable[[], NDArray[Any]]
    work: Callable[[], Work | None] = lambda: None


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    effective_model: ClassVar[type[AnyEffective]]
    cell: Cell
    workload_source: str
    """Its name, or the file that defines it."""
    variant: Variant
    options: dict[str, str]
    rows: int = 0
    """Of the user's file, if the inputs came from one."""
    data: str = ""
    """Where the inputs came from, for a workload that has real ones."""
    set_entry: str = ""
    """A digest of what a set of LITE says of the benchmark, if that names a real input."""
    sandbox: Sandbox | CannotMeasure | None = None
    """Its variant's image, or why there is none. Without either, it runs natively."""

    @property
    @abstractmethod
    def scheme(self) -> str: ...

    @property
    @abstractmethod
    def digest(self) -> str:
        """Of its parameters."""

    @property
    @abstractmethod
    def threads(self) -> int: ...

    @property
    @abstractmethod
    def needed_bytes(self) -> float: ...

    @abstractmethod
    def workload_definitions(self) -> Iterable[definitions.Definition]:
        """List the Python that makes its inputs, its timed region and its right answer."""

    def sources(self) -> str:
        """Return the digests of the variant with its options and of the workload, with a plus."""
        variant = sources.combined([self._variant_sources(), repr(sorted(self.options.items()))])
        return f"{variant}+{definitions.digest(*self.workload_definitions())}"

    def _variant_sources(self) -> str:
        return self.variant.sources()

    @abstractmethod
    def request(self) -> Json:
        """The workload, parameters and settings, as the process protocol has them."""

    @abstractmethod
    def problem(self) -> Problem:
        """Made before its program starts. Raises Failure or BadInput."""

    @abstractmethod
    def output(self, values: NDArray[Any]) -> list[Any]:
        """The result for the user's file."""

    @property
    def batch(self) -> int:
        return 1

    @property
    def items(self) -> int:
        """How many one call does. Its time is divided among them."""
        return 1

    @property
    def copies(self) -> int:
        """How many sets of inputs take turns."""
        return 1

    @property
    def profile(self) -> dict[str, int]:
        """How many calls a profile makes, before its range and in it."""
        return {"warm_up_calls": self.copies, "calls": nsight.CALLS}

    def profiler(self, folder: Path) -> list[str]:
        """Give the start of the command that runs its program. Raises CannotMeasure."""
        sandbox = self.sandbox if isinstance(self.sandbox, Sandbox) else None
        if self.cell.kind == "profile":
            return nsight.prefix(folder, bool(sandbox), samples_cpu=self.variant.device == "cpu")
        if self.cell.kind == "counters":
            return counters.prefix(folder, self._counted, sandbox.metrics if sandbox else None)
        return []

    @property
    def _counted(self) -> counters.Selection:
        return counters.TRAFFIC_IN_RANGE

    def read_counters(self, folder: Path) -> dict[str, Any]:
        """Reduce Nsight Compute's log to fields of a record. Raises Failure."""
        return {"traffic": counters.read_traffic(folder, self.profile["calls"])}

    def read_kernels(self, export: Path, range_name: str) -> list[Kernel]:
        """Reduce Nsight Systems' export to the kernels of one call. Raises Failure."""
        return nsight.breakdown(export, range_name, self.profile["calls"])

    @property
    def problem_key(self) -> Hashable:
        """Equal for jobs that share inputs and answers which take long to make."""
        return self.cell

    def prepare_problems(self, waiting: Sequence["Job"], wait_s: float) -> None:  # noqa: B027
        """Make its problem now, if making those of the `waiting` jobs beside it saves time.

        Raises TimeoutError if the lock is not free within a `wait_s` that is not negative.
        """

    def evidence(self, values: NDArray[Any]) -> dict[str, Any]:
        """What its record shows of a verified result."""
        return {}

    @property
    def security(self) -> str:
        """As far as the parameters fix it."""
        return ""

    @property
    def is_supported(self) -> bool:
        return self.variant.runs(self.cell.workload, self.scheme)

    @property
    def companions(self) -> Hashable | None:
        """Equal for jobs that may set up together, and None for one that must do so alone."""
        if (program := self.variant.program) is None:
            return None
        # A container's first process sees only the profiler, and not the program under it.
        in_profiles = program.pauses_in_profiles and not self.sandbox
        pauses = {"timing": program.pauses, "profile": in_profiles}
        return (self.variant.name, self.cell.kind) if pauses.get(self.cell.kind) else None

    @property
    def cards(self) -> set[int]:
        """The GPUs that it takes: the first, unless an option `devices` numbers them."""
        return set(map(int, re.findall("[0-9]+", self.options.get("devices", "")))) or {0}

    def departures(self, effective: AnyEffective) -> str:
        """How the shape of what ran differs from the request, as the start of a message."""
        return ""

    def effective(self, response: Response) -> AnyEffective:
        """Raises Failure unless the response has all that a record of this job needs."""
        found = response.effective
        fits = isinstance(found, self.effective_model)
        if found is None or not fits or (self.cell.kind == "timing" and not response.samples_s):
            raise Failure("crashed", "the response lacks its samples or effective parameters")
        return found

    def free_bytes(self) -> float:
        """On the devices that it runs on."""
        gpu = machine.gpu() if self.variant.device == "gpu" else None
        return gpu.memory_bytes * len(self.cards) if gpu else machine.free_memory_bytes()


def split_options(
    options: Mapping[str, Value],
    settings: Iterable[str],
    own: Iterable[str],
    subject: str,
    set_keys: Iterable[str] = changes.KEYS,
) -> tuple[dict[str, Value], dict[str, Value]]:
    """Those that name the workload's settings, and the variant's own. Raises BadInput."""
    names = list(settings)
    known = [*names, *own]
    for name in options.keys() - set(known):
        of_set = f", and its set takes {keys}" if (keys := ", ".join(set_keys)) else ""
        raise BadInput(f"--set {name}: unknown key; {subject} takes {', '.join(known)}{of_set}")
    general = {name: options[name] for name in names if name in options}
    return general, {name: value for name, value in options.items() if name not in general}
