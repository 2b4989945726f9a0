"""Checks on what a caller passes to the library.

Each takes the argument's name and its value. It returns the value in a plain Python type, so that
NumPy's narrow types never enter the arithmetic, or raises BadInput.
"""

import math
import numbers
import operator
from collections.abc import Iterable, Mapping, Set
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cipherbench.errors import BadInput

T = TypeVar("T")

_EXACT_FLOATS = 2**53
"""A double of this size or more may be another integer, rounded."""
_SHOWN = 60


def refusal(name: str, value: object, rule: str) -> BadInput:
    """The error for a value that breaks a rule. A long value is cut short."""
    if isinstance(value, int) and value.bit_length() > 3 * _SHOWN:
        return BadInput(f"{name} = an integer of {value.bit_length()} bits: {rule}")
    text = " ".join((str(value) if isinstance(value, np.generic) else repr(value)).split())
    return BadInput(f"{name} = {text if len(text) <= _SHOWN else text[:_SHOWN] + '...'}: {rule}")


def whole(name: str, value: Any, lowest: int | None = None, highest: int | None = None) -> int:
    """A Python or NumPy integer, within any limits that are given. A boolean is not one."""
    if type(value) is int:
        number = value
    elif isinstance(value, bool | np.bool_):
        raise refusal(name, value, "must be an integer, and not a boolean")
    else:
        try:
            number = operator.index(value)
        except TypeError:
            raise refusal(name, value, "must be an integer") from None
    if (lowest is not None and number < lowest) or (highest is not None and number > highest):
        limits = f"at least {lowest}" if highest is None else f"from {lowest} to {highest}"
        raise refusal(name, number, f"must be {limits}")
    return number


def real(name: str, value: Any) -> float:
    """A finite real number. A boolean is not one."""
    if type(value) not in (float, int):
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value[()]
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise refusal(name, value, "must be a real number")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise refusal(name, value, "must be finite, and within the range of a double")
    return number


def exact(name: str, value: Any) -> int:
    """An integer, or a float that is whole and too small to have been rounded."""
    if type(value) is int:
        return value
    if not isinstance(value, (float, np.floating)):
        return whole(name, value)
    if not (math.isfinite(value) and int(value) == value and abs(int(value)) < _EXACT_FLOATS):
        raise refusal(name, value, "only integers are allowed, and as floats only below 2^53")
    return int(value)


def flag(name: str, value: Any) -> bool:
    """True or False, or else 1 or 0."""
    if value is True or value is False:
        return value
    if isinstance(value, int | np.integer | np.bool_) and value in (0, 1):
        return bool(value)
    raise refusal(name, value, "must be True or False")


def instance(name: str, value: object, kind: type[T], what: str = "") -> T:
    """An object of this class. `what` describes one, if the name of the class does not."""
    if not isinstance(value, kind):
        raise refusal(name, value, f"must be {what or 'a ' + kind.__name__}")
    return value


def function(name: str, value: T) -> T:
    """Anything that can be called."""
    if not callable(value):
        raise refusal(name, value, "must be a function")
    return value


def listed(name: str, values: Iterable[T]) -> list[T]:
    """The items of a list, a tuple, an array or anything else that has an order."""
    if type(values) is list:
        return values
    if type(values) is tuple or not isinstance(values, str | bytes | Mapping | Set):
        try:
            items = iter(values)
        except TypeError:
            pass
        else:
            return list(items)
    raise refusal(name, values, "must be a list")


def by_integer(name: str, values: Mapping[int, T]) -> dict[int, T]:
    """A mapping whose keys are integers."""
    if not isinstance(values, Mapping):
        raise refusal(name, values, "must be a mapping from integers")
    return {whole(f"a key of {name}", key): value for key, value in values.items()}


def array(name: str, values: object, dtype: type | None = None) -> NDArray[Any]:
    """An array of any type, with rows of one length and no masked entries."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.getmaskarray(values).any():
        raise BadInput(f"{name}: masked entries have no value; fill them first")
    try:
        return np.asarray(values, dtype)
    except (ValueError, TypeError):
        raise refusal(name, values, "must be numbers, in rows of one length") from None


def integers(name: str, values: object) -> NDArray[Any]:
    """An array of `exact` integers: of NumPy's if it came so, and else of Python's."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        return array(name, values)
    # NumPy would turn a list that mixes small and large integers into floats.
    given = array(name, values, object)
    found = [exact(f"an entry of {name}", value) for value in given.flat]
    return np.array(found, object).reshape(given.shape)


def integers_within(name: str, values: object, lowest: int, highest: int) -> NDArray[Any]:
    """The same with limits, in 64-bit words that are signed only if `lowest` is negative."""
    found = integers(name, values)
    if found.size:
        for extreme in (found.min(), found.max()):
            whole(f"an entry of {name}", extreme, lowest, highest)
    return found.astype(np.int64 if lowest < 0 else np.uint64)
