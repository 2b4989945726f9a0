description: The multi-GPU paper's set for hcnn5.
scheme: bfv
log_n: 14
p: 5522259017729
log_q: 330
prime_bits: 30
