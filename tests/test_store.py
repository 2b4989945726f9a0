"""Which record stands for a cell, and what a damaged one costs."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from batch import due, measured

from cipherbench import BadInput, load_parameters
from cipherbench.exhibits.base import Results
from cipherbench.records.ratios import speedup
from cipherbench.store import Store, current, parse_record
from cipherbench.workflow import promotion

RUN = "run hadd --variant mock --params toy --platform here --json"
# Written by the first release, when `boot` had a log PQ of 1761.
EARLIER = Path(__file__).with_name("earlier_boot.json")


@pytest.fixture
def own_mock(cli):
    return Path(shutil.copytree(Path(__file__).parent / "mock/mock", "plugins/mock"), "mock.py")


def current_record():
    store = Store(Path(), "here")
    (record,) = current(store.records()).values()
    assert Store(Path(), "here").latest([record.cell]) == {record.cell: record}
    return record


def on_todays_primes(record):
    origin = record.provenance.model_copy(update={"parameters": load_parameters("boot").digest})
    return record.model_copy(update={"provenance": origin})


def edit(path):
    path.write_text(path.read_text() + "# Edited.\n")


def test_a_wrong_result_stands_until_the_sources_change(cli, own_mock, monkeypatch):
    monkeypatch.setenv("MOCK_WRONG_FILE", str(wrong := Path("wrong").resolve()))
    line = f"{RUN} --set fault=flaky"
    assert cli(line).code == 0
    wrong.touch()
    assert cli(line).code == 3
    wrong.unlink()
    ran = cli(line)
    assert (ran.code, ran.record["median_s"], current_record().status) == (3, None, "wrong_result")
    assert "it passed now, but the same sources gave a wrong result" in ran.err
    store = Store(Path(), "here")
    assert [record.status for record in measured(store, [current_record().cell])] == [
        "wrong_result"
    ]
    assert (
        cli("compare cpu mock:fault=flaky --workload hadd --params toy --platform here").code == 3
    )
    edit(own_mock)
    assert cli(line).code == 0


def test_a_wrong_result_that_outlives_an_edit_stands_for_the_new_sources_too(cli, own_mock):
    for _ in range(2):
        assert cli(f"{RUN} --set fault=last_slot").code == 3
        edit(own_mock)
    assert len({record.provenance.sources for record in Store(Path(), "here").records()}) == 2


def test_the_better_record_stands_while_it_is_not_stale(cli, own_mock):
    cli(f"{RUN} --scale paper")
    assert cli(RUN).record["scale"] == "quick"
    assert current_record().scale == "paper"
    edit(own_mock)
    cli(RUN)
    assert current_record().scale == "quick"


@pytest.mark.parametrize("flaw", [{"disturbance": "busy"}, {"build_type": "Debug"}])
def test_a_disturbed_or_debug_record_does_not_replace_a_sound_one(flaw):
    sound = parse_record(EARLIER.read_text(), "")
    later = {"time": sound.provenance.time.replace(year=2100), **flaw}
    worse = sound.model_copy(
        update={"provenance": sound.provenance.model_copy(update=later), **flaw}
    )
    assert current([sound, worse]) == {sound.cell: sound}


DAMAGE = {
    "truncated": lambda text: text[:200],
    "later format": lambda text: text.replace('"format": 1', '"format": 2'),
    "edited median": lambda text: json.dumps(json.loads(text) | {"median_s": 1e-9}),
    "edited interval": lambda text: json.dumps(json.loads(text) | {"interval_s": [2, 1]}),
    "edited kind": lambda text: text.replace('"kind": "timing"', '"kind": "profile"'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_record_is_named_passed_over_and_kept(cli, mock, damage):
    cli(RUN)
    (good,) = Store(Path(), "here").paths()
    bad = good.with_name(good.name.replace(".20", ".19"))
    bad.write_text(content := DAMAGE[damage](good.read_text()))
    good.with_name(f"._{good.name}").write_bytes(b"\0\5\26\7\0\2\0\0Mac OS X")
    shutil.move("results", (folder := Path(damage)) / "results")
    ran = cli(RUN, "--out", folder)
    assert (ran.code, ran.err.count("passing over"), bad.name in ran.err) == (0, 1, True)
    assert len(Store(folder, "here").records()) == 2
    assert (folder / bad).read_text() == content


def test_a_record_on_earlier_primes_opens_with_the_label_that_they_have_now():
    record = parse_record(EARLIER.read_text(), "")
    assert record.model_dump(mode="json") == json.loads(EARLIER.read_text())
    assert (record.security, record.cautions) == ("128 bits", ["insecure (127 bits)"])


def test_it_is_never_paired_with_the_new_primes_and_is_measured_again(tmp_path):
    old = parse_record(EARLIER.read_text(), "")
    new = on_todays_primes(old).model_copy(
        update={"cell": old.cell.model_copy(update={"variant": "tuned"})}
    )
    assert (old.is_on_other_primes, new.is_on_other_primes) == (True, False)
    assert speedup(old, new).note == "no speedup: boot has other primes on each side"
    assert Results("", {old.cell: old}).usable().ok(old.cell)
    later = old.provenance.model_copy(update={"time": new.provenance.time.replace(year=2100)})
    old = old.model_copy(update={"provenance": later})  # As from a host that has not upgraded.
    mixed = Results("", {old.cell: old, new.cell: new}).usable()
    assert (mixed.ok(old.cell), mixed.ok(new.cell)) == (None, new)
    assert mixed.notes([old.cell]) == "measured on other primes"
    other = new.model_copy(update={"cell": new.cell.model_copy(update={"workload": "hadd"})})
    row = Results("", {old.cell: old, other.cell: other}).usable()
    assert row.notes(row.records).startswith(f"{old.cell.workload}: measured on other primes")
    (store := Store(tmp_path, "here")).add(old)
    assert list(due(store, [old.cell])) == [old.cell]


def test_a_wrong_result_without_a_reason_is_stored_after_a_pass(tmp_path):
    sound, store = parse_record(EARLIER.read_text(), ""), Store(tmp_path, "here")
    later = sound.provenance.model_copy(update={"time": sound.provenance.time.replace(year=2100)})
    store.keep(sound)
    store.keep(
        sound.withheld("").model_copy(update={"status": "wrong_result", "provenance": later})
    )
    assert store.latest([sound.cell])[sound.cell].status == "wrong_result"


@pytest.mark.parametrize("flaw", ["was disturbed", "is on primes that its set no longer has"])
def test_neither_such_a_record_nor_a_disturbed_one_is_promoted(tmp_path, monkeypatch, flaw):
    record = parse_record(EARLIER.read_text(), "")
    if flaw == "was disturbed":
        record = on_todays_primes(record).model_copy(update={"disturbance": "busy"})
    (source := Store(tmp_path, "here")).add(record)
    monkeypatch.setattr(promotion, "home", SimpleNamespace(checkout=lambda: tmp_path))
    with pytest.raises(BadInput, match=flaw):
        promotion.promote(source, print)


@pytest.mark.parametrize(
    ("version", "bootstraps", "ratio"),
    [("old", 2.0, 1), ("new", 2.0, 1), ("old", 1.0, 1), ("new", 1.0, None)],
)
def test_a_workloads_earlier_circuit_is_not_paired_with_its_present_one(version, bootstraps, ratio):
    record = parse_record(EARLIER.read_text(), "")

    def of(version, bootstraps):
        origin = record.provenance.model_copy(update={"sources": f"variant+{version}"})
        changes = {"provenance": origin, "counters": {"bootstraps": bootstraps}}
        return record.model_copy(update=changes)

    found = speedup(of("old", 2.0), of(version, bootstraps))
    assert found.value == ratio
    assert ratio or found.note.endswith("the circuit has changed: 1 bootstrappings against 2")
