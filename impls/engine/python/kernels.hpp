#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <complex>
#include <span>

#include "cipherbench/backend.hpp"

namespace cipherbench {

template <class T, std::size_t Dimensions>
using Array =
    nanobind::ndarray<T, nanobind::ndim<Dimensions>, nanobind::c_contig, nanobind::device::cpu>;

auto flat(const auto& array) { return std::span(array.data(), array.size()); }

using SlotArray =
    nanobind::ndarray<const std::complex<double>, nanobind::c_contig, nanobind::device::cpu>;

/// A Galois element, its key and its plaintext, for each diagonal.
using Terms = std::vector<std::tuple<u32, std::optional<Polys>, Polys>>;

inline std::vector<Diagonal> diagonals_of(const Terms& terms) {
  std::vector<Diagonal> diagonals;
  diagonals.reserve(terms.size());
  for (const auto& [galois, key, plain] : terms) diagonals.push_back({{galois, key}, plain});
  return diagonals;
}

inline std::span<const Slot> slots_of(const SlotArray& array) {
  return {reinterpret_cast<const Slot*>(array.data()), array.size()};
}

inline Filters filters_of(const Array<const int, 2>& windows, const Array<const i64, 3>& weights,
                          const Array<const u64, 3>& shifts) {
  const auto size = [&](int axis) { return static_cast<int>(weights.shape(axis)); };
  return {size(0), size(1), size(2), flat(windows), flat(weights), flat(shifts)};
}

/// Binds Backend's own calls, unchecked, so that the conformance suite can try each alone.
void bind_kernels(nanobind::module_& m);

}  // namespace cipherbench
