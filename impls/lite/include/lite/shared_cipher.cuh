// AES on a block that several lanes need. A warp pays for each lookup instruction even if all its
// lanes read one entry, so the lanes divide a round's 16 lookups among them.
#pragma once

#include "lite/blocks.cuh"

namespace lite::detail {

/// Whether each half of the warp has all its addresses in one data unit. The whole warp calls it.
__device__ __forceinline__ bool halves_share_units(const DeviceDomain& domain,
                                                   std::uint64_t address) {
  const std::uint64_t unit = address >> domain.unit_shift;
  return __ballot_sync(kWholeWarp, unit != __shfl_sync(kWholeWarp, unit, 0, 16)) == 0;
}

/// AES on one block for each group of four among `lanes`, which all of the group are given. Each
/// lane works out one column of the state, and returns its own word of the result.
template <Direction D>
__device__ __forceinline__ std::uint32_t aes_by_columns(unsigned lanes, const Schedule& key,
                                                        const Block& block, int rounds) {
  const int column = lane() % 4;
  const auto source = [&](int row) {
    return (column + (D == Direction::encrypt ? 1 : 3) * row) % 4;
  };
  std::uint32_t words[4];  // Those from which ShiftRows brings each row's byte.
#pragma unroll
  for (int row = 0; row < 4; ++row)
    words[row] = element<std::uint32_t>(block ^ key.keys[0], source(row));
  const auto byte = [&](int row) { return __byte_perm(words[row], 0, 0x4440 + row); };
#pragma unroll 1
  for (int round = 1; round < rounds; ++round) {
    std::uint32_t own = element<std::uint32_t>(key.keys[round], column);
#pragma unroll
    for (int row = 0; row < 4; ++row) own ^= __ldg(&kImage.columns[int(D)][row][byte(row)]);
    words[0] = own;
#pragma unroll
    for (int row = 1; row < 4; ++row) words[row] = __shfl_sync(lanes, own, source(row), 4);
  }
  std::uint32_t own = element<std::uint32_t>(key.keys[kRounds], column);
#pragma unroll
  for (int row = 0; row < 4; ++row)
    own ^= std::uint32_t{__ldg(&kImage.substitutes[int(D)][byte(row)])} << (8 * row);
  return own;
}

/// AES on one block for each half of the warp, which all its lanes are given and all get back.
__device__ __forceinline__ Block encrypt_together(const Schedule& key, const Block& block,
                                                  int rounds) {
  // A lane looks up one row of one column, and keeps the word from which ShiftRows brings that
  // byte.
  const int row = lane() % 4, source = (lane() / 4 + row) % 4;
  std::uint32_t word = element<std::uint32_t>(block ^ key.keys[0], source);
  const auto byte = [&] { return __byte_perm(word, 0, 0x4440 + row); };
  const auto end_round = [&](std::uint32_t entry, const Block& round_key) {
    word = element<std::uint32_t>(round_key, source);
#pragma unroll
    for (int i = 0; i < 4; ++i) word ^= __shfl_sync(kWholeWarp, entry, 4 * source + i, 16);
  };
#pragma unroll 1
  for (int round = 1; round < rounds; ++round) {
    end_round(__ldg(&kImage.columns[0][row][byte()]), key.keys[round]);
  }
  end_round(std::uint32_t{__ldg(&kImage.substitutes[0][byte()])} << (8 * row), key.keys[kRounds]);
  Block result;
#pragma unroll
  for (int i = 0; i < 4; ++i) result.words[i] = __shfl_sync(kWholeWarp, word, 4 * i, 16);
  return result;
}

}  // namespace lite::detail
