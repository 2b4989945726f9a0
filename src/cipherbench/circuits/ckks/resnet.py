"""A residual network for CIFAR-10, whose shortcuts subsample and pad with zeros."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cipherbench.circuits.ckks import convolution, relu
from cipherbench.circuits.ckks.convolution import Convolution, Convolutions, Layout
from cipherbench.circuits.ckks.deep import Deep
from cipherbench.circuits.ckks.refresh_plan import STAGES
from cipherbench.circuits.ckks.relu import Reals
from cipherbench.circuits.ckks.rotations import KEY_BYTES, Fold, doubling
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Slots

LEVELS = convolution.LEVELS + relu.LEVELS
"""Of a layer. With so many after bootstrapping, each layer bootstraps once."""


class Layer(NamedTuple):
    weights: Reals
    """Indexed [output][input][row][column], with any batch normalisation folded in."""
    bias: Reals


class ResNet:
    """The layers are a first convolution, two for each block, and the dense one as 1 by 1.

    A block that has more channels than the one before it has a stride of 2. Every ReLU's input must
    be within `relu_range` of zero, and ciphertexts hold each activation divided by that.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        side: int,
        layers: Sequence[Layer],
        stages: Sequence[Reals],
        relu_range: float,
        key_bytes: float = KEY_BYTES,
        *,
        hoist: bool = True,
    ) -> None:
        first, *inner, dense = layers
        slots = Layout(side, 1).after(len(first.bias), 1).size
        self.deep = Deep(
            evaluator, slots=slots, real=True, levels=LEVELS, key_bytes=key_bytes, hoist=hoist
        )
        self._stages, self._source = stages, Layout(side, 1).after(first.weights.shape[1], 1)
        convolutions = Convolutions(self.deep)

        def made(layer: Layer, source: Layout, stride: int = 1, gain: float = 1) -> Convolution:
            return convolutions.make(source, layer.weights * gain, layer.bias / relu_range, stride)

        self._first = made(first, self._source, gain=1 / relu_range)
        self._blocks: list[tuple[Convolution, Convolution, Convolution | None]] = []
        layout = self._first.target
        for a, b in zip(inner[::2], inner[1::2], strict=True):
            outputs, inputs = a.weights.shape[:2]
            shortcut = None
            if outputs > inputs:
                padding = np.eye(outputs, inputs, (inputs - outputs) // 2)[..., None, None]
                shortcut = made(Layer(padding, np.zeros(outputs)), layout, stride=2)
            entry = made(a, layout, stride=1 + (outputs > inputs))
            self._blocks.append((entry, made(b, entry.target), shortcut))
            layout = entry.target
        # The dense layer comes before the mean over pixels, which then needs no mask.
        pixels = (side // layout.gap) ** 2
        self._dense = convolutions.make(
            layout, dense.weights * (relu_range / pixels), dense.bias / pixels, 1
        )
        steps = doubling(layout.gap, side)
        self._pool = Fold(self.deep.rotations, [*steps, *(side * step for step in steps)])
        channel, row, column = self._dense.target.places(np.arange(self._dense.target.size))
        corner = (row == 0) & (column == 0)
        self._logits = np.flatnonzero(corner)[np.argsort(channel[corner])][: len(dense.bias)]

    def encrypt(self, images: Reals) -> Ciphertext:
        """Indexed [image][row][column][colour].

        If each layer bootstraps once, it has just the levels of a convolution. Each of those then
        comes last before a bootstrapping, where its many diagonals have the fewest limbs.
        """
        deep = self.deep
        level = STAGES + convolution.LEVELS if deep.levels == LEVELS else deep.level
        # Pixels are never bootstrapped and may exceed the bound, which `deep.encrypt` would refuse.
        slots = deep.encode(self._source.pack(images, deep.slots)).values
        return deep.evaluator.encrypt(slots, level)

    def logits(self, slots: Slots) -> Reals:
        return np.asarray(slots[:, self._logits].real)

    def __call__(self, images: Ciphertext) -> Ciphertext:
        deep = self.deep
        x = relu.relu(deep, self._first(images), self._stages)
        for entry, way_out, shortcut in self._blocks:
            x = deep.reserve(x, convolution.LEVELS)
            y = way_out(relu.relu(deep, entry(x), self._stages))
            x = relu.relu(deep, deep.add(shortcut(x) if shortcut else x, y), self._stages)
        return self._pool(self._dense(x))
