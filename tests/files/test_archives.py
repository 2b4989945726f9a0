"""`results export` and `results import`, on archives that exist already or are damaged."""

import zipfile
from pathlib import Path

import pytest

from cipherbench import BadInput, home
from cipherbench.store import REFERENCE, Store, read_record
from cipherbench.workflow import archives


@pytest.fixture
def paths(cli):
    """One record of the platform `a`, and another of `b`."""
    first, second = map(read_record, Store(home.data(), REFERENCE).paths()[:2])
    return Store(Path(), "a").add(first), Store(Path(), "b").add(second)


def members(name="all.zip"):
    with zipfile.ZipFile(name) as archive:
        return [(member.filename, archive.read(member)) for member in archive.infolist()]


def write_archive(contents):
    with zipfile.ZipFile("all.zip", "w") as archive:
        for name, content in contents:
            archive.writestr(name, content)


def test_an_archive_of_records_is_merged(cli, paths):
    for platform in "aba":
        assert cli("results export all.zip --platform", platform).code == 0
    assert members() == [(path.name, path.read_bytes()) for path in paths]


def test_merging_keeps_a_member_that_does_not_parse(cli, paths):
    a, b = paths
    before = [(a.name, a.read_bytes()), (b.name, b'{"format": 2}')]
    write_archive(before)
    assert cli("results export all.zip --platform b").code == 0
    *kept, (_, added) = members()
    assert (kept, added) == (before, b.read_bytes())


@pytest.mark.parametrize("names", [["word/document.xml"], ["package.json"], ["RECORD", "a.txt"]])
def test_any_other_archive_is_refused(cli, paths, names):
    write_archive(
        (paths[0].name, paths[0].read_bytes()) if n == "RECORD" else (n, "{}") for n in names
    )
    before = Path("all.zip").read_bytes()
    ran = cli("results export all.zip --platform b")
    assert (ran.code, "is not an archive of records" in ran.err) == (2, True)
    assert Path("all.zip").read_bytes() == before


def test_export_names_a_bad_record_and_leaves_it_out(cli, paths):
    cut = paths[0].with_name("cut.json")
    cut.write_text("{")
    ran = cli("results export all.zip --platform a")
    assert (ran.code, "cut.json" in ran.err, cut.exists()) == (0, True, True)
    assert [name for name, _ in members()] == [paths[0].name]


def test_import_names_a_damaged_member_and_takes_the_rest(cli, paths):
    write_archive([*((path.name, path.read_bytes()) for path in paths), ("._a.json", "\0")])
    Path("all.zip").write_bytes(Path("all.zip").read_bytes().replace(b'"format"', b'"formal"', 1))
    ran = cli("results import all.zip --platform c")
    assert (ran.code, ran.out) == (2, "c: 1 new records\n")
    assert [f"{paths[0].name}: is damaged" in line for line in ran.err.splitlines()] == [True]


def test_import_keeps_a_stored_record_that_an_edited_copy_names(cli, paths):
    before = paths[0].read_text()
    Path("edited.json").write_text(before.replace('"reason": ""', '"reason": "edited"'))
    ran = cli("results import edited.json --platform a")
    assert (ran.code, "differs from the incoming record" in ran.err) == (2, True)
    assert paths[0].read_text() == before


def test_any_damage_to_an_archives_headers_is_named_or_harmless(paths):
    archives.add_to_archive(Path("all.zip"), paths[:1])
    whole, record = Path("all.zip").read_bytes(), read_record(paths[0])
    for at in (*range(40), *range(whole.rindex(b"PK\1\2"), len(whole))):
        Path("bad.zip").write_bytes(whole[:at] + bytes([whole[at] ^ 0x8D]) + whole[at + 1 :])
        try:
            found = [found for _, found in archives.read_archive(Path("bad.zip"))]
        except BadInput as error:
            found = [error]
        assert all("bad.zip" in str(x) if isinstance(x, BadInput) else x == record for x in found)


def test_an_archive_past_the_limit_is_refused_unread(cli, paths, monkeypatch):
    cli("results export all.zip --platform a")
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 100)
    ran = cli("results import all.zip")
    assert (ran.code, ran.out, "an archive may hold" in ran.err) == (2, "", True)
