# The memory hierarchy without the extensions.
box: [1.35, 0.55]
gap: [0.3, 0.35]
key: {step: arithmetic, store: memory, absent: not modelled}
note: The simulated machine. Its figures are quoted or assumed, and none is measured.
panels:
  - boxes:
      s0: {text: "$simds SIMD units, with $threads resident threads", at: [0, 0], span: [2, 1], source: impls/gme/timing.cpp}
      l0: {text: "Private LDS: $lds_kib KiB, $lds_latency cycles", at: [0, 1], look: store}
      c0: {text: Private L1 vector cache, at: [1, 1], look: absent}
      s1: {text: "$simds SIMD units, with $threads resident threads", at: [2.3, 0], span: [2, 1], source: impls/gme/timing.cpp}
      l1: {text: "Private LDS: $lds_kib KiB, $lds_latency cycles", at: [2.3, 1], look: store}
      c1: {text: Private L1 vector cache, at: [3.3, 1], look: absent}
      l2: {text: "Shared L2: $l2_mib MiB, $l2_rate GB/s, $l2_latency cycles", at: [0, 2.1], span: [4.3, 0.8], look: store, source: impls/gme/residency.cpp}
      dram: {text: "DRAM: $dram_rate GB/s, $dram_latency cycles", at: [0, 2.9], span: [4.3, 0.8], look: store, source: params/machines/mi100.yaml}
    groups: {Compute unit 1: [s0, c0], Compute unit $units: [s1, c1]}
    arrows: [s0 <> l0, s0 <> c0, s1 <> l1, s1 <> c1, c0 <> l2, c1 <> l2, l2 <> dram]
