# These values are for display only: no variant or model reads them. They come from no paper. Each
# library's own build was timed outside this harness, on the GPU that is named here.

# Milliseconds, bits in the worst slot and levels left, for 2^15 slots.
cipherbench-bootstrap:
  gpu: NVIDIA H100 80GB HBM3
  times:
    Cheddar, 64-bit words: [35.5, 16, 10]
