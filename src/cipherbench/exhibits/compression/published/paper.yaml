name: Ciphertext compression
title: Addressing Challenges in Utilizing GPUs for Accelerating Privacy-Preserving Computation (the thesis), chapter 5
place: 3
leading_claim: thesis-claim-36
leading_claim_name: Encrypted neural network, speedup over Jung et al.'s GPU library ("100x")
idea: >-
  A GPU spends much of an encrypted computation moving ciphertexts, so the thesis packs their values
  to the bit, regenerates half of each from a seed, and compares only the leading digits of numbers.
experiment: >-
  The thesis simulates single operations on a GPU with added hardware for unpacking and for random
  numbers, and sums their times to estimate an image classifier's speedup over the "100x" library.
differs: >-
  We sum single operations in the same way, but from a simple model of that hardware on a real GPU, and
  with our own layer sizes, and we also time the whole network with the hardware's work done in software.
causes:
  summed-network:
    title: A sum of modelled times, with primes chosen to fit
    brief: We sum modelled times as the thesis does, with primes chosen to fit its numbers.
    detail: >-
      The thesis's unpacking and random-number hardware does not exist, so we model it by the bytes
      that it saves on a real GPU. The thesis gives neither the sizes of its network's layers nor the
      width of its primes. We chose 28 bits knowing its results, so agreement is weak evidence. Like
      the thesis, we treat every operand as freshly encrypted, which favours seeds and lazy evaluation.
  own-network:
    title: Another network
    brief: The thesis only cites its network, so we trained our own.
    detail: >-
      The accuracy that a dropped digit costs depends on the network, and on how fully its sums use
      the digits. The thesis gives neither. Our network is trained on 4,000 MNIST images and tested
      on 1,000 others.
  prime-width:
    title: Primes of 28 bits, chosen to fit the published size
    brief: We chose primes of 28 bits because they give the published size.
    detail: >-
      With primes of w bits, a ciphertext shrinks 128 / w times. The thesis does not state w. Its
      text cites 36 bits and its parameters imply 54, but only 28 gives its ratio.
  time-shares:
    title: Shares inferred from bytes, not simulated
    brief: We infer the shares from the bytes that an addition moves.
    detail: >-
      An addition loads two ciphertexts and stores one. We charge those bytes at the GPU's measured
      copy speed, and count the rest of the measured time as other work. Loads therefore always take
      twice as long as stores.
  byte-model:
    title: A model of the hardware, with primes chosen to fit
    brief: We model the thesis's hardware by the bytes that it saves.
    detail: >-
      The thesis uses a cycle-level simulator. We subtract the time of the saved bytes from the
      baseline's measured time, which suits operations that only wait for memory. We chose primes of
      28 bits because they fit the thesis's numbers, so agreement is weak evidence.
  key-switch-model:
    title: A model of bytes, on a GPU where arithmetic limits a key switch
    brief: We model the hardware by the bytes that it saves, on a GPU with far more bandwidth.
    detail: >-
      Multiplying or rotating a ciphertext needs a key switch, which also depends on arithmetic and
      on the cache. The thesis simulates a GPU with 936 GB/s and a 6 MB cache, and its speedups are
      those of an operation that only waits for memory. Our model shrinks only the time of the bytes,
      and uses primes of 28 bits chosen to fit the thesis's numbers.
  tensorfhe:
    title: Our own TensorFHE, on one ciphertext
    brief: We time our own version of TensorFHE, in a setting that the thesis leaves open.
    detail: >-
      TensorFHE is designed for large batches. The thesis does not say which batch size, primes or
      GPU its TensorFHE column rests on. We take one ciphertext, as in its other columns, and primes of
      28 bits, which fit TensorFHE's 32-bit words.
    topic: TensorFHE's speedups
