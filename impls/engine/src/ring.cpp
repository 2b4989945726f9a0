#include "cipherbench/ring.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <numeric>

namespace cipherbench {

int position_in(const Basis& basis, int prime) {
  const auto found = std::ranges::find(basis, prime);
  return found == basis.end() ? -1 : static_cast<int>(found - basis.begin());
}

Basis without(const Basis& a, const Basis& b) {
  Basis result;
  std::ranges::copy_if(a, std::back_inserter(result), [&](int p) { return position_in(b, p) < 0; });
  return result;
}

Basis common(const Basis& a, const Basis& b) { return without(a, without(a, b)); }

Basis joined(const Basis& a, const Basis& b) {
  Basis result = a;
  std::ranges::copy(without(b, a), std::back_inserter(result));
  return result;
}

u64 smallest_root(const Modulus& m, u32 order) {
  std::vector<u32> factors;
  for (u32 rest = order, f = 2; rest > 1; ++f) {
    if (rest % f == 0) factors.push_back(f);
    while (rest % f == 0) rest /= f;
  }
  constexpr u64 kCandidates = 10000;
  for (u64 candidate = 2; candidate < kCandidates; ++candidate) {
    const u64 root = m.power(m.reduce(candidate), (m.q - 1) / order);
    if (m.power(root, order) != 1 ||
        std::ranges::any_of(factors, [&](u32 f) { return m.power(root, order / f) == 1; })) {
      continue;
    }
    const Shoup step = m.shoup(root);
    u64 smallest = root;
    u64 value = root;
    for (u32 k = 1; k < order; ++k, value = m.times(value, step)) {
      if (value < smallest && std::gcd(k, order) == 1) smallest = value;
    }
    return smallest;
  }
  throw std::invalid_argument(std::to_string(m.q) + " has no root of unity of order " +
                              std::to_string(order));
}

namespace {

/// The cut with the fewest modular products.
Blocks cheapest_blocks(u32 order, u32 limb_size) {
  const auto share = [order](u32 parts) { return ((order + parts - 1) / parts + 15) / 16 * 16; };
  Blocks best{};
  u64 least = ~u64{0};
  for (int log_size = 17; log_size >= 10; --log_size) {
    for (u32 inputs = 1; inputs <= Blocks::kMaxInputs; ++inputs) {
      for (u32 outputs = 1; outputs <= Blocks::kMaxOutputs; ++outputs) {
        const Blocks cut{log_size, inputs, outputs, share(inputs), share(outputs)};
        const u32 last = limb_size - (outputs - 1) * cut.output_size;
        const u64 cost = u64{(inputs + outputs) * log_size + 2 * inputs * outputs} << log_size;
        if (cost >= least || std::max(cut.input_size + cut.output_size, last) > 1U << log_size)
          continue;
        best = cut;
        least = cost;
      }
    }
  }
  return best;
}

}  // namespace

Ring::Ring(u32 order, const std::vector<u64>& primes) : order_(order) {
  require(is_power_of_two() ? order >= 1 << 11 && order <= 1 << 18 : order >= 3 && order < 1 << 16,
          "a ring's order must be from 3 to 2^16, or a power of two from 2^11 to 2^18");
  blocks_ =
      is_power_of_two() ? Blocks{std::countr_zero(order) - 1} : cheapest_blocks(order, limb_size());
  require(!primes.empty() && primes.size() <= kMaxPrimes, "a ring needs 1 to 128 primes");
  const u64 step = std::lcm<u64, u64>(order, 2 * transform_size());
  for (const u64 q : primes) {
    const auto bits = static_cast<int>(std::bit_width(q));
    if (bits < kMinPrimeBits || bits > kMaxPrimeBits || q % step != 1 ||
        std::ranges::count(primes, q) != 1) {
      throw std::invalid_argument("prime " + std::to_string(q) +
                                  " must appear once, have 20 to 60 bits and be 1 modulo " +
                                  std::to_string(step));
    }
    moduli_.push_back(Modulus::of(q));
    roots_.push_back(smallest_root(moduli_.back(), 2 * transform_size()));
  }
}

int Ring::widest_prime() const {
  return static_cast<int>(std::bit_width(std::ranges::max(moduli_, {}, &Modulus::q).q));
}

std::vector<u32> Ring::units() const {
  std::vector<u32> found;
  for (u32 k = 1; k < order_; ++k) {
    if (std::gcd(k, order_) == 1) found.push_back(k);
  }
  return found;
}

std::vector<u32> Ring::automorphism_sources(u32 galois) const {
  std::vector<u32> sources(limb_size());
  for (u32 i = 0; i < sources.size(); ++i) {
    sources[i] = is_power_of_two() ? automorphism_source(i, galois, log_transform_size())
                                   : cyclic_automorphism_source(i, galois % order_, order_);
  }
  return sources;
}

u64 Ring::product(const Basis& basis, const Modulus& m) const {
  u64 result = 1;
  for (const int prime : basis) result = m.multiply(result, moduli_[prime].q);
  return result;
}

double Ring::log_product(const Basis& basis) const {
  double bits = 0;
  for (const int prime : basis) bits += std::log2(static_cast<double>(moduli_[prime].q));
  return bits;
}

void Ring::check(const Basis& basis) const {
  require(!basis.empty(), "a basis needs at least one prime");
  for (const int prime : basis) {
    require(prime >= 0 && prime < prime_count() && std::ranges::count(basis, prime) == 1,
            "a basis must name distinct primes of its ring");
  }
}

}  // namespace cipherbench
