"""The GPU libraries' shared timing loop, on a stand-in that computes in the clear and in place."""

from dataclasses import dataclass, field
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from cipherbench.measure.job import make_job
from cipherbench.measure.peers import moduli
from cipherbench.measure.peers.library import Setup
from cipherbench.measure.peers.timing import measure
from cipherbench.measure.request import TIMING, build_request
from cipherbench_kit import Unsupported

COSTS = {"operation": 1e-3, "encrypt": 1.0, "decrypt": 10.0, "encode": 100.0, "copy": 1000.0}
"""Seconds on the stand-in's clock, so that a sample tells what was timed."""


@dataclass
class Value:
    slots: np.ndarray | None
    limbs: int = 0

    def used_up(self):
        slots, self.slots = self.slots, None
        return slots + 0


@dataclass
class InTheClear:
    setup: Setup
    now: float = 0
    marks: list = field(default_factory=list)
    log: list = field(default_factory=list)

    def _did(self, what, slots, limbs=None):
        self.now += COSTS[what]
        self.log.append(what)
        return Value(slots, limbs or self.setup.limbs)

    def mark(self):
        self.marks.append(self.now)
        self.log.append("mark")

    def intervals(self):
        marks, self.marks = self.marks, []
        return [b - a for a, b in pairwise(marks)]

    message = values = lowered = use = staticmethod(lambda given: given)
    peak_bytes = staticmethod(lambda: 1)
    limbs = staticmethod(lambda x: x.limbs)

    def new_keys(self):
        return self._did("operation", None)

    def encode(self, message):
        return self._did("encode", message)

    def encrypt(self, plain):
        return self._did("encrypt", plain.slots)

    def decrypt(self, x):
        return self._did("decrypt", x.slots).slots

    def copy(self, x):
        return self._did("copy", x.slots + 0)

    def hadd(self, x, y):
        return self._did("operation", x.used_up() + y.slots)

    def hmult(self, x, y):
        return self._did("operation", x.used_up() * y.slots)

    padd, pmult = hadd, hmult

    def hrotate(self, x):
        return self._did("operation", np.roll(x.used_up(), -self.setup.steps))

    def rescale(self, x):
        return self._did("operation", x.used_up(), x.limbs - 1)

    def bootstrap(self, x):
        return self._did("operation", x.used_up(), 10)


def timed(workload, params="toy", kind="timing", **settings):
    job = make_job(workload, params, "heongpu", settings)
    request = build_request(job, TIMING["quick"] | {"warm_up_s": 0}, None) | {"kind": kind}
    primes = job.parameters.primes
    fields = moduli.common_fields("It", request)
    setup = Setup(class_name="Library", chain=[*primes[:-2]], special=[*primes[-2:]], **fields)
    library, problem = InTheClear(setup), job.problem()
    names = dict.fromkeys(("version", "build_type", "compiler", "flags"), "stand-in")
    module = SimpleNamespace(Library=lambda _: library, **names)
    response, outputs = measure(module, setup, request, problem.inputs)
    return response, outputs, problem, library


@pytest.mark.parametrize(
    ("workload", "seconds"),
    [
        *((name, 2e-3) for name in ("hadd", "padd", "pmult", "hmult", "hrotate", "rescale")),
        ("keygen", 1e-3),
        ("encrypt", 2 * (COSTS["encode"] + COSTS["encrypt"])),
        ("decrypt", 2 * COSTS["decrypt"]),
    ],
)
def test_a_sample_is_of_the_workloads_own_calls_and_each_result_is_right(workload, seconds):
    response, outputs, problem, _ = timed(workload, batch=2)
    assert response["samples_s"] == pytest.approx([seconds] * len(response["samples_s"]))
    assert response["checked_calls"] >= len(response["samples_s"])
    for values in (*outputs, *response["extremes"]):
        np.testing.assert_allclose(values, problem.expected(), atol=1e-12)


def test_untimed_calls_come_straight_before_each_timed_one():
    *_, library = timed("hmult")
    assert library.log[-5:] == ["operation", "mark", "operation", "mark", "decrypt"]


def test_a_bootstrapping_counts_the_levels_that_its_result_has():
    response, outputs, problem, _ = timed("bootstrap", "heongpu-boot[log_n=12]")
    assert (response["counters"]["levels_left"], response["effective"]["limbs"]) == (9, 1)
    np.testing.assert_array_equal(outputs[0], problem.expected())


def test_a_profile_is_declined_since_it_would_reuse_spent_operands():
    with pytest.raises(Unsupported, match="only times"):
        timed("hadd", kind="profile")
