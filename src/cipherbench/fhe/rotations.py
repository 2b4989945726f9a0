"""Rotations as automorphisms under masks, for dimensions that do not wrap exactly."""

import math
from collections.abc import Mapping

import numpy as np

from cipherbench.fhe.evaluator import Plaintext
from cipherbench.parameters.hypercube import Hypercube


def masked_parts(
    cube: Hypercube, plain: Plaintext, steps: int, dimension: int
) -> list[tuple[int, Plaintext]]:
    """Automorphisms and masks that sum to plain * rotate(x, steps)."""
    generator, size = cube.generators[dimension], cube.sizes[dimension]
    steps %= size
    if steps == 0 or cube.wraps_exactly(dimension):
        return [(pow(generator, steps, cube.m), plain)]
    if (key := (cube, steps, dimension)) not in plain.parts:
        index = np.arange(plain.values.shape[1]) // math.prod(cube.sizes[:dimension]) % size
        wraps = (index + steps >= size).reshape(-1, *[1] * (plain.values.ndim - 2))
        parts = [
            (pow(generator, steps, cube.m), Plaintext(plain.values * ~wraps, plain.digest)),
            (pow(generator, steps - size, cube.m), Plaintext(plain.values * wraps, plain.digest)),
        ]
        plain.parts[key] = [part for part in parts if part[1].values.any()] or parts[:1]
    return plain.parts[key]


def diagonal_parts(
    cube: Hypercube, diagonals: Mapping[int, Plaintext]
) -> list[tuple[int, Plaintext]]:
    """The same for a linear transform: the parts of all its diagonals, along dimension 0."""
    parts = (masked_parts(cube, plain, steps, 0) for steps, plain in diagonals.items())
    return [part for split in parts for part in split]
