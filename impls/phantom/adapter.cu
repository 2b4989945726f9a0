// cipherbench._phantom: the user's Phantom. Operations are in place, as in its own benchmarks.
#include <phantom.h>

#include <map>
#include <type_traits>

#include "peer.hpp"

namespace cipherbench::peer {
namespace {

phantom::EncryptionParameters parameters_of(const Setup& setup) {
  using phantom::mul_tech_type, phantom::scheme_type;
  const std::map<std::string, scheme_type> schemes{
      {"ckks", scheme_type::ckks}, {"bfv", scheme_type::bfv}, {"bgv", scheme_type::bgv}};
  const std::map<std::string, mul_tech_type> methods{{"behz", mul_tech_type::behz},
                                                     {"hps_overq", mul_tech_type::hps_overq}};
  std::vector<phantom::arith::Modulus> primes(setup.chain.begin(), setup.chain.end());
  primes.insert(primes.end(), setup.special.begin(), setup.special.end());

  phantom::EncryptionParameters parameters(schemes.at(setup.scheme));
  parameters.set_poly_modulus_degree(setup.degree);
  parameters.set_coeff_modulus(primes);
  parameters.set_special_modulus_size(setup.special.size());
  if (setup.scheme != "ckks") parameters.set_plain_modulus(setup.plain_modulus);
  if (setup.scheme == "bfv") parameters.set_mul_tech(methods.at(setup.get<std::string>("method")));
  // Without any element, Phantom prepares one for every power of two.
  parameters.set_galois_elts(phantom::util::get_elts_from_steps({setup.steps}, setup.degree));
  return parameters;
}

template <bool kIsCkks>
class Phantom {
 public:
  using Slot = std::conditional_t<kIsCkks, std::complex<double>, std::uint64_t>;
  using Message = std::vector<std::conditional_t<kIsCkks, cuDoubleComplex, std::uint64_t>>;
  using Plain = PhantomPlaintext;
  using Cipher = PhantomCiphertext;
  struct Keys {
    PhantomSecretKey secret;
    PhantomPublicKey open;
    PhantomRelinKey relinearisation;
  };

  explicit Phantom(const Setup& setup)
      : context_(parameters_of(setup)),
        encoder_(context_),
        index_(context_.get_first_index() + setup.chain.size() - setup.limbs),
        scale_(setup.scale),
        steps_(setup.steps) {}

  static cudaStream_t stream() { return cudaStreamPerThread; }
  std::size_t peak_bytes() const { return bytes_in_use(); }

  Keys new_keys() {
    PhantomSecretKey secret(context_);
    auto open = secret.gen_publickey(context_);
    auto relinearisation = secret.gen_relinkey(context_);
    return {std::move(secret), std::move(open), std::move(relinearisation)};
  }

  void use(Keys& keys) {
    keys_ = std::move(keys);
    if (steps_) rotation_ = keys_.secret.create_galois_keys(context_);
  }

  Plain encode(const Message& message) {
    if constexpr (kIsCkks) {
      return encoder_.encode(context_, message, scale_);
    } else {
      return encoder_.encode(context_, message);
    }
  }

  Plain lowered(const Plain& plain) {
    return kIsCkks ? phantom::mod_switch_to(context_, plain, index_) : plain;
  }

  Cipher encrypt(const Plain& plain) {
    Cipher x = keys_.open.encrypt_asymmetric(context_, plain);
    phantom::mod_switch_to_inplace(context_, x, index_);
    return x;
  }

  Message decrypt(const Cipher& x) {
    Message message;
    encoder_.decode(context_, keys_.secret.decrypt(context_, x), message);
    return message;
  }

  Cipher copy(const Cipher& x) { return x; }
  std::size_t limbs(const Cipher& x) { return x.coeff_modulus_size(); }

  Cipher hadd(Cipher& x, const Cipher& y) {
    phantom::add_inplace(context_, x, y);
    return std::move(x);
  }

  Cipher padd(Cipher& x, const Plain& y) {
    phantom::add_plain_inplace(context_, x, y);
    return std::move(x);
  }

  Cipher pmult(Cipher& x, const Plain& y) {
    phantom::multiply_plain_inplace(context_, x, y);
    return std::move(x);
  }

  Cipher hmult(Cipher& x, const Cipher& y) {
    phantom::multiply_and_relin_inplace(context_, x, y, keys_.relinearisation);
    return std::move(x);
  }

  Cipher hrotate(Cipher& x) {
    phantom::rotate_inplace(context_, x, steps_, rotation_);
    return std::move(x);
  }

  Cipher rescale(const Cipher& x) {
    return kIsCkks ? phantom::rescale_to_next(context_, x)
                   : phantom::mod_switch_to_next(context_, x);
  }

 private:
  PhantomContext context_;
  std::conditional_t<kIsCkks, PhantomCKKSEncoder, PhantomBatchEncoder> encoder_;
  /// Of the operands' level, in Phantom's chain.
  std::size_t index_;
  double scale_;
  int steps_;
  Keys keys_;
  PhantomGaloisKey rotation_;
};

template <class Library>
void add(nb::module_& module, const char* name) {
  bind<Library>(module, name).def("rescale", &Library::rescale, FromItsPool());
}

}  // namespace

NB_MODULE(_phantom, module) {
  add<Phantom<true>>(module, "Ckks");
  add<Phantom<false>>(module, "Exact");
}

}  // namespace cipherbench::peer
