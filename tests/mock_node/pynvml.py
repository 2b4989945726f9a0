"""In NVML's place. MOCK_NVML describes a machine as JSON, with the keys of `_machine`.

Without it there is one card, which shows only inside a Slurm job that was given one.
"""

import json
import os
from types import SimpleNamespace

NVML_ERROR_INVALID_ARGUMENT = 2
NVML_ERROR_NOT_SUPPORTED = 3
NVML_ERROR_NO_PERMISSION = 4
NVML_ERROR_NOT_FOUND = 6
NVML_ERROR_DRIVER_NOT_LOADED = 9
NVML_ERROR_LIBRARY_NOT_FOUND = 12
NVML_ERROR_LIB_RM_VERSION_MISMATCH = 18
_TEXTS = {NVML_ERROR_LIB_RM_VERSION_MISMATCH: "RM has detected an NVML/RM version mismatch."}


class NVMLError(Exception):
    def __init__(self, value):
        super().__init__(_TEXTS.get(value, f"error {value}"))
        self.value = value


def _machine():
    """`cards` are capabilities, or None if forbidden. `parts` are MIG's, with their memory."""
    keys = {"cards": ["9.0"], "driver": "580.1", "name": "Mock card", "memory": 10**10}
    keys |= {"parts": {}, "error": None, "node": "0"}
    if "MOCK_NVML" in os.environ:
        return SimpleNamespace(**keys | json.loads(os.environ["MOCK_NVML"]))
    if not {"SLURMD_NODENAME", "CUDA_VISIBLE_DEVICES"} <= os.environ.keys():
        raise NVMLError(NVML_ERROR_LIBRARY_NOT_FOUND)
    node = os.environ["SLURMD_NODENAME"]
    # The driver tells a record's reader where it came from.
    keys |= {"driver": f"job {os.environ['SLURM_JOB_ID']} on {node}", "node": node}
    return SimpleNamespace(**keys | {"name": os.environ.get(f"MOCK_GPU_{node}", "Mock card")})


def _whole(handle):
    if handle.part is not None:
        raise NVMLError(NVML_ERROR_INVALID_ARGUMENT)
    return handle


def nvmlInit():
    if error := _machine().error:
        raise NVMLError(error)


def nvmlDeviceGetCount():
    return len(_machine().cards)


def nvmlDeviceGetHandleByIndex(index):
    if index >= nvmlDeviceGetCount():
        raise NVMLError(NVML_ERROR_INVALID_ARGUMENT)
    if _machine().cards[index] is None:
        raise NVMLError(NVML_ERROR_NO_PERMISSION)
    return SimpleNamespace(index=index, part=None)


def nvmlDeviceGetHandleByUUID(uuid):
    kind, *_, number = uuid.split("-")
    if kind == "MIG":
        return nvmlDeviceGetMigDeviceHandleByIndex(nvmlDeviceGetHandleByIndex(0), int(number))
    return nvmlDeviceGetHandleByIndex(int(number))


def nvmlDeviceGetMigMode(handle):
    if not _machine().parts:
        raise NVMLError(NVML_ERROR_NOT_SUPPORTED)
    return [1, 1]


def nvmlDeviceGetMaxMigDeviceCount(handle):
    return 7


def nvmlDeviceGetMigDeviceHandleByIndex(handle, index):
    if str(index) not in _machine().parts:
        raise NVMLError(NVML_ERROR_NOT_FOUND)
    return SimpleNamespace(index=handle.index, part=str(index))


def nvmlDeviceGetDeviceHandleFromMigDeviceHandle(handle):
    return nvmlDeviceGetHandleByIndex(handle.index)


def nvmlDeviceGetName(handle):
    return _machine().name + ("" if handle.part is None else " MIG")


def nvmlDeviceGetUUID(handle):
    return f"MIG-{handle.part}" if handle.part else f"GPU-{_machine().node}-{handle.index}"


def nvmlDeviceGetMemoryInfo(handle):
    machine = _machine()
    if handle.part is not None:
        return SimpleNamespace(total=machine.parts[handle.part])
    if machine.parts or machine.memory is None:
        raise NVMLError(NVML_ERROR_NO_PERMISSION if machine.parts else NVML_ERROR_NOT_SUPPORTED)
    return SimpleNamespace(total=machine.memory)


def nvmlDeviceGetCudaComputeCapability(handle):
    return tuple(map(int, _machine().cards[_whole(handle).index].split(".")))


def nvmlDeviceGetComputeMode(handle):
    _whole(handle)
    return 0


def nvmlDeviceGetComputeRunningProcesses(handle):
    return []


def nvmlSystemGetDriverVersion():
    return _machine().driver
