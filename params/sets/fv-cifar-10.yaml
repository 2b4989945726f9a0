description: The multi-GPU paper's set for hcnn11, with plaintext prime 10 of 10.
scheme: bfv
log_n: 13
p: 5308417
log_q: 300
prime_bits: 30
