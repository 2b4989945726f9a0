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

_SHORT = 60
"""A longer obstacle is given in full only for the first variant that has it."""
_PROBES = {"bgv": "toy-bgv", "bfv": "toy-bfv", "ckks": "toy"}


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
        "CPU": f"{host.processor}, {host.threads} threads, {host.memory_bytes / 2**30:.0f} GB",
        "GPU": f"{gpu.name}, compute capability {gpu.capability}, driver {gpu.driver}"
        if gpu
        else machine.gpu_fault() or "none",
        "build": f"{build.type}, {build.compiler}, commit {build.commit}"
        + ("" if rebuild.is_current() else "; the next measurement rebuilds"),
        "CUDA": str(build.cuda),
    }
    rows, first_with = list(lines.items()), dict[str, str]()
    for name, variant in all_variants().items():
        obstacle = variant.obstacle() or _start_obstacle(variant)
        first = first_with.setdefault(obstacle, name)
        if first != name and len(obstacle) > _SHORT:
            obstacle = f"as for {first}"
        rows.append((name, f"unavailable: {obstacle}" if obstacle else "ready"))
    for name, tool in (("profiler", nsight), ("counters", counters)):
        try:
            rows.append((name, f"ready: {tool.executable()}"))
        except CannotMeasure as error:
            rows.append((name, f"unavailable: {error}"))
    try:
        rows.append(("containers", f"ready: {docker.engine()}; `cipherbench images` lists them"))
    except CannotMeasure as error:
        rows.append(("containers", f"unavailable: {error}"))
    width = max(len(name) for name, _ in rows) + 2
    wrapper = textwrap.TextWrapper(100 - width, break_long_words=False, break_on_hyphens=False)
    for name, text in rows:
        print(name.ljust(width) + ("\n" + " " * width).join(wrapper.wrap(text)))
    return 0


def register(commands: Any) -> None:
    flags.command(commands, "doctor", doctor)
