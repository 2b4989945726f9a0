"""The hardware that this process may use."""

import hashlib
import os
import platform
import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from pathlib import Path

import psutil
import pynvml

_CGROUP = Path("/sys/fs/cgroup")
_CPUINFO = Path("/proc/cpuinfo")
_MACHINE_ID = Path("/etc/machine-id")
_CPU_NUMBERS = ("cpu family", "model", "CPU implementer", "CPU part")
_PCI = Path("/sys/bus/pci/devices")
_NVIDIA_DISPLAY = "0x10de\n0x03"
_MOST_GPUS = 100
_GEFORCE_BYTES = 24 << 30
_NO_SUCH_CARD = {
    pynvml.NVML_ERROR_LIBRARY_NOT_FOUND,
    pynvml.NVML_ERROR_INVALID_ARGUMENT,
    pynvml.NVML_ERROR_NOT_FOUND,
}
LIMITED = "GeForce limits on"
"""Starts the name of a card under CIPHERBENCH_AS_GEFORCE."""
CPUS = os.sched_getaffinity(0)
"""Read before the engine loads: under OMP_PROC_BIND, OpenMP then pins this thread to one CPU."""


@dataclass(frozen=True)
class Gpu:
    name: str
    uuid: str
    memory_bytes: int
    capability: str
    driver: str
    is_shared: bool = True
    """Whether several processes may hold it at once."""


def _first_visible() -> str:
    return os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0].strip()


def gpu() -> Gpu | None:
    """The first visible NVIDIA card, in PCI order."""
    return _card(_first_visible())


def gpu_fault() -> str:
    """Give NVML's error if there is such a card, but it cannot be described."""
    return found if isinstance(found := _card_or_fault(_first_visible()), str) else ""


def gpus() -> list[Gpu]:
    """All visible cards, as CUDA numbers them."""
    if (first := gpu()) is None:
        return []
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    others = map(str.strip, listed.split(",")[1:]) if listed else map(str, range(1, _MOST_GPUS))
    return [first, *filter(None, takewhile(bool, map(_card, others)))]


def _card(visible: str) -> Gpu | None:
    return found if isinstance(found := _card_or_fault(visible), Gpu) else None


def _handles(visible: str) -> tuple[object, object]:
    """What CUDA runs on, and the whole card. They differ if MIG has divided the card."""
    if visible.startswith("MIG-"):
        part = pynvml.nvmlDeviceGetHandleByUUID(visible)
        return part, pynvml.nvmlDeviceGetDeviceHandleFromMigDeviceHandle(part)
    if visible.isdigit():
        card = pynvml.nvmlDeviceGetHandleByIndex(int(visible))
    else:
        card = pynvml.nvmlDeviceGetHandleByUUID(visible)
    parts = 0
    with suppress(pynvml.NVMLError):  # Most cards do not know of MIG.
        if pynvml.nvmlDeviceGetMigMode(card)[0]:
            parts = pynvml.nvmlDeviceGetMaxMigDeviceCount(card)
    for number in range(parts):  # CUDA takes the first part that this process may use.
        with suppress(pynvml.NVMLError):
            return pynvml.nvmlDeviceGetMigDeviceHandleByIndex(card, number), card
    return card, card


def _has_card_on_bus() -> bool:
    kinds = ((d / "vendor").read_text() + (d / "class").read_text() for d in _PCI.glob("*"))
    return any(kind.startswith(_NVIDIA_DISPLAY) for kind in kinds)


def _card_memory(handle: object) -> int:
    try:
        return int(pynvml.nvmlDeviceGetMemoryInfo(handle).total)
    except pynvml.NVMLError as error:
        if error.value != pynvml.NVML_ERROR_NOT_SUPPORTED:
            raise
        return memory_bytes()  # It shares the host's, as in a DGX Spark.


