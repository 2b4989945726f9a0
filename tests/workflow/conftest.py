import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def snakemake(cli):
    """Runs the local profile in the test's folder, and gives its exit code and all that it said."""
    shutil.copytree(ROOT / "workflows", "workflows")
    shutil.copy(ROOT / "Snakefile", ".")

    def run(line):
        command = [sys.executable, "-m", "snakemake", "--profile", "workflows/local", *line.split()]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return done.returncode, done.stdout

    return run


@pytest.fixture
def nsys(tmp_path, monkeypatch):
    tool = tmp_path / "nsys"
    tool.write_text(f"#!{sys.executable}\n{(ROOT / 'tests/mock/nsys.py').read_text()}")
    tool.chmod(0o755)
    monkeypatch.setenv("CIPHERBENCH_NSYS", os.fspath(tool))
