"""The arrays of the ordinary kernels, which are the same with and without encryption."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.lite.benchmarks.graphs import NO_PATH, tails_of
from cipherbench.lite.layouts import (
    LAYOUTS,
    Layout,
    input_arrays,
    layout_of,
    output,
    padded_rows,
    round_up,
    scattered,
)
from cipherbench_kit import Arrays, Json

_MOST_WINDOW, _MOST_COPIES = 8192, 128
"""Of the bins that `histo` counts in shared memory, as in `histogram.cuh`."""


def _with_scattered_result(layout: Layout) -> Layout:
    result = scattered(layout.arrays["result"].length)
    return layout._replace(arrays=layout.arrays | {"result": result})


def _spmv(sizes: Json, inputs: Arrays) -> Layout:
    """Jagged diagonals: the rows are sorted by length, and their k-th entries lie side by side."""
    lengths = np.diff(inputs["starts"])
    order = np.argsort(-lengths, kind="stable").astype(np.int32)
    longer = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
    diagonals = np.append(0, np.cumsum(-(-longer // 4) * 4)).astype(np.int32)
    rows = tails_of(inputs)
    places = diagonals[np.arange(len(rows)) - inputs["starts"][rows]] + np.argsort(order)[rows]
    entries = {name: np.zeros(diagonals[-1], inputs[name].dtype) for name in ("columns", "values")}
    for name, values in entries.items():
        values[places] = inputs[name]
    arrays = input_arrays(
        lengths=lengths[order], order=order, diagonals=diagonals, **entries, x=inputs["x"]
    )
    return _with_scattered_result(layout_of(arrays, sizes, np.float32, (sizes["rows"],)))


def _tpacf(sizes: Json, inputs: Arrays) -> Layout:
    """The host adds up the histograms of the random sets, as in the suite."""
    sets = sizes["sets"]
    arrays = input_arrays(points=padded_rows(inputs["points"]), edges=inputs["edges"])
    layout = layout_of(arrays, sizes, np.int64, (2 * sets + 1, 20))
    return layout.then(lambda each: np.add.reduceat(each, [0, 1, sets + 1]))


def _gridding(sizes: Json, inputs: Arrays) -> Layout:
    side, samples = sizes["side"], sizes["samples"]
    rows = np.vstack([inputs["positions"].T, inputs["values"].T, inputs["weights"]])
    bins = output((round_up(side, 4) // 4) ** 3)
    scratch = {"sizes": bins, "starts": bins, "sorted": output(8 * samples)}
    scratch |= dict.fromkeys(("homes", "ranks"), output(samples))
    arrays = input_arrays(rows=padded_rows(rows)) | scratch
    layout = layout_of(arrays, sizes, np.float32, (side, side, 2 * side))
    return layout.then(lambda grid: grid.reshape(side, side, side, 2))


def _mri_q(sizes: Json, inputs: Arrays) -> Layout:
    side = sizes["side"]
    rows = {name: padded_rows(values.reshape(len(values), -1)) for name, values in inputs.items()}
    arrays = input_arrays(**rows) | {"powers": output(sizes["samples"])}
    layout = layout_of(arrays, sizes, np.float32, (2, side**3))
    return layout.then(lambda parts: parts.T.reshape(side, side, side, 2))


def _sad(sizes: Json, inputs: Arrays) -> Layout:
    """Stored by macroblock, then by block, and then by offset."""
    reach, rows, columns = sizes["reach"], sizes["height"] // 16, sizes["width"] // 16
    span, reference = 2 * reach + 1, padded_rows(np.pad(inputs["reference"], reach, "edge"), 8)
    arrays = input_arrays(frame=inputs["frame"], reference=reference)

    def by_offset(sums: NDArray[Any]) -> NDArray[Any]:
        return sums.transpose(3, 2, 0, 1).reshape(span, span, 41, rows, columns)

    pitch = {"pitch": round_up(span**2, 8) // 2}
    return layout_of(arrays, sizes | pitch, np.uint16, (rows, columns, 41, span**2)).then(by_offset)


def _histo(sizes: Json, inputs: Arrays) -> Layout:
    bins = round_up(sizes["bins"], 32)
    copies = output(_MOST_COPIES * min(bins, _MOST_WINDOW))
    scratch = {"counters": output(bins), "low": scattered(1), "copies": copies}
    return layout_of(input_arrays(**inputs) | scratch, sizes, np.uint8, (sizes["bins"],))


def _fw(sizes: Json, inputs: Arrays) -> Layout:
    arrays = input_arrays(lengths=padded_rows(inputs["lengths"], filler=NO_PATH))
    return _with_scattered_result(layout_of(arrays, sizes, np.int32, inputs["lengths"].shape))


def _on_vertices(sizes: Json, inputs: Arrays, kind: type, **scratch_bytes: int) -> Layout:
    """With a flag, and arrays of scratch whose elements have so many bytes, one for each vertex."""
    n = sizes["vertices"]
    scratch = {name: scattered(n, size) for name, size in scratch_bytes.items()}
    arrays = input_arrays(**inputs) | scratch | {"flag": scattered(1)}
    return _with_scattered_result(layout_of(arrays, sizes, kind, (n,)))


def _bc(sizes: Json, inputs: Arrays) -> Layout:
    sources = {"sources": min(sizes["sources"] or sizes["vertices"], sizes["vertices"])}
    return _on_vertices(sizes | sources, inputs, np.float32, depths=4, paths=8, shares=4)


def _mis(sizes: Json, inputs: Arrays) -> Layout:
    return _on_vertices(sizes, inputs, np.int32, rivals=4, next=4)


def _color(sizes: Json, inputs: Arrays) -> Layout:
    return _on_vertices(sizes, inputs, np.int32, rivals=4)


def _pagerank(sizes: Json, inputs: Arrays) -> Layout:
    scratch = {"received": scattered(sizes["vertices"]), "loose": scattered(64, 8)}
    layout = layout_of(input_arrays(**inputs) | scratch, sizes, np.float32, (sizes["vertices"],))
    return _with_scattered_result(layout)


def _sssp(sizes: Json, inputs: Arrays) -> Layout:
    """Each vertex reads the arcs that end at it, so the graph is reversed."""
    order = np.argsort(inputs["heads"], kind="stable")
    starts = inputs["heads"][order].searchsorted(np.arange(sizes["vertices"] + 1))
    arcs = {"heads": tails_of(inputs)[order], "weights": inputs["weights"][order]}
    return _on_vertices(sizes, {"starts": starts.astype(np.int32), **arcs}, np.int32, next=4)


ORDINARY_LAYOUTS: dict[str, Callable[[Json, Arrays], Layout]] = {
    **{name: LAYOUTS[name] for name in ("mm", "lbm", "stencil")},
    "spmv": _spmv,
    "tpacf": _tpacf,
    "gridding": _gridding,
    "mri_q": _mri_q,
    "sad": _sad,
    "histo": _histo,
    "fw": _fw,
    "bc": _bc,
    "mis": _mis,
    "pagerank": _pagerank,
    "sssp": _sssp,
    "color": _color,
}


def layouts_for(options: Mapping[str, str]) -> dict[str, Callable[[Json, Arrays], Layout]]:
    """Give the layouts of the kernels that a variant's options choose."""
    return ORDINARY_LAYOUTS if options.get("kernels") == "ordinary" else LAYOUTS
