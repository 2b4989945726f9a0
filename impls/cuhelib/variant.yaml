description: BoostCom as its paper built it, with your HElib's costliest steps sent to the GPU.
kind: reimplementation
device: gpu
schemes: [bgv]
colour: "#882255"
marker: "*"
program:
  script: cuhelib_program.py
  imports: [cipherbench.cuhelib]
  pauses: true
  pauses_in_profiles: true
  fix: >-
    Install HElib 2.2 or 2.3 as a static library
    (https://github.com/homenc/HElib/blob/master/INSTALL.md), then build cipherbench again with
    CMAKE_PREFIX_PATH set to that installation.
options:
  layout_transformation:
    default: true
    help: Offload an element-wise operation as one matrix, instead of row by row.
  branch_removal:
    default: true
    help: Filter a transform's values on the GPU, instead of in a loop on the host.
  plan_reuse:
    default: true
    help: Keep cuFFT's plans, instead of making one for every norm.
  digit_threads:
    default: true
    help: Give each digit of a comparison its own threads.
  batch_threads:
    default: false
    help: Give every ciphertext of a batch its own threads, which goes beyond BoostCom.
  parallel_loops:
    default: true
    help: Share the loops of a modulus switch among host threads.
  offload_elementwise:
    default: true
    help: Add and multiply polynomials on the GPU.
  offload_norms:
    default: true
    help: Run the FFT of each noise estimate on the GPU.
  fuse_key_switch:
    default: false
    help: Sum a key switch's products in one offload, as HE-Booster does.
  verify:
    default: false
    help: Repeat every offloaded step in HElib, and stop if the two differ.
