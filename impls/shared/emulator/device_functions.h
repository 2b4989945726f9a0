// The emulator's intrinsics: a warp's collectives, atomics, and arithmetic on bits.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace emulator {

using Offers = std::array<std::uint64_t, 32>;

[[noreturn]] void fail(const char* fault);
/// Waits for the lanes in the mask, and returns what each offered.
const Offers& exchange(unsigned mask, std::uint64_t offer);
void let_others_run();

inline unsigned lane() { return threadIdx.x % 32; }

template <class T>
T shuffle(unsigned mask, T value, unsigned source) {
  if ((mask >> source & 1) == 0) fail("a shuffle reads a lane outside its mask");
  std::uint64_t offer = 0;
  std::memcpy(&offer, &value, sizeof value);
  std::memcpy(&value, &exchange(mask, offer)[source], sizeof value);
  return value;
}

inline unsigned lanes_offering(unsigned mask, std::uint64_t offer, std::uint64_t sought) {
  const Offers& offers = exchange(mask, offer);
  unsigned lanes = 0;
  for (unsigned i = 0; i < 32; ++i) lanes |= unsigned{offers[i] == sought} << i;
  return lanes & mask;
}

/// prmt.b32
inline std::uint32_t permute(std::uint32_t a, std::uint32_t b, std::uint32_t selectors) {
  std::uint32_t bytes = 0;
  for (unsigned shift = 0; shift < 32; shift += 8, selectors >>= 4) {
    const std::uint32_t byte = (std::uint64_t{b} << 32 | a) >> 8 * (selectors & 7) & 0xff;
    bytes |= ((selectors & 8) != 0 ? 0xff * (byte >> 7) : byte) << shift;
  }
  return bytes;
}

template <class T>
T replace(T* at, T next) {
  std::swap(*at, next);
  return next;
}

}  // namespace emulator

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return emulator::shuffle(mask, value, (emulator::lane() & -width) + (source & (width - 1)));
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned by) {
  return emulator::shuffle(mask, value, emulator::lane() - (emulator::lane() >= by ? by : 0));
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned by) {
  return emulator::shuffle(mask, value, emulator::lane() + (emulator::lane() + by < 32 ? by : 0));
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
  return emulator::lanes_offering(mask, vote, 1);
}

inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }

/// Lanes run apart here until they name each other, as a card is also free to let them.
inline unsigned __activemask() { return 1U << emulator::lane(); }

inline unsigned __match_any_sync(unsigned mask, std::uint64_t value) {
  return emulator::lanes_offering(mask, value, value);
}

/// Other warps first get their turn, so that they do contend.
template <class T>
T atomicCAS(T* at, T expected, T next) {
  emulator::let_others_run();
  return emulator::replace(at, std::memcmp(at, &expected, sizeof(T)) == 0 ? next : *at);
}

template <class T>
T atomicExch(T* at, std::type_identity_t<T> value) {
  emulator::let_others_run();
  return emulator::replace(at, value);
}

template <class T>
T atomicAdd(T* at, std::type_identity_t<T> value) {
  return emulator::replace<T>(at, *at + value);
}

template <class T>
T atomicMin(T* at, std::type_identity_t<T> value) {
  return emulator::replace(at, std::min(*at, value));
}

template <class T>
T atomicOr(T* at, std::type_identity_t<T> value) {
  return emulator::replace<T>(at, *at | value);
}

template <class T>
T __ldg(const T* at) {
  return *at;
}

using std::max;
using std::min;

inline void __threadfence() {}
inline int __popc(unsigned x) { return std::popcount(x); }
inline int __clzll(std::uint64_t x) { return std::countl_zero(x); }
inline int __ffs(unsigned x) { return x == 0 ? 0 : std::countr_zero(x) + 1; }
inline unsigned __umulhi(unsigned a, unsigned b) { return std::uint64_t{a} * b >> 32; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fadd_rn(float a, float b) { return a + b; }

inline unsigned __byte_perm(unsigned a, unsigned b, unsigned selectors) {
  return emulator::permute(a, b, selectors & 0x7777);
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
  return (std::uint64_t{high} << 32 | low) << (by & 31) >> 32;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return (std::uint64_t{high} << 32 | low) >> (by & 31);
}

inline unsigned __vsadu4(unsigned a, unsigned b) {
  unsigned sum = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    sum += std::abs(static_cast<int>(a >> shift & 0xff) - static_cast<int>(b >> shift & 0xff));
  }
  return sum;
}
