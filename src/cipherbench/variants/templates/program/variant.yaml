description: A separate program that does the forward transform.
kind: ours
device: cpu
workloads: [ntt]
program:
  # Any executable. In a compiled language, for example:
  #   build: [cargo, build, --release]
  #   command: [target/release/program]
  command: [python, program.py]
