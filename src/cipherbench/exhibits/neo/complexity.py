"""How many operations a key switch takes, and how well they fill the tensor cores."""

import math

from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, gain, measured, sharing
from cipherbench.exhibits.neo.cells import IN_SMALL_BATCHES, SET, TOP, key_switch
from cipherbench.exhibits.neo.model import FP64_FRAGMENT, INT8_FRAGMENT, Sizes, valid_share
from cipherbench.parameters import load_parameters
from cipherbench.records import Cell
from cipherbench.tables import Table, figures, shown

_METHODS = {"Hybrid": key_switch(klss=False), "KLSS": key_switch()}
_TRACED = {
    "Mod Up": ["mod_up convert"],
    "NTT": ["mod_up forward"],
    "Inner Product": ["inner_product multiply"],
    "Inverse NTT": ["recover_limbs inverse", "mod_down inverse"],
    "Recover Limbs": ["recover_limbs convert"],
    "Mod Down": ["mod_down convert"],
    "Other NTTs": ["mod_up inverse", "mod_down forward"],
    "Scalings": ["mod_up affine", "recover_limbs affine", "mod_down affine"],
}
_TIMED_LEVELS = (7, 15, 23, 30, 31, TOP)
_RADIX = 16


def _printed(sizes: Sizes) -> dict[str, tuple[str, int]]:
    """The paper's formulas, with l as the number of limbs."""
    limbs, alpha, beta = sizes.limbs, sizes.special, len(sizes.digits)
    auxiliary, key_digits, extended = sizes.auxiliary, len(sizes.key_digits), limbs + alpha
    lower = {"Mod Down": ("2 (l alpha + l)", 2 * (limbs * alpha + limbs))}
    if not auxiliary:
        return lower | {
            "Mod Up": ("beta l alpha", beta * limbs * alpha),
            "NTT": ("beta (l + alpha)", beta * extended),
            "Inner Product": ("2 beta (l + alpha)", 2 * beta * extended),
            "Inverse NTT": ("2 beta (l + alpha)", 2 * beta * extended),
        }
    return lower | {
        "Mod Up": ("beta alpha alpha'", beta * alpha * auxiliary),
        "NTT": ("beta alpha'", beta * auxiliary),
        "Inner Product": ("beta-tilde beta alpha'", key_digits * beta * auxiliary),
        "Inverse NTT": ("2 beta-tilde alpha'", 2 * key_digits * auxiliary),
        "Recover Limbs": ("2 alpha' (l + alpha)", 2 * auxiliary * extended),
    }


def _draw_counts(results: Results) -> Drawing:
    table = Table(["Method", "Step", "Origin", "Printed", "Its value", "Instrumented"])
    for method, cell in _METHODS.items():
        printed = _printed(Sizes.at_levels(load_parameters(SET), method == "KLSS")[TOP])
        record = results.ok(cell)
        counts = record.work.limb_operations if record and record.work else {}
        for step, keys in _TRACED.items():
            traced = sum(counts.get(key, 0) for key in keys)
            if traced or step in printed:
                table.add(method, step, "derived", *printed.get(step, ("", "")), traced or "")
    return Drawing(table)


def _on_each_core(level: int) -> list[Cell]:
    return [key_switch(level=level, ip_cores=cores) for cores in ("cuda", "tensor")]


def _threshold(results: Results, shares: list[float]) -> Finding | str:
    gains = {shares[level]: gain(results, *_on_each_core(level)) or 0 for level in _TIMED_LEVELS}
    if not all(gains.values()):
        return f"needs keyswitch on {SET} at six levels, with IP on each kind of core"
    records = tuple(measured(results, (c for k in _TIMED_LEVELS for c in _on_each_core(k))))
    losing = max((share for share, ratio in gains.items() if ratio <= 1), default=0)
    winning = [share for share in gains if share > losing]
    if not winning:
        ratio = figures(1 / gains[losing])
        text = f"At no share. At {losing:.0f}% they make a key switch {ratio} times as long."
        return Finding(math.inf, "measured", records, text)
    text = f"Midway to the lowest timed share from which tensor cores win: {min(winning):.0f}%."
    return Finding((losing + min(winning)) / 2, "measured", records, text)


