"""Single routines, offloaded and on the CPU, in HElib and on our engine."""

from collections.abc import Mapping
from itertools import cycle
from math import log2
from typing import Any, NamedTuple

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, gain, guests, measured
from cipherbench.exhibits.boostcom.cells import cautions
from cipherbench.parameters import load_parameters
from cipherbench.parameters.model import transform_size
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, microseconds, shown
from cipherbench.variants import Value, find_variant

_ORDERS = [941, 2047, 4095, 8191, 15797, 30941, 41761]
_ROUTINES = {"BluesteinNTT": "ntt", "BluesteinFFT": "norm"}
_SUMMED = "p10-B"
_LEVELS = [3, 7, 11, 15, 19]
_MULTIPLIED = "ring-15797"
_MODULUS_BITS = [120, 240, 360, 480, 600]
_LAYOUTS: dict[str, dict[str, Value]] = {
    "whole matrix": {},
    "row by row": {"layout_transformation": False},
}
_ONE_THREAD: dict[str, Value] = {"threads": 1}
_ON_ENGINE = ", on our engine"
_TIMERS = (
    "In HElib, its own timers give the time inside each routine, without and with cuhelib's"
    " offloading. On our engine, the routine runs alone on cpu and on boostcom."
)


class _Pair(NamedTuple):
    on_cpu: Cell
    offloaded: Cell
    component: str = ""
    """The part of the cells' times that is compared, if not the whole."""

    @property
    def cells(self) -> list[Cell]:
        return [self.on_cpu, self.offloaded]

    def seconds(self, results: Results) -> list[float | None]:
        records = map(results.ok, self.cells)
        if self.component:
            return [r.components_s.get(self.component) if r else None for r in records]
        return [r.median_s if r else None for r in records]


Points = dict[tuple[str, int], _Pair]
"""By series and place on the x axis."""


def _pair(
    workload: str,
    params: str,
    settings: Mapping[str, Value],
    variant: str,
    options: Mapping[str, Value],
    component: str = "",
) -> _Pair:
    host, shared = "helib" if variant == "cuhelib" else "cpu", {**_ONE_THREAD, **settings}
    on_cpu = Cell(workload=workload, params=params, variant=host, options=shared)
    offloaded = Cell(
        workload=workload, params=params, variant=variant, options=shared | {**options}
    )
    return _Pair(on_cpu, offloaded, component)


def _transforms(scale: Scale) -> Points:
    orders = _ORDERS if scale == "paper" else _ORDERS[:: len(_ORDERS) - 1]
    in_helib = {
        (name, m): _pair("hmult", f"ring-{m}", {}, "cuhelib", {}, name)
        for name in _ROUTINES
        for m in (orders if scale == "paper" else orders[:1])
    }
    return in_helib | {
        (name + suffix, m): _pair(workload, f"ring-{m}", {}, variant, {})
        for name, workload in _ROUTINES.items()
        for variant, suffix in {
            "boostcom": _ON_ENGINE,
            **{g: f" ({g})" for g in guests(workload)},
        }.items()
        for m in orders
    }


def _sums(scale: Scale) -> Points:
    levels = _LEVELS if scale == "paper" else _LEVELS[:: len(_LEVELS) - 1]
    bits = {level: round(log2(load_parameters(_SUMMED).moduli[level])) for level in levels}
    in_helib = {
        (name, size): _pair(
            "pmult", f"{_MULTIPLIED}[log_q={size}]", {}, "cuhelib", options, "Element-wise"
        )
        for name, options in _LAYOUTS.items()
        for size in _MODULUS_BITS
    }
    series = {name + _ON_ENGINE: ("boostcom", options) for name, options in _LAYOUTS.items()}
    series |= {f"({name})": (name, {}) for name in guests("hadd")}
    return in_helib | {
        (name, bits[level]): _pair("hadd", _SUMMED, {"level": level}, *runner)
        for name, runner in series.items()
        for level in levels
    }


