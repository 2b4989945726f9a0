name: BoostCom
title: "BoostCom: Towards Efficient Universal Fully Homomorphic Encryption by Boosting the Word-wise Comparisons"
place: 2
leading_claim: boostcom-claim-01
leading_claim_name: Applications that compare encrypted integers, speedup over the CPU library HElib
idea: >-
  BoostCom compares encrypted integers faster by sending the costliest steps of the CPU library
  HElib to a GPU from many host threads, and by packing half-empty ciphertexts together first.
experiment: >-
  The paper times one comparison on 20 parameter sets, and five whole applications, on an RTX 3090
  against unmodified HElib on 16 cores.
differs: >-
  We offload the same steps from the same library, on another GPU and host. Three of our
  applications are smaller than the paper's.
causes:
  hardware:
    title: We offload from HElib, on other hardware
    topic: BoostCom's speedups over HElib
    brief: We offload from HElib as the paper does, but have another GPU and host.
    detail: >-
      Our cuhelib links an unchanged HElib with our own kernels, and both sides run the same
      circuits.
  smaller:
    title: We offload from HElib, on other hardware and partly smaller inputs
    topic: BoostCom's speedups over HElib
    brief: We have another GPU and host, and shrink three applications, which leaves less to pack.
    detail: >-
      Our cuhelib links an unchanged HElib with our own kernels, and both sides run the same
      circuits. The papers name no parameter sets for their applications. Three of ours are smaller
      than theirs, so that HElib ends in three minutes. Packing ciphertexts saves less work there
      than at the papers' sizes.
  memory:
    title: We measure the host's memory, on partly smaller inputs
    topic: BoostCom's saving of memory
    brief: We measure cuhelib's memory on the host, and three applications are smaller.
    detail: >-
      The paper does not say whether it means the host's memory or the GPU's. We take the host's
      peak, which includes keys and buffers that packing cannot shrink. Smaller inputs leave fewer
      ciphertexts to pack.
  slots:
    title: A power-of-two ring has few slots
    topic: the slowness of power-of-two rings
    brief: We compare the time for each integer, since a power-of-two ring holds very few.
    detail: >-
      The thesis says that its two kinds of ring have about as many slots, and gives neither
      modulus. No small plaintext modulus makes the counts alike. We give both rings the same moduli,
      and divide each time by the number of integers that one comparison handles.
