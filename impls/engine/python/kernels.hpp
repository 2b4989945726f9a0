#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <complex>
#include <span>

#include "cipherbench/backend.hpp"

namespace cipherbench {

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

/// Binds Backend's own calls, unchecked, so that the conformance suite can try each alone.
void bind_kernels(nanobind::module_& m);

}  // namespace cipherbench
