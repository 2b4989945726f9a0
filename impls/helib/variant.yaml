description: Your installation of HElib, running the same circuits as the engine.
kind: library
device: cpu
schemes: [bgv]
colour: "#666666"
marker: h
program:
  script: helib_program.py
  imports: [cipherbench.helib]
  pauses: true
  fix: >-
    Install HElib 2.2 or newer (https://github.com/homenc/HElib/blob/master/INSTALL.md), then build
    cipherbench again with CMAKE_PREFIX_PATH set to that installation.
options:
  digit_threads:
    default: false
    help: Give each digit of a comparison its own threads.
  batch_threads:
    default: false
    help: Give every ciphertext of a batch its own threads, which goes beyond BoostCom.
