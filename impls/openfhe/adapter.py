"""OpenFHE behind the process protocol, and the worked example of it.

OpenFHE chooses its own primes, of the sizes asked for, and special primes of 60 bits. Rescaling and
modulus switching are manual, so that each workload times the one call that it names.
"""

import json
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import openfhe
from numpy.typing import NDArray

from cipherbench_kit import Answer, Arrays, Json, Sampler, Unsupported, WallClock, serve

SPECIAL_BITS = 60
# Ciphertext methods by workload, and whether the second operand is encrypted.
BINARY = {
    "hadd": ("EvalAdd", True),
    "padd": ("EvalAdd", False),
    "pmult": ("EvalMult", False),
    "hmult": ("EvalMult", True),
}


def _refusal(error: RuntimeError) -> Unsupported:
    return Unsupported(f"OpenFHE refuses this set: {str(error).split('(): ')[-1]}")


def make_context(parameters: Json, bootstraps: bool = False) -> Any:
    bases, order, p = parameters["bases"], parameters["order"], parameters["plain_modulus"]
    if order & (order - 1) or p % order != 1:
        raise Unsupported("OpenFHE packs slots only if m is a power of two and p is 1 modulo it")
    sizes = [parameters["primes"][i].bit_length() for i in bases[-1]]
    if [len(basis) for basis in bases] != list(range(1, len(sizes) + 1)) or len(set(sizes[1:])) > 1:
        raise Unsupported("OpenFHE takes one prime a level, all but the first of one size")
    if parameters["scheme"] == "bgv":
        settings = openfhe.CCParamsBGVRNS()
        settings.SetPlaintextModulus(parameters["plain_modulus"])
    else:
        settings = openfhe.CCParamsCKKSRNS()
    settings.SetSecurityLevel(openfhe.HEStd_NotSet)
    settings.SetRingDim(parameters["order"] // 2)
    settings.SetMultiplicativeDepth(len(sizes) - 1)
    settings.SetFirstModSize(sizes[0])
    # Its CKKS primes lie on both sides of 2^size, and none may have more than 60 bits.
    settings.SetScalingModSize(min(sizes[-1], 59) if parameters["scheme"] == "ckks" else sizes[-1])
    settings.SetScalingTechnique(openfhe.FIXEDMANUAL)
    settings.SetKeySwitchTechnique(openfhe.HYBRID)
    settings.SetNumLargeDigits(len(parameters["digits"]))
    if bootstraps:  # It needs room above the message at level 0, and to manage the scales itself.
        settings.SetFirstModSize(min(sizes[0] + 1, SPECIAL_BITS))
        settings.SetScalingTechnique(openfhe.FLEXIBLEAUTO)
        settings.SetSecretKeyDist(openfhe.SPARSE_ENCAPSULATED)
        settings.SetCKKSDataType(openfhe.COMPLEX)
    try:
        context = openfhe.GenCryptoContext(settings)
    except RuntimeError as error:
        raise _refusal(error) from None
    for feature in (openfhe.PKE, openfhe.KEYSWITCH, openfhe.LEVELEDSHE, openfhe.ADVANCEDSHE):
        context.Enable(feature)
    return context


def _moduli(node: Any) -> Iterator[int]:
    """The primes in a serialised context, which the bindings show in no other way."""
    if isinstance(node, dict):
        if isinstance(node.get("cm", {}).get("v"), int):
            yield node["cm"]["v"]
        node = list(node.values())
    for child in node if isinstance(node, list) else []:
        yield from _moduli(child)


class Library:
    def __init__(self, request: Json) -> None:
        self.workload, self.settings = request["workload"], request["settings"]
        self.parameters = request["parameters"]
        self.bgv = self.parameters["scheme"] == "bgv"
        self.context = context = make_context(self.parameters, self.workload == "bootstrap")
        self.primes = list(_moduli(json.loads(openfhe.Serialize(context, openfhe.JSON))))
        self.limbs = self.settings["level"] + 1
        self.secret = self.reader = context.KeyGen().secretKey
        if self.workload == "hmult":
            context.EvalMultKeyGen(self.secret)
        elif self.workload == "hrotate":
            context.EvalRotateKeyGen(self.secret, [self.settings["steps"]])
        elif self.workload == "keyswitch":
            self.reader = context.KeyGen().secretKey
            self.key = context.KeySwitchGen(self.secret, self.reader)

    def encode(self, row: NDArray[Any]) -> Any:
        dropped = len(self.primes) - self.limbs
        if not self.bgv:
            return self.context.MakeCKKSPackedPlaintext(row.tolist(), 1, dropped)
        p = self.parameters["plain_modulus"]
        plain = self.context.MakePackedPlaintext(((row + p // 2) % p - p // 2).tolist(), 1, dropped)
        plain.SetFormat(openfhe.EVALUATION)
        return plain

    def call(self, rows: Arrays) -> Callable[[], Any]:
        """The operation on one ciphertext."""
        context = self.context
        a = context.Encrypt(self.secret, self.encode(rows["a"]))
        if self.workload in BINARY:
            method, encrypted = BINARY[self.workload]
            b = self.encode(rows["b"])
            b = context.Encrypt(self.secret, b) if encrypted else b
            return partial(getattr(context, method), a, b)
        if self.workload == "hrotate":
            return partial(context.EvalRotate, a, self.settings["steps"])
        if self.workload == "keyswitch":
            return partial(context.KeySwitch, a, self.key)
        return partial(context.ModReduce, context.EvalMult(a, self.encode(np.ones_like(rows["a"]))))

    def step(self, inputs: Arrays) -> Callable[[], list[Any]]:
        items = range(len(inputs["a"]))
        calls = [self.call({name: values[i] for name, values in inputs.items()}) for i in items]
        return lambda: [call() for call in calls]

    def decrypt(self, ciphertext: Any) -> NDArray[Any]:
        plain = self.context.Decrypt(self.reader, ciphertext)
        if self.bgv:
            return np.asarray(np.array(plain.GetPackedValue()) % self.parameters["plain_modulus"])
        values = np.array(plain.GetRealPackedValue())
        if self.workload == "rescale":  # FIXEDMANUAL takes the dropped prime to equal the scale.
            values *= self.primes[self.limbs - 1] / self.context.GetScalingFactorReal(0)
        return values

    def counters(self, result: Any) -> Json:
        return {}

    def facts(self, threads: int) -> tuple[Json, Json]:
        n, dnum = self.context.GetRingDimension(), len(self.parameters["digits"])
        alpha = math.ceil(len(self.primes) / dnum)
        digits = (self.primes[i : i + alpha] for i in range(0, len(self.primes), alpha))
        special = math.ceil(max(math.prod(digit).bit_length() for digit in digits) / SPECIAL_BITS)
        log_q = math.log2(math.prod(self.primes))
        effective = {
            "scheme": self.parameters["scheme"],
            "n": n,
            "plain_modulus": self.context.GetPlaintextModulus() if self.bgv else 1,
            "log_q": log_q,
            "log_pq": log_q + special * SPECIAL_BITS,
            "limbs": self.limbs,
            "dnum": dnum,
            "batch": self.settings["batch"],
            "threads": threads,
        }
        keyed = self.workload in ("hmult", "hrotate", "keyswitch")
        return effective, {
            "result_bytes": 16 * n * (self.limbs - (self.workload == "rescale")),
            "key_bytes": 16 * n * dnum * (len(self.primes) + special) * keyed,
        }


class Bootstrapping(Library):
    """OpenFHE's own circuit, with three levels for each of its two transforms."""

    def __init__(self, request: Json) -> None:
        if request["settings"]["multiply"]:
            raise Unsupported("OpenFHE's bootstrapping is timed alone, without multiply")
        super().__init__(request)
        self.slots = self.settings["slots"] or self.parameters["order"] // 4
        self.context.Enable(openfhe.FHE)
        try:
            self.context.EvalBootstrapSetup([3, 3], [0, 0], self.slots)
        except RuntimeError as error:
            raise _refusal(error) from None
        self.context.EvalMultKeyGen(self.secret)
        self.context.EvalBootstrapKeyGen(self.secret, self.slots)

    def call(self, rows: Arrays) -> Callable[[], Any]:
        values, dropped = rows["a"].astype(complex).tolist(), len(self.primes) - 2
        plain = self.context.MakeCKKSPackedPlaintext(values, 1, dropped, None, self.slots)
        return partial(self.context.EvalBootstrap, self.context.Encrypt(self.secret, plain))

    def decrypt(self, ciphertext: Any) -> NDArray[Any]:
        values = np.array(self.context.Decrypt(self.secret, ciphertext).GetCKKSPackedValue())
        return np.tile(values, (self.parameters["order"] // 4 // self.slots, 1))

    def facts(self, threads: int) -> tuple[Json, Json]:
        return super().facts(threads)[0], {}

    def counters(self, result: Any) -> Json:
        spent = result.GetLevel() + result.GetNoiseScaleDeg()
        return {"bootstraps": 1, "levels_left": len(self.primes) - spent}


def answer(request: Json, inputs: Arrays) -> Answer:
    start = time.perf_counter()
    library = (Bootstrapping if request["workload"] == "bootstrap" else Library)(request)
    sampler = Sampler([library.step(inputs) for _ in range(request["copies"])], WallClock())
    effective, costs = library.facts(request["threads"])
    costs["setup_s"] = time.perf_counter() - start
    response = {
        "samples_s": sampler.collect(request["timing"]),
        "counters": library.counters(sampler.results[0][0]),
        "effective": effective,
        "costs": costs,
        "description": f"OpenFHE wheel {version('openfhe')}",
        "build_type": "Release",
    }
    return response, [np.stack([library.decrypt(c) for c in batch]) for batch in sampler.results]


if __name__ == "__main__":
    serve(answer)
