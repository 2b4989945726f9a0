"""Evaluators that work together: other contexts, forks for other threads, and the key holder."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from cipherbench.arguments import function, refusal
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Slots
from cipherbench.fhe.operands import OperandChecks, checked_parameters
from cipherbench.fhe.security import warn_if_insecure
from cipherbench.fhe.steps import StepTimer
from cipherbench.parameters import Parameters


@dataclass
class EvaluatorGroup:
    """What an evaluator shares with all those that come from it."""

    contexts: dict[str, Any]
    """By the digest of their parameters, starting with the first evaluator's own."""
    forks: list[Any] = field(default_factory=list)
    rehearsing: bool = False
    client_s: float = 0
    """The key holder's time in `reencode` so far."""
    warns: bool = False
    """Whether an insecure context gets a warning. The harness labels its records instead."""

    @property
    def members(self) -> list[Any]:
        return [*self.contexts.values(), *self.forks]


class GroupMember(OperandChecks, StepTimer, ABC):
    """Implements those methods of `Evaluator` that involve a second one."""

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        self.group = EvaluatorGroup({parameters.digest: self})
        self._fork: Self | None = None

    @property
    def is_dry(self) -> bool:
        return self.group.rehearsing

    def context(self, parameters: Parameters) -> Self:
        if checked_parameters(parameters).digest not in self.group.contexts:
            if self.group.warns:
                warn_if_insecure(parameters)
            self.group.contexts[parameters.digest] = self._joined(self._new_context(parameters))
        found: Self = self.group.contexts[parameters.digest]
        return found

    def fork(self) -> Self:
        if self._fork is None:
            self._fork = self._joined(self._new_fork())
            if self._fork is not self:
                self.group.forks.append(self._fork)
        return self._fork

    def adopt(self, x: Ciphertext, source: Evaluator) -> Ciphertext:
        origin = checked_evaluator("source", source)
        if not (origin is self or origin._fork is self or self._fork is origin):
            raise BadInput("a ciphertext can be adopted only between an evaluator and its fork")
        origin.check(x)
        data = x.data if self.is_dry or origin is self else self._adopted(x.data, origin)
        return Ciphertext(data, x.batch, x.state, self.owner)

    def enter_thread(self) -> None:
        """Most evaluators need nothing of the thread that calls them."""

    def reencode(
        self, x: Ciphertext, target: Evaluator, convert: Callable[[Slots], ArrayLike]
    ) -> Ciphertext:
        self.check(x)
        function("convert", convert)
        if not checked_evaluator("target", target).is_dry and self.is_dry:
            raise BadInput("target: a traced or rehearsed ciphertext has no values to give it")
        self.synchronize()
        start = time.perf_counter()
        result = target.encrypt(convert(self._blank(x.batch) if self.is_dry else self._numbers(x)))
        target.synchronize()
        self.group.client_s += time.perf_counter() - start
        return result

    def rehearse(self, step: Callable[[], object]) -> None:
        """Make the keys and encodings that `step` needs, without its arithmetic."""
        self.group.rehearsing = True
        try:
            step()
        finally:
            self.group.rehearsing = False
        self.synchronize_all()

    def synchronize_all(self) -> None:
        for member in self.group.members:
            member.synchronize()

    def _blank(self, batch: int) -> Slots:
        p = self.parameters
        return np.zeros((batch, p.slots), np.complex128 if p.scheme == "ckks" else np.int64)

    def _numbers(self, x: Ciphertext) -> Slots:
        """`decrypt` without the higher coefficients of slots, which are most of its work."""
        return np.atleast_3d(self.decrypt(x))[..., 0]

    def _joined(self, other: Self) -> Self:
        other.group, other.steps_s = self.group, self.steps_s
        return other

    def _new_context(self, parameters: Parameters) -> Self:
        raise CannotMeasure(f"{type(self).__name__} has only one context")

    def _adopted(self, data: Any, source: Any) -> Any:
        """The data of a ciphertext of its fork or origin, in the form of its own."""
        return data

    def _new_fork(self) -> Self:
        """Itself, if there is no queue of work to keep apart."""
        return self

    @abstractmethod
    def decrypt(self, x: Ciphertext) -> Slots: ...

    @abstractmethod
    def synchronize(self) -> None: ...


def checked_evaluator(name: str, evaluator: object) -> GroupMember:
    """Raises BadInput unless it is one, or an object that passes its calls on to one."""
    if not (hasattr(evaluator, "parameters") and hasattr(evaluator, "check")):
        raise refusal(name, evaluator, "must be an evaluator")
    return cast(GroupMember, evaluator)


class Idle:
    """In a rehearsal, stands in for a library's operations and for their results."""

    basis = ()

    def __getattr__(self, name: str) -> Callable[..., "Idle"]:
        return lambda *arguments: self


def fork_threads(threads: int) -> int:
    """A fork's threads come on top of the evaluator's own, so it takes few."""
    return max(1, threads // 4)
