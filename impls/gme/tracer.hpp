// A tracing Backend at the grain of the engine's GPU kernels.
#pragma once

#include "cipherbench/plugin.hpp"
#include "graph.hpp"

namespace cipherbench::gme {

/// Where TracingBackend records unfused primitives, this records the launches of the 100x design,
/// with its fusions. A block is one launch's work on one limb, or on a few that share their reads.
class BlockTracer final : public Backend {
 public:
  /// The option `twiddle_words` is the size of a prime's twiddles, in limbs.
  BlockTracer(const Ring& ring, const Recipe& recipe, const Settings& settings);

  /// Hands over what it has recorded. What exists by then is the next graph's input.
  Graph take();

  Polys allocate(const Basis& basis, int count) override;
  void upload(const Polys& out, std::span<const u64> /*residues*/) override { each(out, {}); }
  void download(std::span<u64> residues, const Polys& x) override;
  void lift(const Polys& out, std::span<const i64> /*integers*/) override { each(out, {}); }
  void encode(const Polys& out, std::span<const Slot> /*slots*/, double /*scale*/) override {
    each(out, {});
  }
  void sample(const Polys& out, const Sampling& /*sampling*/) override { each(out, {}); }
  void copy(const Polys& out, const Polys& x) override { each(out, {}, {x}); }
  void forward(const Polys& out, const Polys& x) override;
  void inverse(const Polys& out, const Polys& x) override;
  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) override;
  void affine(const Polys& out, const Polys& x, const Affine& /*map*/) override {
    each(out, {.add = 1, .multiply = 1}, {x});
  }
  void automorphism(const Polys& out, const Polys& x, u32 /*galois*/) override { copy(out, x); }
  void convert(const Polys& out, const Polys& prepared, const Conversion& conversion) override;

  void add_plain(const Polys& out, const Polys& ciphertexts, const Polys& plain) override;
  void weighted_sum(const Polys& out, std::span<const Polys> xs,
                    std::span<const i64> weights) override;
  void multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                           std::span<const Polys> plains, bool first) override;
  void tensor(const Polys& out, const Polys& a, const Polys& b) override {
    tensor_sum(out, {&a, 1}, {&b, 1}, {}, {});
  }
  void tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                  std::span<const Polys> xs, std::span<const i64> weights) override;
  void mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) override;
  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) override {
    key_sums(out, digits, key, plan, {});
  }
  void rotated_product(const Polys& out, const Polys& digits, const Polys& body, u32 galois,
                       const Polys& key, const KeySwitchPlan& plan, bool first) override;
  void divide(const Polys& out, const Polys& x, const Division& division) override;

  std::string description() const override { return "blocks"; }

 private:
  void read(const Polys& x, int poly, int prime);
  void write(const Polys& x, int poly, int prime);
  /// Ends a block.
  void emit(const Operations& work);
  /// One kernel, with a block for each limb of each item, whose reads and writes body(item, prime)
  /// notes.
  template <class Body>
  void kernel(const Basis& basis, int items, const Operations& work, const Body& body);
  /// The same where an item has an equal share of every operand. A shorter one serves several.
  void each(const Polys& out, const Operations& work, const std::vector<Polys>& xs = {},
            int parts = 1);
  /// The transform's two passes. Only the one along rows has a table worth counting.
  void columns(const Polys& out, const Polys& x, Operations work);
  void rows(const Polys& out, const std::vector<Polys>& xs, Operations work);
  void key_sums(const Polys& out, const Polys& digits, const Polys& key, const KeySwitchPlan& plan,
                const std::vector<Polys>& addends);

  Graph graph_;
  int epoch_ = 0, limbs_ = 0;
  std::vector<int> reads_, writes_;
  Polys twiddles_;
};

}  // namespace cipherbench::gme
