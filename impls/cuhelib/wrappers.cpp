// The functions that stand in for HElib's own when it is linked. Each does its step in our way if
// the context has a Route that takes it, and otherwise calls HElib's. Wrapping.cmake reads the
// symbols from this file.
#include <algorithm>
#include <optional>

#include "route.hpp"
#include "small_loops.hpp"

/// Declares HElib's function as real::name, and begins the function that its other files call
/// instead. A member function takes its object first.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists.
#define WRAP(symbol, Result, name, parameters)  \
  namespace real {                              \
  Result name parameters asm("__real_" symbol); \
  }                                             \
  Result name parameters asm("__wrap_" symbol); \
  Result name parameters
// NOLINTEND(bugprone-macro-parentheses)

/// The symbol of a function that HElib calls within its own file, where the linker wraps nothing.
/// The build makes it weak, so that our definition wins, and gives the original this second name.
#define REPLACED(symbol) asm("__real_" symbol)

namespace cipherbench::cuhelib {

using helib::Cmodulus;
using helib::DoubleCRT;

namespace {

/// Rounding differs between two complex transforms by far less than this share of the largest
/// value.
constexpr double kTolerance = 1e-10;

void verify(bool agrees, Wrapped function) {
  if (agrees) return;
  throw std::runtime_error(std::string("our result differs from HElib's in ") +
                           kWrappedNames[static_cast<int>(function)]);
}

template <class Polynomial, class Original>
void forward(Wrapped function, const Original& original, const Cmodulus& modulus,
             NTL::vec_long& row, const Polynomial& x) {
  Route* route = Route::taking(function, modulus.getZMStar());
  if (route == nullptr) return original(modulus, row, x);
  route->count(function);
  {
    const NTL::zz_pPush callers_modulus;
    modulus.restoreModulus();
    NTL::zz_pX& residues = Cmodulus::getScratch_zz_pX();
    {
      HELIB_NTIMER_START(residues);
      helib::convert(residues, x);
    }
    HELIB_NTIMER_START(forward);
    route->forward(modulus, row, residues);
  }
  if (!route->verifies()) return;
  NTL::vec_long expected;
  original(modulus, expected, x);
  verify(static_cast<bool>(row == expected), function);
}

/// Operands that HElib would refuse go to `original` too, which then says why.
template <class Original>
void combine(Wrapped function, Operator op, DoubleCRT& a, const DoubleCRT& b, bool same_primes,
             const Original& original) {
  Route* route = Route::taking(function, a.getContext().getZMStar());
  const helib::IndexSet& primes = a.getIndexSet();
  const bool fit = same_primes ? primes == b.getIndexSet() : primes <= b.getIndexSet();
  if (route == nullptr || !fit || empty(primes) || &a.getContext() != &b.getContext()) {
    return original(a);
  }
  route->count(function);
  std::optional<DoubleCRT> expected;
  if (route->verifies()) original(expected.emplace(a));
  if (op == Operator::multiply) {  // HElib's own timers have the sums.
    HELIB_NTIMER_START(product);
    route->combine(op, a, b);
  } else {
    route->combine(op, a, b);
  }
  verify(!expected || a == *expected, function);
}

}  // namespace

WRAP("_ZNK5helib8Cmodulus3FFTERN3NTL3VecIlEERKNS1_3ZZXE", void, forward_big,
     (const Cmodulus& modulus, NTL::vec_long& row, const NTL::ZZX& x)) {
  forward(Wrapped::forward_big, real::forward_big, modulus, row, x);
}

WRAP("_ZNK5helib8Cmodulus3FFTERN3NTL3VecIlEERKS3_", void, forward_small,
     (const Cmodulus& modulus, NTL::vec_long& row, const helib::zzX& x)) {
  forward(Wrapped::forward_small, real::forward_small, modulus, row, x);
}

WRAP("_ZNK5helib8Cmodulus4iFFTERN3NTL5zz_pXERKNS1_3VecIlEE", void, inverse,
     (const Cmodulus& modulus, NTL::zz_pX& x, const NTL::vec_long& row)) {
  Route* route = Route::taking(Wrapped::inverse, modulus.getZMStar());
  if (route == nullptr) return real::inverse(modulus, x, row);
  route->count(Wrapped::inverse);
  {
    HELIB_NTIMER_START(inverse);
    route->inverse(modulus, x, row);
  }
  if (!route->verifies()) return;
  NTL::zz_pX expected;
  real::inverse(modulus, expected, row);
  verify(static_cast<bool>(x == expected), Wrapped::inverse);
}

WRAP("_ZNK5helib5PGFFT5applyEPKSt7complexIdEPS2_", void, complex_transform,
     (const helib::PGFFT& transform, const Complex* signal, Complex* out)) {
  Route* route = Route::taking(transform);
  if (route == nullptr) return real::complex_transform(transform, signal, out);
  route->count(Wrapped::complex_transform);
  const std::size_t length = route->length_of(transform);
  std::vector<Complex> expected(route->verifies() ? length : 0);
  if (route->verifies()) real::complex_transform(transform, signal, expected.data());
  route->offloader().dft({out, length}, {signal, length});
  double largest = 0;
  for (const Complex& value : expected) largest = std::max(largest, std::abs(value));
  const auto is_close = [&](Complex a, Complex b) {
    return std::abs(a - b) <= kTolerance * largest;
  };
  verify(std::equal(expected.begin(), expected.end(), out, is_close), Wrapped::complex_transform);
}

WRAP("_ZN5helib9DoubleCRT3MulERKS0_b", void, mul,
     (DoubleCRT & a, const DoubleCRT& b, bool same_primes)) {
  combine(Wrapped::mul, Operator::multiply, a, b, same_primes,
          [&](DoubleCRT& x) { real::mul(x, b, same_primes); });
}

WRAP("_ZN5helib9DoubleCRT3AddERKS0_b", void, add,
     (DoubleCRT & a, const DoubleCRT& b, bool same_primes)) {
  combine(Wrapped::add, Operator::add, a, b, same_primes,
          [&](DoubleCRT& x) { real::add(x, b, same_primes); });
}

WRAP("_ZN5helib9DoubleCRTmLERKS0_", DoubleCRT&, times_equals, (DoubleCRT & a, const DoubleCRT& b)) {
  combine(Wrapped::times_equals, Operator::multiply, a, b, true,
          [&](DoubleCRT& x) { real::times_equals(x, b); });
  return a;
}

WRAP("_ZN5helib9DoubleCRTpLERKS0_", DoubleCRT&, plus_equals, (DoubleCRT & a, const DoubleCRT& b)) {
  combine(Wrapped::plus_equals, Operator::add, a, b, true,
          [&](DoubleCRT& x) { real::plus_equals(x, b); });
  return a;
}

WRAP("_ZN5helib9DoubleCRTmIERKS0_", DoubleCRT&, minus_equals, (DoubleCRT & a, const DoubleCRT& b)) {
  combine(Wrapped::minus_equals, Operator::subtract, a, b, true,
          [&](DoubleCRT& x) { real::minus_equals(x, b); });
  return a;
}

namespace real {
void key_switch(helib::Ctxt& x, const helib::KeySwitch& key, std::vector<DoubleCRT>& digits)
    REPLACED("_ZN5helib4Ctxt15keySwitchDigitsERKNS_9KeySwitchERSt6vectorINS_9DoubleCRTESaIS5_EE");
void modulus_switch(helib::Ctxt& x, const helib::IndexSet& primes)
    REPLACED("_ZN5helib4Ctxt12modDownToSetERKNS_8IndexSetE");
}  // namespace real

}  // namespace cipherbench::cuhelib

