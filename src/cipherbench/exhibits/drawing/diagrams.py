"""Block diagrams, from the boxes and arrows that params/diagrams declares on a grid."""

import re
import textwrap
from collections.abc import Callable, Mapping
from string import Template
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import yaml

from cipherbench import home
from cipherbench.claims.verdicts import Origin
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit
from cipherbench.files import Strict, validate
from cipherbench.tables import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Look = Literal["step", "data", "store", "focus", "absent"]
LOOKS: dict[Look, dict[str, Any]] = {
    "step": {"fc": "#dcedf9", "lw": 0.8},
    "data": {"fc": "white", "lw": 0.8},
    "store": {"fc": "#dedede", "lw": 0.8},
    "focus": {"fc": "#fbdfa8", "lw": 2},
    "absent": {"fc": "white", "lw": 0.8, "ls": (0, (3, 2))},
}
_ROUNDED = ("step", "focus")
_ARROW = re.compile(r"(\w+) (<>|>|\|>|--) (\w+)(?:: (.*))?", re.DOTALL)
_TIPS = {"<>": "<|-|>", ">": "-|>", "|>": "-|>", "--": "-"}
_LETTERS_IN_AN_INCH = 15.5
# In inches.
_MARGIN, _GROUP_PAD, _GROUP_TITLE, _PANEL_TITLE = 0.05, 0.09, 0.17, 0.26
Point = tuple[float, float]


class Box(Strict):
    text: str
    at: Point
    """Its column and row."""
    span: Point = (1, 1)
    look: Look = "step"
    source: str = ""
    """The file of this repository that implements it."""


class Panel(Strict):
    title: str = ""
    boxes: dict[str, Box]
    groups: dict[str, list[str]] = {}
    """A frame round these boxes or earlier groups, by its title."""
    arrows: list[str] = []
    """`a > b: label`; `<>` points both ways and `--` neither. Boxes that share no row or column
    are joined along the row first, or with `|>` along the column first."""


class Diagram(Strict):
    box: Point = (1.4, 0.55)
    gap: Point = (0.4, 0.35)
    """Both in inches."""
    key: dict[Look, str] = {}
    note: str = "A schematic of our implementation."
    panels: list[Panel]


class _Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def shifted(self, down: float) -> "_Area":
        return self._replace(top=self.top + down, bottom=self.bottom + down)


def _round(areas: list[_Area], pad: float = 0, title: float = 0) -> _Area:
    left, top, right, bottom = zip(*areas, strict=True)
    return _Area(min(left) - pad, min(top) - pad - title, max(right) + pad, max(bottom) + pad)


def _areas(diagram: Diagram, panel: Panel, top: float) -> dict[str, _Area]:
    """Of the boxes and the groups, below `top`."""
    (gap_x, gap_y), found = diagram.gap, {}
    across, down = diagram.box[0] + gap_x, diagram.box[1] + gap_y
    for name, box in panel.boxes.items():
        x, y = box.at[0] * across, box.at[1] * down
        found[name] = _Area(x, y, x + box.span[0] * across - gap_x, y + box.span[1] * down - gap_y)
    for title, members in panel.groups.items():
        found[title] = _round([found[name] for name in members], _GROUP_PAD, _GROUP_TITLE)
    shift = top - _round(list(found.values())).top
    return {name: area.shifted(shift) for name, area in found.items()}


def _route(a: _Area, b: _Area, column_first: bool) -> list[Point]:
    left, right = max(a.left, b.left), min(a.right, b.right)
    top, bottom = max(a.top, b.top), min(a.bottom, b.bottom)
    xs = (a.right, b.left) if a.left < b.left else (a.left, b.right)
    ys = (a.bottom, b.top) if a.top < b.top else (a.top, b.bottom)
    if left < right:
        return [((left + right) / 2, y) for y in ys]
    if top < bottom:
        return [(x, (top + bottom) / 2) for x in xs]
    (ax, ay), (bx, by) = a.centre, b.centre
    if column_first:
        return [(ax, ys[0]), (ax, by), (xs[1], by)]
    return [(xs[0], ay), (bx, ay), (bx, ys[1])]


def arrow_parts(arrow: str) -> tuple[str, str, str, str]:
    """Its start, sign, end and label."""
    found = _ARROW.fullmatch(arrow)
    assert found, arrow
    return found[1], found[2], found[3], found[4] or ""


