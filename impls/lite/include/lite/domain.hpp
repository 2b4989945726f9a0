// An encryption domain: all that fixes the ciphertext of a block at an address.
// docs/lite-encryption.md gives the modes and the threat model.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>

#include "lite/aes.hpp"

namespace lite {

enum class Mode : std::uint8_t { ecb, xe, xex, xts };

inline constexpr std::uint64_t kBlockBytes = sizeof(Block);
inline constexpr std::uint64_t kMaxUnitBytes = 1 << 16;

namespace detail {

void require(bool holds, const char* name, std::integral auto value, const char* rule) {
  if (holds) return;
  throw std::invalid_argument(name + (" = " + std::to_string(value)) + ": must be " + rule);
}

}  // namespace detail

/// In GF(2^128), modulo x^128 + x^7 + x^2 + x + 1. Its bytes are a block's, as XTS orders them.
struct Mask {
  std::uint64_t low, high;
};

constexpr Mask times_x(Mask mask, std::uint64_t power) {
  auto& [low, high] = mask;
  while (power > 0) {
    const std::uint64_t step = std::min<std::uint64_t>(power, 57);  // The carry stays in one word.
    const std::uint64_t carry = high >> (64 - step);
    high = (high << step) | (low >> (64 - step));
    low = (low << step) ^ carry ^ (carry << 1) ^ (carry << 2) ^ (carry << 7);
    power -= step;
  }
  return mask;
}

/// The host's address of each page of a virtual range. The caller keeps the addresses alive.
struct PageTable {
  std::uint64_t first = 0;
  std::uint64_t page_bytes = 4096;
  std::span<const std::uint64_t> addresses;
};

class Domain {
 public:
  /// XTS takes a key of 32 bytes, and the other modes one of 16. Without pages, the tweak is the
  /// virtual address. Throws std::invalid_argument.
  Domain(std::span<const std::uint8_t> key, Mode mode, std::uint64_t unit_bytes,
         const PageTable& pages = {})
      : mode_(mode), unit_bytes_(unit_bytes), pages_(pages) {
    const std::size_t size = mode == Mode::xts ? 2 * kBlockBytes : kBlockBytes;
    detail::require(key.size() == size, "the key's length", key.size(),
                    "32 bytes for XTS, and 16 for the other modes");
    const auto data_key = key.first(kBlockBytes), tweak_key = key.last(kBlockBytes);
    if (mode == Mode::xts && std::ranges::equal(data_key, tweak_key)) {
      throw std::invalid_argument("key: its two halves must differ");
    }
    detail::require(
        std::has_single_bit(unit_bytes) && unit_bytes >= kBlockBytes && unit_bytes <= kMaxUnitBytes,
        "unit_bytes", unit_bytes, "a power of two from 16 to 65536");
    if (!pages.addresses.empty()) check_pages();
    encryption_ = expand_key(load(data_key));
    decryption_ = invert_keys(encryption_);
    tweak_keys_ = expand_key(load(tweak_key));
  }

  /// Throws std::invalid_argument unless these are whole blocks that all have a tweak.
  void check_range(std::uint64_t address, std::uint64_t bytes) const {
    detail::require(address % kBlockBytes == 0, "address", address, "a multiple of 16");
    detail::require(bytes % kBlockBytes == 0, "the data's length", bytes, "a multiple of 16 bytes");
    if (bytes == 0) return;
    const std::uint64_t last = address + (bytes - 1);
    detail::require(last >= address, "address", address, "low enough that the data ends by 2^64");
    if (pages_.addresses.empty()) return;
    for (const std::uint64_t end : {address, last}) {
      detail::require(
          end >= pages_.first && (end - pages_.first) / pages_.page_bytes < pages_.addresses.size(),
          end == address ? "address" : "the last byte's address", end, "in the page table");
    }
  }

  constexpr Mode mode() const { return mode_; }
  constexpr std::uint64_t unit_bytes() const { return unit_bytes_; }
  constexpr const PageTable& pages() const { return pages_; }
  constexpr const RoundKeys& tweak_keys() const { return tweak_keys_; }
  constexpr const RoundKeys& keys(Direction direction) const {
    return direction == Direction::encrypt ? encryption_ : decryption_;
  }

  /// Whether the mask is added to the plaintext, and whether to the ciphertext.
  constexpr bool masks_plaintext() const { return mode_ != Mode::ecb; }
  constexpr bool masks_ciphertext() const { return mode_ == Mode::xex || mode_ == Mode::xts; }

  /// The number of the data unit that holds an address.
  constexpr Block tweak(std::uint64_t address) const {
    if (!pages_.addresses.empty()) {
      const std::uint64_t page = (address - pages_.first) >> std::countr_zero(pages_.page_bytes);
      address = pages_.addresses[page] + (address & (pages_.page_bytes - 1));
    }
    return std::bit_cast<Block>(
        std::array<std::uint64_t, 2>{address >> std::countr_zero(unit_bytes_), 0});
  }

  /// A block's mask, from its unit's encrypted tweak. With one key the powers start at 1: at 0,
  /// decrypting a chosen block would give the mask away.
  constexpr Mask mask(const Block& encrypted_tweak, std::uint64_t address) const {
    const std::uint64_t place = (address & (unit_bytes_ - 1)) / kBlockBytes;
    return times_x(std::bit_cast<Mask>(encrypted_tweak), place + (mode_ == Mode::xts ? 0 : 1));
  }

 private:
  static Block load(std::span<const std::uint8_t> bytes) {
    Block block;
    std::memcpy(&block, bytes.data(), sizeof block);
    return block;
  }

  void check_pages() const {
    const std::uint64_t size = pages_.page_bytes;
    detail::require(std::has_single_bit(size) && size >= unit_bytes_, "page_bytes", size,
                    "a power of two, and at least unit_bytes");
    detail::require(pages_.first % size == 0, "first", pages_.first, "a multiple of page_bytes");
    for (const std::uint64_t address : pages_.addresses) {
      detail::require(address % size == 0, "a page's address", address, "a multiple of page_bytes");
    }
  }

  RoundKeys encryption_, decryption_, tweak_keys_;
  Mode mode_;
  std::uint64_t unit_bytes_;
  PageTable pages_;
};

}  // namespace lite
