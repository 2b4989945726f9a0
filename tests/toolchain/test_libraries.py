"""A library for the GPU can be opened without one, which shows whether it was linked whole."""

import subprocess
import sys

import pytest

from cipherbench import home

LOAD = "import ctypes, os, sys; ctypes.CDLL(sys.argv[1], os.RTLD_NOW)"


@pytest.mark.parametrize("path", sorted(home.LIBRARIES.glob("*.so")), ids=lambda path: path.name)
def test_every_symbol_of_a_library_resolves(path):
    done = subprocess.run([sys.executable, "-I", "-c", LOAD, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
