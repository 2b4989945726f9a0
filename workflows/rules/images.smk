rule image:
    """Build one variant's image unless Docker has it, and write its id."""
    input:
        order=lambda wildcards: driver.image_order(wildcards.name),
    output:
        f"{HERE}/images/{{name}}.json",
    log:
        f"{HERE}/logs/image/{{name}}.log",
    localrule: True
    threads: EVERY_CORE
    shell:
        STEP
