// A domain as a kernel sees it, and the arithmetic of its masks.
#pragma once

#include "lite/domain.hpp"
#include "lite/tables.cuh"

namespace lite {

/// Words of device memory, zeroed once, that stand in for a 128-bit compare-and-swap.
inline constexpr int kLocks = 1 << 16;

namespace detail {

/// Word `high` of a number times x^7 + x^2 + x + 1, given the word below it.
__device__ __forceinline__ std::uint32_t folded(std::uint32_t low, std::uint32_t high) {
  return high ^ __funnelshift_l(low, high, 1) ^ __funnelshift_l(low, high, 2) ^
         __funnelshift_l(low, high, 7);
}

/// Times x^(32 kWords), for up to four words.
template <int kWords>
__device__ __forceinline__ Block times_words(const Block& mask) {
  Block product;
  std::uint32_t below = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const std::uint32_t moved = mask.words[(i + 4 - kWords) % 4], carry = i < kWords ? moved : 0;
    product.words[i] = (i < kWords ? 0 : moved) ^ folded(below, carry);
    below = carry;
  }
  product.words[0] ^= folded(0, folded(below, 0));
  return product;
}

}  // namespace detail

/// In XTS's field.
__device__ __forceinline__ Block times_x(const Block& mask, std::uint32_t power) {
  const std::uint32_t* w = mask.words;
  const std::uint32_t carry = __funnelshift_l(w[3], 0, power);
  Block product{__funnelshift_l(0, w[0], power) ^ detail::folded(0, carry),
                __funnelshift_l(w[0], w[1], power) ^ detail::folded(carry, 0),
                __funnelshift_l(w[1], w[2], power), __funnelshift_l(w[2], w[3], power)};
  if (power & 32) product = detail::times_words<1>(product);
  if (power & 64) product = detail::times_words<2>(product);
#pragma unroll 1
  for (; power >= 128; power -= 128) product = detail::times_words<4>(product);
  return product;
}

/// Pass it to a kernel by value, as a `const __grid_constant__` argument.
struct DeviceDomain {
  DeviceDomain() = default;

  /// `pages` is a copy, in device memory, of the addresses in the domain's page table. `locks` are
  /// kLocks words, which atomics need in code for compute capabilities below 9.0, or from an nvcc
  /// before 12.4. All kernels that update a buffer at the same time must have the same ones.
  /// Throws std::invalid_argument.
  explicit DeviceDomain(const Domain& domain, const std::uint64_t* pages = nullptr,
                        unsigned* locks = nullptr)
      : keys{Schedule(domain.keys(Direction::encrypt)), Schedule(domain.keys(Direction::decrypt))},
        tweak_keys(domain.tweak_keys()),
        pages(pages),
        first_page(domain.pages().first),
        locks(locks),
        page_shift(std::countr_zero(domain.pages().page_bytes)),
        unit_shift(std::countr_zero(domain.unit_bytes())),
        first_power(domain.mode() == Mode::xts ? 0 : 1),
        outer_bits(domain.masks_ciphertext() ? ~0U : 0),
        masks(domain.masks_plaintext()) {
    if (domain.pages().addresses.empty() != (pages == nullptr)) {
      throw std::invalid_argument("pages: must be given exactly if the domain has a page table");
    }
  }

  /// The number of an address's data unit.
  __device__ __forceinline__ Block tweak(std::uint64_t address) const {
    if (pages != nullptr) {
      address =
          pages[(address - first_page) >> page_shift] + (address & ((1ULL << page_shift) - 1));
    }
    const std::uint64_t unit = address >> unit_shift;
    return {std::uint32_t(unit), std::uint32_t(unit >> 32), 0, 0};
  }

  template <int kMost = kRounds, class AnyTables>
  __device__ __forceinline__ Block encrypted_tweak(const AnyTables& tables,
                                                   std::uint64_t address) const {
    return aes<Direction::encrypt, kMost>(tables, tweak_keys, tweak(address));
  }

  /// A block's mask, from its unit's encrypted tweak.
  __device__ __forceinline__ Block mask(const Block& tweak, std::uint64_t address) const {
    return times_x(tweak, (std::uint32_t(address) & ((1U << unit_shift) - 1)) / 16 + first_power);
  }

  /// What is added to a block before the cipher and after it. The mask is zero in ECB.
  template <Direction D>
  __device__ __forceinline__ Block before(Block mask) const {
#pragma unroll
    for (std::uint32_t& word : mask.words) word &= D == Direction::encrypt ? ~0U : outer_bits;
    return mask;
  }
  template <Direction D>
  __device__ __forceinline__ Block after(const Block& mask) const {
    return before<D == Direction::encrypt ? Direction::decrypt : Direction::encrypt>(mask);
  }

  template <Direction D, int kMost = kRounds, class AnyTables>
  __device__ __forceinline__ Block apply(const AnyTables& tables, const Block& block,
                                         const Block& mask) const {
    return aes<D, kMost>(tables, keys[int(D)], block ^ before<D>(mask)) ^ after<D>(mask);
  }

  Schedule keys[2], tweak_keys;
  const std::uint64_t* pages;
  std::uint64_t first_page;
  unsigned* locks;
  int page_shift, unit_shift, first_power;
  std::uint32_t outer_bits;  ///< All set if the ciphertext is masked too.
  bool masks;
};

}  // namespace lite
