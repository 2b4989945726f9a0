"""Small BFV sets, and the digests by which backends are compared on them."""

import hashlib

import numpy as np

from cipherbench import Filters, load_parameters

WIDE = 5522259017729


def bfv(p, log_n=10, **keys):
    return load_parameters({"scheme": "bfv", "log_n": log_n, "p": p, **keys})


SETS = {
    "43 bits": bfv(WIDE, log_q=330, prime_bits=30),
    "bits": bfv(2, log_q=150, prime_bits=30),
    "bytes": bfv(2, r=8, prime_bits=[60, 31, 48, 50]),
    "special primes": bfv(12289, levels=3, prime_bits=60, dnum=2),
    "few slots": bfv(7, log_q=200, prime_bits=40),
}


def messages(parameters, count, seed=0):
    shape = (count, 3, parameters.slots)
    return np.random.default_rng(seed).integers(0, parameters.plain_modulus, shape)


def fingerprint(e):
    (a,) = messages(e.parameters, 1)
    x = e.encrypt(a)
    layer = Filters(
        np.array([[2, -1, 0] * 4]), np.arange(-9, 15).reshape(1, 2, 12), a[:1, :1].repeat(2, 1)
    )
    results = e.multiply(x, e.encrypt(a, public=True)), e.multiply(x, x), e.convolve(x, layer)
    return [hashlib.sha1(e.download(e.rotate(y, 1).data)).hexdigest() for y in results]
