import json
from pathlib import Path

import pytest

from cipherbench.gate import declaration

FILE = Path("gate.counts.json")


@pytest.fixture
def stored(cli):
    Path("gate.yaml").write_text("counts: [{workload: hmult, params: toy, options: {batch: 3}}]")
    assert cli("gate --counts --update").code == 0
    return json.loads(FILE.read_text())


def test_the_committed_baseline_is_current(cli):
    """A count that has fallen must be written down too, or it could rise again unseen."""
    assert cli("gate --counts --update --baseline new.json").code == 0
    committed = declaration.default_file().with_suffix(".counts.json")
    assert Path("new.json").read_text() == committed.read_text()


@pytest.mark.parametrize("name", ["key_switches", "transforms", "bytes_moved"])
def test_any_rise_is_a_regression_and_a_fall_is_shown(cli, stored, name):
    (counts,) = stored["counts"].values()
    assert counts["key_switches"] == 3
    assert cli("gate --counts").code == 0
    now = counts[name]
    for then, code in ((now - 1, 1), (now + 1, 0)):
        counts[name] = then
        FILE.write_text(json.dumps(stored))
        ran = cli("gate --counts")
        assert (ran.code, f"{name} {then} to {now}" in ran.out) == (code, True)


@pytest.mark.parametrize("emptied", ["file", "cell"])
def test_a_baseline_that_lacks_the_counts_does_not_pass(cli, stored, emptied):
    counts = {name: {} for name in stored["counts"] if emptied == "cell"}
    FILE.write_text(json.dumps(stored | {"counts": counts}))
    assert cli("gate --counts").code == 4


def test_update_replaces_no_other_file(cli):
    Path("notes.json").write_text("[1]")
    assert cli("gate --counts --update --baseline notes.json").code == 2
    assert Path("notes.json").read_text() == "[1]"
    ran = cli("gate --counts --update")
    assert (ran.code, "would rewrite" in ran.err) == (2, True)


def test_a_deep_circuit_is_counted_only_if_it_is_listed(cli):
    entry = "{workload: helr, params: toy-boot, options: {iterations: 1}"

    def counted(text):
        Path("gate.yaml").write_text(text)
        read = declaration.read_declaration(Path("gate.yaml"))
        return list(declaration.make_plan(read, None).counted)

    assert counted(f"counts: [{entry}}}]") == ["helr toy-boot iterations=1"]
    assert counted(f"cells: [{entry}, variant: cpu}}]") == []


def test_cells_without_counts_are_left_out(cli):
    Path("gate.yaml").write_text("cells: [{workload: keygen, params: toy, variant: cpu}]")
    assert cli("gate --counts --update").code == 0
    ran = cli("gate --counts")
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "Gate: left out (left out: 1)")


@pytest.mark.parametrize(
    ("name", "folder"), [("gate.yaml", "plugins/mock"), ("gate.yml", "."), ("Gate.yaml", ".")]
)
def test_our_cells_do_not_stand_in_for_a_file_that_was_missed(
    cli, repository, monkeypatch, name, folder
):
    meant = Path("gate.yaml").rename(name).resolve()
    monkeypatch.chdir(folder)
    ran = cli("gate --counts")
    assert (ran.code, str(meant) in ran.err) == (2, True)
