# Values as the papers print them. They are for display only: no variant or model reads them.
# Microseconds for HMult. Not from a paper: these libraries' own builds were timed with CUDA events
# on an H100 80GB HBM3, outside this harness. Cheddar's 32-bit words use 43 + 15 primes of 30 bits,
# which is the same modulus.
cipherbench-headline:
  gme-48:
    Cheddar, 32-bit words, on an H100: 398
  gme:
    Cheddar, 64-bit words, on an H100: 638
    Phantom on an H100: 687

# Milliseconds, bits in the worst slot and levels left, for 2^15 slots on an H100.
cipherbench-bootstrap:
  Cheddar, 32-bit words: [23.3, 20, 13]
  Cheddar, 64-bit words: [35.5, 16, 10]
