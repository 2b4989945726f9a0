"""A plug-in's sweep of any size, and made-up records for it.

    python tests/cluster/large_sweep.py FOLDER CELLS

fills a scratch folder with both, and times planning and reporting there.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import yaml

from cipherbench import home
from cipherbench.exhibits import all_exhibits
from cipherbench.measure.job import jobs_for
from cipherbench.store import REFERENCE, Store, current, record_name, record_text, this_platform

ROOT = Path(__file__).parents[2]


def declare(cells):
    """Under the current folder: two plug-in variants, in five panels, on a set of their own."""
    for name in ("first", "second"):
        shutil.copytree(ROOT / "tests/mock/mock", f"plugins/{name}", dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples/plugins/by_level", "plugins/large", dirs_exist_ok=True)
    sweep = {"title": "Large", "workloads": ["hadd"], "params": ["small"]}
    sweep["variants"] = ["first", "second"]
    sweep["vary"] = {"level": [1, 2, 3, 4, 5], "batch": list(range(1, cells // 10 + 1))}
    text = yaml.safe_dump(sweep, sort_keys=False, default_flow_style=None)
    Path("plugins/large/exhibit.yaml").write_text(text)


def make_up(store):
    """A copy of one reference record for each cell, with a time that is no measurement."""
    records = current(Store(home.data(), REFERENCE).records()).values()
    model = next(r for r in records if str(r.cell) == "hadd gme cpu")
    store.records_folder.mkdir(parents=True)
    for job in jobs_for(all_exhibits()["large"].cells("paper")):
        seconds = (1 + 3 / job.settings.batch) * len(job.cell.variant) * 1e-5
        origin = {"sources": job.sources(), "parameters": job.digest}
        fields = {"cell": job.cell, "platform": this_platform(), "median_s": seconds}
        fields["interval_s"] = 0.98 * seconds, 1.02 * seconds
        fields["samples_s"] = [0.98 * seconds, seconds, 1.02 * seconds]
        fields["provenance"] = model.provenance.model_copy(update=origin)
        record = model.model_copy(update=fields)
        (store.records_folder / record_name(record)).write_text(record_text(record))


def _time(line):
    seconds = []
    for _ in range(3):
        start = time.monotonic()
        process = subprocess.Popen(
            line.split(), stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
        )
        _, status, used = os.wait4(process.pid, 0)
        assert status == 0, line
        seconds.append((time.monotonic() - start, used.ru_utime + used.ru_stime))
    wall, cpu = map(statistics.median, zip(*seconds, strict=True))
    print(f"{wall:5.1f} s, {cpu:5.1f} s of CPU, {used.ru_maxrss / 1e3:4.0f} MB: {line}", flush=True)


def main(folder, cells):
    Path(folder).mkdir()
    os.chdir(folder)
    shutil.copytree(ROOT / "workflows", "workflows")
    shutil.copy(ROOT / "Snakefile", ".")
    declare(int(cells))
    plans = ["snakemake -n --profile workflows/local --config targets=large platform=made-up"]
    print("Without records:")
    for line in plans:
        _time(line)
    shutil.rmtree("results", ignore_errors=True)
    make_up(Store(Path(), "made-up"))
    print("With a record for each cell:")
    for line in [*plans, "cipherbench report --platform made-up"]:
        _time(line)


if __name__ == "__main__":
    main(*sys.argv[1:])
