scheme: lite
description: Working sets of 200 MB; for tpacf and fw, what their oracles finish within 20 s.
benchmarks:
  spmv: {rows: 1430000, columns: 1430000, entries: 22880000}
  mm: {m: 4096, k: 4096, n: 4096}
  tpacf: {points: 4992, sets: 100}
  gridding: {samples: 2750000, side: 256}
  mri_q: {samples: 3072, side: 216}
  lbm: {x: 104, y: 104, z: 122, iterations: 20}
  sad: {width: 1008, height: 576, reach: 16}
  stencil: {x: 320, y: 320, z: 246, iterations: 20}
  histo: {pixels: 50000000, bins: 1048576}
  fw: {vertices: 2496, arcs: 159744}
  bc: {vertices: 2400000, arcs: 38400000, sources: 2}
  mis: {shape: grid, vertices: 6260004, arcs: 25030008}
  pagerank: {shape: power_law, vertices: 5250000, arcs: 34330000, iterations: 20}
  sssp: {shape: grid, vertices: 5860000, arcs: 16270000}
  color: {shape: grid, vertices: 6260004, arcs: 25030008}
  aes_stream: {blocks: 33554432}
  aes_chain: {blocks: 2048}
