// Each coefficient goes through the same functions of NTL as in HElib, so that any gain over HElib
// comes from the threads and not from cheaper arithmetic.
#include "small_loops.hpp"

#include <NTL/BasicThreadPool.h>
#include <helib/norms.h>

namespace cipherbench::cuhelib {
namespace {

using helib::DoubleCRT;

/// Moves a remainder, by a multiple of the divisor, to the nearest multiple of the modulus. Of two
/// such steps that are equally long, it takes the one across zero.
void make_multiple(NTL::ZZ& remainder, const NTL::ZZ& divisor, long inverse, long modulus) {
  const long steps = NTL::MulMod(NTL::rem(remainder, modulus), inverse, modulus);
  if (steps == 0) return;
  const bool rises = 2 * steps > modulus || (2 * steps == modulus && NTL::sign(remainder) < 0);
  remainder -= divisor * (rises ? steps - modulus : steps);
}

void subtract_and_divide(DoubleCRT& x, const DoubleCRT& excess, const NTL::ZZ& divisor) {
  std::vector<long> primes;
  for (const long prime : x.getIndexSet()) primes.push_back(prime);
  on_pool(static_cast<int>(primes.size()), [&](int i) {
    const long q = x.getContext().ithPrime(primes[i]);
    const long inverse = NTL::InvMod(NTL::rem(divisor, q), q);
    const NTL::mulmod_precon_t helper = NTL::PrepMulModPrecon(inverse, q);
    // HElib shows its rows only as constants.
    auto& row = const_cast<NTL::vec_long&>(x.getMap()[primes[i]]);
    const NTL::vec_long& taken = excess.getMap()[primes[i]];
    for (long j = 0; j < row.length(); ++j) {
      row[j] = NTL::MulModPrecon(NTL::SubMod(row[j], taken[j], q), inverse, q, helper);
    }
  });
}

}  // namespace

void on_pool(int count, const std::function<void(int)>& task) {
  NTL::BasicThreadPool::relaxed_exec_range(NTL::GetThreadPool(), count, [&](long first, long last) {
    for (long i = first; i < last; ++i) task(static_cast<int>(i));
  });
}

std::vector<double> divide_by_primes(DoubleCRT& x, const helib::IndexSet& dropped,
                                     long plain_modulus) {
  const helib::Context& context = x.getContext();
  const NTL::ZZ divisor = context.productOfPrimes(dropped);
  const auto rough_divisor = NTL::conv<NTL::xdouble>(divisor);
  const long inverse = NTL::InvMod(NTL::rem(divisor, plain_modulus), plain_modulus);

  // It keeps its integers' memory, since threads that all enlarge them would queue for the heap.
  static thread_local NTL::ZZX kept;
  NTL::ZZX& excess = kept;
  x.toPoly(excess, dropped);
  std::vector<double> errors(excess.rep.length());
  on_pool(static_cast<int>(errors.size()), [&](int i) {
    make_multiple(excess.rep[i], divisor, inverse, plain_modulus);
    errors[i] = NTL::conv<double>(NTL::conv<NTL::xdouble>(excess.rep[i]) / rough_divisor);
  });
  x.removePrimes(dropped);
  subtract_and_divide(x, DoubleCRT(excess, context, x.getIndexSet()), divisor);
  return errors;
}

std::vector<double> largest_sizes(const std::vector<std::vector<double>>& polynomials,
                                  const helib::PAlgebra& ring) {
  std::vector<double> sizes(polynomials.size());
  for (std::size_t i = 0; i < sizes.size(); i += 2) {
    if (i + 1 == sizes.size()) {
      sizes[i] = helib::embeddingLargestCoeff(polynomials[i], ring);
    } else {
      helib::embeddingLargestCoeff_x2(sizes[i], sizes[i + 1], polynomials[i], polynomials[i + 1],
                                      ring);
    }
  }
  return sizes;
}

}  // namespace cipherbench::cuhelib
