# snakemake --profile workflows/slurm; see docs/cluster.md.
# The measuring rule itself asks for a whole node, so that no flag drops that by accident.
executor: slurm
configfile: sweep.yaml
jobs: 32
scheduler: greedy
keep-going: true
retries: 2 # A job that ran out of time resumes.
# sacct says "CANCELLED by UID", which the plugin takes for a job that is still running.
slurm-status-command: squeue
latency-wait: 60
rerun-incomplete: true
nolock: true
rerun-triggers: mtime
drop-metadata: true
default-resources:
  runtime: 240 # Minutes.
