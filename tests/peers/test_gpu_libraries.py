"""Cheddar, Phantom and HEonGPU give right answers through our adapters, where they are built."""

import pytest

from cipherbench.variants import find_variant

pytestmark = pytest.mark.gpu
NAMES = ("cheddar", "phantom", "heongpu")


def case(name, *rest):
    obstacle = find_variant(name).obstacle()
    absent = pytest.mark.skipif(bool(obstacle), reason=f"{name} {obstacle}")
    return pytest.param(name, *rest, marks=absent)


CHECKED = [
    case(name, workload)
    for name in NAMES
    for workload in find_variant(name).workloads
    if workload not in ("bootstrap", "hvadd", "hvmul")
]


@pytest.mark.parametrize(("name", "workload"), CHECKED)
def test_it_passes_variant_check(cli, name, workload):
    ran = cli(f"variant check {name} --only {workload}")
    assert ran.code == 0, ran.err


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        case("cheddar", "hvmul --params ckks-13 --set batch=2"),
        case("cheddar", "hrotate --params ckks-13 --set steps=-3 --set word_bits=64"),
        case("cheddar", "rescale --params cheddar-40[log_n=12] --set level=7"),
        case("phantom", "hvadd --params ckks-14"),
        case("phantom", "hmult --params seal-16384"),
        case("phantom", "hmult --params seal-8192 --set multiplication=behz"),
        case("heongpu", "hrotate --params ckks-15 --set steps=-3"),
        case("heongpu", "hmult --params seal-16384"),
    ],
)
def test_every_timed_call_is_checked_and_the_build_is_named(cli, name, cell):
    record = cli(f"run {cell} --variant {name} --json").record
    assert record["status"] == "ok", record["reason"]
    assert record["check"]["checked_calls"] > len(record["samples_s"])
    assert record["description"].lower().startswith(name)
    assert record["provenance"]["build_type"] and record["provenance"]["compiler"]


@pytest.mark.parametrize(
    ("name", "params", "levels"),
    [
        case("cheddar", "cheddar-40", 13),
        case("cheddar", "cheddar-40-64bit --set word_bits=64", 10),
        case("heongpu", "heongpu-boot", 9),
    ],
)
def test_it_bootstraps_and_leaves_the_levels_that_its_authors_state(cli, name, params, levels):
    record = cli(f"run bootstrap --variant {name} --params {params} --json").record
    assert record["status"] == "ok", record["reason"]
    assert record["counters"]["levels_left"] == levels
