"""`doctor`."""

import textwrap
from argparse import Namespace
from typing import Any

from cipherbench import evaluator, home
from cipherbench.cli import flags
from cipherbench.errors import CannotMeasure
from cipherbench.host import machine, rebuild
from cipherbench.measure.containers import docker
from cipherbench.measure.profilers import counters, nsight
from cipherbench.store import this_platform
from cipherbench.variants import Variant, all_variants

_CUDA_13_DRIVER = 580
_PROBES = {"bgv": "toy-bgv", "bfv": "toy-bfv", "ckks": "toy"}


def _card_obstacle() -> str:
    gpu, built = machine.gpu(), home.build().cuda_archs
    if gpu is None or not built:
        return ""
    if "nvcc 13." in home.build().compiler and int(gpu.driver.split(".")[0]) < _CUDA_13_DRIVER:
        return (
            f"is built with CUDA 13, which needs a driver from {_CUDA_13_DRIVER} on; update it, or"
            " install again with an older toolkit's nvcc on PATH"
        )
    card = int(gpu.capability.replace(".", ""))
    archs = [int(arch) for arch in built.split(",") if arch.isdigit()]
    if not archs or card >= min(archs):
        return ""
    return f"is built for {built}; install again with CIPHERBENCH_CUDA_ARCHS={card} (80 at least)"


def _start_obstacle(variant: Variant) -> str:
    probe = next((name for scheme, name in _PROBES.items() if scheme in variant.schemes), None)
    try:
        if variant.library and probe:
            evaluator(probe, variant.name)
    except CannotMeasure as error:
        return str(error)
    return ""


def doctor(arguments: Namespace) -> int:
    """Show what this machine can run, and how to get the rest."""
    host, gpu, build = this_platform(), machine.gpu(), home.build()
    lines = {
        "platform": host.name,
        "CPU": f"{host.cpu}, {host.threads} threads, {host.memory_bytes / 2**30:.0f} GB",
        "GPU": f"{gpu.name}, compute capability {gpu.capability}, driver {gpu.driver}"
        if gpu
        else "none",
        "build": f"{build.type}, {build.compiler}, CUDA for {build.cuda_archs or 'no card'},"
        f" commit {build.commit}" + "; the next measurement rebuilds" * (not rebuild.is_current()),
    }
    rows = list(lines.items())
    for name, variant in all_variants().items():
        obstacle = variant.obstacle() or (_card_obstacle() if variant.device == "gpu" else "")
        obstacle = obstacle or _start_obstacle(variant)
        rows.append((name, f"unavailable: {obstacle}" if obstacle else "ready"))
    for name, tool in (("profiler", nsight), ("counters", counters)):
        try:
            rows.append((name, f"ready: {tool.executable()}"))
        except CannotMeasure as error:
            rows.append((name, f"unavailable: {error}"))
    try:
        version = docker.engine().version
        rows.append(("containers", f"ready: Docker {version}; `cipherbench images` lists them"))
    except CannotMeasure as error:
        rows.append(("containers", f"unavailable: {error}"))
    width = max(len(name) for name, _ in rows) + 2
    wrapper = textwrap.TextWrapper(100 - width, break_long_words=False, break_on_hyphens=False)
    for name, text in rows:
        print(name.ljust(width) + ("\n" + " " * width).join(wrapper.wrap(text)))
    return 0


def register(commands: Any) -> None:
    flags.command(commands, "doctor", doctor)
