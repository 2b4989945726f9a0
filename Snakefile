# Measures what this platform lacks, and draws every table, figure and report; see docs/workflow.md.
#
#     snakemake --profile workflows/local --config scale=paper targets=gme
#     snakemake --profile workflows/local figures/h100/neo-fig-14.pdf


include: "workflows/rules/common.smk"
include: "workflows/rules/images.smk"
include: "workflows/rules/measure.smk"
include: "workflows/rules/profile.smk"
include: "workflows/rules/exhibits.smk"
include: "workflows/rules/report.smk"


# Snakemake takes its default target only from this file.
rule all:
    """Measure what this platform lacks, and draw its report."""
    input:
        lambda wildcards: driver.everything(),
    localrule: True
