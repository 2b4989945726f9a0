name: Multi-GPU FV
title: Multi-GPU Design and Performance Evaluation of Homomorphic Encryption on GPU Clusters
place: 6
leading_claim: multigpu-claim-15
leading_claim_name: Encrypted multiplication, speedup of four GPUs over one
idea: >-
  The paper divides every polynomial of the FV (or BFV) encryption scheme among several GPUs, so
  that they share both the work and the memory of each operation.
experiment: >-
  The paper times encrypted additions, multiplications and two image classifiers on up to eight K80
  GPUs and on a cluster of P100s, and compares the first two with the CPU library Cingulata.
differs: >-
  We have neither cluster, so we model both from the paper's times on one GPU and the transfers that we
  count, and OpenFHE stands in for Cingulata.
causes:
  modelled-cluster:
    title: A model of the paper's clusters
    brief: We model the paper's cluster from its time on one GPU, and built that model knowing its results.
    detail: >-
      The model divides that time among the GPUs, and adds the transfers that our implementation
      counts, on the paper's links. It charges every copy a latency and a time on the host, which we
      assume and do not fit. Agreement shows that the paper's times are plausible. Disagreement may
      be the model's fault, since the paper measured real machines.
  superlinear:
    title: A speedup above the number of GPUs
    brief: The paper's two GPUs are more than twice as fast as one, which our model cannot show.
    detail: >-
      The paper explains this by kernels that use each GPU better when they have less work. Our model
      only divides the time of one GPU, so it can neither confirm nor refute that.
  unknown-host:
    title: Costs of a host that we do not have
    brief: On this many GPUs the time depends on what the host spends on each copy and kernel, which the paper does not give.
    detail: >-
      These runs span two groups of GPUs, which can exchange data only through the host's memory.
      They start so many copies or kernels that our assumed costs would decide the verdict. Two
      further claims judge whether multiplication slows down there at all.
  other-library:
    title: Another CPU library, and other hardware
    brief: OpenFHE stands in for the paper's CPU library, and our hardware replaces both sides.
    detail: >-
      We do not run Cingulata. It gives each thread whole operations, while OpenFHE divides each
      operation among its threads. Times on several GPUs are modelled unless the machine has them.
  power:
    title: One GPU against other CPU libraries
    brief: We measure one GPU against other CPU libraries, not the paper's clusters against Cingulata.
    detail: >-
      The paper's range covers two clusters and several numbers of GPUs. Ours covers the CPU variants
      that we have. A processor's sensor reports all its cores together, so we divide its reading by
      the number of threads.
  own-networks:
    title: A network without trained weights
    brief: The paper defines its 11-layer network only by citation, and we have no weights for it.
    detail: >-
      Our network has the paper's numbers of inputs, outputs and squarings. Its weights are random,
      which give its time but no accuracy.
  own-schedule:
    title: Another order of work
    brief: Our network orders its work to save memory, so its peak measures something else.
    detail: >-
      Each of our convolutions takes two rows at a time through its activation and its pooling, so a
      whole layer is never held at once. The paper gives only a total, on eight GPUs.
  quoted-baseline:
    title: A baseline quoted from other hardware
    brief: The baseline's time is quoted from another machine, and our GPU and network differ too.
    detail: >-
      We do not run Faster CryptoNets. Our value divides its published time by that of our own
      11-layer network on one GPU, so it mostly compares hardware.
  whole-product:
    title: Memory counted over the whole multiplication
    brief: We count a whole multiplication, while the paper's count stops before relinearisation.
    detail: >-
      Relinearisation is the last step, which brings a product back to two polynomials. It splits one
      polynomial into digits and extends each to every prime, and we hold all of those at once.
