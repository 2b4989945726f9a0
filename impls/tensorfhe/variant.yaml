description: TensorFHE's NTT as matrix products on INT8 tensor cores, with its batched layout and 32-bit words.
kind: reimplementation
device: gpu
library: tensorfhe
colour: "#8c510a"
marker: ">"
options:
  fuse:
    default: true
    help: One kernel splits, multiplies and merges. Otherwise three do, through device memory.
  register_sums:
    default: true
    help: Keep the sums of conversions and inner products in registers, not in memory.
