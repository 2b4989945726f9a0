"""HElib with its costliest steps on the GPU, behind the process protocol."""

import signal
from collections import Counter

from cipherbench import cuhelib, home
from cipherbench.errors import CannotMeasure
from cipherbench.measure.helib import HElibRun, serve_helib
from cipherbench_kit import Answer, Arrays, Json

_KERNELS = str(home.LIBRARIES / "libcuhelib.so")


def _counts(routes: list[cuhelib.Route]) -> Counter[str]:
    """Count the calls that each of HElib's functions has offloaded so far, and the launches."""
    found = Counter[str]()
    for route in routes:
        found.update(route.calls(), launches=round(route.statistics()["launches"]))
    return found


def _run(run: HElibRun, route: cuhelib.Route, request: Json) -> list[float]:
    if request["kind"] == "timing":
        return run.sampler.collect(request["timing"])
    if request["timing"].get("pause"):
        signal.raise_signal(signal.SIGSTOP)
    profile = request["profile"]
    run.sampler.run(profile["warm_up_calls"])
    route.begin_range(profile["range"])
    run.sampler.run(profile["calls"])
    route.end_range()
    return []


def measure(request: Json, inputs: Arrays) -> Answer:
    routes: list[cuhelib.Route] = []

    def attach(library: cuhelib.Library) -> None:
        try:
            routes.append(cuhelib.Route(library, _KERNELS, request["options"], request["threads"]))
            routes[-1].check_wrappers()
        except cuhelib.Unavailable as error:
            raise CannotMeasure(str(error)) from None

    run = HElibRun(cuhelib, request, inputs, attach)
    for route in routes:
        route.upload_keys()
    before = _counts(routes)
    samples = _run(run, routes[0], request)
    each = {name: count / run.sampler.calls for name, count in (_counts(routes) - before).items()}
    response, outputs = run.answer(samples)
    response["costs"] |= {
        "launches": round(each.pop("launches", 0)),
        "peak_device_bytes": round(sum(r.statistics()["peak_device_bytes"] for r in routes)),
    }
    response["counters"] |= each
    return response, outputs


if __name__ == "__main__":
    serve_helib(measure)
