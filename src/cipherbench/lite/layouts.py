"""The arrays of each benchmark's persistent kernel, which are the same for every variant."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cipherbench.lite.benchmarks.graphs import NO_PATH
from cipherbench_kit import Arrays, Json

_MAX_BLOCKS = 1024
"""In a grid, as in the kernels' `arguments.cuh`."""


class Role(Enum):
    INPUT = auto()
    OUTPUT = auto()
    """Written in whole blocks, or atomically."""
    SCATTERED = auto()
    """Written one element at a time, and so padded whenever it is encrypted."""


class Array(NamedTuple):
    role: Role
    length: int
    """In elements, which fill whole blocks."""
    element_bytes: int = 4
    values: NDArray[Any] | None = None


class Layout(NamedTuple):
    arrays: dict[str, Array]
    """The inputs first. The answer is in `result`."""
    sizes: dict[str, int]
    restore: Callable[[NDArray[np.uint32]], NDArray[Any]]
    """From the words of `result` to the oracle's form."""

    def then(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Layout":
        """The same, with one more step on the way to the oracle's form."""
        return self._replace(restore=lambda words: change(self.restore(words)))


def round_up(count: int, size: int) -> int:
    return -(-count // size) * size


def padded_rows(values: NDArray[Any], size: int = 4, filler: int = 0) -> NDArray[Any]:
    """With rows of a multiple of `size` elements."""
    if (more := -values.shape[-1] % size) == 0:
        return values
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, more)], constant_values=filler)


