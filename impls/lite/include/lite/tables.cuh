// AES-128 on a GPU, with its tables in cached global memory or copied for each bank of shared
// memory.
#pragma once

#include "lite/intrinsics.cuh"

namespace lite {

/// Round keys in a form that a kernel takes as an argument.
struct Schedule {
  Schedule() = default;
  explicit Schedule(const RoundKeys& from) {
    for (int round = 0; round <= kRounds; ++round) {
      keys[round] = from[round];
      for (int i = 0; i < 4; ++i) turned[round].words[i] = std::rotl(from[round].words[i], 16);
    }
  }

  Block keys[kRounds + 1];
  Block turned[kRounds + 1];  ///< Each word rotated by 16 bits.
};

namespace detail {

/// Indexed by direction, and the columns then by row.
struct alignas(128) TableImage {
  std::uint32_t columns[2][4][256];
  std::uint8_t substitutes[2][256];
};

constexpr TableImage make_image() {
  TableImage image{};
  for (int d = 0; d < 2; ++d) {
    const Tables& tables = d == 0 ? kTables<Direction::encrypt> : kTables<Direction::decrypt>;
    for (int x = 0; x < 256; ++x) {
      image.substitutes[d][x] = tables.substitutes[x];
      for (int r = 0; r < 4; ++r) image.columns[d][r][x] = std::rotl(tables.columns[x], 8 * r);
    }
  }
  return image;
}

static __device__ const TableImage kImage = make_image();

/// The column from which ShiftRows brings a row's byte.
template <Direction D>
__device__ __forceinline__ std::uint32_t shifted(const Block& state, int column, int row) {
  return state.words[(column + (D == Direction::encrypt ? 1 : 3) * row) % 4];
}

}  // namespace detail

/// The thesis's choice: four tables for each direction, read through the cache. They need no
/// set-up.
struct CachedTables {
  static constexpr int kUnroll = 1;

  template <Direction D>
  __device__ __forceinline__ Block round(const Block& state, const Schedule& key, int r) const {
    Block next = key.keys[r];
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const std::uint32_t byte =
          __byte_perm(detail::shifted<D>(state, i / 4, i % 4), 0, 0x4440 + i % 4);
      next.words[i / 4] ^= __ldg(&detail::kImage.columns[int(D)][i % 4][byte]);
    }
    return next;
  }

  template <Direction D>
  __device__ __forceinline__ Block last_round(const Block& state, const Schedule& key) const {
    Block next = key.keys[kRounds];
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const std::uint32_t byte =
          __byte_perm(detail::shifted<D>(state, i / 4, i % 4), 0, 0x4440 + i % 4);
      const std::uint32_t image = __ldg(&detail::kImage.substitutes[int(D)][byte]);
      next.words[i / 4] ^= image << (8 * (i % 4));
    }
    return next;
  }
};

/// The same tables for a cipher that may stop early. Below ten rounds it is insecure, and its two
/// directions do not undo each other, so it only shows what a cheaper cipher would cost.
struct FewerRounds : CachedTables {
  int rounds;
};

/// `wide` has a copy for each lane, so no lookup waits for another. `narrow` has one for every two.
enum class Layout : std::uint8_t { wide, narrow };

/// Tables in shared memory. An entry takes 256 bytes, with all its copies for rows 0 and 1, so one
/// byte permutation turns a word of the state into an address. Rows 2 and 3 are those, rotated.
class SharedTables {
 public:
  static constexpr int kUnroll = kRounds - 1;

  __host__ __device__ static constexpr int bytes(Layout layout) {
    return layout == Layout::wide ? 2 * (kRegion + kWideSubstitutes) : kRegion + 2 * 256;
  }

  /// All threads of the block call it. `shared` has bytes(layout), aligned to 16.
  __device__ __forceinline__ SharedTables(char* shared, Layout layout)
      : SharedTables(filled(detail::uniform(shared), layout)) {
    for (const char*& table : substitutes_) table = detail::uniform(table);
    fill(shared, layout == Layout::wide);
    __syncthreads();
  }

