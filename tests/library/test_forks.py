"""Evaluators and domains in other processes: fresh randomness, the same keys, and no hang."""

import copy
import pickle
import threading

import numpy as np
import pytest
from backends import backend, reference, ring

import cipherbench
from cipherbench import BadInput, CannotMeasure, CleartextEvaluator, EngineEvaluator
from cipherbench.circuits.non_blocking import NonBlocking
from cipherbench.fhe import processes
from cipherbench.lite.domain import Domain, Pages
from cipherbench.variants import find_variant

BGV, OTHER = ring(p=65537, levels=2), ring(p=12289, levels=2)
DRAWS = {
    "secret-key": lambda e: (e, e.encrypt([0]).data),
    "public-key": lambda e: (e, e.encrypt([0], public=True).data),
    "rotation-key": lambda e: (e, e.engine.galois_key(e.secret_key(), 5)),
    "sparse-secret": lambda e: (e, e.engine.sparse_secret_key(32)),
    "fork": lambda e: (e.fork(), e.fork().encrypt([0]).data),
    "context": lambda e: (e.context(OTHER), e.context(OTHER).encrypt([0]).data),
}


@pytest.mark.parametrize("key_seed", [None, 1])
@pytest.mark.parametrize("name", DRAWS)
def test_no_two_processes_draw_the_same_polynomial(forked, name, key_seed):
    e = reference(BGV, key_seed=key_seed)
    e.encrypt([0], public=True)

    def draw():
        holder, polys = DRAWS[name](e)
        return [poly.tobytes() for poly in holder.download(polys)]

    drawn = [*forked(draw), *forked(draw), *forked(lambda: forked(draw) + draw()), *draw()]
    assert len(set(drawn)) == len(drawn)


def test_the_noise_is_fresh_as_well_as_the_mask(forked):
    e = reference(ring(levels=1))

    def noise():
        return e.decrypt(e.encrypt([0])).tobytes()

    assert len({forked(noise), forked(noise), noise()}) == 3


def test_a_fork_changes_no_bit_in_the_parent(forked):
    plain, parent = reference(BGV), reference(BGV)
    forked(lambda: parent.encrypt([1]).batch)
    assert np.array_equal(*(e.download(e.encrypt([7]).data) for e in (plain, parent)))


def test_keys_that_a_child_makes_belong_to_the_parents_secret(forked):
    e = reference(BGV, key_seed=None)

    def compute():
        x = e.encrypt([3, 5], public=True)
        y = e.rotate(e.multiply(x, x), 1)
        return e.download(y.data), y.data.basis, y.state

    residues, basis, state = forked(compute)
    y = e.encrypt([0])._replace(data=e.engine.upload(residues, basis), state=state)
    assert e.decrypt(y)[0, :2].tolist() == [25, 0]


def test_a_further_secret_must_be_made_before_the_fork(forked):
    x = (e := reference(BGV)).encrypt([4])
    with pytest.raises(BadInput, match=r"call `secret_key\(1\)` before the fork"):
        forked(lambda: e.switch_key(x, 1).batch)
    e.secret_key(1)
    assert forked(lambda: e.decrypt(e.switch_key(x, 1))[0, 0]) == 4


def test_threads_work_on_both_sides_of_a_fork(forked):
    def square(e):
        x = e.encrypt([300])
        return e.decrypt(e.multiply(x, x))[0, 0]

    e = reference(BGV, threads=3)
    found = [square(e), forked(lambda: square(e)), square(e)]
    found.append(forked(lambda: square(reference(BGV, threads=3))))
    assert found == [300**2 % 65537] * 4


def test_a_fork_waits_for_a_call_on_another_thread(forked):
    e, stop = reference(BGV), threading.Event()
    x = e.encrypt([[2]] * 32)
    e.multiply(x, x)

    def busy():
        while not stop.is_set():
            e.multiply(x, x)

    (thread := threading.Thread(target=busy)).start()
    try:
        assert [forked(lambda: e.decrypt(e.add(x, x))[0, 0]) for _ in range(5)] == [4] * 5
    finally:
        stop.set()
        thread.join()


