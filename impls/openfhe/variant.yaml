description: The makers' Python wheel of OpenFHE, a generic build without AVX.
kind: library
device: cpu
colour: "#a98bc9"
marker: D
schemes: [bgv, bfv, ckks]
workloads: [hadd, padd, pmult, hmult, hrotate, rescale, keyswitch, bootstrap, hvadd, hvmul,
  keygen, encrypt, decrypt]
program:
  script: adapter.py
  imports: [openfhe, numpy]
  fix: >-
    In the checkout, run `make openfhe`. Elsewhere, install
    numpy and openfhe==1.6.1.0.22.4 in a Python 3.10 (pyenv and conda-forge have one), or
    openfhe==1.6.1.0.24.4 in a Python 3.12 on glibc 2.38 or newer, and set
    CIPHERBENCH_OPENFHE_PYTHON to that interpreter.
