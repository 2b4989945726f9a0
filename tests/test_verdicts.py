import pytest

from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import Finding, judge
from cipherbench.store import parse_record

CLAIMS = {claim.id: claim for claim in catalogue.claims()}


def test_the_catalogue_is_whole():
    ids = {entry.id for entry in catalogue.entries()}
    assert (len(ids), len(CLAIMS)) == (119, 110)
    assert {claim.exhibit for claim in CLAIMS.values()} - {""} <= ids


@pytest.mark.parametrize(
    ("claim", "published", "ours", "verdict"),
    [
        ("boostcom-claim-01", 11.1, 8.4, "reproduced"),
        ("boostcom-claim-01", 11.1, 13.8, "reproduced"),
        ("boostcom-claim-01", 11.1, 14, "exceeded"),
        ("boostcom-claim-01", 11.1, 8.3, "missed"),
        ("boostcom-claim-01", 11.1, 1, "contradicted"),
        ("boostcom-claim-03", 1.7, 5, "missed"),
        ("thesis-claim-04", 1.1, 3, "reproduced"),
        ("thesis-claim-04", 1.1, 3.2, "missed"),
        ("thesis-claim-05", 55.7, -1, "exceeded"),
        ("neo-claim-03", 19.9, -4, "contradicted"),
        ("multigpu-claim-10", 77.55, 76, "reproduced"),
        ("multigpu-claim-10", 77.55, 75, "missed"),
        ("neo-claim-13", 9, 9, "reproduced"),
        ("neo-claim-13", 9, 10, "missed"),
    ],
)
def test_the_rule(claim, published, ours, verdict):
    assert CLAIMS[claim].value == published
    assert judge(CLAIMS[claim], Finding(ours, "measured"))[0] == verdict


def test_what_is_not_judged_says_why(cli, mock):
    claim = CLAIMS["boostcom-claim-01"]
    assert judge(claim, None) == ("not measured", "this part of BoostCom is not implemented")
    assert judge(claim, "needs HElib") == ("not measured", "needs HElib")
    other = Finding(11.1, "measured", explanation="on a V100", comparable=False)
    assert judge(claim, other) == ("not comparable", "on a V100")
    debug = parse_record(
        cli("run hadd --variant mock --params toy --json --set fault=debug").out, ""
    )
    verdict, reason = judge(claim, Finding(11.1, "measured", (debug,)))
    assert verdict == "not measured"
    assert "debug build" in reason
