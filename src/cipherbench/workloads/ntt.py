"""The forward transform of one polynomial, on every limb of a level."""

from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np
from flint import nmod_poly
from numpy.typing import NDArray

from cipherbench._engine import Polys
from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.fhe.modular import Integers, bit_reversal, multiply_mod
from cipherbench.parameters import Parameters
from cipherbench.parameters.hypercube import units
from cipherbench.workloads.base import Budget, Domain, Linear, Task


def _powers(root: int, n: int, q: int) -> Integers:
    powers = np.ones(1, np.int64)
    while len(powers) < n:
        powers = np.concatenate([powers, multiply_mod(powers, pow(root, len(powers), q), q)])
    return powers


def evaluate(coefficients: Integers, q: int) -> Integers:
    """Each row's values at r^(2 bitrev(i) + 1), for the smallest root r of X^N + 1 modulo q."""
    rows, n = coefficients.shape
    candidates = (pow(g, q // (2 * n), q) for g in count(2))
    some = next(r for r in candidates if pow(r, n, q) == q - 1)
    powers = _powers(int(_powers(some, 2 * n, q)[1::2].min()), n, q)
    # Stockham's order: values[:, k, j] is the k-th frequency of the j-th interleaved subsequence.
    values = multiply_mod(coefficients % q, powers, q).reshape(rows, 1, n)
    while (half := values.shape[2] // 2) > 0:
        even = values[:, :, :half]
        odd = multiply_mod(values[:, :, half:], powers[:: 2 * half, None], q)
        values = np.concatenate([even + odd, even - odd], axis=1) % q
    return values[:, bit_reversal(n), 0]


def evaluate_cyclic(coefficients: Integers, q: int) -> Integers:
    """Each row's values at r^k for the smallest root r of order m, and 0 where k is not a unit."""
    m = coefficients.shape[1]
    candidates = (_powers(pow(g, q // m, q), m, q)[:m] for g in count(2))
    some = next(powers for powers in candidates if (powers[1:] != 1).all())
    powers = _powers(int(some[units(m)].min()), m, q)
    # jk = T(j + k) - T(j) - T(k) for T(x) = x (x - 1) / 2, which makes it a product of polynomials.
    triangles = np.cumsum(np.arange(-1, 2 * m - 1)) + 1
    chirp, unchirp = nmod_poly(powers[triangles % m].tolist(), q), powers[-triangles[:m] % m]
    values = np.zeros_like(coefficients)
    for row, weighted in zip(values, multiply_mod(coefficients % q, unchirp, q), strict=True):
        product = nmod_poly(weighted[::-1].tolist(), q) * chirp
        row[units(m)] = [int(product[m - 1 + k]) for k in units(m).tolist()]
    return multiply_mod(values, unchirp, q)


def level_primes(task: Task) -> list[int]:
    return [task.parameters.primes[i] for i in task.parameters.bases[task.level]]


class Ntt(Linear):
    name = "ntt"
    summary = "Transform one polynomial, given by integer coefficients, on all limbs of the level."
    polynomials = 2

    def domain(self, parameters: Parameters) -> Domain:
        return Domain(parameters.terms, int, -(2**62), 2**62)

    def budget(self, task: Task) -> Budget:
        return Budget(0)

    def expected(self, task: Task) -> NDArray[Any]:
        oracle = evaluate if task.parameters.is_power_of_two else evaluate_cyclic
        return np.stack([oracle(task.inputs["a"], q) for q in level_primes(task)], axis=1)

    def place(self, evaluator: EngineEvaluator, task: Task) -> Polys:
        padding = task.parameters.limb_size - task.parameters.terms
        padded = np.pad(task.inputs["a"], ((0, 0), (0, padding)))
        residues = np.stack([padded % q for q in level_primes(task)], axis=1)
        return evaluator.engine.upload(residues.view(np.uint64), task.parameters.bases[task.level])

    def apply(self, evaluator: EngineEvaluator, operand: Polys) -> Polys:
        return evaluator.engine.forward(operand)

    def scaled(self, evaluator: EngineEvaluator, value: Polys, factor: Fraction) -> Polys:
        primes = (evaluator.primes[i] for i in value.basis)
        residues = [factor.numerator * pow(factor.denominator, -1, q) % q for q in primes]
        return evaluator.engine.scale(value, residues)

    def read(self, evaluator: EngineEvaluator, result: Polys) -> NDArray[Any]:
        return evaluator.download(result).view(np.int64)[..., : evaluator.parameters.terms]

    def stored(self, result: Polys) -> Polys:
        return result

    def output(self, values: NDArray[Any], rows: int) -> list[Any]:
        return list(values.tolist())
