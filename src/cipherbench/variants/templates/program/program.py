"""The whole process protocol, with nothing from cipherbench, to be rewritten in any language.

It is run as `PROGRAM request.json`, and leaves response.json and outputs.npy beside the request.
"""

import json
import math
import sys
import time
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


def multiply(a: Integers, b: Integers, q: int) -> Integers:
    """Modulo a prime of up to 60 bits. The products wrap, but their difference is exact."""
    quotient = (a.astype(np.longdouble) * b / q).astype(np.int64)
    return (a * b - quotient * q) % q


def twiddles(n: int, q: int) -> Integers:
    """The powers of the smallest root of X^n + 1 modulo q, in bit-reversed order."""

    def powers(root: int) -> Integers:
        table = np.ones(1, np.int64)
        while len(table) < n:
            step = np.array([pow(root, n // 2 // len(table), q)])
            table = np.concatenate([table, multiply(table, step, q)])
        return table

    some = next(r for g in count(2) if pow(r := pow(g, q // (2 * n), q), n, q) == q - 1)
    odd = powers(some)[n // 2 :]
    return powers(int(min(odd.min(), q - odd.max())))


def transform(rows: Integers, table: Integers, q: int) -> Integers:
    values, blocks = rows, 1
    while blocks < len(table):
        halves = values.reshape(len(rows), blocks, 2, -1)
        low, high = halves[:, :, 0], multiply(halves[:, :, 1], table[blocks : 2 * blocks, None], q)
        values, blocks = np.stack([low + high, low - high], axis=2) % q, 2 * blocks
    return values.reshape(rows.shape)


def answer(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    parameters, rule = request["parameters"], request["timing"]
    if parameters["order"].bit_count() != 1:
        return {"status": "unsupported", "reason": "the ring's order is not a power of two"}

    # Set-up is not timed.
    a = np.load(folder / request["inputs"]["a"])
    n, bases = parameters["order"] // 2, parameters["bases"]
    primes = [parameters["primes"][i] for i in bases[request["settings"]["level"]]]
    tables = {q: twiddles(n, q) for q in primes}
    copies = [{q: a % q for q in primes} for _ in range(request["copies"])]

    # The copies take turns, and the first call on each is a warm-up.
    results, samples = [[a]] * len(copies), list[float]()
    for call in range(len(copies) + rule["max_samples"]):
        turn, start = call % len(copies), time.perf_counter()
        results[turn] = [transform(copies[turn][q], tables[q], q) for q in primes]
        if call >= len(copies):
            samples.append(time.perf_counter() - start)
        if len(samples) >= 3 and sum(samples) > rule["max_s"]:
            break

    np.save(folder / "outputs.npy", [np.stack(limbs, axis=1) for limbs in results])
    bits = [math.log2(q) for q in parameters["primes"]]
    effective = {  # What really ran: a speedup is given only where both sides agree.
        "scheme": parameters["scheme"],
        "n": n,
        "plain_modulus": parameters["plain_modulus"],
        "log_q": sum(bits[i] for i in bases[-1]),
        "log_pq": sum(bits),
        "limbs": len(primes),
        "dnum": len(parameters["digits"]),
        "batch": len(a),
        "threads": 1,
    }
    return {"status": "ok", "samples_s": samples, "effective": effective, "description": "NumPy"}


if __name__ == "__main__":
    path = Path(sys.argv[1])
    response = {"protocol": 1} | answer(json.loads(path.read_bytes()), path.parent)
    path.with_name("response.json").write_text(json.dumps(response))
