"""Refuses a response that cannot be true, whatever program gave it."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from cipherbench.measure.protocol import Failure
from cipherbench.records import Effective
from cipherbench.tables import figures

_CLOCKS_DIFFER, _CLOCKS_DIFFER_S = 1.02, 0.01
_MOST_UNDER_WALL = 300
"""A program may time only part of a step, but a slip in the unit is a factor of 1000."""


class Rates(NamedTuple):
    bytes_per_s: float
    butterflies_per_s: float


_UNREACHABLE = {"cpu": Rates(5e11, 4e10), "gpu": Rates(1e14, 1e14)}
"""For one thread and for one card. Each is over ten times what the best of today's can do."""


def check_parameters(contexts: Sequence[Effective]) -> None:
    """Raises Failure for parameters that no ring has, since security is estimated from them."""
    for used in contexts:
        if used.log_pq < used.log_q - 1e-6:
            raise Failure(
                "wrong_result",
                f"the program reports log PQ = {used.log_pq:g}, which is under its log Q ="
                f" {used.log_q:g}",
            )


def check_duration(samples_s: Sequence[float], running_s: float) -> None:
    """Raises Failure unless the samples fit into the time for which the program was seen to run."""
    if sum(samples_s) > _CLOCKS_DIFFER * running_s + _CLOCKS_DIFFER_S:
        raise Failure(
            "wrong_result",
            f"the program reports {figures(sum(samples_s))} s of samples, but it ran for only"
            f" {figures(running_s)} s; samples_s must be in seconds",
        )


def check_unit(samples_s: Sequence[float], wall_per_call_s: float) -> None:
    """Raises Failure for samples that are far shorter than the kit has seen the calls to be."""
    if (median_s := statistics.median(samples_s)) < wall_per_call_s / _MOST_UNDER_WALL:
        raise Failure(
            "wrong_result",
            f"the program reports {median_s:.2g} s for a call, but each took at least"
            f" {wall_per_call_s:.2g} s by the wall clock; samples_s must be in seconds",
        )


def check_floor(
    samples_s: Sequence[float], moved: float, butterflies: float, device: str, units: int
) -> None:
    """Raises Failure if so many threads or cards could not do a call's work in its median time."""
    rates = _UNREACHABLE[device]
    floor_s = max(moved / rates.bytes_per_s, butterflies / rates.butterflies_per_s)
    if (median_s := statistics.median(samples_s)) < floor_s / units:
        raise Failure(
            "wrong_result",
            f"the program reports {median_s:.2g} s for a call, but no {device.upper()} does that"
            f" work in under {floor_s / units:.2g} s; samples_s must be in seconds, for the whole"
            " batch, and must wait for the work to end",
        )
