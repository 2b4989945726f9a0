description: The multi-GPU paper's set for hcnn11, with plaintext prime 4 of 10.
scheme: bfv
log_n: 13
p: 3604481
log_q: 300
prime_bits: 30
