"""Answers a request for one of LITE's benchmarks with a variant's library of kernels."""

import random
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from cipherbench import _lite, home
from cipherbench.lite.arena import Arena, holds_ciphertext
from cipherbench.lite.ordinary_layouts import layouts_for
from cipherbench.lite.transfers import Crossing, Direct
from cipherbench_kit import Answer, Arrays, Audit, Json, Sampler, Unsupported

_LEAD_IN_LAUNCHES = 1, 2
_BALLAST_BYTES = 256 << 20
"""Writing so much keeps a card busy while the host queues a launch that may take only 5 us."""


class KernelAudit(Audit):
    """Before each timed launch, everything that the kernel writes is overwritten with poison."""

    def __init__(self, arena: Arena, route: Direct, library: str) -> None:
        super().__init__(copies=1)
        self._ballast = _lite.Runner(library, _BALLAST_BYTES)
        self._arena, self._route = arena, route

    def prepare(self, turn: int) -> None:
        self._ballast.fill(0, _BALLAST_BYTES, 0)
        # The untimed launches warm the caches. Their number varies, so that no pattern of faults
        # can miss every timed launch.
        for _ in range(random.randint(*_LEAD_IN_LAUNCHES)):
            self._arena.runner.launch()
        self._arena.poison_outputs()

    def read(self, turn: int, result: None) -> NDArray[Any]:
        return self._route.receive()


def _encryption(options: Mapping[str, str], local_bytes: float) -> str:
    if "protect" not in options:
        return "none"
    if options.get("rounds", "10") != "10" and options["cipher"] == "true":
        return f"insecure: not encrypted, with the work of {options['rounds']} of AES's 10 rounds"
    if not holds_ciphertext(options):
        return "not encrypted, with only a part of the work"
    words = [f"AES-128-{options['mode'].upper()}"]
    words += [f"{options['unit_bytes']}-byte units"] * (options["mode"] != "ecb")
    words += [f"{options['protect']} only"] * (options["protect"] != "all")
    return ", ".join(words + ["but registers spill in clear"] * (local_bytes > 0))


def _check_supported(name: str, options: Mapping[str, str]) -> None:
    if options.get("kernels") == "ordinary":
        if name not in layouts_for(options):
            raise Unsupported(f"{name} has no ordinary kernel")
    elif "protect" in options and not holds_ciphertext(options):
        raise Unsupported("cipher=false, shuffle=none and rounds below 10 need kernels=ordinary")


def _measure(request: Json, inputs: Arrays) -> Answer:
    start, name, options = time.perf_counter(), request["workload"], request["options"]
    _check_supported(name, options)
    layout = layouts_for(options)[name](request["settings"], inputs)
    arena = Arena(Path(request["library"]), name, layout, options, request["threads"])
    route = (Crossing if options.get("crossing") == "true" else Direct)(arena)
    route.send()
    runner, shape, build = arena.runner, arena.runner.statistics(), home.build()
    costs = {"setup_s": time.perf_counter() - start, "launches": 1}
    costs |= {"peak_device_bytes": len(arena.image), "result_bytes": arena.places["result"].size}
    response: Json = {
        "description": f"{shape['blocks']:.0f} blocks of {shape['threads']:.0f} threads",
        "build_type": build.type,
        "compiler": build.compiler,
        "flags": build.flags_for("gpu"),
        "effective": {
            "scheme": "lite",
            "encryption": _encryption(options, shape["local_bytes"]),
            "threads": request["threads"],
        },
        "costs": costs,
    }
    if request["kind"] in ("counters", "profile"):
        runner.launch()  # The profilers skip this one, which warms the caches.
        arena.poison_outputs()
        runner.launch_in_range(request["profile"]["range"])
        return response, [route.receive()]
    if options.get("kernels") == "ordinary":
        runner.launch()  # This run waits for the host, to learn how many rounds a graph takes.
        arena.poison_outputs()
    audit = KernelAudit(arena, route, request["library"])
    response["samples_s"] = Sampler([runner.launch], runner, audit).collect(request["timing"])
    costs["launches"] = round(runner.statistics().get("launches", 1))
    if request["timing"].get("sustained"):
        return response, [route.receive()]
    response |= audit.fields()
    if "turns" not in request["timing"]:  # The gate wants only the samples.
        response["counters"] = shape | {"input_bytes": arena.input_bytes} | runner.count()
        response["components_s"] = steps = route.times()
        costs |= {f"{step}_s": steps.pop(step) for step in ("upload", "download")}
    return response, audit.outputs


def answer(request: Json, inputs: Arrays) -> Answer:
    if request["kind"] not in ("timing", "counters", "profile"):
        raise Unsupported(f"LITE's benchmarks have no {request['kind']}")
    try:
        return _measure(request, inputs)
    except _lite.Unavailable as error:
        raise Unsupported(str(error)) from None
