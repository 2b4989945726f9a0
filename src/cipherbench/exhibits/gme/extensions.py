"""What each of GME's extensions is worth, and more memory on the chip."""

from collections.abc import Callable
from statistics import mean

from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, measured
from cipherbench.exhibits.gme.cells import (
    ASSUMED,
    BASELINE,
    CNOC,
    LABS,
    MOD,
    ORDERED,
    STEPS,
    WMAC,
    Options,
    counter,
    model,
    ratio,
)
from cipherbench.exhibits.gme.claims import finding, numbered, printed
from cipherbench.exhibits.overview.deep.cells import ONE_CIRCUIT, THREE, TITLES
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

_GROUPS = [TITLES[name] for name in THREE]
_METRICS = {
    "utilisation": ("Compute units busy (%)", 0.01),
    "dram_utilisation": ("DRAM busy (%)", 0.01),
    "dram_bytes": ("DRAM traffic (GB)", 1e9),
    "l2_bytes": ("L2 traffic (GB)", 1e9),
    "cycles_per_transaction": ("Cycles per transaction", 1),
    "cycles_per_instruction": ("Cycles per instruction", 1),
}
_SIZES = ("7.5", "11.5", "15.5", "23.5", "31.5", "63.5")
_SCHEDULERS = {"LABS": LABS, "LABS's order only": ORDERED}
_MODELLED = "Modelled: an MI100 with GME's extensions, on the graphs of our circuits."


def _cells(each: list[Options]) -> Callable[[Scale], list[Cell]]:
    return lambda scale: [
        model(name, options)
        for name in THREE[: 1 if scale == "quick" else None]
        for options in each
    ]


_step_cells = _cells(list(STEPS.values()))


def _draw_metrics(results: Results) -> Drawing:
    table = Table(["Workload", "Machine", "Origin", *(title for title, _ in _METRICS.values())])
    for name in THREE:
        for step, options in STEPS.items():
            if record := results.ok(model(name, options)):
                values = (shown(record.counters[k], unit) for k, (_, unit) in _METRICS.items())
                table.add(TITLES[name], step, "modelled", *values)
    saved = finding(
        (ratio(results, name, CNOC, BASELINE, "dram_bytes") for name in THREE),
        "This is DRAM traffic, in the mean. LDS holds 15 limbs, and a ciphertext has up to 48.",
        lambda shares: 100 * (1 - mean(shares)),
    )
    if not table.rows:
        return Drawing(table, findings=numbered({6: saved}))
    figure, panels = style.new_figure(9.5, 5.4, 2, 3)
    for axes, (metric, (title, unit)) in zip(panels.flat, _METRICS.items(), strict=True):
        traffic = metric.endswith("bytes")
        bars = {
            step: [
                ratio(results, name, options, BASELINE, metric)
                if traffic
                else (counter(results, model(name, options), metric) or 0) / unit
                for name in THREE
            ]
            for step, options in STEPS.items()
        }
        style.grouped_bars(axes, _GROUPS, bars)
        axes.set_title(title.replace("(GB)", "over the MI100's"))
        axes.tick_params(axis="x", labelsize=8)
    style.legend_above(figure, *panels.flat)
    style.origin_line(figure, _MODELLED, [])
    return Drawing(table, figure, numbered({6: saved}))


def _draw_speedups(results: Results) -> Drawing:
    table = Table(["Machine", "Origin", *_GROUPS])
    bars = {k: [ratio(results, name, BASELINE, o) for name in THREE] for k, o in STEPS.items()}
    for step, gains in bars.items():
        if any(gains):
            table.add(step, "modelled", *map(shown, gains))
    ordered = min(ratio(results, name, WMAC, ORDERED) or 0 for name in THREE)
    findings = {
        5: finding(
            (ratio(results, name, MOD, WMAC) for name in THREE),
            "With MOD the workloads already wait for DRAM, so faster arithmetic gains little.",
            lambda gains: 100 * (mean(gains) - 1),
        ),
        14: finding(
            (ratio(results, name, WMAC, LABS) for name in THREE),
            "Fifteen routers at work on different limbs evict each other's. With each block spread"
            f" over all units, LABS's order alone gains at least {ordered:.2f}x.",
            min,
        ),
    }
    if not table.rows:
        return Drawing(table, findings=numbered(findings))
    figure, [[axes]] = style.new_figure(7.5, 3.4, 1, 1)
    style.grouped_bars(axes, _GROUPS, bars)
    axes.set_ylabel("Speedup over the MI100")
    axes.grid(axis="y")
    style.legend_above(figure, axes)
    style.origin_line(figure, _MODELLED, [])
    return Drawing(table, figure, numbered(findings))


