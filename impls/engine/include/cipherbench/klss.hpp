// The key switching of Kim, Lee, Seo and Song, "Accelerating HE Operations from Key Decomposition
// Technique", on any backend.
//
// The key is cut into digits too. A digit times a key digit is a small polynomial, so their inner
// product can be taken over the integers, on the few primes of T. Modulo the primes of that key
// digit it is the hybrid method's inner product, and so both methods give the same bits.
#pragma once

#include "cipherbench/backend.hpp"

namespace cipherbench::klss {

/// A hybrid key's digits on T, indexed [key digit][digit][part].
Polys decompose_key(Backend& backend, const Polys& key);

// The counterparts of Backend's composites, for a decomposed key. Digits are on T.

void mod_up(Backend& backend, const Polys& out, const Polys& x, const KeySwitchPlan& plan);
void inner_product(Backend& backend, const Polys& out, const Polys& digits, const Polys& key,
                   const KeySwitchPlan& plan);
void switch_key(Backend& backend, const Polys& out, const Polys& x, const Polys& key,
                const KeySwitchPlan& plan);

// Early diagonals. Recover Limbs costs most of a hoisted rotation. If T has room for a sum of inner
// products times small plaintexts, then one recovery serves the whole sum, and gives the same bits.

/// The most inner products that are summed on T. parameters/klss.py leaves room for as many.
constexpr std::size_t kMaxEarlyTerms = 32;

/// The inner products on T of the digits under X -> X^galois, indexed [key digit][item][part].
Polys rotated_products(Backend& backend, const Polys& digits, u32 galois, const Polys& key,
                       const KeySwitchPlan& plan);
/// Takes `rows` sums of those to the extended basis, and overwrites them.
void recover_limbs(Backend& backend, const Polys& out, const Polys& sums, const KeySwitchPlan& plan,
                   int rows = 1);
/// Backend::rotated_sums of up to kMaxEarlyTerms diagonals, which must have limbs on T as well. At
/// least one has a key.
void rotated_sums(Backend& backend, const Polys& out, const Polys& digits, const Polys& lifted,
                  std::span<const Diagonal> diagonals, const KeySwitchPlan& plan);

}  // namespace cipherbench::klss
