"""Every command and example in the README and the docs, at small scale."""

import csv
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from report_site import pages_of

from cipherbench import load_parameters
from cipherbench.claims.catalogue import Paper
from cipherbench.exhibits.sweeps import Sweep
from cipherbench.gme.machines import Machine
from cipherbench.host import machine
from cipherbench.parameters.spec import Spec
from cipherbench.records import Record
from cipherbench.variants import all_variants

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
OFFLINE, REPRODUCE = ROOT / "docs/offline.md", ROOT / "docs/reproduce.md"
GUIDES = [OFFLINE, REPRODUCE, ROOT / "docs/tutorial.md", ROOT / "docs/ci.md"]
"""Their commands run in order: two here, and two in plugins/test_tutorial.py."""


def blocks(language, pages=PAGES):
    pattern = rf"```{language}\n(.*?)```"
    return [block for page in pages for block in re.findall(pattern, page.read_text(), re.DOTALL)]


def commands(pages):
    lines = (line for block in blocks("sh", pages) for line in block.splitlines())
    return [shlex.join(shlex.split(line, comments=True)) for line in lines]


def run(line, folder, prefix=sys.prefix):
    """Runs a documented command in a folder, with the programs of an environment."""
    words = shlex.split(re.sub(r"--params gme\S*", "--params toy", line))
    if words[:2] == ["cipherbench", "reproduce"]:
        words += ["--budget", "3s"]
    if words[0] == "make":  # Uses the build under test, and leaves it and the checkout alone.
        words += ["-C", ROOT, "-o", "build", "-o", f"{sys.prefix}/.base", f"VENV={sys.prefix}"]
        words += ["BUDGET=8s", f"ARGS=--out {folder}", f"BUNDLE={folder}/dist/bundle"]
        words += ["CUDA_ARCHS=none"]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    environment["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("line", sorted(set(commands(PAGES)) - {*commands(GUIDES), "make test"}))
def test_command(line, tmp_path):
    for name, variant in all_variants().items():
        if name in line.split() and variant.obstacle():
            pytest.skip(f"{name} {variant.obstacle()}")
    for name in ("examples", "workflows"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    if line.startswith("cipherbench reproduce"):  # `make reproduce` covers the slow drawing.
        assert re.search(r"Plan: [1-9]\d* cells", run(f"{line} --no-draw", tmp_path))
        return
    output = run(line, tmp_path)
    named = [word for word in line.split() if word.startswith("figures/")]
    assert all((tmp_path / name).exists() for name in named) if named else output.strip()


def test_the_guide_to_reproducing(tmp_path):
    make, activate, doctor, in_full, beside = commands([REPRODUCE])
    output = run(make, tmp_path)
    assert "measured on this machine" in output
    assert machine.gpu() or "redrawn from the committed H100 record" in output
    (name,) = {path.parent.name for path in tmp_path.glob("results/*/report.html")} - {"h100"}
    assert activate == "source .venv/bin/activate"  # `run` puts that environment on the path.
    assert "tuned" in run(doctor, tmp_path)
    assert re.search(r"Plan: [1-9]\d* cells", run(f"{in_full} --no-draw", tmp_path))

    # A busy machine may finish no cell within the budgets above.
    run("cipherbench run hadd --variant cpu --params toy", tmp_path)
    (notes,) = blocks("yml", [REPRODUCE])
    (tmp_path / notes.split()[1].replace("NAME", name)).write_text(notes)
    page = run(beside.replace("NAME", name), tmp_path).rpartition(": ")[2].strip()
    assert name in Path(page).read_text()
    (note,) = yaml.safe_load(notes)["notes"]
    pages = tmp_path.glob("results/*/report/gme.html")
    assert [path.parts[-3] for path in pages if note["text"] in path.read_text()] == [name]


def test_the_offline_path_with_a_wheel_outside_the_checkout(tmp_path, bundle_build):
    bundle, *on_host, merge, report = commands([OFFLINE])
    home, host = tmp_path / "home", tmp_path / "host"
    home.mkdir()
    with bundle_build.lock:
        run(bundle, home)
    shutil.copytree(home / "dist", host / "dist")
    subprocess.run([sys.executable, "-m", "venv", host / "env"], check=True)
    for line in [*on_host, "cipherbench run hmult --variant cpu --params toy", on_host[-1], report]:
        run(line, host, prefix=host / "env")
    shutil.copy(host / "records.zip", home)
    run(merge, home)
    (measured,) = {path.parent.name for path in host.glob("results/*/*.html")} - {"h100"}
    run(f"{report} --platform {measured}", home)
    for name, other in ((measured, home), ("h100", ROOT)):
        ours, theirs = (pages_of(root / "results" / name) for root in (host, other))
        assert [page.read_bytes() for page in ours] == [page.read_bytes() for page in theirs]


@pytest.mark.parametrize(
    "source", blocks("python"), ids=lambda source: source.splitlines()[-1][:40]
)
def test_python_example(source):
    assert "assert" in source
    exec(source, {})


@pytest.mark.parametrize("text", blocks("yaml"))
def test_parameter_example(cli, text):
    assert load_parameters(yaml.safe_load(text)).top > 0
    Path("set.yaml").write_text(text)
    assert cli("run hmult --variant cpu --params set.yaml").code == 0


def test_the_reference_is_what_the_code_gives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # No plug-ins are here.
    generated = runpy.run_path(ROOT / "docs/generate.py")["reference"]()
    assert (ROOT / "docs/reference.md").read_text() == generated, "run `python docs/generate.py`"


@pytest.mark.parametrize(
    ("page", "model"),
    [
        ("docs/parameters.md", Spec),
        ("docs/extending.md", Sweep),
        ("docs/gme.md", Machine),
        ("docs/formats.md", Record),
        ("CONTRIBUTING.md", Paper),
    ],
)
def test_every_key_of_a_file_is_documented(page, model):
    named = re.findall(r"`(\w+)`", (ROOT / page).read_text())
    assert model.model_fields.keys() - named == set()


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES) < 30_000


def test_the_readme_repeats_the_records():
    readme = (ROOT / "README.md").read_text()
    for name in ("summary", "cipherbench-floor"):
        assert (ROOT / f"paper_tables/h100/{name}.md").read_text() in readme
    shown = re.findall(r"^\| ([^|]+) \| ([\d.]+) \| ([\d.]*) ?\|$", readme, re.MULTILINE)
    for column, name in enumerate(("compare", "applications"), 1):
        lines = (ROOT / f"paper_tables/h100/cipherbench-{name}.csv").read_text().splitlines()
        kinds = ("Geometric mean",) if name == "applications" else ("Geometric mean", "Mean of")
        means = (r for r in csv.DictReader(lines) if next(iter(r.values())).startswith(kinds))
        assert {(r["Variant"], r["Speedup over helib"]) for r in means} == {
            (row[0], row[column]) for row in shown if row[column]
        }
    floors = (ROOT / "paper_tables/h100/cipherbench-lite.csv").read_text().splitlines()
    *_, mean = csv.DictReader(floors)
    assert (mean["Set"], f"| {mean['plain (us)']} us |" in readme) == ("lite-large", True)
    names = ("compare", "lite")
    last = (ROOT.joinpath(f"paper_tables/h100/cipherbench-{n}.csv").read_text() for n in names)
    assert readme.count("These means are stale.") == sum(text.endswith(",yes\n") for text in last)
    for name in ("tuned", "lite"):
        assert f"| {mean[f'{name} (us)']} us | {mean[f'{name} / floor']}x |" in readme


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_local_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)", page.read_text()):
        text = (page.parent / target if target else page).read_text()
        headings = re.findall(r"(?m)^#+ (.*)", text.lower())
        assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], target
