// As much of HElib's BGV as an Evaluator needs. Messages cross as polynomials, so the slots are
// those of our own encoder.
#pragma once

#include <helib/helib.h>
#include <helib/norms.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <mutex>
#include <numbers>

namespace cipherbench::adapter {

using helib::Ctxt;
using Coefficients = nanobind::ndarray<const std::int64_t, nanobind::ndim<1>, nanobind::c_contig,
                                       nanobind::device::cpu>;

/// A plaintext in evaluation form, with the norm that HElib would otherwise measure on each use.
class Constant {
 public:
  Constant(const NTL::ZZX& message, const helib::Context& context)
      : values_(std::make_shared<helib::DoubleCRT>(message, context, context.fullPrimes())),
        size_(NTL::conv<double>(helib::embeddingLargestCoeff(message, context.getZMStar()))) {}

  double size() const { return size_; }

  /// Its values on at least the primes of x. Other threads may be reading the earlier ones, so
  /// primes are added to a copy.
  std::shared_ptr<const helib::DoubleCRT> covering(const Ctxt& x) {
    const std::scoped_lock lock(*turn_);
    if (const helib::IndexSet lacking = x.getPrimeSet() / values_->getIndexSet(); !empty(lacking)) {
      const auto wider = std::make_shared<helib::DoubleCRT>(*values_);
      wider->addPrimes(lacking);
      values_ = wider;
    }
    return values_;
  }

 private:
  std::shared_ptr<const helib::DoubleCRT> values_;
  double size_;
  std::unique_ptr<std::mutex> turn_ = std::make_unique<std::mutex>();
};

class Library {
 public:
  Library(long m, long p, long bits, long digits, long r)
      : Library(std::shared_ptr<const helib::Context>(
            helib::ContextBuilder<helib::BGV>().m(m).p(p).r(r).bits(bits).c(digits).buildPtr())) {}

  /// Another on the same context, with a new secret key, public key and relinearisation key.
  std::unique_ptr<Library> with_new_keys() const { return std::make_unique<Library>(shared_); }

  explicit Library(std::shared_ptr<const helib::Context> context)
      : shared_(std::move(context)), context_(*shared_), secret_(context_) {
    secret_.GenSecKey(/*ptxtSpace=*/0, /*maxDegKswitch=*/2);
  }

  void add_galois_key(long galois) {
    secret_.GenKeySWmatrix(1, galois, 0, 0);
    secret_.setKeySwitchMap();
  }

  Constant constant(const Coefficients& coefficients) const {
    return {reduced(coefficients), context_};
  }

  Ctxt encrypt(const Coefficients& coefficients, bool with_public_key) const {
    Ctxt x(secret_);
    if (with_public_key) {
      secret_.PubKey::Encrypt(x, reduced(coefficients), plain_modulus());
    } else {
      secret_.skEncrypt(x, reduced(coefficients), plain_modulus(), 0);
    }
    return x;
  }

  std::vector<long> decrypt(const Ctxt& x) const {
    NTL::ZZX message;
    secret_.Decrypt(message, x);
    std::vector<long> coefficients(context_.getPhiM());
    for (long i = 0; i < std::ssize(coefficients); ++i) {
      coefficients[i] = NTL::rem(NTL::coeff(message, i), plain_modulus());
    }
    return coefficients;
  }

  double log_q() const { return bits_of(context_.getCtxtPrimes()); }
  double log_pq() const { return bits_of(context_.fullPrimes()); }
  long limbs() const { return context_.getCtxtPrimes().card(); }
  long key_limbs() const { return context_.fullPrimes().card(); }
  long digits() const { return std::ssize(context_.getDigits()); }
  double security() const { return context_.securityLevel(); }

  const helib::SecKey& keys() const { return secret_; }

 private:
  long plain_modulus() const { return context_.getAlMod().getPPowR(); }

  double bits_of(const helib::IndexSet& primes) const {
    return context_.logOfProduct(primes) / std::numbers::ln2;
  }

  /// Modulo p^r and the cyclotomic polynomial, with balanced coefficients.
  NTL::ZZX reduced(const Coefficients& coefficients) const {
    const NTL::zz_pPush modulus(plain_modulus());
    NTL::zz_pX message;
    message.SetLength(static_cast<long>(coefficients.size()));
    for (long i = 0; i < message.rep.length(); ++i) message[i] = coefficients(i);
    message.normalize();
    message %= NTL::conv<NTL::zz_pX>(context_.getZMStar().getPhimX());
    helib::zzX balanced = helib::balanced_zzX(message);
    return helib::convert<NTL::ZZX>(balanced);
  }

  std::shared_ptr<const helib::Context> shared_;
  const helib::Context& context_;
  helib::SecKey secret_;
};

/// Adds Library, Constant, Ctxt and HElib's own switches to a Python module. Ciphertexts change in
/// place, and must not outlive their Library.
void bind(nanobind::module_& m);

}  // namespace cipherbench::adapter
