"""Networks with a ciphertext for every value and an image in every slot, as in CryptoNets.

A feature map is a batch, indexed [row][column][channel]. The activation is the square.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cipherbench.fhe.evaluator import Ciphertext
from cipherbench.fhe.filters import PADDING, FilteringEvaluator, Filters
from cipherbench.fhe.modular import Integers


class Layer(NamedTuple):
    strips: list[Filters]
    """Each goes through the square and the pool before the next starts, which bounds memory."""
    squared: bool = False
    pool: Filters | None = None


def _windows(side: int, channels: int, size: int, stride: int, margin: int = 0) -> Integers:
    """Indexed [row][column][channel][tap row][tap column]."""
    numbers = np.arange(side * side * channels).reshape(side, side, channels)
    framed = np.pad(numbers, [(margin, margin), (margin, margin), (0, 0)], constant_values=PADDING)
    return sliding_window_view(framed, (size, size), axis=(0, 1))[::stride, ::stride]


def depthwise(side: int, stride: int, weights: Integers, biases: Integers) -> Layer:
    """A convolution of each channel alone, then the square.

    The weights are indexed [channel][filter][tap row][tap column].
    """
    channels, each, size, _ = weights.shape
    windows = _windows(side, channels, size, stride).reshape(-1, size**2)
    filters = Filters(windows, weights.reshape(channels, each, -1), biases.reshape(channels, each))
    return Layer([filters], squared=True)


def pooled(side: int, weights: Integers, biases: Integers) -> Layer:
    """A convolution that keeps the size, the square, and sums of 2 x 2 values.

    The weights are indexed [filter][channel][tap row][tap column].
    """
    each, channels, size, _ = weights.shape
    pairs_of_rows = _windows(side, channels, size, 1, size // 2).reshape(side // 2, 2 * side, -1)
    strips = [Filters(rows, weights.reshape(1, each, -1), biases[None]) for rows in pairs_of_rows]
    pool = Filters(_windows(side, each, 2, 2)[0].reshape(-1, 4), np.ones((1, 1, 4), np.int64))
    return Layer(strips, True, pool)


def dense(weights: Integers, biases: Integers) -> Layer:
    return Layer([Filters(np.arange(weights.shape[1])[None], weights[None], biases[None])])


def infer(evaluator: FilteringEvaluator[Any], layers: Sequence[Layer], x: Ciphertext) -> Ciphertext:
    def through(layer: Layer, strip: Filters) -> Ciphertext:
        y = evaluator.convolve(x, strip)
        y = evaluator.multiply(y, y) if layer.squared else y
        return evaluator.convolve(y, layer.pool) if layer.pool else y

    for layer in layers:
        x = evaluator.stack([through(layer, strip) for strip in layer.strips])
    return x
