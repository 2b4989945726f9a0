"""The wrapped functions against HElib's own, where there is an installation of it."""

import importlib
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from offloading import LIBRARIES, options

from cipherbench import home, load_parameters
from cipherbench.fhe.helib import HElibEvaluator
from cipherbench.variants import find_variant

OBSTACLE = find_variant("cuhelib").obstacle()
on_a_card = [pytest.mark.gpu, pytest.mark.skipif(bool(OBSTACLE), reason=f"cuhelib {OBSTACLE}")]
TRANSFORMS = {"Cmodulus::FFT(ZZX)", "Cmodulus::FFT(zzX)", "Cmodulus::iFFT"}
ELEMENT_WISE = {f"DoubleCRT::{name}" for name in ("Mul", "Add", "*=", "+=", "-=")}
USUAL = TRANSFORMS | ELEMENT_WISE | {"PGFFT::apply", "Ctxt::modDownToSet"}
PLAIN = dict.fromkeys(["layout_transformation", "branch_removal", "plan_reuse"], False)
HE_BOOSTER = dict.fromkeys(["offload_elementwise", "offload_norms", "parallel_loops"], False)
HE_BOOSTER |= {"fuse_key_switch": True}


@pytest.fixture
def cuhelib():
    try:
        return importlib.import_module("cipherbench.cuhelib")
    except ImportError as error:
        pytest.skip(f"cuhelib needs a static HElib: {error}")


def offloaded(cuhelib, library, m, p, threads=2, **changed):
    """An evaluator that repeats every offloaded step in HElib, and raises if the bits differ."""
    routes, parameters = [], load_parameters({"scheme": "bgv", "m": m, "p": p, "log_q": 240})

    def attach(context):
        routes.append(cuhelib.Route(context, library, options(verify=True, **changed), threads))

    e = HElibEvaluator(cuhelib, parameters, threads=threads, batch_threads=True, attach=attach)
    return e, routes


def check_a_circuit(e):
    p = e.parameters.plain_modulus
    a, b, c = np.random.default_rng(0).integers(0, p, (3, 2, e.parameters.slots))
    x, y = e.encrypt(a), e.encrypt(b, public=True)
    square = e.multiply(*[e.multiply(x, y, rescale=True)] * 2, rescale=True)
    result = e.subtract(e.frobenius(square), e.multiply_plain(x, e.encode(c)))
    assert e.decrypt(result)[..., 0].tolist() == (((a * b) ** 2 - a * c) % p).tolist()


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(("m", "p"), [(1031, 2063), (1365, 11), (1026, 7), (1020, 7), (1057, 2)])
@pytest.mark.parametrize(
    ("changed", "wrapped"),
    [({}, USUAL), (PLAIN, USUAL), (HE_BOOSTER, {*TRANSFORMS, "Ctxt::keySwitchDigits"})],
    ids=["boostcom", "plain", "he_booster"],
)
def test_every_wrapped_function_gives_helibs_bits(cuhelib, library, m, p, changed, wrapped):
    e, [route] = offloaded(cuhelib, library, m, p, **changed)
    check_a_circuit(e)
    assert set(+Counter(route.calls())) == wrapped


@pytest.mark.parametrize("library", LIBRARIES[:1])
def test_a_wrong_step_does_not_pass_for_helibs(cuhelib, library, tmp_path, monkeypatch):
    impls, faulty = home.data() / "impls", tmp_path / "faulty.so"
    includes = f"-I{impls}/cuhelib", f"-I{impls}/engine/include"
    source = Path(__file__).with_name("faulty_offloader.cpp")
    flags = "-std=c++20", "-shared", "-fPIC", f'-DLIBRARY="{library}"'
    subprocess.run(["g++", *flags, *includes, source, "-o", faulty], check=True)
    steps = {"forward": "::FFT", "inverse": "::iFFT", "dft": "::apply", "combine": "DoubleCRT::"}
    for step, function in (*steps.items(), ("key_product", "::keySwitchDigits")):
        monkeypatch.setenv("FAULTY_STEP", step)
        e, _routes = offloaded(cuhelib, str(faulty), 1365, 11, 1, fuse_key_switch=True)
        with pytest.raises(RuntimeError, match=f"differs from HElib's in .*{function}"):
            check_a_circuit(e)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_context_without_a_route_stays_on_the_host(cuhelib, library):
    e, routes = offloaded(cuhelib, library, 1365, 11, fuse_key_switch=True)
    routes[0].upload_keys()
    before = routes[0].calls()
    check_a_circuit(HElibEvaluator(cuhelib, e.parameters))
    assert routes[0].calls() == before
    routes.clear()
    check_a_circuit(e)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("changed", [{}, HE_BOOSTER, {"fuse_key_switch": True}])
def test_the_check_at_set_up_reaches_every_wrapper(cuhelib, library, changed):
    _, [route] = offloaded(cuhelib, library, 1365, 11, **changed)
    route.check_wrappers()
    assert min(route.calls().values()) > 0


@pytest.mark.parametrize(
    "line",
    [
        pytest.param(line, marks=on_a_card)
        for line in (
            "compare",
            "compare --set threads=1 --set fuse_key_switch=true --set offload_norms=false",
            "sorting --set count=3",
            "private_q --set ciphertexts=2",
        )
    ],
)
def test_cells_are_checked_and_count_their_offloads(cli, tmp_path, line):
    (tmp_path / "set.yaml").write_text(
        "{scheme: bgv, m: 1365, p: 11, log_q: 472, circuit: univariate, d: 2, l: 2}"
    )
    ran = cli(f"run {line} --variant cuhelib --params {tmp_path}/set.yaml --set verify=true --json")
    assert ran.record["status"] == "ok"
    assert ran.record["costs"]["launches"] > ran.record["counters"]["Cmodulus::iFFT"] > 0


@pytest.mark.parametrize("params", [pytest.param("p9-B-pow2", marks=on_a_card)])
def test_a_power_of_two_ring_is_unsupported(cli, params):
    ran = cli(f"run hadd --variant cuhelib --params {params}")
    assert (ran.code, "no power of two" in ran.err) == (4, True)
