description: TFHE-rs on the CPU, a scheme that bootstraps at every step and encrypts integers one by one.
kind: library
peer: true
device: cpu
colour: "#b8860b"
marker: h
schemes: [tfhe]
workloads: [compare, sorting, min, keygen, encrypt, decrypt]
program:
  script: tfhe_program.py
  imports: [cipherbench_tfhe, numpy]
  fix: >-
    Install Rust 1.91 or newer (https://rustup.rs). In the checkout, run `make tfhe_rs`. Elsewhere,
    run `pip install` on the source's folder impls/tfhe_rs. Commercial use of TFHE-rs needs its
    makers' patent licence.
