"""Reads a user's operands from a CSV file."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cipherbench.errors import BadInput
from cipherbench.files import MIB, check_name, read_text
from cipherbench.files.csv_files import Columns
from cipherbench.files.numerals import looks_rounded, readings
from cipherbench.workloads.base import MAX_BATCH, Domain, Inputs, Residues

MAX_BYTES = 64 * MIB


class _Field(NamedTuple):
    row: int
    line: int
    name: str
    text: str


class _Numbers:
    """The values of a file's fields. One such as 12.000 waits until the others have been seen."""

    def __init__(self, path: Path, domain: Domain, separator: str) -> None:
        self._path, self._domain, self._separator = path, domain, separator
        lowest = -domain.highest if isinstance(domain, Residues) else domain.lowest
        self._lowest, self._highest = Decimal(lowest), Decimal(domain.highest)
        self._values: list[float] = []
        self._waiting: dict[int, _Field] = {}
        self._marks: set[str] = set()
        """The decimal marks of the fields that have only one reading."""
        self._groups_digits = self._has_bare_integer = False

    def _error(self, field: _Field, rule: str) -> BadInput:
        row, line, name, text = field
        return BadInput(f"{self._path}, row {row} (line {line}): {name} = {text!r:.40}: {rule}")

    def _out_of_range(self, field: _Field) -> BadInput:
        return self._error(field, f"must be from {self._lowest} to {self._highest}")

    def add(self, field: _Field) -> None:
        found = readings(field.text)
        if not found:
            if field.text.lower().lstrip("+-") in ("nan", "inf", "infinity"):
                raise self._out_of_range(field)
            raise self._error(field, "must be a number")
        if len(found) > 1:
            self._waiting[len(self._values)] = field
            self._values.append(0)
            return
        ((mark, (value, is_grouped)),) = found.items()
        if mark:
            self._marks.add(mark)
            self._groups_digits |= is_grouped
        else:
            self._has_bare_integer = True
        self._values.append(self._checked(field, value))

    def values(self) -> list[float]:
        for at, field in self._waiting.items():
            self._values[at] = self._checked(field, self._settled(field))
        return self._values

    def _settled(self, field: _Field) -> Decimal:
        """Choose between the two readings of a field, if the rest of its file allows that."""
        found, marks = readings(field.text), self._marks or self._usual_marks(field)
        if len(marks) == 1:
            value, is_grouped = found[next(iter(marks))]
            if self._groups_digits or not is_grouped:
                return value
        small, large = sorted((reading.value for reading in found.values()), key=abs)
        fraction = f"{small:.0f}" if small % 1 == 0 else f"{small}0"
        raise self._error(
            field, f"is ambiguous, as its mark may group thousands; write {large} or {fraction}"
        )

    def _usual_marks(self, field: _Field) -> set[str]:
        """Return the decimal mark to assume where no field shows one, or none.

        Real numbers have a point, except that semicolons hint at a comma. Beside a bare 500, the
        last zero of 12.000 hints at thousands, unless commas separate the fields.
        """
        if self._domain.kind is int or self._separator == ";":
            return set()
        if self._separator != "," and self._has_bare_integer and field.text.endswith("0"):
            return set()
        return {"."}

    def _checked(self, field: _Field, value: Decimal) -> float:
        if not self._lowest <= value <= self._highest:
            raise self._out_of_range(field)
        if self._domain.kind is float:
            return float(value)
        if value != value.to_integral_value():
            raise self._error(field, "must be a whole number")
        if not field.text.isdecimal() and looks_rounded(field.text, value):
            raise self._error(
                field,
                "a spreadsheet or another program has rounded it; write all of its digits,"
                " from a column that is formatted as text",
            )
        if isinstance(self._domain, Residues):
            return int(value) % (int(self._highest) + 1)
        return int(value)


def read_operands(path: Path, names: Sequence[str], domain: Domain) -> tuple[Inputs, int]:
    """Return the named columns, padded with zeros to whole ciphertexts, and the number of rows.

    Raises BadInput, naming the line.
    """
    check_name(path)
    columns = Columns(path, read_text(path, MAX_BYTES), names)
    numbers, count = _Numbers(path, domain, columns.separator), 0
    for count, (line, fields) in enumerate(columns.rows(), 1):
        if count > MAX_BATCH * domain.width:
            raise BadInput(
                f"{path}, row {count} (line {line}): past the limit of {MAX_BATCH} ciphertexts"
            )
        for name, text in zip(names, fields, strict=True):
            numbers.add(_Field(count, line, name, text))
    if count == 0:
        raise BadInput(f"{path}: has a header but no rows")
    dtype = np.uint64 if domain.highest >= 2**63 else domain.kind
    table = np.array(numbers.values(), dtype).reshape(count, len(names))
    padding = (0, -count % domain.width)
    padded = (np.pad(column, padding).reshape(-1, domain.width) for column in table.T)
    return dict(zip(names, padded, strict=True)), count
