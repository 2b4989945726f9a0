"""NIST's vectors, and each mode on the `cryptography` package's AES."""

import re

import cryptography_vectors
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


def vectors(name):
    with cryptography_vectors.open_vector_file(f"ciphers/AES/{name}", "r") as file:
        cases = file.read().split("COUNT")[1:]
    return [dict(re.findall(r"(\w+) = (\w+)", case)) for case in cases]


def textbook(key, mode, unit, address, plain):
    """One block. XTS is the library's own; XE and XEX are Rogaway's formulas on its AES."""
    number, place = (address // unit).to_bytes(16, "little"), address % unit
    if mode == "xts":
        encryptor = Cipher(algorithms.AES(key), modes.XTS(number)).encryptor()
        return encryptor.update(bytes(place) + plain)[place:]
    aes = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update
    if mode == "ecb":
        return aes(plain)
    mask = int.from_bytes(aes(number), "little")
    for _ in range(place // 16 + 1):
        mask = mask << 1 ^ (mask >> 127) * (1 << 128 | 0x87)

    def masked(block):
        return (int.from_bytes(block, "little") ^ mask).to_bytes(16, "little")

    return aes(masked(plain)) if mode == "xe" else masked(aes(masked(plain)))
