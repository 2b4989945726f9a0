description: "Neo's set C, with double rescaling in the 11 levels of bootstrapping that need it."
scheme: ckks
log_n: 16
levels: 35
prime_bits: 36
dnum: 9
alpha_tilde: 5
word_size_t: 48
double_rescale: 11
