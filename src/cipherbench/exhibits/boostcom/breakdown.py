"""Where a comparison's time goes on the CPU: by library component, and by step of the circuit."""

from typing import Any

from cipherbench.claims.catalogue import published
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, guests, measured
from cipherbench.exhibits.boostcom.cells import (
    CIRCUITS,
    SETS,
    comparison,
    has_helib,
    profile_of,
    sets_at,
)
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, figures, shown

_PROFILED = comparison("p1-B", "helib", threads=1)
_IN_CUHELIB = comparison("p1-B", "cuhelib", threads=1)
_OFFLOADED = ["BluesteinNTT", "BluesteinFFT", "Element-wise"]
_COMPONENTS = [*_OFFLOADED, "CRT"]
_TOGETHER = "First three together"
_STEPS = ["Extraction", "BivarLT", "BivarEQ", "UnivarLT+EQ", "ShiftMul", "ShiftAdd"]
_HOSTS = ("helib", "cpu")


def _hosts() -> list[str]:
    return [*_HOSTS, *guests("compare", "cpu")]


def _component_cells(scale: Scale) -> list[Cell]:
    return [_PROFILED, _IN_CUHELIB, profile_of(_IN_CUHELIB)] if scale == "paper" else [_PROFILED]


def _component_seconds(record: Record) -> dict[str, float]:
    seconds = {name: record.components_s.get(name, 0) for name in _COMPONENTS}
    seconds["Other"] = (record.median_s or 0) - sum(seconds.values())
    return seconds | {_TOGETHER: sum(seconds[name] for name in _OFFLOADED)}


def _in_cuhelib(results: Results, name: str) -> list[str]:
    """Give a component's time with offloading, and how much of that its kernels take."""
    timed, profiled = map(results.ok, (_IN_CUHELIB, profile_of(_IN_CUHELIB)))
    stages = _OFFLOADED if name == _TOGETHER else [name]
    kernels = sum(k.seconds for k in profiled.kernels if k.stage in stages) if profiled else 0
    return [shown(_component_seconds(timed)[name] if timed else None), shown(kernels or None)]


def _draw_components(results: Results) -> Drawing:
    offloaded = ["In cuhelib (s)", "Its kernels (s)"]
    table = Table(["Component", "Origin", "Time (s)", "Share (%)", *offloaded])
    record, shares = results.ok(_PROFILED), {}
    behind = [r.cell for r in measured(results, _component_cells("paper"))]
    if record and record.median_s:
        for name, part in _component_seconds(record).items():
            shares[name] = 100 * part / record.median_s
            row = figures(part), f"{shares[name]:.1f}", *_in_cuhelib(results, name)
            table.add(name, "measured", *row, cells=behind)
    printed = published("thesis-fig-4.2")["offloaded (%)"]
    table.add(f"{_TOGETHER}, roughly", "quoted", "", printed, "", "")
    if not (record and shares):
        return Drawing(table)
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 2.8, 1, 1)
    colours = ["#0072b2" if name in (*_OFFLOADED, _TOGETHER) else "#bbbbbb" for name in shares]
    places = [y + 0.5 * (name == _TOGETHER) for y, name in enumerate(shares)]
    axes.barh(places, list(shares.values()), color=colours)
    style.mark_published(axes, [printed], places[-1:], f"{style.PUBLISHED} (roughly)")
    axes.set_yticks(places, [f"{name}: {share:.1f}%" for name, share in shares.items()])
    axes.set(xlabel="share of the time of one comparison on p1-B (%)", xlim=(0, 100))
    axes.grid(axis="x")
    axes.invert_yaxis()
    style.legend_above(figure, axes)
    note = "BoostCom offloads the first three. HElib's own timers measured one thread, on:"
    style.origin_line(figure, note, [record])
    return Drawing(table, figure)


def _shares(record: Record) -> dict[str, float]:
    total = sum(record.steps_s.values())
    return {step: 100 * record.steps_s[step] / total for step in _STEPS if step in record.steps_s}


def _draw_steps(results: Results) -> Drawing:
    table = Table(["Set", "Variant", "Origin", "Time (s)", *(f"{step} (%)" for step in _STEPS)])
    records = measured(results, [comparison(name, host) for host in _hosts() for name in SETS])
    for r in records:
        row = (f"{share:.1f}" if (share := _shares(r).get(step)) else "" for step in _STEPS)
        start = r.cell.params, r.cell.variant, "measured", figures(r.median_s or 0)
        table.add(*start, *row, cells=[r.cell])
    host = _HOSTS[not has_helib(results)]
    if not (drawn := [record for record in records if record.cell.variant == host]):
        return Drawing(table)

    figure, [panels] = style.new_figure(style.PAGE_WIDTH, 3.6, 1, 2, sharey=True)
    legend: dict[str, Any] = {}
    for axes, (letter, circuit) in zip(panels, CIRCUITS.items(), strict=True):
        names = [name for name in SETS if name.endswith(letter)]
        for record in (r for r in drawn if r.cell.params in names):
            x, bottom = names.index(record.cell.params), 0.0
            for step, share in _shares(record).items():
                legend[step] = axes.bar(x, share, 0.7, bottom, **style.fill(_STEPS.index(step)))
                bottom += share
            axes.text(x, 101, figures(record.median_s or 0), ha="center", fontsize=6.5)
        axes.set(xticks=range(len(names)), xticklabels=[name[:-2] for name in names])
        axes.set(xlim=(-0.6, len(names) - 0.4), ylim=(0, 108))
        axes.set(title=f"{circuit.capitalize()} circuit", xlabel="parameter set")
    panels[0].set_ylabel("share of the time (%)")
    steps = [step for step in _STEPS if step in legend]
    figure.legend([legend[step] for step in steps], steps, loc="outside upper center", ncols=6)
    note = f"The number above a bar is its whole time in seconds. We measured {host} on:"
    style.origin_line(figure, note, drawn)
    return Drawing(table, figure)


COMPONENTS = Exhibit(
    "thesis-fig-4.2",
    "A comparison's time in HElib, by component",
    _draw_components,
    cells=_component_cells,
    method="We read HElib's own timers during one comparison on the set p1-B, with one thread so"
    " that they add up. BluesteinNTT is the number-theoretic transform, in both directions."
    " BluesteinFFT is the floating-point transform with which HElib estimates noise. Element-wise"
    " work is its products of polynomials and sums of ciphertexts. CRT is the conversion of"
    " residues to big integers and back. The table also has the same timers in cuhelib, which"
    " offloads the first three, and the time of its kernels in a trace by Nsight Systems.",
    deviations=(
        "The paper's caption names the bivariate circuit, and its text the univariate one. We run"
        " the bivariate circuit, which is the one with the caption's d = 6.",
        "HElib does not time the sums inside a key switch, so they count as Other and not as"
        " element-wise work.",
    ),
)
STEPS = Exhibit(
    "thesis-fig-4.3",
    "A comparison's time, by step of the circuit",
    _draw_steps,
    cells=lambda scale: [comparison(name, host) for name in sets_at(scale) for host in _hosts()],
    method="We take the wall time of each step during the timed comparisons. Extraction splits the"
    " integers into digits. The steps named LT and EQ test each pair of digits for less-than and"
    " for equality, and ShiftMul and ShiftAdd combine their answers. The figure shows HElib, or our"
    " cpu variant on a platform without it. The table has both.",
    deviations=(
        "Our circuit interleaves ShiftMul and ShiftAdd, and needs no masks for them. All products"
        " that combine digits or slots count as ShiftMul, and the sums count as ShiftAdd.",
    ),
)
