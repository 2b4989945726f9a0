"""A name stays text in every format."""

import csv
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cipherbench.exhibits import style
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.sweeps import load_sweep
from cipherbench.gate.findings import GateFinding, GateVerdict, Report
from cipherbench.store import current, local_store
from cipherbench.tables import Table

NAME = "`a` \"b\" 'c' d|e <f> $g$ & h\x1b" + os.fsdecode(b"\xe9")
SHOWN = "`a` \"b\" 'c' d|e <f> $g$ & h ?"


def table_of(text):
    table = Table(["Name"])
    table.add(text)
    return table


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("!`a", r"!\textasciigrave{}a"),
        ('5"', r"5\UseTextSymbol{T1}{\textquotedbl}"),
        ("'a''", r"\textquotesingle{}a\textquotesingle{}\textquotesingle{}"),
        ("a|b", r"a\textbar{}b"),
        ("a---b,,c", "a-{}-{}-b,{},c"),
        ("an H100's paper's", "an H100's paper's"),
    ],
)
def test_latex(text, wanted):
    assert table_of(text).latex().splitlines()[4].rstrip("\\").strip() == wanted


def test_markdown_and_csv():
    table = table_of(NAME)
    assert r"""\`a\` "b" 'c' d\|e \<f\> \$g\$ \& h ?""" in table.markdown()
    assert list(csv.reader(table.csv().splitlines())) == [["Name"], [SHOWN]]


def test_junit():
    root = ElementTree.fromstring(Report({}, [GateFinding(NAME, "time", GateVerdict.PASS)]).junit())
    assert root.find("*/testcase").get("classname").strip() == SHOWN.removesuffix(" ?")


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_figure():
    with style.house_style():
        figure, [[axes]] = style.new_figure(2, 2, 1, 1)
        axes.set_title(NAME[:-1])
        svg = style.render(figure)["svg"]
    assert SHOWN.removesuffix("?") in ElementTree.fromstring(svg).itertext()


def test_a_sweeps_legend_has_a_name_that_starts_with_an_underscore(cli):
    shutil.copytree(Path(__file__).parents[1] / "mock/mock", "plugins/_mine")
    assert cli("run hadd --variant _mine --params toy").code == 0
    Path("sweep.yaml").write_text("{title: T, workloads: [hadd], params: [toy], variants: [_mine]}")
    results = Results("here", current(local_store(Path()).records()))
    (legend,) = load_sweep(Path("sweep.yaml")).draw(results).figure.legends
    assert [text.get_text().strip() for text in legend.get_texts()] == ["_mine"]
