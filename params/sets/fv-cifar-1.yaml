description: The multi-GPU paper's set for hcnn11, with plaintext prime 1 of 10.
scheme: bfv
log_n: 13
p: 2424833
log_q: 300
prime_bits: 30
