# Snakemake deletes a job's outputs before it runs the job, so no rule has a record as its output.
# Each job stores its records through the harness, one by one, and leaves a marker.

import os


rule measure:
    """Time or profile the cells that one batch lacks."""
    output:
        temp(touch(sweep.marker("{batch}"))),
    # Here, one job then runs at a time. On a node, Snakemake would otherwise limit BLAS to one.
    threads: os.cpu_count()
    resources:
        **sweep.resources(),
    run:
        sweep.measure(wildcards.batch)
