// The planner's constants for KLSS key switching.
#include <algorithm>
#include <cmath>

#include "cipherbench/plans.hpp"

namespace cipherbench {
namespace {

/// log2 of the most that centred fast conversion makes of a value on these primes.
double log_bound(const Ring& ring, const Basis& digit) {
  return std::log2(static_cast<double>(digit.size()) / 2) + ring.log_product(digit);
}

double largest_log_bound(const Ring& ring, const std::vector<Basis>& digits) {
  double bits = 0;
  for (const Basis& digit : digits) bits = std::max(bits, log_bound(ring, digit));
  return bits;
}

}  // namespace

void Planner::check_klss(const Basis& primes) const {
  const Basis& auxiliary = recipe_.auxiliary;
  Basis covered;
  for (const Basis& digit : recipe_.key_digits) {
    covered.insert(covered.end(), digit.begin(), digit.end());
  }
  for (const Basis& basis : {primes, auxiliary, covered}) ring_.check(basis);
  require(ring_.is_power_of_two(), "KLSS takes only power-of-two rings");
  require(covered.size() == primes.size() && without(primes, covered).empty(),
          "key digits must cover the digits and special primes");
  require(auxiliary.size() > 1 && std::ranges::min(auxiliary) == std::ssize(primes),
          "the auxiliary primes must be two or more, and the ring's last");

  // A coefficient sums N products for each digit. Recovery needs a thousandth to spare.
  const auto terms = static_cast<double>(ring_.terms() * recipe_.digits.size());
  const double needed = std::log2(1.001 * terms * (recipe_.centred_digits ? 1 : 2)) +
                        largest_log_bound(ring_, recipe_.digits) +
                        largest_log_bound(ring_, recipe_.key_digits);
  require(ring_.log_product(auxiliary) - 1 >= needed,
          "the auxiliary primes cannot hold the inner product");
}

KlssPlan Planner::klss(const KeySwitchPlan& hybrid) {
  KlssPlan plan{hybrid, {}};
  plan.raised.extended = recipe_.auxiliary;
  plan.raised.lower = {};
  for (KeySwitchPlan::Digit& digit : plan.raised.digits) {
    digit.raise = extension(digit.raise.from, recipe_.auxiliary);
  }
  for (int index = 0; index < std::ssize(recipe_.key_digits); ++index) {
    const Basis primes = common(recipe_.key_digits[index], hybrid.extended);
    if (!primes.empty()) plan.key_digits.push_back({index, recovery(recipe_.auxiliary, primes)});
  }
  return plan;
}

}  // namespace cipherbench
