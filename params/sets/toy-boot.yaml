description: A small CKKS ring for trying bootstrapping out.
scheme: ckks
log_n: 10
levels: 20
prime_bits: 48
dnum: 3
