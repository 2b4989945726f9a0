"""MNIST's images, and what the applications that classify them share."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator
from cipherbench.fhe.modular import Integers
from cipherbench.files import read_arrays
from cipherbench.parameters import Parameters
from cipherbench.workloads.applications.base import Application, ApplicationSettings, Result, signed
from cipherbench.workloads.base import Domain, Inputs, integers_of
from cipherbench.workloads.operands import read_operands

FILE = "mnist_5k.npz"
SIDE, PIXELS, CLASSES = 28, 784, 10
_IMAGES, _HELD_OUT = 5000, 1000
_PIXEL_SHIFT = 6
N = TypeVar("N")
S = TypeVar("S", bound=ApplicationSettings)


class Images(NamedTuple):
    pixels: Integers
    labels: Integers

    def right(self, scores: NDArray[Any]) -> int:
        return int(np.count_nonzero(scores.argmax(axis=1) == self.labels))

    def sample(self, count: int, seed: int) -> Integers:
        return self.pixels[np.random.default_rng(seed).permutation(len(self.labels))[:count]]


def quantised(grey: NDArray[np.integer]) -> Integers:
    """Two bits a pixel."""
    return grey.reshape(-1, PIXELS).astype(np.int64) >> _PIXEL_SHIFT


def _stand_in() -> tuple[NDArray[Any], Integers]:
    """Ten random patterns under noise, as sparse as MNIST's digits."""
    generator, labels = np.random.default_rng(0), np.arange(_IMAGES) % CLASSES
    patterns = generator.integers(0, 100, (CLASSES, PIXELS), np.uint8) < 20
    kept = generator.integers(0, 100, (_IMAGES, PIXELS), np.uint8) < 70
    return 255 * (patterns[labels] & kept), labels


def read(path: Path | None) -> tuple[NDArray[Any], Integers]:
    """The images in bytes and their digits, from this file or a stand-in. Raises BadInput."""
    if path is None:
        return _stand_in()
    arrays = read_arrays(path)
    grey, labels = (arrays.get(name, np.empty(0)) for name in ("images", "labels"))
    shapes = (grey.shape, labels.shape) == ((_IMAGES, SIDE, SIDE), (_IMAGES,))
    if not shapes or {grey.dtype, labels.dtype} != {np.dtype(np.uint8)} or labels.max() >= CLASSES:
        raise BadInput(f"{path}: must hold {_IMAGES} images of 28 x 28 bytes, and their digits")
    return grey, labels.astype(np.int64)


@lru_cache(4)
def _trained_once(
    rule: Callable[..., Any], path: Path | None, modified: int, *sizes: int
) -> tuple[Any, Images]:
    grey, labels = read(path)
    pixels = quantised(grey)
    held_out, seen = np.split(np.random.default_rng(0).permutation(_IMAGES), [_HELD_OUT])
    network = rule(Images(pixels[seen], labels[seen]), *sizes)
    return network, Images(pixels[held_out], labels[held_out])


def trained(rule: Callable[..., N], path: Path | None, *sizes: int) -> tuple[N, Images]:
    """What `rule` makes of the images in this file, or a stand-in; and those it has not seen."""
    return _trained_once(rule, path, path.stat().st_mtime_ns if path else 0, *sizes)


class Classifier(Application[S]):
    """Gives the ten scores of each image."""

    fixed_by_input = ("seed", "images")

    def domain(self, parameters: Parameters) -> Domain:
        return Domain(PIXELS, int, 0, 255)

    def data_files(self) -> tuple[str, ...]:
        return (FILE,)

    def from_file(self, path: Path, parameters: Parameters, settings: S) -> tuple[Inputs, int]:
        columns, rows = read_operands(path, self.operands, self.domain(parameters))
        if rows % PIXELS:
            raise BadInput(f"{path}: has {rows} rows, and each image takes {PIXELS}")
        return {"pixels": quantised(columns["a"])}, rows

    @staticmethod
    def scores(evaluator: Evaluator, outputs: Ciphertext) -> Result:
        """They are the first slots of each image's ciphertext."""
        modulus = evaluator.parameters.plain_modulus
        return Result(evaluator, outputs, lambda x: signed(integers_of(x)[:, :CLASSES], modulus))

    def output(self, values: NDArray[Any], rows: int) -> list[Any]:
        return list(values.tolist())
