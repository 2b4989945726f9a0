// Our policy for LITE's benchmarks. Every pass of the cipher should have 32 different blocks: a
// lane moves a whole block, tweaks are kept, and a gather decrypts each block once.
//
// On an H100 most of these kernels keep the integer unit or the shared memory 60% to 85% busy, and
// the cipher needs both. So a kernel's own indexing and staging add to the cipher's time, and do
// not hide behind it. These ideas each gained under 3% on the mean of lite-large. They were timed
// outside the harness.
// - Forming the tables' addresses with dp2a, which spares the integer unit, makes mm spill.
// - Two buffers for a tile, with half the warps decrypting while the rest multiply, gains 13% on mm
//   but makes it spill.
// - 24 warps in a block gain up to 10%, but make the graph kernels spill.
// - Prefetching an atomic's block, and keeping each lane's last tweak, gain nothing.
#pragma once

#include "lite_kernels/plain.cuh"
#include "tweak_cache.cuh"

namespace lite_kernels {

/// With kInline, each access has its own copy of the cipher, which is faster if there are few.
template <bool kInline>
class Encrypted : public Plain<4> {
 public:
  static constexpr int kBatch = 1;
  static constexpr bool kEncrypts = true;
  static constexpr int kBlocksPerProcessor = 1;

  struct Settings {
    Settings(const Request& request, int available) {
      const bool fits = available >= lite::SharedTables::bytes(lite::Layout::wide) + 64 * 1024;
      const bool wide = fits && request.options.at("tables") != "narrow";
      layout = wide ? lite::Layout::wide : lite::Layout::narrow;
    }
    __host__ __device__ int shared_bytes() const {
      return cipher::kTablesAt + lite::SharedTables::bytes(layout);
    }
    void before_launch(const Context& context) const { cipher::choose(context.domain, layout); }

    lite::Layout layout;
  };

  struct alignas(16) Scratch {
    Block plain[32];
    std::uint32_t blocks[128];
    std::uint8_t table[256];
  };

  __device__ Encrypted(const Context& context, const Settings&, char* shared) : Plain(context) {
    cipher::fill_tables(shared);
  }

  __device__ lite::SharedTables tables() const { return cipher::tables(); }

  template <class T>
  __device__ __forceinline__ Pack<T, 4> open(const Array<T>& array, int index,
                                             const Pack<T, 4>& fetched) {
    return array.encrypted ? transform<kDecrypt>(array, index, fetched) : fetched;
  }

  template <class T>
  __device__ __forceinline__ void store(const Array<T>& array, int index, const Pack<T, 4>& pack) {
    Plain::store(array, index, array.encrypted ? transform<kEncrypt>(array, index, pack) : pack);
  }

  template <class T>
  __device__ __forceinline__ T read(const Array<T>& array, int index) {
    if (!array.encrypted) return Plain::read(array, index);
    if (!any(index >= 0)) return {};
    const Block stored = index < 0 ? Block{} : context_.arena[array.block(index)];
    return lite::element<T>(transform<kDecrypt>(array, index, stored), array.slot(index));
  }

  template <class T>
  __device__ __forceinline__ void put(const Array<T>& array, int index, const T& value) {
    if (!array.encrypted) return Plain::put(array, index, value);
    if (!any(index >= 0)) return;
    const Block stored = transform<kEncrypt>(array, index, lite::with_element({}, 0, value));
    if (index >= 0) context_.arena[array.block(index)] = stored;
  }

  template <class T>
  __device__ __forceinline__ Pack<T, 4> gather(const Array<T>& array, const Pack<int, 4>& indices,
                                               Scratch& scratch) {
    if (!array.encrypted) return Plain::gather(array, indices, scratch);
    Pack<int, 4> places;
    const int count = list_blocks(
        pack_of<4>([&](int k) { return indices[k] < 0 ? kNoBlock : array.block(indices[k]); }),
        places, scratch);
    Pack<T, 4> values{};
    Block ahead = lane() < count ? context_.arena[scratch.blocks[lane()]] : Block{};
#pragma unroll 1
    for (int n = lane(); n - lane() < count; n += 32) {
      const Block stored = ahead;
      if (n + 32 < count) ahead = context_.arena[scratch.blocks[n + 32]];
      scratch.plain[lane()] =
          transform<kDecrypt>(n < count ? scratch.blocks[n] : 0, n < count, stored);
      __syncwarp();
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        if (indices[k] < 0 || places[k] / 32 != n / 32) continue;
        values[k] =
            reinterpret_cast<const T*>(scratch.plain + places[k] % 32)[array.slot(indices[k])];
      }
      __syncwarp();
    }
    return values;
  }

