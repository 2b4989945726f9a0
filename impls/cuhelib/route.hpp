// Sends the steps of one of HElib's contexts to the GPU. wrappers.cpp catches HElib's calls.
#pragma once

#include <helib/helib.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "offloader.hpp"

namespace cipherbench::cuhelib {

/// The functions of HElib that are wrapped.
enum class Wrapped : std::uint8_t {
  forward_big,
  forward_small,
  inverse,
  complex_transform,
  mul,
  add,
  times_equals,
  plus_equals,
  minus_equals,
  key_switch,
  modulus_switch,
};
inline constexpr std::array kWrappedNames{
    "Cmodulus::FFT(ZZX)", "Cmodulus::FFT(zzX)",    "Cmodulus::iFFT",    "PGFFT::apply",
    "DoubleCRT::Mul",     "DoubleCRT::Add",        "DoubleCRT::*=",     "DoubleCRT::+=",
    "DoubleCRT::-=",      "Ctxt::keySwitchDigits", "Ctxt::modDownToSet"};

/// While a Route lives, the wrappers find it by its context's objects.
class Route {
 public:
  /// `library` is the path of the CUDA library. Besides the Offloader's options, it reads
  /// `offload_elementwise`, `fuse_key_switch`, `parallel_loops` and `verify`. Throws Unavailable as
  /// the Offloader does.
  Route(const helib::SecKey& keys, const std::string& library, const Settings& settings);
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  ~Route();

  /// The route that offloads this function for the context of this object, or null.
  static Route* taking(Wrapped function, const helib::PAlgebra& ring);
  static Route* taking(const helib::PGFFT& transform);

  /// Makes HElib itself call every wrapped function. Throws Unavailable if one that this route
  /// takes was not reached, as when HElib's calls were inlined across its files.
  void check_wrappers() const;
  /// Puts the keys that have been made so far in device memory, if key switches are fused.
  void upload_keys();

  /// Whether the wrappers should also run HElib's own code, and compare.
  bool verifies() const { return verifies_; }
  void count(Wrapped function) { ++calls_[static_cast<int>(function)]; }
  /// How often each function that this route takes has been called, by its name.
  std::map<std::string, long> calls() const;
  Offloader& offloader() const { return *offloader_; }

  // These give what HElib's functions give.

  /// x has at most m coefficients, which are reduced modulo the prime.
  void forward(const helib::Cmodulus& modulus, NTL::vec_long& row, const NTL::zz_pX& x) const;
  void inverse(const helib::Cmodulus& modulus, NTL::zz_pX& x, const NTL::vec_long& row) const;
  /// The length of one of the context's complex transforms, or 0 for any other.
  std::size_t length_of(const helib::PGFFT& transform) const;
  /// b has all primes of a.
  void combine(Operator op, helib::DoubleCRT& a, const helib::DoubleCRT& b) const;
  /// The sums of the digits' products with a key's random row, and with its other row.
  std::array<helib::DoubleCRT, 2> key_product(const helib::KeySwitch& key,
                                              const std::vector<helib::DoubleCRT>& digits);

 private:
  bool takes(Wrapped function) const;
  /// The key in device memory, where it is put on first use.
  const ResidentKey& resident(const helib::KeySwitch& key);

  const helib::SecKey& secret_;
  const helib::Context& context_;
  bool offloads_norms_, offloads_elementwise_, fuses_key_switch_, shares_loops_, verifies_;
  std::map<long, int> prime_numbers_;
  std::map<const helib::PGFFT*, std::size_t> lengths_;
  std::unique_ptr<Offloader> offloader_;
  std::mutex keeping_;
  std::map<NTL::ZZ, std::unique_ptr<ResidentKey>> keys_;  ///< By the seed of the random row.
  std::array<std::atomic<long>, kWrappedNames.size()> calls_{};
};

}  // namespace cipherbench::cuhelib
