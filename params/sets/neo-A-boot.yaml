description: "Neo's set A, with double rescaling in the 11 levels of bootstrapping that need it."
scheme: ckks
log_n: 16
levels: 35
prime_bits: 36
dnum: 1
double_rescale: 11
