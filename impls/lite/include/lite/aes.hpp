// AES-128 on one block, by table lookups. Its timing depends on the key and the data.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#ifdef __CUDACC__
#define LITE_ANYWHERE __host__ __device__
#else
#define LITE_ANYWHERE
#endif

namespace lite {

static_assert(std::endian::native == std::endian::little);

/// 16 bytes as they lie in memory. A word is a column of the cipher's state.
struct alignas(16) Block {
  std::uint32_t words[4];

  friend LITE_ANYWHERE constexpr Block operator^(Block a, const Block& b) {
    for (int i = 0; i < 4; ++i) a.words[i] ^= b.words[i];
    return a;
  }
};

enum class Direction : std::uint8_t { encrypt, decrypt };

inline constexpr int kRounds = 10;
using RoundKeys = std::array<Block, kRounds + 1>;

/// For each byte: its substitute, and the column that mixing makes of that in row 0.
struct Tables {
  std::array<std::uint8_t, 256> substitutes;
  std::array<std::uint32_t, 256> columns;
};

namespace detail {

/// In GF(2^8), modulo x^8 + x^4 + x^3 + x + 1.
constexpr std::uint32_t product(std::uint32_t a, std::uint32_t b) {
  std::uint32_t sum = 0;
  for (; b != 0; b >>= 1, a = (a << 1) ^ ((a >> 7) * 0x11b)) sum ^= (b & 1) * a;
  return sum;
}

constexpr Tables make_tables(Direction direction) {
  const bool forward = direction == Direction::encrypt;
  const auto mix = forward ? std::array{2U, 1U, 1U, 3U} : std::array{14U, 9U, 13U, 11U};
  Tables tables{};
  const auto enter = [&](std::uint8_t x, std::uint8_t inverse) {
    std::uint8_t image = 0x63;
    for (int i = 0; i < 5; ++i) image ^= std::rotl(inverse, i);
    const std::uint8_t from = forward ? x : image, to = forward ? image : x;
    tables.substitutes[from] = to;
    for (int row = 0; row < 4; ++row) tables.columns[from] |= product(to, mix[row]) << (8 * row);
  };
  enter(0, 0);
  // 3 generates the field's units, and 0xf6 is its inverse.
  for (std::uint32_t i = 0, x = 1, inverse = 1; i < 255; ++i) {
    enter(x, inverse);
    x = product(x, 3);
    inverse = product(inverse, 0xf6);
  }
  return tables;
}

constexpr std::uint32_t byte_of(std::uint32_t word, int row) { return (word >> (8 * row)) & 0xff; }

}  // namespace detail

template <Direction D>
inline constexpr Tables kTables = detail::make_tables(D);

constexpr RoundKeys expand_key(const Block& key) {
  RoundKeys keys{key};
  std::uint32_t constant = 1;
  for (int round = 1; round <= kRounds; ++round, constant = detail::product(constant, 2)) {
    const Block& last = keys[round - 1];
    std::uint32_t word = constant;
    for (int row = 0; row < 4; ++row) {
      const std::uint32_t byte = detail::byte_of(last.words[3], (row + 1) % 4);
      word ^= std::uint32_t{kTables<Direction::encrypt>.substitutes[byte]} << (8 * row);
    }
    for (int i = 0; i < 4; ++i) keys[round].words[i] = word ^= last.words[i];
  }
  return keys;
}

/// The keys of FIPS 197's equivalent inverse cipher, whose rounds have the same form.
constexpr RoundKeys invert_keys(const RoundKeys& keys) {
  RoundKeys inverse{keys[kRounds]};
  inverse[kRounds] = keys[0];
  for (int round = 1; round < kRounds; ++round) {
    for (int i = 0; i < 4; ++i) {
      for (int row = 0; row < 4; ++row) {
        const std::uint32_t byte = detail::byte_of(keys[kRounds - round].words[i], row);
        const std::uint8_t undone = kTables<Direction::encrypt>.substitutes[byte];
        inverse[round].words[i] ^= std::rotl(kTables<Direction::decrypt>.columns[undone], 8 * row);
      }
    }
  }
  return inverse;
}

/// Decryption takes the keys that `invert_keys` gives.
template <Direction D>
constexpr Block aes(const RoundKeys& keys, Block state) {
  constexpr int shift = D == Direction::encrypt ? 1 : 3;
  state = state ^ keys[0];
  for (int round = 1; round <= kRounds; ++round) {
    Block next = keys[round];
    for (int i = 0; i < 4; ++i) {
      for (int row = 0; row < 4; ++row) {
        const std::uint32_t byte = detail::byte_of(state.words[(i + shift * row) % 4], row);
        const std::uint32_t column =
            round < kRounds ? kTables<D>.columns[byte] : kTables<D>.substitutes[byte];
        next.words[i] ^= std::rotl(column, 8 * row);
      }
    }
    state = next;
  }
  return state;
}

}  // namespace lite
