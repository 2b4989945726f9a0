"""The cells and cautions that Neo's exhibits share."""

from collections.abc import Iterable

from cipherbench.exhibits.base import sharing
from cipherbench.parameters.model import ALPHA_TILDE, WORD_SIZE_T
from cipherbench.records import Cell, Kernel, Kind, Traffic
from cipherbench.variants import Value

SET, TOP, BATCH = "neo-C", 35, 128
SMALL_BATCH = 16
"""One fragment's rows. The studies that have many cells take it."""
ORIGINAL: dict[str, Value] = {"dataflow": False, "radix16": False, "fp64": False}
"""KLSS on the kernels of tensorfhe."""
CUMULATIVE: dict[str, dict[str, Value]] = {
    "+ KLSS": ORIGINAL,
    "+ BConv and IP as matrix products": {"radix16": False, "fp64": False},
    "+ radix-16 NTT": {"fp64": False},
    "+ FP64 tensor cores: neo": {},
}
"""neo's options for each of the paper's steps from tensorfhe."""
KERNEL_CLASSES = ("BConv", "IP", "NTT")
TOGETHER = sharing(lambda cell: "all")
"""The sides of an exhibit that compares all of its cells."""
_DEFAULTS = {"level": TOP, "alpha_tilde": ALPHA_TILDE, "word_size_t": WORD_SIZE_T}

SET_C_FOR_B = "The paper names set B, which has no KLSS parameters. KLSS takes set C here."
IN_SMALL_BATCHES = f"Batches have {SMALL_BATCH} ciphertexts, where the paper's have {BATCH}."
WORDS_OF_64 = (
    "A WordSize_T of 64 takes primes of 60 bits, the engine's widest. In the paper's sets they need"
    " as many limbs and as many FP64 products as 64 would."
)
_TRANSFORMS = ("radix16_kernel", "matrix_product_kernel")


def key_switch(
    params: str = SET, kind: Kind = "timing", variant: str = "neo", **more: Value
) -> Cell:
    """Settings that the set has anyway are left out, so that exhibits share such a cell."""
    options = {"batch": SMALL_BATCH} | {k: v for k, v in more.items() if v != _DEFAULTS.get(k)}
    return Cell(workload="keyswitch", params=params, variant=variant, options=options, kind=kind)


def kernel_class(kernel: Kernel | Traffic) -> str:
    """BConv includes the scalings and additions round it. The last addition belongs to none."""
    if kernel.name in _TRANSFORMS:
        return "NTT"
    if kernel.stage == "other":
        return ""
    return "IP" if kernel.stage.split()[0] in ("inner_product", "IP") else "BConv"


def seconds_in(kernels: Iterable[Kernel], name: str, step: str = "") -> float:
    """For one ciphertext of a small batch. `step` is one of an unfused product's."""
    chosen = (k for k in kernels if kernel_class(k) == name and k.stage.endswith(step))
    return sum(k.seconds for k in chosen) / SMALL_BATCH
