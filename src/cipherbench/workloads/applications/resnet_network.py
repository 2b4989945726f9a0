"""The residual networks for CIFAR-10 and their images, in the clear."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.chebyshev import chebval
from numpy.typing import NDArray

from cipherbench.circuits.ckks.relu import Reals
from cipherbench.circuits.ckks.resnet import Layer
from cipherbench.errors import BadInput
from cipherbench.files import read_arrays

IMAGES_FILE = "cifar10_test_100.npz"
SIDE, COLOURS, CLASSES, IMAGES = 32, 3, 10, 100
CHANNELS = (16, 32, 64)
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_EPSILON = 1e-5
Activation = Callable[[Reals], Reals]


class Network(NamedTuple):
    layers: list[Layer]
    images: NDArray[np.uint8]
    labels: NDArray[np.uint8]


def normalised(images: NDArray[Any]) -> Reals:
    return np.asarray((images / 255 - _MEAN) / _DEVIATION)


def _convolved(x: Reals, layer: Layer, stride: int = 1) -> Reals:
    padded = np.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
    windows = sliding_window_view(padded, (3, 3), (1, 2))[:, ::stride, ::stride]
    weights, bias = layer.weights.astype(x.dtype), layer.bias.astype(x.dtype)
    return np.tensordot(windows, weights, ([3, 4, 5], [1, 2, 3])) + bias


def logits(layers: Sequence[Layer], x: Reals, activation: Activation) -> Reals:
    x = activation(_convolved(x, layers[0]))
    for i in range(1, len(layers) - 1, 2):
        added = len(layers[i].bias) - x.shape[-1]
        y = _convolved(activation(_convolved(x, layers[i], 2 if added else 1)), layers[i + 1])
        if added:
            x = np.pad(x[:, ::2, ::2], ((0, 0), (0, 0), (0, 0), (added // 2, added // 2)))
        x = activation(x + y)
    return np.asarray(x.mean(axis=(1, 2)) @ layers[-1].weights[..., 0, 0].T + layers[-1].bias)


def true_relu(x: Reals) -> Reals:
    return np.maximum(x, 0)


def polynomial_relu(stages: Sequence[Reals], relu_range: float) -> Activation:
    return lambda x: x * reduce(chebval, stages, x / relu_range)


def shapes(depth: int) -> dict[str, tuple[int, ...]]:
    """Of the convolutions, by their names in a checkpoint."""
    found: dict[str, tuple[int, ...]] = {"conv1": (CHANNELS[0], COLOURS, 3, 3)}
    inputs = CHANNELS[0]
    for stage, outputs in enumerate(CHANNELS, 1):
        for block in range((depth - 2) // 6):
            for k in (1, 2):
                found[f"layer{stage}.{block}.conv{k}"], inputs = (outputs, inputs, 3, 3), outputs
    return found


def _checked(
    path: Path, arrays: Mapping[str, NDArray[Any]], name: str, *shape: int
) -> NDArray[Any]:
    found = arrays.get(name, np.empty(0))
    if found.shape != shape or found.dtype.kind not in "uif" or not np.isfinite(found).all():
        raise BadInput(f"{path}: {name} must hold finite numbers, in shape {shape}")
    return found


def _read(path: Path, depth: int) -> Network:
    arrays, layers = read_arrays(path), []
    for name, shape in shapes(depth).items():
        gain, shift, mean, variance = (
            _checked(path, arrays, f"{name.replace('conv', 'bn')}.{part}", shape[0]).astype(float)
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain /= np.sqrt(abs(variance) + _EPSILON)
        weights = _checked(path, arrays, f"{name}.weight", *shape)
        layers.append(Layer(weights * gain[:, None, None, None], shift - gain * mean))
    dense = _checked(path, arrays, "linear.weight", CLASSES, CHANNELS[-1]).astype(float)
    layers.append(Layer(dense[..., None, None], _checked(path, arrays, "linear.bias", CLASSES)))
    arrays = read_arrays(path := path.with_name(IMAGES_FILE))
    images = _checked(path, arrays, "images", IMAGES, SIDE, SIDE, COLOURS)
    return Network(layers, images, _checked(path, arrays, "labels", IMAGES))


def seeded_layers(sizes: Sequence[tuple[int, ...]]) -> list[Layer]:
    """Each keeps the size of its input, or less."""
    normal = np.random.default_rng(0).normal
    return [Layer(normal(0, np.prod(s[1:]) ** -0.5, s), normal(0, 0.1, s[0])) for s in sizes]


def _stand_in(depth: int) -> Network:
    generator = np.random.default_rng(1)
    return Network(
        seeded_layers([*shapes(depth).values(), (CLASSES, CHANNELS[-1], 1, 1)]),
        generator.integers(0, 256, (IMAGES, SIDE, SIDE, COLOURS), np.uint8),
        generator.integers(0, CLASSES, IMAGES, np.uint8),
    )


@lru_cache(4)
def _loaded(path: Path | None, depth: int, *modified: int) -> Network:
    return _read(path, depth) if path else _stand_in(depth)


def load(path: Path | None, depth: int) -> Network:
    """From this checkpoint and the images beside it, or a stand-in. Raises BadInput."""
    files = (path, path.with_name(IMAGES_FILE)) if path else ()
    return _loaded(path, depth, *(file.stat().st_mtime_ns for file in files))
