"""Gives a prepared workload's operands new contents, in the memory that they already have."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from cipherbench._engine import Engine, Polys
from cipherbench.fhe.encrypted import EngineEvaluator
from cipherbench.fhe.evaluator import Ciphertext, Slots

Redo = Callable[[bool], None]
"""Makes one operand again: from the real inputs, or if its argument is true from zeros."""


@dataclass
class Journal:
    """What an evaluator, its contexts and its forks note together."""

    entries: list[Redo] | None = None
    """The steps of the preparation that is under way, if one is."""
    is_randomised: bool = False
    """Whether a timed region encrypts or makes keys, so that its bits differ from call to call."""
    is_checking: bool = False
    """Whether a result is being read, outside any timed region."""


def first_limbs(evaluator: EngineEvaluator, x: Polys) -> Any:
    """Download the first limb of each polynomial."""
    return evaluator.download(x.on(x.basis[:1]))


@dataclass
class _Recorder:
    """Passes a preparation's arithmetic on to the engine, and notes how to repeat it."""

    evaluator: EngineEvaluator
    entries: list[Redo]

    def __getattr__(self, name: str) -> Callable[..., Any]:
        evaluator, operation = self.evaluator, getattr(self.evaluator.engine, name)

        def noted(*arguments: Any) -> Any:
            result = operation(*arguments)

            def redo(as_decoy: bool) -> None:
                if (again := operation(*arguments)) is not None:
                    evaluator.engine.overwrite(result, again)
                    first_limbs(evaluator, result)  # A lazy backend must not leave it to the clock.

            self.entries.append(redo)
            return result

        return noted


class RenewableEvaluator(EngineEvaluator):
    """It remembers how a workload made its operands, so that they can be made again."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.journal = Journal()
        self._zeros: dict[int, Polys] = {}
        """By level, the one encryption of zeros that every decoy holds."""
        self._last_read: tuple[Any, float, Slots] | None = None

    @contextmanager
    def recording(self) -> Iterator[list[Redo]]:
        """Collect a step for each encryption in this block, and for each operation on one."""
        self.journal.entries = entries = list[Redo]()
        try:
            yield entries
        finally:
            self.journal.entries = None

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Decoding can take far longer than a call, so this block decodes a plaintext once."""
        self.journal.is_checking = True
        try:
            yield
        finally:
            self.journal.is_checking = False

    def with_new_keys(self) -> Self:
        self.journal.is_randomised = True
        return super().with_new_keys()

    def encrypt(
        self, values: ArrayLike, level: int | None = None, *, public: bool = False
    ) -> Ciphertext:
        x = super().encrypt(values, level, public=public)
        if (entries := self.journal.entries) is None:
            self.journal.is_randomised = True
        else:
            entries.append(self._encrypting_again(x, self.scheme.slots(values), public))
        return x

    def _encrypting_again(self, x: Ciphertext, slots: Slots, public: bool) -> Redo:
        # It is made on first use, so that it does not count towards the workload's own memory.
        message = cache(lambda: self._encode_term(slots, x.state))

        def redo(as_decoy: bool) -> None:
            if as_decoy:
                if x.level not in self._zeros:
                    zero = self._encode_term(np.zeros_like(slots[:1]), x.state)
                    self._zeros[x.level] = self._encrypt(zero, public=False)
                again = self.engine.stack([self._zeros[x.level]] * x.batch)
            else:
                again = self._encrypt(message(), public)
            self.engine.overwrite(x.data, again)

        return redo

    def _decrypt(self, x: Ciphertext) -> Slots:
        if not self.journal.is_checking:
            return super()._decrypt(x)
        values, residues, scale = self._phase(x)
        last = self._last_read
        if not (residues.size and last and last[1] == scale and np.array_equal(last[0], residues)):
            last = residues.copy(), scale, self.scheme.decode(values, residues, scale)
        self._last_read = last
        return last[2]

    def _adopted(self, data: Polys, source: EngineEvaluator) -> Polys:
        adopted = partial(super()._adopted, data, source)
        own = adopted()
        if self.journal.entries is not None:
            self.journal.entries.append(lambda as_decoy: self.engine.overwrite(own, adopted()))
        return own

    @property
    def _server(self) -> Engine:
        if self.journal.entries is None:
            return super()._server
        return cast(Engine, _Recorder(self, self.journal.entries))

    def _joined(self, other: Self) -> Self:
        other.journal = self.journal
        return super()._joined(other)
