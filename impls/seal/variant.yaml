description: Microsoft SEAL from the wheel seal-python, on one thread and without Intel's HEXL.
kind: library
peer: true
device: cpu
colour: "#5b3a8c"
marker: h
schemes: [bgv, bfv, ckks]
workloads: [hadd, padd, pmult, hmult, hrotate, rescale, hvadd, hvmul, keygen, encrypt, decrypt]
program:
  script: seal_program.py
  imports: [seal, numpy]
  fix: >-
    On x86-64 it is installed with cipherbench. Elsewhere, build seal-python 4.4.0 by its own guide,
    https://github.com/Huelse/SEAL-Python.
