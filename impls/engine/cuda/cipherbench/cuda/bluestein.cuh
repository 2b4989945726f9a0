// The transforms of a ring whose order is not a power of two.
#pragma once

#include <algorithm>
#include <tuple>

#include "cipherbench/cuda/convolution.cuh"
#include "cipherbench/cuda/transforms.cuh"

namespace cipherbench::cuda {

/// Three launches: the first chirp and the columns; the rows, the kernel and the rows back; and
/// the columns back with the second chirp.
class Bluestein {
 public:
  Bluestein(std::shared_ptr<Device> device, const Ring& ring, const Transforms& transforms,
            int threads);

  /// The same tables, with launches on another stream.
  Bluestein on(std::shared_ptr<Device> device) const {
    Bluestein other = *this;
    other.device_ = std::move(device);
    return other;
  }

  /// Makes every exchange between threads wait for their whole block, which is never needed.
  void use_block_barriers() { block_barriers_ = true; }

  // All may work in place. Tables of factors are indexed by prime.

  /// Adds factor * addend on the limbs that have a factor other than zero.
  void forward(const Polys& out, const Polys& x, const Factor* factors = nullptr,
               const View& addend = {}) const;
  /// Ends with the affine map of `factors`, if any.
  void inverse(const Polys& out, const Polys& x, const Factor* factors = nullptr) const;
  /// Finishes `mod_up`: transforms the converted limbs of all digits, and copies their own from x.
  void forward_digits(const Polys& digits, const Polys& x, const KeySwitchPlan& plan) const;

  // A transform in two parts, for a variant that fuses other work into its ends.

  /// A transform that lacks only its last launch.
  struct Begun {
    Polys staged;
    bool forward;
    OwnLimbs own;
  };

  /// What the last launch does besides the chirp. It copies a digit's own limbs from `other`.
  struct Ending {
    enum class Kind : std::uint8_t { add, affine } kind;
    const Factor* factors;
    View other;
  };

  template <class Source>
  Begun begin(const Basis& basis, int count, const Source& source, bool forward,
              const OwnLimbs& own = {}) const {
    const Blocks& blocks = ring_.blocks();
    const std::size_t size = std::max(blocks.inputs, blocks.outputs) * ring_.transform_size();
    const auto storage = std::make_shared<DeviceStorage>(device_, count * basis.size(), size);
    const Begun begun{Polys(storage, basis, count), forward, own};
    const auto launch = [&]<class A, int LogDegree, int Live>(const Grid& grid,
                                                              const Convolution<A>& c) {
      device_->launch(chirp_columns_kernel<A, LogDegree, Live, Source>, grid, c, source);
    };
    on_columns(begun, count, blocks.inputs, blocks.input_size, launch);
    convolve_rows(begun);
    return begun;
  }

  /// The same for the raised digits of a batch, one digit after another.
  template <class Source>
  Begun begin_digits(const Source& source, int batch, const KeySwitchPlan& plan) const {
    OwnLimbs own{{}, static_cast<u32>(batch)};
    for (std::size_t d = 0; d < plan.digits.size(); ++d) {
      for (const int prime : plan.digits[d].raise.from) own.digit.at[prime] = d + 1;
    }
    return begin(plan.extended, batch * plan.digits.size(), source, /*forward=*/true, own);
  }

  void end(const Polys& out, const Begun& begun, const Ending& ending) const;

  /// Calls launch.operator()<A, LogDegree, Live>(grid, convolution) for each arithmetic that is
  /// used. The grid covers the output blocks of so many polynomials.
  template <class Launch>
  void each_last_launch(const Begun& begun, int polys, const Launch& launch) const {
    const Blocks& blocks = ring_.blocks();
    const u32 last = ring_.limb_size() - (blocks.outputs - 1) * blocks.output_size;
    on_columns(begun, polys, blocks.outputs, std::max(blocks.output_size, last), launch);
  }

 private:
  void convolve_rows(const Begun& begun) const;

  /// The same for so many blocks of each limb, of which none has more than `longest` values.
  template <class Launch>
  void on_columns(const Begun& begun, int polys, u32 blocks, u32 longest,
                  const Launch& launch) const {
    const bool is_usual = longest <= ring_.transform_size() / kHeld * kUsuallyLive;
    transforms_.by_arithmetic(begun.staged.basis(), [&]<class A>(const Basis& primes) {
      Grid grid = transforms_.grid(polys, primes);
      grid.blocks.y *= blocks;
      const Convolution<A> c = convolution<A>(begun, primes);
      with_log_degree(ring_.log_transform_size(), [&]<int LogDegree>() {
        is_usual ? launch.template operator()<A, LogDegree, kUsuallyLive>(grid, c)
                 : launch.template operator()<A, LogDegree, kHeld>(grid, c);
      });
    });
  }

  template <class A>
  Convolution<A> convolution(const Begun& begun, const Basis& primes) const {
    const auto* tables = std::get<Buffer<typename A::Twiddle>>(tables_).data();
    return {transforms_.tables(),
            list_of(primes),
            ring_.blocks(),
            begun.staged,
            tables + (begun.forward ? table_size() : 0),
            static_cast<u32>(2 * table_size()),
            begun.own,
            block_barriers_};
  }

  /// Indexed [prime][direction], then `before`, `after` and `kernel` of Chirps in a row.
  template <class A>
  Buffer<typename A::Twiddle> chirp_tables(int threads) const;
  std::size_t table_size() const {
    return 2 * ring_.limb_size() +
           ring_.blocks().inputs * ring_.blocks().outputs * ring_.transform_size();
  }

  std::shared_ptr<Device> device_;
  const Ring& ring_;
  const Transforms& transforms_;
  std::tuple<Buffer<Shoup>, Buffer<double>> tables_;
  bool block_barriers_ = false;
};

}  // namespace cipherbench::cuda
