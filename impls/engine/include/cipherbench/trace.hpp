// A Backend that computes nothing and records what it was asked.
#pragma once

#include "cipherbench/backend.hpp"

namespace cipherbench {

/// Runs the default composites over empty storage, so any size traces in moments. Its counts are
/// those of the unfused algorithm, with every operand of every primitive read or written once.
class TracingBackend final : public Backend {
 public:
  /// One primitive call.
  struct Node {
    std::string operation;
    std::string stage;
    std::size_t limbs;        ///< Limbs written.
    std::size_t terms;        ///< Summed into each of them: one, but for conversions and filters.
    std::size_t bytes;        ///< Read plus written, at eight bytes a value.
    std::vector<int> inputs;  ///< The nodes that wrote what this one reads.
  };

  using Backend::Backend;

  const std::vector<Node>& graph() const { return nodes_; }
  /// Starts a new trace. What exists already becomes its input.
  void reset();

  Polys allocate(const Basis& basis, int count) override;
  void upload(const Polys& out, std::span<const u64> residues) override;
  /// Throws Unavailable: there are no values.
  void download(std::span<u64> residues, const Polys& x) override;
  void lift(const Polys& out, std::span<const i64> integers) override;
  void encode(const Polys& out, std::span<const Slot> slots, double scale) override;
  void sample(const Polys& out, const Sampling& sampling) override;
  void copy(const Polys& out, const Polys& x) override;
  void forward(const Polys& out, const Polys& x) override;
  void inverse(const Polys& out, const Polys& x) override;
  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) override;
  void affine(const Polys& out, const Polys& x, const Affine& map) override;
  void automorphism(const Polys& out, const Polys& x, u32 galois) override;
  void convert(const Polys& out, const Polys& prepared, const Conversion& conversion) override;
  /// One node, as a layer may have millions of terms.
  void convolve(const Polys& out, const Polys& x, const Filters& filters) override;
  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) override;
  void key_matrix(const Polys& out, const Polys& digits, const Polys& key,
                  const KlssPlan& plan) override;

  void begin_stage(const char* name) override { stages_.emplace_back(name); }
  void end_stage() override { stages_.pop_back(); }
  /// "key_switches", "transforms" (in limbs), "conversion_products" (in limbs), "bytes_moved", and
  /// "input_bytes": what was read without having been written, each limb counted once.
  std::map<std::string, double> statistics() override;
  std::string description() const override { return "trace"; }

 private:
  void record(const char* operation, const Polys& out, std::initializer_list<Polys> inputs);

  std::vector<Node> nodes_;
  std::vector<std::string> stages_;
  int epoch_ = 0;
  std::size_t key_switches_ = 0;
  std::size_t transforms_ = 0;
  std::size_t conversion_products_ = 0;
  std::size_t input_limbs_ = 0;
};

}  // namespace cipherbench
