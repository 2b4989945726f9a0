"""Compares a backend's bits with those of `cpu`'s hybrid key switching, operation by operation."""

import hashlib
from functools import cache
from itertools import islice

import numpy as np
from backends import random_residues, reference

from cipherbench import load_parameters
from cipherbench.conformance import rings

CHAINS = {name: load_parameters(keys) for name, keys in rings.CHAINS.items()}


def fingerprints(make, parameters, levels, recipe=None, batch=2, extreme=False, sides=None):
    """The digest of every operation's result on seeded keys and operands. `sides` stops early."""
    evaluator = make(parameters, recipe=recipe)
    engine = evaluator.engine
    secret = evaluator.secret_key()
    key = engine.relinearisation_key(secret)
    found = {}

    def note(name, x):
        found[name] = hashlib.sha1(evaluator.download(x)).hexdigest()

    def operand(basis, count, seed):
        residues = random_residues(parameters, basis, count, seed)
        if extreme:
            residues[:] = np.array([parameters.primes[i] - 1 for i in basis], np.uint64)[:, None]
        return engine.upload(residues, basis)

    if not evaluator.noise.recipe.klss:
        note("key", key)
    if extreme:
        key = operand(range(len(parameters.primes)), 2 * len(parameters.digits), 0)
        key = engine.decompose_key(key) if evaluator.noise.recipe.klss else key
    for level in levels:
        basis = parameters.bases[level]
        a, b = operand(basis, 2 * batch, 1), operand(basis, 2 * batch, 2)
        if level in (0, parameters.top):
            for name, result in islice(side_operations(evaluator, a, b, key, operand), sides):
                note((level, name), result)
        note((level, "multiply"), engine.multiply(a, b, key, basis))
        note((level, "rotate"), engine.rotate(a, 25, key))
        note((level, "switch_key"), engine.switch_key(b, key))
        if level > 0:
            lower = parameters.bases[level - 1]
            note((level, "switch_modulus"), engine.switch_modulus(a, lower))
            note((level, "merged"), engine.multiply(a, b, key, lower))
    return found


def side_operations(evaluator, a, b, key, operand):
    engine, parameters, basis = evaluator.engine, evaluator.parameters, tuple(a.basis)
    plain = operand(basis, a.count // 2, 3)
    wide = operand(basis + parameters.special, 2, 4)
    yield "forward", engine.forward(a)
    yield "inverse", engine.inverse(a)
    yield "add", engine.add(a, b)
    yield "subtract", engine.subtract(a, b)
    yield "add_plain", engine.add_plain(a, plain)
    yield "multiply_plain", engine.multiply_plain(a, plain)
    yield "shared plaintext", engine.multiply_plain(a, plain.range(0, 1))
    yield "scale", engine.scale(a, [parameters.primes[i] - 3 for i in basis])
    yield "conjugate", engine.rotate(a, parameters.order - 1, key)
    terms = [a, b], [2**60, -1]
    yield "sum_of_products", engine.sum_of_products([a, b] * 2 + [a], [b] * 5, key, basis, *terms)
    diagonals = [(1, None, wide)] * 8 + [(5, key, wide)]
    giants = [(1, None), (parameters.order - 1, key)]
    yield "linear_transform", engine.linear_transform(a, diagonals, parameters.bases[0], giants)
    yield "dot_plain", engine.dot_plain([a, b], [plain, plain])
    yield "weighted_sum", engine.weighted_sum([a, b] * 5, [2**60, -(2**60), 0, 1, -1] * 2)
    yield "stack", engine.stack([a, b.range(0, 2)])
    yield "raise_modulus", engine.raise_modulus(a, parameters.bases[-1])
    public = engine.public_key(evaluator.secret_key(), basis)
    yield "encrypt_public", engine.encrypt_public(plain, public)
    words = np.random.default_rng(5).integers(-(2**60), 2**60, (2, 1, parameters.limb_size))
    yield "encode", engine.encode(words, basis)
    if parameters.scheme == "ckks":
        slots = np.random.default_rng(6).uniform(-1, 1, (2, parameters.degree)).view(complex)
        yield "encode_slots", engine.encode_slots(slots, 2.0**75, basis)


def transforms(e, residues, basis):
    x = e.engine.upload(residues, basis)
    return [e.download(e.engine.forward(x)), e.download(e.engine.inverse(x))]


expected = cache(lambda *arguments, **keys: fingerprints(reference, *arguments, **keys))


def check(make, parameters, levels=None, **keys):
    levels = tuple(range(parameters.top + 1)) if levels is None else levels
    found, wanted = (
        fingerprints(make, parameters, levels, **keys),
        expected(parameters, levels, **keys),
    )
    assert {"key": wanted["key"]} | found == wanted  # A decomposed key has none to compare.
