// BFV's product, after Halevi, Polyakov and Shoup, "An Improved RNS Variant of the BFV Homomorphic
// Encryption Scheme": the tensor is taken over the integers, on Q and the primes of B together.
//
// They find the multiple of Q that a fast conversion overshoots by from a sum in floating point.
// Here one more row of the conversion's matrix finds it, so every backend gets the same bits.
#include <algorithm>
#include <cmath>

#include "cipherbench/backend.hpp"

namespace cipherbench {

void Planner::check_extension(const Basis& primes) const {
  const Basis& extension = recipe_.extension;
  ring_.check(extension);
  require(ring_.is_power_of_two() && recipe_.auxiliary.empty() && recipe_.plain_modulus == 1,
          "BFV takes a power-of-two ring, no KLSS, and noise that is no multiple of t");
  require(recipe_.message_modulus > 1 && std::ranges::min(extension) == std::ssize(primes),
          "BFV needs a message modulus, and extension primes that are the ring's last");

  // A coefficient of the scaled tensor reaches t N Q / 2. Recovery needs a thousandth to spare.
  const double needed = std::log2(1.001 * static_cast<double>(ring_.terms()) *
                                  static_cast<double>(recipe_.message_modulus)) +
                        ring_.log_product(without(primes, recipe_.special));
  require(ring_.log_product(extension) >= needed, "the extension primes cannot hold a product");
}

ProductPlan Planner::hps(const Basis& basis) const {
  const Basis& extension = recipe_.extension;
  require(!extension.empty(), "only BFV scales its products");
  ring_.check(basis);
  require(common(basis, joined(recipe_.special, extension)).empty(),
          "a ciphertext's basis may not hold a special or an extension prime");
  Affine scale;
  std::vector<u64> over_minus_q;
  for (const int prime : extension) {
    const Modulus& m = ring_.modulus(prime);
    const u64 over_q = m.invert(ring_.product(basis, m));
    scale.factors.push_back(m.multiply(over_q, recipe_.message_modulus));
    over_minus_q.push_back(m.negate(over_q));
  }
  return {recovery(basis, extension),
          recovery(basis, extension, recipe_.message_modulus, over_minus_q), scale,
          recovery(extension, basis)};
}

void Backend::scaled_tensor(const Polys& out, const Polys& a, const Polys& b,
                            const ProductPlan& plan) {
  const Basis& extension = plan.raise.conversion.to;
  const auto extended = [&](const Polys& x) {
    const Stage stage(*this, "base_extension");
    const Polys coefficients = allocate(x.basis(), x.count());
    Polys raised = allocate(extension, x.count());
    inverse(coefficients, x);
    recover(raised, coefficients, plan.raise);
    forward(raised, raised);
    return raised;
  };
  const Polys product = allocate(extension, out.count());
  {
    const Polys left = extended(a);
    tensor(product, left, a == b ? left : extended(b));
    tensor(out, a, b);
  }
  const Stage stage(*this, "scale_and_round");
  inverse(out, out);
  inverse(product, product);
  scale_and_round(out, product, plan);
  forward(out, out);
}

void Backend::scaled_multiply(const Polys& out, const Polys& a, const Polys& b, const Polys& key,
                              const KeySwitchPlan& plan) {
  const Polys product = allocate(plan.basis, a.count() / 2 * 3);
  scaled_tensor(product, a, b, planner_.product(plan.basis));
  switch_any_key(out, product, key, plan);
}

void Backend::scale_and_round(const Polys& x, const Polys& extended, const ProductPlan& plan) {
  const Polys correction = allocate(extended.basis(), x.count());
  recover(correction, x, plan.remainder);
  affine(extended, extended, plan.scale);
  combine(Operator::add, extended, extended, correction);
  recover(x, extended, plan.lower);
}

}  // namespace cipherbench
