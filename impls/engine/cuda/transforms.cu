#include <algorithm>
#include <numeric>

#include "cipherbench/cuda/transforms.cuh"
#include "cipherbench/host_transform.hpp"

namespace cipherbench::cuda {

Transforms::Transforms(std::shared_ptr<Device> device, const Ring& ring, bool use_float,
                       int threads)
    : device_(std::move(device)),
      ring_(ring),
      tables_(DeviceRing::of(ring.log_transform_size(), ring.limb_size())) {
  std::vector<Prime> primes;
  for (const Modulus& m : ring.moduli()) {
    primes.push_back(Prime::of(m));
    is_float_.push_back(use_float && m.q >> FloatArithmetic::kMaxBits == 0);
  }
  Basis all(ring.prime_count());
  std::iota(all.begin(), all.end(), 0);
  primes_ = Buffer<Prime>(device_, primes);
  integer_twiddles_ = twiddle_tables<IntegerArithmetic>(threads);
  float_twiddles_ = twiddle_tables<FloatArithmetic>(threads);
  degree_inverses_ = inverse_factors(all, {std::vector<u64>(all.size(), 1), {}});
  tables_.primes = primes_.data();
  tables_.integer_twiddles = integer_twiddles_.data();
  tables_.float_twiddles = float_twiddles_.data();
}

template <class A>
Buffer<typename A::Twiddle> Transforms::twiddle_tables(int threads) const {
  constexpr bool kFloat = std::is_same_v<A, FloatArithmetic>;
  if (std::ranges::count(is_float_, kFloat) == 0) return {};
  std::vector<typename A::Twiddle> tables(ring_.prime_count() * ring_.transform_size());
#pragma omp parallel for num_threads(threads)
  for (int prime = 0; prime < ring_.prime_count(); ++prime) {
    if (is_float_[prime] != kFloat) continue;
    const Modulus& m = ring_.modulus(prime);
    std::ranges::transform(twiddle_tree(m, ring_.root(prime), tables_.log_degree),
                           &tables[prime * ring_.transform_size()],
                           [&](u64 value) { return A::twiddle(m, value); });
  }
  return {device_, tables};
}

u64 Transforms::bias(int prime) const {
  const Modulus& m = ring_.modulus(prime);
  return is_float_[prime] ? FloatArithmetic::bias(m) : IntegerArithmetic::bias(m);
}

Buffer<Factor> Transforms::factors(const Basis& basis, const Affine& map, int bias_power) const {
  std::vector<Factor> table(ring_.prime_count());
  for (std::size_t i = 0; i < basis.size(); ++i) {
    const int prime = basis[i];
    const Modulus& m = ring_.modulus(prime);
    const u64 extra = bias_power == 0 ? 1 : bias_power > 0 ? bias(prime) : m.invert(bias(prime));
    table[prime] =
        Factor::of(m, m.multiply(map.factors[i], extra), map.shifts.empty() ? 0 : map.shifts[i]);
  }
  return {device_, table};
}

Buffer<Factor> Transforms::inverse_factors(const Basis& basis, Affine map, int bias_power) const {
  for (std::size_t i = 0; i < basis.size(); ++i) {
    const Modulus& m = ring_.modulus(basis[i]);
    map.factors[i] = m.multiply(map.factors[i], m.invert(ring_.transform_size()));
  }
  return factors(basis, map, bias_power);
}

template struct Transforms::Passes<View>;

}  // namespace cipherbench::cuda
