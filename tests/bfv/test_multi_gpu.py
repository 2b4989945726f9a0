"""`multi_gpu` against `cpu`. On a card all partitions share it; the emulator has eight devices."""

from functools import cache

import numpy as np
import pytest
from backends import backend, on_gpu_and_emulated, reference
from bfv_sets import bfv, fingerprint

from cipherbench import BadInput, CannotMeasure, load_parameters
from cipherbench.cli.measuring import parse_entrant
from cipherbench.conformance.calls import KERNELS
from cipherbench.conformance.kernels import check_kernels
from cipherbench.fhe.partitions import sent
from cipherbench.host import machine
from cipherbench.measure.job import make_job
from cipherbench.measure.lock import lock_paths
from cipherbench.measure.runner import measure
from cipherbench.variants import find_variant
from cipherbench.workloads.operation_counts import product_traffic

BOTH = on_gpu_and_emulated("multi_gpu")
SMALL = bfv(2, 11, log_q=150, prime_bits=30)
expected = cache(lambda p: fingerprint(reference(p)))


def divided(make, partitions, parameters=SMALL, **options):
    cards = 8 if make.emulated else len(machine.gpus())
    devices = ",".join(str(i % cards) for i in range(1, partitions + 1))
    return make(parameters, options={"devices": devices, **options})


@pytest.mark.parametrize("make", BOTH)
@pytest.mark.parametrize(
    ("partitions", "options"),
    [
        *((n, {}) for n in (1, 2, 3, 4, 8)),
        *((3, {"exchange": way}) for way in ("pinned", "pageable", "unified")),
        (2, {"strided": False, "exchange": "pinned"}),
        (2, {"spread": True}),
        (4, {"spread": True, "meter": True}),
    ],
    ids=str,
)
def test_every_division_gives_the_same_bits(make, partitions, options):
    assert fingerprint(divided(make, partitions, **options)) == expected(SMALL)


@pytest.mark.parametrize("make", [backend("multi_gpu")])
@pytest.mark.parametrize("partitions", [1, 2, 4, 8])
@pytest.mark.parametrize(
    "options",
    [{}, {"spread": True}, *({"exchange": way} for way in ("pinned", "pageable", "unified"))],
    ids=str,
)
def test_the_papers_set_at_full_size(make, partitions, options):
    p = load_parameters("fv-vectors")
    assert fingerprint(divided(make, partitions, p, **options)) == expected(p)


@pytest.mark.parametrize("make", BOTH)
def test_its_transfers_are_those_counted_and_each_partition_is_timed(make):
    e = divided(make, 2, meter=True)
    x = e.encrypt([1])
    before = e.engine.statistics()
    e.multiply(x, x)
    after = e.engine.statistics()
    assert (sent(after, 2, "values") == product_traffic(SMALL, 2, True).values).all()
    assert all(after[f"seconds of {i}"] > before[f"seconds of {i}"] for i in range(2))
    assert e.engine.footprint(x.data).bytes == 4 * 2 * 5 * 2048


@pytest.mark.parametrize("make", BOTH[:1])
def test_a_batch_is_split_when_staging_memory_runs_out(make, monkeypatch):
    def square(e):
        x = e.encrypt(np.ones((4, 1), int))
        key = e.engine.relinearisation_key(e.secret_key())
        monkeypatch.setenv("CIPHERBENCH_EMULATOR_MOST_BYTES", str(30 * 4 * 2048))
        product = e.engine.multiply(x.data, x.data, key, x.data.basis)
        monkeypatch.delenv("CIPHERBENCH_EMULATOR_MOST_BYTES")
        return e.download(product)

    assert np.array_equal(square(divided(make, 2, exchange="unified")), square(reference(SMALL)))


@pytest.mark.parametrize("make", [backend("multi_gpu")])
def test_unified_memory_stays_small(make):
    e = divided(make, 2, exchange="unified")
    x = e.engine.upload(np.zeros((14000, 5, 2048), np.uint64), range(5))
    with pytest.raises(MemoryError):
        e.engine.repartition(x)


@pytest.mark.parametrize("name", ["multi_gpu", "tuned"])
def test_each_kernel_conforms_under_bfv(name):
    variant = find_variant(name).model_copy(update={"schemes": ["bfv"]})
    try:
        library = variant.library_path(emulated=machine.gpu() is None)
    except CannotMeasure as error:
        pytest.skip(f"{name} {error}")
    options = {"devices": "0,0,0", "spread": True} if name == "multi_gpu" else {}
    kernels = ["forward", "inverse", "combine", "mod_up", "inner_product", *list(KERNELS)[-5:]]
    outcomes = check_kernels(variant, library, variant.with_defaults(options), kernels, 300)
    assert [o for o in outcomes if o.subject in kernels and o.status != "ok"] == []
    assert [o.subject for o in outcomes][-len(kernels) :] == kernels


@pytest.mark.parametrize("make", BOTH)
def test_what_it_cannot_take_is_named(make):
    with pytest.raises(CannotMeasure, match="devices = 0,99: the last GPU in view is"):
        make(SMALL, options={"devices": "0,99"})
    for p in (bfv(2, 11, log_q=120), bfv(2, 10, log_q=120, prime_bits=30)):
        with pytest.raises(CannotMeasure, match=r"2\^11 or more, and primes of up to 30 bits"):
            make(p)


@pytest.mark.parametrize("devices", ["0;1", "-1", "0,", "cuda:0", ",".join("0" * 17)])
def test_a_bad_list_of_devices_is_refused(devices):
    with pytest.raises(BadInput, match="1 to 16 partitions"):
        make_job("hvmul", None, "multi_gpu", {"devices": devices})


def test_a_cell_takes_the_locks_and_the_memory_of_its_cards(monkeypatch):
    cards = {str(i): machine.Gpu("card", f"uuid-{9 - i}", 10**10, "9.0", "") for i in range(4)}
    monkeypatch.setattr(machine, "_card", cards.get)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,0,1")
    name, options = parse_entrant("multi_gpu:devices=2,0,0,spread=true")
    job = make_job("hvmul", None, name, options)
    assert (job.options["spread"], job.free_bytes()) == ("true", 2 * 10**10)
    assert [path.stem[-6:] for path in lock_paths("gpu", job.cards)] == ["uuid-6", "uuid-8"]
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert machine.gpus() == list(cards.values())


@pytest.mark.parametrize("make", [backend("multi_gpu")])
def test_a_record_has_one_calls_transfers_and_times(make):
    options = {"devices": "0,0", "meter": True, "batch": 3}
    record = measure(make_job("hvmul", "toy-bfv", "multi_gpu", options)).record
    counted = product_traffic(load_parameters("toy-bfv"), 2, False).values
    assert (sent(record.counters, 2, "values") == 3 * counted).all()
    assert record.counters["seconds of 1"] > 0
    spread = measure(make_job("hvmul", "toy-bfv", "multi_gpu", options | {"spread": True})).record
    assert spread.counters.keys() == {"seconds of 0", "seconds of 1"}