def input_arrays(**arrays: NDArray[Any]) -> dict[str, Array]:
    words = {k: padded_rows(v.ravel(), 16 // v.itemsize).view(np.uint32) for k, v in arrays.items()}
    return {name: Array(Role.INPUT, len(values), 4, values) for name, values in words.items()}


def output(words: int) -> Array:
    return Array(Role.OUTPUT, round_up(words, 4))


def scattered(count: int, element_bytes: int = 4) -> Array:
    return Array(Role.SCATTERED, round_up(count, 4), element_bytes)


def layout_of(
    arrays: dict[str, Array], sizes: Json, kind: type, shape: tuple[int, ...], pitch: int = 0
) -> Layout:
    """For a result of this shape, whose rows are `pitch` elements apart or else whole blocks."""
    itemsize = np.dtype(kind).itemsize
    pitch = pitch or round_up(shape[-1], 16 // itemsize)
    stored = int(np.prod(shape[:-1])) * pitch

    def restore(words: NDArray[np.uint32]) -> NDArray[Any]:
        return words.view(kind)[:stored].reshape(*shape[:-1], pitch)[..., : shape[-1]]

    numbers = {name: value for name, value in sizes.items() if isinstance(value, int)}
    numbers.pop("seed", None)
    return Layout(arrays | {"result": output(stored * itemsize // 4)}, numbers, restore)


def _spmv(sizes: Json, inputs: Arrays) -> Layout:
    return layout_of(input_arrays(**inputs), sizes, np.float32, (sizes["rows"],))


def _mm(sizes: Json, inputs: Arrays) -> Layout:
    arrays = input_arrays(a=padded_rows(inputs["a"]), b=padded_rows(inputs["b"]))
    return layout_of(arrays, sizes, np.float32, (sizes["m"], sizes["n"]))


def _tpacf(sizes: Json, inputs: Arrays) -> Layout:
    arrays = input_arrays(points=padded_rows(inputs["points"]), edges=inputs["edges"])
    return layout_of(arrays | {"parts": output(120 * _MAX_BLOCKS)}, sizes, np.int64, (3, 20))


def _gridding(sizes: Json, inputs: Arrays) -> Layout:
    side = sizes["side"]
    layout = layout_of(input_arrays(**inputs), sizes, np.float32, (side, side, 2 * side))
    return layout.then(lambda grid: grid.reshape(side, side, side, 2))


def _mri_q(sizes: Json, inputs: Arrays) -> Layout:
    side = sizes["side"]
    arrays = input_arrays(
        **{name: padded_rows(v.reshape(len(v), -1)) for name, v in inputs.items()}
    )
    layout = layout_of(arrays, sizes, np.float32, (2 * side**3,), 2 * round_up(side**3, 4))
    return layout.then(lambda q: q.reshape(side, side, side, 2))


def _lattice(sizes: Json, inputs: Arrays) -> Layout:
    arrays = input_arrays(**{name: padded_rows(values) for name, values in inputs.items()})
    name = "grid" if "grid" in inputs else "populations"
    spare = output(arrays[name].length)
    return layout_of(arrays | {"spare": spare}, sizes, np.float32, inputs[name].shape)


def _sad(sizes: Json, inputs: Arrays) -> Layout:
    """Stored by macroblock and then by offset, for groups of macroblocks that fill whole blocks."""
    reach, rows, columns = sizes["reach"], sizes["height"] // 16, sizes["width"] // 16
    span, group = 2 * reach + 1, max(n for n in (1, 2, 3, 4) if columns % n == 0)
    reference = padded_rows(np.pad(inputs["reference"], reach, "edge"), 8)
    arrays = input_arrays(frame=inputs["frame"], reference=reference)
    shape = (rows * columns // group, group * span**2 * 41)

    def by_offset(sums: NDArray[Any]) -> NDArray[Any]:
        turned = np.empty((shape[1] // group, shape[0], group), np.uint16)
        for first in range(0, shape[0], 64):  # So that both sides stay in the cache.
            part = sums[first : first + 64].reshape(-1, group, len(turned))
            turned[:, first : first + 64] = part.transpose(2, 0, 1)
        return turned.reshape(span, span, 41, rows, columns)

    return layout_of(arrays, sizes | {"group": group}, np.uint16, shape).then(by_offset)


def _histo(sizes: Json, inputs: Arrays) -> Layout:
    arrays = input_arrays(**inputs) | {"counters": scattered(sizes["bins"])}
    return layout_of(arrays, sizes, np.uint8, (sizes["bins"],))


def _fw(sizes: Json, inputs: Arrays) -> Layout:
    lengths = inputs["lengths"]
    arrays = input_arrays(lengths=padded_rows(lengths, filler=NO_PATH))
    return layout_of(
        arrays, sizes | {"has_negative": int(lengths.min() < 0)}, np.int32, lengths.shape
    )


def _bc(sizes: Json, inputs: Arrays) -> Layout:
    n = sizes["vertices"]
    scratch = {"depths": scattered(n), "paths": scattered(n, 8), "flags": scattered(2)}
    sources = {"sources": min(sizes["sources"] or n, n)}
    return layout_of(input_arrays(**inputs) | scratch, sizes | sources, np.float32, (n,))


def _contest(sizes: Json, inputs: Arrays) -> Layout:
    arrays = input_arrays(**inputs) | {"flags": scattered(2)}
    return layout_of(arrays, sizes, np.int32, (sizes["vertices"],))


def _pagerank(sizes: Json, inputs: Arrays) -> Layout:
    n = sizes["vertices"]
    scratch = {"received": output(2 * round_up(n, 4)), "parts": scattered(2 * _MAX_BLOCKS)}
    return layout_of(input_arrays(**inputs) | scratch, sizes, np.float32, (n,))


def _sssp(sizes: Json, inputs: Arrays) -> Layout:
    n = sizes["vertices"]
    scratch = {"marks": output(2 * round_up(n, 128) // 32), "flags": scattered(2)}
    return layout_of(input_arrays(**inputs) | scratch, sizes, np.int32, (n,))


def _aes_stream(sizes: Json, inputs: Arrays) -> Layout:
    return layout_of(input_arrays(**inputs), sizes, np.uint32, inputs["words"].shape)


def _aes_chain(sizes: Json, inputs: Arrays) -> Layout:
    key = {f"key{i}": word for i, word in enumerate(inputs["key"].view(np.int32).tolist())}
    return layout_of({}, sizes | key, np.uint32, (4,))


def _warp_trace(sizes: Json, inputs: Arrays) -> Layout:
    arrays = input_arrays(**{name: padded_rows(words, 32) for name, words in inputs.items()})
    return layout_of(arrays, sizes, np.uint32, inputs["a"].shape, 32)


LAYOUTS: dict[str, Callable[[Json, Arrays], Layout]] = {
    "spmv": _spmv,
    "mm": _mm,
    "tpacf": _tpacf,
    "gridding": _gridding,
    "mri_q": _mri_q,
    "lbm": _lattice,
    "sad": _sad,
    "stencil": _lattice,
    "histo": _histo,
    "fw": _fw,
    "bc": _bc,
    "mis": _contest,
    "pagerank": _pagerank,
    "sssp": _sssp,
    "color": _contest,
    "aes_stream": _aes_stream,
    "aes_chain": _aes_chain,
    "warp_trace": _warp_trace,
}
