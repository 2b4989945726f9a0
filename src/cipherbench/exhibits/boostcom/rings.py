"""Power-of-two rings against the paper's."""

from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, guests, sharing
from cipherbench.exhibits.boostcom.cells import measured
from cipherbench.parameters import load_parameters
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, figures, shown

_CLAIMS = {"p9-B": "thesis-claim-32", "p1-B": "thesis-claim-33"}
_WORKLOADS = ("hmult", "compare")


def _bars(name: str, *hosts: str) -> list[tuple[str, str]]:
    """Sets and variants: the power of two and the other ring unoptimised, then optimised."""
    optimised = ((name, variant) for variant in ("boostcom", *guests("compare")))
    return [*((s, host) for host in hosts for s in (f"{name}-pow2", name)), *optimised]


def _pair(params: str, variant: str) -> list[Cell]:
    return [Cell(workload=workload, params=params, variant=variant) for workload in _WORKLOADS]


def _cells(scale: Scale) -> list[Cell]:
    names = list(_CLAIMS)[: 2 if scale == "paper" else 1]
    return [cell for name in names for bar in _bars(name, "helib", "cpu") for cell in _pair(*bar)]


def _finding(results: Results, name: str) -> Finding | str:
    records = measured(results, [_pair(*bar)[1] for bar in _bars(name, "helib")[:2]])
    if len(records) < 2 or len({(r.platform.cpu, r.platform.threads) for r in records}) > 1:
        return "needs HElib on both rings, on one kind of host"
    first, second = (record.median_s or 0 for record in records)
    few, many = (load_parameters(record.cell.params).integers for record in records)
    return Finding(
        first / second,
        "measured",
        tuple(records),
        f"The power of two compares {few} integers at once against {many}. For each integer it is"
        f" {figures(first / few / (second / many))} times as slow.",
    )


def _draw(results: Results) -> Drawing:
    times = ["Multiplication (ms)", "Comparison (ms)", "Per integer (ms)"]
    table = Table(["m", "p", "Slots", "Integers", "Variant", "Origin", *times, "Notes"])
    findings = {claim: _finding(results, name) for name, claim in _CLAIMS.items()}
    for params, variant in (bar for name in _CLAIMS for bar in _bars(name, "helib", "cpu")):
        cells, s = _pair(params, variant), load_parameters(params)
        product, whole = (r.median_s if (r := results.ok(cell)) else None for cell in cells)
        if product or whole:
            row = shown(product, 1e-3), shown(whole, 1e-3), shown(whole, 1e-3 * s.integers)
            ring = s.order, s.plain_modulus, s.slots, s.integers
            table.add(*ring, variant, "measured", *row, results.notes(cells))
    on_helib = measured(results, (cell for name in _CLAIMS for cell in _pair(name, "helib")))
    host = "helib" if on_helib else "cpu"
    absent = set(guests("compare")) - results.variants
    bars = [bar for name in _CLAIMS for bar in _bars(name, host) if bar[1] not in absent]
    places = [x + 0.4 * (x >= len(bars) / 2) for x in range(len(bars))]
    if not (records := measured(results, [cell for bar in bars for cell in _pair(*bar)])):
        return Drawing(table, findings=findings)

    figure, [[axes]] = style.new_figure(1.5 * len(bars), 4.6, 1, 1)
    series = ["one multiplication", "one comparison", "one comparison, for each integer"]
    for number, name in enumerate(series):
        for x, (params, variant) in enumerate(bars):
            if (record := results.ok(_pair(params, variant)[number > 0])) and record.median_s:
                share = load_parameters(params).integers if number == 2 else 1
                place = places[x] + 0.27 * (number - 1)
                bar = axes.bar(
                    place, record.median_s * 1e3 / share, 0.27, label=name, **style.fill(number)
                )
                axes.bar_label(bar, fmt=figures, fontsize=7)
    labels = [f"m = {load_parameters(params).order}\n{variant}" for params, variant in bars]
    axes.set(
        xticks=places,
        xticklabels=labels,
        xlim=(-0.6, len(bars)),
        ylabel="ms",
    )
    style.log_y(axes)
    style.legend_above(figure, axes)
    style.origin_line(figure, "Measured medians, on:", records)
    return Drawing(table, figure, findings)


POWERS_OF_TWO = Exhibit(
    "thesis-fig-4.4",
    "Power-of-two rings against the paper's",
    _draw,
    cells=fewer(_cells, lambda cell: cell.variant != "helib"),
    sides=sharing(lambda cell: (cell.workload, cell.params.removesuffix("-pow2"))),
    method="One multiplication and one bivariate comparison of 64-bit integers. Each power of two"
    " takes its partner's p and log Q. It then has two slots, so each digit has a ciphertext of its"
    " own. The unoptimised bars are HElib's, or our cpu variant's where those are not measured.",
    deviations=(
        "The paper gives no p or Q, and says that the rings have about as many slots; no small p"
        " makes that so. This exhibit compares different rings on purpose.",
        "The bars stand side by side, since stacking means nothing on a log scale.",
    ),
)
