"""The applications' speedups over HElib, from encrypted input to encrypted result."""

from collections.abc import Mapping
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, cast

from cipherbench.claims.catalogue import claim
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, gain, measured, server_gain
from cipherbench.exhibits.boostcom import charts
from cipherbench.exhibits.boostcom.applications import speedup_claims
from cipherbench.exhibits.boostcom.applications.cells import (
    CLIENT,
    FULL,
    GPU_ONLY,
    HE_BOOSTER,
    HELIB,
    HETEROGENEOUS,
    MANAGED,
    NAMES,
    SCALING,
    Series,
    kept_at,
    mean_without_client,
    names_at,
    plug_in_series,
    size_of,
)
from cipherbench.exhibits.boostcom.applications.speedup_claims import BEST, MARGIN, over_helib
from cipherbench.exhibits.boostcom.cells import (
    CUHELIB,
    EQUAL_SECURITY,
    HELIB_THREADS,
    SMALL_LOOPS,
    cautions,
)
from cipherbench.exhibits.boostcom.means import MEAN, coverage
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUMMARY_ROWS = {"mean": MEAN, "best": "Best application"}
_SHARED_TESTS = (
    "Our circuits test the digits of several comparisons in one batch, and digit threads share all"
    " of them. The paper does not say whether its comparisons overlap."
)


class _Contents(NamedTuple):
    """What one of the three exhibits shows."""

    series: Mapping[str, Series]
    claims: tuple[str, ...]
    quoted: Mapping[str, Mapping[str, str]]
    """Under "mean" or "best", the claim that holds the published value of each series."""

    @property
    def published(self) -> dict[str, dict[str, float]]:
        return {
            summary: {title: claim(id_).value for title, id_ in ids.items()}
            for summary, ids in self.quoted.items()
        }


def _table(results: Results, contents: _Contents) -> Table:
    ratios = ["Speedup over helib", "Without the client"]
    table = Table(
        ["Application", "Size", "Series", "Origin", "Time (s)", "Client (s)", *ratios, "Notes"]
    )
    rows = {"baseline (helib)": HELIB, **contents.series}
    for name, (title, series) in product(NAMES, rows.items()):
        if r := results.ok(cell := series(name)):
            helib = HELIB(name)
            table.add(
                *(name, size_of(cell), title, "measured"),
                *(shown(r.median_s), shown(r.costs.client_s), shown(gain(results, helib, cell))),
                *(shown(server_gain(results, helib, cell)), cautions(results, cell, helib)),
                cells=(record.cell for record in measured(results, [cell, helib])),
            )
    for title, series in contents.series.items():
        if not (found := over_helib(results, series)).lacking:
            means = found.mean, mean_without_client(results, found)
            row = *map(shown, means), coverage([found], "applications")
            table.add(MEAN, "", title, "measured", "", "", *row, cells=found.cells)
    for summary, values in contents.published.items():
        for title, value in values.items():
            note = "The paper runs all five applications at full size, on an RTX 3090."
            table.add(_SUMMARY_ROWS[summary], "", title, "quoted", "", "", value, "", note)
    return table


def _figure(results: Results, contents: _Contents) -> "Figure | None":
    bars = {title: over_helib(results, series) for title, series in contents.series.items()}
    if not any(found.gains for found in bars.values()):
        return None
    figure, [[axes]] = style.new_figure(style.PAGE_WIDTH, 3.8, 1, 1)
    charts.speedup_bars(axes, NAMES, bars, "helib", contents.published)
    axes.set_xlabel("application")
    style.legend_above(figure, axes, columns=4)
    drawn = product((HELIB, *contents.series.values()), NAMES)
    records = measured(results, (series(name) for series, name in drawn))
    style.origin_line(figure, charts.bars_note(bars.values()), records)
    return cast("Figure", figure)


def _draw(contents: _Contents, results: Results) -> Drawing:
    extra = {k: s for k, s in plug_in_series().items() if measured(results, map(s, NAMES))}
    contents = contents._replace(series={**contents.series, **extra})
    return Drawing(
        _table(results, contents),
        _figure(results, contents),
        speedup_claims.findings(results, contents.claims),
        speedup_claims.second_answers(results, contents.claims),
    )


def _cells(contents: _Contents, scale: Scale) -> list[Cell]:
    """List the cells that are drawn, and those that the claims' reasons and second answers need."""
    names, own = names_at(scale), (HELIB, *contents.series.values(), *plug_in_series().values())
    behind = (cell for name in names for cell in speedup_claims.cells_behind(contents.claims, name))
    drawn = (series(name) for series in own for name in names)
    return kept_at(scale, list(dict.fromkeys([*drawn, *behind])))


def _exhibit(id_: str, title: str, contents: _Contents, method: str, *deviations: str) -> Exhibit:
    return Exhibit(
        id_,
        title,
        partial(_draw, contents),
        cells=partial(_cells, contents),
        method=f"Each time is one whole run of an application. {CUHELIB} {method} The slot manager"
        " packs half-empty ciphertexts together, and non-blocking comparison overlaps comparisons"
        f" with other work, which only private_q has. The baseline has neither. {HELIB_THREADS}"
        f" {EQUAL_SECURITY}",
        deviations=(SCALING, CLIENT, _SHARED_TESTS, SMALL_LOOPS, *deviations),
    )


_ADDED = {"+ slot manager": MANAGED, "+ non-blocking": FULL}
CUMULATIVE = _exhibit(
    "thesis-fig-4.9",
    "BoostCom on five applications",
    _Contents(
        {"hybrid CPU/GPU": HETEROGENEOUS, **_ADDED},
        ("thesis-claim-34", "thesis-claim-35"),
        {"mean": {"hybrid CPU/GPU": "thesis-claim-34", "+ slot manager": "thesis-claim-35"}},
    ),
    "The first series offloads from all host threads, and each later one adds to the one before.",
)
AGAINST_HE_BOOSTER = _exhibit(
    "boostcom-fig-8",
    "BoostCom and HE-Booster, an earlier GPU accelerator, on five applications",
    _Contents(
        {"HE-Booster": HE_BOOSTER, "BoostCom": FULL},
        ("boostcom-claim-01", BEST, "boostcom-claim-03", MARGIN),
        {
            "mean": {"HE-Booster": "boostcom-claim-03", "BoostCom": "boostcom-claim-01"},
            "best": {"BoostCom": BEST},
        },
    ),
    "BoostCom is cuhelib with every optimisation. HE-Booster is cuhelib with only the transforms"
    " and a fused key switch on the GPU, and it runs the same circuits as the baseline.",
    "HE-Booster fuses a key switch's transforms with its products. Linking reaches only the"
    " products, because HElib works out each digit from the one before it on the host. The keys"
    " stay on the GPU, but the transformed digits travel there again.",
)
BREAKDOWN = _exhibit(
    "boostcom-fig-9",
    "What each of BoostCom's optimisations is worth to an application",
    _Contents(
        {"GPU-only": GPU_ONLY, "heterogeneous": HETEROGENEOUS, **_ADDED},
        ("boostcom-claim-05",),
        {"mean": {"GPU-only": "boostcom-claim-05", "+ slot manager": "thesis-claim-35"}},
    ),
    "GPU-only has one host thread for everything, heterogeneous has one for each core, and each"
    " later series adds to the one before.",
    "The paper does not say whether threads or the slot manager come first. We follow its Table 5.",
)
