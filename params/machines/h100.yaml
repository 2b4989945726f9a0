# Made by cipherbench.gme.machines.described from the reference record; a test compares them.
description: NVIDIA H100 80GB HBM3, from microbenchmarks alone.
gpu: NVIDIA H100 80GB HBM3
clock_mhz: 1995.0
units: 132
simds: 4
wave: 32
threads: 2048
launch_us: 1.852
host_launch_us: 4.572
twiddle_words: 2
dram: {gb_per_s: 3024.0, latency_cycles: 690.6}
l2: {gb_per_s: 7449.0, latency_cycles: 283.5, mib: 42.0}
cycles: {reduce: 49.58, add: 12.82, multiply: 67.54, accumulate: 21.7, butterfly: 53.65}
