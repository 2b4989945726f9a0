"""Single routines, offloaded and on the CPU."""

from collections.abc import Mapping
from itertools import cycle
from math import log2

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, guests
from cipherbench.exhibits.boostcom.cells import cautions, gain, measured
from cipherbench.parameters import load_parameters
from cipherbench.parameters.model import transform_size
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import Value

_ORDERS = [941, 2047, 4095, 8191, 15797, 30941, 41761]
_ROUTINES = {"BluesteinNTT": "ntt", "BluesteinFFT": "norm"}
_SUMMED = "p10-B"
_LEVELS = [3, 7, 11, 15, 19]
_LAYOUTS: dict[str, dict[str, Value]] = {
    "whole matrix": {},
    "row by row": {"layout_transformation": False},
}
_ONE_THREAD: dict[str, Value] = {"threads": 1}
_OVER_CPU = "The CPU routine is our cpu variant's, with one thread, and not HElib's."

Points = dict[tuple[str, int], tuple[Cell, Cell]]
"""By series and x: the routine on the CPU, and offloaded."""


def _pair(
    workload: str,
    params: str,
    settings: Mapping[str, Value],
    variant: str,
    options: Mapping[str, Value],
) -> tuple[Cell, Cell]:
    on_cpu = Cell(
        workload=workload, params=params, variant="cpu", options={**_ONE_THREAD, **settings}
    )
    return on_cpu, on_cpu.model_copy(
        update={"variant": variant, "options": {**on_cpu.options, **options}}
    )


def _transforms(scale: Scale) -> Points:
    orders = _ORDERS if scale == "paper" else _ORDERS[:: len(_ORDERS) - 1]
    return {
        (name + suffix, m): _pair(workload, f"ring-{m}", {}, variant, {})
        for name, workload in _ROUTINES.items()
        for variant, suffix in {"boostcom": "", **{g: f" ({g})" for g in guests(workload)}}.items()
        for m in orders
    }


def _sums(scale: Scale) -> Points:
    levels = _LEVELS if scale == "paper" else _LEVELS[:: len(_LEVELS) - 1]
    moduli = load_parameters(_SUMMED).moduli
    series = {name: ("boostcom", options) for name, options in _LAYOUTS.items()}
    series |= {f"({name})": (name, {}) for name in guests("hadd")}
    return {
        (name, round(log2(moduli[level]))): _pair("hadd", _SUMMED, {"level": level}, *runner)
        for name, runner in series.items()
        for level in levels
    }


def _cells(points: Points) -> list[Cell]:
    return list(dict.fromkeys(cell for pair in points.values() for cell in pair))


def _draw(
    results: Results, points: Points, x_name: str, ticks: Mapping[int, str], x_label: str
) -> Drawing:
    alone = all(b.variant == "boostcom" for _, b in points.values() if results.ok(b))
    columns = ["cpu (us)", "boostcom (us)" if alone else "Series (us)", "Speedup over cpu"]
    table = Table(["Series", x_name, "Origin", *columns, "Notes"])
    lines: dict[str, dict[int, float]] = {}
    for (series, x), pair in points.items():
        times = list(map(results.time, pair))
        if times[1] or (times[0] and pair[1].variant == "boostcom"):
            ratio = gain(results, *pair)
            table.add(series, x, "measured", *times, shown(ratio), cautions(results, *pair))
            if ratio:
                lines.setdefault(series, {})[list(ticks).index(x)] = ratio
    if not lines:
        return Drawing(table)
    figure, [[axes]] = style.new_figure(7.5, 4.2, 1, 1)
    for (series, line), look in zip(lines.items(), cycle(["P-", "o--", "*:", "X-."]), strict=False):
        axes.plot(list(line), list(line.values()), look, label=series)
    axes.axhline(1, color="#444444", linewidth=0.8)
    axes.set(xticks=range(len(ticks)), xticklabels=list(ticks.values()), xlabel=x_label)
    transfers = "with transfers" if alone else "boostcom with transfers"
    axes.set(ylabel=f"speedup over cpu, {transfers}", ylim=(0, None))
    axes.grid(axis="y")
    style.legend_above(figure, axes)
    style.origin_line(
        figure, "Measured with one host thread, on:", measured(results, _cells(points))
    )
    return Drawing(table, figure)


def _draw_transforms(results: Results) -> Drawing:
    ticks = {m: f"{m}\n({transform_size(m)})" for m in _ORDERS}
    return _draw(
        results, _transforms("paper"), "m", ticks, "m (and the length that the paper pads it to)"
    )


def _draw_sums(results: Results) -> Drawing:
    points = _sums("paper")
    return _draw(results, points, "log Q", {bits: str(bits) for _, bits in points}, "log Q (bits)")


TRANSFORMS = Exhibit(
    "thesis-fig-4.11",
    "Offloading BluesteinNTT and BluesteinFFT, as m grows",
    _draw_transforms,
    cells=lambda scale: _cells(_transforms(scale)),
    method="The forward transform of one polynomial of eight limbs, and the norm of one polynomial,"
    " each from host memory and back. In brackets is the length to which the paper pads the"
    " transform; both variants cut it into blocks where that wastes less.",
    deviations=(
        _OVER_CPU,
        "The paper names only the first and last m; we take one for each length.",
    ),
)
ELEMENT_WISE = Exhibit(
    "thesis-fig-4.12",
    "Offloading an element-wise operation, as Q grows",
    _draw_sums,
    cells=fewer(
        lambda scale: _cells(_sums(scale)), lambda cell: cell.options["level"] == _LEVELS[0]
    ),
    method=f"The sum of two ciphertexts at several levels of {_SUMMED}, from host memory and back.",
    deviations=(_OVER_CPU, "The paper names neither the operation nor the ring."),
)