def _cells(points: Points) -> list[Cell]:
    return list(dict.fromkeys(cell for pair in points.values() for cell in pair.cells))


def _draw(results: Results, points: Points, x_name: str, x_label: str) -> tuple[Drawing, Any]:
    """Also return the figure's axes, if there is a figure."""
    columns = ["On the CPU (us)", "Offloaded (us)", "Speedup"]
    table = Table(["Series", x_name, "Origin", *columns, "Notes"])
    lines: dict[str, dict[int, float]] = {}
    for (series, x), pair in points.items():
        old, new = pair.seconds(results)
        if new or (old and find_variant(pair.offloaded.variant).built_in):
            ratio = old / new if old and new and gain(results, *pair.cells) else None
            times = (microseconds(seconds) if seconds else "" for seconds in (old, new))
            row = *times, shown(ratio), cautions(results, pair.offloaded, pair.on_cpu)
            behind = (r.cell for r in measured(results, pair.cells))
            table.add(series, x, "measured", *row, cells=behind)
            if ratio:
                lines.setdefault(series, {})[x] = ratio
    if not lines:
        return Drawing(table), None
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 3.6, 1, 1)
    for (series, line), look in zip(lines.items(), cycle(["P-", "o--", "*:", "X-."]), strict=False):
        axes.plot(list(line), list(line.values()), look, label=series)
    axes.axhline(1, color="#444444", linewidth=0.8)
    axes.set(xlabel=x_label, ylabel="speedup over the CPU")
    style.log_y(axes, (1, 2, 5))
    style.legend_above(figure, axes, columns=2)
    note = (
        "Below the line at 1, the CPU is faster. Offloaded times include their transfers.\n"
        "Each side was measured with one host thread, on:"
    )
    style.origin_line(figure, note, measured(results, _cells(points)))
    return Drawing(table, figure), axes


def _draw_transforms(results: Results) -> Drawing:
    x_label = "ring order m (and the length to which the paper pads the transform)"
    drawing, axes = _draw(results, _transforms("paper"), "m", x_label)
    if axes:
        axes.set_xscale("log")
        axes.set_xticks(_ORDERS, [f"{m}\n({transform_size(m)})" for m in _ORDERS], fontsize=7)
        axes.set_xticks([], minor=True)
        axes.get_xticklabels()[-2].set_horizontalalignment("right")  # It is close to the last.
    return drawing


def _draw_sums(results: Results) -> Drawing:
    x_label = "size of the ciphertext modulus, log Q (bits)"
    return _draw(results, _sums("paper"), "log Q", x_label)[0]


TRANSFORMS = Exhibit(
    "thesis-fig-4.11",
    "Offloading the two transforms, as the ring grows",
    _draw_transforms,
    cells=lambda scale: _cells(_transforms(scale)),
    method="BluesteinNTT transforms a polynomial modulo one prime. BluesteinFFT finds the norm of a"
    " polynomial, from which noise is estimated. Each starts and ends in host memory."
    f" {_TIMERS} HElib's routines are those of one multiplication. The paper pads the transform to"
    " the length in brackets, as HElib and cuhelib do, and our engine cuts it into blocks where"
    " that wastes less.",
    deviations=(
        "The paper names only the first and the last m. We take one m for each padded length.",
    ),
)
ELEMENT_WISE = Exhibit(
    "thesis-fig-4.12",
    "Offloading an element-wise operation, as the modulus grows",
    _draw_sums,
    cells=fewer(
        lambda scale: _cells(_sums(scale)), lambda cell: cell.options.get("level") == _LEVELS[0]
    ),
    method="A polynomial is a matrix with a row for each prime. The paper's layout transformation"
    f" sends the whole matrix to the GPU at once, instead of row by row. {_TIMERS} HElib multiplies"
    f" a ciphertext of the set {_MULTIPLIED} by a plaintext, and our engine adds two of {_SUMMED}."
    " Each starts and ends in host memory.",
    deviations=("The paper names neither the operation nor the ring.",),
)
