"""Other contexts, forks, and the key holder's step."""

import threading

import numpy as np
import pytest
from backends import CPU, CUDA, OFFLOADED, reference

from cipherbench import BadInput, NoiseExhausted, TracingEvaluator, load_parameters
from cipherbench.circuits.non_blocking import NonBlocking
from cipherbench.circuits.polynomials import power

RING = {"scheme": "bgv", "m": 96, "p": 97, "log_q": 200}
SMALL, LARGE = load_parameters(RING), load_parameters(RING | {"r": 3})
BACKENDS = [CPU[0], *CUDA[:2], *OFFLOADED]


@pytest.mark.parametrize("make", BACKENDS)
def test_a_future_runs_beside_the_main_computation(make):
    e = make(SMALL)
    helper, main_is_done = NonBlocking(e), threading.Event()

    def cube(x):
        assert main_is_done.wait(60)  # A blocking call would never get past this.
        return power(helper.evaluator, x, 3)

    x = e.encrypt([5, 96])
    pending = helper.submit(cube, x)
    square = e.multiply(x, x)
    main_is_done.set()
    assert e.decrypt(e.add(pending.result(), square))[0, :2, 0].tolist() == [150 % 97, 0]


def test_a_future_raises_what_its_circuit_raised():
    helper = NonBlocking(e := reference(SMALL))
    pending = helper.submit(lambda x: power(helper.evaluator, x, 2**20), e.encrypt([2]))
    with pytest.raises(NoiseExhausted):
        pending.result()


def test_a_fork_shares_the_secret_but_no_randomness():
    e, twin = reference(SMALL), reference(SMALL)
    ours, theirs = e.encrypt([7]), twin.fork().encrypt([7])
    assert not np.array_equal(e.download(ours.data)[1], twin.fork().download(theirs.data)[1])
    assert twin.decrypt(twin.adopt(theirs, twin.fork()))[0, 0, 0] == 7
    with pytest.raises(BadInput, match="its fork"):
        e.adopt(theirs, twin)


def crossing(e):
    large, x = e.context(LARGE), e.encrypt([90])

    def run():
        y = e.reencode(e.multiply(x, x), large, lambda slots: 10 * slots)
        return large.multiply(y, y)

    return run


@pytest.mark.parametrize("make", BACKENDS)
def test_a_rehearsal_makes_the_keys_of_every_context(make):
    e = make(SMALL)
    e.rehearse(run := crossing(e))
    keys = [member.key_bytes for member in e.group.members]
    assert e.context(LARGE).decrypt(run())[0, 0, 0] == (10 * (90 * 90 % 97)) ** 2
    assert keys == [member.key_bytes for member in e.group.members] == [SMALL.key_bytes] * 2
    assert e.group.client_s > 0


def test_the_tracer_counts_every_context():
    e = TracingEvaluator(SMALL)
    assert e.trace(crossing(e)).counts["key_switches"] == 2
