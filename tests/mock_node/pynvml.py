"""In NVML's place: a card that shows only inside a Slurm job that was given one."""

import os


class NVMLError(Exception):
    pass


def nvmlInit():
    if not {"SLURMD_NODENAME", "CUDA_VISIBLE_DEVICES"} <= os.environ.keys():
        raise NVMLError


def nvmlDeviceGetHandleByIndex(index):
    return os.environ["SLURMD_NODENAME"]


def nvmlDeviceGetName(node):
    return os.environ.get(f"MOCK_GPU_{node}", "Mock card")


def nvmlDeviceGetUUID(node):
    return f"mock-{node}"


def nvmlDeviceGetMemoryInfo(node):
    return type("Memory", (), {"total": 10**10})


def nvmlDeviceGetCudaComputeCapability(node):
    return 9, 0


def nvmlDeviceGetComputeMode(node):
    return 0


def nvmlSystemGetDriverVersion():
    """Tells a record's reader where it came from."""
    return f"job {os.environ['SLURM_JOB_ID']} on {os.environ['SLURMD_NODENAME']}"
