"""TFHE-rs behind the process protocol, with the parameters and calls of its own CPU benchmarks.

It encrypts under the secret key, as the library does by default. The request's `bits` is the width
of the integers, which is all that it takes from the parameter set.
"""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cipherbench_tfhe as tfhe
import numpy as np
from numpy.typing import NDArray

from cipherbench_kit import Answer, Arrays, Json, Unsupported, serve, time_renewing

STATED_SECURITY_BITS = 128
"""TFHE-rs's documentation gives this for all of its default parameters."""
Layer = list[tuple[int, int]]


def merge_exchange(count: int) -> Iterator[Layer]:
    """List the layers of Batcher's sorting network, in the form that takes any count."""
    half = 1 << (count - 1).bit_length() - 1
    for bit in (half >> k for k in range(half.bit_length())):
        yield [(i, i + bit) for i in range(count - bit) if not i & bit]
        for distance in ((half >> k) - bit for k in range((half // bit).bit_length() - 1)):
            yield [(i, i + distance) for i in range(count - distance) if i & bit]


class Library:
    def __init__(self, request: Json, inputs: Arrays) -> None:
        self.workload, self.bits = request["workload"], request["bits"]
        self.count, self.arrays = inputs["a"].shape
        self.values = {name: array.T.ravel().tolist() for name, array in inputs.items()}
        """One array after another."""
        self.keys = tfhe.Keys()

    def encrypted(self, keys: Any) -> list[Any]:
        return [keys.encrypt(values, self.bits) for values in self.values.values()]

    def step(self) -> Callable[[], Any]:
        keys = self.keys
        if self.workload == "keygen":
            return partial(tfhe.Keys)
        if self.workload == "encrypt":
            return partial(keys.encrypt, self.values["a"], self.bits)
        if self.workload == "decrypt":
            return partial(keys.decrypt, *self.encrypted(keys))
        if self.workload == "min":
            return partial(keys.minima, *self.encrypted(keys), self.count)
        if self.workload == "sorting":
            starts = range(0, self.count * self.arrays, self.count)
            layers = [
                [(start + i, start + j) for start in starts for i, j in layer]
                for layer in merge_exchange(self.count)
            ]
            return partial(keys.sort, *self.encrypted(keys), layers)
        return partial(keys.less_than, *self.encrypted(keys))

    def read(self, result: Any) -> NDArray[np.uint64]:
        if self.workload == "keygen":
            result = result.decrypt(result.less_than(*self.encrypted(result)))
        elif self.workload != "decrypt":
            result = self.keys.decrypt(result)
        return np.array(result, np.uint64).reshape(self.arrays, -1).T

    def sizes(self, result: Any) -> tuple[Json, Json]:
        """Give the record's costs and counters."""
        server_bytes = self.keys.server_bytes()
        if self.workload == "keygen":
            secret = {"secret_key_bytes": self.keys.secret_bytes()}
            return {}, secret | {"server_key_bytes": server_bytes}
        if self.workload == "decrypt":
            return {}, {}
        if self.workload == "encrypt":
            return {"result_bytes": result.bytes()}, {}
        costs = {"result_bytes": result.bytes(), "key_bytes": server_bytes}
        return costs, {"log_failure": tfhe.LOG_FAILURE}


def answer(request: Json, inputs: Arrays) -> Answer:
    if (Path(__file__).parent / "src/lib.rs").read_text(encoding="utf-8") != tfhe.SOURCE:
        raise Unsupported("cipherbench_tfhe was built from other sources, so install it again")
    os.environ["RAYON_NUM_THREADS"] = str(request["threads"])
    start, library = time.perf_counter(), Library(request, inputs)
    timed, outputs = time_renewing(request, library.step, library.read, library.sizes, start)
    response = {
        "effective": {
            "scheme": "tfhe",
            "parameter_set": tfhe.PARAMETER_SET,
            "stated_security_bits": STATED_SECURITY_BITS,
            "bits": library.bits,
            "batch": request["settings"]["batch"],
            "threads": request["threads"],
        },
        "description": f"TFHE-rs {tfhe.VERSION}",
        "build_type": tfhe.PROFILE.capitalize(),
        "compiler": tfhe.COMPILER,
        "flags": tfhe.FLAGS,
    }
    return timed | response, outputs


if __name__ == "__main__":
    serve(answer)
