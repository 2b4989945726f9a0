#include "cipherbench/server.hpp"

#include <algorithm>
#include <numeric>

#include "cipherbench/klss.hpp"

namespace cipherbench {
namespace {

void check_alike(const Polys& a, const Polys& b) {
  require(a.basis() == b.basis(), "the operands are on different bases");
  require(a.count() == b.count(), "the operands are batches of different sizes");
}

void check_hybrid_key(Backend& backend, const Polys& key) {
  const Recipe& recipe = backend.planner().recipe();
  require(key.count() == 2 * std::ssize(recipe.digits) &&
              key.limbs() == recipe.key_limbs(backend.ring()),
          "a switching key has two parts for each digit, on all of the ring's primes");
}

/// At most `most` of them, from `start` on.
std::span<const Polys> some_of(const std::vector<Polys>& xs, std::size_t start, std::size_t most) {
  return std::span(xs).subspan(start, std::min(most, xs.size() - start));
}

/// The same ciphertexts of each batch.
std::vector<Polys> shares_of(std::span<const Polys> xs, int first, int count) {
  std::vector<Polys> shares;
  for (const Polys& x : xs) shares.push_back(x.range(2 * first, 2 * count));
  return shares;
}

}  // namespace

int Server::batch_of(const Polys& x) {
  require(x.count() % 2 == 0, "a ciphertext has two parts");
  return x.count() / 2;
}

void Server::check_plain(const Polys& x, const Polys& plain) {
  require(x.basis() == plain.basis(), "the plaintext is on another basis than the ciphertext");
  require(plain.count() == batch_of(x) || plain.count() == 1,
          "give one plaintext, or one for each ciphertext");
}

void Server::check_key(const Polys& key) const {
  const Recipe& recipe = backend_.planner().recipe();
  if (recipe.auxiliary.empty()) return check_hybrid_key(backend_, key);
  require(key.basis() == recipe.auxiliary &&
              key.count() == 2 * std::ssize(recipe.digits) * std::ssize(recipe.key_digits),
          "under KLSS a switching key is decomposed");
}

Polys Server::decompose_key(const Polys& key) {
  require(!backend_.planner().recipe().auxiliary.empty(), "only KLSS decomposes keys");
  check_hybrid_key(backend_, key);
  return klss::decompose_key(backend_, key);
}

void Server::check_weights(std::span<const i64> weights) {
  constexpr i64 kLargest = i64{1} << kMaxPrimeBits;
  const auto fits = [](i64 weight) { return -kLargest <= weight && weight <= kLargest; };
  require(std::ranges::all_of(weights, fits), "a weight exceeds 2^60");
}

void Server::check_terms(const std::vector<Polys>& xs, const std::vector<i64>& weights,
                         const Polys& like) {
  require(xs.size() == weights.size(), "give one weight for each term");
  for (const Polys& x : xs) check_alike(like, x);
  check_weights(weights);
}

void Server::switch_parts(const Polys& out, const Polys& x, const Polys& key,
                          const KeySwitchPlan& plan) {
  plan.klss ? klss::switch_key(backend_, out, x, key, plan)
            : backend_.switch_any_key(out, x, key, plan);
}

void Server::tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                        std::span<const Polys> xs, std::span<const i64> weights) {
  is_bfv() ? backend_.scaled_tensor(out, a[0], b[0], backend_.planner().product(out.basis()))
           : backend_.tensor_sum(out, a, b, xs, weights);
}

void Server::each_share(int batch, int rows, const KeySwitchPlan& plan,
                        const std::function<void(int, int)>& step) {
  const std::size_t polys = plan.digits.size() + (plan.klss ? 2 * plan.klss->key_digits.size() : 0);
  const std::size_t bytes =
      rows * polys * plan.raised().size() * backend_.ring().limb_size() * sizeof(u64);
  for (int first = 0; first < batch;) {
    const auto count =
        static_cast<int>(std::clamp<std::size_t>(scratch_bytes_ / bytes, 1, batch - first));
    try {
      step(first, count);
      first += count;
    } catch (const std::bad_alloc&) {
      if (count == 1) throw;
      scratch_bytes_ = count / 2 * bytes;
    }
  }
}

