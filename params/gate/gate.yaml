# What `cipherbench gate` checks by default; docs/gate.md has the keys.
margin: 0.05
alpha: 0.05

cells:
  # One thread and short calls, which other work on a shared runner disturbs least.
  - workload: hmult
    params: small.yaml
    variant: cpu
    options: {threads: 1}
    speedup_over: [{variant: cpu, options: {fuse: false}}]
  - {workload: ntt, params: small.yaml, variant: cpu, options: {threads: 1}}
  - {workload: hmult, params: ring-941, variant: cpu, options: {threads: 1}}

  - {workload: hmult, params: gme, variant: tuned, speedup_over: [{variant: hundred_x}]}
  - {workload: hmult, params: gme-48, variant: tuned}
  - {workload: hrotate, params: gme-48, variant: tuned}
  - {workload: hmult, params: ckks-13, variant: tuned}
  - {workload: compare, params: p2-B, variant: tuned}

# The workloads and sets of the cells above are counted too.
counts:
  - {workload: hrotate, params: gme}
  - {workload: keyswitch, params: gme}
  - {workload: rescale, params: gme}
  - {workload: pmult, params: gme}
  - {workload: hadd, params: gme}
  - {workload: hmult, params: neo-C, options: {batch: 4}}
  - {workload: compare, params: p2-U}
  - {workload: compare, params: toy-compare}
  - {workload: sorting, params: sorting-32}
  - {workload: min, params: min-32}
  - {workload: img_col, params: p3-B}
  - {workload: private_q, params: p3-B}
  - {workload: mlp, params: p3-B}
  - {workload: mlp, params: mlp-server, options: {digits: server}}
  - {workload: cnn, params: cnn-15}
  - {workload: bootstrap, params: boot}
  - {workload: helr, params: boot, options: {iterations: 3}}
  - {workload: resnet20, params: boot, options: {images: 1}}
