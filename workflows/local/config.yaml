# snakemake --profile workflows/local; see docs/workflow.md.
cores: all
resources:
  gpu: 1
scheduler: greedy
keep-going: true
# A run that was killed resumes. Runs take turns through a lock of ours, which ends with its process.
rerun-incomplete: true
nolock: true
# Each job's order says whether it has work, so nothing else is remembered between runs.
rerun-triggers: mtime
drop-metadata: true