template <class Step>
Polys Server::in_shares(int batch, const KeySwitchPlan& plan, const Step& step) {
  Polys out = backend_.allocate(plan.lower.correction.to, 2 * batch);
  each_share(batch, 1, plan,
             [&](int first, int count) { step(out.range(2 * first, 2 * count), first, count); });
  return out;
}

Polys Server::forward(const Polys& x) {
  Polys out = like(x);
  backend_.forward(out, x);
  return out;
}

Polys Server::inverse(const Polys& x) {
  Polys out = like(x);
  backend_.inverse(out, x);
  return out;
}

Polys Server::repartition(const Polys& x) {
  Polys out = like(x);
  backend_.repartition(out, x);
  return out;
}

Polys Server::stack(const std::vector<Polys>& xs) {
  require(!xs.empty(), "give at least one batch");
  int count = 0;
  for (const Polys& x : xs) {
    require(x.basis() == xs[0].basis(), "the operands are on different bases");
    count += x.count();
  }
  Polys out = backend_.allocate(xs[0].basis(), count);
  for (int first = 0; const Polys& x : xs) {
    backend_.copy(out.range(first, x.count()), x);
    first += x.count();
  }
  return out;
}

Polys Server::combine(Operator op, const Polys& a, const Polys& b) {
  Polys out = like(a);
  backend_.combine(op, out, a, b);
  return out;
}

Polys Server::add(const Polys& a, const Polys& b) {
  check_alike(a, b);
  return combine(Operator::add, a, b);
}

Polys Server::subtract(const Polys& a, const Polys& b) {
  check_alike(a, b);
  return combine(Operator::subtract, a, b);
}

Polys Server::add_plain(const Polys& x, const Polys& plain) {
  check_plain(x, plain);
  Polys out = like(x);
  backend_.add_plain(out, x, plain);
  return out;
}

Polys Server::multiply_plain(const Polys& x, const Polys& plain) {
  check_plain(x, plain);
  return combine(Operator::multiply, x, plain);
}

Polys Server::scale(const Polys& x, const std::vector<u64>& residues) {
  require(std::ssize(residues) == x.limbs(), "give one residue for each limb");
  Polys out = like(x);
  backend_.affine(out, x, {residues, {}});
  return out;
}

Polys Server::weighted_sum(const std::vector<Polys>& xs, const std::vector<i64>& weights) {
  require(!xs.empty(), "give at least one term");
  check_terms(xs, weights, xs[0]);
  Polys out = like(xs[0]);
  std::vector<Polys> terms;
  std::vector<i64> factors;
  for (std::size_t k = 0; k < xs.size(); ++k) {
    terms.push_back(xs[k]);
    factors.push_back(weights[k]);
    if (terms.size() < kMaxTerms && k + 1 < xs.size()) continue;
    backend_.weighted_sum(out, terms, factors);
    terms = {out};
    factors = {1};
  }
  return out;
}

Polys Server::dot_plain(const std::vector<Polys>& xs, const std::vector<Polys>& plains) {
  require(!xs.empty() && xs.size() == plains.size(), "give one plaintext for each term");
  for (std::size_t k = 0; k < xs.size(); ++k) {
    check_alike(xs[0], xs[k]);
    check_alike(plains[0], plains[k]);
  }
  require(xs[0].basis() == plains[0].basis(),
          "the plaintext is on another basis than the ciphertext");
  Polys out = backend_.allocate(xs[0].basis(), 2 * batch_of(xs[0]) * plains[0].count());
  for (std::size_t k = 0; k < xs.size(); k += kMaxTerms) {
    backend_.multiply_accumulate(out, some_of(xs, k, kMaxTerms), some_of(plains, k, kMaxTerms),
                                 /*first=*/k == 0);
  }
  return out;
}

void Server::add_in_place(const Polys& x, const std::vector<u64>& residues) {
  require(std::ssize(residues) == x.limbs(), "give one residue for each limb");
  const Polys bodies = x.part(0, 2);
  backend_.affine(bodies, bodies, {std::vector<u64>(residues.size(), 1), residues});
}

