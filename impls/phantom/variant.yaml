# Phantom's digits must all have one length, so a prime number of primes costs it time. In BFV and
# BGV it transforms a plaintext operand inside the timed call. In BFV it switches keys only at the
# top level. Its method `hps` sometimes gives wrong products, more often with shorter primes, and so
# is not offered.
description: Your installation of the GPU library Phantom.
kind: library
peer: true
device: gpu
colour: "#2f6f7e"
marker: "<"
schemes: [bgv, bfv, ckks]
workloads: [hadd, padd, pmult, hmult, hrotate, rescale, hvadd, hvmul, keygen, encrypt, decrypt]
program:
  script: phantom_program.py
  imports: [cipherbench._phantom]
  # It divides by P without centring, which puts a large error into the first slots.
  error_factor: 64
  fix: >-
    Install a Release build of Phantom by its guide
    (https://github.com/encryptorion-lab/phantom-fhe), then build cipherbench again with the same
    CUDA, and with CIPHERBENCH_PHANTOM_PREFIX set to that installation.
options:
  multiplication:
    default: hps_overq
    choices: [hps_overq, behz]
    help: Phantom's method for a product in BFV.
