"""Times a GPU library on its own stream, with resident operands, and checks every call."""

import importlib
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.measure.audit import lead_in_calls
from cipherbench.measure.peers.library import Library, Setup
from cipherbench_kit import Answer, Arrays, Json, Renewing, Sampler, Unsupported, serve

_VECTORS = {"hvadd": "hadd", "hvmul": "hmult"}
_KEY_HOLDERS = ("keygen", "encrypt", "decrypt")
Step = Callable[[], Any]


class PeerWorkload:
    """One workload's calls on a library. Only a step's own call is timed."""

    def __init__(self, library: Library, setup: Setup, request: Json, inputs: Arrays) -> None:
        self._library, self._setup = library, setup
        self.name = _VECTORS.get(request["workload"]) or request["workload"]
        self._is_real = setup.scheme == "ckks" and not np.iscomplexobj(inputs["a"])
        library.use(library.new_keys())
        first, *others = (list(map(self._message, rows)) for rows in inputs.values())
        if self.name == "rescale":  # Its operand is a product.
            others = [[self._message(np.ones_like(row)) for row in inputs["a"]]]
        self._messages = first
        self._first = list(map(library.encode, first))
        self._second = [library.encode(message) for own in others for message in own]
        if self.name in ("padd", "pmult", "rescale"):
            self._second = list(map(library.lowered, self._second))

    def _message(self, row: NDArray[Any]) -> Any:
        kind = np.complex128 if self._setup.scheme == "ckks" else np.uint64
        return self._library.message(np.ascontiguousarray(row, kind))

    def _operands(self) -> list[tuple[Any, ...]]:
        """Encrypt the operands anew, for each ciphertext of the batch."""
        library, plains = self._library, self._second
        first = map(library.encrypt, self._first)
        match self.name:
            case "hadd" | "hmult" | "keygen":
                return list(zip(first, map(library.encrypt, plains), strict=True))
            case "padd" | "pmult":
                return list(zip(first, plains, strict=True))
            case "rescale":
                return [(x,) for x in map(library.pmult, first, plains)]
        return [(x,) for x in first]

    def _step_on(self, operands: list[tuple[Any, ...]]) -> Step:
        operation = getattr(self._library, self.name)
        return lambda: [operation(*own) for own in operands]

    def step(self) -> Step:
        """Put new operands in place, and return the timed call, which may use them up."""
        library = self._library
        if self.name == "keygen":
            return library.new_keys
        if self.name == "encrypt":
            return lambda: [library.encrypt(library.encode(row)) for row in self._messages]
        return self._step_on(self._operands())

    def decoys(self) -> Callable[[], Step]:
        """Return what makes steps like the timed one, cheaply and on operands of their own."""
        if self.name in _KEY_HOLDERS:
            step = self.step()
            return lambda: step
        operands, copy = self._operands(), self._library.copy
        return lambda: self._step_on([(copy(x), *rest) for x, *rest in operands])

    def read(self, result: Any) -> NDArray[Any]:
        library = self._library
        if self.name == "keygen":  # The keys are right if a product under them is.
            library.use(result)
            result = [library.hmult(*pair) for pair in self._operands()]
        messages = result if self.name == "decrypt" else map(library.decrypt, result)
        values = np.stack(list(map(library.values, messages)))
        values = values.real if self._is_real else values
        return values[:, None] if self.name == "bootstrap" else values

    def sizes(self, result: Any, bases: list[list[int]]) -> tuple[Json, Json]:
        """Give the record's costs and counters."""
        setup = self._setup
        limb = setup.word_bytes * setup.degree
        secret = limb * (len(setup.chain) + len(setup.special))
        public, switching = 2 * secret, 2 * secret * setup.dnum
        if self.name == "keygen":
            sizes = {"secret": secret, "public": public, "server": switching}
            return {}, {f"{key}_key_bytes": size for key, size in sizes.items()}
        if self.name == "decrypt":
            return {}, {}
        limbs = self._library.limbs(result[0])
        costs = {"result_bytes": 2 * limb * limbs}
        if self.name == "bootstrap":
            left = {"levels_left": list(map(len, bases)).index(limbs)}
            return costs, left | {"bootstraps": 1, "log_scale": math.log2(setup.scale)}
        keys = {"encrypt": public, "hmult": switching, "hrotate": switching}
        return costs | {"key_bytes": keys.get(self.name, 0)}, {}


class _LedIn(Renewing):
    """Untimed calls keep the GPU busy while the host queues the timed one, as on our backends."""

    def __init__(self, workload: PeerWorkload, library: Library, copies: int) -> None:
        super().__init__(workload.step, workload.read, copies)
        self._decoy, self._calls_before = workload.decoys(), 0
        self._trial = Sampler([partial(self._call_decoys, 1)], library)

    def _call_decoys(self, calls: int) -> None:
        for step in [self._decoy() for _ in range(calls)]:
            step()

    def prepare(self, turn: int) -> None:
        super().prepare(turn)
        self._calls_before = self._calls_before or lead_in_calls(min(self._trial.run(2)))
        self._call_decoys(self._calls_before)


def effective(setup: Setup, batch: int) -> Json:
    return {
        "scheme": setup.scheme,
        "n": setup.degree,
        "plain_modulus": setup.plain_modulus,
        "log_q": math.log2(math.prod(setup.chain)),
        "log_pq": math.log2(math.prod(setup.chain + setup.special)),
        "limbs": setup.limbs,
        "dnum": setup.dnum,
        "batch": batch,
        "threads": 1,
    }


def measure(module: Any, setup: Setup, request: Json, inputs: Arrays) -> Answer:
    """Time a cell on the library that `module` adapts. Raises Unsupported."""
    if request["kind"] != "timing" or request["timing"].get("sustained"):
        raise Unsupported("this adapter only times, and has no profiles, counters or power")
    start, library = time.perf_counter(), getattr(module, setup.class_name)(setup)
    workload = PeerWorkload(library, setup, request, inputs)
    audit = _LedIn(workload, library, request["copies"])
    sampler, setup_s = Sampler(audit.steps, library, audit), time.perf_counter() - start
    samples = sampler.collect(request["timing"])
    costs, counters = workload.sizes(sampler.results[0], request["parameters"]["bases"])
    response = {
        "samples_s": samples,
        "effective": effective(setup, len(inputs["a"])),
        "costs": costs | {"setup_s": setup_s, "peak_device_bytes": library.peak_bytes()},
        "counters": counters | setup.counters,
        "description": f"{module.version}, with words of {8 * setup.word_bytes} bits",
        **{name: getattr(module, name) for name in ("build_type", "compiler", "flags")},
    }
    return response | audit.fields(), audit.outputs


def serve_peer(module: str, setup_for: Callable[[Json], Setup]) -> None:
    """Answer one request with an adapter's module, which is set up as `setup_for` says."""

    def answer(request: Json, inputs: Arrays) -> Answer:
        setup = setup_for(request)
        return measure(importlib.import_module(module), setup, request, inputs)

    serve(answer)
