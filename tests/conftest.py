import csv
import json
from pathlib import Path
from typing import NamedTuple

import pytest

from cipherbench import rebuild
from cipherbench.cli import main
from cipherbench.variants import SEARCH_PATH


def pytest_sessionstart():
    # A command would rebuild, but this process would go on testing the old engine.
    if not rebuild.is_current():
        raise pytest.UsageError("the sources have changed since the last build: run `make test`")


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def record(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line, split at spaces, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        try:
            code = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            code = stop.code
        return Ran(code, *capsys.readouterr())

    return run


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setenv(SEARCH_PATH, str(Path(__file__).parent / "mock"))


@pytest.fixture
def rows():
    """Reads the one CSV file that matches a pattern under the current folder."""

    def read(pattern):
        (path,) = Path().glob(pattern)
        return list(csv.DictReader(path.read_text().splitlines()))

    return read
