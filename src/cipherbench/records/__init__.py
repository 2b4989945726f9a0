"""The record: one cell's samples, checks and provenance. docs/formats.md describes each field."""

import math
import re
import statistics
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Literal, Self

from pydantic import (
    AwareDatetime,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from cipherbench.errors import BadInput
from cipherbench.files import Strict, pictures
from cipherbench.lite import oracle
from cipherbench.parameters import load_parameters, named_sets
from cipherbench.parameters.changes import split_name
from cipherbench.parameters.model import WORD_BYTES
from cipherbench.parameters.security import (
    MOST_SPARSE_LOG_PQ,
    SECURE_BITS,
    security_bits,
    sparse_security_bits,
)
from cipherbench.records.effective import AnyEffective as AnyEffective
from cipherbench.records.effective import Effective as Effective
from cipherbench.records.effective import LiteEffective as LiteEffective
from cipherbench.records.effective import TfheEffective as TfheEffective
from cipherbench.records.effective import security_of as security_of
from cipherbench.variants import Value, as_text
from cipherbench.workloads import WORKLOADS

FORMAT = 1
STAND_IN = "seeded stand-in"
EXPOSED = "insecure modulus for its sparse secret"
KEY_SIZES = {
    "secret_key_bytes": "secret key",
    "public_key_bytes": "public key",
    "server_key_bytes": "server's key",
}
"""The counters of `keygen`, with words for them."""
Kind = Literal["timing", "profile", "ceiling", "counters", "power", "model"]
Scale = Literal["quick", "paper"]
Status = Literal[
    "ok",
    "wrong_result",
    "noise_exhausted",
    "unsupported",
    "skipped",
    "out_of_memory",
    "timeout",
    "crashed",
    "no_kernel_data",
    "card_unusable",
    "withheld",
]
WRONG: set[Status] = {"wrong_result", "noise_exhausted"}
"""Statuses that are facts about the cell. The other failures are facts about one attempt."""


def slug(text: str) -> str:
    return re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")


class _Sparse(Strict):
    """A model that writes its rare fields only when they hold something."""

    left_out_if_empty: ClassVar[tuple[str, ...]]

    @model_serializer(mode="wrap")
    def _write(self, fields_of: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {k: v for k, v in fields_of(self).items() if v or k not in self.left_out_if_empty}


class Cell(Strict):
    workload: str
    params: str
    variant: str
    options: dict[str, Value] = {}
    """Settings and variant options that differ from their defaults."""
    kind: Kind = "timing"

    @property
    def options_text(self) -> str:
        return " ".join(f"{name}={as_text(value)}" for name, value in sorted(self.options.items()))

    def __str__(self) -> str:
        kind = "" if self.kind == "timing" else f"[{self.kind}]"
        parts = (self.workload, self.params, self.variant, self.options_text, kind)
        return " ".join(filter(None, parts))

    def __hash__(self) -> int:
        return hash(str(self))


class Platform(_Sparse):
    left_out_if_empty = ("cpu_id",)

    gpu: str | None
    cpu: str
    cpu_id: str = ""
    """The processor's own numbers, since a cloud may give several generations the same name."""
    threads: PositiveInt
    memory_bytes: int
    gpu_memory_bytes: int | None = None
    driver: str | None = None

    @property
    def name(self) -> str:
        plain = re.sub(r"\((R|TM)\)|NVIDIA|Processor|CPU|@.*", "", f"{self.gpu or ''} {self.cpu}")
        return f"{slug(plain)[:80]}-{self.threads}t"

    @property
    def processor(self) -> str:
        """Its name, with its numbers if they were recorded."""
        return f"{self.cpu} ({self.cpu_id})" if self.cpu_id else self.cpu

    def has_cpu_of(self, other: "Platform") -> bool:
        """Tell whether two hosts have the same model of processor, as far as both were recorded."""
        return self.cpu == other.cpu and len({self.cpu_id, other.cpu_id} - {""}) < 2

    def __str__(self) -> str:
        return f"{self.gpu or 'no GPU'}; {self.cpu}, {self.threads} threads"


class Provenance(_Sparse):
    left_out_if_empty = ("host", "image", "packages", "data", "set_entry", "options")

    time: AwareDatetime
    host: str = ""
    """A digest that is the same for the records of one machine."""
    commit: str
    sources: str
    """The digest of the variant's sources and of what it shares with others."""
    parameters: str
    inputs: str = ""
    build_type: str = ""
    compiler: str = ""
    flags: str = ""
    image: str = ""
    """The id of the image that it ran in. A native record is written without this field."""
    packages: dict[str, dict[str, str]] = {}
    """The versions of that image's `python` and `debian` packages, by name."""
    data: str = ""
    """The input's file, or STAND_IN. It is written only for a workload that has real inputs."""
    set_entry: str = ""
    """A digest of what a set of LITE says of this real input, to be checked without the file."""
    options: dict[str, str] = {}
    """Every option of the variant, since its cell leaves out the defaults of that day."""


class Costs(_Sparse):
    """Everything but the timed region. Sizes and transfers are for one item of the batch."""

    left_out_if_empty = ("client_s", "deferred_polynomials", "value_bytes")

    setup_s: float | None = None
    upload_s: float | None = None
    download_s: float | None = None
    result_bytes: int | None = None
    key_bytes: int | None = None
    peak_host_bytes: int | None = None
    peak_device_bytes: int | None = None
    launches: int | None = None
    gpu_busy_s: float | None = None
    """How long kernels ran during the timed region, for a variant that offloads."""
    client_s: float | None = None
    """The key holder's part of the timed region. It is written only if there is one."""
    deferred_polynomials: int | None = None
    """Of the result, which the timed region left for their first use. Written only if any."""
    value_bytes: PositiveFloat | None = None
    """What a stored residue takes in the mean. It is written only if that is not a word."""


class Check(_Sparse):
    left_out_if_empty = ("checked_calls",)

    values: int
    """How many were compared with the oracle."""
    worst_error: float
    tolerance: float
    margin_bits: float | None
    checked_calls: NonNegativeInt = 0
    """How many calls had their results checked one by one. It is written only if any had."""


class Work(_Sparse):
    """What one item of the batch needs at the least, from the tracing backend."""

    left_out_if_empty = ("limb_operations",)

    bytes: float
    butterflies: float
    key_switches: float
    limb_operations: dict[str, NonNegativeInt] = {}
    """By stage and primitive, with a conversion's products each one. Only for a key switch."""


class Kernel(Strict):
    stage: str
    name: str
    launches: float
    seconds: float
    """For one call."""


class Traffic(Strict):
    """The bytes that a kernel moves in one call, by Nsight Compute."""

    stage: str
    name: str
    dram_bytes: NonNegativeFloat | None = None
    """A card that shares the host's memory does not count these."""
    l2_bytes: NonNegativeFloat
    """Between L2 and the multiprocessors."""


class Ceilings(Strict):
    copy_bytes_per_s: PositiveFloat
    butterflies_per_s: PositiveFloat


class Accuracy(Strict):
    """On held-out images. For BGV it is the integer network's, which a run matches exactly."""

    right: NonNegativeInt
    images: PositiveInt


class Clear(Strict):
    """Of the model in the clear and with a true ReLU, on the images of `Accuracy`."""

    right: NonNegativeInt | None = None
    agreeing: NonNegativeInt
    """The images that it and the encrypted run put in the same class."""
    worst_error: NonNegativeFloat | None = None
    """Of a logit of the encrypted run, from its own."""


class Comparisons(Strict):
    """Those of a network's ReLUs, over its held-out images."""

    digits: PositiveInt
    made: PositiveInt
    wrong: NonNegativeInt
    operations: dict[str, NonNegativeInt]
    """In one comparison of a whole ciphertext, by workload."""


class Pictures(Strict):
    """Small copies of the input and the verified result, as PNG files in base 64."""

    before: str
    after: str

    @field_validator("before", "after")
    @classmethod
    def _check(cls, text: str) -> str:
        pictures.from_thumbnail(text)
        return text


class Record(_Sparse):
    left_out_if_empty = (
        "disturbance",
        "contexts",
        "counters",
        "traffic",
        "trace",
        "trace_is_private",
        "accuracy",
        "clear",
        "comparisons",
        "operations",
        "pictures",
    )

    format: Literal[1] = 1
    cell: Cell
    status: Status
    reason: str = ""
    median_s: PositiveFloat | None = None
    """For one `item`, like the samples and the interval."""
    interval_s: tuple[float, float] | None = None
    samples_s: list[PositiveFloat] = []
    disturbance: str = ""
    """Why its time cannot be trusted, if other work got in its way. It then backs no ratio."""
    scale: Scale
    device: Literal["cpu", "gpu"]
    description: str = ""
    effective: AnyEffective | None = None
    contexts: list[Effective] = []
    """Those that it held beside the one of `effective`."""
    security: str = ""
    """As it was estimated when the record was made. `security_now` is what is shown."""
    check: Check | None = None
    costs: Costs = Costs()
    work: Work | None = None
    steps_s: dict[str, float] = {}
    """The mean time in each step that the circuit names."""
    components_s: dict[str, float] = {}
    """The mean time in each part of a library, by its own timers."""
    largest_norm: float | None = None
    """Of any measured digit or rounding error, in multiples of its root mean square."""
    kernels: list[Kernel] = []
    ceilings: Ceilings | None = None
    counters: dict[str, float] = {}
    """What a kernel of LITE counted, or Nsight Compute, or a circuit that bootstraps; watts; the
    microbenchmarks of a ceiling; or all that a model gives."""
    traffic: list[Traffic] = []
    trace: str = ""
    """The digest of the Nsight report that it was reduced from."""
    trace_is_private: bool = False
    """Whether that report may hold the environment variables of the host's other processes."""
    accuracy: Accuracy | None = None
    clear: Clear | None = None
    comparisons: Comparisons | None = None
    operations: dict[str, NonNegativeInt] = {}
    """In one run, by workload, for an estimate from their times."""
    pictures: Pictures | None = None
    wall_s: float = 0
    platform: Platform
    provenance: Provenance

    @model_validator(mode="after")
    def _check(self) -> Self:
        timed = self.ok and self.cell.kind == "timing"
        evidence = (self.median_s, self.interval_s, self.samples_s, self.check, self.effective)
        if timed and not all(evidence):
            raise ValueError("a timing needs its median, samples, check and effective parameters")
        if not timed and (self.median_s or self.samples_s):
            raise ValueError(f"a {self.cell.kind} record with status {self.status} has no time")
        return self

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def failure(self) -> str:
        """In a word or two, why it gives no value."""
        return self.reason if self.status == "withheld" else self.status

    @property
    def version(self) -> tuple[str, str, str]:
        """Two records of a cell with the same version ran the same code on the same inputs."""
        return self.provenance.sources, self.provenance.parameters, self.provenance.inputs

    @property
    def flaw(self) -> str:
        """How it contradicts itself, as after an edit by hand. The text is empty if it does not."""
        findings = {
            "profile": self.kernels,
            "ceiling": self.ceilings,
            "counters": self.counters or self.traffic,
            "power": self.counters.get("watts"),
            "model": self.counters.get("modelled_s"),
        }
        if self.ok and not (self.effective and findings.get(self.cell.kind, True)):
            return f"its status is ok, but it lacks what a {self.cell.kind} record holds"
        check = self.check
        if self.ok and check and not (check.values and check.worst_error <= check.tolerance):
            return "its status is ok, but its check compared nothing or exceeds its tolerance"
        if not (self.median_s and self.interval_s):
            return ""
        if not math.isclose(self.median_s, statistics.median(self.samples_s), rel_tol=1e-4):
            return f"median_s = {self.median_s}: is not the median of its samples"
        if not 0 < self.interval_s[0] <= self.median_s <= self.interval_s[1]:
            return f"interval_s = {list(self.interval_s)}: does not hold its median"
        return ""

    @property
    def item(self) -> str:
        """What its times are for."""
        built_in = WORKLOADS.get(self.cell.workload)
        usual = "run" if isinstance(self.effective, LiteEffective) else "ciphertext"
        return built_in.item if built_in else usual

    @property
    def least_bytes(self) -> float | None:
        """Those of `work`, in this variant's layout."""
        share = (self.costs.value_bytes or WORD_BYTES) / WORD_BYTES
        return self.work.bytes * share if self.work else None

    @property
    def computes_on_host(self) -> bool:
        """Whether its time depends on the host's processor, as an offloading variant's does."""
        offloads = self.costs.gpu_busy_s is not None or bool(self.steps_s)
        return self.device == "cpu" or offloads

    @property
    def debug(self) -> bool:
        return self.provenance.build_type.lower() == "debug"

    @property
    def security_now(self) -> str:
        """The label by this release's tables."""
        if self.exposes_sparse_secret:
            return EXPOSED
        if weight := self.counters.get("secret_weight"):
            bits = self.security_bits or 0
            label = f"{f'{bits} bits' if bits else 'no estimate'} for a secret of weight {weight:g}"
            return label if bits >= SECURE_BITS else f"insecure ({label})"
        return security_of(self.effective, self.contexts) if self.effective else self.security

    @property
    def security_bits(self) -> int | None:
        """The estimate for its weakest context. A record of LITE has none."""
        if isinstance(self.effective, TfheEffective):
            return self.effective.stated_security_bits
        if not isinstance(self.effective, Effective):
            return None
        if self.exposes_sparse_secret:
            return 0
        sizes = [(c.n, max(c.log_pq, c.log_q)) for c in (self.effective, *self.contexts)]
        if weight := self.counters.get("secret_weight"):
            return min(sparse_security_bits(*size, weight) for size in sizes)
        return min(security_bits(*size) for size in sizes)

    @property
    def exposes_sparse_secret(self) -> bool:
        """Whether its bootstrapping has a key that no estimate of security covers."""
        return self.counters.get("sparse_log_pq", 0) > MOST_SPARSE_LOG_PQ

    @property
    def is_oracle(self) -> bool:
        """Whether it times the oracle itself, so that nothing else has checked its answer."""
        return self.description == oracle.DESCRIPTION

    @property
    def set_digest(self) -> str:
        """Tells apart the rings and primes that one name has stood for. It is empty for LITE."""
        is_ring = isinstance(self.effective, Effective)
        return self.provenance.parameters.partition("+")[0] if is_ring else ""

    @property
    def is_on_other_primes(self) -> bool:
        """Whether its set's name stands for other primes in this installation."""
        if not self.set_digest or split_name(self.cell.params)[0] not in named_sets():
            return False
        try:
            return load_parameters(self.cell.params).digest != self.set_digest
        except BadInput:  # Its changes no longer suit the set.
            return True

    def withheld(self, reason: str) -> Self:
        """A copy without its findings, for exhibits that must not use them. It is never stored."""
        kept = {"cell", "scale", "device", "platform", "provenance"}
        return type(self)(**{k: v for k, v in self if k in kept}, status="withheld", reason=reason)

    @property
    def cautions(self) -> list[str]:
        """What must be said wherever this record's time is shown."""
        applies = {
            self.security_now: self.security_now.startswith("insecure"),
            f"disturbed: {self.disturbance}": bool(self.disturbance),
            "the oracle itself": self.is_oracle,
            STAND_IN: self.provenance.data == STAND_IN,
            "debug build": self.debug,
            "leaves work deferred": bool(self.costs.deferred_polynomials),
            "one sample": len(self.samples_s) == 1,
        }
        return [caution for caution in applies if applies[caution]]


def hosts_of(records: Iterable[Record]) -> Iterator[Platform]:
    """Those that were measured. A model's record is the same on any host."""
    return (record.platform for record in records if record.cell.kind != "model")
