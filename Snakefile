# The job of `cipherbench reproduce`, on this machine or on a cluster:
#
#     snakemake --profile workflows/local --config scale=paper targets=gme
#     snakemake --profile workflows/slurm --config scale=paper

from cipherbench.measure.cleanup import remove_cells_on_signals
from cipherbench.workflow import Workflow, refusing

remove_cells_on_signals()
with refusing():
    sweep = Workflow(config)
    # Every job parses this file again, and only the first process needs the plan.
    pending = sweep.pending_markers() if workflow.is_main_process else []


onstart:
    with refusing():
        sweep.check_executor(workflow.non_local_exec)


# It has no output, so every run draws.
rule draw:
    """Draw every table and figure, the tidy files and the report."""
    input:
        markers=pending,
        reference=sweep.reference_records(),
    localrule: True
    retries: 0
    run:
        sweep.draw()


include: "workflows/measure.smk"
