"""HVAdd and HVMul: their times, how they scale, and their power."""

from collections.abc import Iterator

from cipherbench.catalogue import published
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, gain, label, measured
from cipherbench.exhibits.multigpu.cells import TITLES, UNBUILT, unbuilt_claims, variants
from cipherbench.records import Cell, Kind, Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import Value, Variant
from cipherbench.workloads import WORKLOADS

_NAMES = ("hvadd", "hvmul")
_THREADS, _UNITS = (1, 2, 4, 8, 16), (1, 2, 4, 8, 16, 20)
_CPU_BATCH = 16
_STAND_IN = (
    "Cingulata is not run. OpenFHE and cpu stand in for it, and both divide each operation among"
    " the threads, where Cingulata gives each thread whole operations."
)


def _cells(name: str, variant: Variant, kind: Kind = "timing") -> list[Cell]:
    """For each number of units."""
    each: list[dict[str, Value]] = [{"threads": n, "batch": _CPU_BATCH} for n in _THREADS]
    return [
        Cell(workload=name, params="fv-vectors", variant=variant.name, options=options, kind=kind)
        for options in ([{}] if variant.device == "gpu" else each)
    ]


def _series(device: str | None = None) -> Iterator[tuple[str, Variant]]:
    return ((name, variant) for name in _NAMES for variant in variants(name, device))


def _timed(scale: Scale) -> list[Cell]:
    return [c for pair in _series("gpu" if scale == "quick" else None) for c in _cells(*pair)]


def _system(variant: Variant) -> str:
    return label(variant) + ", standing in for Cingulata" * (variant.device == "cpu")


def _padded(values: list[str]) -> list[str]:
    return values + [""] * (len(_UNITS) - len(values))


def _draw_times(results: Results) -> Drawing:
    table = Table(["Workload", "System", "Origin", *(f"{n} units (s)" for n in _UNITS), "Notes"])
    for name in _NAMES:
        length = WORKLOADS[name].settings_model().batch
        for variant in variants(name):
            records = list(map(results.ok, cells := _cells(name, variant)))
            times = [shown(r.median_s * length) if r and r.median_s else "" for r in records]
            origin = "measured" if variant.device == "gpu" else "derived"
            if any(times):
                table.add(
                    TITLES[name], _system(variant), origin, *_padded(times), results.notes(cells)
                )
        for system, quoted in published("multigpu-tab-4")[TITLES[name]].items():
            table.add(TITLES[name], system, "quoted", *_padded(quoted), "")
    return Drawing(table, findings=unbuilt_claims("multigpu-tab-4"))


def _draw_scaling(results: Results) -> Drawing:
    table = Table(["Workload", "System", "Origin", *(f"{n} units" for n in _UNITS)])
    figure, [panels] = style.new_figure(7, 3.6, 1, 2, sharey=True)
    for name, axes in zip(_NAMES, panels, strict=True):
        for variant in variants(name, "cpu"):
            gains = [gain(results, _cells(name, variant)[0], c) for c in _cells(name, variant)]
            if any(gains):
                table.add(
                    TITLES[name], _system(variant), "measured", *_padded(list(map(shown, gains)))
                )
                look = {"color": variant.colour, "marker": variant.marker}
                axes.plot(_THREADS, gains, label=f"{variant.name}, measured", **look)
        quoted = published("multigpu-tab-4")[TITLES[name]].items()
        for (system, times), marker in zip(quoted, "x+1", strict=True):
            ratios = [times[0] / time for time in times]
            table.add(TITLES[name], system, "quoted", *_padded(list(map(shown, ratios))))
            look = {"color": "#666", "marker": marker, "linestyle": ":"}
            axes.plot(_UNITS[: len(times)], ratios, label=f"{system}, quoted", **look)
        style.log_x(axes)
        axes.set(title=TITLES[name], xlabel="Threads or GPUs", xticks=_THREADS)
    panels[0].set_ylabel("Speedup over one unit")
    if not (records := measured(results, _scaling_cells("paper"))):
        return Drawing(table)
    style.legend_above(figure, *panels, columns=3)
    style.origin_line(figure, "Quoted from the paper's Table 4, and measured on:", records)
    return Drawing(table, figure)


def _scaling_cells(scale: Scale) -> list[Cell]:
    return [c for pair in _series("cpu") for c in _cells(*pair)] if scale == "paper" else []


def _power_cells(scale: Scale) -> list[Cell]:
    """A processor's sensor covers all of its cores, so only the most threads are of use."""
    return [_cells(*pair, "power")[-1] for pair in _series("gpu" if scale == "quick" else None)]


def _draw_power(results: Results) -> Drawing:
    table = Table(["Workload", "Variant", "Origin", "Units", "Power (W)", "For each unit (W)"])
    bars: dict[str, dict[str, float]] = {}
    for r in (records := measured(results, _power_cells("paper"))):
        watts, units = r.counters["watts"], int(r.cell.options.get("threads", 1))
        bars.setdefault(r.cell.variant, {})[r.cell.workload] = watts / units
        row = units, shown(watts), shown(watts / units)
        table.add(TITLES[r.cell.workload], r.cell.variant, "measured", *row)
    if not records:
        return Drawing(table, findings=unbuilt_claims("multigpu-fig-8"))
    figure, [[axes]] = style.new_figure(5, 3.4, 1, 1)
    series = {variant: list(map(watts.get, _NAMES)) for variant, watts in bars.items()}
    style.grouped_bars(axes, [TITLES[name] for name in _NAMES], series)
    style.log_y(axes)
    axes.set_ylim(bottom=min(min(watts.values()) for watts in bars.values()) / 10)
    axes.set_ylabel("Mean power for each\nthread or GPU (W)")
    style.legend_above(figure, axes)
    style.origin_line(figure, "Measured on:", records)
    return Drawing(table, figure, unbuilt_claims("multigpu-fig-8"))


TIMES = Exhibit(
    "multigpu-tab-4",
    "Time of 500 additions and of 250 multiplications",
    _draw_times,
    cells=_timed,
    method="Medians on fv-vectors. A unit is a thread or a GPU. A GPU takes the whole vectors. A"
    f" CPU takes {_CPU_BATCH} pairs, which no cache holds, and its time is scaled to the whole.",
    deviations=(_STAND_IN, "The quoted rows ran on other hardware, so no ratio to them is given."),
    unbuilt=UNBUILT,
)
SCALING = Exhibit(
    "multigpu-fig-7",
    "Speedup of HVAdd and HVMul with more units",
    _draw_scaling,
    cells=_scaling_cells,
    method="The time on one thread over that on more, from the cells of multigpu-tab-4.",
    deviations=(_STAND_IN,),
    unbuilt=UNBUILT,
)
POWER = Exhibit(
    "multigpu-fig-8",
    "Power of HVAdd and HVMul",
    _draw_power,
    cells=_power_cells,
    method="Energy over time during about four seconds of calls, whose results are then checked."
    " NVML gives the whole card's energy, and RAPL that of all processor packages. A host without"
    " such a sensor has no bar.",
    deviations=(_STAND_IN,),
    unbuilt=UNBUILT,
)
