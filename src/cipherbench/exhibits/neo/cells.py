"""The cells and cautions that Neo's exhibits share."""

from collections.abc import Iterable

from cipherbench.exhibits.base import sharing
from cipherbench.exhibits.overview.deep import cells as deep
from cipherbench.parameters.model import ALPHA_TILDE, WORD_SIZE_T
from cipherbench.records import Cell, Kernel, Kind, Record, Traffic
from cipherbench.variants import Value, all_variants

SET, TOP, BATCH = "neo-C", 35, 128
SMALL_BATCH = 16
"""The batch of the studies that have many cells. It fills the rows of one tensor-core fragment."""
LARGEST_BATCH = 32
"""The largest of the paper's batches in which neo's applications fit 80 GB beside their keys."""
PRINTED: dict[str, Value] = {"fuse": False, "register_sums": False}
"""The options that make tensorfhe the baseline which the paper describes."""
_TECHNIQUES: dict[str, dict[str, Value]] = {
    "+ KLSS": {},
    "+ BConv and IP as matrix products": {"dataflow": False, "register_sums": False},
    "+ kernel fusion": {"fuse": False},
    "+ radix-16 NTT": {"radix16": False},
    "+ FP64 tensor cores": {"fp64": False},
    "+ a second stream: neo": {"streams": "1"},
}
"""The options that take each of them away from neo."""
CUMULATIVE = {
    title: {k: v for later in list(_TECHNIQUES.values())[done:] for k, v in later.items()}
    for done, title in enumerate(_TECHNIQUES, 1)
}
"""neo's options for each step from the printed baseline. Each adds one technique."""
KERNEL_CLASSES = ("BConv", "IP", "NTT")
TOGETHER = sharing(lambda cell: "all")
"""The sides of an exhibit that compares all of its cells."""
BY_WORKLOAD = sharing(lambda cell: cell.workload)
_APPLICATION_BATCHES = {"bootstrap": SMALL_BATCH, "helr": 8}
_ITERATIONS = 8
_DOUBLE_RESCALING = ("A", "B", "C")
_DEFAULTS = {"level": TOP, "alpha_tilde": ALPHA_TILDE, "word_size_t": WORD_SIZE_T}

KLSS_IS = "KLSS is the method of key switching that Neo adopts in place of the usual hybrid method."
KERNELS_ARE = (
    "A key switch has three main kernels: base conversion (BConv), the inner product with the key"
    " (IP) and the number-theoretic transform (NTT)."
)
SET_C_FOR_B = (
    "The paper names parameter set B, which has no KLSS parameters, so we run KLSS on set C."
)
PRINTED_IS = (
    "The printed baseline is tensorfhe with the kernels that the paper describes. Each term of a"
    " base conversion or an inner product is a kernel (Algorithms 1 and 3), and its transform"
    " splits, multiplies and merges in three kernels."
)
HOISTING_IS = "Hoisting lets rotations of one ciphertext share parts of their key switches."
AS_PUBLISHED_DIFFERS = (
    f"The paper's batch is {BATCH}. Ours is {LARGEST_BATCH}, the largest of its sizes in which neo"
    f" fits 80 GB (see neo-fig-17). HELR runs {_ITERATIONS} iterations where the paper runs 32, and"
    " both give the time of one."
)
OUR_FORM_IS = (
    f"Rows in our usual form hoist, and take {SMALL_BATCH} bootstrappings,"
    f" {_APPLICATION_BATCHES['helr']} HELR trainings or one ResNet image at a time. Their tensorfhe"
    " has fused kernels, which keep their sums in registers. Those batches of HELR and ResNet are"
    " too small for neo to run its inner product on tensor cores, which takes at least 13."
)
ORDER_OF_STEPS = (
    "The paper does not say at which step it adds kernel fusion and streams. It fuses all of its"
    " own kernels for tensor cores, so we add fusion before them, and the second stream last."
)
IN_SMALL_BATCHES = f"Batches have {SMALL_BATCH} ciphertexts, where the paper's have {BATCH}."
WORDS_OF_64 = (
    "Where the paper has auxiliary primes of 64 bits (WordSize_T), we use 60 bits, which is our"
    " engine's limit. On the paper's sets, both widths need as many limbs and FP64 products."
)
_TRANSFORMS = ("radix16_kernel", "matrix_product_kernel")


def rivals(cell: Cell, *sets: str) -> list[Cell]:
    """List the same work on every other built-in variant, on each of these parameter sets."""
    others = (v.name for v in all_variants().values() if v.built_in and v.name != cell.variant)
    return [cell.model_copy(update={"variant": v, "params": p}) for v in others for p in sets]


def application_set(letter: str) -> str:
    """Name the set that applications run on. A to C need levels that rescale by two primes."""
    return f"neo-{letter}-boot" if letter in _DOUBLE_RESCALING else f"neo-{letter}"


def application(workload: str, letter: str, variant: str, **options: Value) -> Cell:
    """Make the cell of an application on the paper's set of this letter, in our usual batch."""
    chosen = {"batch": _APPLICATION_BATCHES.get(workload, 1)} | options
    return deep.cell(workload, application_set(letter), variant, "timing", **chosen)


def as_published(workload: str, letter: str, variant: str, **options: Value) -> Cell:
    """Make an application's cell as the paper runs it: unhoisted, and on the printed baseline."""
    form: dict[str, Value] = {"batch": LARGEST_BATCH, "hoist": False}
    if workload == "helr":
        form["iterations"] = _ITERATIONS
    return application(
        workload, letter, variant, **form, **_printed_if_baseline(variant), **options
    )


def _printed_if_baseline(variant: str) -> dict[str, Value]:
    return PRINTED if variant == "tensorfhe" else {}


def rotation(letter: str, variant: str) -> Cell:
    """Make the cell of one rotation, as the table of operations times it."""
    options = {"batch": BATCH, **_printed_if_baseline(variant)}
    return Cell(workload="hrotate", params=f"neo-{letter}", variant=variant, options=options)


def is_surely_faster(record: Record, other: Record) -> bool:
    """Tell whether one time's interval lies wholly below another's."""
    assert record.interval_s and other.interval_s
    return record.interval_s[1] < other.interval_s[0]


def key_switch(
    params: str = SET, kind: Kind = "timing", variant: str = "neo", **more: Value
) -> Cell:
    """Make a key switch's cell. Default settings are left out, so that exhibits share cells."""
    options = {"batch": SMALL_BATCH} | {k: v for k, v in more.items() if v != _DEFAULTS.get(k)}
    return Cell(workload="keyswitch", params=params, variant=variant, options=options, kind=kind)


AFTER = key_switch(kind="profile")
BEFORE = AFTER.model_copy(update={"options": AFTER.options | CUMULATIVE["+ KLSS"]})
"""Profiles of a KLSS key switch with Neo's kernels, and with the printed baseline's."""


def kernel_class(kernel: Kernel | Traffic) -> str:
    """Classify a kernel. BConv includes the scalings round it; the last addition has no class."""
    if kernel.name in _TRANSFORMS:
        return "NTT"
    if kernel.stage == "other":
        return ""
    return "IP" if kernel.stage.split()[0] in ("inner_product", "IP") else "BConv"


def seconds_in(kernels: Iterable[Kernel], name: str, step: str = "") -> float:
    """Give a class's time for one ciphertext. `step` picks one step of an unfused product."""
    chosen = (k for k in kernels if kernel_class(k) == name and k.stage.endswith(step))
    return sum(k.seconds for k in chosen) / SMALL_BATCH
