// Kernel fusion, and its absence. Each product's kernel is written once, over the steps that it
// takes. Apart, the steps hand each lane's pieces and sums on through device memory.
#pragma once

#include <array>

#include "cipherbench/backend.hpp"
#include "cipherbench/cuda/batched_view.cuh"

namespace cipherbench::tensorfhe {

enum class Step : std::uint8_t { all, split, multiply, merge };

/// The memory between the steps, for the blocks of one launch.
struct Scratch {
  u32 first_block;
  std::uint8_t *pieces, *sums;
  u32 piece_bytes, sum_bytes;  ///< Of each thread.
};

/// A thread's share of the scratch. Its values are found by their offset in bytes.
template <Step S, class Word>
class Tape {
 public:
  static constexpr bool kSplits = S == Step::all || S == Step::split;
  static constexpr bool kMultiplies = S == Step::all || S == Step::multiply;
  static constexpr bool kMerges = S == Step::all || S == Step::merge;

  __device__ explicit Tape(const Scratch& scratch) : scratch_(scratch) {}

  /// In the whole product, of which a launch may be a part.
  __device__ u32 block() const { return scratch_.first_block + blockIdx.x; }

  /// What split() gives, or gave in the step before. The merging step may not ask.
  template <class Split>
  __device__ __forceinline__ auto pieces(u32 offset, const Split& split) const {
    decltype(split()) found;
    if constexpr (kSplits) found = split();
    hand_over<Step::split>(found, scratch_.pieces, scratch_.piece_bytes, offset);
    return found;
  }

  /// Takes the sums from the multiplying step to the merging one.
  template <class Sums>
  __device__ __forceinline__ void pass(u32 number, Sums& sums) const {
    if constexpr (S != Step::split) {
      hand_over<Step::multiply>(sums, scratch_.sums, scratch_.sum_bytes, number * sizeof sums);
    }
  }

 private:
  template <Step Writer, class T>
  __device__ __forceinline__ static void hand_over(T& value, std::uint8_t* memory, u32 bytes,
                                                   u32 offset) {
    if constexpr (S != Step::all) {
      const u64 warp = (u64{blockIdx.x} * blockDim.x + threadIdx.x) / 32;
      Word* own = reinterpret_cast<Word*>(memory + (warp * bytes + offset) * 32) + threadIdx.x % 32;
      struct Words {
        Word at[sizeof(T) / sizeof(Word)];
      } words;
      if constexpr (S == Writer) words = cuda::same_bits<Words>(value);
#pragma unroll
      for (u32 i = 0; i < sizeof(T) / sizeof(Word); ++i) {
        S == Writer ? own[32 * i] = words.at[i] : words.at[i] = own[32 * i];
      }
      value = cuda::same_bits<T>(words);
    }
  }

  const Scratch& scratch_;
};

/// Launches a product as one kernel or as three.
struct Launcher {
  /// Of scratch for one launch: far more than L2 holds, and far less than a batch may need.
  static constexpr std::size_t kMostScratchBytes = std::size_t{1} << 30;

  Backend& backend;
  std::shared_ptr<cuda::Device> device;
  const cuda::Prime* table;
  bool fuse;

  void launch(auto kernel, const cuda::Grid& grid, const auto&... arguments) const {
    constexpr std::size_t kAlwaysAllowed = 48 << 10;
    if (grid.shared_bytes > kAlwaysAllowed) device->allow_shared(kernel, grid.shared_bytes);
    device->launch(kernel, grid, arguments...);
  }

  /// `kernels` has one for each Step, and the grid is a line. Apart, the steps are the stages
  /// "NAME split", "NAME multiply" and "NAME merge".
  template <class Work>
  void run(const std::string& name, const std::array<void (*)(Work, Scratch), 4>& kernels,
           cuda::Grid grid, u32 piece_bytes, u32 sum_bytes, const Work& work) const {
    if (fuse) return launch(kernels[0], grid, work, Scratch{});
    const std::size_t blocks = grid.blocks.x, bytes = grid.threads * (piece_bytes + sum_bytes);
    const std::size_t most = std::clamp<std::size_t>(kMostScratchBytes / bytes, 1, blocks);
    const cuda::Buffer<std::uint8_t> pieces(device, most * grid.threads * piece_bytes);
    const cuda::Buffer<std::uint8_t> sums(device, most * grid.threads * sum_bytes);
    for (u32 first = 0; first < blocks; first += most) {
      grid.blocks.x = std::min(most, blocks - first);
      for (int step = 0; const char* suffix : {" split", " multiply", " merge"}) {
        const Stage stage(backend, (name + suffix).c_str());
        launch(kernels[++step], grid, work,
               Scratch{first, pieces.data(), sums.data(), piece_bytes, sum_bytes});
      }
    }
  }
};

}  // namespace cipherbench::tensorfhe

/// The four forms of a kernel whose parameters are a Step and then these.
#define CB_STEPS(kernel, ...)                                                 \
  std::array {                                                                \
    kernel<Step::all, __VA_ARGS__>, kernel<Step::split, __VA_ARGS__>,         \
        kernel<Step::multiply, __VA_ARGS__>, kernel<Step::merge, __VA_ARGS__> \
  }
