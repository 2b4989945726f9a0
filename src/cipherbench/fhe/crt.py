"""Plaintext CRT: integers too wide for one plaintext modulus, as residues modulo several."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cipherbench.arguments import function, integers, listed, whole
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator
from cipherbench.fhe.group import checked_evaluator
from cipherbench.fhe.modular import centred

E = TypeVar("E", bound=Evaluator)


def recombine(residues: Sequence[ArrayLike], moduli: Sequence[int]) -> NDArray[np.object_]:
    """The Python integers nearest to zero that have these residues. Raises BadInput."""
    moduli = [whole("a modulus", modulus) for modulus in listed("moduli", moduli)]
    parts = [integers("residues", part).astype(object) for part in listed("residues", residues)]
    if not moduli or len(parts) != len(moduli):
        raise BadInput(f"{len(parts)} residues and {len(moduli)} moduli: give one for each")
    if len(shapes := {part.shape for part in parts}) > 1:
        raise BadInput(f"residues of shapes {sorted(shapes)}: all must have one shape")
    product = _product(moduli)
    total: Any = 0
    for part, modulus in zip(parts, moduli, strict=True):
        others = product // modulus
        total = total + part * (others * pow(others, -1, modulus))
    return np.asarray(centred(total, product), object)


def run_wide(
    evaluators: Sequence[E], circuit: Callable[[E, Ciphertext], Ciphertext], values: ArrayLike
) -> NDArray[np.object_]:
    """Encrypts the integers, runs the circuit and decrypts under each modulus, and recombines.

    The result is exact if it is within half of the moduli's product of zero. It has the slots that
    all of the evaluators have. Raises BadInput.
    """
    evaluators, circuit = listed("evaluators", evaluators), function("circuit", circuit)
    sets = [checked_evaluator("an entry of evaluators", e).parameters for e in evaluators]
    if not sets or any(p.scheme == "ckks" or p.has_extension_slots for p in sets):
        raise BadInput("plaintext CRT takes one or more BGV or BFV sets whose slots hold integers")
    _product(moduli := [p.plain_modulus for p in sets])
    wide = np.atleast_2d(integers("values", values)).astype(object)
    slots, residues = min(p.slots for p in sets), []
    for evaluator, modulus in zip(evaluators, moduli, strict=True):
        x = evaluator.encrypt((wide % modulus).astype(np.int64))
        residues.append(evaluator.decrypt(circuit(evaluator, x))[:, :slots])
    return recombine(residues, moduli)


def _product(moduli: Sequence[int]) -> int:
    product = math.prod(moduli)
    if min(moduli) < 2 or math.lcm(*moduli) != product:
        raise BadInput(f"moduli = {list(moduli)}: must exceed 1 and share no factor")
    return product
