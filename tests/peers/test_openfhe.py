"""The OpenFHE adapter reports the context that the library really built, and fits its results."""

import subprocess
from pathlib import Path

import pytest

from cipherbench.variants import find_variant

OBSTACLE = find_variant("openfhe").obstacle()
pytestmark = pytest.mark.skipif(bool(OBSTACLE), reason=f"openfhe {OBSTACLE}")

LOG_PQ_OF_A_KEY = r"""
import math, re, sys
import openfhe

first, rest, count, dnum = map(int, sys.argv[1:])
settings = openfhe.CCParamsCKKSRNS()
settings.SetSecurityLevel(openfhe.HEStd_NotSet)
settings.SetRingDim(1024)
settings.SetFirstModSize(first)
settings.SetScalingModSize(rest)
settings.SetMultiplicativeDepth(count - 1)
settings.SetNumLargeDigits(dnum)
settings.SetScalingTechnique(openfhe.FIXEDMANUAL)
context = openfhe.GenCryptoContext(settings)
context.Enable(openfhe.PKE)
context.Enable(openfhe.KEYSWITCH)
secret = context.KeyGen().secretKey
key = openfhe.Serialize(context.KeySwitchGen(secret, secret), openfhe.JSON)
print(sum(map(math.log2, set(map(int, re.findall(r'"cm":\s*\{[^}]*?"v":\s*(\d+)', key))))))
"""


@pytest.mark.parametrize(
    ("first", "rest", "count", "dnum"),
    [(60, 40, 3, 3), (56, 40, 3, 3), (57, 40, 3, 3), (60, 56, 4, 2), (60, 57, 4, 2)],
)
def test_its_log_pq_is_that_of_the_primes_in_a_real_key(cli, first, rest, count, dnum):
    sizes = [first, *[rest] * (count - 1)]
    Path("set.yaml").write_text(f"{{scheme: ckks, n: 1024, prime_bits: {sizes}, dnum: {dnum}}}")
    record = cli("run hadd --variant openfhe --params set.yaml --json").record
    python = find_variant("openfhe").command()[0]
    command = [python, "-c", LOG_PQ_OF_A_KEY, *map(str, (first, rest, count, dnum))]
    real = float(subprocess.run(command, check=True, capture_output=True).stdout)
    assert record["effective"]["log_pq"] == pytest.approx(real, abs=0.01)


@pytest.mark.parametrize(("workload", "level"), [("hadd", 0), ("hmult", 1), ("rescale", 1)])
def test_equal_slots_fit_wherever_the_harness_finds_room_for_them(cli, workload, level):
    """Equal slots make one coefficient as large as a slot, which random ones never do."""
    Path("set.yaml").write_text("{scheme: ckks, n: 1024, prime_bits: [36, 36]}")
    Path("in.csv").write_text(
        "a\n" + "1\n" * 512 if workload == "rescale" else "a,b\n" + "1,1\n" * 512
    )
    arguments = f"--params set.yaml --set level={level} --input in.csv --json"
    record = cli(f"run {workload} --variant openfhe {arguments}").record
    assert record["status"] == "ok", record["reason"]


BOOTSTRAP = "run bootstrap --variant openfhe --params toy-boot --set tolerance=0.01 --json"


@pytest.mark.parametrize("levels", [15, 16, 17])
def test_a_set_that_a_bootstrapping_would_not_raise_is_declined(cli, levels):
    record = cli(f"{BOOTSTRAP} --set levels={levels}").record
    assert (record["status"], "at least 18 levels" in record["reason"]) == ("unsupported", True)


def test_the_shallowest_bootstrapping_leaves_no_more_than_it_gained(cli):
    record = cli(f"{BOOTSTRAP} --set levels=18").record
    assert (record["counters"]["levels_left"], record["effective"]["limbs"]) == (1, 2)
    assert record["check"]["worst_error"] > 1e-9, "the operand came back untouched"
    assert record["security"].endswith("for a secret of weight 192)")
