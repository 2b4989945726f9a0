import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

from cipherbench.gate import calibration
from cipherbench.gate.declaration import GateCheck
from cipherbench.store import this_platform

ROOT = Path(__file__).parents[2]
COLLECT = "calibrate collect pool.json --base HEAD --pairs"


def analysed(spread, margin):
    """The table's row for a pool whose log ratios are the quantiles of a normal distribution."""
    losses = stats.norm.ppf((np.arange(2000) + 0.5) / 2000, scale=spread)
    pool = calibration.Pool(
        platform=this_platform(),
        commit="",
        sources={},
        timing={},
        alpha=0.05,
        checks=[GateCheck(cell="cell", margin=margin)],
        pairs={"cell": [(1, math.exp(loss), True) for loss in losses]},
    )
    table = calibration.analyse(pool, 20, 0)
    (row,) = table.rows
    return {k: float(v[:-1]) / 100 for k, v in zip(table.columns, row, strict=True) if "%" in v}


def test_without_a_margin_false_alarms_are_alpha():
    assert analysed(0.1, 0)["False alarms"] == pytest.approx(0.05, abs=0.007)


def test_the_smallest_slowdown_is_the_noncentral_t_distributions():
    def power(loss):
        return stats.nct.sf(stats.t.isf(0.05, 19), 19, (loss - math.log1p(0.05)) * 20**0.5 / 0.1)

    expected = math.expm1(optimize.brentq(lambda loss: power(loss) - calibration.POWER, 0.05, 0.2))
    assert analysed(0.1, 0.05)["Smallest slowdown caught"] == pytest.approx(expected, abs=0.004)


def test_a_pool_resumes_and_refuses_to_mix(cli, repository):
    repository.commit()
    pools = []
    for size in (3, 4):
        assert cli(COLLECT, size).code == 0
        pools += json.loads(Path("pool.json").read_text())["pairs"].values()
    assert (pools[1][:3], len(pools[1]), len(repository.runs())) == (pools[0], 4, 8)
    assert "False alarms" in cli("calibrate table pool.json --pairs 3").out
    assert "the pool has only 4" in cli("calibrate table pool.json").err
    assert "differs from this run in its checks" in cli(COLLECT, 5, "--margin", "1%").err
    with (repository.folder / "mock.py").open("a") as file:
        file.write("# changed\n")
    assert "a pool needs unchanged code" in cli(COLLECT, 5).err


@pytest.mark.parametrize("path", sorted(ROOT.glob("calibration/*.json")), ids=lambda p: p.name)
def test_the_docs_repeat_the_pools(cli, path):
    table = cli("calibrate table", path).out
    assert re.search(r"\| +100 \| +20 \|", table)
    assert table in (ROOT / "docs/gate.md").read_text()
