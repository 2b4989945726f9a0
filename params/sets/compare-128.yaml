# Of the rings, digits and moduli that we traced, this one needs the fewest butterflies for each
# comparison. Its modulus is just enough for our noise bound.
description: Our own set for comparing 64-bit integers, with at least 128 bits of security.
scheme: bgv
m: 30941
p: 13
log_q: 288
circuit: univariate
d: 4
l: 6