def _sized(options: Options, size: str) -> Options:
    return options | ({} if size == _SIZES[0] else {"lds_mib": size})


_memory_cells = _cells([_sized(o, size) for o in _SCHEDULERS.values() for size in _SIZES])


def _memory_finding(number: int, speedup: float | None) -> Finding | str:
    """Speedups this near 1 can agree within the verdict's share while their gains do not."""
    cause = "Keys and plaintexts are read once whatever LDS holds, and a raised digit is 16 MiB."
    if speedup:
        gains = f"{speedup - 1:.0%} faster, and the paper's {printed(number) - 1:.0%}"
        cause = f"Ours is {gains}. {cause}"
    return finding([speedup], cause)


def _draw_memory(results: Results) -> Drawing:
    table = Table(["Workload", "Scheduler", "Origin", *(f"{size} MiB" for size in _SIZES)])
    figure, [panels] = style.new_figure(7.5, 3.4, 1, 2, sharey=True)
    for axes, (scheduler, options) in zip(panels, _SCHEDULERS.items(), strict=True):
        for number, (name, marker) in enumerate(zip(THREE, "os^", strict=True)):
            gains = [ratio(results, name, options, _sized(options, size)) for size in _SIZES]
            if any(gains):
                table.add(TITLES[name], scheduler, "modelled", *map(shown, gains))
                look = {"color": style.fill(number + 1)["color"], "marker": marker}
                axes.plot(list(map(float, _SIZES)), gains, label=TITLES[name], **look)
        axes.set(title=scheduler, xlabel="LDS of all compute units (MiB)")
        axes.grid(axis="y")
    panels[0].set_ylabel(f"Speedup over {_SIZES[0]} MiB")
    findings = {
        number: _memory_finding(number, ratio(results, name, LABS, _sized(LABS, "15.5")))
        for number, name in enumerate(THREE, 24)
    }
    if not measured(results, _memory_cells("paper")):
        return Drawing(table, findings=numbered(findings))
    style.legend_above(figure, *panels)
    style.origin_line(figure, _MODELLED, [])
    return Drawing(table, figure, numbered(findings))


METRICS = Exhibit(
    "gme-fig-6",
    "Utilisation, traffic and cycles, as the extensions add up",
    _draw_metrics,
    cells=_step_cells,
    method="From the simulator, for one ciphertext, iteration or image. Cycles per transaction are"
    " the mean latency of the level that serves it, without queueing. Cycles per instruction are"
    " all of a SIMD unit's over its arithmetic instructions, of which MOD has far fewer.",
    deviations=("L1 is not modelled, so L2's traffic is shown in its place.", ASSUMED, ONE_CIRCUIT),
)
SPEEDUPS = Exhibit(
    "gme-fig-7",
    "Speedup as the extensions add up",
    _draw_speedups,
    cells=_step_cells,
    method="The simulator's time for the MI100 over that with each extension and those before it.",
    deviations=(
        "The last bar is ours. It keeps LABS's order but spreads every block over all compute"
        " units, as the paper's hashed address space suggests.",
        ASSUMED,
    ),
)
MEMORY = Exhibit(
    "gme-fig-8",
    "Speedup with more memory on the chip",
    _draw_memory,
    cells=fewer(_memory_cells, lambda cell: cell.options.get("lds_mib") not in _SIZES[3:]),
    method="The simulator's time with all extensions and 7.5 MiB of LDS, over that with more.",
    deviations=(
        "The paper's 15.5 MB is LDS alone here, as in its Figure 8. Its Table 6 counts L2 in.",
        ASSUMED,
    ),
)
