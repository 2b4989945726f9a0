description: The multi-GPU paper's set for hvadd and hvmul, with one bit in a ciphertext.
scheme: bfv
log_n: 15
p: 2
log_q: 600
prime_bits: 30
