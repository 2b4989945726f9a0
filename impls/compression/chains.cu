#include <algorithm>

#include "chains.cuh"

namespace cipherbench::compression {
namespace {

struct Launch {
  struct Summand {
    Operand x;
    Stored factor;
    i64 weight;
  };

  Items<Stored> out;
  u8 starts[kItems + 1];  ///< Of each item's terms.
  Summand terms[kLaunchTerms];
};

/// Additions and subtractions alone, with two loads in flight. A Word holds twice any prime.
template <bool MaySeed, class Word>
struct Sums : Launch {
  static constexpr bool kNarrow = sizeof(Word) == sizeof(u32);
  static constexpr int kResident = MaySeed ? 5 : kNarrow ? 10 : 7;

  __device__ void operator()(Site s) const {
    s.narrow = kNarrow;
    const auto q = static_cast<Word>(s.m.q);
    Word sum[kHeld] = {};
    const auto add = [&](const Summand& term, const Fetched& fetched) {
      Fragment x;
      term.x.finish<MaySeed>(x, fetched, s);
      if (term.weight < 0) {
#pragma unroll
        for (u64& value : x.at) value = q - static_cast<Word>(value);
      }
#pragma unroll
      for (int k = 0; k < kHeld; ++k) {
        const Word total = sum[k] + static_cast<Word>(x.at[k]);
        sum[k] = kNarrow ? min(total, total - q) : fold(total, q);
      }
    };
    for (u32 t = starts[s.item], end = starts[s.item + 1]; t < end; t += 2) {
      Fetched first, second;
      terms[t].x.fetch(first, s);
      if (t + 1 < end) terms[t + 1].x.fetch(second, s);
      add(terms[t], first);
      if (t + 1 < end) add(terms[t + 1], second);
    }
    Fragment result;
#pragma unroll
    for (int k = 0; k < kHeld; ++k) result.at[k] = sum[k];
    store(out.at[s.item], s, result);
  }
};

/// Any terms, summed in 128 bits and reduced once. A `Single` one needs no registers for a sum.
/// If it is also `Narrow`, 64 bits hold the product.
template <bool MaySeed, bool Single, bool Narrow = false>
struct Products : Launch {
  static constexpr int kResident = !Single ? 4 : MaySeed ? 6 : Narrow ? 10 : 7;

  __device__ void operator()(Site s) const {
    s.narrow = Narrow;
    u128 sums[kHeld] = {};
    const u32 first = starts[s.item], count = Single ? 1 : starts[s.item + 1] - first;
    for (u32 t = 0; t < count; ++t) {
      const Summand& term = terms[first + t];
      const bool has_factor = term.factor.data != nullptr;
      Fetched fetched, factor;
      term.x.fetch(fetched, s);
      if (has_factor) factor.fetch(term.factor.limb(s.prime, Narrow), s.row);
      Fragment x, y;
      term.x.finish<MaySeed>(x, fetched, s);
      if (has_factor) {
        factor.convert(y, term.factor.limb(s.prime, Narrow));
      } else {
        const u64 size = s.m.reduce(term.weight < 0 ? -term.weight : term.weight);
#pragma unroll
        for (u64& value : y.at) value = size;
      }
      if (term.weight < 0) {
#pragma unroll
        for (u64& value : x.at) value = s.m.q - value;
      }
#pragma unroll
      for (int k = 0; k < kHeld; ++k) {
        sums[k] += Narrow ? cuda::widen(x.at[k], y.at[k]) : u128{x.at[k]} * y.at[k];
      }
    }
    Fragment result;
    Narrow ? reduce_narrow(result, sums, s.m) : cuda::reduce_products(result.at, sums, s.m);
    store(out.at[s.item], s, result);
  }
};

void run(cuda::Device& device, const cuda::DeviceRing& ring, const Basis& basis,
         std::span<const Chain> chains) {
  Launch work{};
  int items = 0, terms = 0;
  bool seeded = false, products = false, single = true;
  for (const Chain& chain : chains) {
    for (const Term& term : chain.terms) {
      work.terms[terms++] = {term.x, term.factor ? term.factor->stored() : Stored{}, term.weight};
      seeded |= !term.x.packed;
      products |= term.factor || std::abs(term.weight) != 1;
    }
    single &= chain.terms.size() == 1;
    work.out.at[items] = *chain.out;
    work.starts[++items] = terms;
  }
  const auto as = [&]<class Work>() { launch(device, ring, basis, items, Work{work}); };
  const bool narrow = chains[0].out->narrow;
  if (products && single && narrow) {
    seeded ? as.operator()<Products<true, true, true>>()
           : as.operator()<Products<false, true, true>>();
  } else if (products && single) {
    seeded ? as.operator()<Products<true, true>>() : as.operator()<Products<false, true>>();
  } else if (products) {
    seeded ? as.operator()<Products<true, false>>() : as.operator()<Products<false, false>>();
  } else if (narrow) {
    seeded ? as.operator()<Sums<true, u32>>() : as.operator()<Sums<false, u32>>();
  } else {
    seeded ? as.operator()<Sums<true, u64>>() : as.operator()<Sums<false, u64>>();
  }
}

/// In pieces, each of which adds to the one before. The first takes the terms that read the result.
void run_long(cuda::Device& device, const cuda::DeviceRing& ring, const Basis& basis, Chain whole) {
  std::stable_partition(whole.terms.begin(), whole.terms.end(), [&](const Term& term) {
    return term.x.packed == whole.out || term.factor == whole.out;
  });
  Chain piece{whole.out, {}};
  for (const Term& term : whole.terms) {
    if (piece.terms.size() == kLaunchTerms) {
      run(device, ring, basis, {&piece, 1});
      piece.terms = {Term{{whole.out}}};
    }
    piece.terms.push_back(term);
  }
  run(device, ring, basis, {&piece, 1});
}

}  // namespace

void run_chains(cuda::Device& device, const cuda::DeviceRing& ring, const Basis& basis,
                std::span<const Chain> chains) {
  while (!chains.empty()) {
    std::size_t count = 0;
    for (std::size_t terms = 0; count < std::min<std::size_t>(chains.size(), kItems); ++count) {
      if ((terms += chains[count].terms.size()) > kLaunchTerms) break;
    }
    count > 0 ? run(device, ring, basis, chains.first(count))
              : run_long(device, ring, basis, chains[0]);
    chains = chains.subspan(std::max<std::size_t>(count, 1));
  }
}

}  // namespace cipherbench::compression
