#include "cipherbench/plans.hpp"

namespace cipherbench {
namespace {

template <class T>
void append(std::vector<T>& to, const std::vector<T>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

template <class Map, class Build>
const auto& cached(Map& map, const Basis& from, const Basis& to, const Build& build) {
  typename Map::key_type route{from, to};
  const auto found = map.find(route);
  return found != map.end() ? found->second : map.emplace(std::move(route), build()).first->second;
}

}  // namespace

Planner::Planner(const Ring& ring, Recipe recipe) : ring_(ring), recipe_(std::move(recipe)) {
  Basis all = recipe_.special;
  for (const Basis& digit : recipe_.digits) append(all, digit);
  if (!recipe_.auxiliary.empty()) check_klss(all);
  if (!recipe_.extension.empty()) check_extension(all);
  append(all, recipe_.auxiliary);
  append(all, recipe_.extension);
  ring.check(all);
  require(std::ssize(all) == ring.prime_count(), "digits and special primes must cover the ring");
  for (const Modulus& m : ring.moduli()) {
    require(recipe_.plain_modulus % m.q != 0, "the plaintext modulus must be prime to the ring's");
  }
}

// Converts before * x, and multiplies the result by `after`.
Conversion Planner::convert(const Basis& from, const Basis& to, bool centred,
                            const std::vector<u64>& before, const std::vector<u64>& after) const {
  Conversion c{from, to, {}, {}, {}};
  std::vector<Basis> others;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const Modulus& m = ring_.modulus(from[i]);
    others.push_back(without(from, {from[i]}));
    c.prepare.factors.push_back(m.multiply(before[i], m.invert(ring_.product(others[i], m))));
    c.prepare.shifts.push_back(centred ? m.q / 2 : 0);
  }
  for (std::size_t j = 0; j < to.size(); ++j) {
    const Modulus& m = ring_.modulus(to[j]);
    std::vector<u64> row;
    u64 offset = 0;
    for (std::size_t i = 0; i < from.size(); ++i) {
      row.push_back(m.multiply(after[j], ring_.product(others[i], m)));
      offset = m.subtract(offset, m.multiply(row[i], c.prepare.shifts[i]));
    }
    c.matrix.push_back(std::move(row));
    c.offsets.push_back(offset);
  }
  return c;
}

// With L the product of all but the last prime q, fast conversion gives some v = x modulo L. Then
// (x - v) / L is an integer within q / 2 of zero, which the last limb holds with q / 2 added.
Recovery Planner::recovery(const Basis& from, const Basis& to, u64 before,
                           std::vector<u64> after) const {
  const Basis lower(from.begin(), from.end() - 1);
  const Modulus& last = ring_.modulus(from.back());
  const u64 over_lower = last.invert(ring_.product(lower, last));
  const std::vector<u64> factors(lower.size(), before);
  after.resize(to.size(), 1);

  Recovery r{convert(lower, to, /*centred=*/false, factors, after),
             convert(lower, {from.back()}, /*centred=*/false, factors, {last.negate(over_lower)})};
  r.top.prepare = {};
  Conversion& c = r.conversion;
  c.from = from;
  c.prepare.factors.push_back(last.multiply(before, over_lower));
  c.prepare.shifts.push_back(last.q / 2);
  for (std::size_t j = 0; j < to.size(); ++j) {
    const Modulus& m = ring_.modulus(to[j]);
    c.matrix[j].push_back(m.multiply(after[j], ring_.product(lower, m)));
    c.offsets[j] = m.negate(m.multiply(c.matrix[j].back(), last.q / 2));
  }
  return r;
}

const ProductPlan& Planner::product(const Basis& basis) {
  return cached(products_, basis, recipe_.extension, [&] { return hps(basis); });
}

const Conversion& Planner::key_extension(int index) {
  const Basis& from = recipe_.key_digits.at(index);
  return cached(key_extensions_, from, recipe_.auxiliary, [&] {
    return convert(from, recipe_.auxiliary, /*centred=*/true, std::vector<u64>(from.size(), 1),
                   std::vector<u64>(recipe_.auxiliary.size(), 1));
  });
}

const Conversion& Planner::extension(const Basis& from, const Basis& to) {
  return cached(extensions_, from, to, [&] {
    ring_.check(from);
    ring_.check(to);
    return convert(from, to, recipe_.centred_digits, std::vector<u64>(from.size(), 1),
                   std::vector<u64>(to.size(), 1));
  });
}

// With I the product of the new primes, D that of the dropped ones and t the plaintext modulus, the
// result is (I x - t [I x / t]_D) / D: an exact division that leaves the residue modulo t intact up
// to the factor I / D.
const Division& Planner::division(const Basis& from, const Basis& to) {
  return cached(divisions_, from, to, [&] {
    ring_.check(to);
    const Basis dropped = without(from, to);
    const Basis added = without(to, from);
    require(!dropped.empty(), "a modulus switch must drop at least one prime");
    Division d{common(to, from), {}, {}};
    std::vector<u64> before;
    for (const int prime : dropped) {
      const Modulus& m = ring_.modulus(prime);
      before.push_back(
          m.multiply(ring_.product(added, m), m.invert(m.reduce(recipe_.plain_modulus))));
    }
    std::vector<u64> after;
    for (const int prime : to) {
      const Modulus& m = ring_.modulus(prime);
      const u64 quotient = m.invert(ring_.product(dropped, m));
      after.push_back(m.negate(m.multiply(quotient, recipe_.plain_modulus)));
      if (position_in(from, prime) >= 0) {
        d.factors.push_back(m.multiply(quotient, ring_.product(added, m)));
      }
    }
    d.correction = convert(dropped, to, recipe_.centred_rounding, before, after);
    return d;
  });
}

const KeySwitchPlan& Planner::key_switch(const Basis& basis, const Basis& target) {
  return hoisting(basis, recipe_.special, target);
}

const KeySwitchPlan& Planner::hoisting(const Basis& basis, const Basis& special,
                                       const Basis& target) {
  Basis route = basis;
  route.push_back(-1);  // It keeps a special prime in `basis` from passing as one of `special`.
  append(route, special);
  return cached(key_switches_, route, target, [&] {
    require(!special.empty() || !recipe_.extension.empty(),
            "only BFV switches keys without special primes");
    require(common(joined(basis, target), recipe_.special).empty(),
            "a ciphertext's basis may not hold a special prime");
    KeySwitchPlan plan;
    plan.basis = basis;
    plan.extended = joined(basis, special);
    for (int index = 0; index < std::ssize(recipe_.digits); ++index) {
      const Basis digit = common(basis, recipe_.digits[index]);
      if (digit.empty()) continue;
      const Conversion& raise = extension(digit, without(plan.extended, digit));
      plan.digits.push_back({index, raise});
      append(plan.digit_order, digit);
      append(plan.prepare.factors, raise.prepare.factors);
      append(plan.prepare.shifts, raise.prepare.shifts);
    }
    for (const int prime : basis) {
      plan.lift.factors.push_back(ring_.product(special, ring_.modulus(prime)));
    }
    plan.lower = plan.extended == target
                     ? Division{basis, plan.lift.factors, {{}, basis, {}, {}, {}}}
                     : division(plan.extended, target);
    if (special != recipe_.special) plan.trim = trim(plan);
    if (!recipe_.auxiliary.empty()) plan.klss = std::make_shared<KlssPlan>(klss(plan));
    return plan;
  });
}

KeySwitchPlan::Trim Planner::trim(const KeySwitchPlan& plan) {
  const Basis left_out = without(recipe_.special, plan.extended);
  KeySwitchPlan::Trim result{{}, division(plan.extended, plan.basis)};
  Conversion& correction = result.mask.correction;
  for (std::size_t j = 0; j < plan.basis.size(); ++j) {
    const Modulus& m = ring_.modulus(plan.basis[j]);
    const u64 factor = m.invert(ring_.product(left_out, m));
    result.scale.factors.push_back(factor);
    result.mask.factors[j] = m.multiply(result.mask.factors[j], factor);
    correction.offsets[j] = m.multiply(correction.offsets[j], factor);
    for (u64& entry : correction.matrix[j]) entry = m.multiply(entry, factor);
  }
  return result;
}

const KeySwitchPlan& Planner::one_digit(const Basis& basis, const Basis& factor,
                                        const Basis& target) {
  return cached(one_digits_[factor], basis, target, [&] {
    ring_.check(factor);
    KeySwitchPlan plan;
    plan.basis = plan.extended = plan.digit_order = basis;
    plan.digits.push_back({0, {basis, {}, {}, {}, {}}});
    for (const int prime : basis) {
      plan.lift.factors.push_back(ring_.product(factor, ring_.modulus(prime)));
    }
    plan.lower = division(basis, target);
    return plan;
  });
}

}  // namespace cipherbench
