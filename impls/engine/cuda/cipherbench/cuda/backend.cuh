// The kernels that GPU variants share, as a complete Backend for them to derive from.
#pragma once

#include <optional>

#include "cipherbench/cuda/bluestein.cuh"
#include "cipherbench/plugin.hpp"

namespace cipherbench::cuda {

namespace elementwise {
template <class V>
struct Kernels;
}

/// A value under 2^60 as two 30-bit halves and their sum, for Karatsuba products.
struct alignas(16) SplitWord {
  u32 low, high, sum;
};

/// One value to a 64-bit word, on one stream. Composites fuse what needs no change of algorithm: a
/// variant that wants one unfused calls Backend's.
class CudaBackend : public Backend {
 public:
  /// The type of view that addresses its polynomials.
  using Held = View;

  enum class Arithmetic : std::uint8_t {
    integer,
    float64,  ///< On limbs whose prime allows it.
    fastest,  ///< float64 where the card has fast FP64.
  };

  CudaBackend(const Ring& ring, const Recipe& recipe, const Settings& settings,
              Arithmetic arithmetic, bool overlap_launches);
  /// A backend with a stream of its own that reads the tables of `owner`, which must outlive it.
  explicit CudaBackend(CudaBackend* owner);

  Polys allocate(const Basis& basis, int count) override;
  void upload(const Polys& out, std::span<const u64> residues) override;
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

  void add_plain(const Polys& out, const Polys& ciphertexts, const Polys& plain) override;
  void weighted_sum(const Polys& out, std::span<const Polys> xs,
                    std::span<const i64> weights) override;
  void multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                           std::span<const Polys> plains, bool first) override;
  /// One kernel for all three parts.
  void tensor(const Polys& out, const Polys& a, const Polys& b) override;
  /// One kernel, which reduces once.
  void tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                  std::span<const Polys> xs, std::span<const i64> weights) override;
  /// The digits' scaling ends the inverse transform.
  void mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) override;
  /// One kernel sums all digits against both parts of the key, and reduces once.
  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) override;
  /// The same kernel, gathering the automorphism as it reads.
  void rotated_product(const Polys& out, const Polys& digits, const Polys& body, u32 galois,
                       const Polys& key, const KeySwitchPlan& plan, bool first) override;
  /// One kernel for all key digits, which reads each operand once.
  void key_matrix(const Polys& out, const Polys& digits, const Polys& key,
                  const KlssPlan& plan) override;
  /// The scaling ends the inverse transform; the subtraction and division end the forward one.
  void divide(const Polys& out, const Polys& x, const Division& division) override;

  void synchronize() override { device_->synchronize(); }
  void mark() override { device_->mark(); }
  std::vector<double> intervals() override { return device_->intervals(); }
  void begin_stage(const char* name) override;
  void end_stage() override;
  std::map<std::string, double> statistics() override { return device_->statistics(); }
  std::string description() const override;
  std::map<std::string, double> ceilings() override;

 protected:
  const std::shared_ptr<Device>& device() const { return device_; }
  const Transforms& transforms() const { return transforms_; }
  /// Empty on a power-of-two ring.
  std::optional<Bluestein>& bluestein() { return bluestein_; }

  // For a backend with storage of its own: contiguous polynomials, as this one holds them.

  Polys words(const Basis& basis, int count) { return CudaBackend::allocate(basis, count); }
  Polys words_like(const Polys& x) { return words(x.basis(), x.count()); }
  Polys uploaded(const Polys& like, std::span<const u64> residues);
  static void read_words(std::span<u64> residues, const Polys& words);

  /// The element-wise kernels for views of type V. Include elementwise.cuh.
  template <class V>
  elementwise::Kernels<V> kernels() const {
    return {device_, ring(), transforms_.tables().primes};
  }

  /// Rows of slots, uploaded and taken through every `encoding_butterfly`.
  Buffer<Slot> transformed(std::span<const Slot> slots);

  /// The inverse transform, then a plan's `prepare` map.
  void inverse_prepared(const Polys& out, const Polys& x, const Affine& prepare);
  /// The last pass of a division, given its correction after the column pass.
  template <class V>
  void finish_division(const Polys& out, const Polys& staged, const Polys& x,
                       const Division& division) {
    const auto passes = transforms_.passes<V>();
    passes.forward_rows(out.on(division.kept), staged, kept_factors(division), x);
    passes.forward_rows(out.on(without(out.basis(), division.kept)), staged);
  }

  // Tables in device memory, each made once.

  /// Those of `slot_twiddles`.
  const Slot* device_slot_twiddles();
  /// A plan's `prepare` map on `basis`, to end an inverse transform.
  const Factor* prepare_factors(const Basis& basis, const Affine& prepare);
  /// The factors of a division's kept limbs.
  const Factor* kept_factors(const Division& division);
  /// For `convert_group`.
  const SplitWord* matrix_of(const Conversion& conversion);

 private:
  std::shared_ptr<Device> device_;
  Transforms transforms_;
  std::optional<Bluestein> bluestein_;
  Buffer<Slot> slot_twiddles_;
  TableCache<Buffer<Factor>> factors_;
  TableCache<Buffer<SplitWord>> matrices_;
};

}  // namespace cipherbench::cuda
