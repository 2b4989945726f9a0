// A reimplementation of the thesis's ciphertext compression, on the design of hundred_x.
#pragma once

#include "cipherbench/cuda/backend.cuh"
#include "halves.cuh"

namespace cipherbench::compression {

/// Every operation reads and writes compressed polynomials. Only these are in whole words: a limb
/// between the two passes of a transform, and one on its way from or to the host.
class CompressionBackend final : public cuda::CudaBackend {
 public:
  /// Throws Unavailable unless the ring is a power of two.
  CompressionBackend(const Ring& ring, const Recipe& recipe, const Settings& settings);

  // compression.cu: storage, and the operations that are chains.

  Polys allocate(const Basis& basis, int count) override { return halves_.allocate(basis, count); }
  void upload(const Polys& out, std::span<const u64> residues) override;
  void download(std::span<u64> residues, const Polys& x) override;
  void lift(const Polys& out, std::span<const i64> integers) override;
  void sample(const Polys& out, const Sampling& sampling) override;
  void copy(const Polys& out, const Polys& x) override;
  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) override;
  void add_plain(const Polys& out, const Polys& ciphertexts, const Polys& plain) override;
  void weighted_sum(const Polys& out, std::span<const Polys> xs,
                    std::span<const i64> weights) override;
  void multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                           std::span<const Polys> plains, bool first) override;
  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) override;

  // The engine's kernels for these read words, so here they are sequences of the operations above.

  void encode(const Polys& out, std::span<const Slot> slots, double scale) override {
    Backend::encode(out, slots, scale);
  }
  void tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                  std::span<const Polys> xs, std::span<const i64> weights) override {
    Backend::tensor_sum(out, a, b, xs, weights);
  }
  void rotated_product(const Polys& out, const Polys& digits, const Polys& body, u32 galois,
                       const Polys& key, const KeySwitchPlan& plan, bool first) override {
    Backend::rotated_product(out, digits, body, galois, key, plan, first);
  }
  void key_matrix(const Polys& out, const Polys& digits, const Polys& key,
                  const KlssPlan& plan) override {
    Backend::key_matrix(out, digits, key, plan);
  }

  /// A time includes all that fusion has put off.
  void mark() override;
  void synchronize() override;
  Footprint footprint(const Polys& x) override { return halves_.footprint(x); }
  std::string description() const override { return description_; }

  // elementwise.cu

  void affine(const Polys& out, const Polys& x, const Affine& map) override;
  void automorphism(const Polys& out, const Polys& x, u32 galois) override;
  void tensor(const Polys& out, const Polys& a, const Polys& b) override;

  // key_switch.cu

  void forward(const Polys& out, const Polys& x) override;
  /// The column pass holds no whole fragment, so this alone ends with a pass that packs.
  void inverse(const Polys& out, const Polys& x) override;
  void convert(const Polys& out, const Polys& prepared, const Conversion& conversion) override;
  void mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) override;
  void divide(const Polys& out, const Polys& x, const Division& division) override;

 private:
  /// The polynomials of one launch, which stay alive until it is queued.
  struct Reading {
    std::vector<Leaf> leaves;
    Items<Operand> operands;
    bool seeded;
  };

  /// Calls body(out, x, first) on ranges of at most kItems.
  template <class Body>
  static void in_launches(const Polys& out, const Polys& x, const Body& body) {
    for (int first = 0; first < out.count(); first += kItems) {
      const int count = std::min(kItems, out.count() - first);
      body(out.range(first, count), x.range(first, count), first);
    }
  }

  Reading read(const Polys& x, bool may_seed = true);
  Items<Stored> targets(const Polys& out);

  template <class Work>
  void run(const Basis& basis, int items, const Work& work) {
    launch(*device(), transforms().tables(), basis, items, work);
  }

  void pack(const Polys& out, const Polys& words);
  void unpack(const Polys& words, const Polys& x);

  // Inside a key switch, coefficients stay in the order of the column pass. There a thread's values
  // are a lane's share of a fragment, and base conversion does not mind the order.

  Polys inverse_rows(const Polys& x);
  Polys inverse_tiled(const Polys& x, const Affine& prepare);
  template <class Source>
  Polys forward_columns(const Polys& x);
  void forward_rows(const Polys& out, const Polys& staged, const cuda::Factor* factors = nullptr,
                    const Polys* addend = nullptr);

  Halves halves_;
  bool prng_;
  std::string description_;
};

}  // namespace cipherbench::compression
