# Cheddar's authors offer its key generation, encryption and decryption only for tests, so those are
# not timed.
description: Your build of the GPU library Cheddar, with 32-bit or 64-bit words.
kind: library
peer: true
device: gpu
colour: "#e3a21a"
marker: P
schemes: [ckks]
workloads: [hadd, padd, pmult, hmult, hrotate, rescale, hvadd, hvmul, bootstrap]
program:
  script: cheddar_program.py
  imports: [cipherbench._cheddar]
  fix: >-
    Build Cheddar by its guide (https://github.com/scale-snu/cheddar-fhe), then build cipherbench
    again with CIPHERBENCH_CHEDDAR_BUILD set to that build folder.
options:
  word_bits:
    default: "32"
    choices: ["32", "64"]
    help: The size of a word. With 32, a set's longer primes give way to more and shorter ones.
