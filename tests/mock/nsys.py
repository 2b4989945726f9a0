"""Stands in for `nsys profile`: runs the program, and exports two kernels that it makes up.

As the real one does, it writes the environment of every process that it sees into its report.
Of others it takes only MY_TOKEN. With CIPHERBENCH_MOCK=no_range the kernels lie outside any NVTX
range, and with no_kernels there are none.
"""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

flags = dict(word.partition("=")[::2] for word in sys.argv[2:] if word.startswith("--"))
command = sys.argv[2 + len(flags) :]
request = json.loads(Path(command[-1]).read_text())["profile"]
code = subprocess.call(command)
mode, seen = os.environ.get("CIPHERBENCH_MOCK"), [request["range"], str(dict(os.environ))]
for path in Path("/proc").glob("[0-9]*/environ"):
    with suppress(OSError):
        seen += re.findall("MY_TOKEN=[\\w-]*", path.read_text(errors="replace"))
Path(f"{flags['--output']}.nsys-rep").write_text(" ".join(seen))
with sqlite3.connect(f"{flags['--output']}.sqlite") as db:
    db.executescript("""
        CREATE TABLE StringIds (id, value);
        CREATE TABLE NVTX_EVENTS (start, end, text, globalTid);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, correlationId, globalTid);
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, correlationId, shortName, globalPid);
        INSERT INTO StringIds VALUES (1, 'brief'), (2, 'benchmark');
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1, 1, 0), (2, 2, 0);
    """)
    if mode != "no_range":
        db.execute("INSERT INTO NVTX_EVENTS VALUES (0, 9, ?, 0)", [request["range"]])
    if mode != "no_kernels":
        us = 1000 * request["calls"]
        rows = [(0, us, 1, 1), (us, 4 * us, 2, 2)]
        db.executemany("INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (?, ?, ?, ?, 0)", rows)
sys.exit(code)
