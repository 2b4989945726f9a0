import multiprocessing
from functools import partial
from unittest.mock import MagicMock

import pytest

from cipherbench.fhe.helib import HElibEvaluator

PATIENCE_S = 60


@pytest.fixture
def forked():
    """Calls a function in a forked process, and returns its result or raises its error."""

    def call(function):
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()

        def answer():
            try:
                theirs.send((function(), None))
            except Exception as error:
                theirs.send((None, error))

        child = context.Process(target=answer)
        child.start()
        theirs.close()
        try:
            assert ours.poll(PATIENCE_S), "the forked process hangs"
            result, error = ours.recv()
        finally:
            child.kill()
            child.join()
        if error:
            raise error
        return result

    return call


@pytest.fixture
def helib_evaluator():
    """Makes the adapter's evaluators, on a stand-in for HElib that computes nothing."""
    return partial(HElibEvaluator, MagicMock())
