#include "route.hpp"

#include <shared_mutex>

#include "loader.hpp"
#include "small_loops.hpp"

namespace cipherbench::cuhelib {
namespace {

using helib::DoubleCRT;

struct Registry {
  std::shared_mutex turn;
  std::vector<Route*> routes;
};

/// It is never destroyed, since Python may free a context after this library's statics.
Registry& registry() {
  static auto* const all = new Registry;
  return *all;
}

// NTL holds a residue as a long that is not negative, or as a class with only that in it.
static_assert(sizeof(NTL::zz_p) == sizeof(u64) && sizeof(long) == sizeof(u64));

template <class Word, class Vector>
std::span<Word> words_of(Vector& values) {
  return {reinterpret_cast<Word*>(values.elts()), static_cast<std::size_t>(values.length())};
}

template <class Word>
Matrices<Word> matrices_of(const helib::IndexSet& primes,
                           const std::vector<const DoubleCRT*>& polynomials) {
  Matrices<Word> found;
  for (const long prime : primes) found.primes.push_back(static_cast<int>(prime));
  for (const DoubleCRT* x : polynomials) {
    for (const long prime : primes) {
      // HElib shows its rows only as constants.
      found.rows.push_back(words_of<Word>(const_cast<NTL::vec_long&>(x->getMap()[prime])).data());
    }
  }
  return found;
}

}  // namespace

Route::Route(const helib::SecKey& keys, const std::string& library, const Settings& settings)
    : secret_(keys),
      context_(keys.getContext()),
      offloads_norms_(settings.flag("offload_norms")),
      offloads_elementwise_(settings.flag("offload_elementwise")),
      fuses_key_switch_(settings.flag("fuse_key_switch")),
      shares_loops_(settings.flag("parallel_loops")),
      verifies_(settings.flag("verify")) {
  const helib::PAlgebra& algebra = context_.getZMStar();
  const auto order = static_cast<u32>(algebra.getM());
  HostRing ring{order, {}, {}};
  for (int prime = 0; prime < context_.numPrimes(); ++prime) {
    const helib::Cmodulus& modulus = context_.ithModulus(prime);
    prime_numbers_[modulus.getQ()] = prime;
    ring.primes.push_back(modulus.getQ());
    // HElib evaluates at the powers of its root's square.
    ring.roots.push_back(NTL::MulMod(modulus.getRoot(), modulus.getRoot(), modulus.getQ()));
  }
  offloader_ = load_offloader(library, ring, settings);
  if (order % 2 != 0) lengths_[&algebra.getFFTInfo()] = order;
  if (order % 2 == 0) lengths_[&algebra.getHalfFFTInfo().fft] = order / 2;
  if (order % 4 == 0) lengths_[&algebra.getQuarterFFTInfo().fft] = order / 4;

  const std::scoped_lock lock(registry().turn);
  registry().routes.push_back(this);
}

Route::~Route() {
  const std::scoped_lock lock(registry().turn);
  std::erase(registry().routes, this);
}

Route* Route::taking(Wrapped function, const helib::PAlgebra& ring) {
  const std::shared_lock lock(registry().turn);
  for (Route* route : registry().routes) {
    if (&route->context_.getZMStar() == &ring && route->takes(function)) return route;
  }
  return nullptr;
}

Route* Route::taking(const helib::PGFFT& transform) {
  const std::shared_lock lock(registry().turn);
  for (Route* route : registry().routes) {
    if (route->length_of(transform) != 0 && route->offloads_norms_) return route;
  }
  return nullptr;
}

bool Route::takes(Wrapped function) const {
  switch (function) {
    case Wrapped::forward_big:
    case Wrapped::forward_small:
    case Wrapped::inverse:
      return true;
    case Wrapped::complex_transform:
      return offloads_norms_;
    case Wrapped::key_switch:
      return fuses_key_switch_;
    case Wrapped::modulus_switch:
      return shares_loops_;
    default:
      return offloads_elementwise_;
  }
}

std::map<std::string, long> Route::calls() const {
  std::map<std::string, long> found;
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    if (takes(static_cast<Wrapped>(i))) found[kWrappedNames[i]] = calls_[i];
  }
  return found;
}

void Route::check_wrappers() const {
  helib::Ctxt x(secret_);
  secret_.skEncrypt(x, NTL::ZZX(NTL::INIT_MONO, 1), 0, 0);
  helib::Ctxt square = x;
  square.multiplyBy(x);
  square.dropSmallAndSpecialPrimes();
  square -= helib::Ctxt(square);
  for (const auto& [name, count] : calls()) {
    if (count == 0) {
      throw Unavailable("this HElib calls its " + name +
                        " past our wrapper, so build it without link-time optimisation");
    }
  }
}

void Route::upload_keys() {
  if (!fuses_key_switch_) return;
  for (const helib::KeySwitch& key : secret_.keySWlist()) resident(key);
}

std::size_t Route::length_of(const helib::PGFFT& transform) const {
  const auto found = lengths_.find(&transform);
  return found != lengths_.end() ? found->second : 0;
}

void Route::forward(const helib::Cmodulus& modulus, NTL::vec_long& row, const NTL::zz_pX& x) const {
  row.SetLength(context_.getPhiM());
  offloader_->forward(prime_numbers_.at(modulus.getQ()), words_of<u64>(row),
                      words_of<const u64>(x.rep));
}

void Route::inverse(const helib::Cmodulus& modulus, NTL::zz_pX& x, const NTL::vec_long& row) const {
  x.rep.SetLength(context_.getPhiM());
  offloader_->inverse(prime_numbers_.at(modulus.getQ()), words_of<u64>(x.rep),
                      words_of<const u64>(row));
  x.normalize();
}

void Route::combine(Operator op, DoubleCRT& a, const DoubleCRT& b) const {
  const helib::IndexSet& primes = a.getIndexSet();
  offloader_->combine(op, matrices_of<u64>(primes, {&a}), matrices_of<const u64>(primes, {&b}),
                      on_pool);
}

const ResidentKey& Route::resident(const helib::KeySwitch& key) {
  const std::scoped_lock lock(keeping_);
  std::unique_ptr<ResidentKey>& kept = keys_[key.prgSeed];
  if (kept) return *kept;
  // A key stores only the seed of its random row, whose polynomials follow one another in NTL's
  // stream.
  const helib::IndexSet primes = context_.fullPrimes();
  std::vector<DoubleCRT> random(key.b.size(), DoubleCRT(context_, primes));
  const helib::RandomState callers_stream;
  NTL::SetSeed(key.prgSeed);
  std::vector<const DoubleCRT*> parts;
  for (std::size_t digit = 0; digit < random.size(); ++digit) {
    random[digit].randomize();
    parts.insert(parts.end(), {&random[digit], &key.b[digit]});
  }
  kept = offloader_->keep(matrices_of<const u64>(primes, parts));
  return *kept;
}

std::array<DoubleCRT, 2> Route::key_product(const helib::KeySwitch& key,
                                            const std::vector<DoubleCRT>& digits) {
  const helib::IndexSet& primes = digits.front().getIndexSet();
  std::array sums{DoubleCRT(context_, primes), DoubleCRT(context_, primes)};
  std::vector<const DoubleCRT*> sent(digits.size());
  std::ranges::transform(digits, sent.begin(), [](const DoubleCRT& digit) { return &digit; });
  offloader_->key_product(matrices_of<u64>(primes, {&sums.front(), &sums.back()}),
                          matrices_of<const u64>(primes, sent), resident(key), on_pool);
  return sums;
}

}  // namespace cipherbench::cuhelib
