description: "Neo's set B, with double rescaling in the 11 levels of bootstrapping that need it."
scheme: ckks
log_n: 16
levels: 35
prime_bits: 36
dnum: 3
double_rescale: 11
