// The server's operations that raise a ciphertext's digits once for many rotations.
#include <numeric>
#include <utility>

#include "cipherbench/klss.hpp"
#include "cipherbench/server.hpp"

namespace cipherbench {
namespace {

bool has_key(const Rotation& rotation) { return rotation.key.has_value(); }

/// Whether summing so many inner products on T saves recoveries, and stays within its room.
bool pays_on_auxiliary(std::ptrdiff_t products, int sums) {
  return products > sums && std::cmp_less_equal(products, klss::kMaxEarlyTerms);
}

}  // namespace

void Server::divide(const Polys& out, const Polys& x, const Division& division) {
  division.correction.from.empty() ? backend_.copy(out, x) : backend_.divide(out, x, division);
}

void Server::check_rotation(const Rotation& rotation) const {
  require(std::gcd(rotation.galois, backend_.ring().order()) == 1,
          "a Galois element must be prime to m");
  require(rotation.key.has_value() != (rotation.galois == 1), "each rotation needs its key");
  if (rotation.key) check_key(*rotation.key);
}

Polys Server::raised_digits(const Polys& x, const KeySwitchPlan& plan) {
  Polys digits = backend_.allocate(plan.raised(), x.count() * static_cast<int>(plan.digits.size()));
  plan.klss ? klss::mod_up(backend_, digits, x, plan) : backend_.mod_up(digits, x, plan);
  return digits;
}

Server::Hoisted Server::hoist(const Polys& x, const KeySwitchPlan& plan) {
  const int batch = batch_of(x);
  const Basis special = without(plan.extended, plan.basis);
  const Polys mask = plan.trim ? scale(x.part(1, 2), plan.trim->scale.factors) : x.part(1, 2);
  Hoisted h{raised_digits(mask, plan), backend_.allocate(plan.extended, 2 * batch)};
  backend_.affine(h.lifted.on(plan.basis), x, plan.lift);
  if (special.empty()) return h;
  // Any residues on the special primes serve, times zero.
  const Polys any =
      plan.klss ? backend_.allocate(special, batch) : h.digits.range(0, batch).on(special);
  if (plan.klss) backend_.sample(any, {{}, 0, Distribution::uniform});
  for (int part = 0; part < 2; ++part) {
    backend_.affine(h.lifted.part(part, 2).on(special), any,
                    {std::vector<u64>(special.size()), {}});
  }
  return h;
}

void Server::rotate_hoisted(const Polys& out, const Hoisted& x, const Rotation& rotation,
                            const KeySwitchPlan& plan, bool first) {
  const Polys body = x.lifted.part(0, 2);
  if (!rotation.key) {
    first ? backend_.copy(out, x.lifted) : backend_.combine(Operator::add, out, out, x.lifted);
  } else if (plan.klss) {
    backend_.Backend::rotated_product(out, x.digits, body, rotation.galois, *rotation.key, plan,
                                      first);
  } else {
    backend_.rotated_product(out, x.digits, body, rotation.galois, *rotation.key, plan, first);
  }
}

Polys Server::baby_steps(const Hoisted& x, std::span<const Diagonal> diagonals,
                         const KeySwitchPlan& plan, bool early) {
  const int rows = diagonals[0].plain.count();
  Polys sums = backend_.allocate(plan.extended, x.lifted.count() * rows);
  if (early &&
      pays_on_auxiliary(std::ranges::count_if(diagonals, has_key, &Diagonal::rotation), rows)) {
    klss::rotated_sums(backend_, sums, x.digits, x.lifted, diagonals, plan);
    return sums;
  }
  for (std::size_t start = 0; start < diagonals.size(); start += kMaxTerms) {
    std::vector<Diagonal> some;
    for (const auto& [rotation, plain] :
         diagonals.subspan(start, std::min(kMaxTerms, diagonals.size() - start))) {
      some.push_back({rotation, plain.on(plan.extended)});
    }
    const bool first = start == 0;
    plan.klss ? backend_.Backend::rotated_sums(sums, x.digits, x.lifted, some, plan, first)
              : backend_.rotated_sums(sums, x.digits, x.lifted, some, plan, first);
  }
  return sums;
}

// Only a row's second part leaves the extended basis, to be raised again as digits.
Polys Server::mask_of(const Polys& row, const KeySwitchPlan& plan) {
  Polys mask = backend_.allocate(plan.basis, row.count() / 2);
  divide(mask, row.part(1, 2),
         plan.trim ? plan.trim->mask : backend_.planner().key_switch(plan.basis, plan.basis).lower);
  return mask;
}

Polys Server::giant_steps(const Polys& rows, std::span<const Rotation> giants,
                          const KeySwitchPlan& plan) {
  const int count = rows.count() / static_cast<int>(giants.size());
  Polys sum = giants[0].key ? backend_.allocate(plan.extended, count) : rows.range(0, count);
  for (int row = 0; const Rotation& giant : giants) {
    const Polys x = rows.range(row * count, count);
    const bool first = row++ == 0;
    if (!giant.key) {
      if (!first) backend_.combine(Operator::add, sum, sum, x);
      continue;
    }
    const Polys mask = mask_of(x, plan);
    plan.klss ? rotate_hoisted(sum, {raised_digits(mask, plan), x}, giant, plan, first)
              : backend_.giant_step(sum, mask, x.part(0, 2), giant.galois, *giant.key, plan, first);
  }
  return sum;
}

Polys Server::early_giant_steps(const Polys& rows, std::span<const Rotation> giants,
                                const KeySwitchPlan& plan) {
  const bool pays = pays_on_auxiliary(std::ranges::count_if(giants, has_key), 1);
  const int count = rows.count() / static_cast<int>(giants.size());
  std::optional<Polys> products;
  for (int row = 0; const auto& [galois, key] : giants) {
    const Polys x = rows.range(count * row++, count);
    if (!pays || !key) continue;
    const Polys digits = raised_digits(mask_of(x, plan), plan);
    const Polys term = klss::rotated_products(backend_, digits, galois, *key, plan);
    if (products) {
      backend_.combine(Operator::add, *products, *products, term);
    } else {
      products = term;
    }
  }
  if (!products) return giant_steps(rows, giants, plan);
  Polys sum = backend_.allocate(plan.extended, count);
  klss::recover_limbs(backend_, sum, *products, plan);
  for (int row = 0; const auto& [galois, key] : giants) {
    const Polys x = rows.range(count * row++, count);
    key ? backend_.add_moved(sum.part(0, 2), x.part(0, 2), galois)
        : backend_.combine(Operator::add, sum, sum, x);
  }
  return sum;
}

Polys Server::divided_rows(const Polys& x, int rows, const KeySwitchPlan& plan,
                           const std::function<Polys(const Polys&)>& extended) {
  const int batch = batch_of(x);
  Polys out = backend_.allocate(plan.lower.correction.to, 2 * batch * rows);
  each_share(batch, rows, plan, [&](int first, int count) {
    const Polys sums = extended(x.range(2 * first, 2 * count));
    // Only the rows of a whole batch are adjacent in the result.
    const int together = count == batch ? rows : 1;
    for (int row = 0; row < rows; row += together) {
      divide(out.range(2 * (row * batch + first), 2 * count * together),
             sums.range(2 * row * count, 2 * count * together), plan.lower);
    }
  });
  return out;
}

Polys Server::linear_transform(const Polys& x, const std::vector<Diagonal>& diagonals,
                               const Basis& target, const std::vector<Rotation>& giants) {
  require(!diagonals.empty(), "a linear transform needs a diagonal");
  Planner& planner = backend_.planner();
  const Basis special = common(planner.recipe().special, diagonals[0].plain.basis());
  const KeySwitchPlan& plan = planner.hoisting(x.basis(), special, target);
  const int rows = diagonals[0].plain.count();
  Basis widest = plan.extended;
  std::ranges::copy(planner.recipe().auxiliary, std::back_inserter(widest));
  bool early = plan.klss != nullptr;
  for (const auto& [rotation, plain] : diagonals) {
    require(plain.count() == rows && (plain.basis() == plan.extended || plain.basis() == widest),
            "a diagonal is one polynomial for each row, on the extended basis");
    early &= plain.basis() == widest;
    check_rotation(rotation);
  }
  require(giants.empty() || std::ssize(giants) == rows, "give one giant step for each row");
  for (const Rotation& giant : giants) check_rotation(giant);
  return divided_rows(x, giants.empty() ? rows : 1, plan, [&](const Polys& share) {
    Polys sums = baby_steps(hoist(share, plan), diagonals, plan, early);
    if (giants.empty()) return sums;
    return early ? early_giant_steps(sums, giants, plan) : giant_steps(sums, giants, plan);
  });
}

Polys Server::raised_transform(const Polys& x, std::vector<Diagonal> diagonals, const Basis& factor,
                               const Basis& target) {
  require(!diagonals.empty(), "a linear transform needs a diagonal");
  const KeySwitchPlan& plan = backend_.planner().one_digit(x.basis(), factor, target);
  const u32 order = backend_.ring().order();
  for (auto& [rotation, plain] : diagonals) {
    require(plain.count() == 1 && without(x.basis(), plain.basis()).empty(),
            "a diagonal is one polynomial, on the ciphertext's basis");
    require(std::gcd(rotation.galois, order) == 1, "a Galois element must be prime to m");
    require(rotation.key && rotation.key->count() == 2 &&
                rotation.key->limbs() == backend_.planner().recipe().key_limbs(backend_.ring()),
            "each diagonal needs a key of one digit, on all of the ring's primes");
    if (rotation.galois == 1) rotation.galois += order;  // To a backend, 1 means no key.
  }
  return divided_rows(x, 1, plan, [&](const Polys& share) {
    return baby_steps({share.part(1, 2), scale(share, plan.lift.factors)}, diagonals, plan,
                      /*early=*/false);
  });
}

Polys Server::rotations(const Polys& x, const std::vector<Rotation>& rotations) {
  const KeySwitchPlan& plan = backend_.planner().key_switch(x.basis(), x.basis());
  require(!rotations.empty(), "give at least one rotation");
  for (const Rotation& rotation : rotations) check_rotation(rotation);
  const auto rows = static_cast<int>(rotations.size());
  return divided_rows(x, rows, plan, [&](const Polys& share) {
    const Hoisted hoisted = hoist(share, plan);
    Polys images = backend_.allocate(plan.extended, rows * share.count());
    for (int row = 0; row < rows; ++row) {
      rotate_hoisted(images.range(row * share.count(), share.count()), hoisted, rotations[row],
                     plan, /*first=*/true);
    }
    return images;
  });
}

}  // namespace cipherbench
