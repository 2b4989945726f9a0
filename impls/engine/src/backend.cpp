#include "cipherbench/backend.hpp"

#include "cipherbench/klss.hpp"

namespace cipherbench {

Backend::Backend(Ring ring, Recipe recipe)
    : ring_(std::move(ring)), planner_(ring_, std::move(recipe)) {}

void Backend::add_plain(const Polys& out, const Polys& ciphertexts, const Polys& plain) {
  combine(Operator::add, out.part(0, 2), ciphertexts.part(0, 2), plain);
  copy(out.part(1, 2), ciphertexts.part(1, 2));
}

void Backend::weighted_sum(const Polys& out, std::span<const Polys> xs,
                           std::span<const i64> weights) {
  const Polys term = allocate(out.basis(), out.count());
  for (std::size_t k = 0; k < xs.size(); ++k) {
    Affine map;
    for (const int prime : out.basis()) {
      map.factors.push_back(ring_.modulus(prime).reduce_signed(weights[k]));
    }
    affine(k == 0 ? out : term, xs[k], map);
    if (k > 0) combine(Operator::add, out, out, term);
  }
}

void Backend::multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                                  std::span<const Polys> plains, bool first) {
  const int count = xs[0].count();
  const Polys products = allocate(out.basis(), out.count());
  for (std::size_t k = 0; k < xs.size(); ++k) {
    const bool replace = first && k == 0;
    for (int row = 0; row < plains[k].count(); ++row) {
      combine(Operator::multiply, (replace ? out : products).range(row * count, count), xs[k],
              plains[k].range(row, 1));
    }
    if (!replace) combine(Operator::add, out, out, products);
  }
}

void Backend::tensor(const Polys& out, const Polys& a, const Polys& b) {
  const Stage stage(*this, "tensor");
  combine(Operator::multiply, out.part(0, 3), a.part(0, 2), b.part(1, 2));
  combine(Operator::multiply, out.part(1, 3), a.part(1, 2), b.part(0, 2));
  combine(Operator::add, out.part(1, 3), out.part(1, 3), out.part(0, 3));
  combine(Operator::multiply, out.part(0, 3), a.part(0, 2), b.part(0, 2));
  combine(Operator::multiply, out.part(2, 3), a.part(1, 2), b.part(1, 2));
}

void Backend::tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                         std::span<const Polys> xs, std::span<const i64> weights) {
  tensor(out, a[0], b[0]);
  for (std::size_t k = 1; k < a.size(); ++k) {
    const Polys term = allocate(out.basis(), out.count());
    tensor(term, a[k], b[k]);
    combine(Operator::add, out, out, term);
  }
  if (xs.empty()) return;
  const Polys sum = allocate(out.basis(), xs[0].count());
  weighted_sum(sum, xs, weights);
  for (int part = 0; part < 2; ++part) {
    combine(Operator::add, out.part(part, 3), out.part(part, 3), sum.part(part, 2));
  }
}

void Backend::mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) {
  const Stage stage(*this, "mod_up");
  const Polys prepared = allocate(plan.digit_order, x.count());
  inverse(prepared, x.on(plan.digit_order));
  affine(prepared, prepared, plan.prepare);
  convert_digits(out, x, prepared, plan);
}

void Backend::convert_digits(const Polys& out, const Polys& x, const Polys& prepared,
                             const KeySwitchPlan& plan) {
  for (int d = 0; d < std::ssize(plan.digits); ++d) {
    const Conversion& raise = plan.digits[d].raise;
    const Polys digit = out.range(d * x.count(), x.count());
    const Polys raised = digit.on(raise.to);
    copy(digit.on(raise.from), x.on(raise.from));
    convert(raised, prepared.on(raise.from), raise);
    forward(raised, raised);
  }
}