// HE-Booster's fusion. The digits arrive transformed, since HElib works out each from the one
// before it with big integers on the host. They travel once, and only their two sums come back.
void helib::Ctxt::keySwitchDigits(const KeySwitch& W, std::vector<DoubleCRT>& digits) {
  using namespace cipherbench::cuhelib;
  Route* route = Route::taking(Wrapped::key_switch, context.getZMStar());
  if (route == nullptr || digits.empty()) return real::key_switch(*this, W, digits);
  route->count(Wrapped::key_switch);
  const auto [with_secret, with_one] = route->key_product(W, digits);
  std::optional<Ctxt> expected;
  if (route->verifies()) real::key_switch(expected.emplace(*this), W, digits);
  addPart(with_secret, SKHandle(1, 1, W.toKeyID), /*matchPrimeSet=*/true);
  addPart(with_one, SKHandle(), /*matchPrimeSet=*/true);
  verify(!expected || expected->parts == parts, Wrapped::key_switch);
}

// BGV's modulus switch, with its loops shared among host threads. The noise shrinks with the
// modulus, and gains each part's rounding error times that part's power of the secret.
void helib::Ctxt::modDownToSet(const IndexSet& s) {
  using namespace cipherbench::cuhelib;
  Route* route = Route::taking(Wrapped::modulus_switch, context.getZMStar());
  const IndexSet dropped = primeSet / s;
  if (route == nullptr || isCKKS() || empty(dropped) || dropped == primeSet) {
    return real::modulus_switch(*this, s);
  }
  route->count(Wrapped::modulus_switch);
  std::optional<Ctxt> expected;
  if (route->verifies()) real::modulus_switch(expected.emplace(*this), s);

  std::vector<std::vector<double>> errors;
  errors.reserve(parts.size());
  for (CtxtPart& part : parts) errors.push_back(divide_by_primes(part, dropped, ptxtSpace));
  const std::vector<double> sizes = largest_sizes(errors, context.getZMStar());
  primeSet.remove(dropped);
  const NTL::xdouble divisor = NTL::xexp(context.logOfProduct(dropped));
  ratFactor /= divisor;
  noiseBound /= divisor;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const SKHandle& secret = parts[i].skHandle;
    const double size = secret.isOne() ? 1 : pubKey.getSKeyBound(secret.getSecretKeyID());
    noiseBound += sizes[i] * NTL::power(NTL::xdouble(size), secret.getPowerOfS());
  }

  verify(!expected || (expected->parts == parts && expected->primeSet == primeSet &&
                       NTL::fabs(expected->noiseBound - noiseBound) <= kTolerance * noiseBound),
         Wrapped::modulus_switch);
}