def _draw_fractions(results: Results) -> Drawing:
    parameters = load_parameters(SET)
    levels = Sizes.at_levels(parameters, klss=True)
    bconv = levels[TOP].auxiliary, levels[TOP].digits[0]
    series = {
        "NTT": [valid_share(_RADIX, _RADIX)] * len(levels),
        "BConv": [valid_share(*bconv)] * len(levels),
        "IP": [valid_share(len(sizes.key_digits), len(sizes.digits)) for sizes in levels],
    }
    times = ["Key switch with IP on CUDA cores (us)", "On tensor cores (us)"]
    table = Table(["Level", "Origin", *(f"{name} (%)" for name in series), *times])
    for level in range(len(levels)):
        table.add(level, "derived", *(shown(shares[level]) for shares in series.values()), "", "")
        if any(timed := [results.time(cell) for cell in _on_each_core(level)]):
            table.add(level, "measured", *[""] * len(series), *timed)

    figure, [[axes]] = style.new_figure(7, 3.2, 1, 1)
    for number, (name, shares) in enumerate(series.items()):
        look = {"color": style.fill(number + 1)["color"], "ls": ("-", ":", "--")[number]}
        axes.step(range(len(levels)), shares, where="mid", label=name, lw=2, **look)
    axes.axhline(80, color="black", lw=0.6, label="the paper's threshold for IP")
    axes.set(xlabel="level", ylabel="valid share of the FP64 products (%)", ylim=(0, 105))
    style.legend_above(figure, axes)
    style.origin_line(figure, f"Derived from the sizes of {SET}.", [])
    four_step, stages = 2 * math.isqrt(parameters.degree), math.log(parameters.degree, _RADIX)
    terms = f"A value takes {four_step} terms against {stages * _RADIX:.0f}."

    def filled(fragment: tuple[int, int]) -> str:
        return "{} columns of {} terms, in a fragment of {} by {}.".format(*bconv, *fragment)

    return Drawing(
        table,
        figure,
        {
            "neo-claim-09": Finding(four_step / (stages * _RADIX), "derived", explanation=terms),
            "neo-claim-10": Finding(
                valid_share(*bconv, INT8_FRAGMENT), "derived", (), filled(INT8_FRAGMENT)
            ),
            "neo-claim-11": Finding(valid_share(*bconv), "derived", (), filled(FP64_FRAGMENT)),
            "neo-claim-12": _threshold(results, series["IP"]),
        },
    )


OPERATION_COUNTS = Exhibit(
    "neo-tab-2",
    "Operations on whole limbs in a key switch, printed and instrumented",
    _draw_counts,
    cells=lambda scale: list(_METHODS.values()),
    method=f"For {SET} at level {TOP}, with l as the number of limbs. The instrumented counts are"
    " the tracing backend's for the verified cell: transforms, and products in conversions and in"
    " the inner product.",
    deviations=(
        "KLSS's printed inner product lacks the factor 2 for the key's two parts. The hybrid"
        " method's inverse NTT follows the sum over digits, and needs only the special limbs. Both"
        " slips favour KLSS.",
        "Exact recovery takes alpha' - 1 more products for each polynomial than the printed one,"
        " which would be wrong by a multiple of T.",
        "The printed Mod Down includes its 2l scalings, which are apart here.",
    ),
)
VALID_FRACTIONS = Exhibit(
    "neo-fig-12",
    "The share of the FP64 tensor cores' work that is not padding",
    _draw_fractions,
    cells=fewer(
        lambda scale: [c for level in _TIMED_LEVELS for c in _on_each_core(level)],
        lambda cell: cell in _on_each_core(TOP),
    ),
    sides=sharing(lambda cell: cell.params),
    method="A fragment has 8 columns and 4 terms. BConv is Mod Up's, on a whole digit. IP has a"
    " term for each digit and a column for each key digit. At six levels a key switch is timed"
    " with IP forced onto each kind of core.",
    deviations=(
        "The paper's formula for beta-tilde divides by alpha. It must divide by alpha-tilde.",
        IN_SMALL_BATCHES,
    ),
)
