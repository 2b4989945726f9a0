#include "tracer.hpp"

#include <algorithm>

namespace cipherbench::gme {
namespace {

/// The stages of the pass along rows, and the results of a conversion that share their reads.
constexpr int kRowStages = 8;
constexpr int kTargets = 4;

/// The graph's number for what each limb holds.
struct Numbers final : Storage {
  struct Entry {
    int epoch = -1, limb = 0;
  };

  explicit Numbers(std::size_t limbs) : entries(limbs) {}

  static Entry& of(const Polys& x, int poly, int prime) {
    return static_cast<Numbers&>(x.storage()).entries[x.slot(poly, position_in(x.basis(), prime))];
  }

  std::vector<Entry> entries;
};

Basis all_primes(const Ring& ring) {
  Basis basis(ring.prime_count());
  std::iota(basis.begin(), basis.end(), 0);
  return basis;
}

double count_of(const auto& range) { return static_cast<double>(range.size()); }

}  // namespace

BlockTracer::BlockTracer(const Ring& ring, const Recipe& recipe, const Settings& settings)
    : Backend(ring, recipe),
      twiddles_(
          BlockTracer::allocate(all_primes(ring), std::stoi(settings.text("twiddle_words")))) {
  if (!ring.is_power_of_two()) throw Unavailable("the model takes only power-of-two rings");
}

Graph BlockTracer::take() {
  ++epoch_;
  limbs_ = 0;
  return std::exchange(graph_, {});
}

Polys BlockTracer::allocate(const Basis& basis, int count) {
  return {std::make_shared<Numbers>(count * basis.size()), basis, count};
}

void BlockTracer::download(std::span<u64> /*residues*/, const Polys& /*x*/) {
  throw Unavailable("the model holds no values");
}

void BlockTracer::read(const Polys& x, int poly, int prime) {
  Numbers::Entry& entry = Numbers::of(x, poly, prime);
  if (entry.epoch != epoch_) entry = {epoch_, limbs_++};
  if (std::ranges::count(reads_, entry.limb) == 0) reads_.push_back(entry.limb);
}

void BlockTracer::write(const Polys& x, int poly, int prime) {
  Numbers::of(x, poly, prime) = {epoch_, limbs_};
  writes_.push_back(limbs_++);
}

void BlockTracer::emit(const Operations& work) {
  graph_.add(work, reads_, writes_);
  reads_.clear();
  writes_.clear();
}

template <class Body>
void BlockTracer::kernel(const Basis& basis, int items, const Operations& work, const Body& body) {
  graph_.next_kernel();
  for (const int prime : basis) {
    for (int item = 0; item < items; ++item) {
      body(item, prime);
      emit(work);
    }
  }
}

void BlockTracer::each(const Polys& out, const Operations& work, const std::vector<Polys>& xs,
                       int parts) {
  const int items = out.count() / parts;
  kernel(out.basis(), items, work, [&](int item, int prime) {
    for (const Polys& x : xs) {
      const auto first = static_cast<int>(i64{item} * x.count() / items);
      for (int i = 0; i < std::max(x.count() / items, 1); ++i) read(x, first + i, prime);
    }
    for (int i = 0; i < parts; ++i) write(out, item * parts + i, prime);
  });
}

void BlockTracer::columns(const Polys& out, const Polys& x, Operations work) {
  work.butterfly = (ring().log_transform_size() - kRowStages) / 2.0;
  each(out, work, {x});
}

void BlockTracer::rows(const Polys& out, const std::vector<Polys>& xs, Operations work) {
  work.butterfly = kRowStages / 2.0;
  kernel(out.basis(), out.count(), work, [&](int poly, int prime) {
    for (const Polys& x : xs) read(x, poly, prime);
    for (int word = 0; word < twiddles_.count(); ++word) read(twiddles_, word, prime);
    write(out, poly, prime);
  });
}

void BlockTracer::forward(const Polys& out, const Polys& x) {
  columns(out, x, {});
  rows(out, {out}, {});
}

void BlockTracer::inverse(const Polys& out, const Polys& x) {
  rows(out, {x}, {});
  columns(out, out, {.add = 1, .multiply = 1});
}

void BlockTracer::combine(Operator op, const Polys& out, const Polys& a, const Polys& b) {
  if (op != Operator::multiply) return each(out, {.add = 1}, {a, b});
  const int parts = a.count() / b.count() % 2 == 0 ? 2 : 1;
  each(out, {.multiply = 1.0 * parts}, {a, b}, parts);
}

void BlockTracer::convert(const Polys& out, const Polys& prepared, const Conversion& conversion) {
  graph_.next_kernel();
  for (int poly = 0; poly < out.count(); ++poly) {
    for (std::size_t first = 0; first < conversion.to.size(); first += kTargets) {
      const auto targets =
          std::span(conversion.to)
              .subspan(first, std::min<std::size_t>(kTargets, conversion.to.size() - first));
      for (const int prime : conversion.from) read(prepared, poly, prime);
      for (const int prime : targets) write(out, poly, prime);
      emit({.convert_term = count_of(targets) * count_of(conversion.from),
            .convert_result = count_of(targets)});
    }
  }
}

void BlockTracer::add_plain(const Polys& out, const Polys& ciphertexts, const Polys& plain) {
  each(out, {.add = 1}, {ciphertexts, plain}, 2);
}

void BlockTracer::weighted_sum(const Polys& out, std::span<const Polys> xs,
                               std::span<const i64> /*weights*/) {
  each(out, {.accumulate = count_of(xs), .reduce = 1}, {xs.begin(), xs.end()});
}

void BlockTracer::multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                                      std::span<const Polys> plains, bool first) {
  const int count = xs[0].count();
  const int results = 2 * plains[0].count();
  const Operations work{.accumulate = results * count_of(xs), .reduce = 1.0 * results};
  kernel(out.basis(), count / 2, work, [&](int item, int prime) {
    for (int i = 0; i < results; ++i) {
      for (const Polys& x : xs) read(x, 2 * item + i % 2, prime);
      for (const Polys& plain : plains) read(plain, i / 2, prime);
      if (!first) read(out, i / 2 * count + 2 * item + i % 2, prime);
      write(out, i / 2 * count + 2 * item + i % 2, prime);
    }
  });
}