@cache
def _card_or_fault(visible: str) -> Gpu | str | None:
    if not (visible.isdigit() or visible.startswith(("GPU-", "MIG-"))):  # CUDA then sees none.
        return None
    try:
        pynvml.nvmlInit()
        part, whole = _handles(visible)
        card = Gpu(
            pynvml.nvmlDeviceGetName(part),
            pynvml.nvmlDeviceGetUUID(part),
            _card_memory(part),
            "{}.{}".format(*pynvml.nvmlDeviceGetCudaComputeCapability(whole)),
            pynvml.nvmlSystemGetDriverVersion(),
            pynvml.nvmlDeviceGetComputeMode(whole) == 0,
        )
    except pynvml.NVMLError as error:
        # A cluster's login node often has the driver's library, and no card for the driver.
        is_bare = error.value == pynvml.NVML_ERROR_DRIVER_NOT_LOADED and not _has_card_on_bus()
        return None if is_bare or error.value in _NO_SUCH_CARD else str(error)
    if os.environ.get("CIPHERBENCH_AS_GEFORCE") != "1":  # The kernels' side is card.cuh.
        return card
    memory_bytes = min(card.memory_bytes, _GEFORCE_BYTES)
    return replace(card, name=f"{LIMITED} {card.name}", memory_bytes=memory_bytes)


def gpu_load_percent(cards: Container[int]) -> int:
    """The recent utilisation of the busiest of these cards. One that no process holds has none."""
    loads = [0]
    for number, card in enumerate(gpus()):
        with suppress(pynvml.NVMLError):
            handle = pynvml.nvmlDeviceGetHandleByUUID(card.uuid)
            if number in cards and pynvml.nvmlDeviceGetComputeRunningProcesses(handle):
                loads.append(pynvml.nvmlDeviceGetUtilizationRates(handle).gpu)
    return max(loads)


def oom_kills() -> int:
    """How many processes the kernel has killed for lack of memory since it started."""
    found = None
    with suppress(OSError):
        found = re.search(r"(?m)^oom_kill (\d+)", Path("/proc/vmstat").read_text())
    return int(found[1]) if found else 0


def _limit(name: str) -> list[int]:
    """The numbers in one of this container's limits, or none if it is unlimited."""
    words = (_CGROUP / name).read_text().split() if (_CGROUP / name).exists() else ["max"]
    return [] if words[0] == "max" else [int(word) for word in words]


@cache
def _cpu_facts() -> dict[str, str]:
    return dict(re.findall(r"^(.+?)\s*: (.*)$", _CPUINFO.read_text(), re.MULTILINE))


def cpu_id() -> str:
    """Give the numbers by which an x86 or Arm processor names its own design."""
    facts = _cpu_facts()
    return " ".join(f"{key.split()[-1]} {facts[key]}" for key in _CPU_NUMBERS if key in facts)


def cpu_model() -> str:
    name = _cpu_facts().get("model name", platform.machine())
    if name == "unknown":  # Some virtual machines hide the name, but not the numbers.
        name = f"{_cpu_facts()['vendor_id']} {cpu_id()}"
    return " ".join(name.split())


def identity() -> str:
    """Give a digest that tells this host from others of its kind, without naming it.

    Copies of one image may share a name and a machine id, but not a card.
    """
    installation = _MACHINE_ID.read_text() if _MACHINE_ID.exists() else ""
    card = _card("0")  # NVML's first, whichever cards are visible.
    facts = platform.node(), installation, card.uuid if card else ""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:8]


def threads() -> int:
    """The CPUs this process may use. OMP_NUM_THREADS is ignored: Snakemake overwrites it."""
    quota = _limit("cpu.max")
    return min(len(CPUS), max(1, quota[0] // quota[1])) if quota else len(CPUS)


def memory_bytes() -> int:
    return min([psutil.virtual_memory().total, *_limit("memory.max")])


def free_memory_bytes() -> int:
    return min(psutil.virtual_memory().available, memory_bytes())
