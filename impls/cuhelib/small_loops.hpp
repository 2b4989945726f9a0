// What BoostCom's paper calls small loops: work that is too slight for the GPU, and that HElib does
// on one thread. The costliest of them belong to a modulus switch, and here host threads share
// them.
#pragma once

#include <helib/helib.h>

#include <functional>
#include <vector>

namespace cipherbench::cuhelib {

/// Shares a loop among the calling thread's pool in NTL, as HElib shares its own.
void on_pool(int count, const std::function<void(int)>& task);

/// Divides x by the product of some of its primes, which it then loses. It first subtracts the
/// least multiple of the plaintext modulus that makes the division exact. Returns the rounding
/// error of each coefficient.
std::vector<double> divide_by_primes(helib::DoubleCRT& x, const helib::IndexSet& dropped,
                                     long plain_modulus);

/// The largest size of each polynomial under the canonical embedding. Two share a transform.
std::vector<double> largest_sizes(const std::vector<std::vector<double>>& polynomials,
                                  const helib::PAlgebra& ring);

}  // namespace cipherbench::cuhelib
