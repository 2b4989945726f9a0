"""Processes that get in a measurement's way."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from cipherbench.host import machine

needs_accounts = pytest.mark.skipif(
    not any(map(int, Path("/proc/stat").read_text().split()[1:5])),
    reason="this kernel reports no CPU times",
)


@contextmanager
def running(code, count):
    """Runs so many copies of a program, from the moment that each has printed a line."""
    command = [sys.executable, "-c", code]
    others = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(count)]
    try:
        for other in others:
            other.stdout.readline()
        yield others
    finally:
        for other in others:
            other.kill()
            other.communicate()


def every_core_busy():
    return running("print(flush=True)\nwhile True: pass", len(machine.CPUS) + 1)
