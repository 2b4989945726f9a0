// cipherbench._helib: HElib as it is installed.
#include "library.hpp"

NB_MODULE(_helib, m) { cipherbench::adapter::bind(m); }
