"""Finds named columns in a CSV file, whichever separator and title lines it has."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from pathlib import Path

from cipherbench.errors import BadInput

_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 20
_STARTS_AS_NUMBER = re.compile(r"[\s\"]*[-+\u2212]?[.,]?\d")
_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
_AVERAGE = re.compile(r"(average|avg|mean):?", re.IGNORECASE)
_SUM = re.compile(r"sum:?", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")
"""A spreadsheet's errors, such as #REF!, are no comments."""
_SUMMARY_ROWS = 5


class _Labels:
    """Watches a file's rows for one that holds numbers, and yet is no data."""

    def __init__(self) -> None:
        self._last: deque[tuple[int, list[str]]] = deque(maxlen=_SUMMARY_ROWS)
        self._first_line: dict[bool, int] = {}
        """Of the rows that start with #, and of those that do not."""
        self._summaries = Counter[str]()

    def add(self, line: int, fields: list[str]) -> None:
        self._last.append((line, fields))
        self._first_line.setdefault(bool(_COMMENT.match(fields[0])), line)
        for label in fields:
            if label[:1].isalpha() and (_TOTAL.fullmatch(label) or _AVERAGE.fullmatch(label)):
                self._summaries[label] += 1

    def _summary(self, fields: list[str], is_last: bool) -> str:
        """A label that recurs is data. So is `average`, unless it leads its row."""
        first = next(filter(None, fields))
        is_sum = _TOTAL.fullmatch(first) or _SUM.fullmatch(first)
        if (is_last and is_sum) or self._summaries[first] == 1:
            return first
        return next((f for f in fields if _TOTAL.fullmatch(f) and self._summaries[f] == 1), "")

    def fault(self) -> tuple[int, str] | None:
        """Give such a row's line and the rule. If every row starts with #, those are ids."""
        if len(self._first_line) > 1:
            rule = "starts with #, unlike other rows; remove the row or the #"
            return self._first_line[True], rule
        for line, fields in self._last:
            if label := self._summary(fields, is_last=line == self._last[-1][0]):
                return line, f"{label!r} looks like a row of totals; remove or rename it"
        return None


class Columns:
    """Some columns of a CSV file, by their names in any case. Raises BadInput."""

    def __init__(self, path: Path, text: str, names: Sequence[str]) -> None:
        names = [name.lower() for name in names]
        self._path, self._lines = path, io.StringIO(text, newline=None)
        self._header_line, separator, header = self._find_header(names)
        for name in names:
            if header.count(name) > 1:
                raise self._error(self._header_line, f"there are two columns named {name}")
        self.separator = separator if len(header) > 1 else ""
        """It is empty for a file of one column, where a comma belongs to the number."""
        self._width, self._places = len(header), [header.index(name) for name in names]
        self._check_quotes(self._header_line - "".join(header).count("\n"), header)

    def _error(self, line: int, rule: str) -> BadInput:
        return BadInput(f"{self._path}, line {line}: {rule}")

    def _find_header(self, names: Sequence[str]) -> tuple[int, str, list[str]]:
        """Read through the header row, and return its last line, its separator and its fields.

        A header that is written as a comment, as NumPy does, counts if there is no other.
        """
        for comment_marks, separator in product(("", "# "), _SEPARATORS):
            self._lines.seek(0)
            reader = csv.reader(self._lines, delimiter=separator, skipinitialspace=True)
            filled = (row for row in reader if any(map(str.strip, row)))
            with suppress(csv.Error):  # Under the wrong separator, a field may be too long.
                for row in islice(filled, _LINES_BEFORE_HEADER):
                    header = [field.lstrip(comment_marks).strip().lower() for field in row]
                    if set(names) <= set(header):
                        return reader.line_num, separator, header
        wanted = f"column {names[0]}" if len(names) == 1 else f"columns {' and '.join(names)}"
        raise BadInput(
            f"{self._path}: no header row has the {wanted};"
            " separate fields with commas, semicolons, tabs or bars"
        )

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the line on which each row starts and its named fields, without the blank rows."""
        separator = self.separator or ";"
        # The strict reader would refuse the spaces that align a column of quoted fields.
        padding = re.compile(f'" +(?=[{separator}]|$)')
        lines = (padding.sub('"', text) if '" ' in text else text for text in self._lines)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        line, labels = self._header_line + 1, _Labels()
        try:
            for row in reader:
                if (end := self._header_line + reader.line_num) > line:
                    self._check_quotes(line, row)
                fields = [field.strip().rstrip(",") for field in row]
                if any(fields[self._width :]):
                    raise self._error(
                        line, f"has {len(fields)} fields, but the header {self._width}"
                    )
                if any(fields):
                    labels.add(line, fields)
                    yield line, [fields[at] if at < len(fields) else "" for at in self._places]
                line = end + 1
        except csv.Error as error:
            raise self._error(
                line,
                f"not valid CSV ({error}); a field that opens with a quote must close with one,"
                " and a quote within it is written twice",
            ) from None
        if fault := labels.fault():
            raise self._error(*fault)

    def _check_quotes(self, line: int, row: list[str]) -> None:
        """Refuse a field that holds whole rows, as happens between two stray quotes."""
        for text in (text for field in row for text in field.split("\n")[1:]):
            fields = text.split(self.separator or ";")
            if len(fields) == self._width and all(
                _STARTS_AS_NUMBER.match(fields[at]) for at in self._places
            ):
                raise self._error(
                    line, f"a quote opens here and takes in the row {text!r:.40}; close the quote"
                )
