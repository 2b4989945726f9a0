# The sizes of HEonGPU's example 5_ckks_regular_bootstrapping_v2.cpp, at commit f91381a. Its special
# primes have 61 bits, where ours may have 60.
description: The levels of HEonGPU's example of bootstrapping, which leaves 9 of scale 2^40.
scheme: ckks
log_n: 16
prime_bits: [60, 40, 40, 40, 40, 40, 40, 40, 40, 40, 39, 39, 39,
             60, 60, 60, 60, 60, 60, 60, 60, 56, 56, 56, 56]
special_bits: [60, 60, 60, 60, 60]