def test_a_pending_result_stays_in_its_process(forked):
    e, go = reference(BGV), threading.Event()
    pending = NonBlocking(e).submit(lambda x: go.wait(60) and x, e.encrypt([6]))
    with pytest.raises(BadInput, match="process that submitted it"):
        forked(lambda: pending.result().batch)
    go.set()
    assert e.decrypt(pending.result())[0, 0] == 6


def check_cuda_is_refused(forked, make):
    x = (e := make()).encrypt([2])
    for use in (lambda: e.add(x, x), lambda: e.decrypt(x), lambda: e.encrypt([1]), e.fork, make):
        with pytest.raises(CannotMeasure, match=r'CUDA cannot run .* "spawn"'):
            forked(lambda use=use: bool(use()))
    assert forked(lambda: (cpu := reference(BGV)).decrypt(cpu.encrypt([3]))[0, 0]) == 3
    assert e.decrypt(e.add(x, x))[0, 0] == 4


def test_a_library_with_kernels_is_refused_in_a_child(forked, tmp_path, monkeypatch):
    monkeypatch.setattr(processes.CUDA, "_process", None)
    cpu, marked = find_variant("cpu"), tmp_path / "libmarked.so"
    marked.write_bytes(cpu.library_path().read_bytes() + b".nv_fatbin\0")
    check_cuda_is_refused(forked, lambda: EngineEvaluator(BGV, marked, cpu.with_defaults({})))


@pytest.mark.parametrize("make", [backend("tuned"), backend("boostcom")])
def test_a_gpu_is_refused_in_a_child(forked, make):
    check_cuda_is_refused(forked, lambda: make(BGV))


def test_helib_is_refused_in_a_child(forked, helib_evaluator):
    x = (e := helib_evaluator(BGV)).encrypt([1])
    for use in (lambda: e.add(x, x), lambda: e.encrypt([1]), lambda: helib_evaluator(BGV)):
        with pytest.raises(CannotMeasure, match="HElib cannot run"):
            forked(lambda use=use: bool(use()))


def test_the_engines_objects_refuse_to_be_pickled():
    x = (e := reference(BGV)).encrypt([1])
    for duplicate in (pickle.dumps, copy.deepcopy):
        for thing in (e, x, cipherbench.Deep(reference(ring(levels=15)))):
            with pytest.raises(BadInput, match="cannot be pickled"):
                duplicate(thing)


def test_a_shallow_copy_shares_the_keys_and_no_randomness():
    other = copy.copy(e := reference(BGV))
    x, y = e.encrypt([1]), other.encrypt([1])
    assert not np.array_equal(e.download(x.data)[1], e.download(y.data)[1])
    assert e.decrypt(other.add(x, y))[0, 0] == 2


def test_plaintexts_and_the_twins_ciphertexts_cross_processes(forked):
    e, twin = reference(BGV), CleartextEvaluator(BGV)

    def used_plaintext():
        e.add_plain(e.encrypt([0]), plain := e.encode([5]))
        return plain

    x = twin.add_plain(forked(lambda: twin.encrypt([2])), forked(used_plaintext))
    assert twin.decrypt(x)[0, 0] == 7
    with pytest.raises(BadInput, match="another evaluator's"):
        twin.decrypt(forked(lambda: CleartextEvaluator(BGV).encrypt([2])))


def test_a_domain_keeps_its_key_and_its_threads_and_new_ones_differ(forked):
    domain, data = Domain(threads=2, pages=Pages(0, range(4096, 2**20, 4096))), bytes(2**19)
    stored = domain.encrypt(data, 0).tobytes()
    assert forked(lambda: domain.encrypt(data, 0).tobytes()) == stored
    assert forked(lambda: domain).decrypt(stored, 0).tobytes() == data
    assert len({forked(lambda: Domain().key), forked(lambda: Domain().key), Domain().key}) == 3
