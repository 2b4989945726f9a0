# A cell may leave no trace, for want of a tool or of time, and the run must still go on to draw.
# So a batch's output is its manifest, which names the traces. A trace that is asked for by its file
# name has a job of its own, which fails if it cannot be made.


use rule measure as profile with:
    output:
        f"{HERE}/manifests/profile/{{batch}}.json",
    log:
        f"{HERE}/logs/profile/{{batch}}.log",


rule trace:
    """Run one cell under Nsight Systems, and reduce the export to its record."""
    input:
        order=lambda wildcards: driver.trace_order(wildcards.name),
    output:
        multiext(f"{HERE}/profiles/{{name}}", ".nsys-rep", ".sqlite"),
    log:
        f"{HERE}/logs/trace/{{name}}.log",
    threads: EVERY_CORE
    resources:
        **driver.resources(),
    shell:
        STEP


use rule trace as counters with:
    output:
        f"{HERE}/profiles/{{name}}.ncu-rep",
    log:
        f"{HERE}/logs/counters/{{name}}.log",
