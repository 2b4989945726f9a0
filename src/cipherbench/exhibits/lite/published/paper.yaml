name: LITE
title: Addressing Challenges in Utilizing GPUs for Accelerating Privacy-Preserving Computation (the thesis), chapter 3
place: 1
leading_claim: thesis-claim-04
leading_claim_name: Time added to regular GPU kernels by encrypting their memory
idea: >-
  LITE keeps a GPU's memory encrypted without encryption hardware, by having each kernel run AES in
  software on whatever it loads and stores.
experiment: >-
  The thesis times 15 kernels of the Parboil and Pannotia suites on an RTX 2080, with and without
  encryption, and compares LITE with a hardware design in a simulator.
differs: >-
  We rewrote the 15 kernels with the suites' structure, and time them on a newer card with a larger
  cache, mostly on seeded inputs of the thesis's sizes.
causes:
  regular_kernels:
    title: Every access of a regular kernel pays for the cipher
    topic: LITE's overheads on regular kernels
    brief: We rewrote the suite's kernels, and run them on a newer card.
    detail: >-
      Each kernel has one source, and its encrypted and unencrypted forms differ only in their
      accessor. These claims share one premise, which is that a GPU hides the cipher behind its
      waits for memory. The ideal cipher below tests that premise apart from our LITE. It is one pass
      of the fastest AES that we have over each block that a warp touches, perfectly overlapped with
      the kernel's other work. A slower kernel would hide more of it.
  graph_kernels:
    title: Each thread of a graph kernel runs the cipher for itself
    topic: LITE's overheads on graph kernels
    brief: We rewrote the suite's graph kernels, and run them on a newer card.
    detail: >-
      Each kernel has one source, and its encrypted and unencrypted forms differ only in their
      accessor. A thread decrypts a whole block for each element that it reads. Two kernels use
      atomics on encrypted memory, which the thesis does not mention. Seeded stand-ins replace any
      graph that the data folder lacks.
  counters:
    title: Cache counters on another card
    topic: LITE's cache counters
    brief: These counters are of our rewritten kernels, on a card with other caches.
    detail: >-
      A cache's utilisation and miss rate follow from details of a kernel and its input, and from the
      card's caches. So agreement with the thesis's values, or its absence, says little about LITE.
  cycles:
    title: Cycle counts from another card
    brief: The thesis counts cycles on an RTX 2080, and cycle counts belong to one card.
    detail: >-
      Like the thesis, we read the GPU's clock around table-based AES. We time a chain of blocks
      that each depend on the one before, and check the last, so that no lookup can be skipped or
      overlapped with the next block's.
  re_encryption:
    title: Our own re-encryption, over our own kernels
    brief: We time our own re-encryption code against our own kernels, not the thesis's.
    detail: >-
      The thesis's text names neither the benchmarks nor the AES code of this experiment, and the
      overhead depends on both. Our host re-encrypts with its AES instructions on all its cores, and
      our GPU uses the fastest cipher that we have.
  simulator:
    title: Measurements and a formula in place of a simulator
    brief: The thesis simulates these designs, whereas we time LITE and estimate PSSM.
    detail: >-
      The thesis runs LITE, PSSM and re-encryption in GPGPU-Sim, for at most a billion instructions.
      We measure LITE and re-encryption on a real card. PSSM is hardware, so
      we estimate its cost from each kernel's DRAM traffic, with sizes of metadata that we assumed.
