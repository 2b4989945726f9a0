"""OpenFHE behind the process protocol, and the worked example of it.

OpenFHE chooses its own primes, of the sizes asked for, and special primes of 60 bits. Rescaling and
modulus switching are manual, so that each workload times the one call that it names. BFV
takes the HPS form.
"""

import json
import math
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any

import numpy as np
import openfhe
from numpy.typing import NDArray

from cipherbench_kit import Answer, Arrays, Json, Unsupported, serve, time_renewing

SPECIAL_BITS = 60
SPECIAL_MARGIN_BITS = 4
"""By which OpenFHE makes P exceed the widest digit. Its bindings do not show P."""
TRANSFORM_LEVELS = [3, 3]
BOOTSTRAPPED_LIMBS = 2
"""Those of a bootstrapping's operand, which needs one level."""
SECRET_WEIGHT = 192
"""Of the main secret, under SPARSE_ENCAPSULATED."""
# Ciphertext methods by workload, and whether the second operand is encrypted.
BINARY = {
    "hadd": ("EvalAdd", True),
    "padd": ("EvalAdd", False),
    "pmult": ("EvalMult", False),
    "hmult": ("EvalMult", True),
}
PRODUCTS = ("hmult", "pmult", "rescale", "keygen")
"""The workloads whose result has the scales of two operands."""
VECTORS = {"hvadd": "hadd", "hvmul": "hmult"}


def _refusal(error: RuntimeError) -> Unsupported:
    return Unsupported(f"OpenFHE refuses this set: {str(error).split('(): ')[-1]}")


def _generated(settings: Any) -> Any:
    try:
        context = openfhe.GenCryptoContext(settings)
    except RuntimeError as error:
        raise _refusal(error) from None
    for feature in (openfhe.PKE, openfhe.KEYSWITCH, openfhe.LEVELEDSHE, openfhe.ADVANCEDSHE):
        context.Enable(feature)
    return context


def _bfv_context(settings: Any, parameters: Json, sizes: list[int]) -> Any:
    """It works out the number of primes from a depth, so this finds the least that has enough."""
    if parameters["plain_modulus"].bit_length() >= sizes[-1]:
        raise Unsupported("OpenFHE's BFV takes only primes that are longer than the plain modulus")
    settings.SetMultiplicationTechnique(openfhe.HPS)
    if not parameters["special"]:
        settings.SetKeySwitchTechnique(openfhe.BV)

    def context(depth: int) -> Any:
        settings.SetMultiplicativeDepth(depth)
        return _generated(settings)

    bits_a_level = math.log2(parameters["plain_modulus"] * parameters["order"]) / 2
    depths = range(1, math.ceil(sum(sizes) / bits_a_level) + 1)
    settings.SetNumLargeDigits(1)  # Some depths on the way have primes that fit no other number.
    depth = 1 + bisect_left(depths, len(sizes), key=lambda d: len(primes_of(context(d))))
    settings.SetNumLargeDigits(len(parameters["digits"]))
    return context(depth)


