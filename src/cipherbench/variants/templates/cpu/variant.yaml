description: A CPU backend with its own element-wise product.
kind: ours
device: cpu
compile: [backend.cpp]
flags: []
options:
  simd:
    default: auto
    choices: [auto, avx512, portable]
    help: The path of the kernels that it inherits.
