description: A small BFV ring for trying things out.
scheme: bfv
log_n: 11
p: 65537
log_q: 180
prime_bits: 30