void BlockTracer::tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                             std::span<const Polys> xs, std::span<const i64> /*weights*/) {
  std::vector<Polys> operands;
  for (const auto& some : {a, b, xs}) operands.insert(operands.end(), some.begin(), some.end());
  each(out, {.accumulate = 4 * count_of(a) + 2 * count_of(xs), .reduce = 3}, operands, 3);
}

void BlockTracer::mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) {
  const Polys prepared = allocate(plan.digit_order, x.count());
  inverse(prepared, x);
  convert_digits(out, x, prepared, plan);
}

void BlockTracer::key_sums(const Polys& out, const Polys& digits, const Polys& key,
                           const KeySwitchPlan& plan, const std::vector<Polys>& addends) {
  const int batch = out.count() / 2;
  std::vector<Polys> operands = addends;
  for (int first = 0; const KeySwitchPlan::Digit& digit : plan.digits) {
    operands.push_back(digits.range(std::exchange(first, first + batch), batch));
    for (int i = 0; i < 2; ++i) operands.push_back(key.range(2 * digit.key_index + i, 1));
  }
  each(out, {.accumulate = 2 * count_of(plan.digits), .reduce = 2}, operands, 2);
}

void BlockTracer::rotated_product(const Polys& out, const Polys& digits, const Polys& body,
                                  u32 /*galois*/, const Polys& key, const KeySwitchPlan& plan,
                                  bool first) {
  key_sums(out, digits, key, plan, first ? std::vector{body} : std::vector{body, out});
}

void BlockTracer::divide(const Polys& out, const Polys& x, const Division& division) {
  const Polys dropped = allocate(division.correction.from, x.count());
  inverse(dropped, x);
  convert(out, dropped, division.correction);
  columns(out, out, {});
  rows(out.on(division.kept), {out, x}, {.add = 1, .multiply = 1});
  rows(out.on(without(out.basis(), division.kept)), {out}, {});
}

}  // namespace cipherbench::gme

CIPHERBENCH_EXPORT_BACKEND(cipherbench::gme::BlockTracer)
