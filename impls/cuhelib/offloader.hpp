// The steps of HElib that BoostCom sends to the GPU, on plain arrays in host memory. Nothing here
// depends on HElib, so the steps can be tested without it.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "cipherbench/embedding.hpp"
#include "cipherbench/plugin.hpp"

namespace cipherbench::cuhelib {

/// The ring of one of HElib's contexts.
struct HostRing {
  u32 order;  ///< m, which is not a power of two.
  std::vector<u64> primes;
  /// For each prime, the root of order m at whose powers polynomials are evaluated.
  std::vector<u64> roots;
};

/// Polynomials in evaluation form, as HElib holds them: each row lies apart in memory. A row has a
/// value for every unit modulo m, in ascending order.
template <class Word>
struct Matrices {
  Basis primes;
  std::vector<Word*> rows;  ///< Indexed [polynomial][position in `primes`].
};

/// Calls a task for each number below a count, perhaps on several threads.
using ForEach = std::function<void(int, const std::function<void(int)>&)>;

/// A key-switching key in device memory. It must not outlive its Offloader.
class ResidentKey {
 public:
  ResidentKey() = default;
  ResidentKey(const ResidentKey&) = delete;
  ResidentKey& operator=(const ResidentKey&) = delete;
  virtual ~ResidentKey() = default;
};

/// Every step uploads its operands, runs its kernels, downloads its result and waits. Any number of
/// threads may call at once, and each then has a stream and buffers to itself. A step throws
/// std::invalid_argument if its operands do not fit the ring or each other.
class Offloader {
 public:
  Offloader() = default;
  Offloader(const Offloader&) = delete;
  Offloader& operator=(const Offloader&) = delete;
  virtual ~Offloader() = default;

  /// The length of a row.
  virtual std::size_t degree() const = 0;

  /// BluesteinNTT: evaluates a polynomial of at most m coefficients, which gives one row.
  virtual void forward(int prime, std::span<u64> row, std::span<const u64> coefficients) = 0;
  /// Gives the polynomial that has this row, reduced modulo the cyclotomic polynomial.
  virtual void inverse(int prime, std::span<u64> coefficients, std::span<const u64> row) = 0;
  /// BluesteinFFT: the forward complex transform of any length. It may work in place.
  virtual void dft(std::span<Complex> out, std::span<const Complex> signal) = 0;
  /// Replaces each value of a by its sum, difference or product with that of b.
  virtual void combine(Operator op, const Matrices<u64>& a, const Matrices<const u64>& b,
                       const ForEach& for_each) = 0;

  /// Uploads a key, which has two polynomials for each digit.
  virtual std::unique_ptr<ResidentKey> keep(const Matrices<const u64>& key) = 0;
  /// HE-Booster's fused step: the sums of the digits' products with each part of a key.
  virtual void key_product(const Matrices<u64>& sums, const Matrices<const u64>& digits,
                           const ResidentKey& key, const ForEach& for_each) = 0;

  /// "launches", and "peak_device_bytes", which its own pools have reserved. That leaves out CUDA's
  /// context, and the cells that a sweep has set up beside this one. No step may be running.
  virtual std::map<std::string, double> statistics() = 0;
  /// Open and close a range of this thread in a profiler's trace.
  virtual void begin_range(const char* name) = 0;
  virtual void end_range() = 0;
};

/// What the CUDA library exports as `cipherbench_make_offloader`. It sets up streams and buffers
/// for the settings' threads, and reads the options `layout_transformation`, `branch_removal`,
/// `plan_reuse` and `offload_norms`.
using OffloaderFactory = Offloader* (*)(const HostRing&, const Settings&);

}  // namespace cipherbench::cuhelib