Polys Server::multiply(const Polys& a, const Polys& b, const Polys& key, const Basis& target) {
  check_alike(a, b);
  check_key(key);
  const KeySwitchPlan& plan = backend_.planner().key_switch(a.basis(), target);
  if (plan.klss) return sum_of_products({a}, {b}, key, target);
  const auto multiply = is_bfv() ? &Backend::scaled_multiply : &Backend::multiply;
  return in_shares(batch_of(a), plan, [&](const Polys& out, int first, int count) {
    (backend_.*multiply)(out, a.range(2 * first, 2 * count), b.range(2 * first, 2 * count), key,
                         plan);
  });
}

Polys Server::sum_of_products(const std::vector<Polys>& a, const std::vector<Polys>& b,
                              const Polys& key, const Basis& target, const std::vector<Polys>& xs,
                              const std::vector<i64>& weights) {
  require(!a.empty() && a.size() == b.size(), "give two lists of one length");
  for (std::size_t i = 0; i < a.size(); ++i) {
    check_alike(a[0], a[i]);
    check_alike(a[0], b[i]);
  }
  require(xs.size() <= (is_bfv() ? 0 : kMaxTerms),
          "at most 8 terms may join a sum of products, and under BFV none");
  const std::size_t together = is_bfv() ? 1 : kMaxProducts;
  check_terms(xs, weights, a[0]);
  check_key(key);
  const KeySwitchPlan& plan = backend_.planner().key_switch(a[0].basis(), target);
  return in_shares(batch_of(a[0]), plan, [&](const Polys& out, int first, int count) {
    const Polys sum = backend_.allocate(plan.basis, 3 * count);
    for (std::size_t i = 0; i < a.size(); i += together) {
      const Polys term = i == 0 ? sum : like(sum);
      const std::size_t terms = i == 0 ? xs.size() : 0;
      tensor_sum(term, shares_of(some_of(a, i, together), first, count),
                 shares_of(some_of(b, i, together), first, count),
                 shares_of(some_of(xs, 0, terms), first, count), {weights.data(), terms});
      if (i > 0) backend_.combine(Operator::add, sum, sum, term);
    }
    switch_parts(out, sum, key, plan);
  });
}

Polys Server::switch_key(const Polys& x, const Polys& key) {
  check_key(key);
  const KeySwitchPlan& plan = backend_.planner().key_switch(x.basis(), x.basis());
  return in_shares(batch_of(x), plan, [&](const Polys& out, int first, int count) {
    switch_parts(out, x.range(2 * first, 2 * count), key, plan);
  });
}

Polys Server::switch_small_key(const Polys& x, const Polys& key) {
  const Basis special = without(key.basis(), x.basis());
  require(key.count() == 2 && !special.empty() && key.basis() == joined(x.basis(), special),
          "the key is for another basis");
  const int batch = batch_of(x);
  const Polys digit = raise_modulus(x.part(1, 2), key.basis());
  const Polys product = backend_.allocate(key.basis(), 2 * batch);
  for (int part = 0; part < 2; ++part) {
    backend_.combine(Operator::multiply, product.part(part, 2), digit, key.range(part, 1));
  }
  Polys out = switch_modulus(product, x.basis());
  backend_.combine(Operator::add, out.part(0, 2), out.part(0, 2), x.part(0, 2));
  return out;
}

Polys Server::rotate(const Polys& x, u32 galois, const Polys& key) {
  check_key(key);
  require(std::gcd(galois, backend_.ring().order()) == 1, "a Galois element must be prime to m");
  const KeySwitchPlan& plan = backend_.planner().key_switch(x.basis(), x.basis());
  return in_shares(batch_of(x), plan, [&](const Polys& out, int first, int count) {
    const Polys share = x.range(2 * first, 2 * count);
    if (!plan.klss && plan.has_special_primes()) {
      return backend_.rotate(out, share, galois, key, plan);
    }
    const Polys moved = like(share);
    backend_.automorphism(moved, share, galois);
    switch_parts(out, moved, key, plan);
  });
}

Polys Server::switch_modulus(const Polys& x, const Basis& target) {
  const Division& division = backend_.planner().division(x.basis(), target);
  Polys out = backend_.allocate(target, x.count());
  backend_.divide(out, x, division);
  return out;
}

Polys Server::raise_modulus(const Polys& x, const Basis& target) {
  const Conversion& extension = backend_.planner().extension(x.basis(), target);
  Polys out = backend_.allocate(target, x.count());
  backend_.extend(out, inverse(x), extension);
  backend_.forward(out, out);
  return out;
}

}  // namespace cipherbench
