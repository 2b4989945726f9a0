"""Power-of-two rings against the rings that the paper chooses."""

from typing import TYPE_CHECKING, NamedTuple

from cipherbench.claims.catalogue import claim
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, guests, measured, sharing
from cipherbench.exhibits.boostcom.means import finding, hosts
from cipherbench.parameters import load_parameters
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, figures, quantity, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CLAIMS = {"p9-B": "thesis-claim-32", "p1-B": "thesis-claim-33"}
_WORKLOADS = ("hmult", "compare")
_HOSTS = ("helib", "cpu")
_TIMES = ["one multiplication", "one comparison", "one comparison, for each integer"]


class _Slowdown(NamedTuple):
    """A comparison's time in the power-of-two ring, over that in its partner."""

    whole: float
    per_integer: float
    records: tuple[Record, Record]


def _bars(name: str, *hosts: str) -> list[tuple[str, str]]:
    """List the set and variant of each bar: both rings on each host, then the optimised ring."""
    optimised = ((name, variant) for variant in ("cuhelib", *guests("compare")))
    return [*((s, host) for host in hosts for s in (f"{name}-pow2", name)), *optimised]


def _pair(params: str, variant: str) -> list[Cell]:
    return [Cell(workload=workload, params=params, variant=variant) for workload in _WORKLOADS]


def _cells(scale: Scale) -> list[Cell]:
    names = list(_CLAIMS)[: 2 if scale == "paper" else 1]
    return [cell for name in names for bar in _bars(name, *_HOSTS) for cell in _pair(*bar)]


def _slowdown(results: Results, name: str, host: str) -> _Slowdown | None:
    records = measured(results, [_pair(*bar)[1] for bar in _bars(name, host)[:2]])
    if len(records) < 2:
        return None
    one, another = (record.platform for record in records)
    if not one.has_cpu_of(another) or one.threads != another.threads:
        return None
    first, second = (record.median_s or 0 for record in records)
    few, many = (load_parameters(record.cell.params).integers for record in records)
    return _Slowdown(first / second, first / few / (second / many), (records[0], records[1]))


def _finding(results: Results, name: str) -> Finding | str:
    if not (found := _slowdown(results, name, "helib")):
        return "This claim needs a comparison by HElib in both rings, on the same kind of host."
    few, many = (load_parameters(record.cell.params).integers for record in found.records)
    own, other = (record.security_bits for record in found.records)
    text = (
        f"For each integer, HElib takes {quantity(found.per_integer, 'x')} as long in the"
        f" power-of-two ring, against {claim(_CLAIMS[name]).as_published} published. One whole"
        f" comparison takes {quantity(found.whole, 'x')} as long there, but handles {few} integers"
        f" against {many}. The rings have {own} and {other} bits of security."
    )
    cells = (record.cell for record in found.records)
    return finding(results, found.per_integer, cells, text, hosts([found.records]))


def _table(results: Results) -> Table:
    times = ["Multiplication (ms)", "Comparison (ms)", "Per integer (ms)"]
    added = ["Slowdown", "Slowdown per integer", "Security (bits)"]
    table = Table(["m", "p", "Slots", "Integers", "Variant", "Origin", *times, *added, "Notes"])
    for name in _CLAIMS:
        for params, variant in _bars(name, *_HOSTS):
            if not (records := measured(results, cells := _pair(params, variant))):
                continue
            s = load_parameters(params)
            product, whole = (r.median_s if r else None for r in map(results.ok, cells))
            found = _slowdown(results, name, variant) if params != name else None
            table.add(
                *(s.order, s.plain_modulus, s.slots, s.integers, variant, "measured"),
                *(shown(product, 1e-3), shown(whole, 1e-3), shown(whole, 1e-3 * s.integers)),
                *(shown(found and found.whole), shown(found and found.per_integer)),
                *(records[-1].security_bits, results.notes(cells)),
                cells=(r.cell for r in (*records, *(found.records if found else ()))),
            )
    for name, id_ in _CLAIMS.items():
        start = load_parameters(f"{name}-pow2").order, "", "", "", "helib", "quoted"
        note = "The thesis says that its rings have about as many slots."
        table.add(*start, "", "", "", "", claim(id_).value, "", note)
    return table


