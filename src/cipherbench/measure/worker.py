"""The program that answers requests for backends of the engine and libraries of kernels."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from cipherbench import home
from cipherbench._engine import Polys, Unavailable
from cipherbench.errors import CannotMeasure
from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.fhe.family import FamilyMember
from cipherbench.fhe.partitions import growth
from cipherbench.lite import device, oracle
from cipherbench.parameters import Parameters
from cipherbench.workloads import WORKLOADS, Settings, Task, find_workload
from cipherbench_kit import Answer, Arrays, Json, Sampler, Unsupported, serve

_METERED_S, _METERED_ROUNDS = 0.3, 20
_RATES = ("copy_bytes_per_s", "butterflies_per_s")


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def task_of(request: Json, inputs: Arrays) -> Task:
    parameters = Parameters(**{key: _frozen(value) for key, value in request["parameters"].items()})
    built_in = WORKLOADS.get(request.get("workload", ""))
    model = built_in.settings_model if built_in else Settings
    return Task(parameters, model(**request["settings"]), inputs)


def effective(task: Task, threads: int) -> Json:
    parameters = task.parameters
    return {
        "scheme": parameters.scheme,
        "n": parameters.degree,
        "plain_modulus": parameters.plain_modulus,
        "log_q": parameters.log_q,
        "log_pq": parameters.log_pq,
        "limbs": len(parameters.bases[task.level]),
        "dnum": len(parameters.digits),
        "batch": task.settings.batch,
        "threads": threads,
    }


def in_context(task: Task, parameters: Parameters) -> Task:
    """For describing another context, which is taken at its top level."""
    settings = task.settings.model_copy(update={"level": None})
    return replace(task, parameters=parameters, settings=settings)


class WholeRun:
    """A step that waits for all of its contexts, and notes the key holder's time."""

    def __init__(self, evaluator: FamilyMember, step: Callable[[], Any], log: list[float]) -> None:
        self._evaluator, self._step, self._log = evaluator, step, log

    def __call__(self) -> Any:
        family = self._evaluator.family
        family.client_s = 0
        result = self._step()
        self._evaluator.synchronize_all()
        self._log.append(family.client_s)
        return result


def client_s(log: list[float], samples: list[float]) -> float | None:
    """The median over the calls that were samples, which are the last."""
    return statistics.median(log[-len(samples) :]) or None if log and samples else None


def _statistics(evaluator: EngineEvaluator) -> dict[str, float]:
    """Over all of its contexts and forks."""
    each = [member.engine.statistics() for member in evaluator.family.members]
    joins = dict.fromkeys(("launches", "gpu_busy_s"), sum)
    return {key: joins.get(key, max)(found.get(key, 0) for found in each) for key in each[0]}


def _transfers(evaluator: EngineEvaluator, item: Polys) -> Json:
    residues = evaluator.download(item)
    start = time.perf_counter()
    evaluator.engine.download(residues, item)
    middle = time.perf_counter()
    stored = evaluator.engine.upload(residues, item.basis)
    evaluator.synchronize()
    times = {"download_s": middle - start, "upload_s": time.perf_counter() - middle}
    value_bytes = evaluator.engine.footprint(stored).bytes / residues.size
    return times | {"value_bytes": None if value_bytes == residues.itemsize else value_bytes}


def _measure(evaluator: EngineEvaluator, task: Task, request: Json, start: float) -> Answer:
    engine, batch = evaluator.engine, task.settings.batch
    workload = find_workload(request["workload"])
    steps = [workload.prepare(evaluator, task) for _ in range(request["copies"])]
    for step in steps:
        evaluator.rehearse(step)
    family, client = evaluator.family, list[float]()
    if workload.is_one_run or len(family.contexts) > 1 or family.client_s:
        steps = [WholeRun(evaluator, step, client) for step in steps]
    sampler, before = Sampler(steps, engine), _statistics(evaluator)
    key_bytes = sum(member.key_bytes for member in family.members)
    costs: Json = {"setup_s": time.perf_counter() - start, "key_bytes": key_bytes}
    evaluator.steps_s.clear()

    samples = []
    if request["kind"] in ("profile", "counters"):
        sampler.run(request["profile"].get("warm_up_calls", len(steps)))
        engine.begin_stage(request["profile"]["range"])
        sampler.run(request["profile"]["calls"])
        engine.end_stage()
    else:
        samples = sampler.collect(request["timing"])

    calls, after = sampler.calls, _statistics(evaluator)
    if seconds := client_s(client, samples):
        costs["client_s"] = seconds / batch
    if "launches" in after:
        costs["launches"] = round((after["launches"] - before["launches"]) / calls)
        # Pools give nothing back, so what the card holds now, context included, is the peak.
        costs["peak_device_bytes"] = int(after["device_bytes_in_use"])
    if "gpu_busy_s" in after:
        costs["gpu_busy_s"] = (after["gpu_busy_s"] - before["gpu_busy_s"]) / calls / batch
    resident = "peak_device_bytes" in after
    if workload.traceable:
        stored = workload.stored(sampler.results[0])
        item = stored.range(0, stored.count // batch)
        holder = workload.holder(evaluator, sampler.results[0])
        held = holder.engine.footprint(item)
        costs |= {"result_bytes": held.bytes, "deferred_polynomials": held.deferred or None}
        if resident:
            costs |= _transfers(holder, item)
    response: Json = {
        "samples_s": samples,
        "costs": costs,
        # A GPU that holds the ciphertexts runs behind the host, whose steps then mean nothing.
        "steps_s": {} if resident else evaluator.mean_steps_s(calls),
        "counters": workload.counters(sampler.results[0]),
        "largest_norm": after.get("largest_norm") or None,
    }
    if samples and "most_limbs" in after:  # A first call also makes tables and moves operands.
        calls = len(steps) * math.ceil(min(_METERED_S / samples[-1], _METERED_ROUNDS))
        before = _statistics(evaluator)
        sampler.run(calls)
        response["counters"] |= growth(before, _statistics(evaluator), calls)
    if others := list(family.contexts.values())[1:]:
        threads = request["threads"]
        response["contexts"] = [effective(in_context(task, e.parameters), threads) for e in others]
    return response, [workload.read(evaluator, result) for result in sampler.results]


def answer(request: Json, inputs: Arrays) -> Answer:
    if request["parameters"]["scheme"] == "lite":
        serves = device.answer if "kernels" in request["parameters"] else oracle.answer
        return serves(request, inputs)
    start, task = time.perf_counter(), task_of(request, inputs)
    try:
        evaluator = EngineEvaluator(
            task.parameters,
            Path(request["library"]),
            request["options"],
            threads=request["threads"],
            key_seed=task.settings.key_seed,
        )
    except CannotMeasure as error:
        raise Unsupported(str(error)) from None
    build = home.build()
    facts = {
        "description": evaluator.engine.description(),
        "build_type": build.type,
        "compiler": build.compiler,
        "flags": build.flags,
        "effective": effective(task, request["threads"]),
    }
    if request["kind"] == "ceiling":
        others = evaluator.engine.ceilings()
        rates = {name: others.pop(name) for name in _RATES if name in others}
        return facts | {"ceilings": rates or None, "counters": others}, []
    try:
        measured, outputs = _measure(evaluator, task, request, start)
    except Unavailable as error:
        raise Unsupported(str(error)) from None
    return facts | measured, outputs


if __name__ == "__main__":
    serve(answer)
