import json
import re
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from cipherbench import home
from cipherbench.measure.job import job_for
from cipherbench.records import Cell
from cipherbench.store import REFERENCE, Store, current, record_text
from cipherbench.workflow import promotion

CELL = Cell(workload="hmult", params="gme", variant="tuned")


@pytest.fixture
def record():
    return current(Store(home.data(), REFERENCE).records())[CELL]


def later(record, days=1, **provenance):
    provenance["time"] = record.provenance.time + timedelta(days=days)
    return record.model_copy(update={"provenance": record.provenance.model_copy(update=provenance)})


def test_every_committed_record_opens_whole():
    store = Store(home.data(), REFERENCE)
    opened = [record.model_dump(mode="json", exclude_unset=True) for record in store.records()]
    assert opened == [json.loads(path.read_text()) for path in store.paths()]


def test_an_exported_platform_comes_back_whole_and_only_once(cli):
    """Modelled records need no GPU, so the reference has some from another machine."""
    records = Store(home.data(), REFERENCE).records()
    (name,) = {record.platform.name for record in records if record.cell.kind != "model"}
    assert {record.platform.name for record in records} > {name}
    Path("all.zip").touch()
    cli("results export all.zip --platform h100")
    first, second = (cli("results import all.zip").out for _ in range(2))
    assert (first, second) == (f"{name}: {len(records)} new records\n", f"{name}: 0 new records\n")


def test_the_folder_of_a_drawn_platform_can_be_imported(cli, record):
    Store(Path(), "lab").add(record)
    cli("report --platform lab")
    assert list(Path("results/lab/findings").glob("*.json"))
    ran = cli("results import results/lab --platform other")
    assert (ran.code, ran.out, ran.err) == (0, "other: 1 new records\n", "")


def with_check(**changes):
    def damage(text):
        record = json.loads(text)
        return json.dumps(record | {"check": record["check"] | changes})

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "not a whole JSON record"),
        (
            lambda text: text.replace('"format": 1', '"format": 2'),
            "format = 2: this release reads 1",
        ),
        (lambda text: text.replace('"ok"', '"wrong_result"'), "has no time"),
        (lambda text: json.dumps(json.loads(text) | {"check": None}), "needs its median"),
        (with_check(worst_error=1e6), "exceeds its tolerance"),
        (with_check(values=0), "compared nothing"),
        (lambda text: "[]", "expected"),
        (lambda text: text.replace('"hmult"', r'"\udce9"'), "cannot be stored"),
        (lambda text: re.sub('"(cpu|gpu)": "[^"]*"', r'"\1": ""', text), "cannot be stored"),
    ],
)
def test_a_bad_record_is_named_and_the_rest_are_imported(cli, record, damage, message):
    Path("a.json").write_text(record_text(record))
    Path("b.json").write_text(damage(record_text(record)))
    ran = cli("results import .")
    assert ran.code == 2
    assert "b.json" in ran.err
    assert message in ran.err
    assert Store(Path(), record.platform.name).records() == [record]
    assert Path("b.json").read_text() == damage(record_text(record))


def test_a_cut_archive_is_refused_and_no_other_file_is_overwritten(cli):
    cli("results export all.zip --platform h100")
    cut = Path("all.zip").read_bytes()[:5000]
    Path("all.zip").write_bytes(cut)
    assert "not a readable zip file" in cli("results import all.zip").err
    assert cli("results export all.zip --platform h100").code == 2
    assert Path("all.zip").read_bytes() == cut


def test_a_platform_joins_only_hosts_with_its_gpu(cli, record):
    for name, change in {"a": {}, "b": {"cpu": "Other"}, "c": {"gpu": "RTX 3090"}}.items():
        host = record.platform.model_copy(update=change)
        Path(f"{name}.json").write_text(record_text(record.model_copy(update={"platform": host})))
    assert cli("results import a.json b.json --platform lab").out == "lab: 2 new records\n"
    assert "same GPU" in cli("results import c.json --platform lab").err


