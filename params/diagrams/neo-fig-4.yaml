# Which cores take each step of the six kernels.
box: [1.25, 0.42]
gap: [0.25, 0.18]
key: {step: CUDA cores, focus: FP64 tensor cores}
panels:
  - boxes:
      bconv: {text: BConv, at: [0, 0], span: [0.7, 1], look: data, source: impls/neo/bconv.cu}
      b1: {text: "Scale, and reorder", at: [0.7, 0]}
      b2: {text: Split, at: [1.7, 0]}
      b3: {text: Multiply by the weights, at: [2.7, 0], look: focus}
      b4: {text: "Merge, and reduce", at: [3.7, 0]}
      b5: {text: Reorder, at: [4.7, 0]}
      ntt: {text: NTT, at: [0, 1], span: [0.7, 1], look: data, source: impls/neo/radix16.cu}
      n1: {text: Transpose, at: [0.7, 1]}
      n2: {text: Split, at: [1.7, 1]}
      n3: {text: Multiply by 16 x 16 roots, at: [2.7, 1], look: focus}
      n4: {text: "Merge, and reduce", at: [3.7, 1]}
      n5: {text: Twist, at: [4.7, 1]}
      ip: {text: IP, at: [0, 2], span: [0.7, 1], look: data, source: impls/neo/inner_product.cu}
      i1: {text: Reorder, at: [0.7, 2]}
      i2: {text: Split, at: [1.7, 2]}
      i3: {text: Multiply by the key, at: [2.7, 2], look: focus}
      i4: {text: "Merge, and reduce", at: [3.7, 2]}
      i5: {text: Reorder, at: [4.7, 2]}
      mul: {text: ModMUL, at: [0, 3], span: [0.7, 1], look: data, source: impls/engine/cuda/cipherbench/cuda/elementwise_kernels.cuh}
      m1: {text: Multiply, at: [0.7, 3]}
      m2: {text: Reduce, at: [1.7, 3]}
      add: {text: ModADD, at: [0, 4], span: [0.7, 1], look: data, source: impls/engine/cuda/cipherbench/cuda/elementwise_kernels.cuh}
      a1: {text: Add, at: [0.7, 4]}
      a2: {text: Reduce, at: [1.7, 4]}
      auto: {text: AUTO, at: [0, 5], span: [0.7, 1], look: data, source: impls/engine/cuda/cipherbench/cuda/elementwise_kernels.cuh}
      u1: {text: Work out the source's index, at: [0.7, 5]}
      u2: {text: Gather, at: [1.7, 5]}
    arrows: [b1 > b2, b2 > b3, b3 > b4, b4 > b5, n1 > n2, n2 > n3, n3 > n4, n4 > n5, i1 > i2, i2 > i3,
      i3 > i4, i4 > i5, m1 > m2, a1 > a2, u1 > u2]
