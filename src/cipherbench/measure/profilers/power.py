"""Mean power, from energy counters that are read while a program pauses between its turns."""

import time
from collections.abc import Callable
from pathlib import Path

import pynvml

from cipherbench.errors import CannotMeasure
from cipherbench.host import machine
from cipherbench.measure.protocol import Exchange, Failure

TIMING = {"warm_up_s": 1, "turns": 3, "max_s": 6, "max_samples": 9000, "sustained": True}
"""A card's counter moves about ten times a second, so each turn takes seconds of unbroken work."""
_POWERCAP = Path("/sys/class/powercap")

Sensor = Callable[[], Callable[[], float]]
"""Starts a reading. What it returns gives the joules spent since."""


def _card() -> Sensor:
    def joules() -> float:
        handle = pynvml.nvmlDeviceGetHandleByUUID(gpu.uuid if (gpu := machine.gpu()) else "")
        return float(pynvml.nvmlDeviceGetTotalEnergyConsumption(handle)) / 1e3

    def start() -> Callable[[], float]:
        first = joules()
        return lambda: joules() - first

    try:
        joules()
    except pynvml.NVMLError as error:
        raise CannotMeasure(f"has no power sensor: NVML says {error}") from None
    return start


def _packages() -> Sensor:
    """Linux gives AMD's counters Intel's name too."""

    def read(name: str) -> list[int]:
        return [int((zone / name).read_text()) for zone in zones]

    def start() -> Callable[[], float]:
        first = read("energy_uj")
        return lambda: (
            sum((b - a) % wrap for a, b, wrap in zip(first, read("energy_uj"), wraps, strict=True))
            / 1e6
        )

    try:
        names = _POWERCAP.glob("intel-rapl:*/name")
        zones = [name.parent for name in names if name.read_text().startswith("package")]
        wraps = read("max_energy_range_uj")
        start()
    except OSError as error:
        raise CannotMeasure(f"has no power sensor that it may read: {error}") from None
    if not zones:
        raise CannotMeasure(f"has no power sensor: {_POWERCAP} has no RAPL package")
    return start


def sensor(device: str) -> Sensor:
    """Of the whole card, or of all processor packages. Raises CannotMeasure."""
    return _card() if device == "gpu" else _packages()


def mean_watts(program: Exchange, start: Sensor, timeout_s: float) -> float:
    """Over all turns but the last, which ends in decryption. Raises Failure."""
    turns = []
    program.await_pause(timeout_s)
    while True:
        spent, began = start(), time.monotonic()
        if not program.take_turn(timeout_s):
            break
        turns.append((spent(), time.monotonic() - began))
    program.response(timeout_s)
    if len(turns) < 2:
        raise Failure("unsupported", "power takes a program that pauses, and calls of under 5 s")
    joules, seconds = map(sum, zip(*turns[:-1], strict=True))
    if not joules:
        raise Failure("skipped", "the energy counter did not move")
    return float(f"{joules / seconds:.4g}")
