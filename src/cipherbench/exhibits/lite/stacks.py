"""The thesis's stacked bars, which split an overhead into a part timed alone and the rest."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.lite import bars
from cipherbench.exhibits.lite.cells import Readings
from cipherbench.tables import figures

METHOD = (
    "The kernels are structured as the suite's are, and differ from their unencrypted control only"
    " in their accessor. An overhead is the time that is added to that control, and the mean is the"
    " overhead of the geometric mean slowdown. The cipher is AES-XTS, whose blocks share a tweak in"
    " each 4 KiB. A bar's lower part is a run that does only that part of the work, and its upper"
    " part is the rest. A lower part that exceeds the whole is cut at the whole. The table's"
    " derived rows give the cost of an ideal cipher, which cipherbench-ladder defines."
)
SPLIT = (
    "The thesis does not say how it split its bars. One build serves all our runs, so each keeps"
    " the registers and branches of the parts that it leaves out."
)


class Stack(NamedTuple):
    name: str
    lower_label: str
    lower: Readings
    upper_label: str
    whole: Readings
    published: Mapping[str, float]
    """The thesis's value of the whole, by benchmark."""


def figure(results: Results, stacks: Sequence[Stack]) -> Any:
    """Draw each benchmark's stacks side by side. Return None if there is nothing to draw."""
    names, width = list(stacks[0].whole), 0.8 / len(stacks)
    if all(each.value is None for stack in stacks for each in stack.whole.values()):
        return None
    labels = list(dict.fromkeys(x for s in stacks for x in (s.lower_label, s.upper_label)))
    drawn, [[axes]] = style.new_figure(style.PAGE_WIDTH, 3.6, 1, 1)
    for place, stack in enumerate(stacks):
        xs = {name: x + width * (place - (len(stacks) - 1) / 2) for x, name in enumerate(names)}
        for name, x in xs.items():
            whole, part = stack.whole[name].value, stack.lower[name].value
            if whole is None or part is None:
                continue
            part = min(max(part, 0), max(whole, 0))
            for label, low, high in (stack.lower_label, 0, part), (stack.upper_label, part, whole):
                axes.bar(x, high - low, width, low, label=label, **style.fill(labels.index(label)))
            above = {"xytext": (0, 5), "textcoords": "offset points", "ha": "center", "size": 6}
            axes.annotate(figures(whole), (x, max(whole, 0)), **above)
        style.mark_published(axes, [xs[n] for n in stack.published], list(stack.published.values()))
    axes.set(xticks=range(len(names)), xticklabels=names, ylabel="Overhead (%)")
    axes.use_sticky_edges = False
    axes.margins(x=0.02, y=0.06)
    axes.grid(axis="y")
    style.legend_above(drawn, axes, columns=min(len(labels) + 1, 4))
    note = f"From the left, each benchmark has {' and '.join(s.name for s in stacks)}."
    note += f"\n{bars.MEASURED}"
    bars.sign(results, drawn, note, [r for s in stacks for r in (s.lower, s.whole)])
    return drawn
