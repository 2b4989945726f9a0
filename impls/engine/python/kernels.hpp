#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <complex>
#include <span>

#include "cipherbench/encoding.hpp"

namespace cipherbench {

using SlotArray =
    nanobind::ndarray<const std::complex<double>, nanobind::c_contig, nanobind::device::cpu>;

inline std::span<const Slot> slots_of(const SlotArray& array) {
  return {reinterpret_cast<const Slot*>(array.data()), array.size()};
}

/// Binds Backend's own calls, unchecked, so that the conformance suite can try each alone.
void bind_kernels(nanobind::module_& m);

}  // namespace cipherbench
