# The grid of a transform's launch.
box: [1.05, 0.42]
gap: [0.15, 0.15]
panels:
  - boxes:
      a0: {text: "x = 0\ny = 0", at: [0, 0]}
      a1: {text: "x = 1\ny = 0", at: [1, 0]}
      a2: {text: "x: each polynomial", at: [2, 0], look: absent}
      b0: {text: "x = 0\ny = 1", at: [0, 1]}
      b1: {text: "x = 1\ny = 1", at: [1, 1]}
      b2: {text: One block, at: [2, 1], look: focus, source: impls/multi_gpu/dgt.cu}
      c0: {text: "y: each of $tiles tiles", at: [0, 2], span: [3, 1], look: absent}
      z: {text: "z: the same again for each of $limbs rows", at: [0, 3.3], span: [3, 1], look: absent}
      w0: {text: Warp 0, at: [3.6, 0.5]}
      w1: {text: Warp 1, at: [4.6, 0.5]}
      w2: {text: Warp 2, at: [3.6, 1.5]}
      w3: {text: Warp 3, at: [4.6, 1.5]}
      thread: {text: "A thread holds 8 Gaussian integers of the tile's 1024", at: [3.6, 3.3], span: [2, 1], look: data, source: impls/engine/cuda/cipherbench/cuda/tile.cuh}
    groups: {"Blocks with z = 0": [a0, c0], Grid: ["Blocks with z = 0", z], Block: [w0, w3]}
    arrows: [b2 > Block, "Block > thread: 4 x 32 threads"]