void Backend::inner_product(const Polys& out, const Polys& digits, const Polys& key,
                            const KeySwitchPlan& plan) {
  const Stage stage(*this, "inner_product");
  const int batch = out.count() / 2;
  const Polys term = allocate(plan.extended, batch);
  for (int d = 0; d < std::ssize(plan.digits); ++d) {
    for (int part = 0; part < 2; ++part) {
      const Polys sum = out.part(part, 2);
      combine(Operator::multiply, d == 0 ? sum : term, digits.range(d * batch, batch),
              key.range(2 * plan.digits[d].key_index + part, 1).on(plan.extended));
      if (d > 0) combine(Operator::add, sum, sum, term);
    }
  }
}

void Backend::add_moved(const Polys& sum, const Polys& x, u32 galois) {
  const Polys moved = allocate(x.basis(), x.count());
  automorphism(moved, x, galois);
  combine(Operator::add, sum, sum, moved);
}

void Backend::rotated_product(const Polys& out, const Polys& digits, const Polys& body, u32 galois,
                              const Polys& key, const KeySwitchPlan& plan, bool first) {
  const Polys moved = allocate(digits.basis(), digits.count());
  const Polys product = first ? out : allocate(out.basis(), out.count());
  automorphism(moved, digits, galois);
  plan.klss ? klss::inner_product(*this, product, moved, key, plan)
            : inner_product(product, moved, key, plan);
  add_moved(product.part(0, 2), body, galois);
  if (!first) combine(Operator::add, out, out, product);
}

void Backend::rotated_sums(const Polys& out, const Polys& digits, const Polys& lifted,
                           std::span<const Diagonal> diagonals, const KeySwitchPlan& plan,
                           bool first) {
  std::vector<Polys> images;
  std::vector<Polys> plains;
  for (const auto& [rotation, plain] : diagonals) {
    plains.push_back(plain);
    images.push_back(rotation.key ? allocate(lifted.basis(), lifted.count()) : lifted);
    if (!rotation.key) continue;
    const Polys body = lifted.part(0, 2);
    plan.klss
        ? Backend::rotated_product(images.back(), digits, body, rotation.galois, *rotation.key,
                                   plan, true)
        : rotated_product(images.back(), digits, body, rotation.galois, *rotation.key, plan, true);
  }
  multiply_accumulate(out, images, plains, first);
}

void Backend::key_product(const Polys& out, const Polys& x, const Polys& key,
                          const KeySwitchPlan& plan) {
  const Polys digits = allocate(plan.extended, x.count() * static_cast<int>(plan.digits.size()));
  mod_up(digits, x, plan);
  inner_product(out, digits, key, plan);
}

void Backend::giant_step(const Polys& out, const Polys& x, const Polys& body, u32 galois,
                         const Polys& key, const KeySwitchPlan& plan, bool first) {
  const Polys digits = allocate(plan.extended, x.count() * static_cast<int>(plan.digits.size()));
  mod_up(digits, x, plan);
  rotated_product(out, digits, body, galois, key, plan, first);
}

void Backend::divide(const Polys& out, const Polys& x, const Division& division) {
  const Stage stage(*this, "mod_down");
  const Conversion& correction = division.correction;
  const Polys dropped = allocate(correction.from, x.count());
  inverse(dropped, x.on(correction.from));
  affine(dropped, dropped, correction.prepare);
  convert(out, dropped, correction);
  forward(out, out);
  add_kept(out, x, division);
}

void Backend::add_kept(const Polys& out, const Polys& x, const Division& division) {
  if (division.kept.empty()) return;
  const Polys scaled = allocate(division.kept, x.count());
  affine(scaled, x.on(division.kept), {division.factors, {}});
  combine(Operator::add, out.on(division.kept), out.on(division.kept), scaled);
}

