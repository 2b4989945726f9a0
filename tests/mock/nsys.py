"""Stands in for `nsys profile`: runs the program, and exports two kernels that it makes up.

With MOCK_NSYS=no_range they lie outside any NVTX range, and with no_kernels there are none.
"""

import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

if "--help" in sys.argv:
    print("" if os.environ.get("MOCK_NSYS") == "old" else "--discard-environment=")
    sys.exit()
flags = dict(word.partition("=")[::2] for word in sys.argv[2:] if word.startswith("--"))
command = sys.argv[2 + len(flags) :]
request = json.loads(Path(command[-1]).read_text())["profile"]
code = subprocess.call(command)
secrets = "" if flags.get("--discard-environment") == "true" else str(dict(os.environ))
Path(f"{flags['--output']}.nsys-rep").write_text(request["range"] + secrets)
with sqlite3.connect(f"{flags['--output']}.sqlite") as db:
    db.executescript("""
        CREATE TABLE StringIds (id, value);
        CREATE TABLE NVTX_EVENTS (start, end, text);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, correlationId, globalTid);
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, correlationId, shortName, globalPid);
        INSERT INTO StringIds VALUES (1, 'brief'), (2, 'benchmark');
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1, 1, 0), (2, 2, 0);
    """)
    if os.environ.get("MOCK_NSYS") != "no_range":
        db.execute("INSERT INTO NVTX_EVENTS VALUES (0, 9, ?)", [request["range"]])
    if os.environ.get("MOCK_NSYS") != "no_kernels":
        us = 1000 * request["calls"]
        rows = [(0, us, 1, 1), (us, 4 * us, 2, 2)]
        db.executemany("INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (?, ?, ?, ?, 0)", rows)
sys.exit(code)
