#include "cipherbench/trace.hpp"

#include <set>

namespace cipherbench {
namespace {

/// What the current trace knows of each limb.
class History final : public Storage {
 public:
  struct Limb {
    int epoch = -1;   ///< The last trace that touched the limb.
    int writer = -1;  ///< Its node in that trace, or -1 for an input.
  };

  explicit History(std::size_t limbs) : limbs_(limbs) {}

  static Limb& of(const Polys& x, int poly, int limb) {
    return static_cast<History&>(x.storage()).limbs_[x.slot(poly, limb)];
  }

 private:
  std::vector<Limb> limbs_;
};

std::size_t limbs_of(const Polys& x) { return x.count() * x.basis().size(); }

}  // namespace

void TracingBackend::reset() {
  nodes_.clear();
  ++epoch_;
  key_switches_ = transforms_ = conversion_products_ = input_limbs_ = 0;
}

void TracingBackend::record(const char* operation, const Polys& out,
                            std::initializer_list<Polys> inputs) {
  std::set<int> writers;
  std::size_t touched = limbs_of(out);
  for (const Polys& x : inputs) {
    touched += limbs_of(x);
    for (int poly = 0; poly < x.count(); ++poly) {
      for (int limb = 0; limb < x.limbs(); ++limb) {
        History::Limb& history = History::of(x, poly, limb);
        if (history.epoch != epoch_) {
          history = {epoch_, -1};
          ++input_limbs_;
        }
        if (history.writer >= 0) writers.insert(history.writer);
      }
    }
  }
  for (int poly = 0; poly < out.count(); ++poly) {
    for (int limb = 0; limb < out.limbs(); ++limb) {
      History::of(out, poly, limb) = {epoch_, static_cast<int>(nodes_.size())};
    }
  }
  nodes_.push_back({operation, stages_.empty() ? "" : stages_.back(), limbs_of(out), 1,
                    touched * ring().limb_size() * sizeof(u64),
                    std::vector<int>(writers.begin(), writers.end())});
}

Polys TracingBackend::allocate(const Basis& basis, int count) {
  return {std::make_shared<History>(count * basis.size()), basis, count};
}

void TracingBackend::upload(const Polys& out, std::span<const u64> /*residues*/) {
  record("upload", out, {});
}

void TracingBackend::download(std::span<u64> /*residues*/, const Polys& /*x*/) {
  throw Unavailable("the tracing backend holds no values");
}

void TracingBackend::lift(const Polys& out, std::span<const i64> /*integers*/) {
  record("lift", out, {});
}

void TracingBackend::encode(const Polys& out, std::span<const Slot> /*slots*/, double /*scale*/) {
  record("lift", out, {});
}

void TracingBackend::sample(const Polys& out, const Sampling& /*sampling*/) {
  record("sample", out, {});
}

void TracingBackend::copy(const Polys& out, const Polys& x) { record("copy", out, {x}); }

void TracingBackend::forward(const Polys& out, const Polys& x) {
  transforms_ += limbs_of(out);
  record("forward", out, {x});
}

void TracingBackend::inverse(const Polys& out, const Polys& x) {
  transforms_ += limbs_of(out);
  record("inverse", out, {x});
}

void TracingBackend::combine(Operator op, const Polys& out, const Polys& a, const Polys& b) {
  constexpr const char* kNames[] = {"add", "subtract", "multiply"};
  record(kNames[static_cast<int>(op)], out, {a, b});
}

void TracingBackend::affine(const Polys& out, const Polys& x, const Affine& /*map*/) {
  record("affine", out, {x});
}

void TracingBackend::automorphism(const Polys& out, const Polys& x, u32 /*galois*/) {
  record("automorphism", out, {x});
}

void TracingBackend::convert(const Polys& out, const Polys& prepared,
                             const Conversion& conversion) {
  conversion_products_ += limbs_of(out) * conversion.from.size();
  record("convert", out, {prepared});
  nodes_.back().terms = conversion.from.size();
}

void TracingBackend::convolve(const Polys& out, const Polys& x, const Filters& filters) {
  record("convolve", out, {x});
  nodes_.back().terms = filters.taps;
}

void TracingBackend::inner_product(const Polys& out, const Polys& digits, const Polys& key,
                                   const KeySwitchPlan& plan) {
  key_switches_ += out.count() / 2;
  Backend::inner_product(out, digits, key, plan);
}

void TracingBackend::key_matrix(const Polys& out, const Polys& digits, const Polys& key,
                                const KlssPlan& plan) {
  const std::size_t before = key_switches_;
  Backend::key_matrix(out, digits, key, plan);
  key_switches_ = before + (key_switches_ - before) / plan.key_digits.size();
}

std::map<std::string, double> TracingBackend::statistics() {
  std::size_t bytes = 0;
  for (const Node& node : nodes_) bytes += node.bytes;
  return {{"key_switches", key_switches_},
          {"transforms", transforms_},
          {"conversion_products", conversion_products_},
          {"bytes_moved", bytes},
          {"input_bytes", input_limbs_ * ring().limb_size() * sizeof(u64)}};
}

}  // namespace cipherbench
