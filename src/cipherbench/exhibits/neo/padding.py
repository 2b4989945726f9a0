"""How well each kernel fills the tensor cores, and when they pay for the inner product."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from cipherbench.claims.catalogue import claim
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fair_gain, fewer, sharing
from cipherbench.exhibits.neo.cells import (
    IN_SMALL_BATCHES,
    KERNELS_ARE,
    SET,
    TOP,
    is_surely_faster,
    key_switch,
)
from cipherbench.exhibits.neo.model import RADIX, Sizes, valid_share
from cipherbench.parameters import load_parameters
from cipherbench.records import Cell, Record
from cipherbench.tables import Table, figures, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TIMED_LEVELS = (7, 15, 23, 25, 27, 30, 31, TOP)
"""They include each useful share of 50% or more."""
_THRESHOLD, _BCONV_SHARE = "neo-claim-12", "neo-claim-11"
_LINES = (("-", 3), (":", 2), ("--", 1.5))


class _Trial(NamedTuple):
    """A key switch at one level, timed with its inner product on each kind of core."""

    share: float
    speedup: float
    cuda: Record
    tensor: Record

    @property
    def is_won(self) -> bool:
        return is_surely_faster(self.tensor, self.cuda)


def _on_each_core(level: int) -> list[Cell]:
    return [key_switch(level=level, ip_cores=cores) for cores in ("cuda", "tensor")]


def _trials(results: Results, shares: list[float]) -> list[_Trial]:
    """List the levels that were timed on both kinds of core, from the lowest useful share up."""
    trials = []
    for level in _TIMED_LEVELS:
        cuda, tensor = _on_each_core(level)
        if ratio := fair_gain(results, cuda, tensor):
            records = results.records[cuda], results.records[tensor]
            trials.append(_Trial(shares[level], ratio, *records))
    return sorted(trials, key=lambda trial: trial.share)


def _threshold(trials: list[_Trial]) -> Finding | str:
    """Find the lowest timed share at which tensor cores win. Nothing is interpolated."""
    if len(trials) < len(_TIMED_LEVELS):
        return (
            f"This needs a key switch on {SET} at {len(_TIMED_LEVELS)} levels, timed with its inner"
            " product on each kind of core."
        )
    first = next((trial for trial in trials if trial.is_won), None)
    if first is None:
        return (
            "Tensor cores were not measurably faster at any timed share, so there is no threshold"
            f" to report. At {trials[-1].share:.0f}% they ran a key switch at"
            f" {figures(trials[-1].speedup)}x the speed of CUDA cores."
        )
    sentences = [
        f"Tensor cores first won at a useful share of {first.share:.0f}%, where they made a key"
        f" switch {figures(first.speedup)}x as fast. The paper finds that they win only above"
        f" {claim(_THRESHOLD).value:g}%."
    ]
    if lost := [f"{trial.share:.0f}%" for trial in trials if not trial.is_won]:
        sentences.append(f"The timed shares at which they did not win were {', '.join(lost)}.")
    records = tuple(record for trial in trials for record in (trial.cuda, trial.tensor))
    return Finding(first.share, "measured", records, " ".join(sentences))


def _plot_shares(axes: "Axes", series: Mapping[str, list[float]]) -> None:
    for number, (name, shares) in enumerate(series.items()):
        colour, (dashes, width) = style.fill(number + 1)["color"], _LINES[number]
        axes.step(
            range(len(shares)), shares, where="mid", label=name, c=colour, ls=dashes, lw=width
        )
    threshold = claim(_THRESHOLD).value
    axes.axhline(threshold, color="black", lw=0.6, label="The paper's threshold for IP")
    style.mark_published(axes, [TOP], [claim(_BCONV_SHARE).value])
    axes.set(xlabel="Level", ylabel="Useful share of the work (%)", ylim=(0, 105))
    axes.set_title("Work that is not padding")


def _plot_trials(axes: "Axes", trials: list[_Trial]) -> None:
    for trial in trials:
        assert trial.cuda.interval_s and trial.tensor.interval_s
        (old_low, old_high), (new_low, new_high) = trial.cuda.interval_s, trial.tensor.interval_s
        axes.vlines(trial.share, old_low / new_high, old_high / new_low, color="black", lw=0.8)
        axes.plot(trial.share, trial.speedup, "o", ms=3.5, color=style.fill(3)["color"], mec="#444")
    axes.axhline(1, color="#888", lw=0.6)
    style.mark_published(axes, [claim(_THRESHOLD).value], [1])
    axes.set(xlabel="Useful share of IP's work (%)", ylabel="Speedup of a key switch")
    axes.set(xlim=(0, 105), title="IP on tensor cores, over CUDA cores")


def _draw_fractions(results: Results) -> Drawing:
    levels = Sizes.at_levels(load_parameters(SET), klss=True)
    series = {
        "NTT": [valid_share(RADIX, RADIX)] * len(levels),
        "BConv": [valid_share(levels[TOP].auxiliary, levels[TOP].digits[0])] * len(levels),
        "IP": [valid_share(len(sizes.key_digits), len(sizes.digits)) for sizes in levels],
    }
    times = ["Key switch with IP on CUDA cores (us)", "On tensor cores (us)"]
    table = Table(["Level", "Origin", *(f"{name} (%)" for name in series), *times, "Notes"])
    for level in range(len(levels)):
        shares = [shown(by_level[level]) for by_level in series.values()]
        table.add(level, "derived", *shares, "", "", "")
        if timed := list(filter(results.ok, cells := _on_each_core(level))):
            row = [*[""] * len(series), *map(results.time, cells), results.notes(cells)]
            table.add(level, "measured", *row, cells=timed)
    bconv, threshold = (f"{claim(name).value:g}" for name in (_BCONV_SHARE, _THRESHOLD))
    table.add("", "quoted", "", bconv, "", "", "", "at every level")
    table.add("", "quoted", "", "", threshold, "", "", "tensor cores win only above this share")

    trials = _trials(results, series["IP"])
    figure, [panels] = style.new_figure(style.PAGE_WIDTH, 3.3, 1, 2 if trials else 1)
    _plot_shares(panels[0], series)
    note = (
        f"The shares are derived from the sizes of {SET}. BConv is base conversion, IP the inner"
        " product and NTT the transform. The diamond at 100% is the paper's share for BConv."
    )
    if trials:
        _plot_trials(panels[1], trials)
        note += " The other is where the paper's tensor cores break even. The speedups ran on:"
    style.legend_above(figure, *panels)
    style.origin_line(figure, note, [r for trial in trials for r in (trial.cuda, trial.tensor)])
    return Drawing(table, figure, {_THRESHOLD: _threshold(trials)})


VALID_FRACTIONS = Exhibit(
    "neo-fig-12",
    "How much of the tensor cores' work is useful, and when they pay",
    _draw_fractions,
    cells=fewer(
        lambda scale: [c for level in _TIMED_LEVELS for c in _on_each_core(level)],
        lambda cell: cell in _on_each_core(TOP),
    ),
    sides=sharing(lambda cell: cell.params),
    method=f"{KERNELS_ARE} An FP64 tensor core multiplies fragments of 8 columns and 4 terms, so"
    " other shapes are padded with zeros. BConv is shown for one whole digit. IP has a term for"
    " each digit of the ciphertext and a column for each digit of the key, so its share changes"
    f" with the level. At {len(_TIMED_LEVELS)} levels, which include each share of 50% or more, we"
    " time a key switch with IP forced onto each kind of core. Tensor cores win if their 95%"
    " interval lies wholly below that of CUDA cores.",
    deviations=(
        "The paper's formula for the number of key digits (beta-tilde) divides by alpha. We divide"
        " by alpha-tilde, which is the size of a key digit.",
        IN_SMALL_BATCHES,
    ),
)
