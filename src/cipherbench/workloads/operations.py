"""Single homomorphic operations on ciphertexts that are already in place."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cipherbench.fhe.evaluator import Ciphertext, Evaluator
from cipherbench.workloads.base import MAX_BATCH, Circuit, Settings, Task

Step = Callable[[], Ciphertext]


def _encrypted(evaluator: Evaluator, task: Task, name: str) -> Ciphertext:
    return evaluator.encrypt(task.inputs[name], task.level)


def _slot_wise(operation: np.ufunc, task: Task) -> NDArray[Any]:
    a, b = task.inputs["a"], task.inputs["b"]
    if task.parameters.scheme == "ckks":
        return np.asarray(operation(a, b))
    exact = operation(a.astype(object), b.astype(object))
    return np.asarray(exact % task.parameters.plain_modulus, np.int64)


def slot_wise_product(task: Task) -> NDArray[Any]:
    return _slot_wise(np.multiply, task)


class _Binary(Circuit):
    def __init__(self, name: str, summary: str, method: str, oracle: np.ufunc) -> None:
        self.name, self.summary, self.operands = name, summary, ("a", "b")
        self._method, self._oracle = method, oracle
        self._plain = method.endswith("_plain")
        self.polynomials = 5 if self._plain else 6

    def build(self, evaluator: Evaluator, task: Task) -> Step:
        a = _encrypted(evaluator, task, "a")
        b = evaluator.encode(task.inputs["b"]) if self._plain else _encrypted(evaluator, task, "b")
        return partial(getattr(evaluator, self._method), a, b)

    def expected(self, task: Task) -> NDArray[Any]:
        return _slot_wise(self._oracle, task)


class _Additions(Settings):
    batch: Annotated[int, Field(ge=1, le=MAX_BATCH)] = 500


class _Products(Settings):
    batch: Annotated[int, Field(ge=1, le=MAX_BATCH)] = 250


class _Vectors(_Binary):
    """The multi-GPU paper's two, which differ from the single operations only in their defaults."""

    usual_set = "fv-vectors"

    def __init__(self, name: str, method: str, oracle: np.ufunc, model: type[Settings]) -> None:
        summary = f"{method.capitalize()} two vectors of {model().batch} ciphertexts."
        super().__init__(name, summary, method, oracle)
        self.settings_model = model


class _Unary(Circuit):
    operands = ("a",)
    polynomials = 4

    def expected(self, task: Task) -> NDArray[Any]:
        return task.inputs["a"]


class _Rotate(_Unary):
    name = "hrotate"
    summary = "Rotate the slots left by `steps`, with the key switch."

    def build(self, evaluator: Evaluator, task: Task) -> Step:
        return partial(evaluator.rotate, _encrypted(evaluator, task, "a"), task.settings.steps)

    def expected(self, task: Task) -> NDArray[Any]:
        a = task.inputs["a"]
        rows = a.reshape(-1, task.parameters.hypercube.sizes[0])
        return np.roll(rows, -task.settings.steps, axis=1).reshape(a.shape)


class _Rescale(_Unary):
    name = "rescale"
    summary = "Divide by the last prime: CKKS rescaling of a product, or else modulus switching."

    def build(self, evaluator: Evaluator, task: Task) -> Step:
        ones = evaluator.encode(np.ones(task.parameters.slots, np.int64))
        product = evaluator.multiply_plain(_encrypted(evaluator, task, "a"), ones)
        return partial(evaluator.rescale, product)


class _KeySwitch(_Unary):
    name = "keyswitch"
    summary = "Switch a ciphertext to another secret key: ModUp, inner product and ModDown."

    def build(self, evaluator: Evaluator, task: Task) -> Step:
        return partial(evaluator.switch_key, _encrypted(evaluator, task, "a"), 1)


# Each has a statement of its own, so that editing one leaves the others' records current.
_HADD = _Binary("hadd", "Add two ciphertexts.", "add", np.add)
_PADD = _Binary("padd", "Add a plaintext to a ciphertext.", "add_plain", np.add)
_PMULT = _Binary(
    "pmult", "Multiply by a plaintext, without rescaling.", "multiply_plain", np.multiply
)
_HMULT = _Binary("hmult", "Multiply and relinearise, without rescaling.", "multiply", np.multiply)
_HVADD = _Vectors("hvadd", "add", np.add, _Additions)
_HVMUL = _Vectors("hvmul", "multiply", np.multiply, _Products)
OPERATIONS = (_HADD, _PADD, _PMULT, _HMULT, _Rotate(), _Rescale(), _KeySwitch())
VECTORS = (_HVADD, _HVMUL)
