description: Threads over limbs, AVX-512 IFMA where the processor has it, and a portable path.
kind: ours
device: cpu
library: cpu
schemes: [bgv, bfv, ckks, lite]
oracle: true
colour: "#0072b2"
marker: s
options:
  simd:
    default: auto
    choices: [auto, avx512, portable]
    help: auto takes AVX-512 if the processor has IFMA.
  fuse:
    default: true
    help: Take each quarter of a limb through a key switch's steps while it is in cache.
  measure_norms:
    default: false
    help: Measure the norm of every digit and rounding error, as HElib does. No result changes.
  klss:
    default: false
    help: KLSS key switching, in place of the hybrid method. No result changes.
  alpha_tilde:
    default: 0
    help: The primes in a digit of the key, under KLSS. 0 takes the parameter set's.
  word_size_t:
    default: 0
    help: The bits in an auxiliary prime, under KLSS. 0 takes the parameter set's.
