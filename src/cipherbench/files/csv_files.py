"""Finds named columns in a CSV file, whichever separator and title lines it has."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from pathlib import Path

from cipherbench.errors import BadInput

_SEPARATORS = ",;\t|"
_LINES_BEFORE_HEADER = 20
_STARTS_AS_NUMBER = re.compile(r"[\s\"]*[-+\u2212]?[.,]?\d")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


class Columns:
    """Some columns of a CSV file, by their names in lower case. Raises BadInput."""

    def __init__(self, path: Path, text: str, names: Sequence[str]) -> None:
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
        line, label = self._header_line + 1, ""
        last = line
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
                    last, label = line, fields[0]
                    yield line, [fields[at] if at < len(fields) else "" for at in self._places]
                line = end + 1
        except csv.Error as error:
            raise self._error(
                line,
                f"not valid CSV ({error}); a field that opens with a quote must close with one,"
                " and a quote within it is written twice",
            ) from None
        if _TOTAL.fullmatch(label):
            raise self._error(last, f"{label!r} looks like a row of totals; remove or rename it")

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
