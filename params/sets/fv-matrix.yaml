description: The multi-GPU paper's matrix of 40 x 2^16 words, for repartition.
scheme: bfv
log_n: 16
p: 2
log_q: 1200
prime_bits: 30
