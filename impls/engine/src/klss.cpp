#include "cipherbench/klss.hpp"

#include <algorithm>

namespace cipherbench::klss {
namespace {

/// The inner products on T, indexed [key digit][item][part].
Polys key_products(Backend& backend, const Polys& digits, const Polys& key, const KlssPlan& plan) {
  const int batch = digits.count() / static_cast<int>(plan.raised.digits.size());
  Polys sums =
      backend.allocate(digits.basis(), 2 * batch * static_cast<int>(plan.key_digits.size()));
  backend.key_matrix(sums, digits, key, plan);
  return sums;
}

/// `recover_limbs`, which leaves `out` in coefficient form.
void recover_coefficients(Backend& backend, const Polys& out, const Polys& sums,
                          const KlssPlan& plan, int rows = 1) {
  const Stage stage(backend, "recover_limbs");
  const int count = out.count() / rows;
  backend.inverse(sums, sums);
  for (int first = 0, row = 0; row < rows; ++row) {
    for (const KlssPlan::KeyDigit& digit : plan.key_digits) {
      backend.recover(out.range(row * count, count).on(digit.recovery.conversion.to),
                      sums.range(first, count), digit.recovery);
      first += count;
    }
  }
}

/// Adds plain * image(rotation) for each diagonal to `out`, or if `first` replaces it.
template <class Image>
void sum_diagonals(Backend& backend, const Polys& out, std::span<const Diagonal> diagonals,
                   bool first, const Image& image) {
  for (std::size_t start = 0; start < diagonals.size(); start += kMaxTerms) {
    std::vector<Polys> images;
    std::vector<Polys> plains;
    for (const auto& [rotation, plain] :
         diagonals.subspan(start, std::min(kMaxTerms, diagonals.size() - start))) {
      images.push_back(image(rotation));
      plains.push_back(plain.on(out.basis()));
    }
    backend.multiply_accumulate(out, images, plains, first && start == 0);
  }
}

Polys moved(Backend& backend, const Polys& x, u32 galois) {
  Polys out = backend.allocate(x.basis(), x.count());
  backend.automorphism(out, x, galois);
  return out;
}

/// sum += P x on the limbs of `sum`, times any `factors`.
void add_lifted(Backend& backend, const Polys& sum, const Polys& x, const KeySwitchPlan& plan,
                std::vector<u64> factors = {}) {
  factors.resize(sum.limbs(), 1);
  for (int i = 0; i < sum.limbs(); ++i) {
    const int prime = sum.basis()[i];
    const u64 lift = plan.lift.factors[position_in(plan.basis, prime)];
    factors[i] = backend.ring().modulus(prime).multiply(factors[i], lift);
  }
  const Polys lifted = backend.allocate(sum.basis(), sum.count());
  backend.affine(lifted, x.on(sum.basis()), {factors, {}});
  backend.combine(Operator::add, sum, sum, lifted);
}

}  // namespace

Polys decompose_key(Backend& backend, const Polys& key) {
  const Recipe& recipe = backend.planner().recipe();
  const int key_digits = static_cast<int>(recipe.key_digits.size());
  Polys out = backend.allocate(recipe.auxiliary, key_digits * key.count());
  for (int index = 0; index < key_digits; ++index) {
    const Conversion& extension = backend.planner().key_extension(index);
    const Polys coefficients = backend.allocate(extension.from, key.count());
    backend.inverse(coefficients, key.on(extension.from));
    backend.extend(out.range(index * key.count(), key.count()), coefficients, extension);
  }
  backend.forward(out, out);
  return out;
}

void mod_up(Backend& backend, const Polys& out, const Polys& x, const KeySwitchPlan& plan) {
  const Stage stage(backend, "mod_up");
  const Polys coefficients = backend.allocate(plan.basis, x.count());
  backend.inverse(coefficients, x);
  for (int first = 0; const KeySwitchPlan::Digit& digit : plan.klss->raised.digits) {
    backend.extend(out.range(first, x.count()), coefficients.on(digit.raise.from), digit.raise);
    first += x.count();
  }
  backend.forward(out, out);
}

void inner_product(Backend& backend, const Polys& out, const Polys& digits, const Polys& key,
                   const KeySwitchPlan& plan) {
  recover_limbs(backend, out, key_products(backend, digits, key, *plan.klss), plan);
}

Polys rotated_products(Backend& backend, const Polys& digits, u32 galois, const Polys& key,
                       const KeySwitchPlan& plan) {
  return key_products(backend, moved(backend, digits, galois), key, *plan.klss);
}

void recover_limbs(Backend& backend, const Polys& out, const Polys& sums, const KeySwitchPlan& plan,
                   int rows) {
  recover_coefficients(backend, out, sums, *plan.klss, rows);
  const Stage stage(backend, "recover_limbs");
  backend.forward(out, out);
}

void rotated_sums(Backend& backend, const Polys& out, const Polys& digits, const Polys& lifted,
                  std::span<const Diagonal> diagonals, const KeySwitchPlan& plan) {
  std::vector<Diagonal> keyed;
  std::ranges::copy_if(diagonals, std::back_inserter(keyed),
                       [](const Diagonal& d) { return d.rotation.key.has_value(); });
  const auto key_digits = static_cast<int>(plan.klss->key_digits.size());
  const Polys sums = backend.allocate(plan.raised(), out.count() * key_digits);
  sum_diagonals(backend, sums, keyed, /*first=*/true, [&](const Rotation& rotation) {
    return rotated_products(backend, digits, rotation.galois, rotation.key.value(), plan);
  });
  recover_limbs(backend, out, sums, plan, out.count() / lifted.count());

  // The ciphertexts' own share is too large for T. It is zero on the special primes.
  const Polys whole = lifted.on(plan.basis);
  const Polys bodies = backend.allocate(plan.basis, lifted.count());
  backend.copy(bodies.part(0, 2), whole.part(0, 2));
  backend.affine(bodies.part(1, 2), whole.part(1, 2), {std::vector<u64>(plan.basis.size()), {}});
  sum_diagonals(backend, out.on(plan.basis), diagonals, /*first=*/false, [&](const Rotation& r) {
    return r.key ? moved(backend, bodies, r.galois) : whole;
  });
}

// The division is in coefficient form, and x's other parts are not. So they join before it only on
// the limbs that a merged modulus switch drops, and on the rest after it.
void switch_key(Backend& backend, const Polys& out, const Polys& x, const Polys& key,
                const KeySwitchPlan& plan) {
  const int batch = out.count() / 2;
  const int parts = x.count() / batch;
  const Division& lower = plan.lower;
  const Polys sums = backend.allocate(plan.extended, 2 * batch);
  const Polys digits =
      backend.allocate(plan.klss->raised.extended, batch * static_cast<int>(plan.digits.size()));
  mod_up(backend, digits, x.part(parts - 1, parts), plan);
  recover_coefficients(backend, sums, key_products(backend, digits, key, *plan.klss), *plan.klss);
  {
    const Stage stage(backend, "mod_down");
    const Basis dropped = without(plan.basis, lower.kept);
    for (int part = 0; !dropped.empty() && part < parts - 1; ++part) {
      const Polys coefficients = backend.allocate(dropped, batch);
      backend.inverse(coefficients, x.part(part, parts).on(dropped));
      add_lifted(backend, sums.part(part, 2).on(dropped), coefficients, plan);
    }
    backend.divide_coefficients(out, sums, lower);
    backend.forward(out, out);
  }
  for (int part = 0; !lower.kept.empty() && part < parts - 1; ++part) {
    const Polys sum = out.part(part, 2).on(lower.kept);
    if (plan.merged()) {
      add_lifted(backend, sum, x.part(part, parts), plan, lower.factors);
    } else {
      backend.combine(Operator::add, sum, sum, x.part(part, parts));
    }
  }
}

}  // namespace cipherbench::klss