def _draw_times(axes: "Axes", results: Results, bars: list[tuple[str, str]]) -> None:
    heights: dict[str, list[float | None]] = {title: [] for title in _TIMES}
    for params, variant in bars:
        records = map(results.ok, _pair(params, variant))
        product, whole = (record.median_s if record else None for record in records)
        each = whole and whole / load_parameters(params).integers
        for title, seconds in zip(_TIMES, (product, whole, each), strict=True):
            heights[title].append(seconds and 1e3 * seconds)
    labels = [f"{load_parameters(params).order}\n{variant}" for params, variant in bars]
    style.grouped_bars(axes, labels, heights)
    axes.tick_params(axis="x", labelsize=7)
    axes.set(title="Times", xlabel="ring order m, and variant", ylabel="time (ms)")
    style.log_y(axes)


def _draw_slowdowns(axes: "Axes", results: Results, host: str) -> None:
    found = [_slowdown(results, name, host) for name in _CLAIMS]
    for x, slowdown in enumerate(found):
        for number, height in enumerate(slowdown[:2] if slowdown else (), 1):
            bar = axes.bar(x + 0.4 * (number - 1.5), height, 0.4, **style.fill(number))
            axes.bar_label(bar, fmt=figures, fontsize=7, padding=9)
    if host == "helib":
        values = [claim(id_).value for id_ in _CLAIMS.values()]
        style.mark_published(axes, [x + 0.2 for x in range(len(values))], values)
    orders = ([load_parameters(s).order for s in (f"{name}-pow2", name)] for name in _CLAIMS)
    labels = [f"{power} over\n{other}" for power, other in orders]
    axes.set_xticks(range(len(labels)), labels, fontsize=7)
    axes.axhline(1, color="#444444", linewidth=0.8)
    axes.set(title="Cost of a power of two", xlabel="ring orders m", xlim=(-0.6, len(labels) - 0.4))
    axes.set(ylabel=f"ratio of the times on {host}", ymargin=0.2)
    style.log_y(axes)


def _draw(results: Results) -> Drawing:
    table = _table(results)
    findings = {id_: _finding(results, name) for name, id_ in _CLAIMS.items()}
    on_helib = measured(results, (cell for name in _CLAIMS for cell in _pair(name, "helib")))
    host = "helib" if on_helib else "cpu"
    absent = set(guests("compare")) - results.variants
    bars = [bar for name in _CLAIMS for bar in _bars(name, host) if bar[1] not in absent]
    if not (records := measured(results, [cell for bar in bars for cell in _pair(*bar)])):
        return Drawing(table, findings=findings)
    figure, [panels] = style.new_figure(style.PAGE_WIDTH, 3.8, 1, 2, width_ratios=[len(bars), 2.4])
    _draw_times(panels[0], results, bars)
    _draw_slowdowns(panels[1], results, host)
    style.legend_above(figure, *panels)
    note = "The two rings of a pair differ in security, which the table gives. Medians measured on:"
    style.origin_line(figure, note, records)
    return Drawing(table, figure, findings)


POWERS_OF_TWO = Exhibit(
    "thesis-fig-4.4",
    "Power-of-two rings against the rings that the paper chooses",
    _draw,
    cells=fewer(_cells, lambda cell: cell.variant not in ("helib", "cuhelib")),
    sides=sharing(lambda cell: (cell.workload, cell.params.removesuffix("-pow2"))),
    method="We time one multiplication, and one comparison of 64-bit integers by the bivariate"
    " circuit. Each power-of-two ring takes the plaintext modulus p and the modulus size log Q of"
    " its partner. It then has only two slots, so each digit needs a ciphertext of its own. The"
    " slowdown is its comparison's time over its partner's. The unoptimised bars are HElib's, or"
    " those of our cpu variant where HElib is not measured. The optimised bars are cuhelib's.",
    deviations=(
        "The paper gives neither p nor Q, and says that the rings have about as many slots. No"
        " small p makes that so, so we judge its claims on the time for each integer.",
        "This exhibit compares different rings on purpose, and they differ in security too.",
        "The bars stand side by side, since stacking means nothing on a logarithmic scale.",
    ),
)
