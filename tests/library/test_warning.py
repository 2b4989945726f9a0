"""An insecure set warns a user of the library once, and the harness never."""

import warnings

import pytest
from backends import reference, ring

import cipherbench
from cipherbench.fhe import security


@pytest.fixture
def warned(monkeypatch):
    monkeypatch.setattr(security, "_warned", set())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught


def test_each_insecure_set_warns_once_at_the_callers_line(warned):
    for _ in range(2):
        cipherbench.evaluator("toy").context(cipherbench.load_parameters("toy-bgv"))
    assert [(w.category, w.filename) for w in warned] == [
        (cipherbench.InsecureParameters, __file__)
    ] * 2
    assert "toy is insecure (23 bits)" in str(warned[0].message)
    assert "toy-bgv is insecure" in str(warned[1].message)


def test_a_secure_set_and_the_harnesss_evaluators_do_not_warn(warned):
    cipherbench.evaluator(ring(13, levels=1))
    reference(toy := cipherbench.load_parameters("toy")).context(ring(levels=1))
    cipherbench.TracingEvaluator(toy)
    cipherbench.CleartextEvaluator(toy)
    assert not warned
