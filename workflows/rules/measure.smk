# Snakemake deletes a job's outputs before it runs the job, so no rule has a record as its output.
# A job stores each record as its cell ends, and then names them all in its manifest.


rule measure:
    """Time the cells of one batch that are missing or stale."""
    input:
        order=lambda wildcards: driver.batch_order(wildcards.batch),
        images=lambda wildcards: driver.image_files(),
    output:
        f"{HERE}/manifests/measure/{{batch}}.json",
    log:
        f"{HERE}/logs/measure/{{batch}}.log",
    priority: lambda wildcards: driver.priority(wildcards.batch)
    threads: EVERY_CORE
    resources:
        **driver.resources(),
    shell:
        STEP
