"""The program that answers requests for backends of the engine and libraries of kernels."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from cipherbench import home
from cipherbench._engine import Engine, Polys, Unavailable
from cipherbench.errors import CannotMeasure
from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.fhe.group import GroupMember
from cipherbench.fhe.partitions import growth
from cipherbench.lite import device, oracle
from cipherbench.measure.audit import BackendAudit, prepared
from cipherbench.measure.meter import Meter, is_resident, statistics
from cipherbench.measure.renewal import RenewableEvaluator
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
    """A step that waits for all of its contexts, and times the key holder's part of each call."""

    def __init__(
        self, evaluator: GroupMember, step: Callable[[], Any], log: list[float] | None = None
    ) -> None:
        self._evaluator, self._step, self._log = evaluator, step, log

    def __call__(self) -> Any:
        group = self._evaluator.group
        group.client_s = 0
        result = self._step()
        self._evaluator.synchronize_all()
        if self._log is not None:
            self._log.append(group.client_s)
        return result


def client_s(log: list[float], samples: list[float]) -> float | None:
    """The median over the calls that were samples, which are the last."""
    return median(log[-len(samples) :]) or None if log and samples else None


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


def _run(sampler: Sampler, engine: Engine, request: Json) -> list[float]:
    """Make the calls that the request asks for, and return the samples if it asks for any.

    A profiler or a sensor must see the workload's calls alone, so checked ones follow those.
    """
    samples, profile = [], request.get("profile", {})
    if request["kind"] == "timing":
        samples = sampler.collect(request["timing"])
    else:
        sampler.run_unchecked(profile["warm_up_calls"])
        engine.begin_stage(profile["range"])
        sampler.run_unchecked(profile["calls"])
        engine.end_stage()
    if request["kind"] != "timing" or request["timing"].get("sustained"):
        sampler.run(request["copies"])
    return samples


def _measure(evaluator: RenewableEvaluator, task: Task, request: Json, start: float) -> Answer:
    batch, group = task.settings.batch, evaluator.group
    workload = find_workload(request["workload"])
    copies = prepared(evaluator, workload, task, request["copies"])
    for copy in copies:
        evaluator.rehearse(copy.step)
    if workload.is_one_run or len(group.contexts) > 1 or group.client_s:
        for copy in copies:
            copy.step = WholeRun(evaluator, copy.step)
    key_bytes = sum(member.key_bytes for member in group.members)
    costs: Json = {"setup_s": time.perf_counter() - start, "key_bytes": key_bytes}

    meter = Meter(evaluator, workload, batch)
    audit = BackendAudit(evaluator, workload, copies, meter)
    sampler = Sampler([copy.step for copy in copies], audit.clock, audit)
    samples = _run(sampler, evaluator.engine, request)
    audit.check_clock(samples)

    costs |= meter.costs()
    if seconds := client_s(meter.client_s, samples):
        costs["client_s"] = seconds / batch
    response: Json = {
        "samples_s": samples,
        "costs": costs,
        # A GPU that holds the ciphertexts runs behind the host, whose steps then mean nothing.
        "steps_s": {} if is_resident(evaluator) else evaluator.mean_steps_s(sampler.calls),
        "counters": workload.counters(sampler.results[0]),
        "largest_norm": statistics(evaluator).get("largest_norm") or None,
        **audit.fields(),
    }
    if workload.traceable and is_resident(evaluator):
        costs |= _transfers(*meter.first_item(sampler.results[0]))
    if samples and "most_limbs" in statistics(evaluator):
        calls = len(copies) * math.ceil(min(_METERED_S / samples[-1], _METERED_ROUNDS))
        audit.restore()
        before = statistics(evaluator)
        sampler.run_unchecked(calls)
        response["counters"] |= growth(before, statistics(evaluator), calls)
    if others := list(group.contexts.values())[1:]:
        threads = request["threads"]
        response["contexts"] = [effective(in_context(task, e.parameters), threads) for e in others]
    return response, audit.outputs


def answer_on_ring(request: Json, inputs: Arrays) -> Answer:
    start, task = time.perf_counter(), task_of(request, inputs)
    try:
        evaluator = RenewableEvaluator(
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
        "flags": build.flags_for("gpu" if evaluator.is_on_gpu else "cpu"),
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


def answer(request: Json, inputs: Arrays) -> Answer:
    if request["parameters"]["scheme"] != "lite":
        return answer_on_ring(request, inputs)
    return (device.answer if "kernels" in request["parameters"] else oracle.answer)(request, inputs)


if __name__ == "__main__":
    serve(answer)
