"""The network of `hcnn11`: three times convolution, square and pool, then two dense layers."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from flint import fmpz_mat
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cipherbench.circuits import pixelwise
from cipherbench.errors import BadInput
from cipherbench.fhe.modular import Integers
from cipherbench.files import read_arrays

FILE = "hcnn11.npz"
SIDE, COLOURS, CLASSES = 32, 3, 10
WIDTHS = (32, 64, 128, 256)
"""The paper's filters in each convolution, and its hidden values. A user's may be fewer."""
_CONVOLUTIONS, _DENSE = ("conv1", "conv2", "conv3"), ("fc1", "fc2")
_SIZE, _LAST_SIDE = 3, 4
_SEEDED_WEIGHT = 3

Weights = Mapping[str, Integers]
"""Under PyTorch's names, and in its order of axes."""


def _shapes(widths: Sequence[int]) -> Iterator[tuple[str, tuple[int, ...]]]:
    *filters, hidden = widths
    shapes = [
        (out, into, _SIZE, _SIZE) for out, into in zip(filters, [COLOURS, *filters], strict=False)
    ]
    dense = [(hidden, _LAST_SIDE**2 * filters[-1]), (CLASSES, hidden)]
    for name, shape in zip((*_CONVOLUTIONS, *_DENSE), (*shapes, *dense), strict=True):
        yield f"{name}.weight", shape
        yield f"{name}.bias", shape[:1]


def seeded(widths: Sequence[int] = WIDTHS) -> dict[str, Integers]:
    generator, most = np.random.default_rng(0), _SEEDED_WEIGHT
    return {name: generator.integers(-most, most + 1, shape) for name, shape in _shapes(widths)}


def read(path: Path) -> dict[str, Integers]:
    """Raises BadInput."""
    arrays = read_arrays(path)
    for name, _ in _shapes(WIDTHS):
        if name not in arrays or arrays[name].dtype.kind not in "iu":
            raise BadInput(f"{path}: {name} must be there, as an array of integers")
    widths = [arrays[f"{name}.bias"].size for name in (*_CONVOLUTIONS, _DENSE[0])]
    if not all(0 < width <= most for width, most in zip(widths, WIDTHS, strict=True)):
        raise BadInput(f"{path}: the biases give widths of {widths}; the most are {list(WIDTHS)}")
    for name, shape in _shapes(widths):
        x, bits = arrays[name], 15 if name.endswith("weight") else 62
        if x.shape != shape:
            raise BadInput(f"{path}: {name} has shape {x.shape}, and must have {shape}")
        if int(x.min()) < -(2**bits) or int(x.max()) > 2**bits:
            raise BadInput(f"{path}: {name} must be within 2^{bits} of zero")
    return {name: arrays[name].astype(np.int64) for name, _ in _shapes(widths)}


def layers(weights: Weights) -> list[pixelwise.Layer]:
    *convolutions, (first, bias), last = (
        (weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in (*_CONVOLUTIONS, *_DENSE)
    )
    # PyTorch flattens a feature map channel by channel, and the circuit place by place.
    first = first.reshape(len(first), -1, _LAST_SIDE**2).transpose(0, 2, 1).reshape(first.shape)
    found = [pixelwise.pooled(SIDE >> i, *pair) for i, pair in enumerate(convolutions)]
    return [*found, pixelwise.dense(first, bias), pixelwise.dense(*last)]


def logits(weights: Weights, images: Integers) -> NDArray[np.object_]:
    """Exact, as Python integers. The images are indexed [image][row, column and colour]."""
    matrices = {
        name: fmpz_mat(np.reshape(w := weights[f"{name}.weight"], (len(w), -1)).T.tolist())
        for name in (*_CONVOLUTIONS, *_DENSE)
    }

    def sums(name: str, rows: NDArray[Any]) -> NDArray[Any]:
        entries = (fmpz_mat(rows.tolist()) * matrices[name]).entries()
        products = np.array(list(map(int, entries)), object).reshape(len(rows), -1)
        return np.asarray(products + weights[f"{name}.bias"].astype(object))

    def flattened(image: Integers) -> NDArray[Any]:
        maps = image.reshape(SIDE, SIDE, COLOURS).astype(object)
        for name in _CONVOLUTIONS:
            side = len(maps)
            framed = np.zeros((side + 2, side + 2, maps.shape[2]), object)
            framed[1:-1, 1:-1] = maps
            seen = sliding_window_view(framed, (_SIZE, _SIZE), axis=(0, 1))
            squares = sums(name, seen.reshape(side**2, -1)) ** 2
            maps = squares.reshape(side // 2, 2, side // 2, 2, -1).sum(axis=(1, 3))
        return maps.transpose(2, 0, 1).ravel()

    return sums(_DENSE[1], sums(_DENSE[0], np.stack(list(map(flattened, images)))))
