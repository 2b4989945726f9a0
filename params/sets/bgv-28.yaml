description: The ring of bgv-54 in primes of 28 bits. One more prime would take it under 128 bits.
scheme: bgv
log_n: 16
p: 7340033
levels: 45
prime_bits: 28
dnum: 3
