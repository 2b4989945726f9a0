"""BoostCom's non-blocking comparison: a future that overlaps with the main computation."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from cipherbench.arguments import flag, function
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator
from cipherbench.fhe.group import checked_evaluator


class Pending(NamedTuple):
    result: Callable[[], Ciphertext]
    """Waits, and gives a ciphertext of the main evaluator, or raises what the circuit raised."""


class NonBlocking:
    """Runs circuits on a helper thread. They must be built on `evaluator`, a fork of `main`.

    With `overlap` off, `evaluator` is `main` itself, and a circuit runs when it is submitted.
    """

    def __init__(self, main: Evaluator, overlap: bool = True) -> None:
        checked_evaluator("main", main)
        self._main, self._overlap = main, flag("overlap", overlap)
        self.evaluator = main.fork() if overlap else main

    def submit(self, circuit: Callable[..., Ciphertext], *operands: Ciphertext) -> Pending:
        """Starts `circuit` on operands of the main evaluator."""
        function("circuit", circuit)
        main, helper = self._main, self.evaluator
        adopted = [helper.adopt(x, main) for x in operands]
        if not self._overlap or main.is_dry:
            finished = main.adopt(circuit(*adopted), helper)
            return Pending(lambda: finished)

        # The thread ends with its circuit, and so do any idle workers that it has started.
        pool = ThreadPoolExecutor(1, initializer=helper.enter_thread)
        future = pool.submit(circuit, *adopted)
        pool.shutdown(wait=False)
        process = os.getpid()

        def result() -> Ciphertext:
            if os.getpid() != process:  # A forked process lacks the thread that it would wait for.
                raise BadInput("a pending result can be read only in the process that submitted it")
            return main.adopt(future.result(), helper)

        return Pending(result)
