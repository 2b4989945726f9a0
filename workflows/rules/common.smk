# What the stages share. Each job has an `order` among its inputs, which says what it is to do and is
# newer than its outputs only if that has not been done.

import os
import shlex
import sys

from cipherbench.workflow.driver import Driver

driver = Driver(config, workflow)
HERE = f"results/{driver.store.name}"
# A job that measures takes every core, so no other job runs beside it on a host.
EVERY_CORE = os.cpu_count() if driver.settings.cluster else lambda wildcards: workflow.cores


workdir: str(driver.store.root)


wildcard_constraints:
    platform=r"\w[\w.-]*",
    batch=r"\d+-[\w-]+",
    name=r"[^/]+",


# The command of every job. What it prints is shown, and is also kept in its log.
PYTHON = shlex.quote(sys.executable)
STEP = (
    "exec {PYTHON} -P -m cipherbench step {input.order:q} {output[0]:q}"
    " > >(tee -a {log:q}) 2> >(tee -a {log:q} >&2)"
)


onsuccess:
    driver.finish(has_failed=False)


onerror:
    driver.finish(has_failed=True)
