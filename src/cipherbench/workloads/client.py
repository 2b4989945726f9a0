"""The key holder's work: making keys, and turning values into ciphertexts and back."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray

from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Slots
from cipherbench.workloads.base import Budget, Circuit, Settings, Task, integers_of
from cipherbench.workloads.operations import slot_wise_product


class _Encrypt(Circuit):
    name = "encrypt"
    summary = "Encode values, and encrypt them under the public key."
    operands = ("a",)
    polynomials = 4
    is_one_run = True

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Ciphertext]:
        return partial(evaluator.encrypt, task.inputs["a"], task.level, public=True)

    def expected(self, task: Task) -> NDArray[Any]:
        return task.inputs["a"]


class _Decrypted(NamedTuple):
    ciphertext: Ciphertext
    slots: Slots


class _Decrypt(_Encrypt):
    name = "decrypt"
    summary = "Decrypt a fresh ciphertext, and decode its values."
    traceable = False

    def budget(self, task: Task) -> Budget:
        return _ENCRYPT.budget(task)

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Any]:
        x = evaluator.encrypt(task.inputs["a"], task.level)
        return lambda: None if evaluator.is_dry else _Decrypted(x, evaluator.decrypt(x))

    def read(self, evaluator: Evaluator, result: Any) -> NDArray[Any]:
        return integers_of(result.slots)

    def stored(self, result: Any) -> Any:
        return result.ciphertext.data


class _PublicProduct(Circuit):
    """Uses each of the three keys: it encrypts a and b, multiplies them, and decrypts."""

    operands = ("a", "b")
    polynomials = 6

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Ciphertext]:
        a, b = (evaluator.encrypt(task.inputs[name], task.level, public=True) for name in "ab")
        return partial(evaluator.multiply, a, b)

    def expected(self, task: Task) -> NDArray[Any]:
        return slot_wise_product(task)


class _NewKeys(NamedTuple):
    holder: Any
    """An evaluator that has them."""
    task: Task


class _KeyGeneration(_PublicProduct):
    name = "keygen"
    summary = "Make a secret key, a public key and a relinearisation key. A product checks them."
    polynomials = 20
    """Roughly, as a key's size varies with the set's digits."""
    traceable = False
    is_one_run = True
    item = "set of keys"

    def items(self, settings: Settings) -> int:
        return 1

    def budget(self, task: Task) -> Budget:
        return _PRODUCT.budget(task)

    def build(self, evaluator: Any, task: Task) -> Callable[[], Any]:
        return lambda: _NewKeys(evaluator.with_new_keys(), task)

    def read(self, evaluator: Evaluator, result: Any) -> NDArray[Any]:
        return _PRODUCT.read(result.holder, _PRODUCT.build(result.holder, result.task)())

    def stored(self, result: Any) -> Any:
        return result.holder.relinearisation_key()

    def counters(self, result: Any) -> dict[str, float]:
        return dict(result.holder.key_sizes())


_PRODUCT = _PublicProduct()
_KEYGEN = _KeyGeneration()
_ENCRYPT = _Encrypt()
_DECRYPT = _Decrypt()
CLIENT = (_KEYGEN, _ENCRYPT, _DECRYPT)
