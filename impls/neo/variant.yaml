description: Neo's KLSS key switching, with BConv, IP and a radix-16 NTT as products on FP64 tensor cores.
kind: reimplementation
device: gpu
library: neo
colour: "#b8a000"
marker: h
options:
  klss:
    default: true
    help: KLSS key switching, in place of the hybrid method. No result changes.
  dataflow:
    default: true
    help: BConv and KLSS's inner product as matrix products, which read each operand once.
  radix16:
    default: true
    help: The NTT in four products of 16 points, up to N = 2^16. Otherwise it is tensorfhe's.
  fp64:
    default: true
    help: Those products on FP64 tensor cores. Otherwise the NTT's take INT8 and the others CUDA cores.
  ip_cores:
    default: auto
    choices: [auto, tensor, cuda]
    help: For the inner product, under fp64. auto takes tensor cores if over 80% of their work is valid.
  fuse:
    default: true
    help: One kernel splits, multiplies and merges. Otherwise three do, through device memory.
  register_sums:
    default: true
    help: Keep the sums of conversions and inner products in registers, not in memory.
  early_diagonals:
    default: false
    help: Let KLSS sum a hoisted matrix's rotations before it recovers limbs.
  streams:
    default: "2"
    choices: ["1", "2", "4", "8"]
    help: How many streams share a batch's NTT.
  alpha_tilde:
    default: 0
    help: The primes in a digit of the key, under KLSS. 0 takes the parameter set's.
  word_size_t:
    default: 0
    help: The bits in an auxiliary prime, under KLSS. 0 takes the parameter set's.
