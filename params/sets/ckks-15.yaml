description: A standard CKKS set with N = 2^15, whose first prime has 48 bits and whose others have 40.
scheme: ckks
log_n: 15
prime_bits: [48, 40, 40, 40, 40, 40, 40, 40, 40, 40, 40, 40, 40, 40, 40]
dnum: 3
