import math
from itertools import cycle

import numpy as np
import pytest

from cipherbench_kit import Audit, Renewing, Sampler, median_interval

RULE = {"warm_up_s": 0, "min_samples": 10, "max_samples": 50, "max_s": 1, "half_width": 0.02}


class Scripted:
    """A clock whose intervals are given."""

    def __init__(self, seconds):
        self.seconds, self.marks = cycle(seconds), 0

    def mark(self):
        self.marks += 1

    def intervals(self):
        count, self.marks = self.marks - 1, 0
        return [next(self.seconds) for _ in range(count)]


@pytest.mark.parametrize("n", [6, 10, 17, 30, 100, 200])
def test_the_interval_holds_the_median_95_times_in_100(n):
    low, high = median_interval(range(n))
    coverage = sum(math.comb(n, k) for k in range(low + 1, high + 1)) / 2**n
    assert 0.95 <= coverage < 0.9999


@pytest.mark.parametrize(
    ("seconds", "count"),
    [([0.01], 11), ([0.01, 0.02], 50), ([0.6], 3), ([6], 2)],
    ids=["tight", "wide", "slow", "very slow"],
)
def test_sampling_stops_when_tight_or_at_a_cap(seconds, count):
    assert len(Sampler([list, list], Scripted(seconds)).collect(RULE)) == count


def test_the_copies_take_turns_and_keep_their_last_results():
    calls = []
    steps = [lambda i=i: calls.append(i) or len(calls) for i in range(3)]
    sampler = Sampler(steps, Scripted([1]))
    sampler.run(7)
    assert calls == [1, 2, 0, 1, 2, 0, 1]
    assert sampler.results == [6, 7, 5]


def test_an_audit_keeps_the_extremes_of_a_reader_that_reuses_its_buffer():
    class Reusing(Audit):
        buffer = np.zeros(2, complex)

        def prepare(self, turn):
            pass

        def read(self, turn, result):
            self.buffer[:] = result
            return self.buffer

    results, audit = iter([[1, 2j], [99, 2j], [1, -5j], [1, 2j]]), Reusing(1)
    Sampler([results.__next__], Scripted([1]), audit).run(4)
    fields = audit.fields()
    assert fields["checked_calls"] == 4
    assert np.array(fields["extremes"]).tolist() == [[1, -5j], [99, 2j]]


@pytest.mark.parametrize("copies", [1, 3])
def test_renewing_gives_each_call_new_operands_and_checks_each(copies):
    made, used = [], []

    def make_step():
        made.append(len(used))
        number = len(made) - 1
        return lambda: used.append(number) or number

    audit = Renewing(make_step, lambda result: np.array([result]), copies)
    samples = Sampler(audit.steps, Scripted([0.01]), audit).collect(RULE)
    assert len(set(used)) == len(used) == audit.fields()["checked_calls"] == copies + len(samples)
    assert np.ravel(audit.fields()["extremes"]).tolist() == [0, max(used)]
    # Every other copy has a turn between the renewal of one and its use.
    assert {call - made[number] for call, number in list(enumerate(used))[2 * copies :]} == {
        copies - 1
    }
