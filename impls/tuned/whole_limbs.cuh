// BFV on 32-bit words, with every transform in one launch.
#pragma once

#include "cipherbench/plugin.hpp"

namespace cipherbench::tuned {

/// Null unless the recipe is BFV's, no prime has over 30 bits, and a block of this card holds a
/// limb.
Backend* on_whole_limbs(const Ring& ring, const Recipe& recipe, const Settings& settings);

}  // namespace cipherbench::tuned
