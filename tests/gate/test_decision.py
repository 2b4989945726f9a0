"""The statistical rule, against SciPy's own test and against simulation."""

import math

import numpy as np
import pytest
from scipy import stats

from cipherbench.gate import decision
from cipherbench.gate.declaration import GateCheck
from cipherbench.gate.sampling import Pair

MARGIN = 0.05
EDGE = math.log1p(MARGIN)


def draws(mean, spread, *shape, seed=0):
    return np.random.default_rng(seed).normal(mean, spread, shape)


def test_one_check_is_scipys_one_sided_t_test():
    losses = draws(EDGE, 0.05, 500, 1, 20)
    regression, passed = decision.decide(losses, [MARGIN], 0.05)
    for found, side in ((regression, "greater"), (passed, "less")):
        expected = stats.ttest_1samp(losses, EDGE, axis=-1, alternative=side).pvalue <= 0.05
        assert expected.any()
        assert np.array_equal(found, expected)


def test_the_interval_is_scipys():
    losses = draws(0.1, 0.05, 12)
    expected = stats.ttest_1samp(losses, 0).confidence_interval(0.9)
    assert decision.interval(losses, 0.05) == pytest.approx(tuple(expected))


def test_holm_steps_down_and_stops_at_the_first_that_holds():
    def by_the_book(p_values):
        rejected = set()
        for rank, i in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
            if p_values[i] > 0.05 / (len(p_values) - rank):
                break
            rejected.add(i)
        return [i in rejected for i in range(len(p_values))]

    cases = np.random.default_rng(1).uniform(0, 0.06, (500, 4))
    assert decision.holm(cases, 0.05).tolist() == list(map(by_the_book, cases))
    assert decision.holm(np.array([0.04, 0.02]), 0.05).all()
    assert not decision.holm(np.array([0.04, 0.03]), 0.05).any()


def test_many_checks_at_their_margin_share_one_alpha():
    regression, _ = decision.decide(draws(EDGE, 0.05, 4000, 10, 20), [MARGIN] * 10, 0.05)
    assert 0.035 < regression.any(-1).mean() < 0.06


@pytest.mark.parametrize("mean", [0.02, 0.08])
def test_the_pairs_needed_give_the_promised_power(mean):
    seen = draws(0, 1, 20)
    seen = mean + 0.12 * (seen - seen.mean()) / seen.std(ddof=1)
    needed = decision.pairs_needed(seen, MARGIN, 0.05, 1)
    regression, passed = decision.decide(draws(mean, 0.12, 4000, 1, needed), [MARGIN], 0.05)
    assert (regression if mean > EDGE else passed).mean() == pytest.approx(decision.POWER, abs=0.03)


def test_no_number_of_pairs_decides_a_loss_at_the_margin():
    assert decision.pairs_needed(EDGE + np.array([-0.1, 0, 0.1]), MARGIN, 0.05, 1) is None


def test_pairs_without_any_spread_are_decided():
    regression, passed = decision.decide(np.array([[0.0] * 3, [0.2] * 3]), [MARGIN] * 2, 0.05)
    assert (regression.tolist(), passed.tolist()) == ([False, True], [True, False])


def test_a_speedup_loses_what_its_baseline_gains():
    pairs = {"ours": [Pair(1, 1, True)], "theirs": [Pair(4, 2, False)]}
    checks = [GateCheck(cell="ours", margin=0), GateCheck(cell="ours", over="theirs", margin=0)]
    assert decision.losses_of(checks, pairs).tolist() == [[0], [pytest.approx(math.log(2))]]
