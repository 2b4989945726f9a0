"""Microsoft SEAL behind the process protocol.

SEAL computes on the set's own primes. It switches keys with a digit for each prime, and with one
special prime. Factors are encoded and transformed before the clock starts, as on every variant.
"""

import math
import re
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import seal
from numpy.typing import NDArray

from cipherbench_kit import (
    Answer,
    Arrays,
    Json,
    Unsupported,
    descending_chain,
    serve,
    time_renewing,
)

MOST_BITS = 60
WORD_BYTES = 8
VECTORS = {"hvadd": "hadd", "hvmul": "hmult"}


def special_prime(parameters: Json, chain: list[int]) -> int:
    """Take the set's if it has only one. Otherwise make one, as long as the set's together."""
    special: list[int] = [parameters["primes"][i] for i in parameters["special"]]
    if len(special) == 1:
        return special[0]
    bits = min(max(math.prod(special), *chain).bit_length(), MOST_BITS)
    count = 1 + sum(prime.bit_length() == bits for prime in chain)
    found = seal.CoeffModulus.Create(parameters["order"] // 2, [bits] * count)
    return int(max({prime.value() for prime in found} - set(chain)))


def make_context(parameters: Json, primes: list[int]) -> Any:
    settings = seal.EncryptionParameters(getattr(seal.scheme_type, parameters["scheme"]))
    settings.set_poly_modulus_degree(parameters["order"] // 2)
    settings.set_coeff_modulus(list(map(seal.Modulus, primes)))
    if parameters["scheme"] != "ckks":
        settings.set_plain_modulus(parameters["plain_modulus"])
    # The harness estimates security itself, and labels a weak set.
    context = seal.SEALContext(settings, True, seal.sec_level_type.none)
    if not context.parameters_set():
        raise Unsupported(f"SEAL refuses this set: {context.parameter_error_message()}")
    return context


class Keys(NamedTuple):
    generator: Any
    public: Any
    relinearisation: Any


class Library:
    def __init__(self, request: Json, inputs: Arrays) -> None:
        self.workload: str = VECTORS.get(request["workload"]) or request["workload"]
        self.parameters = parameters = request["parameters"]
        self.scale, level = request.get("scale"), request["settings"]["level"]
        kind = np.float64 if self.scale else np.uint64  # Signed integers would have to be centred.
        self.inputs = {name: rows.astype(kind) for name, rows in inputs.items()}
        order, self.scheme = parameters["order"], parameters["scheme"]
        if order & (order - 1) or (
            self.scheme != "ckks" and parameters["plain_modulus"] % order != 1
        ):
            raise Unsupported("SEAL packs slots only if m is a power of two and p is 1 modulo it")
        chain = descending_chain("SEAL", request)
        self.primes = [*chain, special_prime(parameters, chain)]
        self.limbs = len(parameters["bases"][level])
        if self.workload == "encrypt" and self.limbs < len(chain):
            raise Unsupported("seal-python encrypts only at the top level")

        self.context = context = make_context(parameters, self.primes)
        self.level_id = self._level_id()
        self.evaluator = seal.Evaluator(context)
        self.encoder = (seal.CKKSEncoder if self.scheme == "ckks" else seal.BatchEncoder)(context)
        self._use(self.new_keys(relinearises=self.workload == "hmult"))
        if self.workload == "hrotate":
            self.steps, self.rotation_key = (
                request["settings"]["steps"] % (order // 4),
                seal.GaloisKeys(),
            )
            self.keys.generator.create_galois_keys([self.steps], self.rotation_key)

    def _level_id(self) -> Any:
        level = self.context.first_context_data()
        while level and len(level.parms().coeff_modulus()) > self.limbs:
            level = level.next_context_data()
        if level is None:
            raise Unsupported("SEAL's chain ends above this level, whose modulus is too small")
        return level.parms_id()

    def new_keys(self, relinearises: bool = True) -> Keys:
        generator = seal.KeyGenerator(self.context)
        public = generator.create_public_key()
        return Keys(generator, public, generator.create_relin_keys() if relinearises else None)

    def _use(self, keys: Keys) -> None:
        self.keys, secret = keys, keys.generator.secret_key()
        self.encryptor = seal.Encryptor(self.context, keys.public, secret)
        self.decryptor = seal.Decryptor(self.context, secret)

    def encode(self, row: NDArray[Any]) -> Any:
        return self.encoder.encode(row, self.scale) if self.scale else self.encoder.encode(row)

    def encrypt(self, row: NDArray[Any], public: bool = False) -> Any:
        encrypt = self.encryptor.encrypt if public else self.encryptor.encrypt_symmetric
        return self.evaluator.mod_switch_to(encrypt(self.encode(row)), self.level_id)

    def decrypt(self, x: Any) -> Any:
        return self.encoder.decode(self.decryptor.decrypt(x))

    def plaintext(self, row: NDArray[Any], is_factor: bool) -> Any:
        plain = self.encode(row)
        if is_factor and plain.is_zero():
            raise Unsupported("SEAL refuses a factor of zero, as the product would hide nothing")
        if self.scheme == "ckks":
            return self.evaluator.mod_switch_to(plain, self.level_id)
        return self.evaluator.transform_to_ntt(plain, self.level_id) if is_factor else plain

    def multiply(self, a: Any, b: Any) -> Any:
        product = self.evaluator.multiply(a, b)
        self.evaluator.relinearize_inplace(product, self.keys.relinearisation)
        return product

    def call(self, a: NDArray[Any], b: Any = None) -> Callable[[], Any]:
        """Put one ciphertext's operands in place, and return the operation on them."""
        evaluator, is_real = self.evaluator, self.scheme == "ckks"
        if self.workload == "encrypt":
            return lambda: self.encryptor.encrypt(self.encode(a))
        x = self.encrypt(a)
        match self.workload:
            case "hadd":
                return partial(evaluator.add, x, self.encrypt(b))
            case "padd":
                return partial(evaluator.add_plain, x, self.plaintext(b, is_factor=False))
            case "pmult":
                return partial(evaluator.multiply_plain, x, self.plaintext(b, is_factor=True))
            case "hmult":
                return partial(self.multiply, x, self.encrypt(b))
            case "hrotate":
                rotate = evaluator.rotate_vector if is_real else evaluator.rotate_rows
                return partial(rotate, x, self.steps, self.rotation_key)
            case "rescale":
                x = evaluator.multiply_plain(x, self.plaintext(np.ones_like(a), is_factor=True))
                return partial(
                    evaluator.rescale_to_next if is_real else evaluator.mod_switch_to_next, x
                )
        return partial(self.decrypt, x)

    def step(self) -> Callable[[], Any]:
        if self.workload == "keygen":
            return self.new_keys
        calls = list(map(self.call, *self.inputs.values()))
        return lambda: [call() for call in calls]

    def read(self, result: Any) -> NDArray[Any]:
        if self.workload == "keygen":
            self._use(result)
            factors = ([self.encrypt(row, public=True) for row in x] for x in self.inputs.values())
            result = list(map(self.multiply, *factors))
        values = np.stack(result if self.workload == "decrypt" else list(map(self.decrypt, result)))
        return values if self.scheme == "ckks" else values % self.parameters["plain_modulus"]

    def effective(self) -> Json:
        return {
            "scheme": self.scheme,
            "n": self.parameters["order"] // 2,
            "plain_modulus": self.parameters["plain_modulus"],
            "log_q": math.log2(math.prod(self.primes[:-1])),
            "log_pq": math.log2(math.prod(self.primes)),
            "limbs": self.limbs,
            "dnum": len(self.primes) - 1,
            "batch": len(self.inputs["a"]),
            "threads": 1,
        }

    def sizes(self, result: Any) -> tuple[Json, Json]:
        """Give the record's costs and counters."""
        limb = WORD_BYTES * self.parameters["order"] // 2
        secret = limb * len(self.primes)
        public, switching = 2 * secret, 2 * secret * (len(self.primes) - 1)
        if self.workload == "keygen":
            return {}, {
                "secret_key_bytes": secret,
                "public_key_bytes": public,
                "server_key_bytes": switching,
            }
        if self.workload == "decrypt":
            return {}, {}
        keys = {"encrypt": public, "hmult": switching, "hrotate": switching}
        result_bytes = limb * result[0].size() * result[0].coeff_modulus_size()
        return {"result_bytes": result_bytes, "key_bytes": keys.get(self.workload, 0)}, {}


def compiler() -> str:
    """The wheel does not state its flags, but its library names the compilers that made it."""
    names = re.findall(
        rb"GCC: \([^)]*\) [\d.]+|clang version [\d.]+", Path(seal.__file__).read_bytes()
    )
    return ", ".join(sorted({name.decode() for name in names}))


def answer(request: Json, inputs: Arrays) -> Answer:
    start, library = time.perf_counter(), Library(request, inputs)
    timed, outputs = time_renewing(request, library.step, library.read, library.sizes, start)
    response = {
        "effective": library.effective(),
        "description": f"SEAL, from the wheel seal-python {version('seal-python')}",
        "build_type": "Release",
        "compiler": compiler(),
    }
    return timed | response, outputs


if __name__ == "__main__":
    serve(answer)
