"""HElib's side of the process protocol, for the variants `helib` and `cuhelib`.

They run the circuits that the engine's variants run.
"""

import re
import time
from collections import defaultdict
from collections.abc import Callable
from types import ModuleType
from typing import Any

from cipherbench.errors import CipherbenchError
from cipherbench.fhe.helib import HElibEvaluator
from cipherbench.measure.worker import WholeRun, client_s, effective, in_context, task_of
from cipherbench.parameters.model import WORD_BYTES
from cipherbench.workloads import Circuit, find_workload
from cipherbench.workloads.applications import Application
from cipherbench_kit import Answer, Arrays, Json, Sampler, Unsupported, WallClock, serve

# HElib's own timers, and those of cuhelib's wrappers, by source file and name. No two count the
# same time.
_COMPONENTS = {
    ("CModulus", "FFT_aux"): "BluesteinNTT",
    ("CModulus", "iFFT"): "BluesteinNTT",
    ("wrappers", "forward"): "BluesteinNTT",
    ("wrappers", "inverse"): "BluesteinNTT",
    ("norms", "AAA_embeddingLargest"): "BluesteinFFT",
    ("norms", "AAA_embeddingLargest_x2"): "BluesteinFFT",
    ("DoubleCRT", "do_mul"): "Element-wise",
    ("wrappers", "product"): "Element-wise",
    ("Ctxt", "addCtxt"): "Element-wise",
    ("DoubleCRT", "toPoly_CRT"): "CRT",
    ("CModulus", "FFT_remainder"): "CRT",
    ("wrappers", "residues"): "CRT",
}


class HElibRun:
    """One cell, which is set up on creation so that even the first call can be a sample."""

    def __init__(
        self,
        binding: ModuleType,
        request: Json,
        inputs: Arrays,
        attach: Callable[[Any], None] = lambda library: None,
    ) -> None:
        """`binding` and `attach` are as HElibEvaluator takes them."""
        start, self._task = time.perf_counter(), task_of(request, inputs)
        self._binding, self._threads = binding, request["threads"]
        workload = find_workload(request["workload"])
        if not isinstance(workload, Circuit | Application):
            raise Unsupported("the HElib adapter runs only circuits")
        binding.set_threads(self._threads)
        self._workload, self._client_s = workload, list[float]()
        self._evaluator = evaluator = HElibEvaluator(
            binding,
            self._task.parameters,
            threads=self._threads,
            digit_threads=request["options"]["digit_threads"] == "true",
            batch_threads=request["options"]["batch_threads"] == "true",
            attach=attach,
        )
        steps = [workload.build(evaluator, self._task) for _ in range(request["copies"])]
        for step in steps:
            evaluator.rehearse(step)
        runs = [WholeRun(evaluator, step, self._client_s) for step in steps]
        self.sampler = Sampler(runs, WallClock())
        self._setup_s = time.perf_counter() - start
        binding.reset_timers()
        evaluator.steps_s.clear()

    def answer(self, samples: list[float]) -> Answer:
        """Describe the calls that the sampler has made, and decrypt their last results."""
        workload, evaluator, results = self._workload, self._evaluator, self.sampler.results
        items = [] if workload.name == "keygen" else workload.stored(results[0])
        capacity = min((item.capacity for item in items), default=None)
        left = "" if capacity is None else f" and {capacity:.0f} bits of capacity left"
        limbs = items[0].limbs if workload.traceable else 0
        first, *others = map(self._effective, evaluator.group.contexts.values())
        client_share = client_s(self._client_s, samples)
        response = {
            "samples_s": samples,
            "effective": first,
            "contexts": others,
            "costs": {
                "setup_s": self._setup_s,
                "result_bytes": 2 * limbs * WORD_BYTES * first["n"] or None,
                "client_s": client_share and client_share / self._task.settings.batch,
            },
            "steps_s": evaluator.mean_steps_s(self.sampler.calls),
            "counters": workload.counters(results[0]),
            # With more threads, some timers would add up their time and others would not.
            "components_s": self._components() if self._threads == 1 else {},
            "description": f"HElib {self._binding.version}, which estimates"
            f" {evaluator.library.security:.0f} bits of security{left}",
        }
        return response, [workload.read(evaluator, result) for result in results]

    def _components(self) -> dict[str, float]:
        found: dict[str, float] = defaultdict(float)
        timers = re.findall(r"(\w+): (\S+) / .*?(\w+)\.cpp:", self._binding.timers())
        for name, seconds, file in timers:
            if component := _COMPONENTS.get((file, name)):
                found[component] += float(seconds) / self.sampler.calls
        return found

    def _effective(self, evaluator: HElibEvaluator) -> Json:
        library = evaluator.library
        own = {"log_q": library.log_q, "log_pq": library.log_pq, "limbs": library.limbs}
        asked = effective(in_context(self._task, evaluator.parameters), self._threads)
        return asked | own | {"dnum": library.digits}


def serve_helib(measure: Callable[[Json, Arrays], Answer]) -> None:
    """Answer one request. What the adapter refuses to do is reported as unsupported."""

    def answer(request: Json, inputs: Arrays) -> Answer:
        try:
            return measure(request, inputs)
        except CipherbenchError as error:
            raise Unsupported(str(error)) from None

    serve(answer)
