"""Reads numbers as people and spreadsheets write them, and tells when one is in doubt."""

import re
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

_MINUS_SIGNS = str.maketrans("\u2212\u2013", "--")
_SPACERS = " _'\u2019\u00a0\u2009\u202f"
"""These only ever group digits. A point or a comma may also be the decimal mark."""
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?P<group>[{other}{_SPACERS}])\d{{3}}(?:(?P=group)\d{{3}})*)"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN_FRACTION = re.compile(r"-?(?:0\.\d+|\d+\.(?:\d\d?|\d{4,}))(?:[eE][-+]?\d\d?)?")
"""Most real numbers have this form, which has one reading and is quicker to tell."""
_SPREADSHEET_LIMIT = 10**11
"""From here on, a spreadsheet saves an integer as six digits and an exponent."""


class Reading(NamedTuple):
    value: Decimal
    is_grouped: bool


def readings(text: str) -> dict[str, Reading]:
    """Return what a text means, by the decimal mark (a point or a comma) under which it does.

    `1.5` has one reading and `12.000` has two. A text without either mark is listed under the
    empty string, and one that is no finite number has no reading.
    """
    if text.isdecimal():
        return {"": Reading(Decimal(text), False)}
    if _PLAIN_FRACTION.fullmatch(text):
        return {".": Reading(Decimal(text), False)}
    text, found = text.translate(_MINUS_SIGNS), {}
    for mark, form in _FORMS.items():
        if match := form.fullmatch(text):
            digits = text.replace(match["group"], "") if match["group"] else text
            try:
                reading = Reading(Decimal(digits.replace(",", ".")), bool(match["group"]))
            except InvalidOperation:  # It has no digit, or an exponent of 19 digits.
                return {}
            if "." not in text and "," not in text:
                return {"": reading}
            found[mark] = reading
    return found


def looks_rounded(text: str, value: Decimal) -> bool:
    """Tell whether a whole number has lost digits on its way through floating point.

    Programs write the sign of an exponent, as in 1.84467E+19, where a person types 1e18 or 2.5e6.
    """
    _, digits, exponent = value.as_tuple()
    assert isinstance(exponent, int)
    if exponent <= 0 or not value:
        is_float = bool(exponent) or "e" in text.lower()
        return is_float and abs(value) > 2**53 and value == float(value)
    significant = len(bytes(digits).rstrip(b"\0"))
    if "e+" in text.lower():
        return significant > 2 or abs(value) >= _SPREADSHEET_LIMIT
    return significant > 4