  template <class Change>
  __device__ __forceinline__ bool try_update(std::uint32_t block, bool active,
                                             const Change& change) {
    const Block mask = this->mask(block, active);
    Block* const at = context_.arena + block;
    const Block seen = active ? lite::detail::load_whole(at) : Block{};
    const Block old = cipher::apply<kDecrypt>(seen, mask), next = active ? change(old) : old;
    if (!any(!lite::same(old, next))) return true;
    const Block stored = cipher::apply<kEncrypt>(next, mask);
    return lite::same(old, next) || lite::try_replace(at, seen, stored, context_.domain.locks);
  }

  __device__ __forceinline__ void expect(std::uint32_t block) { tweaks_.expect(context_, block); }

  __device__ __forceinline__ bool copy(const Array<unsigned>& from, const Array<unsigned>& to) {
    const Block* const source = context_.arena + from.first_block;
    Block* const target = context_.arena + to.first_block;
    const lite::Memory memory(context_.domain, tables());
    if (!to.encrypted) {
      lite::transform<kDecrypt>(memory, source, target, from.count / 4);
    } else if (!from.encrypted) {
      lite::transform<kEncrypt>(memory, source, target, from.count / 4);
    } else {
      lite::reencrypt(memory, source, memory, target, from.count / 4);
    }
    return true;
  }

 private:
  static constexpr auto kEncrypt = lite::Direction::encrypt, kDecrypt = lite::Direction::decrypt;
  static constexpr std::uint32_t kNoBlock = ~0U;

  __device__ __forceinline__ Block mask(std::uint32_t block, bool active) {
    if (!context_.domain.masks) return {};
    const Block tweak = tweaks_.tweak(context_, block, active);
    const std::uint32_t offset = active ? block * sizeof(Block) : 0;
    return kInline ? context_.domain.mask(tweak, offset) : cipher::mask(tweak, offset);
  }

  template <lite::Direction D>
  __device__ __forceinline__ Block transform(std::uint32_t block, bool active, const Block& data) {
    if constexpr (kInline) return context_.domain.apply<D>(tables(), data, mask(block, active));
    return cipher::apply<D>(data, mask(block, active));
  }

  template <lite::Direction D, class T, class Data>
  __device__ __forceinline__ Data transform(const Array<T>& array, int index, const Data& data) {
    const std::uint32_t block = index < 0 ? 0 : array.block(index);
    return lite::bits_as<Data>(transform<D>(block, index >= 0, lite::bits_as<Block>(data)));
  }

  /// Lists the warp's distinct blocks, gives each request its place in the list, and returns its
  /// length. Requests meet in a hash table: whichever is written last stands for those of its
  /// block.
  __device__ __forceinline__ static int list_blocks(const Pack<std::uint32_t, 4>& blocks,
                                                    Pack<int, 4>& places, Scratch& scratch) {
    const auto own = [](int k) { return 32 * k + lane(); };
    const auto hash = [&](int k) { return blocks[k] * 0x9e3779b1U >> 24; };
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      scratch.blocks[own(k)] = blocks[k];
      if (blocks[k] != kNoBlock) scratch.table[hash(k)] = own(k);
    }
    __syncwarp();
    const auto leaders = pack_of<4>([&](int k) {
      const int last = blocks[k] == kNoBlock ? own(k) : scratch.table[hash(k)];
      return scratch.blocks[last] == blocks[k] ? last : own(k);
    });
    __syncwarp();
    int count = 0;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const bool leads = blocks[k] != kNoBlock && leaders[k] == own(k);
      const unsigned lanes = __ballot_sync(kWholeWarp, leads);
      const int place = count + lanes_below(lanes);
      if (leads) scratch.blocks[place] = blocks[k];
      scratch.table[own(k)] = place;
      count += __popc(lanes);
    }
    __syncwarp();
    places = pack_of<4>([&](int k) { return int{scratch.table[leaders[k]]}; });
    __syncwarp();
    return count;
  }

  TweakCache tweaks_;
};

template <>
struct ForTiles<Encrypted<false>> {
  using Policy = Encrypted<true>;
};

}  // namespace lite_kernels
