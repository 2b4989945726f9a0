"""How neo's kernels turn limbs into matrices, and matrices into the tensor cores' fragments."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.drawing import grids
from cipherbench.exhibits.drawing.grids import UNUSED, Span
from cipherbench.exhibits.neo.cells import SET, TOP
from cipherbench.exhibits.neo.model import FP64_FRAGMENT, INT8_FRAGMENT, Sizes, valid_share
from cipherbench.parameters import load_parameters
from cipherbench.tables import Table, shown

_POSITIONS, _ITEMS, _ROWS = 4, 2, 16
_ON_CHIP = "The reordered layout exists only in shared memory and registers."
Indices = NDArray[np.int64]


def addresses(limbs: int, polynomials: int) -> Indices:
    """Of a batch in memory, which is stored limb by limb. Indexed [limb][polynomial][position]."""
    return np.arange(limbs * polynomials * _POSITIONS).reshape(limbs, polynomials, _POSITIONS)


def bconv_rows(stored: NDArray[Any]) -> NDArray[Any]:
    """A row for each polynomial and position, and a column for each limb."""
    return stored.reshape(len(stored), -1).T


def ip_matrices(stored: NDArray[Any], digits: int) -> NDArray[Any]:
    """From polynomials indexed [digit][item], to [limb][position][digit][item]."""
    return stored.reshape(len(stored), digits, -1, _POSITIONS).transpose(0, 3, 1, 2)


def fragment_lanes() -> tuple[Indices, Indices]:
    """The lane that holds each entry of W and of M in the first instruction, or `UNUSED`."""
    row, column = np.indices((_ROWS, _ROWS))
    of_w = np.where(column % 4 == 0, row % 8 * 4 + column // 4, UNUSED)
    return of_w, np.where((row % 4 == 0) & (column % 2 == 0), column // 2 * 4 + row // 4, UNUSED)


def _listed(matrices: dict[str, NDArray[Any]]) -> Table:
    table = Table(["Matrix", "Row", "Origin", "Entries"])
    for name, matrix in matrices.items():
        for number, row in enumerate(matrix):
            table.add(name, number, "derived", " ".join(map(str, row)))
    return table


def _draw_bconv(results: Results) -> Drawing:
    sources, targets = addresses(3, _ITEMS), addresses(4, _ITEMS)
    size, (each, places) = sources[0].size, (range(_ITEMS), range(_POSITIONS))
    rows = [f"b{b} n{n}" for b in each for n in places]
    panels = {
        "Sources in memory": sources.reshape(-1, _POSITIONS),
        "As a matrix": bconv_rows(sources),
        "Times the weights": bconv_rows(targets),
        "Results in memory": targets.reshape(-1, _POSITIONS),
    }
    figure, [grid] = style.new_figure(8.5, 3.3, 1, 4, width_ratios=[4, 3, 4, 4])
    for axes, prime, (title, cells) in zip(grid, "qqtt", panels.items(), strict=True):
        limbs = [f"{prime}{i}" for i in range(cells.size // size)]
        stored = [f"{limb} b{b}" for limb in limbs for b in each], [f"n{n}" for n in places]
        labels = stored if "memory" in title else (rows, limbs)
        grids.matrix(axes, cells // size, cells, *labels, title=title)
    note = "q and t are limbs, b polynomials and n positions. A number is a place in memory."
    style.origin_line(figure, f"Derived from the kernel's indices.\n{note}", [])
    return Drawing(_listed(panels), figure)


def _draw_reordering(results: Results) -> Drawing:
    limbs, digits, items = 2, 3, 3
    stored = addresses(limbs, digits * items)
    before = stored.reshape(limbs * digits, -1)
    after = ip_matrices(stored, digits).reshape(limbs * _POSITIONS, -1)
    figure, [[left, right]] = style.new_figure(8.5, 4, 1, 2, width_ratios=[12, 9])
    rows = [f"t{t} d{d}" for t in range(limbs) for d in range(digits)]
    columns = [f"b{b}\nn{n}" for b in range(items) for n in range(_POSITIONS)]
    grids.matrix(left, before % _POSITIONS, before, rows, columns, "In memory")
    rows = [f"t{t} n{n}" for t in range(limbs) for n in range(_POSITIONS)]
    columns = [f"d{d}\nb{b}" for d in range(digits) for b in range(items)]
    grids.matrix(right, after % _POSITIONS, after, rows, columns, "Reordered: a row is one matrix")
    note = "t are limbs, d digits, b ciphertexts and n positions. A number is a place in memory."
    style.origin_line(figure, f"Derived from the kernel's indices.\n{note}", [])
    return Drawing(_listed({"In memory": before, "Reordered": after}), figure)


def _padded(rows: int, columns: int, shape: tuple[int, int], tint: int) -> Indices:
    row, column = np.indices(shape)
    return np.where((row < rows) & (column < columns), tint, UNUSED)


def _draw_inner_product(results: Results) -> Drawing:
    p = load_parameters(SET)
    sizes = Sizes.at_levels(p, klss=True)[TOP]
    terms, columns = len(sizes.digits), len(sizes.key_digits)
    wide, deep = (
        math.ceil(n / k) * k for n, k in zip((columns, terms), FP64_FRAGMENT, strict=True)
    )
    panels = {
        f"Digits: {_ROWS} ciphertexts x {terms}": _padded(_ROWS, terms, (_ROWS, deep), 0),
        f"times the key: {terms} x {columns}": _padded(terms, columns, (deep, wide), 1),
        f"gives {_ROWS} x {columns} sums": _padded(_ROWS, columns, (_ROWS, wide), 2),
    }
    figure, [grid] = style.new_figure(7, 3.9, 1, 3, width_ratios=[deep, wide, wide])
    for axes, (title, cells) in zip(grid, panels.items(), strict=True):
        grids.matrix(axes, cells, title=title)
    grids.key(figure, {UNUSED: "padding"})
    products = f"{p.degree} positions, {sizes.auxiliary} auxiliary limbs and 2 parts of the key"
    style.origin_line(figure, f"Derived for {SET} at level {TOP}: one for each of {products}.", [])
    table = Table(["Set", "Origin", "Products", "Rows", "Terms", "Columns", "Not padding (%)"])
    count, share = 2 * p.degree * sizes.auxiliary, shown(valid_share(columns, terms))
    table.add(SET, "derived", count, _ROWS, terms, columns, share)
    return Drawing(table, figure)


def _draw_tiling(results: Results) -> Drawing:
    lanes, (row, column) = fragment_lanes(), np.indices((_ROWS, _ROWS))
    texts = [np.where(held == UNUSED, "", held.astype(str)) for held in lanes]
    steps, halves = [f"s{i % 4}" for i in range(_ROWS)], [f"h{i % 2}" for i in range(_ROWS)]
    figure, [[left, right]] = style.new_figure(8.5, 4.9, 1, 2)
    grids.matrix(left, column % 4, texts[0], (), steps, "Roots W: four fragments of 16 x 4")
    grids.matrix(right, row % 4, texts[1], steps, halves, "Data M: eight fragments of 4 x 8")
    note = "Step s adds to half h of W M. Numbers are the lanes that hold the first fragments."
    style.origin_line(figure, f"Derived from the kernel's indices.\n{note}", [])
    kept = {"W": lanes[0][:, ::4], "M": lanes[1][::4, ::2]}
    return Drawing(_listed({f"Lanes of {name}": cells for name, cells in kept.items()}), figure)


def _draw_filling(results: Results) -> Drawing:
    p = load_parameters(SET)
    sizes, bits = Sizes.at_levels(p, klss=True)[TOP], max(p.primes).bit_length()
    sources, targets = sizes.digits[0], sizes.auxiliary
    # A word's bits in each piece: of a source, and of a weight modulo an auxiliary prime.
    widths = bits, p.word_size_t
    splits = {"INT8": [(w, 8) for w in widths], "FP64": [(w, w // 2) for w in widths]}
    table = Table(["Unit", "Origin", "Pieces of a source", "Of a weight", "Products", "Useful (%)"])
    figure, grid = style.new_figure(7.5, 4.6, 2, 2, width_ratios=[2, 1], height_ratios=[2, 1])
    for (left, right), unit, shape in zip(
        grid, splits, (INT8_FRAGMENT, FP64_FRAGMENT), strict=True
    ):
        pieces = [
            [Span(row, k, min(k + size, width), "", tint) for k in range(0, width, size)]
            for tint, row, (width, size) in zip(
                (0, 1), ("source", "weight"), splits[unit], strict=True
            )
        ]
        counts, share = list(map(len, pieces)), valid_share(targets, sources, shape)
        title = f"{unit}: {counts[0]} x {counts[1]} products"
        grids.timeline(left, [*pieces[0], *pieces[1]], title)
        left.set(xlabel="bits", xticks=range(0, p.word_size_t + 1, 8))
        title = f"Weights: {shape[1]} terms x {shape[0]}, {share:.0f}% useful"
        grids.matrix(right, _padded(sources, targets, shape[::-1], 1), title=title)
        table.add(unit, "derived", *counts, math.prod(counts), shown(share))
    grids.key(figure, {UNUSED: "padding"})
    style.origin_line(figure, f"Derived for {SET}: {sources} limbs to {targets}.", [])
    return Drawing(table, figure)


EXHIBITS = (
    Exhibit(
        "neo-fig-6",
        "Base conversion as a product of matrices",
        _draw_bconv,
        method=f"From 3 limbs to 4, for {_ITEMS} polynomials of {_POSITIONS} positions. {_ON_CHIP}",
        deviations=("Our rows go by polynomial and then by position, so loads stay coalesced.",),
    ),
    Exhibit(
        "neo-fig-7",
        "The inner product as products of matrices",
        _draw_inner_product,
        method="One warp's product, padded to fragments of 4 terms and 8 columns.",
    ),
    Exhibit(
        "neo-fig-8",
        "The reordering of the inner product's digits",
        _draw_reordering,
        method=f"For N = {_POSITIONS}, 3 ciphertexts, 2 limbs and 3 digits. {_ON_CHIP}",
    ),
    Exhibit(
        "neo-fig-10",
        "A 16-point stage of the NTT in FP64 fragments",
        _draw_tiling,
        method="A warp multiplies 16 vectors at once, in eight instructions for each pair of"
        " pieces.",
        deviations=(
            "The roots are the left operand, and fragments interleave, so that a result comes back"
            " in the layout that the next stage takes.",
            "A fragment of W is two of the paper's 8 x 4.",
        ),
    ),
    Exhibit(
        "neo-fig-11",
        "Splitting words and filling fragments, for base conversion",
        _draw_filling,
        method="Mod Up of one digit. The FP64 split is the first that is exact for these widths.",
        deviations=(
            "neo has no base conversion on INT8. tuned has one without padding, which takes a"
            " source's bytes as further terms.",
        ),
    ),
)
