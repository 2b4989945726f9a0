# HEonGPU takes primes of 30 bits or more. Its BFV has only the top level, and transforms a plaintext
# factor inside the timed call. It bootstraps as its own example does, under a main secret with 192
# non-zero coefficients.
description: Your installation of the GPU library HEonGPU.
kind: library
peer: true
device: gpu
colour: "#b03a2e"
marker: v
schemes: [bfv, ckks]
workloads:
  [hadd, padd, pmult, hmult, hrotate, rescale, hvadd, hvmul, keygen, encrypt, decrypt, bootstrap]
program:
  script: heongpu_program.py
  imports: [cipherbench._heongpu]
  # Its errors do not have a mean of zero, which puts a large one into the first slots.
  error_factor: 64
  fix: >-
    Install HEonGPU 1.1.3 or newer by its guide (https://github.com/Alisah-Ozcan/HEonGPU), then
    build cipherbench again with the same CUDA, and with CIPHERBENCH_HEONGPU_PREFIX set to that
    installation.
