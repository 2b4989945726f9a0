description: GME's interconnect idea on Hopper, as an NTT in a cluster's distributed shared memory.
kind: ours
device: gpu
library: dsm
workloads: [ntt]
colour: "#17becf"
marker: "*"
options:
  launches:
    default: "1"
    choices: ["1", "2"]
    help: One keeps each limb on the chip, from N = 2^13. Two pass it through global memory.
