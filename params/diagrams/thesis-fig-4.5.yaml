# Digit-level threads.
box: [1.4, 0.5]
gap: [0.4, 0.2]
panels:
  - boxes:
      digits: {text: "The polynomials of all d digits, as one batch", at: [0, 0], span: [1, 3], look: data, source: src/cipherbench/circuits/comparison.py}
      t0: {text: "Thread 0 takes\n0, T, 2T, ...", at: [1, 0], source: impls/shared/offload/offload_backend.cu}
      t1: {text: "Thread 1 takes\n1, T + 1, ...", at: [1, 1], source: impls/shared/offload/offload_backend.cu}
      t2: {text: Thread T - 1, at: [1, 2], source: impls/shared/offload/offload_backend.cu}
      p0: {text: Its pinned buffer, at: [2, 0], look: store, source: impls/shared/offload/lane.cu}
      p1: {text: Its pinned buffer, at: [2, 1], look: store, source: impls/shared/offload/lane.cu}
      p2: {text: Its pinned buffer, at: [2, 2], look: store, source: impls/shared/offload/lane.cu}
      s0: {text: Its stream and memory pool, at: [3.2, 0], look: store, source: impls/engine/cuda/device.cu}
      s1: {text: Its stream and memory pool, at: [3.2, 1], look: store, source: impls/engine/cuda/device.cu}
      s2: {text: Its stream and memory pool, at: [3.2, 2], look: store, source: impls/engine/cuda/device.cu}
      kernels: {text: "Element-wise kernels\nBluesteinNTT\nBluesteinFFT", at: [4.2, 0], span: [1, 3], look: focus, source: impls/boostcom/boostcom.cu}
    groups: {Host: [digits, p2], GPU: [s0, kernels]}
    arrows: [digits > t0, digits > t1, digits > t2, t0 <> p0, t1 <> p1, t2 <> p2, "p0 <> s0: PCIe",
      "p1 <> s1: PCIe", "p2 <> s2: PCIe", s0 <> kernels, s1 <> kernels, s2 <> kernels]