def test_a_crash_hides_no_result_but_a_wrong_answer_does(record):
    def failed(status):
        return later(record).model_copy(update={"status": status})

    assert current([record, failed("crashed")])[CELL].status == "ok"
    assert current([failed("wrong_result"), record])[CELL].status == "wrong_result"


@pytest.mark.parametrize(
    ("change", "scale"),
    [
        ({}, "paper"),
        ({"compiler": "GNU 99"}, "quick"),
        ({"flags": "-O2"}, "quick"),
        ({"flags": "-g", "build_type": "Debug"}, "paper"),
    ],
)
def test_a_quick_record_replaces_a_longer_one_only_of_an_earlier_build(record, change, scale):
    quick = later(record, **change).model_copy(update={"scale": "quick"})
    assert (record.scale, current([record, quick])[CELL].scale) == ("paper", scale)


@pytest.fixture
def checkout(tmp_path, monkeypatch, record):
    """A copy of the repository's data, whose reference has one record."""
    for name in ("impls", "params"):
        shutil.copytree(home.data() / name, tmp_path / name)
    monkeypatch.setattr(home, "checkout", lambda: tmp_path)
    reference = Store(tmp_path, REFERENCE)
    reference.add(record)
    return reference


def test_promoting_replaces_the_reference_record(cli, record, checkout):
    newer = later(record, commit="0123456789ab")
    Store(checkout.root, "lab").add(newer)
    assert cli("results promote lab").code == 0
    assert checkout.records() == [newer]
    assert "0123456789ab" in Path("results/h100/report.html").read_text()


def as_wrong(record):
    untimed = {"median_s": None, "interval_s": None, "samples_s": []}
    return record.model_copy(update={"status": "wrong_result", **untimed})


def as_current(record):
    job = job_for(CELL)
    return later(record, sources=job.sources(), parameters=job.digest, options=job.options)


@pytest.mark.parametrize(
    ("held", "incoming", "reason"),
    [
        (later, lambda r: later(r).model_copy(update={"scale": "quick"}), "the scale paper"),
        (as_current, lambda r: later(r, sources="earlier+ones"), "where this one is stale"),
        (later, lambda r: later(r, days=-1), "a newer record"),
        (lambda r: as_wrong(later(r)), later, "a wrong result"),
    ],
)
def test_promoting_keeps_the_better_record(record, checkout, held, incoming, reason):
    checkout.paths()[0].unlink()
    checkout.add(kept := held(record))
    lab, passed_over = Store(checkout.root, "lab"), []
    lab.add(incoming(record.model_copy(update={"provenance": kept.provenance})))
    assert promotion.promote(lab, passed_over.append) == (checkout, 0)
    assert (checkout.records(), reason in str(*passed_over)) == ([kept], True)


def test_a_platform_with_a_wrong_result_is_not_promoted(cli, record, checkout):
    Store(checkout.root, "lab").add(as_wrong(later(record)))
    ran = cli("results promote lab")
    assert (ran.code, "gave a wrong result" in ran.err) == (2, True)
    assert checkout.records() == [record]


def test_promoting_keeps_a_file_that_it_cannot_read(record, checkout, monkeypatch):
    newer, lab = later(record, commit="0123456789ab"), Store(checkout.root, "lab")
    cut = checkout.records_folder / lab.add(newer).name
    cut.write_text("{")
    monkeypatch.setattr(Store, "check_joins", lambda *arguments: None)
    before, passed_over = checkout.paths(), []
    assert promotion.promote(lab, passed_over.append) == (checkout, 0)
    assert (checkout.paths(), cut.read_text()) == (before, "{")
    assert cut.name in str(*passed_over)


@pytest.mark.parametrize("flaw", [{"commit": "0123456789ab-dirty"}, {"build_type": "Debug"}])
def test_only_release_builds_of_committed_sources_are_promoted(cli, record, checkout, flaw):
    Store(checkout.root, "lab").add(later(record, **flaw))
    assert cli("results promote lab").code == 2
    assert checkout.records() == [record]
