"""The Rust module's interface without any encryption, so that its adapter is tested everywhere."""

import os
from pathlib import Path

SOURCE = (Path(__file__).parents[3] / "impls/tfhe_rs/src/lib.rs").read_text()
SOURCE += os.environ.get("STAND_IN_EDIT", "")
VERSION = COMPILER = FLAGS = PARAMETER_SET = "stand-in"
PROFILE, LOG_FAILURE = "release", -200.0


class Integers(list):
    def bytes(self):
        return 8


class Keys:
    def secret_bytes(self):
        return 1

    server_bytes = secret_bytes

    def encrypt(self, values, bits):
        return Integers(value % 2**bits for value in values)

    def decrypt(self, x):
        return list(x)

    def less_than(self, a, b):
        is_faulty = "STAND_IN_FAULT" in os.environ
        return Integers(int(x < y + is_faulty) for x, y in zip(a, b, strict=True))

    def minima(self, x, count):
        return Integers(min(x[i : i + count]) for i in range(0, len(x), count))

    def sort(self, x, layers):
        x = Integers(x)
        for layer in layers:
            assert len({i for pair in layer for i in pair}) == 2 * len(layer)
            for i, j in layer:
                x[i], x[j] = sorted((x[i], x[j]))
        return x