void Backend::switch_key(const Polys& out, const Polys& x, const Polys& key,
                         const KeySwitchPlan& plan) {
  const int batch = out.count() / 2;
  const int parts = x.count() / batch;
  const bool divides = !plan.lower.correction.from.empty();
  const Polys sums = divides ? allocate(plan.extended, 2 * batch) : out;
  key_product(sums, x.part(parts - 1, parts), key, plan);
  // P times the other parts vanishes on the special primes, so adding it before the division equals
  // adding them after it. Only a merged division needs the dearer order.
  for (int part = 0; plan.merged() && part < parts - 1; ++part) {
    const Polys lifted = allocate(plan.basis, batch);
    const Polys sum = sums.part(part, 2).on(plan.basis);
    affine(lifted, x.part(part, parts), plan.lift);
    combine(Operator::add, sum, sum, lifted);
  }
  if (divides) divide(out, sums, plan.lower);
  for (int part = 0; !plan.merged() && part < parts - 1; ++part) {
    combine(Operator::add, out.part(part, 2), out.part(part, 2), x.part(part, parts));
  }
}

void Backend::switch_any_key(const Polys& out, const Polys& x, const Polys& key,
                             const KeySwitchPlan& plan) {
  plan.has_special_primes() ? switch_key(out, x, key, plan)
                            : Backend::switch_key(out, x, key, plan);
}

void Backend::multiply(const Polys& out, const Polys& a, const Polys& b, const Polys& key,
                       const KeySwitchPlan& plan) {
  const Polys product = allocate(plan.basis, a.count() / 2 * 3);
  tensor(product, a, b);
  switch_key(out, product, key, plan);
}

void Backend::rotate(const Polys& out, const Polys& x, u32 galois, const Polys& key,
                     const KeySwitchPlan& plan) {
  const Polys moved = allocate(plan.basis, x.count());
  automorphism(moved, x, galois);
  switch_key(out, moved, key, plan);
}

void Backend::extend(const Polys& out, const Polys& x, const Conversion& conversion) {
  const Polys prepared = allocate(conversion.from, x.count());
  affine(prepared, x, conversion.prepare);
  convert(out, prepared, conversion);
}

void Backend::recover(const Polys& out, const Polys& x, const Recovery& recovery) {
  const Conversion& top = recovery.top;
  affine(x, x, recovery.conversion.prepare);
  if (!top.from.empty()) {
    const Polys overshoot = allocate(top.to, x.count());
    convert(overshoot, x.on(top.from), top);
    combine(Operator::add, x.on(top.to), x.on(top.to), overshoot);
  }
  convert(out, x, recovery.conversion);
}

void Backend::divide_coefficients(const Polys& out, const Polys& x, const Division& division) {
  extend(out, x.on(division.correction.from), division.correction);
  add_kept(out, x, division);
}

void Backend::key_matrix(const Polys& out, const Polys& digits, const Polys& key,
                         const KlssPlan& plan) {
  const int results = out.count() / static_cast<int>(plan.key_digits.size());
  const int keys = 2 * static_cast<int>(planner_.recipe().digits.size());
  for (int first = 0; const KlssPlan::KeyDigit& digit : plan.key_digits) {
    inner_product(out.range(first, results), digits, key.range(digit.index * keys, keys),
                  plan.raised);
    first += results;
  }
}

std::vector<double> Backend::norms(std::span<const double> /*coefficients*/) {
  throw Unavailable("this variant does not measure norms");
}

void Backend::decode(std::span<Slot> /*slots*/, const Polys& /*x*/, double /*scale*/) {
  throw Unavailable("this variant leaves decoding to the host");
}

Footprint Backend::footprint(const Polys& x) {
  return {sizeof(u64) * ring_.limb_size() * x.limbs() * x.count(), 0};
}

void Backend::mark() {
  synchronize();
  marks_.push_back(std::chrono::steady_clock::now());
}

std::vector<double> Backend::intervals() {
  std::vector<double> seconds;
  for (std::size_t i = 1; i < marks_.size(); ++i) {
    seconds.push_back(std::chrono::duration<double>(marks_[i] - marks_[i - 1]).count());
  }
  marks_.clear();
  return seconds;
}

}  // namespace cipherbench