  /// Tables that the block has already made there.
  __device__ __forceinline__ static SharedTables filled(const char* shared, Layout layout) {
    const bool wide = layout == Layout::wide;
    SharedTables tables;
    tables.columns_ = shared;
    tables.banks_ = wide ? 0x04040404U * lane() : 0;
    tables.low_bits_ = wide ? 0x83838383 : 0xffffffff;
    tables.high_bits_ = wide ? 0x1f1f1f1f : 0;
#pragma unroll
    for (int d = 0; d < 2; ++d) {
      tables.offsets_[d] = 0x0404 * (threadIdx.x & (wide ? 31 : 15)) +
                           (wide ? 0x8000 + 0x10000 * d : 0x4000 + 0x8080 * d);
      tables.substitutes_[d] =
          shared + (wide ? 2 * kRegion + d * kWideSubstitutes : kRegion + d * 256);
    }
    return tables;
  }

  template <Direction D>
  __device__ __forceinline__ Block round(const Block& state, const Schedule& key, int r) const {
    Block next;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto entry = [&](int row) {
        const std::uint32_t at = __byte_perm(detail::shifted<D>(state, i, row), offsets_[int(D)],
                                             0x7604 + 16 * row + row % 2);
        return *reinterpret_cast<const std::uint32_t*>(columns_ + at);
      };
      const std::uint32_t lower = entry(2) ^ entry(3) ^ key.turned[r].words[i];
      next.words[i] = entry(0) ^ entry(1) ^ __byte_perm(lower, 0, 0x1032);
    }
    return next;
  }

  /// Bits 2 to 6 of a byte choose a line of the wide table, and their place is the lane's bank.
  template <Direction D>
  __device__ __forceinline__ Block last_round(const Block& state, const Schedule& key) const {
    Block low, high, next;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      low.words[i] = (state.words[i] & low_bits_) | banks_;
      high.words[i] = (state.words[i] >> 2) & high_bits_;
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      std::uint32_t column = 0;
#pragma unroll
      for (int row = 0; row < 4; ++row) {
        const std::uint32_t at = detail::permute(
            detail::shifted<D>(low, i, row), detail::shifted<D>(high, i, row), 0xcc40 + 0x11 * row);
        column += std::uint32_t{std::uint8_t(substitutes_[int(D)][at])} << (8 * row);
      }
      next.words[i] = column ^ key.keys[kRounds].words[i];
    }
    return next;
  }

 private:
  static constexpr int kRegion = 256 * 256, kWideSubstitutes = 32 * 256;

  SharedTables() = default;

  __device__ __forceinline__ static void fill(char* shared, bool wide) {
    const auto* words = reinterpret_cast<const std::uint32_t*>(detail::kImage.substitutes);
    Block* const blocks = reinterpret_cast<Block*>(shared);
    const int columns = (wide ? 2 : 1) * kRegion / 16;
#pragma unroll 4
    for (int n = threadIdx.x; n < columns; n += blockDim.x) {
      const int d = wide ? n / 4096 : n / 8 % 2, row = n / (wide ? 8 : 4) % 2;
      const std::uint32_t entry = detail::kImage.columns[d][row][n / 16 % 256];
      blocks[n] = {entry, entry, entry, entry};
    }
    for (int n = threadIdx.x; n < (wide ? 2 * kWideSubstitutes : 2 * 256) / 16; n += blockDim.x) {
      const std::uint32_t* from =
          words + (wide ? n / 512 * 64 + n / 8 % 2 * 32 + n / 16 % 32 : 4 * n);
      const int step = wide ? 0 : 1;
      blocks[columns + n] = {from[0], from[step], from[2 * step], from[3 * step]};
    }
  }

  const char* columns_;
  const char* substitutes_[2];
  std::uint32_t offsets_[2];  ///< In bytes 0 and 1, this lane's copies. In byte 2, the region.
  std::uint32_t low_bits_, high_bits_, banks_;
};

/// Decryption takes the keys that `invert_keys` gives. The loop over the rounds is unrolled
/// up to `kMost` times, and so may be kept short.
template <Direction D, int kMost = kRounds, class AnyTables>
__device__ __forceinline__ Block aes(const AnyTables& tables, const Schedule& key, Block state) {
  [[maybe_unused]] constexpr int kUnroll = kMost < AnyTables::kUnroll ? kMost : AnyTables::kUnroll;
  int rounds = kRounds;
  if constexpr (std::is_same_v<AnyTables, FewerRounds>) rounds = tables.rounds;
  state = state ^ key.keys[0];
#pragma unroll kUnroll
  for (int round = 1; round < rounds; ++round) state = tables.template round<D>(state, key, round);
  return tables.template last_round<D>(state, key);
}

}  // namespace lite
