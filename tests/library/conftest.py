import importlib.util
import multiprocessing
import sys
from unittest.mock import MagicMock

import pytest

from cipherbench.variants import find_variant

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
def helib_evaluator(monkeypatch):
    """The adapter's class, on a stand-in for HElib that accepts anything and computes nothing."""
    monkeypatch.setitem(sys.modules, "cipherbench.helib", MagicMock())
    path = find_variant("helib").folder / "helib_evaluator.py"
    spec = importlib.util.spec_from_file_location("mocked_helib_evaluator", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.HElibEvaluator
