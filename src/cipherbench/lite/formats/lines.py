"""What the readers of matrices and graphs share: a file's lines, and errors that name them."""

import io
import math
import warnings
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.errors import BadInput
from cipherbench.lite.sparse import Entries

MAX_SIDE = 100_000_000
_MAX_COUNT = 2**31 - 1


class Lines:
    """The lines of a file as words, and the entries found so far. Errors name the current line."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.line, self.text = path, 0, text
        self._places, self._values = array("i"), array("d")

    def __len__(self) -> int:
        return len(self._values)

    def words(self, comments: str = "", blanks: bool = False) -> Iterator[list[str]]:
        """Yield each line in lower case, except those that start with one of `comments`."""
        for line, text in enumerate(io.StringIO(self.text, newline=None), 1):
            self.line, words = line, text.lower().split()
            if (words[0][0] not in comments) if words else blanks:
                yield words

    def error(self, rule: str) -> BadInput:
        return BadInput(f"{self.path}, line {self.line}: {rule}")

    def expected(self, form: str, words: list[str]) -> BadInput:
        return self.error(f"expected {form}, but found {' '.join(words)!r:.60}")

    def whole(self, name: str, word: str, lowest: int, highest: int) -> int:
        if word.isdecimal() and len(word) < 20 and lowest <= (value := int(word)) <= highest:
            return value
        raise self.error(f"{name} = {word:.40}: must be a whole number from {lowest} to {highest}")

    def count(self, name: str, word: str) -> int:
        return self.whole(name, word, 0, _MAX_COUNT)

    def number(self, word: str) -> float:
        try:
            if math.isfinite(value := float(word)):
                return value
        except ValueError:
            pass
        hint = ", with a decimal point" if "," in word else ""
        raise self.error(f"value = {word:.40}: must be a finite number{hint}")

    def add(self, row: int, column: int, value: float) -> None:
        """Note an entry on the current line. Its row and column count from 1."""
        self._places.fromlist([row, column, self.line])
        self._values.append(value)

    def table(
        self, lines: Iterator[list[str]], form: Sequence[str], lowest: int = 1
    ) -> tuple[NDArray[Any], NDArray[np.int32]]:
        """Parse the rest of the lines into the fields that `form` names, and number each line.

        A field named `value` is a finite number. The others are whole, from `lowest` up.
        """
        numbers, words = array("i"), list[str]()

        def texts() -> Iterator[str]:
            nonlocal words
            for words in lines:
                numbers.append(self.line)
                yield " ".join(words).replace("d", "e")  # Fortran writes 1.0D+02.

        fields = [(name, float if name == "value" else np.int64) for name in form]
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # It may be empty.
                found = np.loadtxt(texts(), fields, comments=None, ndmin=1)
        except BadInput:
            raise
        except ValueError:  # NumPy has stopped at the current line.
            if len(words) == len(form) and form[-1] == "value":
                self.number(words[-1])
            raise self.expected(f"`{' '.join(form).upper()}`", words) from None
        at = np.array(numbers, np.int32)
        for name in form:
            if name == "value":
                self.require(name, found, np.isfinite(found[name]), at, "a finite number")
            else:
                self.require(name, found, found[name] >= lowest, at, f"at least {lowest}")
        return found, at

    def require(
        self,
        name: str,
        table: NDArray[Any],
        holds: NDArray[np.bool_],
        lines: NDArray[np.int32],
        rule: str,
    ) -> None:
        """Raise BadInput for the first row of a table in which a field breaks its rule."""
        for first in np.flatnonzero(~holds)[:1]:
            self.line = int(lines[first])
            raise self.error(f"{name} = {table[name][first]}: must be {rule}")

    def counted(
        self, lines: Iterator[list[str]], count: int, what: str, hint: str = ""
    ) -> Iterator[list[str]]:
        """Yield the rest of the lines, which must be as many as the current one declares."""
        header, found = self.line, 0
        for found, words in enumerate(lines, 1):
            if found > count:
                raise self.error(f"there are more {what} than the {count} on line {header}{hint}")
            yield words
        if found < count:
            raise self.error(f"the file ends after {found} of the {count} {what} on line {header}")

    def entries(self, shape: tuple[int, int]) -> Entries:
        rows, columns, lines = np.array(self._places, np.int32).reshape(-1, 3).T
        return Entries(shape, rows - 1, columns - 1, np.array(self._values), self.path, lines)


def mirrored(found: Entries, sign: int = 1) -> Entries:
    """Follow each entry off the diagonal with its mirror image, times `sign`."""
    assert found.lines is not None
    rows, columns = found.rows, found.columns
    kept = np.column_stack([np.ones(len(rows), bool), rows != columns])

    def paired(own: NDArray[Any], image: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(np.column_stack([own, image])[kept])

    return Entries(
        found.shape,
        paired(rows, columns),
        paired(columns, rows),
        paired(found.values, sign * found.values),
        found.path,
        paired(found.lines, found.lines),
    )
