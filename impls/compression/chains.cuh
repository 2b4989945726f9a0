// Homomorphic operation fusion: any chain of PMULT, HADD and PADD is a sum of terms, and one
// kernel.
#pragma once

#include "operands.cuh"

namespace cipherbench::compression {

/// The most terms in one launch. `reduce_products` takes their sum.
constexpr std::size_t kLaunchTerms = 24;

/// The memory of one polynomial.
struct Packed {
  cuda::Buffer<u8> buffer;
  std::size_t bytes;
  const Place* places;
  bool narrow;  ///< No prime has over kNarrowBits bits, and no value a low word.

  Stored stored() const { return {buffer.data(), places}; }
  operator Stored() const { return stored(); }
};

/// A stored polynomial, or else a seeded one.
struct Leaf {
  std::shared_ptr<const Packed> packed;
  Sampling seed{};

  operator Operand() const { return {packed ? packed->stored() : Stored{}, seed}; }
};

/// weight * x * factor. With a factor the weight is 1 or -1; without, it is within 2^60 of zero.
struct Term {
  Leaf x;
  std::shared_ptr<const Packed> factor = nullptr;
  i64 weight = 1;
};

using Terms = std::vector<Term>;

struct Chain {
  std::shared_ptr<const Packed> out;
  Terms terms;
};

/// Writes the limbs of `basis`. A chain may read its own result in up to kLaunchTerms terms.
void run_chains(cuda::Device& device, const cuda::DeviceRing& ring, const Basis& basis,
                std::span<const Chain> chains);

}  // namespace cipherbench::compression
