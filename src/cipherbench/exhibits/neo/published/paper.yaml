name: Neo
title: "Neo: Towards Efficient Fully Homomorphic Encryption Acceleration using Tensor Core"
place: 4
leading_claim: neo-claim-01
leading_claim_name: Encrypted applications, speedup over the TensorFHE library
idea: >-
  Neo speeds up key switching, the costliest step of encrypted arithmetic, by adopting a newer
  method (KLSS) and running its kernels as matrix products on a GPU's 64-bit floating-point
  tensor cores.
experiment: >-
  The paper times bootstrapping, logistic regression and ResNet inference on an A100, against
  two earlier GPU libraries, TensorFHE and HEonGPU.
differs: >-
  We reimplement Neo and TensorFHE from the paper's description, and run our own circuits in
  smaller batches on another GPU. Our reimplementation of another library stands in for HEonGPU.
causes:
  printed-baseline:
    title: We rebuilt the paper's baseline from its description
    topic: Neo's speedup over TensorFHE
    brief: Both sides are our reimplementations, and TensorFHE has the kernels that the paper prints.
    detail: >-
      Base conversion and the inner product follow the paper's Algorithms 1 and 3, and the transform
      splits, multiplies and merges in separate kernels. The transform adds partial products of
      equal weight inside the tensor cores, which the paper does not ask for. Neither side hoists
      rotations, which the paper does not mention. The circuits are ours, the batches are smaller
      than the paper's, and the GPU is this platform's.
  no-heongpu:
    title: A reimplementation of ours stands in for HEonGPU
    brief: >-
      We run no application on HEonGPU, so our hundred_x variant stands in for it. Both sides hoist
      and take batches of at most 16, which works against Neo.
    detail: >-
      hundred_x is our reimplementation of Jung et al.'s GPU library ("100x"). Like HEonGPU, it uses
      no tensor cores, but its kernels are different ones.
  own-traffic-model:
    title: We chose the traffic model with the answer known
    brief: The paper gives no traffic model, and we chose ours knowing its results.
    detail: >-
      Our model reads the paper's Algorithms 1 and 3 literally, and assumes no cache. Because we
      knew the published shares when we chose it, agreement with them is weak evidence.
  own-products:
    title: The matrix products are our own kernels
    topic: Neo's gain from FP64 tensor cores
    brief: We time our own INT8 and FP64 kernels, on this platform's GPU.
    detail: >-
      The product has the paper's shape, and its three steps are separate kernels, as in the paper.
      Our INT8 kernel adds partial products of equal weight inside the tensor cores, which leaves
      it fewer to merge.
  smaller-batches:
    title: Our key switches run in smaller batches
    topic: Neo's tuning choices
    brief: We switch keys for 16 ciphertexts at a time, where the paper uses 128.
    detail: >-
      The kernels are our reimplementation of Neo's, and run on this platform's GPU. The paper tuned
      its parameters for its own kernels on an A100, so the best choice may differ.
  hybrid-side:
    title: The paper does not say which kernels its hybrid method used
    topic: the lead of Neo's key switching method
    brief: Both methods run on Neo's kernels here, in batches of 16 ciphertexts.
    detail: >-
      The paper keeps the other parameters of set B, so we give the hybrid method that set's 3
      digits. KLSS takes the parameters that the paper chose for it, which are set C's. The paper
      does not say whether its hybrid method ran on Neo's kernels or on TensorFHE's slower ones.
