// The `cpu` variant: threads over limbs, with vector kernels chosen for each prime at run time.
#pragma once

#include <optional>

#include "cipherbench/embedding.hpp"
#include "cipherbench/plugin.hpp"
#include "host_memory.hpp"
#include "limb_kernels.hpp"

namespace cipherbench::cpu {

class CpuBackend : public Backend {
 public:
  struct Options {
    int threads;
    std::string simd;  ///< auto, avx512 or portable.
    bool fuse;
    bool measure_norms;
  };

  CpuBackend(const Ring& ring, const Recipe& recipe, const Options& options);

  Polys allocate(const Basis& basis, int count) override;
  void upload(const Polys& out, std::span<const u64> residues) override;
  void download(std::span<u64> residues, const Polys& x) override;
  void lift(const Polys& out, std::span<const i64> integers) override;
  void sample(const Polys& out, const Sampling& sampling) override;
  void copy(const Polys& out, const Polys& x) override;
  void forward(const Polys& out, const Polys& x) override;
  void inverse(const Polys& out, const Polys& x) override;
  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) override;
  void affine(const Polys& out, const Polys& x, const Affine& map) override;
  void automorphism(const Polys& out, const Polys& x, u32 galois) override;
  void convert(const Polys& out, const Polys& prepared, const Conversion& conversion) override;

  void weighted_sum(const Polys& out, std::span<const Polys> xs,
                    std::span<const i64> weights) override;
  void multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                           std::span<const Polys> plains, bool first) override;
  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) override;
  void convolve(const Polys& out, const Polys& x, const Filters& filters) override;
  void key_product(const Polys& out, const Polys& x, const Polys& key,
                   const KeySwitchPlan& plan) override;
  void divide(const Polys& out, const Polys& x, const Division& division) override;
  void switch_key(const Polys& out, const Polys& x, const Polys& key,
                  const KeySwitchPlan& plan) override;
  void multiply(const Polys& out, const Polys& a, const Polys& b, const Polys& key,
                const KeySwitchPlan& plan) override;

  /// Its conversions have no rounding error, and so no norm is measured.
  void recover(const Polys& out, const Polys& x, const Recovery& recovery) override;
  std::vector<double> norms(std::span<const double> coefficients) override;

  /// Measures the norms that are still queued.
  void synchronize() override;
  /// With measured norms, "largest_norm": in multiples of the root mean square that bounds assume.
  std::map<std::string, double> statistics() override;
  std::string description() const override;
  std::map<std::string, double> ceilings() override;

 protected:
  /// Values that a kernel takes at a time when several passes should share the first-level cache.
  static constexpr std::size_t kChunk = 256;

  /// Transforms each in place, for `norms`.
  virtual void dft(std::span<std::vector<Complex>> signals);

  static u64* at(const Polys& x, int poly, int limb) { return HostStorage::limb(x, poly, limb); }
  const LimbKernels& kernels(const Polys& x, int limb) const { return *kernels_[x.basis()[limb]]; }

  /// Calls task(0) to task(count - 1) on the threads. Tasks must not throw.
  template <class Task>
  void parallel(int count, const Task& task) const {
#pragma omp parallel for schedule(dynamic) num_threads(threads_)
    for (int i = 0; i < count; ++i) task(i);
  }

  /// Calls task(poly, limb) for every limb of x; limbs of one prime are adjacent in time.
  template <class Task>
  void each_limb(const Polys& x, const Task& task) const {
    parallel(x.count() * x.limbs(), [&](int i) { task(i % x.count(), i / x.count()); });
  }

 private:
  class Operand;

  /// The part of a limb that one tail of a transform covers.
  struct Piece {
    int poly;
    int prime;
    std::size_t start;
    std::size_t node;
  };

  /// The bits in the largest of these primes.
  int widest(const Basis& basis) const;
  template <class Task>
  void each_piece(const Basis& basis, int count, const Task& task) const;
  void convert_staged(const Polys& out, const Polys& staged, const Conversion& conversion);
  /// Room for so many polynomials whose norms are to be measured; null if none are.
  double* queue_fractions(int count);
  /// What n positions of a conversion's input stand for, as a fraction of its modulus, over the
  /// root mean square of such a polynomial's values.
  void write_fractions(double* out, LimbKernels::Operands prepared, const Conversion& conversion,
                       std::size_t start, std::size_t n) const;
  /// Each digit of the operand's last part on the limbs that are not its own, staged.
  std::vector<Polys> raise_digits(const Operand& operand, const KeySwitchPlan& plan);
  void switch_operand(const Polys& out, const Operand& operand, const Polys& key,
                      const KeySwitchPlan& plan);
  template <class Finish>
  void sum_pieces(const Basis& basis, const Operand& operand, const std::vector<Polys>& raised,
                  const Polys& key, const KeySwitchPlan& plan, const Finish& finish) const;

  int threads_;
  bool fuse_;
  bool measure_norms_;
  std::size_t limb_size_;
  /// Pieces in a limb. A small transform, or Bluestein's, is not split.
  int pieces_ = ring().is_power_of_two() && limb_size_ >= 4 * LimbKernels::kTile ? 4 : 1;
  std::size_t piece_size_ = limb_size_ / pieces_;
  std::shared_ptr<HostPool> pool_ = std::make_shared<HostPool>();
  std::vector<std::unique_ptr<LimbKernels>> kernels_;
  std::map<u32, std::vector<u32>> automorphisms_;
  std::vector<u32> units_ = ring().units();
  std::optional<Dft> dft_;
  std::vector<double> fractions_;  ///< Indexed [polynomial][position].
  int queued_ = 0;
  std::vector<std::vector<Complex>> signals_;
  double largest_norm_ = 0;
};

}  // namespace cipherbench::cpu
