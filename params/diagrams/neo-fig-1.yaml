# The two kinds of product on a tensor core.
box: [1.55, 0.62]
gap: [0.4, 0.25]
panels:
  - boxes:
      words: {text: "Residues of up to 60 bits, in a warp's registers", at: [0, 0], span: [0.8, 2], look: data}
      bytes: {text: Split into up to 8 bytes, at: [0.8, 0], source: impls/tensorfhe/segments.cuh}
      pieces: {text: Split into 1 to 4 doubles, at: [0.8, 1], source: impls/neo/units.cuh}
      int8: {text: "INT8: 16 x 8 x 16 or 32\nexact up to 2^31", at: [1.8, 0], look: focus, source: impls/engine/cuda/cipherbench/cuda/tensor_cores.cuh}
      fp64: {text: "FP64: 16 x 8 x 4\nexact up to 2^53", at: [1.8, 1], look: focus, source: impls/engine/cuda/cipherbench/cuda/tensor_cores.cuh}
      merge: {text: "Merge the partial products, and reduce", at: [3, 0], span: [0.8, 2], source: impls/neo/units.cuh}
    groups: {Tensor core: [int8, fp64]}
    arrows: [words > bytes, words > pieces, bytes > int8, pieces > fp64, "int8 > merge: up to 64\nproducts",
      "fp64 > merge: 3 to 8\nproducts"]