def _draw_arrow(axes: "Axes", areas: Mapping[str, _Area], arrow: str) -> None:
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    start, sign, end, label = arrow_parts(arrow)
    points = _route(areas[start], areas[end], sign == "|>")
    look: dict[str, Any] = {"mutation_scale": 8, "lw": 0.8, "color": "#333", "zorder": 3}
    axes.add_artist(FancyArrowPatch(path=Path(points), arrowstyle=_TIPS[sign], **look))
    (x0, y0), (x1, y1) = points[:2]
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    if label and x0 == x1:
        axes.text(x + 0.05, y, label, fontsize=7, va="center")
    elif label:
        axes.text(x, y - 0.04, label, fontsize=7, ha="center", va="bottom")


def _frame(axes: "Axes", area: _Area, rounded: bool, **look: Any) -> None:
    from matplotlib.patches import FancyBboxPatch

    shape = "round,pad=0,rounding_size=0.07" if rounded else "square,pad=0"
    size = area.right - area.left, area.bottom - area.top
    axes.add_artist(FancyBboxPatch((area.left, area.top), *size, boxstyle=shape, **look))


def _draw_panel(axes: "Axes", panel: Panel, areas: Mapping[str, _Area]) -> None:
    for title in panel.groups:
        _frame(axes, area := areas[title], False, fill=False, ec="#999", lw=0.7)
        axes.text(area.left + 0.05, area.top + 0.05, title, fontsize=7.5, va="top", color="#444")
    for name, box in panel.boxes.items():
        area = areas[name]
        _frame(axes, area, box.look in _ROUNDED, ec="#333", **LOOKS[box.look])
        letters = int((area.right - area.left) * _LETTERS_IN_AN_INCH)
        lines = (textwrap.fill(line, letters) for line in box.text.split("\n"))
        axes.text(*area.centre, "\n".join(lines), fontsize=7.5, ha="center", va="center")
    for arrow in panel.arrows:
        _draw_arrow(axes, areas, arrow)


def _parts(diagram: Diagram, origin: Origin) -> Table:
    table = Table(["Panel", "Part", "Origin", "Implemented in"])
    for panel in diagram.panels:
        for text, source in dict.fromkeys((box.text, box.source) for box in panel.boxes.values()):
            table.add(panel.title.split(" ")[0], text.replace("\n", "; "), origin, source)
    return table


def draw(diagram: Diagram, note: str = "", origin: Origin = "derived") -> Drawing:
    """The panels go one below another. `note` replaces the diagram's own."""
    from matplotlib.patches import Patch

    placed, top = [], 0.0
    for panel in diagram.panels:
        areas = _areas(diagram, panel, top + _PANEL_TITLE * bool(panel.title))
        placed.append((panel, areas, top))
        top = _round(list(areas.values())).bottom + 0.2
    whole = _round([area for _, areas, _ in placed for area in areas.values()], _MARGIN)
    width, height = whole.right - whole.left, whole.bottom + _MARGIN
    figure, [[axes]] = style.new_figure(width + 0.1, height + 0.35 + 0.3 * bool(diagram.key), 1, 1)
    axes.set(xlim=(whole.left, whole.right), ylim=(whole.bottom, -_MARGIN))
    axes.set_axis_off()
    for panel, areas, top in placed:
        axes.text(whole.left + _MARGIN, top, panel.title, va="top")
        _draw_panel(axes, panel, areas)
    # All lie within the axes, so none need be measured.
    for artist in (*axes.texts, *axes.patches):
        artist.set_in_layout(False)
    if diagram.key:
        handles = [Patch(ec="#333", label=text, **LOOKS[k]) for k, text in diagram.key.items()]
        figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), fontsize=8)
    style.origin_line(figure, note or diagram.note, [])
    return Drawing(_parts(diagram, origin), figure)


def declared(name: str, facts: Mapping[str, Any]) -> Diagram:
    """From its file, in whose text `$key` stands for one of the facts."""
    path = home.data() / f"params/diagrams/{name}.yaml"
    text = Template(path.read_text(encoding="utf-8")).substitute(facts)
    return validate(Diagram, yaml.safe_load(text), path)


def exhibit(
    name: str,
    title: str,
    method: str,
    deviations: tuple[str, ...] = (),
    facts: Callable[[], Mapping[str, Any]] = dict,
) -> Exhibit:
    return Exhibit(
        name, title, lambda results: draw(declared(name, facts())), method, deviations=deviations
    )
