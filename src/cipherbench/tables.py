"""Tables of text, and the formats they are written in. A cell's text stays text in each."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from tabulate import tabulate

from cipherbench import latex
from cipherbench.files import printable

_NUMBER = re.compile(r"[-+]?[\d,.]+(e[-+]?\d+)?")


def figures(value: float, digits: int = 3) -> str:
    """A positive number to so many significant figures, or to a whole number if that is more."""
    text = f"{value:#.{digits}g}"
    return f"{value:.0f}" if "e+" in text else text.rstrip(".")


def shown(value: float | None, unit: float = 1) -> str:
    """In multiples of `unit`, or nothing for a missing value."""
    return figures(value / unit) if value else ""


def quantity(value: float, unit: str, exact: bool = False) -> str:
    """Write a number with its unit, to three figures unless it is `exact` or whole."""
    number = f"{value:g}" if exact or float(value).is_integer() else figures(value)
    return number + unit if unit in ("x", "%") else f"{number} {unit}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent_error(modelled: float, real: float) -> str:
    """Write a model's error as a whole, signed number of per cent."""
    return f"{100 * (modelled / real - 1):+.0f}"


def microseconds(seconds: float) -> str:
    return figures(seconds * 1e6)


def one_line(value: object) -> str:
    return " ".join(printable(value).split())


def inert(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return "'" + text if re.match("[-+=@]", text) and not _NUMBER.fullmatch(text) else text


@dataclass
class Table:
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)
    sources: dict[int, list[str]] = field(default_factory=dict, compare=False)
    """By a row's number, the cells whose records it rests on. The report links to them."""

    def add(self, *values: object, cells: Iterable[object] = ()) -> None:
        """Add a row, whose numbers come from the records of `cells`."""
        assert len(values) == len(self.columns), values
        if names := list(dict.fromkeys(map(str, cells))):
            self.sources[len(self.rows)] = names
        self.rows.append(["" if value is None else one_line(value) for value in values])

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold only numbers."""
        columns = ([row[i] for row in self.rows if row[i]] for i in range(len(self.columns)))
        return [bool(cells) and all(map(_NUMBER.fullmatch, cells)) for cells in columns]

    def csv(self) -> str:
        output = io.StringIO()
        rows = ([inert(text) for text in row] for row in [self.columns, *self.rows])
        csv.writer(output, lineterminator="\n").writerows(rows)
        return output.getvalue()

    def markdown(self) -> str:
        def escaped(row: list[str]) -> list[str]:
            # An underscore between two letters or digits has no meaning in Markdown.
            special = r"[\\`*<>\[\]|&$~]|(?<![^\W_])_|_(?![^\W_])"
            return [re.sub(special, r"\\\g<0>", text) for text in row]

        return Table(escaped(self.columns), list(map(escaped, self.rows)))._format("pipe", self)

    def latex(self) -> str:
        """Write LaTeX that needs only booktabs, and that wraps or splits to fit the page."""
        return latex.table(self.columns, self.rows, self.numeric)

    def text(self) -> str:
        return self._format("simple", self)

    def _format(self, style: str, plain: "Table") -> str:
        sides = ["right" if numeric else "left" for numeric in plain.numeric] if self.rows else None
        return (
            tabulate(self.rows, self.columns, style, disable_numparse=True, colalign=sides) + "\n"
        )
