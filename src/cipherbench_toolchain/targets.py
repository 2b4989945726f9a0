"""The cards and the driver that CUDA code must run on, and the rules for what runs where."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass

import pynvml

ARCHS_VARIABLE = "CIPHERBENCH_CUDA_ARCHS"
DRIVER_VARIABLE = "CIPHERBENCH_CUDA_DRIVER"
OLDEST_ARCH = 80
_ARCH = re.compile(r"\d{2,3}[af]?(-real|-virtual)?")
"""As CMake writes one. A virtual one gives only PTX, which the driver compiles."""
OLDEST_DRIVER = {13: 580, 12: 535}
"""For each supported major version of CUDA, with the preferred one first."""


class BadSettingError(ValueError):
    """An environment variable breaks its rule. The message names both."""


@dataclass(frozen=True)
class Target:
    archs: tuple[str, ...]
    """Compute capabilities without their dots, such as 90."""
    driver: int | None
    """The driver's branch, such as 535, if it is known."""
    why_empty: str = ""
    """Why there are no `archs`."""
    is_declined: bool = False
    """Whether the user has asked for no CUDA code."""


def branch(driver: str) -> int:
    """Read the branch from a driver's version, such as 535 from 535.183.01."""
    return int(driver.partition(".")[0])


def arch_number(arch: str) -> int:
    """Read the number of a compute capability, written as 9.0, 90 or 90a."""
    return int(re.sub(r"\D", "", arch))


def code_flag(arch: str) -> str:
    """Give the flag with which nvcc compiles for an architecture as CMake would."""
    name, _, kind = arch.partition("-")
    virtual, real = f"compute_{name}", f"sm_{name}"
    code = {"real": real, "virtual": virtual, "": f"[{virtual},{real}]"}[kind]
    return f"--generate-code=arch={virtual},code={code}"


def majors_for(driver: int | None) -> list[int]:
    """List the major versions of CUDA whose code a driver runs, with the preferred one first."""
    return [major for major, oldest in OLDEST_DRIVER.items() if driver is None or driver >= oldest]


def driver_obstacle(major: int, driver: int | None) -> str:
    """Say why a driver cannot run code from this CUDA. The text is empty if it can."""
    if major in majors_for(driver):
        return ""
    return f"CUDA {major} needs a driver from {OLDEST_DRIVER[major]} on, and the driver is {driver}"


def update_needed(driver: int | None) -> str:
    """Say why a driver runs no supported CUDA. The text is empty if it runs one."""
    obstacle = driver_obstacle(min(OLDEST_DRIVER), driver)
    return f"{obstacle}: update it" if obstacle else ""


def installed() -> Target:
    """Describe this machine's supported cards, whether or not this process may use them."""
    try:
        pynvml.nvmlInit()
        count, driver = pynvml.nvmlDeviceGetCount(), branch(pynvml.nvmlSystemGetDriverVersion())
    except pynvml.NVMLError as error:
        return Target((), None, f"no NVIDIA GPU was found ({error})")
    numbers = set()
    for index in range(count):
        with suppress(pynvml.NVMLError):  # A card that is lost or forbidden hides no other.
            card = pynvml.nvmlDeviceGetHandleByIndex(index)
            major, minor = pynvml.nvmlDeviceGetCudaComputeCapability(card)
            numbers.add(10 * major + minor)
    if archs := tuple(str(number) for number in sorted(numbers) if number >= OLDEST_ARCH):
        return Target(archs, driver)
    return Target((), driver, "no GPU of compute capability 8.0 or more was found")


def _named_archs(text: str) -> tuple[str, ...]:
    archs = re.split(r"[;,\s]+", text.replace(".", "").replace("sm_", ""))
    if not all(_ARCH.fullmatch(a) and arch_number(a) >= OLDEST_ARCH for a in archs):
        raise BadSettingError(
            f"{ARCHS_VARIABLE} = {text}: must be auto, none,"
            " or compute capabilities from 80 on, such as 90 or 80;90"
        )
    return tuple(sorted(set(archs), key=lambda arch: (arch_number(arch), arch)))


def wanted(archs: str | None = None) -> Target:
    """Describe what to build for: this machine, unless a setting says otherwise.

    `archs` takes the place of CIPHERBENCH_CUDA_ARCHS. Raises BadSettingError.
    """
    asked = (archs or os.environ.get(ARCHS_VARIABLE) or "auto").strip().lower()
    if asked == "none":
        return Target((), None, f"{ARCHS_VARIABLE} was none", is_declined=True)
    here, named = installed(), os.environ.get(DRIVER_VARIABLE, "").strip()
    if named and not re.fullmatch(r"\d{3,}(\.\d+)*", named):
        raise BadSettingError(
            f"{DRIVER_VARIABLE} = {named}: must be a driver's version, such as 535"
        )
    driver = branch(named) if named else here.driver
    if asked == "auto":
        return Target(here.archs, driver, here.why_empty)
    return Target(_named_archs(asked), driver)
