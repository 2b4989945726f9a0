description: The multi-GPU paper's set for hcnn11, with plaintext prime 5 of 10.
scheme: bfv
log_n: 13
p: 3735553
log_q: 300
prime_bits: 30