def make_context(parameters: Json, bootstraps: bool = False) -> Any:
    bases, order, p = parameters["bases"], parameters["order"], parameters["plain_modulus"]
    if order & (order - 1) or (p % order != 1 and p % 2):
        raise Unsupported("OpenFHE packs slots only if m is a power of two and p is 1 modulo it")
    logs = [math.log2(parameters["primes"][i]) for i in bases[-1]]
    sizes = [math.ceil(bits - 0.01) for bits in logs]  # A prime just over 2^k has the size k.
    if parameters["scheme"] == "bfv" and len(set(sizes)) > 1:  # Only their product matters.
        sizes = [round(sum(logs) / len(logs))] * len(logs)
    if [len(basis) for basis in bases] != list(range(1, len(sizes) + 1)) or len(set(sizes[1:])) > 1:
        raise Unsupported("OpenFHE takes one prime a level, all but the first of one size")
    settings = getattr(openfhe, f"CCParams{parameters['scheme'].upper()}RNS")()
    if parameters["scheme"] != "ckks":
        settings.SetPlaintextModulus(p)
    settings.SetSecurityLevel(openfhe.HEStd_NotSet)
    settings.SetRingDim(parameters["order"] // 2)
    # Its CKKS primes lie on both sides of 2^size, and none may have more than 60 bits.
    settings.SetScalingModSize(min(sizes[-1], 59) if parameters["scheme"] == "ckks" else sizes[-1])
    settings.SetKeySwitchTechnique(openfhe.HYBRID)
    settings.SetNumLargeDigits(len(parameters["digits"]))
    if parameters["scheme"] == "bfv":
        return _bfv_context(settings, parameters, sizes)
    settings.SetMultiplicativeDepth(len(sizes) - 1)
    settings.SetFirstModSize(sizes[0])
    settings.SetScalingTechnique(openfhe.FIXEDMANUAL)
    if bootstraps:  # It needs room above the message at level 0, and to manage the scales itself.
        settings.SetFirstModSize(min(sizes[0] + 1, SPECIAL_BITS))
        settings.SetScalingTechnique(openfhe.FLEXIBLEAUTO)
        settings.SetSecretKeyDist(openfhe.SPARSE_ENCAPSULATED)
        settings.SetCKKSDataType(openfhe.COMPLEX)
    return _generated(settings)


def _moduli(node: Any) -> Iterator[int]:
    """The primes in a serialised context, which the bindings show in no other way."""
    if isinstance(node, dict):
        if isinstance(node.get("cm", {}).get("v"), int):
            yield node["cm"]["v"]
        node = list(node.values())
    for child in node if isinstance(node, list) else []:
        yield from _moduli(child)


def primes_of(context: Any) -> list[int]:
    return list(_moduli(json.loads(openfhe.Serialize(context, openfhe.JSON))))


class Library:
    def __init__(self, request: Json) -> None:
        self.workload = VECTORS.get(request["workload"], request["workload"])
        self.parameters, self.settings = request["parameters"], request["settings"]
        self.exact, bfv = self.parameters["scheme"] != "ckks", self.parameters["scheme"] == "bfv"
        top = len(self.parameters["bases"]) - 1
        if bfv and (self.settings["level"] < top or self.workload == "rescale"):
            raise Unsupported("OpenFHE's BFV stays at the top level")
        self.context = context = make_context(self.parameters, self.workload == "bootstrap")
        self.primes = primes_of(context)
        self.limbs = len(self.primes) if bfv else self.settings["level"] + 1
        # Its scale is the size of its primes, where a result may only have room at the harness's.
        self.shrink = 1.0
        if not self.exact:
            self.shrink = min(1, request["scale"] / context.GetScalingFactorReal(0))
        self._use(context.KeyGen())
        if self.workload == "hmult":
            context.EvalMultKeyGen(self.secret)
        elif self.workload == "hrotate":
            context.EvalRotateKeyGen(self.secret, [self.settings["steps"]])
        elif self.workload == "keyswitch":
            self.reader = context.KeyGen().secretKey
            self.key = context.KeySwitchGen(self.secret, self.reader)

    def _use(self, pair: Any) -> None:
        self.public, self.secret, self.reader = pair.publicKey, pair.secretKey, pair.secretKey

    def new_keys(self) -> Any:
        """The context keeps the relinearisation key, until it is given the next one."""
        openfhe.ClearEvalMultKeys()
        pair = self.context.KeyGen()
        self.context.EvalMultKeyGen(pair.secretKey)
        return pair

    def encoding(self, row: NDArray[Any]) -> Callable[[], Any]:
        """The library's call that encodes these values."""
        dropped = len(self.primes) - self.limbs
        if not self.exact:
            values = (row * self.shrink).tolist()
            return partial(self.context.MakeCKKSPackedPlaintext, values, 1, dropped)
        p = self.parameters["plain_modulus"]
        make = self.context.MakePackedPlaintext if p % 2 else self.context.MakeCoefPackedPlaintext
        return partial(make, np.where(row > p // 2, row - p, row).tolist(), 1, dropped)

    def encode(self, row: NDArray[Any]) -> Any:
        plain = self.encoding(row)()
        if self.exact:
            plain.SetFormat(openfhe.EVALUATION)
        return plain

    def call(self, rows: Arrays) -> Callable[[], Any]:
        """The operation on one ciphertext."""
        context = self.context
        if self.workload == "encrypt":
            encode = self.encoding(rows["a"])
            return lambda: context.Encrypt(self.public, encode())
        a = context.Encrypt(self.secret, self.encode(rows["a"]))
        if self.workload == "decrypt":  # That decodes too.
            return partial(context.Decrypt, self.secret, a)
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

    def step(self, inputs: Arrays) -> Callable[[], Any]:
        if self.workload == "keygen":
            return self.new_keys
        items = range(len(inputs["a"]))
        calls = [self.call({name: values[i] for name, values in inputs.items()}) for i in items]
        return lambda: [call() for call in calls]

    def read(self, inputs: Arrays, result: Any) -> NDArray[Any]:
        if self.workload == "keygen":
            self._use(result)
            encrypt = partial(self.context.Encrypt, self.public)
            factors = ([encrypt(self.encode(row)) for row in rows] for rows in inputs.values())
            result = map(self.context.EvalMult, *factors)
        decode = self.values_of if self.workload == "decrypt" else self.decrypt
        return np.stack(list(map(decode, result)))

    def decrypt(self, ciphertext: Any) -> NDArray[Any]:
        return self.values_of(self.context.Decrypt(self.reader, ciphertext))

    def values_of(self, plain: Any) -> NDArray[Any]:
        p = self.parameters["plain_modulus"]
        if p % 2 == 0:  # The one slot is the constant term, and any other term is an error.
            constant, *others = plain.GetCoefPackedValue()
            return np.array([-1 if any(others) else constant % p])
        if self.exact:
            return np.asarray(np.array(plain.GetPackedValue()) % p)
        factors = 2 if self.workload in PRODUCTS else 1
        values = np.array(plain.GetRealPackedValue())
        values /= self.shrink**factors
        if self.workload == "rescale":  # FIXEDMANUAL takes the dropped prime to equal the scale.
            values *= self.primes[self.limbs - 1] / self.context.GetScalingFactorReal(0)
        return values

    @cached_property
    def _shape(self) -> tuple[int, int]:
        """Its digits, and its special primes."""
        if not self.parameters["special"]:
            return len(self.primes), 0
        dnum = len(self.parameters["digits"])
        alpha = math.ceil(len(self.primes) / dnum)
        digits = (self.primes[i : i + alpha] for i in range(0, len(self.primes), alpha))
        widest = max(math.prod(digit).bit_length() for digit in digits)
        return dnum, math.ceil((widest + SPECIAL_MARGIN_BITS) / SPECIAL_BITS)

    def effective(self, threads: int) -> Json:
        (dnum, special), log_q = self._shape, math.log2(math.prod(self.primes))
        return {
            "scheme": self.parameters["scheme"],
            "n": self.context.GetRingDimension(),
            "plain_modulus": self.context.GetPlaintextModulus() if self.exact else 1,
            "log_q": log_q,
            "log_pq": log_q + special * SPECIAL_BITS,
            "limbs": self.limbs,
            "dnum": dnum,
            "batch": self.settings["batch"],
            "threads": threads,
        }

    def sizes(self, result: Any) -> tuple[Json, Json]:
        """Give the record's costs and counters."""
        (dnum, special), limb = self._shape, 8 * self.context.GetRingDimension()
        public, switching = (
            2 * limb * len(self.primes),
            2 * limb * dnum * (len(self.primes) + special),
        )
        if self.workload == "keygen":
            return {}, {
                "secret_key_bytes": limb * len(self.primes),
                "public_key_bytes": public,
                "server_key_bytes": switching,
            }
        if self.workload == "decrypt":
            return {}, {}
        keys = dict.fromkeys(("hmult", "hrotate", "keyswitch"), switching) | {"encrypt": public}
        result_bytes = 2 * limb * (self.limbs - (self.workload == "rescale"))
        return {"result_bytes": result_bytes, "key_bytes": keys.get(self.workload, 0)}, {}


class Bootstrapping(Library):
    """OpenFHE's own circuit, with three levels for each of its two transforms."""

    def __init__(self, request: Json) -> None:
        if request["settings"]["multiply"]:
            raise Unsupported("OpenFHE's bootstrapping is timed alone, without multiply")
        if not request["settings"]["hoist"]:
            raise Unsupported("OpenFHE's bootstrapping always hoists its rotations")
        super().__init__(request)
        # With fewer primes OpenFHE aborts, or returns its operand untouched.
        depth = self.context.GetBootstrapDepth(TRANSFORM_LEVELS, openfhe.SPARSE_ENCAPSULATED)
        if len(self.primes) <= depth + BOOTSTRAPPED_LIMBS:
            least = depth + BOOTSTRAPPED_LIMBS
            raise Unsupported(f"OpenFHE's bootstrapping needs at least {least} levels")
        self.limbs = BOOTSTRAPPED_LIMBS
        self.slots = self.settings["slots"] or self.parameters["order"] // 4
        self.context.Enable(openfhe.FHE)
        try:
            self.context.EvalBootstrapSetup(TRANSFORM_LEVELS, [0, 0], self.slots)
        except RuntimeError as error:
            raise _refusal(error) from None
        self.context.EvalMultKeyGen(self.secret)
        self.context.EvalBootstrapKeyGen(self.secret, self.slots)

    def call(self, rows: Arrays) -> Callable[[], Any]:
        values, dropped = rows["a"].astype(complex).tolist(), len(self.primes) - self.limbs
        plain = self.context.MakeCKKSPackedPlaintext(values, 1, dropped, None, self.slots)
        return partial(self.context.EvalBootstrap, self.context.Encrypt(self.secret, plain))

    def decrypt(self, ciphertext: Any) -> NDArray[Any]:
        values = np.array(self.context.Decrypt(self.secret, ciphertext).GetCKKSPackedValue())
        return np.tile(values, (self.parameters["order"] // 4 // self.slots, 1))

    def sizes(self, result: Any) -> tuple[Json, Json]:
        spent = result[0].GetLevel() + result[0].GetNoiseScaleDeg() - 1
        left = len(self.primes) - spent - BOOTSTRAPPED_LIMBS
        return {}, {"bootstraps": 1, "levels_left": left, "secret_weight": SECRET_WEIGHT}


def answer(request: Json, inputs: Arrays) -> Answer:
    start = time.perf_counter()
    library = (Bootstrapping if request["workload"] == "bootstrap" else Library)(request)
    step, read = partial(library.step, inputs), partial(library.read, inputs)
    timed, outputs = time_renewing(request, step, read, library.sizes, start)
    response = {
        "effective": library.effective(request["threads"]),
        "description": f"OpenFHE wheel {version('openfhe')}",
        "build_type": "Release",
    }
    return timed | response, outputs


if __name__ == "__main__":
    serve(answer)
